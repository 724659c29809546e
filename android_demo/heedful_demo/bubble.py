"""One message in a chat."""

from typing import Any

from kivy.core.text import Label as CoreLabel
from kivy.graphics import Color, Rectangle
from kivy.metrics import dp
from kivy.uix.widget import Widget
from kivy.utils import get_color_from_hex

from heedful_demo.boxes import Row, column
from heedful_demo.controls import Action, Tap
from heedful_demo.look import TEXT_FONT, look
from heedful_demo.store import Line
from heedful_demo.text import Icon, Text, note, one_line, parts

_PAD = 14
_SMEAR = [(x, y) for x in (-5, -2.5, 0, 2.5, 5) for y in (-2, 2)]  # dp


def bubble(line: Line, named: bool, action: Action) -> Tap:
    """The whole row can be tapped. `named` shows the sender, as in a group."""
    colours, mine = look.colours, line.sender is None
    start, *rest = parts(line.text)
    words = Text(start, 16, colours.on_accent if mine else colours.ink)
    sender = one_line(line.sender, 13, colours.accent) if named and line.sender else None
    remark = None
    if line.hidden:
        remark = note("Checking…" if line.signals is None else "This may hurt. Tap to see it.")
    elif rest:
        remark = Text("… Tap to read more", 14, words.color)
    elif not line.understood and not mine:
        remark = note("Could not check this message")
    widths = [_natural_width(label) for label in (words, sender, remark) if label]
    if line.hidden:
        widths[-1] += dp(26)
        words, remark = Blur(words), Row(Icon("hidden", colours.quiet, 18), remark)
    body = column(
        *(sender, words, remark),
        fill=colours.accent if mine else colours.card,
        radius=[18, 18, 4, 18] if mine else [18, 18, 18, 4],
        pad=(_PAD, 11),
        gap=3,
        size_hint_x=4,  # beside the gap's 1
        size_hint_max_x=max(widths) + dp(2 * _PAD + 2),
    )
    return Tap(*((Widget(), body) if mine else (body, Widget())), action=action, gap=0, pad=(0, 3))


def _natural_width(label: Text) -> float:
    ruler = CoreLabel(font_name=TEXT_FONT, font_size=label.font_size)
    return max(ruler.get_extents(row)[0] for row in label.text.split("\n"))


class Blur(Widget):
    """A smudge where the words would be: they are drawn too small to read, then smeared."""

    def __init__(self, words: Text) -> None:
        super().__init__(size_hint_y=None)
        self._words = words
        with self.canvas:
            Color(*get_color_from_hex(look.colours.ink)[:3], 1.5 / len(_SMEAR))
            self._copies = [Rectangle() for _ in _SMEAR]

    def on_width(self, _: Any, width: float) -> None:
        pixels = 3
        shrink = self._words.font_size / pixels
        tiny = CoreLabel(
            self._words.text,
            font_name=TEXT_FONT,
            font_size=pixels,
            font_hinting=None,
            text_size=(max(width / shrink, pixels), None),
        )
        tiny.refresh()
        self.height = tiny.texture.height * shrink
        for copy in self._copies:
            copy.texture, copy.size = tiny.texture, self.size
        self._tiny = tiny  # it fills the texture at the first draw

    def on_pos(self, _: Any, pos: list[float]) -> None:
        for copy, (x, y) in zip(self._copies, _SMEAR, strict=True):
            copy.pos = pos[0] + dp(x), pos[1] + dp(y)
