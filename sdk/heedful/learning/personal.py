"""The user's own corrections. They never leave the device, so they need no noise."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from heedful.heads import Floats, sigmoid
from heedful.learning.rows import Rows
from heedful.learning.space import Space

# The prior variance of a shift. Most bullying windows look alike, so one answer moves them less.
MESSAGE_FREEDOM, WINDOW_FREEDOM = 15.0, 1.0
_SWEEPS = 30


@dataclass(frozen=True, eq=False)
class Correction:
    """A shift to some heads' logits that fades with the distance from what the user judged.

    Changing the weights instead would also move the scores of messages that are nothing like those.
    """

    heads: tuple[str, ...]
    space: Space
    examples: Floats
    pulls: Floats  # a row for each example, a column for each head

    @classmethod
    def fit(
        cls,
        answers: Mapping[str, Rows],
        shared: Mapping[str, Floats],
        space: Space,
        freedom: float,
    ) -> "Correction":
        examples, pulls = [], []
        for column, (head, rows) in enumerate(answers.items()):
            examples.append(_units(rows.features, space))
            kernel = freedom * _likeness(examples[-1], examples[-1])
            pull = freedom * _regress(kernel, rows.logits(shared[head]), rows.labels)
            pulls.append(np.outer(pull, np.eye(len(answers))[column]).astype(np.float32))
        return cls(tuple(answers), space, np.concatenate(examples), np.concatenate(pulls))

    def shifts(self, features: Floats) -> Floats:
        return _likeness(_units(features, self.space), self.examples) @ self.pulls


def _units(features: Floats, space: Space) -> Floats:
    """Whitened, or all abuse would look alike, and one rude joke would excuse the rest."""
    inputs = space.inputs(features)
    return inputs / np.sqrt((inputs * inputs).sum(axis=-1, keepdims=True) + 1e-12)


def _likeness(units: Floats, examples: Floats) -> Floats:
    return np.maximum(units @ examples.T, 0) ** 2


def _regress(kernel: Floats, offsets: Floats, labels: Floats) -> Floats:
    """Kernel logistic regression. With Böhning's bound, one inverse serves every sweep."""
    solver = np.linalg.inv(kernel / 4 + np.eye(len(labels), dtype=np.float32))
    pulls = np.zeros_like(labels)
    for _ in range(_SWEEPS):
        pulls += solver @ (labels - sigmoid(offsets + kernel @ pulls) - pulls)
    return pulls
