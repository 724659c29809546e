"""The labelled chats, and the paper's splits of them."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heedful.errors import InputError
from heedful.message import Message
from heedful_export.data import suites
from heedful_export.data.files import read_labelled
from heedful_export.data.pan import SegmentedChat
from heedful_export.data.rows import Chat
from heedful_export.evaluation.chats import PANC_MEDIAN, PANC_SEGMENTS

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
    cases = _cases(_read(data, kind) if data else suites.CHATS["conda-matches"](), kind, most)
    if test:
        more = _cases(_read(test, kind), kind, most)
        held_out, cases = list(range(len(cases), len(cases) + len(more))), cases + more
    else:
        sides = _shuffled(cases, range(len(cases)), 0)
        held_out = sorted(i for side in sides for i in side[: round(TEST_SHARE * len(side))])
    own = max(2, statistics.median(len(case.messages) for case in cases))
    median = PANC_MEDIAN if any(len(case.segments) > 1 for case in cases) else own
    return Corpus(cases, held_out, kind, median, 1 if data else PANC_ODDS)


def _read(path: Path, kind: str) -> list[Chat]:
    """PANC's CSV has a row for each segment. They are put together again, in the file's order."""
    families = defaultdict(list)
    for chat in read_labelled(path, kind).chats:
        if kind in chat.labels and chat.messages:
            families[chat.family or chat.name, chat.labels[kind]].append(chat)
    return [parts[0] if len(parts) == 1 else _joined(parts) for parts in families.values()]


def _joined(parts: list[Chat]) -> Chat:
    breaks = itertools.accumulate(len(part.messages) for part in parts[:-1])
    messages = [message for part in parts for message in part.messages]
    return SegmentedChat(parts[0].name, messages, parts[0].labels, tuple(breaks))


def _cases(chats: Sequence[Chat], kind: str, most: int | None) -> list[Case]:
    panc, sides = any(getattr(chat, "breaks", ()) for chat in chats), defaultdict(list)
    for chat in chats:
        cuts = itertools.pairwise([0, *getattr(chat, "breaks", ()), len(chat.messages)])
        segments = [chat.messages[a:b] for a, b in cuts if not panc or b - a in PANC_SEGMENTS]
        if segments:
            sides[chat.labels[kind]].append(Case(chat.messages, segments, bool(chat.labels[kind])))
    if min(len(sides[True]), len(sides[False])) < _LEAST:
        raise InputError(
            f"the data has {len(sides[True])} conversations labelled {kind} and "
            f"{len(sides[False])} labelled harmless: pass a file with at least {_LEAST} of each"
        )
    return [c for side in (True, False) for c in suites.sample(sides[side], most or len(chats))]


def _shuffled(cases: Sequence[Case], indexes: Sequence[int], seed: int) -> list[list[int]]:
    """Positives, then negatives. Both are shuffled alike, so length-matched pairs stay together."""
    sides = ([i for i in indexes if cases[i].positive == label] for label in (True, False))
    return [np.random.default_rng(seed).permutation(side).tolist() for side in sides]
