"""Tables 1.2 and 1.3, and Figure 1.4: early detection in each training set-up."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from heedful.heads import Floats
from heedful_research.experiment.results import Figures, Line, Plot, Table
from heedful_research.grooming import judging, paper
from heedful_research.grooming.judging import THRESHOLD, Risks
from heedful_research.grooming.lab import Lab
from heedful_research.grooming.recipes import DEVICES, PRIVATE, SETUPS, Recipes

EARLY = {
    "f1": "F1",
    "recall": "Recall",
    "precision": "Precision",
    "speed": "Speed",
    "f_latency": "F-latency",
}
_DIGITS = {"ms": 2, "q1": 1, "median_latency": 1, "q3": 1}


class Run(NamedTuple):
    """One seed's model on the test chats."""

    plain: Figures
    strict: Figures  # at the threshold for 1% false positives
    latencies: list[int]


def main_tables(recipes: Recipes, shipped: Floats) -> tuple[list[Table], Plot]:
    runs = dict(_all_runs(recipes, shipped))

    def lines(side: str, published: dict[str, paper.Cells]) -> list[Line]:
        theirs = {f"{place}: {recipes.published.name}": cells for place, cells in published.items()}
        return [
            Line(
                label,
                [getattr(run, side) for run in seeds],
                paper.figures(paper.EARLY, theirs.get(label, ())),
            )
            for label, seeds in runs.items()
        ]

    more = {"auc": "AUC", "best_f_latency": "F-latency, tuned", "unweighted": "Unweighted"}
    more |= {"best_unweighted": "Unweighted, tuned"}
    tables = [
        Table(
            "Early detection (Table 1.2)",
            "Set-up: recipe",
            {**EARLY, "ms": "ms a message"},
            lines("plain", paper.TABLE_1_2),
            "The threshold is 0.5. Prefixes end at whole messages. Settings come from a search "
            "along one setting at a time, where the paper searches at random. Our features also "
            "get the SDK's vote for each sender. Length alone warns past the median length.",
            _DIGITS,
        ),
        Table(
            "At 1% false positives (Table 1.3)",
            "Set-up: recipe",
            {**EARLY, "false_alarm_rate": "False positives", "ms": "ms a message"},
            lines("strict", paper.TABLE_1_3),
            "The threshold is chosen on validation chats, where the paper uses its test set.",
            _DIGITS,
        ),
        Table(
            "Warning latencies (Figure 1.4), and Table 1.2 measured in other ways",
            "Set-up: recipe",
            {"q1": "Q1", "median_latency": "Median", "q3": "Q3", **more},
            lines("plain", {}),
            "Latencies are in messages. The paper has none of the last four columns. AUC ranks "
            "segments by the highest threshold at which they warn. Unweighted is F-latency with "
            "each negative counted once. Tuned is at the best threshold on validation chats.",
            _DIGITS,
        ),
    ]
    shown = [f"{place}: {recipe.name}" for place in (DEVICES, PRIVATE) for recipe in recipes]
    return tables, _latency_plot({label: runs[label] for label in shown}, recipes.ours.lab)


def _all_runs(recipes: Recipes, shipped: Floats) -> Iterator[tuple[str, list[Run]]]:
    for place in SETUPS:
        for name, lab, setups in recipes:
            seeds = range(lab.scale.seeds)
            runs = [_run(lab, lab.risks(setups[place], seed), seed, lab.cost) for seed in seeds]
            yield f"{place}: {name}", runs
    frozen, ours = recipes.published.lab, recipes.ours.lab
    median = frozen.corpus.median_length
    yield "The bundle's own head", _untrained(ours, judging.by_head(shipped), ours.cost)
    yield "Length alone", _untrained(frozen, lambda s: 1 / (1 + median / np.array(s.positions)))
    yield "Always warn", _untrained(frozen, lambda s: np.ones(len(s.positions)))


def _untrained(lab: Lab, risks: Risks, cost: float = math.nan) -> list[Run]:
    return [_run(lab, lambda fold: risks, 0, cost)]


def _run(lab: Lab, risks: Callable[[int], Risks], seed: int, cost: float) -> Run:
    corpus, validated, tested = lab.corpus, lab.validated(risks, seed), lab.tested(risks(0))
    latencies = judging.detection(corpus, tested, THRESHOLD).latencies.tolist()
    q1, q3 = np.percentile(latencies or [math.nan], (25, 75))
    more = {"auc": judging.ranking(tested), "q1": q1, "q3": q3, "ms": cost}
    for figure in ("f_latency", "unweighted"):
        threshold = judging.best_threshold(corpus, validated, figure)
        more[f"best_{figure}"] = judging.early(corpus, tested, threshold)[figure]
    strict = judging.early(corpus, tested, judging.strict_threshold(validated))
    return Run(judging.early(corpus, tested, THRESHOLD) | more, strict | {"ms": cost}, latencies)


def _latency_plot(runs: dict[str, list[Run]], lab: Lab) -> Plot:
    positives = sum(lab.corpus.cases[index].positive for index in lab.corpus.test)
    xs, curves = list(range(math.ceil(3 * lab.corpus.median_length))), {}
    for label, seeds in runs.items():
        latencies = sorted(latency for run in seeds for latency in run.latencies)
        warned = np.searchsorted(latencies, xs, side="right") / (positives * len(seeds))
        curves[label] = xs, warned.tolist()
    title = "Warning latencies at a skepticism of 5"
    return Plot("latencies", title, "messages so far", "share of positive chats warned", curves)
