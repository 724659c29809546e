"""How well one signal's probabilities fit the labels of single messages."""

from collections.abc import Sequence
from math import nan

import numpy as np
from numpy.typing import NDArray

from heedful.signals import SEEN
from heedful_export.evaluation.bootstrap import Counts, Figures, decision_figures, ratio

BINS = 10

Totals = NDArray[np.float64]


class Ranking:
    """Scores sorted once. scikit-learn would sort them again for each figure of each resample."""

    def __init__(self, labels: Sequence[bool], scores: Sequence[float]) -> None:
        self.labels = np.array(labels, bool)
        lowest_first, ranks = np.unique(np.array(scores, float), return_inverse=True)
        self.levels = lowest_first[::-1].copy()
        self._cells = len(self.levels) * self.labels + (len(self.levels) - 1 - ranks)
        self._bins = np.minimum(self.levels * BINS, BINS - 1).astype(np.intp)

    def tally(self, counts: Counts | None = None) -> tuple[Totals, Totals]:
        """How many negatives and positives have each distinct score, the highest first."""
        cells = np.bincount(self._cells, counts, 2 * len(self.levels)).astype(float)
        return cells[: len(self.levels)], cells[len(self.levels) :]

    def figures(self, counts: Counts | None = None) -> Figures:
        negative, positive = self.tally(counts)
        negatives, positives = negative.sum(), positive.sum()
        alarms, hits = negative.cumsum(), positive.cumsum()
        flagged = np.count_nonzero(self.levels >= SEEN)
        size, predicted, observed = self.calibration(negative, positive)
        precisions = hits / np.maximum(hits + alarms, 1)
        errors = positive @ (1 - self.levels) ** 2 + negative @ self.levels**2
        return {
            "auc": ratio(negative @ (hits - positive / 2), positives * negatives),
            "average_precision": ratio(positive @ precisions, positives) if negatives else nan,
            **decision_figures(
                positive[:flagged].sum(), positives, negative[:flagged].sum(), negatives
            ),
            "calibration_error": np.abs(predicted - observed).sum() / size.sum(),
            "brier": errors / size.sum(),
        }

    def calibration(self, negative: Totals, positive: Totals) -> list[Totals]:
        """For each tenth of the scale: its messages, and the positives predicted and found."""
        size = negative + positive
        sums = (size, size * self.levels, positive)
        return [np.bincount(self._bins, weights, BINS).astype(float) for weights in sums]
