"""Balanced public rows that ship in a bundle, to steady learning and to test a new head.

Features can be turned back into text, so the user's own rows never go here.
"""

import random
from collections.abc import Sequence

import numpy as np

from heedful.heads import Floats
from heedful.model import Model
from heedful.scoring import PERSONAL
from heedful.signals import EMOTIONS, SEEN
from heedful_export.training.corpus import Example

_EACH_CLASS = 256
_EACH_CLASS_WITHOUT_FEEDBACK = 40  # users seldom correct the other signals


def message_rows(
    model: Model, examples: Sequence[Example], chance: random.Random
) -> dict[str, tuple[Floats, Floats]]:
    rows = {}
    for index, signal in enumerate(model.manifest.signals):
        clear = [e for e in examples if abs(e.labels.get(signal, SEEN) - SEEN) > 0.3]
        labels = np.array([e.labels[signal] >= SEEN for e in clear], np.float32)
        most = _EACH_CLASS if signal in PERSONAL else _EACH_CLASS_WITHOUT_FEEDBACK
        if signal not in EMOTIONS and (chosen := _choose(labels, most, chance)):
            pieces = [model.read(clear[at].text).features for at in chosen]
            deciding = [p[model.message_heads.logits(p)[:, index].argmax()] for p in pieces]
            rows[signal] = np.array(deciding), labels[chosen]
    return rows


def balanced(features: Floats, labels: Floats, chance: random.Random) -> tuple[Floats, Floats]:
    chosen = _choose(labels, _EACH_CLASS, chance)
    return features[chosen], labels[chosen]


def _choose(labels: Floats, most: int, chance: random.Random) -> list[int]:
    classes = [np.flatnonzero(labels == label).tolist() for label in (0, 1)]
    count = min(most, *map(len, classes))
    return [at for members in classes for at in chance.sample(members, count)]
