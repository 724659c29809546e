"""How a head is trained. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Literal

Place = Literal["warm-up", "centralised", "silos", "devices"]


@dataclass(frozen=True)
class Setup:
    place: Place
    prefixes: Literal["none", "positives", "both"] = "positives"
    warmup_share: float = 0.1
    whitened: bool = False  # by the warm-up rows
    penalty: float = 1.0  # on the squared weights, where training is central

    rounds: int = 100
    learning_rate: float = 0.05
    epochs: int = 5
    batch: int = 32

    clients: int = 10_000
    fraction: float = 0.1
    warmup_rows: tuple[int, int] = (10, 10)  # negative and positive
    merged: int = 10

    epsilon: float | None = None
    clip: float = 1.0
    fits: int | None = None  # that ε must cover, after which a device stops. The paper counts one
