"""Starting the app. Kivy reads its settings as it is imported, so the order here matters."""

import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful import Detector

if TYPE_CHECKING:
    from heedful_demo.app import Demo


def configure(size: tuple[int, int] | None = None) -> None:
    """Call before anything imports Kivy."""
    settings = {
        "KIVY_NO_ARGS": "1",
        "KIVY_NO_CONFIG": "1",
        "KIVY_NO_FILELOG": "1",
        "KIVY_LOG_MODE": "PYTHON",  # leaves stderr alone, and shows only warnings
        "KCFG_KIVY_LOG_LEVEL": "warning",
        "KCFG_KIVY_EXIT_ON_ESCAPE": "0",
    }
    if size:
        settings["KCFG_GRAPHICS_WIDTH"], settings["KCFG_GRAPHICS_HEIGHT"] = map(str, size)
        settings["KCFG_INPUT_MOUSE"] = "mouse,disable_multitouch"  # no red dots on a right click
    for name, value in settings.items():
        os.environ.setdefault(name, value)


def has_screen() -> bool:
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def load(
    folder: Path, bundle: Path | None = None, runtime: str | None = None, **own: Any
) -> "Demo":
    """`own` is an app's wording and helplines. On Android, call this on the main thread."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    detector = Detector.load(bundle, state_dir=folder / "heedful", runtime=runtime)

    from heedful_demo.app import Demo

    return Demo(detector, folder, **own)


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
