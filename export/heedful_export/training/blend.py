"""How far a window head that was fitted to the user's chats should replace the bundle's own.

Fitted to a few hundred chats, it can warn of far fewer than the bundle's, even on such chats.
"""

import math
import random
from collections.abc import Sequence

import numpy as np

from heedful.heads import Floats, Heads
from heedful.model import Model
from heedful_export.training import window_heads
from heedful_export.training.compose import Turn
from heedful_export.training.thresholds import PRESETS, voted_levels

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
_FOLDS = 3

Turns = Sequence[Turn]


def new_share(
    model: Model, kind: str, labelled: Sequence[Turns], ordinary: Sequence[Turns], rate: float
) -> float:
    """The one that catches most chats in cross-validation, at false warnings around `rate`."""
    sides = [[chat for chat in labelled if chat[0].label == label] for label in (False, True)]
    if min(map(len, sides)) < _FOLDS:
        return 0.0
    old, limits = model.heads[kind], window_heads.bounds(model.manifest, kind, composed=False)
    caught = np.zeros(len(SHARES))
    for fold in range(_FOLDS):
        others = [chat for side in sides for at, chat in enumerate(side) if at % _FOLDS != fold]
        windows = window_heads.sample_windows(model, others, random.Random(fold))
        new = window_heads.fit(*windows, limits)
        names = {str(share): blended(old, new, share) for share in SHARES}
        heads = Heads(names, list(names), len(old) - 1)
        negatives, positives = (side[fold::_FOLDS] for side in sides)
        harmless = np.sort(_levels(model, kind, heads, [*negatives, *ordinary]), axis=0)[::-1]
        cuts = harmless[: math.ceil(2 * rate * len(harmless))].clip(PRESETS["balanced"].least_risk)
        caught += (_levels(model, kind, heads, positives)[:, None] > cuts).mean(axis=1).sum(axis=0)
    return SHARES[caught.argmax()]  # a tie goes to the older head


def blended(old: Floats, new: Floats, share: float) -> Floats:
    return (1 - share) * old + share * new


def _levels(model: Model, kind: str, heads: Heads, chats: Sequence[Turns]) -> Floats:
    return np.array([voted_levels(model, turns, heads, [kind] * len(SHARES)) for turns in chats])
