"""Logistic regression that is drawn to an earlier head, where scikit-learn's is drawn to zero."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from heedful.heads import Floats, sigmoid

# On the squared change, strongest first. Under weaker ones a head would magnify int8 noise.
_PENALTIES = (300.0, 100.0, 30.0, 10.0, 3.0)
FOLDS = 5
_JUDGED = 2000  # rows left out that are enough to choose a penalty, so large sets need one fold


class Rows(NamedTuple):
    features: Floats  # of every piece
    sizes: np.ndarray  # the number of each message's pieces
    labels: np.ndarray

    def loss(self, head: Floats, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Cross-entropy, and its slope. A message scores as its highest piece, as in the SDK."""
        pieces, starts = self.features @ head[:-1].astype(np.float32), self.sizes.cumsum()
        highest = np.maximum.reduceat(pieces, starts - self.sizes)
        logits = highest + head[-1].astype(float)
        errors = weights * (sigmoid(logits) - self.labels)
        deciding = (pieces == highest.repeat(self.sizes)) * errors.repeat(self.sizes)
        slope = np.append(deciding.astype(np.float32) @ self.features, errors.sum())
        return weights @ (np.logaddexp(0, logits) - self.labels * logits), slope


def cross_validated(head: Floats, rows: Rows, weights: np.ndarray, folds: np.ndarray) -> Floats:
    """Weaken the penalty for as long as that helps. A row of fold -1 is never left out."""
    judged = range(min(FOLDS, math.ceil(FOLDS * _JUDGED / np.sum(folds >= 0))))
    fit, least, best = fitter(head, rows, weights), math.inf, _PENALTIES[0]
    for penalty in _PENALTIES:
        fitted = [fit(weights * (folds != n), penalty) for n in judged]
        loss = sum(rows.loss(fitted[n], weights * (folds == n))[0] for n in judged)
        if loss >= least:
            break
        least, best = loss, penalty
    return fit(weights, best)


def fitter(head: Floats, rows: Rows, usual: np.ndarray) -> Callable[[np.ndarray, float], Floats]:
    """Fits for any weights like the `usual`, and any penalty on the squared change of the head."""
    mean = rows.features.mean(0)
    scale = rows.features.std(0).mean() * len(mean) ** 0.25
    standard = np.column_stack([(rows.features - mean) / scale, np.ones(len(rows.features), "f")])
    # Along the axes of the loss's curvature, a fit takes ten steps in place of hundreds.
    scores = sigmoid(rows.features @ head[:-1] + head[-1])
    bends = (usual.repeat(rows.sizes) * scores * (1 - scores)).astype(np.float32)
    curvature, axes = np.linalg.eigh(((standard.T * bends) @ standard).astype(float))
    moves = np.vstack([axes[:-1] / scale, axes[-1] - mean @ axes[:-1] / scale])

    def fit(weights: np.ndarray, penalty: float) -> Floats:
        lengths = (np.abs(curvature) + 2 * penalty) ** -0.5

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            change = steps * lengths
            value, slope = rows.loss(head + moves @ change, weights)
            slope = slope @ moves + 2 * penalty * change
            return value + penalty * change @ change, slope * lengths

        start, precision = np.zeros(len(head)), {"gtol": 1e-2}
        steps = minimize(loss, start, jac=True, method="L-BFGS-B", options=precision).x
        return (head + moves @ (steps * lengths)).astype(np.float32)

    return fit
