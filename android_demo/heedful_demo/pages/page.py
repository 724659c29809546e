"""What every screen has: a bar at the top, and a list under it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from kivy.uix.boxlayout import BoxLayout
from kivy.uix.widget import Widget

from heedful_demo.boxes import Row, card, column, paint
from heedful_demo.controls import Action, Field, button, icon_button
from heedful_demo.feed import Feed
from heedful_demo.look import look
from heedful_demo.text import Icon, Text, note, one_line

if TYPE_CHECKING:
    from heedful_demo.app import Demo


class Page(BoxLayout):
    """`items` is called again whenever something changes. Any that is no widget goes to `build`."""

    def __init__(
        self,
        app: "Demo",
        title: str,
        items: Callable[[], Sequence[Any]],
        build: Callable[[Any], Widget] = lambda text: card(Text(text)),
        tools: Sequence[Widget] = (),
        footer: Widget | None = None,
        chat: bool = False,
    ) -> None:
        super().__init__(orientation="vertical")
        paint(self, look.colours.page, 0)
        self._items, self.feed = items, Feed(build, chat)
        back = icon_button("back", app.back, repeats=True)
        start = back if app.pages else Widget(size_hint_x=None, width="8dp")
        bar = Row(start, one_line(title, 20), *tools, gap=4, pad=(4,))
        self.header = column(bar, fill=look.colours.card, radius=0, gap=0)
        self.add_widget(self.header)
        self.add_widget(self.feed)
        if footer is not None:
            self.add_widget(column(footer, fill=look.colours.card, radius=0, pad=(8,)))

    def update(self) -> None:
        self.feed.show(self._items())


def heading(text: str) -> Row:
    return column(Text(text, 14, look.colours.accent, bold=True), pad=(4, 8, 4, 0))


def remark(text: str) -> Row:
    return column(note(text), pad=(4, 2))


def boxed(field: Field) -> Row:
    return Row(field, fill=look.colours.card, radius=14)


def confirm(app: "Demo", title: str, explanation: str, action: Action) -> Page:
    """`title` starts with the verb. The button that stands out is the one that loses nothing."""
    choices = Row(button(title.split()[0], action), button("Cancel", app.back, strong=True))
    about = card(
        Icon("delete", size=36), Text("This cannot be undone", 20, bold=True), Text(explanation)
    )
    return Page(app, title, lambda: [about], footer=choices)
