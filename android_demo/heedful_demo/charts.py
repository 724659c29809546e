"""Figures for the developer's panel. Each can be read without its colours."""

from collections.abc import Sequence
from typing import Any

from kivy.graphics import Color, Line, RoundedRectangle
from kivy.metrics import dp
from kivy.uix.widget import Widget
from kivy.utils import get_color_from_hex

from heedful_demo.boxes import Row, column
from heedful_demo.look import look
from heedful_demo.text import Icon, Text


class Drawing(Widget):
    def __init__(self, height: float) -> None:
        super().__init__(size_hint_y=None, height=dp(height))
        self.bind(pos=self._redraw, size=self._redraw)

    def draw(self) -> None:
        raise NotImplementedError

    def _redraw(self, *_: Any) -> None:
        self.canvas.clear()
        with self.canvas:
            self.draw()


class Bar(Drawing):
    def __init__(self, share: float) -> None:
        super().__init__(6)
        self._share = share

    def draw(self) -> None:
        for colour, share in ((look.colours.line, 1), (look.colours.accent, self._share)):
            if share > 0:
                Color(*get_color_from_hex(colour))
                size = max(self.width * share, self.height), self.height
                RoundedRectangle(pos=self.pos, size=size, radius=[dp(3)])


class Curve(Drawing):
    """Values from 0 to 1 over time, against a dashed threshold."""

    def __init__(self, values: Sequence[float], threshold: float) -> None:
        super().__init__(64)
        self._values, self._threshold = [0, *values], threshold

    def draw(self) -> None:
        Color(*get_color_from_hex(look.colours.line))
        Line(rectangle=(*self.pos, *self.size))
        Color(*get_color_from_hex(look.colours.quiet))
        level = self.y + self.height * self._threshold
        Line(points=[self.x, level, self.right, level], dash_length=dp(4), dash_offset=dp(4))
        Color(*get_color_from_hex(look.colours.accent))
        step = self.width / max(len(self._values) - 1, 1)
        points = [(self.x + step * i, self.y + self.height * v) for i, v in enumerate(self._values)]
        Line(points=points, width=dp(1.3))


def figure(name: str, value: str) -> Row:
    return Row(Text(name, 14), Text(value, 14, halign="right", size_hint_x=0.6))


def meter(name: str, value: str, share: float) -> Row:
    return column(figure(name, value), Bar(share), gap=4)


def vote_marks(votes: Sequence[bool]) -> Row:
    """A tick for each positive vote, and an empty cell for each negative one."""
    colours, marks = look.colours, []
    for vote in votes:
        tick = Icon("check", colours.on_accent, 20, size_hint_x=1, opacity=int(vote))
        marks.append(Row(tick, fill=colours.accent if vote else colours.line, radius=6, pad=(0, 2)))
    return Row(*marks, gap=4)
