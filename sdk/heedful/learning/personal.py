"""Fitting the user's own version of a head. It never leaves the device, so it needs no noise."""

import numpy as np

from heedful.heads import Floats, sigmoid
from heedful.learning.rows import Rows
from heedful.learning.space import Space

FREEDOM = 10.0  # the prior variance of the change to a typical message's logit
_SWEEPS = 30


def personalise(weights: Floats, rows: Rows, space: Space) -> Floats:
    """Ridge logistic regression around `weights`.

    In `space` the penalty is about the mean squared change to the public rows' logits. So the
    head moves for messages like the corrected ones, and stays put for others.
    """
    inputs, offsets, labels = space.batch(rows, weights)
    kernel = FREEDOM * (inputs @ inputs.T).astype(float)
    # Böhning's bound on the curvature: one inverse serves every sweep, and none overshoots.
    solver = np.linalg.inv(kernel / 4 + np.eye(len(labels)))
    pulls = np.zeros(len(labels))
    for _ in range(_SWEEPS):
        pulls += solver @ (labels - sigmoid(offsets + kernel @ pulls) - pulls)
    return weights + space.to_weights((FREEDOM * pulls @ inputs).astype(np.float32))
