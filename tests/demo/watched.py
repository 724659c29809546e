"""Run a script, and answer each line on stdin with what its Kivy window shows, as JSON.

It only looks. Clicks and keys come from xdotool.
"""

import json
import runpy
import sys
import threading

from heedful_demo import launch


def describe():
    from kivy.app import App
    from kivy.core.window import Window
    from kivy.uix.label import Label
    from kivy.uix.vkeyboard import VKeyboard

    from heedful_demo.controls import Field, Tap
    from heedful_demo.feed import Feed
    from heedful_demo.look import ICON_FONT, ICONS

    app, icons = App.get_running_app(), {mark: f"<{name}>" for name, mark in ICONS.items()}
    texts, targets = [], []

    def visit(widget, low, high):
        if isinstance(widget, Feed):
            low, high = widget.y, widget.top
        if isinstance(widget, Tap | Field):
            targets.append(list(widget.size))
        if isinstance(widget, Label | Field) and low < widget.center_y < high and widget.opacity:
            text = widget.hint_text if isinstance(widget, Field) else widget.text
            texts.append(
                {
                    "text": icons[text] if widget.font_name == ICON_FONT else text,
                    "markup": getattr(widget, "markup", False),
                    "x": int(widget.center_x),
                    "y": int(Window.height - widget.center_y),
                    "bottom": int(Window.height - widget.y),
                }
            )
        for child in reversed(widget.children):
            visit(child, low, high)

    visit(app.root, 0, Window.height)
    keys = [w.height * w.scale for w in Window.children if isinstance(w, VKeyboard)]
    return {
        "texts": sorted(texts, key=lambda text: text["y"]),
        "targets": targets,
        "busy": bool(app.worker.waiting or app.errands.waiting),
        "keyboard_top": Window.height - max(keys, default=0),
    }


def answer():
    from kivy.clock import Clock

    def after(frames):
        if frames:
            Clock.schedule_once(lambda _: after(frames - 1))
        else:
            print("@" + json.dumps(describe()), flush=True)

    for _ in sys.stdin:
        after(3)


def load(*arguments, real=launch.load, **more):
    app = real(*arguments, **more)
    app.bind(on_start=lambda _: threading.Thread(target=answer, daemon=True).start())
    return app


launch.load = load
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
