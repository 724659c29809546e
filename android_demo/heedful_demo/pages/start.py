"""Ways to begin a chat: an empty one, a bundled example, or an export."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kivy.clock import Clock
from kivy.uix.widget import Widget

from heedful import Message
from heedful.chats import read_chats
from heedful_demo import phone
from heedful_demo.boxes import Row
from heedful_demo.controls import Field, button, item, person
from heedful_demo.pages.chat import ChatPage
from heedful_demo.pages.page import Page, boxed, heading, remark

if TYPE_CHECKING:
    from heedful_demo.app import Demo

Chats = dict[str, list[Message]]

EXAMPLES_FOLDER = Path(__file__).parents[1] / "examples"
EXAMPLES = {
    "friendly": ("Friendly", "Two friends make a plan"),
    "bullying": ("Bullying", "A chat turns unkind"),
    "contact-risk": ("Contact risk", "A stranger asks too much"),
    "group": ("Group", "A class chat piles on"),
}
PACE = 0.6  # seconds between the messages of a replay
_PLAYED = 40  # a longer chat is shown at once


def new_chat(app: "Demo") -> Page:
    def begin(*_: object) -> None:
        title = name.text.strip() or "New friend"
        app.open_alone(ChatPage, app.store.start(title, [title]))

    def choose() -> None:
        if phone.ANDROID:
            phone.pick_file(partial(open_export, app))
        else:
            app.open(folder_page, Path.cwd())

    name = Field("Their name", on_text_validate=begin)
    rows = [
        heading("Write both sides yourself"),
        Row(boxed(name), button("Start", begin, strong=True, size_hint_x=0.4)),
        heading("Replay an example"),
        *examples(app),
        heading("Or bring your own"),
        item("folder", "Open a chat export", "WhatsApp, Telegram or CSV", choose),
    ]
    return Page(app, "New chat", lambda: rows)


def examples(app: "Demo") -> list[Widget]:
    def replay(name: str) -> None:
        play(app, read_chats(EXAMPLES_FOLDER / f"{name}.txt"), PACE)

    return [item("play", *words, partial(replay, name)) for name, words in EXAMPLES.items()]


def play(app: "Demo", chats: Chats, pace: float = 0) -> None:
    """Add the chats, and open the last. With a `pace`, short ones arrive message by message."""
    for name, messages in chats.items():
        members = list(dict.fromkeys(m.sender or "Someone" for m in messages if not m.mine))
        title = name if len(chats) > 1 else ", ".join(members[:4]) or name
        chat = app.store.start(title, members or [title])
        if pace and len(messages) <= _PLAYED:
            for turn, message in enumerate(messages):
                Clock.schedule_once(partial(app.deliver, chat, [message]), turn * pace)
        else:
            app.deliver(chat, messages)
    app.open_alone(ChatPage, chat)


def open_export(app: "Demo", file: AbstractContextManager[Path]) -> None:
    def read() -> Chats:
        with file as path:
            return read_chats(path)

    def show(chats: Chats) -> None:
        if any(message.mine for messages in chats.values() for message in messages):
            play(app, chats)
        else:
            app.open(who_page, chats)

    app.say("Opening…")
    app.lead_on(app.errands, read, show)


def who_page(app: "Demo", chats: Chats) -> Page:
    def choose(me: str | None) -> None:
        def mark(messages: list[Message]) -> list[Message]:
            return [replace(m, mine=me is not None and m.sender == me) for m in messages]

        play(app, {name: mark(messages) for name, messages in chats.items()})

    senders = dict.fromkeys(m.sender for chat in chats.values() for m in chat if m.sender)
    rows = [remark("Pick your own name. Your messages never cause a warning."), *senders]
    return Page(
        app,
        "Which one is you?",
        lambda: rows,
        lambda sender: person(sender, partial(choose, sender)),
        footer=button("None of these", partial(choose, None)),
    )


def folder_page(app: "Demo", folder: Path) -> Page:
    """The desktop's file picker."""

    def visit(path: Path) -> None:
        if path.is_dir():
            app.open(folder_page, path.resolve())
        else:
            open_export(app, nullcontext(path))

    def entry(path: Path) -> Widget:
        return item("folder" if path.is_dir() else "file", path.name, "", partial(visit, path))

    typed = Field("Or type a path")
    typed.bind(on_text_validate=lambda _: visit(folder / Path(typed.text.strip()).expanduser()))
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    rows = [boxed(typed), item("back", "Up one folder", "", partial(visit, folder.parent)), *paths]
    return Page(app, folder.name or str(folder), lambda: rows, entry)
