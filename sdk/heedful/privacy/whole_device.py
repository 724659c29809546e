"""The default plan: one byte, which names the best of K public random directions."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from statistics import NormalDist

import numpy as np

from heedful.heads import Floats
from heedful.privacy.limits import MAX_EPSILON, Refusal, check_range
from heedful.privacy.randomness import Randomness


@dataclass(frozen=True)
class WholeDevice:
    """Pure local differential privacy for all that an installation holds, in one release.

    Whatever two devices hold, and whatever task the server sets, no byte is more than
    e^epsilon times as likely from one as from the other.
    """

    epsilon: float = 4.0
    clip: float = 0.1  # a gradient this long counts in full. It has no bearing on privacy

    def __post_init__(self) -> None:
        check_range("epsilon", self.epsilon, 0.01, MAX_EPSILON)
        check_range("clip", self.clip, 1e-6, 1e6)

    @cached_property
    def choices(self) -> int:
        """K: the number of directions that carries the most signal at this ε."""
        return max((2**bits for bits in range(1, 9)), key=self._signal)

    def privatise(self, gradient: Floats, seed: bytes, random: Randomness) -> bytes:
        """Randomised response on the direction that best matches `gradient`."""
        best = int(np.argmax(directions(seed, self.choices, len(gradient)) @ gradient))
        strength = min(math.sqrt(gradient @ gradient) / self.clip, 1.0)
        coin, other = random.uniform(2).tolist()
        # A gradient that is not a number fails this comparison, and so counts as none.
        truthful = coin < self._truthfulness(self.choices) * strength
        return bytes([best if truthful else int(other * self.choices)])

    def check(self, payload: bytes, width: int) -> None:
        if len(payload) != self.size(width):
            raise Refusal("shape", f"an update must be 1 byte, got {len(payload)}")
        if payload[0] >= self.choices:
            raise Refusal("range", f"an update must be under {self.choices}, got {payload[0]}")

    def decode(self, payload: bytes, seed: bytes, width: int) -> Floats:
        """On average, the way down the device's clipped gradient, in units of `clip`."""
        self.check(payload, width)
        vectors = directions(seed, self.choices, width)
        return (vectors.mean(axis=0) - vectors[payload[0]]) / self._signal(self.choices)

    def size(self, width: int) -> int:
        return 1

    def variance(self, width: int) -> float:
        """Of one decoded update, summed over its coordinates."""
        return width * (1 - 1 / self.choices) / self._signal(self.choices) ** 2

    def spent(self, releases: Sequence[object]) -> float:
        """A release under another plan protected rows only, so it leaves nothing of this budget."""
        return sum(r.epsilon if isinstance(r, WholeDevice) else math.inf for r in releases)

    def allows(self, asked: object, releases: Sequence[object]) -> bool:
        """Whether a device on this plan, after `releases`, may answer a task on `asked`."""
        return isinstance(asked, WholeDevice) and not releases and asked.epsilon <= self.epsilon

    def _truthfulness(self, choices: int) -> float:
        return math.expm1(self.epsilon) / (math.expm1(self.epsilon) + choices)

    def _signal(self, choices: int) -> float:
        return self._truthfulness(choices) * _expected_maximum(choices)


@lru_cache(maxsize=1)
def directions(seed: bytes, choices: int, width: int) -> Floats:
    """Gaussian vectors from a hash, because numpy's own streams may differ between versions."""
    stream = hashlib.shake_256(b"heedful directions 1" + seed).digest(choices * width)
    return _quantiles().take(np.frombuffer(stream, np.uint8)).reshape(choices, width)


@cache
def _quantiles() -> Floats:
    points = np.array([NormalDist().inv_cdf((byte + 0.5) / 256) for byte in range(256)])
    return (points / points.std()).astype(np.float32)


@cache
def _expected_maximum(count: int) -> float:
    """Of `count` standard normals."""
    edges = np.linspace(-8, 8, 801)
    below = np.array([NormalDist().cdf(edge) for edge in edges.tolist()]) ** count
    return float(np.diff(below) @ (edges[1:] + edges[:-1]) / 2)
