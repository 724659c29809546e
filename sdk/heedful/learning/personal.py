"""The user's own corrections. They never leave the device, so they need no noise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from heedful.bundle import Bundle
from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.learning.space import Space, fixed

_FINE, _HURT = -1.0, 2.0  # the logits that answers move towards
_NEIGHBOURS = 10  # the answers that make up a kind
_FAR, _NEAR = 0.4, 0.65  # a kind counts from this likeness, and in full from that. Its own is 1
_ROWS_A_DIRECTION = 6


class Trust(NamedTuple):
    share: float  # of the way that one answer moves a score
    rise: float  # the most that answers may add to a logit


MESSAGE_TRUST = Trust(share=1.0, rise=np.inf)
# Windows are much alike. A reported chat in which the model saw nothing is like every quiet one.
WINDOW_TRUST = Trust(share=0.2, rise=2.0)


@dataclass(frozen=True, eq=False)
class Kinds:
    """What each answer has in common with those most like it, which one answer cannot show."""

    directions: Floats  # a row for each kind. Its product with a unit vector is their likeness
    strengths: Floats

    @classmethod
    def of(cls, units: Floats, trust: float) -> "Kinds":
        cosines = units @ units.T
        least = np.sort(cosines)[:, -_NEIGHBOURS:][:, :1]
        members = ((cosines >= least) & (cosines > 0)).astype(np.float32)
        sums, counts = members @ units, np.maximum(members.sum(axis=1), 1)
        own, typical = (sums * units).sum(axis=1), (sums * sums).sum(axis=1) / counts
        scales = np.maximum(own, typical) + 1e-12
        odd = units[own < _NEAR * scales]  # unlike its own kind, and so a kind by itself as well
        counts = np.concatenate([counts, np.ones(len(odd), np.float32)])
        return cls(np.concatenate([sums / scales[:, None], odd]), 1 - (1 - trust) ** counts)

    def share(self, units: Floats) -> Floats:
        """How far these answers apply, from 0 to 1."""
        nearness = np.minimum((units @ self.directions.T - _FAR) / (_NEAR - _FAR), 1)
        return (nearness * self.strengths).max(axis=-1, initial=0)


@dataclass(frozen=True, eq=False)
class Correction:
    """A shift to some heads' logits, for what is of a kind that the user judged.

    Changing the weights instead would also move the scores of messages that are nothing like those.
    """

    heads: tuple[str, ...]
    basis: Floats
    weights: Floats  # a column for each head
    fine: tuple[Kinds, ...]  # for each head
    hurt: tuple[Kinds, ...]
    rise: float

    @classmethod
    def fit(
        cls, answers: Mapping[str, Rows], shared: Mapping[str, Floats], basis: Floats, trust: Trust
    ) -> "Correction":
        fine, hurt = (
            tuple(Kinds.of(_units(x[y == label], basis), trust.share) for x, y in answers.values())
            for label in (0, 1)
        )
        weights = np.array([shared[head] for head in answers]).T
        return cls(tuple(answers), basis, weights, fine, hurt, trust.rise)

    def shifts(self, features: Floats) -> Floats:
        """Where answers disagree, "this hurt" wins."""
        units, logits = _units(features, self.basis), features @ self.weights[:-1]
        logits += self.weights[-1]
        down, up = _shares(self.fine, units), _shares(self.hurt, units)
        rise, fall = np.logaddexp(0, _HURT - logits), np.logaddexp(0, logits - _FINE)
        return up * np.minimum(rise, self.rise) - (1 - up) * down * fall


@lru_cache(maxsize=4)
def whitening(bundle: Bundle, heads: tuple[str, ...]) -> Floats:
    """Without it all abuse would look alike, and one rude joke would excuse the rest.

    Telling one insult from another takes many directions, and so the rows of all these heads.
    """
    rows = Rows(*map(np.concatenate, zip(*map(bundle.warmup, heads), strict=True)))
    frozen = fixed(bundle, heads[0], rows.features.shape[1] + 1)
    return Space.around(rows, frozen, _ROWS_A_DIRECTION).basis[:, :-1].copy()


def _units(features: Floats, basis: Floats) -> Floats:
    inputs = features @ basis[:-1] + basis[-1]
    return inputs / np.sqrt((inputs * inputs).sum(axis=-1, keepdims=True) + 1e-12)


def _shares(by_head: tuple[Kinds, ...], units: Floats) -> Floats:
    shares = np.zeros((*units.shape[:-1], len(by_head)), np.float32)
    for column, kinds in enumerate(by_head):
        if len(kinds.strengths):
            shares[..., column] = kinds.share(units)
    return shares
