"""Starting the app. Kivy reads its settings as it is imported, so the order here matters."""

import io
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful import Detector, InputError

if TYPE_CHECKING:
    from heedful_demo.app import Demo

SMALLEST = 300  # pixels each way: in less, a chat's input has no room
_SCREENS = {"DISPLAY": "x11", "WAYLAND_DISPLAY": "wayland"}


def configure(size: tuple[int, int] | None = None) -> None:
    """Call before anything imports Kivy."""
    settings = {
        "KIVY_NO_ARGS": "1",
        "KIVY_NO_CONFIG": "1",
        "KIVY_NO_FILELOG": "1",
        "KIVY_WINDOW": "sdl2",
        "KIVY_LOG_MODE": "PYTHON",  # leaves stderr alone, and shows only warnings
        "KCFG_KIVY_LOG_LEVEL": "warning",
        "KCFG_KIVY_EXIT_ON_ESCAPE": "0",
    }
    if size:
        settings["KCFG_GRAPHICS_WIDTH"], settings["KCFG_GRAPHICS_HEIGHT"] = map(str, size)
        for side in ("WIDTH", "HEIGHT"):
            settings[f"KCFG_GRAPHICS_MINIMUM_{side}"] = str(SMALLEST)
        settings["KCFG_INPUT_MOUSE"] = "mouse,disable_multitouch"  # no red dots on a right click
    for name, value in settings.items():
        os.environ.setdefault(name, value)


def choose_screen(needed: bool) -> None:
    """Where a screen does not answer, SDL would draw off it, and the app would run unseen."""
    if sys.platform == "linux":
        drivers = [driver for name, driver in _SCREENS.items() if os.environ.get(name)]
        if needed and not drivers:
            raise InputError("there is no screen: set DISPLAY, or pass --screenshot")
        os.environ.setdefault("SDL_VIDEODRIVER", ",".join(drivers + ["offscreen"] * (not needed)))


def load(
    folder: Path, bundle: Path | None = None, runtime: str | None = None, **own: Any
) -> "Demo":
    """`own` is an app's wording and helplines. On Android, call this on the main thread."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    detector = Detector.load(bundle, state_dir=folder / "heedful", runtime=runtime)
    _open_window()

    from heedful_demo.app import Demo

    return Demo(detector, folder, **own)


def _open_window() -> None:
    # On a desktop, Kivy logs a traceback for each optional tool that it does not find.
    logger = logging.getLogger("kivy")
    logger.disabled = "ANDROID_PRIVATE" not in os.environ
    import kivy.core.clipboard
    import kivy.core.window

    logger.disabled = False
    if kivy.core.window.Window is None:
        raise InputError(
            "no window could be opened: check DISPLAY, and that OpenGL is installed "
            "(apt install libgl1 libegl1 libgles2 libgl1-mesa-dri)"
        )


def photograph(app: "Demo") -> bytes:
    """Run the app until all is scored and drawn, and return its last frame as a PNG."""
    from kivy.clock import Clock

    png, quiet = io.BytesIO(), 0

    def check(_: float) -> None:
        nonlocal quiet
        quiet = 0 if app.worker.waiting else quiet + 1
        if quiet == 5:  # frames, for the layout to come to rest
            app.root.export_as_image().save(png, fmt="png")
            app.stop()

    Clock.schedule_interval(check, 0)
    app.run()
    return png.getvalue()
