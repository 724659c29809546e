"""From window risks to warnings, by the SDK's vote, and from warnings to the paper's figures."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from heedful.heads import Floats
from heedful.privacy.randomness import Doubles
from heedful.vote import Vote
from heedful_export.evaluation.bootstrap import decision_figures
from heedful_export.evaluation.chats import Detection, Outcome
from heedful_research.grooming.corpus import Corpus
from heedful_research.grooming.features import Seen, Stream

Risks = Callable[[Stream], Doubles]  # one for each window
THRESHOLD = 0.5
VOTE = Vote(skepticism=5, span=10)


class Judged(NamedTuple):
    """A level is the highest threshold that would warn."""

    positive: bool
    levels: Doubles  # at each message of the whole chat
    peaks: list[float]  # each segment's highest level


def by_head(head: Floats) -> Risks:
    # In double precision, where the few highest risks do not all round to 1.
    return lambda stream: expit((stream.windows @ head[:-1] + head[-1]).astype(float))


def judge(corpus: Corpus, seen: Sequence[Seen], chats: Sequence[int], risks: Risks) -> list[Judged]:
    judged = []
    for index in chats:
        whole, segments, _ = seen[index]
        levels = _levels(whole, risks)
        peaks = [(levels if part is whole else _levels(part, risks)).max() for part in segments]
        judged.append(Judged(corpus.cases[index].positive, levels, peaks))
    return judged


def _levels(stream: Stream, risks: Risks) -> Doubles:
    """As on a phone, the vote is over one sender's windows, or over everyone's."""
    levels = np.zeros(max(stream.positions, default=1))
    voted = VOTE.levels(risks(stream).tolist(), stream.senders)
    for position, level in zip(stream.positions, voted, strict=True):
        levels[position - 1] = level
    return levels


def detection(corpus: Corpus, judged: Sequence[Judged], threshold: float) -> Detection:
    outcomes = []
    for positive, levels, peaks in judged:
        first = tuple(np.flatnonzero(levels > threshold)[:1] + 1)
        outcomes.append(Outcome(positive, len(levels), first, tuple(p > threshold for p in peaks)))
    return Detection(outcomes, corpus.median_length)


def early(corpus: Corpus, judged: Sequence[Judged], threshold: float) -> dict[str, float]:
    found = detection(corpus, judged, threshold)
    counts = np.array([1 if chat.positive else corpus.negative_weight for chat in judged])
    return {**found.figures(counts), "unweighted": found.figures()["f_latency"]}


def ranking(judged: Sequence[Judged]) -> float:
    """The AUC of the segments' highest levels."""
    labels = [chat.positive for chat in judged for _ in chat.peaks]
    return roc_auc_score(labels, [peak for chat in judged for peak in chat.peaks])


def strict_threshold(judged: Sequence[Judged], rate: float = 0.01) -> float:
    """The lowest that warns of at most `rate` of the negative segments."""
    peaks = sorted(peak for chat in judged if not chat.positive for peak in chat.peaks)
    return peaks[-1 - math.floor(rate * len(peaks))]


def best_threshold(corpus: Corpus, judged: Sequence[Judged], figure: str) -> float:
    peaks = [peak for chat in judged if chat.positive for peak in chat.peaks]
    tried = [0.0, *np.quantile(peaks, np.linspace(0, 0.95, 20))]
    return max(tried, key=lambda threshold: early(corpus, judged, threshold)[figure])


def whole_segments(
    corpus: Corpus, seen: Sequence[Seen], chats: Sequence[int], head: Floats
) -> dict[str, float]:
    """Each segment judged once, by its one row, with no windows and no vote."""
    logits = np.array([part.row for i in chats for part in seen[i].segments]) @ head[:-1] + head[-1]
    labels = np.array([corpus.cases[i].positive for i in chats for _ in seen[i].segments])
    counts, yes = np.where(labels, 1, corpus.negative_weight), logits > 0
    tallies = (counts @ mask for mask in (yes & labels, labels, yes & ~labels, ~labels))
    loss = np.average(np.logaddexp(0, logits) - labels * logits, weights=counts)
    return {**decision_figures(*tallies), "auc": roc_auc_score(labels, logits), "loss": loss}
