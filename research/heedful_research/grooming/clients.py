"""Who holds which training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful_research.grooming.corpus import Corpus, Split
from heedful_research.grooming.features import Seen
from heedful_research.grooming.setups import Setup

Indexes = NDArray[np.intp]
SILOS = 5


@dataclass(frozen=True)
class Pool:
    """A row for each segment, and for each oversampled prefix."""

    rows: Rows
    owned: list[Indexes]  # each chat's rows

    @classmethod
    def gather(cls, corpus: Corpus, seen: Sequence[Seen], prefixes: str) -> "Pool":
        features: list[Floats] = []
        labels, owned, test = [], [], set(corpus.test)
        for index, (case, chat) in enumerate(zip(corpus.cases, seen, strict=True)):
            oversampled = prefixes == "both" or (prefixes == "positives" and case.positive)
            own = [segment.row for segment in chat.segments] + chat.prefixes * oversampled
            own = [] if index in test else own
            owned.append(np.arange(len(own)) + len(features))
            features += own
            labels += [case.positive] * len(own)
        return cls(Rows(np.array(features, np.float32), np.array(labels, np.float32)), owned)

    def of(self, chats: Sequence[int]) -> Indexes:
        return np.concatenate([self.owned[chat] for chat in chats])

    def positive(self, chat: int) -> bool:
        return bool(self.rows.labels[self.owned[chat][0]])


def silos(pool: Pool, split: Split, setup: Setup, random: Generator) -> list[Indexes]:
    chats = random.permutation(split.warmup + split.train).tolist()
    return [pool.of(chats[silo::SILOS]) for silo in range(SILOS)]


def devices(pool: Pool, split: Split, setup: Setup, random: Generator) -> list[Indexes]:
    """One for each chat, with a draw of warm-up rows. A negative one holds other negatives too."""
    warmup = pool.of(split.warmup)
    sides = [warmup[pool.rows.labels[warmup] == label] for label in (0, 1)]
    negatives = np.array([chat for chat in split.train if not pool.positive(chat)])
    clients = []
    for chat in random.permutation(split.train)[: setup.clients].tolist():
        chats = [chat]
        if not pool.positive(chat):
            others = negatives[negatives != chat]
            chats += random.choice(others, min(setup.merged, len(others)), replace=False).tolist()
        shared = [
            random.choice(side, count, replace=count > len(side))
            for side, count in zip(sides, setup.warmup_rows, strict=True)
        ]
        clients.append(np.concatenate([pool.of(chats), *shared]))
    return clients
