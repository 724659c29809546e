"""Labelled messages and chats, run through a detector."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from heedful import Detector, InputError
from heedful.scan import read_whole
from heedful.signals import SEEN
from heedful_export.data.rows import Chat, Row
from heedful_export.evaluation.bootstrap import Estimate, bootstrap
from heedful_export.evaluation.chats import (
    PANC_MEDIAN,
    Detection,
    Outcome,
    replay,
    segments,
    warned_at,
)
from heedful_export.evaluation.messages import Ranking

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
    names, texts = detector.model.manifest.signals, list(dict.fromkeys(row.text for row in rows))
    readings = zip(_progress(texts, "Scoring"), read_whole(detector.model, texts), strict=True)
    signals = {text: reading.signals for text, reading in readings}
    rankings = {}
    for column, name in enumerate(names):
        if known := [row for row in rows if name in row.labels]:
            labels = [row.labels[name] >= SEEN for row in known]
            rankings[name] = Ranking(labels, [signals[row.text][column] for row in known])
    return rankings


def detect(
    detector: Detector, chats: Sequence[Chat], median_length: float | None = None
) -> dict[str, Detection]:
    """Each kind's warnings in the chats that have its label. Segments mean PANC's protocol."""
    if not chats:
        return {}
    panc = any(chat.breaks for chat in chats)
    if median_length is None:
        own = statistics.median(len(chat.messages) for chat in chats)
        median_length = PANC_MEDIAN if panc else max(own, 2)
    outcomes: dict[str, list[Outcome]] = {kind: [] for kind in detector.model.window_heads.names}
    # One stream for all: a short chat alone is too little to share between cores.
    stream = read_whole(detector.model, [m.text for chat in chats for m in chat.messages])
    for chat in _progress(chats, "Replaying chats"):
        readings = list(itertools.islice(stream, len(chat.messages)))
        whole = replay(detector, chat.messages, readings)
        parts = [
            replay(detector, chat.messages[part], readings[part]) if part.start else whole[part]
            for part in segments(chat, panc)
        ]
        for kind in chat.labels.keys() & outcomes.keys():
            warned = tuple(bool(warned_at(part, kind)) for part in parts)
            outcome = Outcome(chat.labels[kind], len(whole), warned_at(whole, kind), warned)
            outcomes[kind].append(outcome)
    return {kind: Detection(found, median_length) for kind, found in outcomes.items() if found}


def _progress(items: Sequence[T], doing: str) -> Iterable[T]:
    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)
