"""Who sent what: gathering messages into chats, and telling the user from the others."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from heedful.chats.labels import read_label
from heedful.chats.objects import Names
from heedful.chats.record import SENDER, Record
from heedful.errors import InputError, LimitError
from heedful.message import Message

MAX_MESSAGES = 2_000_000
_LISTED = 20

Chats = dict[str, list[Message]]


class Said(NamedTuple):
    text: str
    sender: str | None
    mine: bool = False
    chat: str | None = None


def gather(sayings: Iterable[Said], name: str) -> Chats:
    """The messages that have text, numbered from 1 in each chat. `name` is for an unnamed chat."""
    chats: Chats = {}
    for count, (text, sender, mine, chat) in enumerate(sayings, 1):
        if count > MAX_MESSAGES:
            raise LimitError(f"it holds over {MAX_MESSAGES:,} messages: split it, or export less")
        if text := text.strip():
            messages = chats.setdefault(chat or name, [])
            messages.append(Message(text, sender, len(messages) + 1, mine))
    if not chats:
        raise InputError("it holds no messages with text: pass a chat that has some")
    return chats


def by_chat(records: Iterable[Record]) -> Iterator[tuple[str | None, Record]]:
    """Each record with its chat's name. Two JSON conversations stay apart if named alike."""
    names, parent, count = Names(), None, 0
    for record in records:
        count += record.parent is not parent
        parent, name = record.parent, record.conversation
        yield names.of(count, name) if parent and name else name, record


def said_in(record: Record, chat: str | None) -> Said:
    mine = bool(read_label(record, "mine", "mine")) if "mine" in record.fields else False
    return Said(record.text, record.get(*SENDER) or None, mine, chat)


def as_typed(sayings: Iterable[Said]) -> Iterator[Said]:
    """Where names are typed, "Sam" is "sam", and "me" is the user. In an app anyone can be "Me"."""
    spellings: dict[str, str] = {}
    for said in sayings:
        if said.sender is None:
            yield said
        else:
            name = _folded(said.sender)
            sender = spellings.setdefault(name, said.sender)
            yield Said(said.text, sender, said.mine or name == "me", said.chat)


def claim(chats: Chats, me: str) -> Chats:
    """Mark the messages of `me`, and no others, as the user's own."""
    senders = dict.fromkeys(m.sender for chat in chats.values() for m in chat if m.sender)
    matches = [me] if me in senders else [s for s in senders if _folded(s) == _folded(me)]
    if not senders:
        raise InputError(f"it names no senders, so none is {me!r}: add a column named sender")
    if len(matches) != 1:
        raise InputError(f"no one sender is named {me!r}: choose from {listed(list(senders))}")
    return {
        name: [m if m.mine == (m.sender in matches) else replace(m, mine=not m.mine) for m in chat]
        for name, chat in chats.items()
    }


def listed(senders: list[str]) -> str:
    more = f" and {len(senders) - _LISTED:,} more" if len(senders) > _LISTED else ""
    return ", ".join(sender[:60] for sender in senders[:_LISTED]) + more


@lru_cache(maxsize=1024)
def _folded(name: str) -> str:
    """A name as someone would type it. WhatsApp puts ~ before one that is not a contact's."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    visible = "".join(c for c in plain if unicodedata.category(c) != "Cf")
    return " ".join(visible.replace("\u2010", "-").lstrip("~").split())
