"""The user's own corrections. They never leave the device, so they need no noise."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heedful.heads import Floats, sigmoid
from heedful.learning.rows import Rows

# The prior variance of a shift. Most bullying windows look alike, so one answer moves them less.
MESSAGE_FREEDOM, WINDOW_FREEDOM = 10.0, 1.0
_SHARPNESS = 3
_SWEEPS = 30


@dataclass(frozen=True, eq=False)
class Likeness:
    """From 0 to 1: a power of the cosine between two rows, seen from the middle of public ones."""

    centre: Floats
    free: NDArray[np.bool_]  # the features that count

    def units(self, features: Floats) -> Floats:
        centred = (features - self.centre) * self.free
        return centred / np.sqrt((centred * centred).sum(axis=-1, keepdims=True) + 1e-12)

    def __call__(self, features: Floats, units: Floats) -> Floats:
        return np.maximum(self.units(features) @ units.T, 0) ** _SHARPNESS


@dataclass(frozen=True, eq=False)
class Correction:
    """A shift to some heads' logits that fades with the distance from what the user judged.

    Changing the weights instead would also move the scores of messages that are nothing like those.
    """

    heads: tuple[str, ...]
    likeness: Likeness
    examples: Floats
    pulls: Floats  # a row for each example, a column for each head

    @classmethod
    def fit(
        cls,
        answers: Mapping[str, Rows],
        shared: Mapping[str, Floats],
        likeness: Likeness,
        freedom: float,
    ) -> "Correction":
        examples, pulls = [], []
        for column, (head, rows) in enumerate(answers.items()):
            examples.append(likeness.units(rows.features))
            kernel = freedom * likeness(rows.features, examples[-1])
            pull = freedom * _regress(kernel, rows.logits(shared[head]), rows.labels)
            pulls.append(np.outer(pull, np.eye(len(answers))[column]).astype(np.float32))
        return cls(tuple(answers), likeness, np.concatenate(examples), np.concatenate(pulls))

    def shifts(self, features: Floats) -> Floats:
        return self.likeness(features, self.examples) @ self.pulls


def _regress(kernel: Floats, offsets: Floats, labels: Floats) -> Floats:
    """Kernel logistic regression. With Böhning's bound, one inverse serves every sweep."""
    solver = np.linalg.inv(kernel / 4 + np.eye(len(labels), dtype=np.float32))
    pulls = np.zeros_like(labels)
    for _ in range(_SWEEPS):
        pulls += solver @ (labels - sigmoid(offsets + kernel @ pulls) - pulls)
    return pulls
