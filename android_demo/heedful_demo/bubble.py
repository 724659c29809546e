"""One message in a chat.

It is a single widget that draws its own text. Made of labels and layouts, each row would leave a
thousand objects behind, and the garbage collector would make scrolling stutter.
"""

from typing import Any

from kivy.core.text import Label as CoreLabel
from kivy.graphics import Color, PopMatrix, PushMatrix, Rectangle, RoundedRectangle, Translate
from kivy.metrics import dp
from kivy.uix.widget import Widget
from kivy.utils import get_color_from_hex

from heedful_demo.controls import TARGET, Action, Tappable
from heedful_demo.look import TEXT_FONT, look
from heedful_demo.records import Line
from heedful_demo.text import drawable, parts

_SHARE = 0.8  # of the row's width, at most
_TINY = 3  # pixels: the size at which hidden words are drawn, before they are stretched
_SMEAR = [(x / 2, y / 2) for x in range(-2, 3) for y in (-1, 1)]  # in those pixels


class Bubble(Tappable, Widget):
    """The whole row can be tapped. `named` shows the sender, as in a group."""

    def __init__(self, line: Line, named: bool, action: Action) -> None:
        super().__init__()
        self.action, self._line, self._named = action, line, named
        self.drawn: list[tuple[CoreLabel, Rectangle]] = []
        with self.canvas.before:
            PushMatrix()
            self._origin = Translate()
        with self.canvas.after:
            PopMatrix()

    def on_pos(self, _: Any, pos: list[float]) -> None:
        self._origin.xy = pos

    def on_width(self, _: Any, width: float) -> None:
        colours, mine = look.colours, self._line.sender is None
        side, edge, gap, margin = dp(14), dp(11), dp(3), dp(3)
        labels = self._labels(max(width * _SHARE - 2 * side, side))
        inner = sum(label.texture.height * zoom + gap for label, zoom in labels) - gap
        wide = max(label.texture.width * zoom for label, zoom in labels) + 2 * side
        tall = max(round(inner + 2 * edge), dp(TARGET) - 2 * margin)
        left, top = round(width - wide) if mine else 0, margin + (tall + inner) / 2
        corners = [dp(r) for r in ((18, 18, 4, 18) if mine else (18, 18, 18, 4))]
        self.height, self.drawn = tall + 2 * margin, []
        self.canvas.clear()
        with self.canvas:
            Color(*get_color_from_hex(colours.accent if mine else colours.card))
            RoundedRectangle(pos=(left, margin), size=(wide, tall), radius=corners)
            for label, zoom in labels:
                size = [length * zoom for length in label.texture.size]
                Color(1, 1, 1, 1 if zoom == 1 else 1.5 / len(_SMEAR))
                for x, y in [(0, 0)] if zoom == 1 else _SMEAR:
                    pos = round(left + side + x * zoom), round(top - size[1] + y * zoom)
                    shape = Rectangle(texture=label.texture, pos=pos, size=size)
                self.drawn.append((label, shape))
                top -= size[1] + gap

    def _labels(self, room: float) -> list[tuple[CoreLabel, float]]:
        """What to draw from top to bottom, and how far to stretch each."""
        line, colours = self._line, look.colours
        ink = colours.ink if line.sender else colours.on_accent
        start, *rest = parts(line.text)
        labels = []
        if self._named and line.sender:
            labels.append(_label(line.sender[:40], 13, colours.accent, room))
        labels.append(_label(start, 16, ink, room, blurred=line.hidden))
        if line.hidden:
            why = "Checking…" if line.signals is None else "This may hurt. Tap to see it."
            labels.append(_label(why, 14, colours.quiet, room))
        elif rest:
            labels.append(_label("… Tap to read more", 14, ink, room))
        elif line.sender and not line.understood:
            labels.append(_label("Could not check this message", 14, colours.quiet, room))
        return labels


def _label(
    text: str, size: float, colour: str, room: float, blurred: bool = False
) -> tuple[CoreLabel, float]:
    zoom = look.font_size(size) / _TINY if blurred else 1
    label = CoreLabel(
        drawable(text),
        font_name=TEXT_FONT,
        font_size=_TINY if blurred else look.font_size(size),
        color=get_color_from_hex(colour),
    )
    if any(label.get_extents(row)[0] * zoom > room for row in label.text.split("\n")):
        label.text_size = int(room / zoom), None
    label.refresh()
    return label, zoom
