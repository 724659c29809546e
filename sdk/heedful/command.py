"""What the project's commands share: errors as one line, and no chat text in a traceback."""

import os
import re
import sys

import typer

from heedful.errors import HeedfulError

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def new_app(help: str) -> typer.Typer:
    return typer.Typer(
        help=help, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def run(app: typer.Typer, extra: str | None = None) -> None:
    """Run a command whose heavy imports, which `extra` installs, are inside its functions."""
    # Our matrices are small, and on a busy machine OpenBLAS's threads spin for ten times the work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        sys.exit(f"error: {error.name} is missing: in the clone, run pip install '.[{extra}]'")
    except (HeedfulError, OSError) as error:
        sys.exit(f"error: {printable(_cause(error))}")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
