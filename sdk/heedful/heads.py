"""Logistic-regression heads. A head is one vector: a weight for each feature, then the bias."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_HALF = np.array(0.5, np.float32)  # numpy would convert a plain 0.5 at each use


def sigmoid(logits: Floats) -> Floats:
    return _HALF + _HALF * np.tanh(_HALF * logits)  # this form cannot overflow


class Heads:
    """Several heads over the same features, applied in one product."""

    def __init__(self, heads: Mapping[str, Floats], names: Sequence[str], features: int) -> None:
        self.names = tuple(names)
        matrix = np.array([heads[name] for name in names], np.float32)
        matrix = matrix.reshape(len(names), features + 1)
        self._weights, self._bias = matrix[:, :-1].T.copy(), matrix[:, -1].copy()

    def logits(self, features: Floats) -> Floats:
        return features.dot(self._weights) + self._bias
