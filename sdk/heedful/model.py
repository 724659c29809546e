"""Reading one message: text, tokens, features, signals."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from heedful.bundle import Bundle
from heedful.errors import BundleError, InputError, LimitError
from heedful.heads import Floats, Heads
from heedful.runtimes import open_runtime
from heedful.scoring import Scoring
from heedful.window import feature_count

if TYPE_CHECKING:
    from heedful.learning.personal import Correction

MAX_CHARACTERS = 65_536
_SHARE = 4096  # characters that a thread reads at a time
_CALL = 24  # the characters that cost as much as starting the encoder


class Reading(NamedTuple):
    signals: Floats  # each one's highest probability over the pieces
    features: Floats  # a row for each distinct piece
    tokens: list[int]
    understood: bool
    tracked: Floats  # what a window keeps: a probability for each of `Scoring.columns`


class Model:
    """A bundle's encoder and heads, loaded and checked. Safe to use from many threads."""

    def __init__(self, bundle: Bundle, runtime: str | None = None) -> None:
        self.bundle, self.manifest = bundle, bundle.manifest
        self.tokeniser = bundle.tokeniser()
        self.runtime = open_runtime(bundle, runtime)
        try:
            self.use(bundle.heads())
        except (KeyError, ValueError, TypeError) as error:
            raise BundleError("the bundle's files do not fit together: build it again") from error

    def use(self, heads: Mapping[str, Floats], *corrections: "Correction | None") -> None:
        """Score with these shared heads from now on, and any corrections, as `Scoring` takes."""
        signals, dimension = self.manifest.signals, self.manifest.dimension
        joined = self.manifest.window_features == "joined"
        kinds = [name for name in heads if name not in signals]
        self.window_heads = Heads(heads, kinds, dimension if joined else feature_count(signals))
        self.message_heads = Heads(heads, signals, dimension)
        self.heads, self.scoring = dict(heads), Scoring(self.manifest, heads, *corrections)

    def read(self, text: str) -> Reading:
        check_message(text)
        tokens, understood, pieces = self.tokeniser.read(text)
        if tokens:
            # Pieces run one by one: in a batch, int8 ranges would make a score depend on the rest.
            rows = [self.runtime.encode(piece) for piece in pieces]
            features = rows[0][None] if len(rows) == 1 else np.array(rows)
            tracked = self.scoring.signals(features)
        else:
            features = np.zeros((1, self.manifest.dimension), np.float32)
            tracked = np.zeros(len(self.scoring.columns), np.float32)
        return Reading(tracked[: len(self.manifest.signals)], features, tokens, understood, tracked)

    def read_all(self, texts: Iterable[str]) -> Iterator[Reading]:
        """Readings in order, on every core, holding few at a time."""
        shares, cores = _shares(texts), _cores()
        with ThreadPoolExecutor(cores) as pool:
            while batch := list(islice(shares, 16 * cores)):
                spread = pool.map if len(batch) > 1 else map
                read = cache(self.read)  # chats repeat themselves. No text outlives its batch
                for readings in spread(partial(_each, read), batch):
                    yield from readings


def _each(read: Callable[[str], Reading], texts: list[str]) -> list[Reading]:
    return list(map(read, texts))


def _shares(texts: Iterable[str]) -> Iterator[list[str]]:
    """Runs of about equal cost, so that long messages too use every core and little memory."""
    share, cost = [], 0
    for text in texts:
        check_message(text)
        share.append(text)
        if (cost := cost + len(text) + _CALL) >= _SHARE:
            yield share
            share, cost = [], 0
    if share:
        yield share


def _cores() -> int:
    """Those that this process may use. macOS and Windows cannot say."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_message(text: str) -> None:
    if not isinstance(text, str):
        raise InputError(f"a message must be a str, got {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise LimitError(
            f"a message has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}: "
            "pass it in parts"
        )
