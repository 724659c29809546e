"""Every chat as the windows that a head reads, and as the rows that it is trained on."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from heedful.heads import Floats
from heedful.learning.rows import PREFIXES
from heedful.message import Message
from heedful.model import Model
from heedful.window import feature_count
from heedful_export.training.chats import sender_of, turns, window_features
from heedful_research.experiment.cache import Cache, fingerprint
from heedful_research.grooming.bert import joined_windows
from heedful_research.grooming.corpus import Case, Corpus

_CHUNK = 50  # chats that are cached together


class Stream(NamedTuple):
    """Messages fed one by one, from a fresh state."""

    windows: Floats
    positions: Sequence[int]  # of each window's newest message, counted from 1
    senders: Sequence[str | None]  # whom each window is about; None is the chat as a whole
    row: Floats  # the one row that stands for all of it


class Seen(NamedTuple):
    whole: Stream
    segments: list[Stream]
    prefixes: list[Floats]  # the rows of its first 10%, 20%, 30% and 40%


def streams(case: Case) -> list[list[Message]]:
    return [case.messages] if case.segments == [case.messages] else [case.messages, *case.segments]


def prefix_lengths(messages: Sequence[Message]) -> list[int]:
    """The paper's shares of the characters, rounded up to whole messages."""
    ends = np.cumsum([len(message.text) for message in messages])
    return (np.searchsorted(ends, np.array(PREFIXES) * ends[-1]) + 1).tolist()


def identify(model: Model) -> str:
    return fingerprint(model.manifest.files, model.manifest.window, type(model.runtime).__name__)


def read(model: Model, corpus: Corpus, cache: Cache, say: Callable[[str], None]) -> list[Seen]:
    def compute(chunk: list[list[Message]], start: int) -> dict[str, Floats]:
        say(f"Encoding chats from {start + 1:,} of {len(corpus.cases):,}")
        return {str(n): encode(model, messages) for n, messages in enumerate(chunk)}

    seen = []
    for start in range(0, len(corpus.cases), _CHUNK):
        cases = corpus.cases[start : start + _CHUNK]
        chunk = [messages for case in cases for messages in streams(case)]
        arrays = cache.arrays("windows", (identify(model), chunk), partial(compute, chunk, start))
        encoded = (arrays[str(n)] for n in range(len(chunk)))
        joined = model.manifest.window_features == "joined"
        head = None if joined else model.heads[corpus.kind]
        seen += [see(case, encoded, head) for case in cases]
    return seen


def encode(model: Model, messages: Sequence[Message]) -> Floats:
    if model.manifest.window_features == "joined":
        return joined_windows(model, messages)
    received = [at for at, message in enumerate(messages) if not message.mine]
    rows = np.array(list(window_features(model, turns(model, messages), received)), np.float32)
    return rows.reshape(-1, feature_count(model.manifest.signals))


def cost(model: Model, cases: Sequence[Case]) -> float:
    """CPU milliseconds from a message's text to its window's features."""
    start = time.process_time()
    for case in cases:
        encode(model, case.segments[0])
    return 1000 * (time.process_time() - start) / sum(len(case.segments[0]) for case in cases)


def see(case: Case, encoded: Iterator[Floats], head: Floats | None) -> Seen:
    """`encoded` gives each of its streams' rows. They are joined windows if there is no `head`."""
    whole, *segments = (_stream(messages, next(encoded), head) for messages in streams(case))
    prefixes = [_row(whole, length, head) for length in prefix_lengths(case.messages)]
    return Seen(whole, segments or [whole], prefixes)


def _stream(messages: Sequence[Message], rows: Floats, head: Floats | None) -> Stream:
    if head is None:
        return Stream(rows[:-1], range(1, len(rows)), [None] * len(messages), rows[-1])
    positions = [at for at, message in enumerate(messages, 1) if not message.mine]
    senders = [sender_of(messages[at - 1]) for at in positions]
    stream = Stream(rows, positions, senders, rows)
    return stream._replace(row=_row(stream, len(messages), head))


def _row(stream: Stream, length: int, head: Floats | None) -> Floats:
    """As when a user reports a chat: the window of the sender whom the bundle rates highest."""
    if head is None:
        return stream.windows[length - 1]
    so_far = zip(stream.senders, stream.positions, stream.windows, strict=True)
    latest = {sender: window for sender, position, window in so_far if position <= length}
    blank = np.zeros(len(head) - 1, np.float32)
    return max(latest.values(), key=lambda window: float(window @ head[:-1]), default=blank)
