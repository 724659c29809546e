"""The `heedful-demo` command."""

import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from heedful.command import new_app, run

app = new_app("A chat app that shows heedful at work.")
_LARGEST = 4000  # pixels


@app.command()
def demo(
    bundle: Annotated[Path | None, typer.Option(help="Another bundle's folder or zip.")] = None,
    runtime: Annotated[str | None, typer.Option(help="onnx or executorch.")] = None,
    replay: Annotated[Path | None, typer.Option(help="Play this chat export.")] = None,
    me: Annotated[str | None, typer.Option(help="Your name in that export.")] = None,
    screenshot: Annotated[
        Path | None, typer.Option(help="Save the last frame as a PNG, and exit.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="Where chats are kept. With --screenshot, none are, by default."),
    ] = None,
    size: Annotated[str, typer.Option(help="The window, in pixels.")] = "390x780",
) -> None:
    """Open a phone-shaped chat app that warns of bullying and grooming."""
    from heedful import InputError
    from heedful.chats import read_chats
    from heedful_demo import launch

    typed = re.fullmatch(r"(\d{3,4})[xX×](\d{3,4})", size)
    width, height = map(int, typed.groups()) if typed else (0, 0)
    if not all(launch.SMALLEST <= side <= _LARGEST for side in (width, height)):
        sides = f"from {launch.SMALLEST} to {_LARGEST} each way"
        raise InputError(f"--size must be like 390x780, {sides}, got {size!r}")
    if me and not replay:
        raise InputError("--me is your name in a chat export: pass the export as --replay")
    if screenshot and not (screenshot.suffix.lower() == ".png" and screenshot.parent.is_dir()):
        raise InputError("--screenshot must name a .png file in a folder that exists")
    chats = read_chats(replay, me) if replay else None
    launch.choose_screen(needed=not screenshot)
    launch.configure((width, height))
    with tempfile.TemporaryDirectory(prefix="heedful-") as scratch:
        folder = data or Path(scratch if screenshot else typer.get_app_dir("heedful-demo"))
        window = launch.load(folder, bundle, runtime)
        if chats:
            from heedful_demo.pages.replay import PACE, play, play_as_user

            begin = play if screenshot else partial(play_as_user, pace=PACE)
            window.bind(on_start=lambda _: begin(window, chats))
        if screenshot:
            screenshot.write_bytes(launch.photograph(window))
        else:
            window.run()


def main() -> None:
    run(app, extra="demo")
