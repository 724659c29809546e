"""The list of chats, the kept evidence, and settings."""

from typing import TYPE_CHECKING

from heedful_demo.boxes import Row, card
from heedful_demo.controls import Tap, button, icon_button, item, person, switch
from heedful_demo.look import look
from heedful_demo.pages.chat import ChatPage, kept_page
from heedful_demo.pages.page import Page, heading
from heedful_demo.pages.privacy import PrivacyPage
from heedful_demo.pages.start import examples, new_chat
from heedful_demo.records import Chat
from heedful_demo.text import Icon, Text, note, one_line

if TYPE_CHECKING:
    from heedful_demo.app import Demo


def home(app: "Demo") -> Page:
    def items() -> list[object]:
        if chats := _chats(app, kept=False):
            return [_summary(app, chat) for chat in chats]
        welcome = card(
            Icon("shield", size=36),
            Text("Chat with a helping hand", 20, bold=True),
            note(
                "If a chat looks hurtful or risky, you get a warning. Messages are checked on "
                "this phone, and nobody else is told."
            ),
        )
        return [welcome, heading("Try an example"), *examples(app)]

    tools = [
        icon_button("lock", lambda: app.open(PrivacyPage)),
        icon_button("settings", lambda: app.open(settings)),
    ]
    start = button("New chat", lambda: app.open(new_chat), strong=True)
    return Page(app, "Chats", items, lambda row: _chat_row(app, *row), tools, start)


def settings(app: "Demo") -> Page:
    return Page(
        app,
        "Settings",
        lambda: [
            switch("dark", "Dark theme", look.dark, lambda: app.restyle(dark=not look.dark)),
            switch("large", "Large text", look.large, lambda: app.restyle(large=not look.large)),
            item("keep_evidence", "Kept messages", "Saved from warnings", lambda: app.open(kept)),
            item("lock", "Privacy", "What stays on this phone", lambda: app.open(PrivacyPage)),
        ],
    )


def kept(app: "Demo") -> Page:
    def items() -> list[object]:
        nothing = card(Text("Nothing yet. You can keep a warning's messages here."))
        return [_summary(app, chat) for chat in _chats(app, kept=True)] or [nothing]

    return Page(app, "Kept messages", items, lambda row: _chat_row(app, *row))


def _chats(app: "Demo", kept: bool) -> list[Chat]:
    return [chat for chat in reversed(app.store.chats.values()) if chat.kept == kept]


def _summary(app: "Demo", chat: Chat) -> tuple[Chat, str, bool]:
    line = app.store.newest(chat)
    if line is None:
        preview = "No messages yet"
    else:
        preview = "Hidden message" if line.hidden else line.text
        preview = f"You: {preview}" if line.sender is None else preview
    return chat, preview, bool(app.inbox.warnings.get(chat.id))


def _chat_row(app: "Demo", chat: Chat, preview: str, warned: bool) -> Tap:
    colours = look.colours
    flag = Row(Icon("shield", colours.on_calm, 16), Text("Warning", 13, colours.on_calm), gap=4)
    return person(
        chat.title,
        lambda: app.open(kept_page if chat.kept else ChatPage, chat),
        one_line(preview, 14, colours.quiet),
        flag if warned else None,
    )
