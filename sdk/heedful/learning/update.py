"""From a task and a device's rows to the bytes that it sends. Phones and simulations share this."""

import numpy as np

from heedful.heads import Floats, sigmoid
from heedful.learning.rows import Rows
from heedful.learning.space import Space
from heedful.learning.task import Task
from heedful.privacy.dp_sgd import Batch
from heedful.privacy.plans import WholeDevice
from heedful.privacy.randomness import Randomness

WARMUP_ROWS = 10  # of each label, as in the grooming paper


def make_update(task: Task, rows: Rows, space: Space, random: Randomness) -> bytes:
    """The payload. With no rows it is pure noise, of the same size."""
    judged = task.weights.copy()
    judged[-1] -= space.handicap
    # Extreme weights from a server must not cause a warning that depends on the rows.
    with np.errstate(all="ignore"):
        if isinstance(task.plan, WholeDevice):
            slope = space.gain * gradient(rows, judged, space)
            return task.plan.privatise(slope, task.seed, random)
        public = warmup_batch(space, task.weights, random)
        change = task.plan.fit(space.batch(rows, judged), public, random)
        return task.plan.encode(np.nan_to_num(change))


def gradient(rows: Rows, weights: Floats, space: Space) -> Floats:
    """Of the mean log loss, in `space`."""
    errors = (sigmoid(rows.logits(weights)) - rows.labels) / max(len(rows.labels), 1)
    return errors @ rows.features @ space.basis[:-1] + errors.sum() * space.basis[-1]


def warmup_batch(space: Space, weights: Floats, random: Randomness) -> Batch:
    """A balanced draw of public rows, so that a device with one label still sees both."""
    features, labels = space.warmup
    sides = [side for side in (labels >= 0.5, labels < 0.5) if side.any()]
    draws = random.uniform(WARMUP_ROWS)
    chosen = [i for side in sides for i in side.nonzero()[0][(draws * side.sum()).astype(int)]]
    rows = Rows(features[chosen], labels[chosen])
    return Batch(space.warmup_inputs[chosen], rows.logits(weights), rows.labels)
