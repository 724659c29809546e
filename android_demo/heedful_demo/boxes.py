"""Rows and columns as tall as what they hold."""

from typing import Any

from kivy.graphics import Color, RoundedRectangle
from kivy.metrics import dp
from kivy.uix.boxlayout import BoxLayout
from kivy.uix.label import Label
from kivy.uix.layout import Layout
from kivy.uix.widget import Widget
from kivy.utils import get_color_from_hex

from heedful_demo.look import look


def paint(widget: Widget, colour: str, radius: float | list[float]) -> None:
    """Fill the widget's background, wherever it goes."""
    corners = [dp(r) for r in (radius if isinstance(radius, list) else [radius])]
    with widget.canvas.before:
        Color(*get_color_from_hex(colour))
        shape = RoundedRectangle(pos=widget.pos, size=widget.size, radius=corners)
    widget.fbind("pos", lambda _, pos: setattr(shape, "pos", pos))
    widget.fbind("size", lambda _, size: setattr(shape, "size", size))


class Row(BoxLayout):
    """Sizes are in dp. A child that is None is left out."""

    least = 0

    def __init__(
        self,
        *children: Widget | None,
        fill: str = "#00000000",
        radius: float | list[float] = 16,
        gap: float = 8,
        pad: tuple[float, ...] = (0,),
        **more: Any,
    ) -> None:
        defaults = {"size_hint_y": None, "pos_hint": {"center_y": 0.5}, "height": dp(self.least)}
        super().__init__(spacing=dp(gap), padding=[dp(p) for p in pad], **defaults | more)
        paint(self, fill, radius)
        self.hold(*children)

    def hold(self, *children: Widget | None) -> None:
        self.clear_widgets()
        for child in children:
            if child is not None:
                self.add_widget(child)

    def on_minimum_height(self, _: Any, height: float) -> None:
        self.height = max(height, dp(self.least))


def column(*children: Widget | None, **more: Any) -> Row:
    return Row(*children, orientation="vertical", **more)


def card(*children: Widget | None, **more: Any) -> Row:
    return column(*children, **{"fill": look.colours.card, "pad": (16,)} | more)


def settle(widget: Widget) -> None:
    """Lay a widget out now. Kivy would wait for the next frame, and a list needs its height."""
    if isinstance(widget, Label):
        widget.texture_update()
    elif isinstance(widget, Layout):
        widget.do_layout()  # widths go down
        for child in widget.children:
            settle(child)
        widget.do_layout()  # heights come up
