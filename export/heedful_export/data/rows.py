"""Labelled messages and chats, and the split that each belongs to."""

import hashlib
from dataclasses import dataclass, field

from heedful.message import Message


@dataclass(frozen=True)
class Row:
    """One message. A signal that `labels` leaves out is unknown, and teaches nothing."""

    text: str
    labels: dict[str, float]
    user: str | None = None  # who holds it, for simulating a fleet
    family: str | None = None  # rows made from one pattern share a split


@dataclass(frozen=True)
class Chat:
    """One conversation, and for each kind of warning that is known, whether it deserves one."""

    name: str
    messages: list[Message]
    labels: dict[str, bool]
    breaks: tuple[int, ...] = ()  # the indexes at which a later segment starts, in a datapack
    family: str | None = field(default=None, kw_only=True)  # a chat's segments share a split


def digest(key: str) -> str:
    """A short name for a text, the same on every machine."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:12]


def draw(key: str) -> float:
    """A number from 0 to 1 that depends on `key` alone, for splits that never move."""
    return int(digest(key), 16) / 16**12


def in_validation(text: str, share: float) -> bool:
    """Whether a text is held out. Its copies, in any source, fall on the same side."""
    return draw("validation " + " ".join(text.lower().split())) < share
