"""The coordinates in which a head learns.

Features differ widely in scale, and privacy noise is the same in every direction. So both sides
centre and whiten the features by the bundle's public rows, and an input has a length of about 1.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from heedful.bundle import Bundle
from heedful.errors import InputError
from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.privacy.dp_sgd import Batch
from heedful.signals import SEEN
from heedful.window import BLOCKS

RIDGE = 0.02  # directions with less than this share of the mean variance are stretched no further
BIAS = 0.15  # the constant input
# Nor are more directions than one for so many rows. Noise is stretched too, so rounds whiten less.
_ROWS_A_DIRECTION, _FOR_ROUNDS = 4, 32
# Answers on messages come with both labels, so even a small gradient may use a device's whole byte.
# Most warnings are right: if each counted in full, a fleet would warn more until half were wrong.
_MESSAGE_GAIN, _WINDOW_GAIN = 10.0, 0.25
_AT_THRESHOLD = 1.0  # the highest logit that a window on its threshold is judged to have


@dataclass(frozen=True, eq=False)
class Space:
    basis: Floats  # column i is what coordinate i adds to the head
    warmup: Rows
    warmup_inputs: Floats
    gain: float = 1.0  # what a whole device's gradient is multiplied by, before it is clipped
    handicap: float = 0.0  # taken off the logits of a device's rows

    @classmethod
    def of(cls, bundle: Bundle, head: str, rows_a_direction: int = _ROWS_A_DIRECTION) -> "Space":
        heads = bundle.heads()
        if head not in heads:
            raise InputError(f"the head must be one of {', '.join(heads)}, got {head!r:.40}")
        frozen = fixed(bundle, head, len(heads[head]))
        return cls.around(Rows(*bundle.warmup(head)), frozen, rows_a_direction)

    @classmethod
    def for_rounds(cls, bundle: Bundle, head: str) -> "Space":
        """The space that phones and the server share."""
        space = cls.of(bundle, head, _FOR_ROUNDS)
        if head in bundle.manifest.signals:
            return replace(space, gain=_MESSAGE_GAIN)
        # Under a threshold of 0.95, a window at 0.9 was a miss, though log loss sees little wrong.
        threshold = min(bundle.manifest.thresholds.get("balanced", {}).get(head, SEEN), 0.999)
        handicap = max(math.log(threshold / (1 - threshold)) - _AT_THRESHOLD, 0)
        return replace(space, gain=_WINDOW_GAIN, handicap=handicap)

    @classmethod
    def around(
        cls, warmup: Rows, frozen: NDArray[np.bool_], rows_a_direction: int = _ROWS_A_DIRECTION
    ) -> "Space":
        free = ~frozen[:-1]
        public = warmup.features.astype(float) * free
        centre = public.mean(axis=0) if len(public) else np.zeros(len(free))
        spread = public - centre if len(public) and np.ptp(public, axis=0).any() else np.diag(free)
        variances, axes = np.linalg.eigh(spread.T @ spread / len(spread))
        measured = variances[::-1][min(len(spread) // rows_a_direction, len(free) - 1)]
        softened = variances + max(RIDGE * variances.mean(), measured)
        stretch = (axes / np.sqrt(softened * (variances / softened).sum())) @ axes.T
        basis = np.zeros((len(frozen), len(frozen)), np.float32)
        basis[:-1, :-1] = stretch * free[:, None]
        basis[-1] = [*(-centre @ stretch), BIAS]
        return cls(basis, warmup, warmup.features @ basis[:-1] + basis[-1])

    def inputs(self, features: Floats) -> Floats:
        return features @ self.basis[:-1] + self.basis[-1]

    def batch(self, rows: Rows, weights: Floats) -> Batch:
        return Batch(self.inputs(rows.features), rows.logits(weights), rows.labels)

    def to_weights(self, change: Floats) -> Floats:
        return self.basis @ change


def fixed(bundle: Bundle, head: str, width: int) -> NDArray[np.bool_]:
    """The weights that no learning may move: those on the user's own messages."""
    frozen, signals = np.zeros(width, bool), bundle.manifest.signals
    if head not in signals and bundle.manifest.window_features == "signals":
        start = BLOCKS.index("own") * len(signals)
        frozen[start : start + len(signals)] = True
    return frozen
