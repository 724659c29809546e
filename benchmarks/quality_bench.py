"""What the parts of the quality benchmark share: the models, the samples and the tables."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pooch
import profanity_check
from numpy.typing import NDArray

from heedful import Detector
from heedful.settings import Settings
from heedful_export.data import chitchat, suites
from heedful_export.training.teachers import outputs_of

OURS, TOXIC_BERT, PROFANITY = MODELS = ("heedful", "toxic-bert", "alt-profanity-check")

Scores = NDArray[np.float64]
T = TypeVar("T")


@dataclass(frozen=True)
class Bench:
    detector: Detector
    share: float
    cache: Path | None
    targets: list[list[str]] = field(default_factory=list)

    def sample(self, items: Sequence[T], size: int | None = None) -> list[T]:
        return suites.sample(items, self.scaled(size or len(items)))

    def scaled(self, size: int) -> int:
        return max(round(size * self.share), 5)

    def ordinary(self, size: int | None = None) -> list[str]:
        return self.sample(held_out(), size)

    def signals(self, texts: Sequence[str], names: Sequence[str]) -> Scores:
        return np.array([[scores[name] for name in names] for scores in self.detector.score(texts)])

    def abuse(self, model: str, texts: Sequence[str]) -> Scores:
        """Each model's overall score: `abuse`, `toxic`, or the probability of profanity."""
        if model == OURS:
            return self.signals(texts, ["abuse"])[:, 0]
        if model == PROFANITY:
            return profanity_check.predict_prob(texts)
        cache = self.cache or pooch.os_cache("heedful")
        with redirect_stdout(sys.stderr):  # its progress bar is no part of the tables
            return outputs_of(texts, "unitary/toxic-bert", cache, classify=True)[:, 0].astype(float)

    def at(self, sensitivity: str) -> Detector:
        model = self.detector.model
        return Detector(model, Settings.of(model.manifest, sensitivity))

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        print(f"\n### {title}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("|", " | ".join(map(str, row)), "|", flush=True)

    def target(self, name: str, figure: str, met: bool) -> None:
        self.targets.append([name, figure, "yes" if met else "**no**"])


def held_out() -> list[str]:
    return [text for chat in chitchat.conversations("test") for _, text in chat]


def cut(negatives: Iterable[float], rate: float) -> float:
    """The lowest threshold that at most `rate` of these scores are above."""
    highest_first = sorted(negatives, reverse=True)
    return highest_first[min(int(rate * len(highest_first) + 1e-9), len(highest_first) - 1)]


def of(flags: Sequence[bool]) -> str:
    return f"{sum(flags):,} of {len(flags):,}"
