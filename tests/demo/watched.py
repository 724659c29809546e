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
    from kivy.clock import Clock
    from kivy.core.text.markup import MarkupLabel
    from kivy.core.window import Window
    from kivy.uix.label import Label
    from kivy.uix.vkeyboard import VKeyboard

    from heedful_demo.bubble import Bubble
    from heedful_demo.controls import Field, Tappable
    from heedful_demo.feed import Feed
    from heedful_demo.look import ICON_FONT, ICONS

    app, icons = App.get_running_app(), {mark: f"<{name}>" for name, mark in ICONS.items()}
    texts, targets = [], []

    def see(text, markup, x, y, width, height, low, high):
        if low < y + height / 2 < high:
            x, bottom = int(x + width / 2), int(Window.height - y)
            middle = bottom - int(height / 2)
            texts.append({"text": text, "markup": markup, "x": x, "y": middle, "bottom": bottom})

    def visit(widget, low, high):
        if isinstance(widget, Feed):
            low, high = widget.y, widget.top
        if isinstance(widget, Tappable | Field):
            targets.append(list(widget.size))
        if isinstance(widget, Field):
            see(widget.hint_text, False, *widget.pos, *widget.size, low, high)
        if isinstance(widget, Label) and widget.opacity:
            text = icons[widget.text] if widget.font_name == ICON_FONT else widget.text
            see(text, widget.markup, *widget.pos, *widget.size, low, high)
        for label, shape in widget.drawn if isinstance(widget, Bubble) else ():
            if label.options["font_size"] > 4:  # any smaller, and nobody could read it
                x, y = widget.x + shape.pos[0], widget.y + shape.pos[1]
                see(label.text, isinstance(label, MarkupLabel), x, y, *shape.size, low, high)
        for child in reversed(widget.children):
            visit(child, low, high)

    visit(app.root, 0, Window.height)
    keys = [w.height * w.scale for w in Window.children if isinstance(w, VKeyboard)]
    scheduled = [getattr(event.get_callback(), "func", None) for event in Clock.get_events()]
    moving = app.root.padding[3] != max(keys, default=0)  # it follows the keyboard a little late
    working = app.worker.waiting or app.errands.waiting or app.deliver in scheduled
    return {
        "texts": sorted(texts, key=lambda text: text["y"]),
        "targets": targets,
        "busy": bool(working or moving),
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
    sys.modules["heedful_demo.frame"]._NOTICE_SECONDS = 600  # a slow machine must not miss one
    app.bind(on_start=lambda _: threading.Thread(target=answer, daemon=True).start())
    return app


launch.load = load
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
