"""`heedful-server silo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from heedful.command import new_app, printable
from heedful.errors import HeedfulError

app = new_app("Train with a few organisations, each on its own file, over a Flower SuperLink.")

_PORT = 8760
Port = Annotated[int, Option(help="The SuperLink's, on loopback.", min=1, max=65535)]
BaseOption = Annotated[
    Path | None,
    Option(help="A bundle, or a training draft for the whole encoder.", show_default="heedful's"),
]
Settings = Annotated[
    list[str] | None, Argument(help="KEY=VALUE, such as out=result.npz heads=abuse rounds=5.")
]
LedgerFile = Annotated[
    Path | None, Option(help="Where spending is recorded.", show_default="one for this user")
]
Delta = Annotated[float | None, Option(help="The δ that ε is counted at.", show_default="1e-6")]


@contextmanager
def _silo_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        fix = "in the clone, run pip install '.[silo]'"
        raise HeedfulError(f"{error.name} is missing: {fix}") from None


@app.command()
@_silo_extra()
def link(port: Port = _PORT) -> None:
    """The coordinator: start a SuperLink for silos to join."""
    from heedful_server.silo.launch import become_link

    become_link(port)


@app.command()
@_silo_extra()
def join(
    data: Annotated[Path, Argument(help="Labelled messages or chats. They stay here.")],
    superlink: Annotated[
        str, Option(help="Its HOST:PORT. Beyond loopback, TLS is used.")
    ] = f"127.0.0.1:{_PORT}",
    ca: Annotated[Path | None, Option(help="A private CA's certificate, for TLS.")] = None,
    base: BaseOption = None,
    epsilon: Annotated[
        float | None, Option(help="The budget, for all runs together.", show_default="4")
    ] = None,
    delta: Delta = None,
    ledger: LedgerFile = None,
    pace: Annotated[
        float | None, Option(help="Seconds before a reply, to hide the size.", show_default="10")
    ] = None,
    kind: Annotated[
        str | None, Option(help="What a chat's `label` means: bullying or grooming.")
    ] = None,
    predators: Annotated[Path | None, Option(help="PAN12's list of predator ids.")] = None,
) -> None:
    """A silo: start a SuperNode that trains on DATA, and runs none of the coordinator's code."""
    options = {name: value for name, value in locals().items() if name not in ("superlink", "ca")}
    from heedful_server.silo.launch import node_arguments
    from heedful_server.silo.settings import Silo

    silo, arguments = Silo.read(options), node_arguments(superlink, ca)
    data.stat()  # a wrong path need not wait for PyTorch
    from heedful_server.silo import node

    node.join(silo, arguments)


@app.command()
@_silo_extra()
def run(settings: Settings = None, port: Port = _PORT) -> None:
    """The coordinator: train, on the SuperLink's machine, and write the result."""
    from heedful_server.silo.launch import read_run, submit

    submit(read_run(settings or ()), port)


@app.command()
@_silo_extra()
def build(
    result: Annotated[Path, Argument(help="What `run` wrote.")],
    out: Annotated[Path, Option(help="A new folder for the bundle.")],
    base: BaseOption = None,
    validation: Annotated[
        Path | None, Option(help="Labelled rows to test on.", show_default="public examples")
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A training recipe, for its runtimes and its false warnings.")
    ] = None,
) -> None:
    """Turn a result into a bundle, unless it is worse than its base."""
    from heedful_server.silo.result import Result

    trained = Result.read(result)
    from heedful_export.training.recipe import Recipe
    from heedful_server.silo.finish import finish
    from heedful_server.silo.public_model import PublicModel

    plan = Recipe.read(recipe) if recipe else Recipe()
    for name, (old, new) in finish(trained, PublicModel(base), out, plan, validation).items():
        echo(
            f"{name}: AUC {old.auc:.3f} → {new.auc:.3f}, recall {old.recall:.3f} → "
            f"{new.recall:.3f}, false alarms {old.false_alarms:.3f} → {new.false_alarms:.3f}"
        )
    echo(printable(f"Wrote {out}."))


@app.command()
@_silo_extra()
def budget(ledger: LedgerFile = None, delta: Delta = None) -> None:
    """A silo: show the ε spent so far."""
    from heedful_server.silo.settings import Budget

    book = Budget.read({"ledger": ledger, "delta": delta}).open()
    source = f"by {book.path}" if book.path.exists() else f"since there is no ledger at {book.path}"
    echo(printable(f"ε = {book.spent():.2f} at δ = {book.delta:g}, {source}"))


@app.command("app")
@_silo_extra()
def flower_app(folder: Path, settings: Settings = None) -> None:
    """Write the Flower app to FOLDER, for your own `flwr run`."""
    from heedful_server.silo.launch import read_run, write_app

    write_app(folder, read_run(settings or ()))
