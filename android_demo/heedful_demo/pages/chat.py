"""A chat: its messages, its warnings, and a place to type as anyone in it."""

import sys
from functools import cache, partial
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful import ChatWarning
from heedful_demo.controls import Tap, icon_button, item
from heedful_demo.look import look
from heedful_demo.pages.actions import block_page, helpline_page, report
from heedful_demo.pages.composer import Composer
from heedful_demo.pages.message import message_row
from heedful_demo.pages.page import Page, confirm, remark
from heedful_demo.pages.panel import PanelPage
from heedful_demo.pages.warning import warning_card
from heedful_demo.records import Chat, Line
from heedful_demo.spliced import Spliced
from heedful_demo.text import Icon, Text, note

if TYPE_CHECKING:
    from heedful_demo.app import Demo

_NEAR = 20  # lines after its last evidence, among which a warning was raised


class ChatPage(Page):
    def __init__(self, app: "Demo", chat: Chat) -> None:
        self._app, self._chat = app, chat
        self._known = app.inbox.warnings.get(chat.id, ())
        self._place = cache(self._find_place)
        self._hint = remark("Tap “Me”, beside the input, to write as the other side.")
        tools = [
            icon_button("panel", lambda: app.open(PanelPage, chat)),
            icon_button("more", lambda: app.open(options, chat)),
        ]
        composer = Composer(app, chat, lambda: self.feed.go_to(sys.maxsize))
        super().__init__(app, chat.title, self._rows, self._row, tools, composer, chat=True)
        colours = look.colours
        self._banner = Tap(
            Icon("shield", colours.on_calm, 20),
            Text("There is a warning in this chat", 14, colours.on_calm),
            Icon("next", colours.on_calm),
            action=self._show_warning,
            fill=colours.calm,
            radius=0,
            pad=(16, 4, 12, 4),
        )
        self._progress = note("", padding=("16dp", "6dp"))

    def update(self) -> None:
        super().update()
        self.header.clear_widgets([self._banner, self._progress])
        if left := len(self._app.inbox.backlog.get(self._chat.id, ())):  # no warning yet is no news
            self._progress.text = f"Still checking this chat: {left:,} messages to go"
            self.header.add_widget(self._progress)
        known, self._known = self._known, self._app.inbox.warnings.get(self._chat.id, ())
        if self._known:
            self.header.add_widget(self._banner)
            if self._known[-1] not in known:
                self._show_warning()

    def _rows(self) -> Spliced:
        lines, warnings = self._app.store.lines(self._chat), self._app.inbox.warnings
        cards = [(self._place(warning), warning) for warning in warnings.get(self._chat.id, ())]
        return Spliced(lines, cards if lines else [(0, self._hint)])

    def _find_place(self, warning: ChatWarning) -> int:
        """A warning stands under the message that raised it, or else its last evidence."""
        last = max(map(int, warning.evidence.message_ids))
        near = self._app.store.lines(self._chat)[last - 1 : last + _NEAR]
        return next((line.id for line in near if warning.id in line.raised), last)

    def _row(self, row: Line | ChatWarning) -> Widget:
        if isinstance(row, Line):
            return message_row(self._app, self._chat, row)
        return warning_card(self._app, self._chat, row)

    def _show_warning(self) -> None:
        self.feed.go_to(self._rows().index_of_extra(self._known[-1]))


def options(app: "Demo", chat: Chat) -> Page:
    words = app.wording
    return Page(
        app,
        chat.title,
        lambda: [
            remark("You do not need a warning to ask for help."),
            item("helpline", words["helpline"], "", lambda: app.open(helpline_page)),
            item("block", words["block"], "", lambda: app.open(block_page, chat, chat.members)),
            item("report", words["report"], "", lambda: report(app, chat)),
            item("delete", "Delete this chat", "", lambda: _ask_to_delete(app, chat)),
        ],
    )


def kept_page(app: "Demo", chat: Chat) -> Page:
    tools = [
        icon_button("share", lambda: report(app, chat)),
        icon_button("delete", lambda: _ask_to_delete(app, chat)),
    ]
    about = remark("These copies stay here even if you delete the chat.")
    return Page(
        app,
        f"Kept: {chat.title}",
        lambda: Spliced(app.store.lines(chat), [(0, about)]),
        partial(message_row, app, chat),
        tools,
    )


def _ask_to_delete(app: "Demo", chat: Chat) -> None:
    def delete() -> None:
        app.inbox.delete(chat)
        app.go_home()

    about = f"These messages with {chat.title[:100]} will be gone from this phone."
    if app.inbox.warnings.get(chat.id):
        about += " If you may want to show them to someone, keep them from the warning first."
    app.open(confirm, "Delete messages?", about, delete)
