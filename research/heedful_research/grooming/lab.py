"""One kind of features on one corpus: cached training, validation, and the test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heedful_research.experiment.cache import Cache
from heedful_research.experiment.results import Figures
from heedful_research.grooming import judging
from heedful_research.grooming.clients import Pool
from heedful_research.grooming.corpus import Corpus
from heedful_research.grooming.features import Seen
from heedful_research.grooming.judging import THRESHOLD, Judged, Risks, by_head
from heedful_research.grooming.scale import Scale
from heedful_research.grooming.setups import Setup
from heedful_research.grooming.training import train

_ENOUGH = 1000  # validated negatives: with fewer, a rate of 1% is mostly chance


@dataclass(frozen=True, eq=False)
class Lab:
    corpus: Corpus
    seen: list[Seen]
    scale: Scale
    cache: Cache
    key: str  # stands for the corpus and the features
    cost: float  # CPU milliseconds to encode a message
    _pools: dict[str, Pool] = field(default_factory=dict)

    def trained(self, setup: Setup, seed: int, fold: int = 0) -> dict[str, Any]:
        setup = replace(setup, rounds=math.ceil(setup.rounds * self.scale.rounds))

        def compute() -> dict[str, Any]:
            if setup.prefixes not in self._pools:
                self._pools[setup.prefixes] = Pool.gather(self.corpus, self.seen, setup.prefixes)
            split = self.corpus.split(seed, fold, setup.warmup_share)
            return train(self._pools[setup.prefixes], split, setup, seed)

        return self.cache.arrays("heads", (self.key, setup, seed, fold), compute)

    def risks(self, setup: Setup, seed: int) -> Callable[[int], Risks]:
        """For each fold, the risks of the model that did not train on it."""
        return lambda fold: by_head(self.trained(setup, seed, fold)["heads"][-1])

    def validated(self, risks: Callable[[int], Risks], seed: int) -> list[Judged]:
        """The validation part moves on, with a new model, until it has met enough negatives."""
        judged: list[Judged] = []
        for fold in range(self.scale.folds):
            chats = self.corpus.split(seed, fold).validation
            judged += judging.judge(self.corpus, self.seen, chats, risks(fold))
            if sum(len(chat.peaks) for chat in judged if not chat.positive) >= _ENOUGH:
                break
        return judged

    def score(self, setup: Setup) -> float:
        """F-latency on the first seed's validation chats."""
        judged = self.validated(self.risks(setup, 0), 0)
        return judging.early(self.corpus, judged, THRESHOLD)["f_latency"]

    def tested(self, risks: Risks) -> list[Judged]:
        return judging.judge(self.corpus, self.seen, self.corpus.test, risks)

    def runs(self, setup: Setup) -> Sequence[Figures]:
        """Each seed's figures on the test chats: of whole segments, `early_` ones, and any ε."""
        return [self._run(setup, seed) for seed in range(self.scale.seeds)]

    def _run(self, setup: Setup, seed: int) -> Figures:
        trained, corpus = self.trained(setup, seed), self.corpus
        head, spent = trained["heads"][-1], trained["spent"]
        figures = judging.whole_segments(corpus, self.seen, corpus.test, head)
        early = judging.early(corpus, self.tested(by_head(head)), THRESHOLD)
        privacy = {"typical": np.median(spent), "busiest": spent.max()} if len(spent) else {}
        return {**figures, **{f"early_{name}": value for name, value in early.items()}, **privacy}
