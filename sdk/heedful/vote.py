"""The early-detection vote of Vogt et al. (2021)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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

    def levels(
        self, risks: Iterable[float], senders: Iterable[str | None], room: bool = True
    ) -> Iterator[float]:
        """After each risk, the `level` of its sender's vote, or of everyone's if that is higher."""
        past: dict[str | None, list[float]] = defaultdict(list)  # None: the room
        for risk, sender in zip(risks, senders, strict=True):
            voters = {sender, None} if room else {sender}
            for voter in voters:
                past[voter].append(risk)
            yield max(self.level(past[voter]) for voter in voters)
