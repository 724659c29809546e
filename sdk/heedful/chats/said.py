"""What a reader found said, and gathering it into chats."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from heedful.chats.labels import read_label
from heedful.chats.names import Names, folded
from heedful.chats.record import SENDER, TIME, Record
from heedful.errors import InputError, LimitError
from heedful.message import Message

MAX_MESSAGES = 2_000_000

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
    for count, said in enumerate(sayings, 1):
        if count > MAX_MESSAGES:
            raise LimitError(f"it holds over {MAX_MESSAGES:,} messages: split it, or export less")
        if said.text.strip():
            groups.setdefault(said.chat or unnamed, []).append(said)
    if not groups:
        raise InputError("it holds no messages with text: pass a chat that has some")
    return {name: _numbered(groups.pop(name)) for name in list(groups)}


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
    mine = "mine" in record.fields and bool(read_label(record, "mine", "mine"))
    time = next((str(record.fields[name]) for name in TIME if name in record.fields), "")
    return Said(record.text, record.get(*SENDER) or None, mine, chat, time)


def as_typed(sayings: Iterable[Said]) -> Iterator[Said]:
    """Where names are typed, "Sam" is "sam", and "me" is the user. In an app anyone can be "Me"."""
    spellings: dict[str, str] = {}
    for text, sender, mine, chat, time in sayings:
        name = folded(sender or "")
        sender = sender and spellings.setdefault(name, sender)
        yield Said(text, sender, mine or name == "me", chat, time)


def _numbered(chat: list[Said]) -> list[Message]:
    ordered = reversed(chat) if _runs_backwards(chat) else chat
    return [Message(s.text.strip(), s.sender, n, s.mine) for n, s in enumerate(ordered, 1)]


def _runs_backwards(chat: list[Said]) -> bool:
    """Databases often list the newest first. Only times that have one reading can show it."""
    try:
        if _moment(chat[0].time) <= _moment(chat[-1].time):
            return False
        return all(a >= b for a, b in pairwise(_moment(said.time) for said in chat))
    except (ValueError, OverflowError):
        return False


def _moment(time: str) -> float:
    if time.replace(".", "", 1).isdecimal() and len(time) >= 10:
        return float(time)  # since 1970
    moment = datetime.fromisoformat(time.strip())
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
