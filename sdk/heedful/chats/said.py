"""What a reader found said, and gathering it into chats."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from heedful.chats.labels import read_label
from heedful.chats.names import Names, folded
from heedful.chats.record import MINE, SENDER, Record
from heedful.chats.times import day_orders, oldest_first
from heedful.errors import InputError, LimitError
from heedful.message import Message

MAX_MESSAGES = 2_000_000
_OUTGOING = ("outgoing", "outbound")

T = TypeVar("T")
Chats = dict[str, list[Message]]


class Said(NamedTuple):
    text: str
    sender: str | None
    mine: bool = False
    chat: str | None = None
    time: str = ""


def gather(sayings: Iterable[Said], unnamed: str) -> Chats:
    """The messages that have text, oldest first and numbered from 1 in each chat."""
    groups: dict[str, list[Said]] = {}
    for said in counted(sayings):
        if said.text.strip():
            groups.setdefault(said.chat or unnamed, []).append(said)
    if not groups:
        raise InputError("it holds no messages with text: pass a chat that has some")
    ordered = zip(groups.items(), in_order(groups.values()), strict=True)
    return {name: _numbered(chat[at] for at in order) for (name, chat), order in ordered}


def by_chat(records: Iterable[Record]) -> Iterator[tuple[str | None, Record]]:
    """Each record with its chat's name. Two JSON conversations stay apart if named alike."""
    names, parent, previous = Names(), None, None
    for record in records:
        if record.parent is None or record.parent is not parent:
            parent, name = record.parent, record.conversation
            if parent and name:
                previous = names.of(object(), name)
            elif not (name and previous and folded(name) == folded(previous)):
                previous = name  # only neighbours are joined: far apart, ids may differ by case
        yield previous, record


def said_in(record: Record, chat: str | None) -> Said:
    return Said(record.text, record.get(*SENDER) or None, _is_mine(record), chat, record.time)


def as_typed(sayings: Iterable[Said]) -> Iterator[Said]:
    """Where names are typed, "Sam" is "sam", and "me" is the user. In an app anyone can be "Me"."""
    spellings: dict[str, str] = {}
    for text, sender, mine, chat, time in sayings:
        name = folded(sender or "")
        sender = sender and spellings.setdefault(name, sender)
        yield Said(text, sender, mine or name == "me", chat, time)


def in_order(chats: Collection[list[Said]]) -> Iterator[Sequence[int]]:
    """For each of a file's chats, its messages' places from the oldest to the newest."""
    day_first = day_orders(said.time for chat in chats for said in chat)
    return (oldest_first([said.time for said in chat], day_first) for chat in chats)


def counted(items: Iterable[T]) -> Iterator[T]:
    for count, item in enumerate(items, 1):
        if count > MAX_MESSAGES:
            raise LimitError(f"it holds over {MAX_MESSAGES:,} messages: split it, or export less")
        yield item


def _is_mine(record: Record) -> bool:
    for column in MINE:
        if column in record.fields:
            return bool(read_label(record, column, column))
    direction = record.fields.get("direction", record.fields.get("type"))
    return isinstance(direction, str) and direction.strip().lower() in _OUTGOING


def _numbered(chat: Iterable[Said]) -> list[Message]:
    return [Message(s.text.strip(), s.sender, n, s.mine) for n, s in enumerate(chat, 1)]
