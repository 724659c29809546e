"""The papers' plan: DP-SGD (Abadi et al. 2016), counted over all of a device's fits."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heedful.heads import Floats, sigmoid
from heedful.privacy import accountant
from heedful.privacy.limits import MAX_EPSILON, Refusal, check_range
from heedful.privacy.randomness import Randomness
from heedful.privacy.whole_device import WholeDevice


class Batch(NamedTuple):
    """Logistic regression for a change to a head: the logits are `offsets + inputs @ change`."""

    inputs: Floats
    offsets: Floats
    labels: Floats

    def errors(self, change: Floats) -> Floats:
        """A row's gradient is its error times its inputs."""
        return sigmoid(self.offsets + self.inputs @ change) - self.labels


@dataclass(frozen=True)
class DpSgd:
    """(epsilon, delta) for adding or removing one training row, over `fits` rounds in all.

    It does not hide what a device holds as a whole: many rows can show what one cannot.
    """

    epsilon: float = 1.0
    delta: float = 1e-5
    fits: int = 10
    steps: int = 20
    sampling_rate: float = 0.25
    clip: float = 0.3
    learning_rate: float = 0.05
    batch: float = 1.0  # sums are divided by this. The true batch size would leak the row count

    def __post_init__(self) -> None:
        check_range("epsilon", self.epsilon, 0.01, MAX_EPSILON)
        check_range("delta", self.delta, 1e-12, 0.01)
        check_range("fits", self.fits, 1, 1000, whole=True)
        check_range("steps", self.steps, 1, 200, whole=True)
        check_range("sampling_rate", self.sampling_rate, 1e-3, 1)
        for name in ("clip", "learning_rate", "batch"):
            check_range(name, getattr(self, name), 1e-4, 1e4)

    @property
    def noise(self) -> float:
        """The noise multiplier with which all the fits together stay within ε."""
        steps = self.fits * self.steps
        return accountant.noise_for(self.epsilon, self.delta, self.sampling_rate, steps)

    def fit(self, private: Batch, public: Batch, random: Randomness) -> Floats:
        """The noisy change to a head. Public rows are neither clipped nor noised."""
        (rows, width), anchors = private.inputs.shape, len(public.labels)
        noises = random.normal(self.steps * width).reshape(self.steps, width)
        noises = (noises * (self.noise * self.clip)).astype(np.float32)
        # Clipping a row's error to its bound clips its gradient. A bound of 0 leaves the row out.
        sampled = random.uniform(self.steps * rows).reshape(self.steps, rows) < self.sampling_rate
        bounds = np.ones((self.steps, rows + anchors), np.float32)
        bounds[:, :rows] = sampled * (self.clip / (np.linalg.norm(private.inputs, axis=1) + 1e-6))
        both = Batch(*map(np.concatenate, zip(private, public, strict=True)))
        weighted = np.concatenate([private.inputs, public.inputs / max(anchors, 1)])
        change, rate = np.zeros(width, np.float32), self.learning_rate / self.batch
        for low, high, noise in zip(-bounds, bounds, noises, strict=True):
            # Unlike `np.clip`, these also bound an error that is not a number.
            change -= rate * (np.fmax(np.fmin(both.errors(change), high), low) @ weighted + noise)
        return change

    def encode(self, change: Floats) -> bytes:
        room = 0.999 * self.limit(len(change))
        return (change * (room / max(float(np.linalg.norm(change)), room))).astype("<f4").tobytes()

    def limit(self, width: int) -> float:
        """The longest valid update: the noise's usual length with a margin, and a row a step."""
        noise = self.noise * math.sqrt(self.steps) * (math.sqrt(width) + 3)
        return self.learning_rate / self.batch * self.clip * (noise + self.steps)

    def check(self, payload: bytes, width: int) -> None:
        if len(payload) != self.size(width):
            raise Refusal("shape", f"an update must be {4 * width} bytes, got {len(payload)}")
        change = np.frombuffer(payload, "<f4")
        if not np.isfinite(change).all():
            raise Refusal("finite", "an update must hold finite numbers only")
        if np.linalg.norm(change.astype(float)) > self.limit(width):
            raise Refusal("norm", f"an update's norm must be at most {self.limit(width):.4g}")

    def decode(self, payload: bytes, seed: bytes, width: int) -> Floats:
        """The change, as a mean gradient of `batch` rows a step, in units of `clip`."""
        self.check(payload, width)
        return np.frombuffer(payload, "<f4") / (self.learning_rate * self.clip * self.steps)

    def size(self, width: int) -> int:
        return 4 * width

    def variance(self, width: int) -> float:
        """Of the noise in one decoded update, summed over its coordinates."""
        return width * self.noise**2 / (self.steps * self.batch**2)

    def spent(self, releases: Sequence[object]) -> float:
        """What protects a whole device protects each of its rows too, so the two add up."""
        fits = Counter(release for release in releases if isinstance(release, DpSgd))
        history = [(fit.noise, fit.sampling_rate, n * fit.steps) for fit, n in fits.items()]
        pure = sum(release.epsilon for release in releases if isinstance(release, WholeDevice))
        return pure + accountant.epsilon(history, self.delta)

    def allows(self, asked: object, releases: Sequence[object]) -> bool:
        """Whether a device on this plan, after `releases`, may answer a task on `asked`."""
        return (
            isinstance(asked, DpSgd)
            and asked.epsilon <= self.epsilon
            and asked.steps <= self.steps  # a longer fit could show the row count in its time
            and self.spent([*releases, asked]) <= self.epsilon
        )
