"""The early-detection vote of Vogt et al. (2021)."""

from collections.abc import Sequence
from dataclasses import dataclass

from heedful.errors import InputError


@dataclass(frozen=True)
class Vote:
    """Warn once `skepticism` of the last `span` window predictions are positive."""

    skepticism: int = 5
    span: int = 10

    def __post_init__(self) -> None:
        if not 1 <= self.skepticism <= self.span:
            raise InputError(f"skepticism must be from 1 to {self.span}, got {self.skepticism}")

    def level(self, risks: Sequence[float]) -> float:
        """The highest threshold at which the newest risks warn. The vote starts as negatives."""
        newest = sorted(risks[-self.span :])
        return newest[-self.skepticism] if len(newest) >= self.skepticism else 0.0
