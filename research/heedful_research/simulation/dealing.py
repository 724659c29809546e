"""Dealing labelled messages out to devices."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from heedful.learning.feedback import MAX_ROWS
from heedful_export.data.rows import Row
from heedful_research.simulation.messages import Indexes, Messages

HELD_OUT = 0.2
_FEWEST = 10_000  # devices that a sample is drawn for, so that a small fleet is tested as well


def enough(labelled: Sequence[Row], head: str, devices: int, each: int, seed: int) -> list[Row]:
    """No more rows, or users, than a fleet and its test can use. Encoding is most of the cost."""
    rows = [row for row in labelled if head in row.labels]
    users = [row.user for row in rows]
    by_user = len(set(users)) > 1
    groups = _groups(users if by_user else [None] * len(rows))
    most = math.ceil(max(devices, _FEWEST) * (1 if by_user else each) / (1 - HELD_OUT))
    drawn = np.random.default_rng([seed, 2]).permutation(len(groups))[: most + 2]  # for rounding
    return [rows[index] for index in sorted(index for at in drawn for index in groups[at])]


def deal(
    messages: Messages, devices: int, each: int, chance: np.random.Generator
) -> tuple[list[Indexes], Indexes]:
    """What each device holds, and the rows that none does. Too few rows are dealt again."""
    if len(set(messages.users)) > 1:
        return _by_user(messages.users, devices, chance)
    labels, order = messages.rows.labels, chance.permutation(len(messages.users))
    sides = [order[labels[order] == label] for label in (0, 1)]
    test = np.concatenate([side[: int(np.ceil(HELD_OUT * len(side)))] for side in sides])
    pool = np.setdiff1d(order, test)
    decks = [chance.permutation(pool) for _ in range(devices * each // max(len(pool), 1) + 1)]
    return np.array_split(np.concatenate(decks)[: devices * each], devices), test


def _by_user(
    users: Sequence[str | None], devices: int, chance: np.random.Generator
) -> tuple[list[Indexes], Indexes]:
    """A device is one user, and whole users are held out."""
    groups = _groups(users)
    hands = [np.array(groups[at]) for at in chance.permutation(len(groups))]
    split = int(np.ceil(HELD_OUT * len(hands)))
    test, pool = hands[:split], hands[split:]
    return [pool[n % len(pool)][-MAX_ROWS:] for n in range(devices)], np.concatenate(test)


def _groups(users: Sequence[str | None]) -> list[list[int]]:
    """Each user's rows. A row with no user stands alone."""
    owned = defaultdict(list)
    for index, user in enumerate(users):
        owned[index if user is None else user].append(index)
    return list(owned.values())
