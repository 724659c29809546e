"""Names of people and chats: which are the same, and which one is the user's."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import lru_cache

from heedful.chats.record import normalised
from heedful.errors import InputError
from heedful.message import Message

_LISTED = 20
_NUMBERED = re.compile(r" \(\d+\)$")


class Names:
    """Tells apart chats or people who share a name: Sam, Sam (2)."""

    def __init__(self) -> None:
        self._given: dict[object, str] = {}
        self._uses: Counter[str] = Counter()

    def of(self, identity: object, name: str) -> str:
        if identity not in self._given:
            unique = name
            while unique in self._uses:
                self._uses[name] += 1
                unique = f"{name} ({self._uses[name]})"
            self._given[identity], self._uses[unique] = unique, 1
        return self._given[identity]


def claim(chats: dict[str, list[Message]], me: str) -> dict[str, list[Message]]:
    """Mark the messages of `me`, and no others, as the user's own."""
    known = {m.sender for chat in chats.values() for m in chat if m.mine and m.sender}
    if any(folded(_NUMBERED.sub("", sender)) == folded(me) for sender in known):
        return chats  # the file's own marks also tell the user from a namesake
    senders = dict.fromkeys(m.sender for chat in chats.values() for m in chat if m.sender)
    matches = [me] if me in senders else [s for s in senders if folded(s) == folded(me)]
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
def folded(name: str) -> str:
    """A name as someone would type it. WhatsApp puts ~ before one that is not a contact's."""
    visible = "".join(c for c in normalised(name) if unicodedata.category(c) != "Cf")
    return " ".join(visible.replace("\u2010", "-").lstrip("~").rstrip(".").split())
