"""Which clients' models are averaged."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from heedful.heads import Floats
from heedful_server.silo.exam import f1, merit, quality
from heedful_server.silo.strategy import best


class Rule(NamedTuple):
    shared: bool  # whether the coordinator's rows score a model, or its own client's
    score: Callable[[Floats, Floats], float]  # of logits and labels
    keep: Callable[[Sequence[float]], list[bool]]


def by_rank(scores: Sequence[float]) -> list[bool]:
    """The best three quarters."""
    places = np.argsort(np.argsort(np.negative(scores), kind="stable"))
    return (places < math.ceil(0.75 * len(scores))).tolist()


def by_normal(scores: Sequence[float]) -> list[bool]:
    return best(scores, deviations=1)


def auc(logits: Floats, labels: Floats) -> float:
    return quality(logits, labels).auc


RULES = {
    "Rank, own F1": Rule(False, f1, by_rank),
    "Normal, own F1": Rule(False, f1, by_normal),
    "Rank, shared F1": Rule(True, f1, by_rank),
    "Normal, shared F1": Rule(True, f1, by_normal),
    "Normal, shared AUC": Rule(True, auc, by_normal),
    "Normal, shared F1 and AUC": Rule(True, merit, by_normal),  # the silo app's `select-best`
}
