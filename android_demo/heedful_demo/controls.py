"""What can be touched. Each is at least 48 dp each way."""

from collections.abc import Callable
from typing import Any

from kivy.metrics import dp
from kivy.uix.behaviors import ButtonBehavior
from kivy.uix.textinput import TextInput
from kivy.uix.widget import Widget
from kivy.utils import get_color_from_hex

from heedful_demo.boxes import Row, column
from heedful_demo.look import TEXT_FONT, look
from heedful_demo.text import Icon, Text, note, one_line

TARGET = 48
Action = Callable[[], object]


class Tappable(ButtonBehavior):
    action: Action
    repeats = False  # else a double tap acts once, not again on whatever page has just opened

    def on_state(self, _: Any, state: str) -> None:
        self.opacity = 0.6 if state == "down" else 1

    def on_release(self) -> None:
        touch = self.last_touch
        again = (touch.is_double_tap or touch.is_triple_tap) and not self.repeats
        if not again and not touch.ud.get("dragged"):  # a finger that scrolled has not tapped
            self.action()


class Tap(Tappable, Row):
    least = TARGET

    def __init__(
        self, *children: Widget | None, action: Action, repeats: bool = False, **more: Any
    ) -> None:
        super().__init__(**more)
        self.hold(*children)
        self.action, self.repeats = action, repeats


def icon_button(icon: str, action: Action, colour: str = "", **more: Any) -> Tap:
    mark = Icon(icon, colour or look.colours.ink, size_hint=(1, 1))
    return Tap(mark, action=action, size_hint_x=None, width=dp(TARGET), radius=24, **more)


def button(label: str, action: Action, icon: str = "", strong: bool = False, **more: Any) -> Tap:
    colours = look.colours
    fill, ink = (colours.accent, colours.on_accent) if strong else (colours.tint, colours.accent)
    style: dict[str, Any] = {"fill": fill, "radius": 14, "pad": (12, 6)}
    return Tap(
        Icon(icon, ink, 20) if icon else None,
        Text(label, 14, ink, halign="left" if icon else "center"),
        action=action,
        **style | more,
    )


def item(icon: str, title: str, detail: str, action: Action, end: Widget | None = None) -> Tap:
    words = column(Text(title), note(detail) if detail else None, gap=2)
    end = end or Icon("next", look.colours.quiet)
    return Tap(Icon(icon), words, end, action=action, fill=look.colours.card, pad=(16, 14), gap=14)


def person(name: str, action: Action, *details: Widget | None) -> Tap:
    colours = look.colours
    initial = Text(name[:1].upper(), 18, colours.accent, halign="center")
    avatar = Row(initial, fill=colours.tint, radius=24, size_hint_x=None, width=dp(48))
    avatar.least = 48
    words = column(one_line(name, 17), *details, gap=3)
    return Tap(avatar, words, action=action, fill=colours.card, pad=(12,), gap=12)


def switch(icon: str, title: str, on: bool, action: Action) -> Tap:
    knob = Icon("on", size=44) if on else Icon("off", look.colours.quiet, 44)
    return item(icon, title, "On" if on else "Off", action, knob)


class Field(TextInput):
    def __init__(self, hint: str, text: str = "", multiline: bool = False, **more: Any) -> None:
        super().__init__(
            text=text,
            hint_text=hint,
            multiline=multiline,
            input_type="text",  # Android's full keyboard
            write_tab=False,
            font_name=TEXT_FONT,
            font_size=look.font_size(16),
            background_color=(0, 0, 0, 0),
            foreground_color=(1, 1, 1, 1),
            hint_text_color=(1, 1, 1, 0.65),
            cursor_color=look.colours.accent,
            cursor_width="2dp",
            size_hint_y=None,
            height=dp(TARGET),
            **more,
        )

    def on_line_height(self, _: Any, height: float) -> None:
        spare = (dp(TARGET) - height) / 2
        self.padding = [dp(16), spare, dp(8), spare]

    def _get_line_options(self) -> dict[str, Any]:
        # Kivy tints white glyphs with foreground_color, which would blacken the emoji.
        return super()._get_line_options() | {"color": get_color_from_hex(look.colours.ink)}
