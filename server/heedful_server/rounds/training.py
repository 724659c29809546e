"""Setting tasks for one head, reading the updates, and turning a cohort's into a better head."""

from collections.abc import Iterable

import numpy as np

from heedful.bundle import Bundle
from heedful.errors import InputError
from heedful.heads import Floats, sigmoid
from heedful.learning.rows import Rows
from heedful.learning.space import Space
from heedful.learning.task import Task, bundle_id
from heedful.learning.update import gradient
from heedful.privacy.plans import DpSgd, Plan, WholeDevice

STRATEGIES = ("fedavg", "fedavgm", "fedadam")

STEP = 10.0  # how far a cohort with no noise would move the head, for a gradient of length 1
WINDOW_STEP = 3.0  # few devices hold a judged window, so most of a cohort is noise
HALF_STEP_NOISE = 1.0  # the variance of a cohort's mean, in all, at which it moves half as far
ANCHOR = 3.0  # the weight of the public rows beside a cohort's


class Training:
    """One head of one bundle, under one plan. It holds no state of any round."""

    def __init__(
        self, bundle: Bundle, head: str, plan: Plan | None = None, strategy: str = "fedavg"
    ) -> None:
        if strategy not in STRATEGIES:
            raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}, got {strategy!r}")
        self.head, self.plan, self.strategy = head, plan or WholeDevice(), strategy
        self.bundle_id, self.space = bundle_id(bundle), Space.for_rounds(bundle, head)
        self.start = bundle.heads()[head]
        self._step = STEP if head in bundle.manifest.signals else WINDOW_STEP

    def task(self, round: int, weights: Floats, seed: bytes) -> Task:
        return Task(self.bundle_id, round, self.head, self.plan, weights, seed)

    def check(self, payload: bytes) -> None:
        """Raise `Refusal` for an update that no honest device could have sent."""
        self.plan.check(payload, len(self.start))

    def decode(self, payload: bytes, seed: bytes) -> Floats:
        """The way that a device would move the head, in `space`. It serves any later round too."""
        return self.plan.decode(payload, seed, len(self.start))

    def aggregate(
        self, weights: Floats, changes: Iterable[Floats], state: bytes = b""
    ) -> tuple[Floats, bytes]:
        """The next head and the strategy's next state. Every device has the same weight."""
        from heedful_server.rounds.flower import run_round

        total, count = np.zeros(len(weights)), 0
        for change in changes:
            total += change
            count += 1
        if not count:
            return weights, state
        move, state = run_round(self.strategy, total / count + self._anchor(weights), count, state)
        # A device that fits many times adds its noise many times, to the same information.
        fits = self.plan.fits if isinstance(self.plan, DpSgd) else 1
        noise = fits * self.plan.variance(len(weights)) / count
        step = self._step / (1 + noise / HALF_STEP_NOISE)
        return weights + self.space.to_weights((step * move).astype(np.float32)), state

    def _anchor(self, weights: Floats) -> Floats:
        """Feedback is often one-sided, so balanced public rows pull back towards their scores."""
        public = self.space.warmup
        scored = Rows(public.features, sigmoid(public.logits(self.start)))
        return -ANCHOR * gradient(scored, weights, self.space)
