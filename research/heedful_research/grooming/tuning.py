"""One search for every kind of features, on validation chats alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from heedful_research.grooming.setups import Setup

Score = Callable[[Setup], float]
_MOST_STEPS = 3
_WHITENED_RATE = 1.0  # whitened rows are far shorter than BERT's, so they start at a higher rate


def as_published(score: Score, start: Setup) -> Setup:
    """Only what the paper tunes for each model: the penalty, or the rate and the clipping."""
    score = cache(score)
    if start.place in ("warm-up", "centralised"):
        return _climb(score, start, "penalty", 10)
    best = _climb(score, start, "learning_rate", 3)
    return _climb(score, best, "clip", 3) if start.epsilon else best


def freely(score: Score, start: Setup) -> Setup:
    """Oversampling and whitening too."""
    starts = [
        replace(each, prefixes=prefixes)
        for each in (start, replace(start, whitened=True, learning_rate=_WHITENED_RATE))
        for prefixes in ("positives", "both", "none")
    ]
    return as_published(score, max(starts, key=score))


def _climb(score: Score, best: Setup, name: str, factor: float) -> Setup:
    start = best
    for step in (factor, 1 / factor):
        for _ in range(_MOST_STEPS):
            change: dict[str, Any] = {name: float(f"{getattr(best, name) * step:.4g}")}
            if score(tried := replace(best, **change)) <= score(best):
                break
            best = tried
        if best != start:
            break
    return best
