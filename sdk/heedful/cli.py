"""The `heedful` command."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from heedful.command import new_app, run

app = new_app("Look for bullying and grooming in chats. Nothing leaves this machine.")

Bundle = Annotated[
    Path | None, typer.Option(help="A bundle's folder or zip, in place of the bundled model.")
]
Runtime = Annotated[str | None, typer.Option(help="onnx or executorch.")]
_PIPE = Path("-")
_CHATS = "WhatsApp, Telegram or Instagram exports, CSV, JSON Lines or name: text lines."


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("heedful", version("heedful"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def scan(
    files: Annotated[list[Path], typer.Argument(help=f"{_CHATS} - is standard input.")],
    me: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Your name in the chat. Your messages never warn you."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    sensitivity: Annotated[str, typer.Option(help="low, balanced or high.")] = "balanced",
    bundle: Bundle = None,
    runtime: Runtime = None,
) -> None:
    """Replay a chat, and show its warnings, their evidence and the risk over time."""
    from heedful import display
    from heedful.chats import read_all_chats
    from heedful.detector import Detector
    from heedful.scan import scan

    chats = read_all_chats([Path("/dev/stdin") if f == _PIPE else f for f in files], me)
    detector = Detector.load(bundle, runtime=runtime, sensitivity=sensitivity)
    with display.progress(sum(map(len, chats.values()))) as advance:
        scans = list(scan(detector, chats, advance))
    if as_json:
        print(json.dumps({"chats": [display.as_json(found) for found in scans]}))
    else:
        for number, found in enumerate(scans):
            typer.echo("\n" * bool(number) + "\n".join(display.as_text(found)))


@app.command()
def score(
    file: Annotated[
        Path, typer.Argument(help="A file with a text on each line. - is standard input.")
    ] = _PIPE,
    bundle: Bundle = None,
    runtime: Runtime = None,
) -> None:
    """Print a JSON line of signals for each line of text, as the lines arrive."""
    from heedful.chats.source import arriving_lines
    from heedful.detector import Detector
    from heedful.scan import read_whole

    model = Detector.load(bundle, runtime=runtime).model
    # Several times faster than json.dumps, and without the noise digits of a float32.
    names = (json.dumps(name).replace("%", "%%") for name in model.manifest.signals)
    line = "{" + ", ".join(f"{name}: %.6f" for name in names) + "}\n"
    with sys.stdin.buffer if file == _PIPE else file.open("rb") as stream:
        for texts in arriving_lines(stream):
            readings = read_whole(model, texts)
            sys.stdout.writelines(line % tuple(reading.signals.tolist()) for reading in readings)
            sys.stdout.flush()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an old console must not stop at an emoji
    run(app)
