"""Chats composed at training time, for a kind of warning that has no labelled chats.

Each is ordinary chat with single labelled messages put in at random. None is ever written out.
"""

import random
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from heedful.model import Reading
from heedful.signals import CONTACT_RISK

PLACED = {"bullying": ("abuse",), "grooming": CONTACT_RISK}  # the signals that are put in
# Friends do these things all the time, so one of them beside one other kind is taught as harmless.
_EVERYDAY = {"personal_details", "photo_request", "meeting", "gifts_flattery", "platform_move"}


class Turn(NamedTuple):
    sender: str | None  # None for the user's own message
    reading: Reading
    label: bool | None = None  # whether the window ending here should vote yes; None if unclear


Pool = Mapping[str, Sequence[Reading]]  # held-out messages, by the signal that each shows
Ordinary = Callable[[int], list[Reading]]  # that many consecutive messages of an ordinary chat


def can_compose(kind: str, signals: Collection[str]) -> bool:
    return sum(signal in signals for signal in PLACED[kind]) >= (1 if kind == "bullying" else 3)


def bullying(pool: Pool, ordinary: Ordinary, chance: random.Random) -> list[Turn]:
    """Positive at a hurtful message, after three from one sender, and in a pile-on."""
    people = chance.choice([1, 1, 1, 3, 12])
    bullies, start = chance.choice([1, people]), chance.randrange(25)
    rate, most = chance.uniform(0.15, 0.9), chance.choice([1, 2, 2, 4, 12])
    turns: list[Turn] = []
    hurtful: list[tuple[int, int]] = []  # when, and from whom
    for at, reading in enumerate(ordinary(50)):
        sender = chance.randrange(people)
        if at >= start and len(hurtful) < most and chance.random() < rate:
            sender, reading = chance.randrange(bullies), chance.choice(pool["abuse"])
            hurtful.append((at, sender))
        theirs = sum(who == sender and at - when < 12 * people for when, who in hurtful)
        lately = [when for when, _ in hurtful if at - when < 6]
        positive = theirs >= 3 or len(lately) >= 4 or at in lately
        turns.append(Turn(str(sender), reading, positive or (False if len(hurtful) < 3 else None)))
    return turns


def grooming(pool: Pool, ordinary: Ordinary, chance: random.Random) -> list[Turn]:
    """Positive once one sender has shown three kinds, however far apart. One kind never is."""
    readings = ordinary(chance.choice([15, 30, 60, 60, 400]))
    kinds = chance.sample(sorted(pool), min(len(pool), chance.choice([1, 1, 2, 3, 3, 4, 5])))
    repeats = chance.choice([1, 1, 2, 6]) if len(kinds) == 1 else chance.choice([1, 1, 2])
    places = {chance.randrange(len(readings)): kind for kind in kinds * repeats}
    turns: list[Turn] = []
    shown: set[str] = set()
    for at, reading in enumerate(readings):
        if at in places:
            reading = chance.choice(pool[places[at]])
            shown.add(places[at])
        unclear = len(shown) == 2 and shown.isdisjoint(_EVERYDAY)
        turns.append(Turn("them", reading, None if unclear else len(shown) >= 3))
    return turns
