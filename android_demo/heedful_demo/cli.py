"""The `heedful-demo` command."""

import os
import re
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from heedful.command import new_app, run

app = new_app("A chat app that shows heedful at work.")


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

    if not (pixels := re.fullmatch(r"([2-9]\d\d|[1-3]\d{3})[xX×]([2-9]\d\d|[1-3]\d{3})", size)):
        raise InputError(f"--size must be like 390x780, from 200 to 3999 each way, got {size!r}")
    chats = read_chats(replay, me) if replay else None
    if not launch.has_screen():
        os.environ.setdefault("SDL_VIDEODRIVER", "offscreen")
        if not screenshot:
            raise InputError("there is no screen: set DISPLAY, or pass --screenshot")
    launch.configure((int(pixels[1]), int(pixels[2])))
    with tempfile.TemporaryDirectory(prefix="heedful-") as scratch:
        folder = data or Path(scratch if screenshot else typer.get_app_dir("heedful-demo"))
        window = launch.load(folder, bundle, runtime)
        if chats:
            from heedful_demo.pages.start import PACE, play

            window.bind(on_start=lambda _: play(window, chats, 0 if screenshot else PACE))
        if screenshot:
            screenshot.write_bytes(launch.photograph(window))
        else:
            window.run()


def main() -> None:
    run(app, extra="demo")
