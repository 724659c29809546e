"""Where the user types, as themself or as anyone else in the chat."""

from functools import partial
from typing import TYPE_CHECKING, Any

from kivy.clock import Clock
from kivy.metrics import dp
from kivy.uix.behaviors import FocusBehavior

from heedful import Message
from heedful_demo.boxes import Row, column
from heedful_demo.controls import TARGET, Action, Field, Tap, icon_button
from heedful_demo.look import look
from heedful_demo.records import Chat
from heedful_demo.text import Icon, Text, one_line

if TYPE_CHECKING:
    from heedful_demo.app import Demo

EMOJI = "😀😂🥰👍🎉😢"
_TALLEST = 120  # dp


class Draft(Field):
    """It wraps and grows: a long text on one line is wider than a texture can be. Enter sends."""

    def __init__(self, send: Action) -> None:
        super().__init__("Message", multiline=True)
        self._send = send

    def on_minimum_height(self, _: Any, height: float) -> None:
        self.height = min(max(height, dp(TARGET)), dp(_TALLEST))

    def keyboard_on_key_down(self, window: Any, key: tuple[int, str], *more: Any) -> Any:
        if key[1] in ("enter", "numpadenter"):
            return self._send()
        return super().keyboard_on_key_down(window, key, *more)


class Composer(Row):
    def __init__(self, app: "Demo", chat: Chat, sent: Action) -> None:
        super().__init__(orientation="vertical", gap=0)
        self._app, self._chat, self._sent = app, chat, sent
        self._speakers: list[str | None] = [None, *chat.members]
        self._field = Draft(self._send)
        self._who = one_line("Me", 14, look.colours.accent)
        colours = look.colours
        swap = Tap(
            Icon("swap", size=20),
            self._who,
            action=self._swap,
            repeats=True,
            gap=2,
            size_hint_x=0.42,
            size_hint_max_x=dp(140),
            fill=colours.tint,
            radius=24,
            pad=(8, 0, 4, 0),
        )
        emoji = icon_button("emoji", self._toggle_emoji, colours.quiet)
        send = icon_button("send", self._send, colours.on_accent, fill=colours.accent)
        self.hold(
            Row(swap, Row(self._field, emoji, fill=colours.page, radius=24, gap=0), send, gap=6)
        )
        keys = [
            Tap(
                Text(e, 22, halign="center"),
                action=partial(self._field.insert_text, e),
                repeats=True,
            )
            for e in EMOJI
        ]
        self._emoji = column(Row(*keys, gap=0))
        if not app.store.lines(chat):
            Clock.schedule_once(self._focus)  # once the tap that opened the chat is over

    def on_touch_down(self, touch: Any) -> bool:
        if self.collide_point(*touch.pos):
            FocusBehavior.ignored_touch.append(touch)  # the keyboard stays up
        return super().on_touch_down(touch)

    def _focus(self, *_: Any) -> None:
        self._field.focus = self.get_root_window() is not None

    def _swap(self) -> None:
        self._focus()
        self._speakers.append(self._speakers.pop(0))
        self._who.text = (self._speakers[0] or "Me")[:40]

    def _toggle_emoji(self) -> None:
        if self._emoji.parent:
            self.remove_widget(self._emoji)
        else:
            self.add_widget(self._emoji, index=1)

    def _send(self) -> None:
        text, speaker = self._field.text.strip(), self._speakers[0]
        if speaker in self._chat.blocked:
            self._app.say(f"{speaker} is blocked, so this message did not arrive.")
        elif text:
            self._app.deliver(self._chat, [Message(text, speaker, mine=speaker is None)])
            self._sent()
        self._field.text = ""
