"""Putting chats that were read from a file into the app."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kivy.clock import Clock

from heedful import Message
from heedful.chats import read_chats
from heedful_demo.controls import button, person
from heedful_demo.inbox import UNNAMED
from heedful_demo.pages.chat import ChatPage
from heedful_demo.pages.page import Page, remark

if TYPE_CHECKING:
    from heedful_demo.app import Demo

Chats = dict[str, list[Message]]

PACE = 0.6  # seconds between the messages of a replay
_PLAYED = 40  # a longer chat is shown at once


def open_export(app: "Demo", file: AbstractContextManager[Path]) -> None:
    def read() -> Chats:
        with file as path:
            return read_chats(path)

    app.say("Opening…")
    app.lead_on(app.errands, read, partial(play_as_user, app))


def play_as_user(app: "Demo", chats: Chats, pace: float = 0) -> None:
    """Where the file does not say who the user is, ask: else their own words would warn them."""
    messages = [message for chat in chats.values() for message in chat]
    senders = list(dict.fromkeys(message.sender for message in messages if message.sender))
    if senders and not any(message.mine for message in messages):
        app.open(_who_page, chats, senders, pace)
    else:
        play(app, chats, pace)


def play(app: "Demo", chats: Chats, pace: float = 0) -> None:
    """Add the chats, and open the last. With a `pace`, a lone short one arrives line by line."""
    for name, messages in chats.items():
        members = list(dict.fromkeys(m.sender or UNNAMED for m in messages if not m.mine))
        title = name if len(chats) > 1 else ", ".join(members[:4]) or name
        chat = app.store.start(title, members or [title])
        if pace and len(chats) == 1 and len(messages) <= _PLAYED:
            for turn, message in enumerate(messages):
                Clock.schedule_once(partial(app.deliver, chat, [message]), turn * pace)
        else:
            app.deliver(chat, messages)
    app.open_alone(ChatPage, chat)


def _who_page(app: "Demo", chats: Chats, senders: list[str], pace: float) -> Page:
    def choose(me: str) -> None:
        def mark(messages: list[Message]) -> list[Message]:
            return [replace(m, mine=True) if m.sender == me else m for m in messages]

        play(app, {name: mark(messages) for name, messages in chats.items()}, pace)

    rows = [remark("Pick your own name. Your messages never cause a warning."), *senders]
    return Page(
        app,
        "Which one is you?",
        lambda: rows,
        lambda sender: person(sender, partial(choose, sender)),
        footer=button("None of these", partial(play, app, chats, pace)),
    )
