"""Labelled messages and chats, run through a detector."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from heedful import Detector, InputError
from heedful.scan import read_whole
from heedful_export.data.rows import Chat, Row
from heedful_export.evaluation.bootstrap import Estimate, bootstrap
from heedful_export.evaluation.chats import (
    PANC_MEDIAN,
    PANC_SEGMENTS,
    Detection,
    Outcome,
    replay,
    warned_at,
)
from heedful_export.evaluation.messages import Ranking

BATCH = 4096

T = TypeVar("T")


@dataclass(frozen=True)
class Report:
    rankings: dict[str, Ranking]  # by signal
    detections: dict[str, Detection]  # by kind of warning
    estimates: dict[str, dict[str, Estimate]]  # by signal or kind, then by figure
    unmeasured: list[str]  # labels that the bundle has no head for


def measure(
    detector: Detector,
    rows: Sequence[Row] = (),
    chats: Sequence[Chat] = (),
    median_length: float | None = None,
) -> Report:
    """Every figure that the labels allow. A warning at `median_length` has half the speed."""
    labelled = {name for row in rows for name in row.labels}
    labelled |= {kind for chat in chats for kind in chat.labels}
    heads = [*detector.model.manifest.signals, *detector.model.window_heads.names]
    if labelled.isdisjoint(heads):
        raise InputError(f"nothing to measure: label the data with some of {', '.join(heads)}")
    rankings = rank(detector, rows)
    detections = detect(detector, chats, median_length)
    estimates = {name: bootstrap(r.figures, len(r.labels)) for name, r in rankings.items()}
    estimates |= {kind: bootstrap(d.figures, len(d.outcomes)) for kind, d in detections.items()}
    return Report(rankings, detections, estimates, sorted(labelled - estimates.keys()))


def rank(detector: Detector, rows: Sequence[Row]) -> dict[str, Ranking]:
    """Each signal's scores on the rows that have its label. A label from 0.5 is positive."""
    labels, scores = defaultdict(list), defaultdict(list)
    names = detector.model.manifest.signals
    for start in _progress(range(0, len(rows), BATCH), "Scoring messages"):
        batch = rows[start : start + BATCH]
        readings = read_whole(detector.model, [row.text for row in batch])
        for row, reading in zip(batch, readings, strict=True):
            signals = dict(zip(names, reading.signals.tolist(), strict=True))
            for name in row.labels.keys() & signals.keys():
                labels[name].append(row.labels[name] >= 0.5)
                scores[name].append(signals[name])
    return {name: Ranking(labels[name], scores[name]) for name in names if name in labels}


def detect(
    detector: Detector, chats: Sequence[Chat], median_length: float | None = None
) -> dict[str, Detection]:
    """Each kind's warnings in the chats that have its label. Segments mean PANC's protocol."""
    if not chats:
        return {}
    panc = any(_breaks(chat) for chat in chats)
    if median_length is None:
        own = statistics.median(len(chat.messages) for chat in chats)
        median_length = PANC_MEDIAN if panc else max(own, 2)
    outcomes: dict[str, list[Outcome]] = {kind: [] for kind in detector.model.window_heads.names}
    for chat in _progress(chats, "Replaying chats"):
        whole = replay(detector, chat.messages)
        segments = [
            whole[:end] if start == 0 else replay(detector, chat.messages[start:end])
            for start, end in itertools.pairwise([0, *_breaks(chat), len(whole)])
            if not panc or end - start in PANC_SEGMENTS
        ]
        for kind in chat.labels.keys() & outcomes.keys():
            warned = tuple(bool(warned_at(segment, kind)) for segment in segments)
            outcome = Outcome(chat.labels[kind], len(whole), warned_at(whole, kind), warned)
            outcomes[kind].append(outcome)
    return {kind: Detection(found, median_length) for kind, found in outcomes.items() if found}


def _breaks(chat: Chat) -> tuple[int, ...]:
    """Where later segments start. Only a datapack's chats have any."""
    return getattr(chat, "breaks", ())


def _progress(items: Sequence[T], doing: str) -> Iterable[T]:
    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)
