"""The labelled chats, and the paper's splits of them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heedful.chats.source import naming
from heedful.errors import InputError
from heedful.message import Message
from heedful_export.data import suites
from heedful_export.data.files import read_labelled
from heedful_export.data.rows import Chat
from heedful_export.evaluation.chats import PANC_MEDIAN, segments

TEST_SHARE = 0.4
FOLDS = 10  # of what warm-up leaves, so 9% validates and 81% trains
PANC_ODDS = 8  # negative segments for each positive one in its test set
_LEAST = 10


class Case(NamedTuple):
    """One chat. In PANC it is cut into segments; elsewhere it is its own only segment."""

    messages: list[Message]
    segments: list[list[Message]]
    positive: bool


class Split(NamedTuple):
    warmup: list[int]
    train: list[int]
    validation: list[int]


@dataclass(frozen=True)
class Corpus:
    cases: list[Case]
    test: list[int]  # the same for every seed, as in the paper
    kind: str
    median_length: float  # the latency that halves speed
    negative_weight: int  # how often a negative counts in precision

    def split(self, seed: int, fold: int = 0, warmup_share: float = 0.1) -> Split:
        """Each part has its share of both labels."""
        split, others = Split([], [], []), sorted(set(range(len(self.cases))) - set(self.test))
        for side in _shuffled(self.cases, others, seed + 1):
            first = max(1, round(warmup_share * len(side)))
            split.warmup.extend(side[:first])
            for number, index in enumerate(side[first:]):
                (split.validation if number % FOLDS == fold else split.train).append(index)
        return split


def load(data: Path | None, test: Path | None, kind: str, most: int | None = None) -> Corpus:
    """With no `data`, the stand-in. With `most`, only so many chats of each label from a file."""
    cases = _read(data, kind, most) if data else _cases(suites.CHATS["conda-matches"](), kind, most)
    if test:
        more = _read(test, kind, most)
        held_out, cases = list(range(len(cases), len(cases) + len(more))), cases + more
    else:
        sides = _shuffled(cases, range(len(cases)), 0)
        held_out = sorted(i for side in sides for i in side[: round(TEST_SHARE * len(side))])
    own = max(2, statistics.median(len(case.messages) for case in cases))
    median = PANC_MEDIAN if any(len(case.segments) > 1 for case in cases) else own
    return Corpus(cases, held_out, kind, median, 1 if data else PANC_ODDS)


def _read(path: Path, kind: str, most: int | None) -> list[Case]:
    chats = read_labelled(path, kind).chats
    with naming(path):
        return _cases(chats, kind, most)


def _cases(chats: Sequence[Chat], kind: str, most: int | None) -> list[Case]:
    """PANC's CSV has a row for each segment. They are put together again, in the file's order."""
    datapack = any(chat.breaks for chat in chats)
    cases: dict[tuple[str, bool], Case] = {}
    for chat in (chat for chat in chats if kind in chat.labels):
        positive = bool(chat.labels[kind])
        case = cases.setdefault((chat.family or chat.name, positive), Case([], [], positive))
        case.messages.extend(chat.messages)
        case.segments.extend(filter(None, (chat.messages[s] for s in segments(chat, datapack))))
    sides = [[c for c in cases.values() if c.segments and c.positive == p] for p in (True, False)]
    if min(map(len, sides)) < _LEAST:
        raise InputError(
            f"it has {len(sides[0])} conversations labelled {kind} and {len(sides[1])} labelled "
            f"harmless: pass a file with at least {_LEAST} of each"
        )
    return [case for side in sides for case in suites.sample(side, most or len(side))]


def _shuffled(cases: Sequence[Case], indexes: Sequence[int], seed: int) -> list[list[int]]:
    """Positives, then negatives. Both are shuffled alike, so length-matched pairs stay together."""
    sides = ([i for i in indexes if cases[i].positive == label] for label in (True, False))
    return [np.random.default_rng(seed).permutation(side).tolist() for side in sides]
