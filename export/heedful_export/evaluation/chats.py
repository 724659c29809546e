"""Early detection, as Vogt et al. (2021) measure it: is a chat warned of, and how soon?"""

import itertools
import math
import statistics
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from heedful import Detector, Message, Result
from heedful.model import Reading
from heedful.scan import read_whole
from heedful_export.data.rows import Chat
from heedful_export.evaluation.bootstrap import Counts, Figures, decision_figures, ratio

PANC_SEGMENTS = range(6, 151)
PANC_MEDIAN = 90


@dataclass(frozen=True)
class Outcome:
    """What one chat, fed whole, got of one kind of warning."""

    positive: bool
    messages: int
    warnings: tuple[int, ...]  # the position of each, counted from 1
    segments: tuple[bool, ...]  # whether each, fed alone, got one; a plain chat is one segment


def replay(
    detector: Detector, messages: Sequence[Message], readings: Iterable[Reading] | None = None
) -> list[Result]:
    """Each message's result, as an app would get it in a new conversation."""
    name = f"evaluation {uuid.uuid4()}"
    if readings is None:
        readings = read_whole(detector.model, [message.text for message in messages])
    try:
        return list(map(detector.conversation(name).take, messages, readings))
    finally:
        detector.forget(name)


def segments(chat: Chat, panc: bool) -> list[slice]:
    """The parts of a chat that are judged alone. PANC leaves out the shortest and the longest."""
    ends = itertools.pairwise([0, *chat.breaks, len(chat.messages)])
    return [slice(start, end) for start, end in ends if not panc or end - start in PANC_SEGMENTS]


def warned_at(results: Iterable[Result], kind: str) -> tuple[int, ...]:
    return tuple(n for n, r in enumerate(results, 1) for w in r.warnings if w.kind == kind)


def penalty(latency: float, median_length: float) -> float:
    """0 for a warning at the first message, and a half for one at `median_length`."""
    p = math.log(3) / (median_length - 1)
    return -1 + 2 / (1 + math.exp(-p * (latency - 1)))


class Detection:
    """F1 is over segments, and latency over the whole positive chats that get a warning."""

    def __init__(self, outcomes: Sequence[Outcome], median_length: float) -> None:
        self.outcomes, self.median_length = outcomes, median_length
        self._positive = np.array([o.positive for o in outcomes], bool)
        self._sums = np.array(
            [(sum(o.segments), len(o.segments), len(o.warnings), o.messages) for o in outcomes]
        )
        self._caught = [n for n, o in enumerate(outcomes) if o.positive and o.warnings]
        self.latencies = np.array([outcomes[n].warnings[0] for n in self._caught])

    def figures(self, counts: Counts | None = None) -> Figures:
        """A chat's segments are resampled together, because they are not independent."""
        counts = np.ones(len(self.outcomes), np.intp) if counts is None else counts
        hits, positives, _, _ = (counts * self._positive) @ self._sums
        alarms, negatives, warnings, messages = (counts * ~self._positive) @ self._sums
        decisions = decision_figures(hits, positives, alarms, negatives)
        latencies = np.sort(self.latencies.repeat(counts[self._caught])).tolist() or [math.nan]
        middle = statistics.median_low(latencies), statistics.median_high(latencies)
        speed = 1 - statistics.fmean(penalty(latency, self.median_length) for latency in middle)
        return {
            **decisions,
            "median_latency": statistics.fmean(middle),
            "speed": speed,
            "f_latency": decisions["f1"] and decisions["f1"] * speed,  # never warning scores 0
            "false_warnings_per_1000": ratio(1000 * warnings, messages),
        }
