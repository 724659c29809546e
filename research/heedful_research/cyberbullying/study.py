"""Trials, each run once for every seed, and their figures."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from heedful.heads import Floats
from heedful_export.evaluation.bootstrap import decision_figures
from heedful_export.evaluation.messages import Ranking
from heedful_research.cyberbullying.data import TEST
from heedful_research.cyberbullying.features import Features
from heedful_research.cyberbullying.federation import federate
from heedful_research.cyberbullying.settings import Settings, Trial
from heedful_research.experiment.results import Figures


def figures(logits: Floats, labels: NDArray[np.bool_]) -> Figures:
    """In per cent. A model that never says yes has a precision of 0."""
    said, share = logits >= 0, labels.mean()
    yes, no = _decisions(said, labels), _decisions(~said, ~labels)
    found = {
        **yes,
        "weighted_f1": share * yes["f1"] + (1 - share) * no["f1"],
        "accuracy": np.mean(said == labels),
        "auc": Ranking(labels.tolist(), expit(logits.astype(float)).tolist()).figures()["auc"],
    }
    return {name: 100 * float(value) for name, value in found.items()}


def mean(several: Sequence[Figures]) -> Figures:
    return {name: fmean(each[name] for each in several) for name in several[0]}


def _decisions(said: NDArray[np.bool_], labels: NDArray[np.bool_]) -> Figures:
    masks = said & labels, labels, said & ~labels, ~labels
    found = decision_figures(*(mask.sum() for mask in masks))
    return {name: np.nan_to_num(found[name]) for name in ("precision", "recall", "f1")}


@dataclass(frozen=True)
class Study:
    features: Features
    settings: Settings

    @property
    def silos(self) -> range:
        return range(len(self.features.posts.names))

    def runs(self, trial: Trial) -> list[dict[str, Any]]:
        """What `federate` gives for each seed."""
        recipe = self.settings.recipe(trial.model)
        inputs = self.features.source(recipe), trial, recipe, self.settings.rounds
        return [
            self.features.cache.arrays("run", (inputs, seed), partial(self._run, trial, seed))
            for seed in range(recipe.seeds)
        ]

    def tested(self, trial: Trial, silo: int | None = None) -> list[Figures]:
        """For each seed, on one silo's test rows, or the mean over the silos."""
        return [self.test(run["test"], silo) for run in self.runs(trial)]

    def test(self, logits: Floats, silo: int | None = None) -> Figures:
        if silo is None:
            return mean([self.test(logits, each) for each in self.silos])
        posts = self.features.posts
        own = posts.silos[posts.among(TEST)] == silo
        return figures(logits[own], posts.labels[posts.among(TEST, silo)])

    def _run(self, trial: Trial, seed: int) -> dict[str, Any]:
        usual, started = vars(Trial("")), time.process_time()
        changed = [f"{name} {value}" for name, value in vars(trial).items() if value != usual[name]]
        print(", ".join([*changed, f"seed {seed}"]), end="", file=sys.stderr, flush=True)
        recipe = self.settings.recipe(trial.model)
        run = federate(self.features, trial, recipe, self.settings.rounds, seed)
        print(f": {time.process_time() - started:.0f} s", file=sys.stderr)
        return run
