"""Labelled messages, encoded once for any number of fleets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.learning.rows import Rows, deciding
from heedful.model import Model
from heedful.scan import read_whole
from heedful.sharing.quality import Quality
from heedful.signals import SEEN
from heedful_export.data.rows import Row

Indexes = NDArray[np.intp]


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
            raise InputError(
                f"no single message is labelled for {head}: give the columns text and "
                f"{'label' if head == 'abuse' else head}"
            )
        distinct = list(dict.fromkeys(row.text for row in known))
        numbers: dict[tuple[int, ...], int] = {}
        read = {
            text: (reading.features, numbers.setdefault(tuple(reading.tokens), len(numbers)))
            for text, reading in zip(distinct, read_whole(model, distinct), strict=True)
        }
        pieces, texts = zip(*(read[row.text] for row in known), strict=True)
        stored = np.array([deciding(features, model.heads[head]) for features in pieces])
        labels = np.array([row.labels[head] >= SEEN for row in known], np.float32)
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
        return Quality.of(scores[chosen], labels > 0, SEEN).auc
