"""Where noise comes from."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Randomness:
    """A source of random bytes. A device always uses `SYSTEM`, and has no setting for another."""

    read: Callable[[int], bytes]

    @classmethod
    def for_simulation(cls, seed: int) -> "Randomness":
        """Repeatable, and so no protection at all against whoever knows the seed."""
        source = np.random.PCG64(seed)
        return cls(lambda size: source.random_raw(-(-size // 8)).tobytes()[:size])

    def uniform(self, count: int) -> Doubles:
        """From 0 up to 1, with all 53 bits random."""
        return (np.frombuffer(self.read(8 * count), np.uint64) >> 11) * 2.0**-53

    def normal(self, count: int) -> Doubles:
        """Standard normals, by the Box-Muller transform."""
        first, second = self.uniform(count + count % 2).reshape(2, -1)
        radius, angle = np.sqrt(-2 * np.log1p(-first)), (2 * np.pi * second).astype(np.float32)
        return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:count]


SYSTEM = Randomness(os.urandom)
