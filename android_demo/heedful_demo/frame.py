"""The window's content: one page, clear of the keyboard and system bars, and a passing notice."""

from typing import Any

from kivy.clock import Clock
from kivy.core.window import Window
from kivy.uix.anchorlayout import AnchorLayout
from kivy.uix.widget import Widget

from heedful_demo import phone
from heedful_demo.boxes import column
from heedful_demo.controls import Tap
from heedful_demo.look import DARK, look
from heedful_demo.text import Text, parts

_NOTICE_SECONDS = 5


class Frame(AnchorLayout):
    def __init__(self) -> None:
        super().__init__(anchor_y="bottom")
        Window.clearcolor = DARK.page  # behind the system bars, whose icons are white
        self._notice = column(pad=(16, 0, 16, 76))
        self._hush_later = Clock.create_trigger(self._hush, _NOTICE_SECONDS)
        Clock.schedule_interval(self._make_room, 0.1)  # Android tells Kivy nothing of its keyboard

    def present(self, page: Widget) -> None:
        Window.release_all_keyboards()
        self._make_room()
        self._hush()
        self.clear_widgets()
        self.add_widget(page)
        self.add_widget(self._notice)

    def say(self, text: str) -> None:
        colours = look.colours
        words = Text(parts(text)[0], 14, colours.page)
        self._notice.hold(Tap(words, action=self._hush, fill=colours.ink, radius=12, pad=(16,)))
        self._hush_later.cancel()
        self._hush_later()

    def _hush(self, *_: Any) -> None:
        self._notice.hold()

    def _make_room(self, *_: Any) -> None:
        top, bottom = phone.covered()
        self.padding = [0, top, 0, bottom]
