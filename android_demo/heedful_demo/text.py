"""Labels. None of them reads markup, so whatever was typed is shown as it was typed."""

import re
from typing import Any

from kivy.uix.label import Label

from heedful_demo.look import ICON_FONT, ICONS, TEXT_FONT, look

_UNDRAWABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff]")  # SDL would stop at a NUL
_PART = re.compile(r"(?:.{0,60}\n|.{1,60}(?: |\Z)|.{1,60}){1,16}")  # cuts between words if it can


def drawable(text: str) -> str:
    return _UNDRAWABLE.sub(" ", text)


def parts(text: str) -> list[str]:
    """`text` in runs short enough for one texture each, which a phone limits in size."""
    return _PART.findall(text) or [""]


class Text(Label):
    """Wraps to its width. Only the regular weight has emoji, so users' text is never bold."""

    def __init__(
        self, text: str, size: float = 16, colour: str = "", bold: bool = False, **more: Any
    ) -> None:
        super().__init__(
            text=drawable(text),
            font_name="Roboto" if bold else TEXT_FONT,
            font_size=look.font_size(size),
            bold=bold,
            color=colour or look.colours.ink,
            **{"size_hint_y": None, "pos_hint": {"center_y": 0.5}, "halign": "left"} | more,
        )
        self.text_size = self.width, None

    def on_width(self, _: Any, width: float) -> None:
        self.text_size = width, None

    def on_texture_size(self, _: Any, size: list[int]) -> None:
        self.height = size[1]


def one_line(text: str, size: float = 16, colour: str = "", **more: Any) -> Text:
    short = " ".join(text[:200].split())
    return Text(short, size, colour, shorten=True, shorten_from="right", split_str="", **more)


def note(text: str, **more: Any) -> Text:
    return Text(text, 14, look.colours.quiet, **more)


class Icon(Label):
    def __init__(self, name: str, colour: str = "", size: float = 24, **more: Any) -> None:
        super().__init__(
            text=ICONS[name],
            font_name=ICON_FONT,
            font_size=f"{size}dp",
            color=colour or look.colours.accent,
            size=(f"{size}dp", f"{size}dp"),
            **{"size_hint": (None, None), "pos_hint": {"center_y": 0.5}} | more,
        )
