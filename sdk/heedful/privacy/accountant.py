"""Rényi accounting for Gaussian noise on Poisson samples (Mironov et al. 2019)."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from heedful.errors import InputError
from heedful.privacy.randomness import Doubles

ORDERS = np.concatenate([np.arange(11, 110) / 10, np.arange(12, 64), [128, 256, 512, 1024]])
_LEAST_NOISE, _MOST_NOISE = 0.3, 1e5


def epsilon(history: Iterable[tuple[float, float, int]], delta: float) -> float:
    """The ε of runs of (noise multiplier, sampling rate, steps), all on the same rows."""
    runs = [steps * _divergences(noise, rate) for noise, rate, steps in history]
    if not runs:
        return 0.0
    # Theorem 21 of Balle et al. (2020), which is the conversion that Opacus uses.
    slack = np.log1p(-1 / ORDERS) - np.log(delta * ORDERS) / (ORDERS - 1)
    return max(float(np.min(sum(runs) + slack)), 0.0)


@lru_cache(maxsize=64)
def noise_for(target: float, delta: float, rate: float, steps: int) -> float:
    """The least noise multiplier, to a thousandth of itself, whose ε is under `target`."""
    low, high = _LEAST_NOISE, _MOST_NOISE
    if epsilon([(high, rate, steps)], delta) >= target:
        raise InputError(f"no noise reaches ε = {target} at δ = {delta}: raise either")
    while high > 1.001 * low:
        middle = (low * high) ** 0.5
        if epsilon([(middle, rate, steps)], delta) < target:
            high = middle
        else:
            low = middle
    return high


@lru_cache(maxsize=64)
def _divergences(noise: float, rate: float) -> Doubles:
    """One step's divergence at each order: a moment of the likelihood ratio, by quadrature."""
    orders = ORDERS[:, None]
    draws = np.linspace(-12, ORDERS / noise + 12, 1000, axis=1)
    with np.errstate(divide="ignore"):
        ratio = np.logaddexp(np.log1p(-rate), np.log(rate) + draws / noise - 0.5 / noise**2)
    terms = orders * ratio - draws**2 / 2
    highest, width = terms.max(axis=1), (ORDERS / noise + 24) / 999
    area = np.exp(terms - highest[:, None]).sum(axis=1) * width / np.sqrt(2 * np.pi)
    return np.maximum(highest + np.log(area), 0) / (ORDERS - 1)
