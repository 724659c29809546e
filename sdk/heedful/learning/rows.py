"""Labelled features: all that a head is trained on."""

from typing import NamedTuple

from heedful.heads import Floats

# The grooming paper's oversampling: a chat also counts by these first parts of it.
PREFIXES = (0.1, 0.2, 0.3, 0.4)


class Rows(NamedTuple):
    features: Floats
    labels: Floats

    def logits(self, weights: Floats) -> Floats:
        return self.features @ weights[:-1] + weights[-1]


def deciding(pieces: Floats, weights: Floats) -> Floats:
    """A message scores as its highest piece, so that is the one to learn from."""
    return pieces[(pieces @ weights[:-1]).argmax()]
