"""Rounds of the devices' own update code and the server's own aggregation, in one process."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import minimize

from heedful.heads import Floats, sigmoid
from heedful.learning.rows import Rows
from heedful.learning.update import make_update
from heedful.privacy.plans import DpSgd
from heedful.privacy.randomness import Randomness
from heedful_server.rounds import Training

_CENTRAL_FREEDOM = 3.0  # the prior variance of the change to a typical logit


def run_fleet(
    training: Training, held: Callable[[int], Rows], devices: int, rounds: int, seed: int
) -> Iterator[Floats]:
    """The head after each round. No device takes part more often than its plan allows."""
    random, chance = Randomness.for_simulation(seed), np.random.default_rng([seed, 1])
    fits = min(training.plan.fits, rounds) if isinstance(training.plan, DpSgd) else 1
    turns = np.concatenate([chance.permutation(devices) for _ in range(fits)])
    weights, state = training.start, b""

    def change(device: int, round: int) -> Floats:
        task = training.task(round, weights, f"{seed} {round} {device}".encode())
        return training.decode(make_update(task, held(device), training.space, random), task.seed)

    for round, cohort in enumerate(np.array_split(turns, rounds), 1):
        changes = (change(device, round) for device in np.unique(cohort).tolist())
        weights, state = training.aggregate(weights, changes, state)
        yield weights


def train_centrally(training: Training, rows: Rows) -> Floats:
    """The head that these rows give in one place, with no noise, trained to convergence."""
    inputs, offsets, labels = training.space.batch(rows, training.start)

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offsets + inputs @ change.astype(np.float32)
        value = np.sum(np.logaddexp(0, logits) - labels * logits, dtype=float)
        pull = change / _CENTRAL_FREEDOM
        return value + pull @ change / 2, (sigmoid(logits) - labels) @ inputs + pull

    best = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    return training.start + training.space.to_weights(best.astype(np.float32))
