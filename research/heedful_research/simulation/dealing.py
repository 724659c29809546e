"""Reading labelled messages once, and dealing them out to devices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.learning.feedback import MAX_ROWS
from heedful.learning.rows import Rows, deciding
from heedful.model import Model
from heedful_export.data.rows import Row

Indexes = NDArray[np.intp]

HELD_OUT = 0.2


@dataclass(frozen=True, eq=False)
class Messages:
    rows: Rows  # what a device would store of each
    pieces: Floats  # every message's features, one after another
    starts: Indexes
    texts: Indexes  # equal for messages that the encoder cannot tell apart
    users: list[str | None]

    @classmethod
    def read(cls, model: Model, labelled: Sequence[Row], head: str) -> "Messages":
        if head not in (signals := model.manifest.signals):
            raise InputError(f"the head must be one of {', '.join(signals)}, got {head!r}")
        known = [row for row in labelled if head in row.labels]
        if not known:
            raise InputError(f"no message is labelled for {head}: give the columns text and label")
        distinct = list(dict.fromkeys(row.text for row in known))
        numbers: dict[tuple[int, ...], int] = {}
        read = {
            text: (reading.features, numbers.setdefault(tuple(reading.tokens), len(numbers)))
            for text, reading in zip(distinct, model.read_all(distinct), strict=True)
        }
        pieces, texts = zip(*(read[row.text] for row in known), strict=True)
        stored = np.array([deciding(features, model.heads[head]) for features in pieces])
        labels = np.array([row.labels[head] >= 0.5 for row in known], np.float32)
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        users = [row.user for row in known]
        return cls(Rows(stored, labels), np.concatenate(pieces), starts, np.array(texts), users)

    def take(self, chosen: Indexes) -> Rows:
        return Rows(self.rows.features[chosen], self.rows.labels[chosen])

    def unseen(self, test: Indexes, held: Indexes) -> Indexes:
        """Those of `test` whose text is not also among `held`. Chat repeats itself a lot."""
        return test[~np.isin(self.texts[test], self.texts[held])]

    def auc(self, weights: Floats, chosen: Indexes) -> float | None:
        """A message scores as its highest piece, as on a phone. None if one label is missing."""
        labels = self.rows.labels[chosen]
        if len(np.unique(labels)) < 2:
            return None
        scores = np.maximum.reduceat(self.pieces @ weights[:-1], self.starts)
        return float(roc_auc_score(labels, scores[chosen]))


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
    """A device is one user, and whole users are held out. A row with no user stands alone."""
    owned = defaultdict(list)
    for index, user in enumerate(users):
        owned[index if user is None else user].append(index)
    groups = list(owned.values())
    hands = [np.array(groups[at]) for at in chance.permutation(len(groups))]
    split = int(np.ceil(HELD_OUT * len(hands)))
    test, pool = hands[:split], hands[split:]
    return [pool[n % len(pool)][-MAX_ROWS:] for n in range(devices)], np.concatenate(test)
