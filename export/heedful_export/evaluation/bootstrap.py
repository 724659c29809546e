"""Figures with the range that another sample of the same size might give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.intp]  # how often each row is in a resample
Figures = Mapping[str, float]  # NaN where the rows leave a figure undefined


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% percentile interval."""

    value: float
    low: float
    high: float


def bootstrap(figures: Callable[[Counts], Figures], rows: int) -> dict[str, Estimate]:
    """Each figure that is defined on all the rows, with its interval over seeded resamples."""
    resamples = 1000 if rows <= 20_000 else 200  # with many rows, the ends barely move
    random = np.random.default_rng(0)
    counts = (
        np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(resamples)
    )
    resampled = [figures(count) for count in counts]
    return {
        name: Estimate(float(value), *_interval([r[name] for r in resampled]))
        for name, value in figures(np.ones(rows, np.intp)).items()
        if not np.isnan(value)
    }


def _interval(values: list[float]) -> list[float]:
    return np.nanpercentile(values, (2.5, 97.5)).tolist()


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else nan


def decision_figures(hits: float, positives: float, alarms: float, negatives: float) -> Figures:
    """How good yes-or-no answers are. `alarms` are the negatives that got a yes."""
    mixed = positives and negatives  # with one class alone, precision is 0 or 1 whatever is said
    return {
        "precision": ratio(hits, hits + alarms) if mixed else nan,
        "recall": ratio(hits, positives),
        "f1": 2 * hits / (hits + alarms + positives) if mixed else nan,
        "false_alarm_rate": ratio(alarms, negatives),
    }
