"""Making heads a little less sure of themselves, where int8 noise would get them refused."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from heedful.bundle import HEADS, seal
from heedful.model import Model
from heedful.runtimes import Runtime
from heedful_export.building.drift import TOLERANCE, drift, scores

_FACTOR, _MOST_STEPS = 0.85, 4  # a head that needs more than halving is better refused


def soften_heads(models: Sequence[Model], reference: Runtime, texts: Sequence[str]) -> None:
    """Scale down the logits of the heads that drift. Messages keep their order, and side of 0.5.

    Probabilities move, so this must come before window heads and thresholds are fitted.
    """
    bundle = models[0].bundle
    heads, steps = bundle.heads(), Counter[str]()
    for _ in range(_MOST_STEPS):
        exact = scores(models[0], texts, reference)
        failing = [s for s in (scores(m, texts) for m in models) if drift(s, exact) > TOLERANCE]
        if not failing:
            break
        steep = (np.abs(np.array(failing) - exact) > TOLERANCE).any(axis=(0, 1))
        for name in np.array(bundle.manifest.signals)[steep].tolist():
            heads[name] = heads[name] * _FACTOR
            steps[name] += 1
        for model in models:
            model.use(heads)
    if steps:
        scaled = ", ".join(f"{name} by {_FACTOR**count:.2f}" for name, count in steps.items())
        logging.getLogger(__name__).warning("To keep int8 close to float32, scaled %s", scaled)
        np.savez(bundle.folder / HEADS, allow_pickle=False, **heads)
        seal(bundle.folder, bundle.manifest)
