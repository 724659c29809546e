"""The curves behind a report's figures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from heedful.signals import SEEN
from heedful_export.evaluation.chats import Detection
from heedful_export.evaluation.messages import BINS, Ranking

UNIT = (-0.02, 1.02)
GUIDE: dict[str, Any] = {"color": "grey", "linestyle": ":"}


def plot_ranking(signal: str, ranking: Ranking) -> Figure:
    """The scores of each class and, where there are both, ROC, precision and calibration."""
    negative, positive = ranking.tally()
    mixed = bool(negative.any() and positive.any())
    figure, (scores, *curves) = _panels(
        f"{signal}: {len(ranking.labels):,} messages", 1 + 3 * mixed
    )
    for label, weights in (("negative", negative), ("positive", positive)):
        scores.hist(ranking.levels, 2 * BINS, range=(0, 1), weights=weights, alpha=0.6, label=label)
    scores.axvline(SEEN, **GUIDE)
    scores.set(title="Scores", xlabel="probability", ylabel="messages", yscale="symlog")
    scores.legend()
    if mixed:
        roc, precision, calibration = curves
        alarms, hits = negative.cumsum(), positive.cumsum()
        roc.plot([0, *alarms / alarms[-1]], [0, *hits / hits[-1]])
        roc.plot(UNIT, UNIT, **GUIDE)
        roc.set(title="ROC", xlabel="false alarm rate", ylabel="recall")
        precision.step(hits / hits[-1], hits / (hits + alarms))
        precision.axhline(ranking.labels.mean(), **GUIDE)
        precision.set(title="Precision and recall", xlabel="recall", ylabel="precision")
        size, predicted, found = ranking.calibration(negative, positive)
        used = size > 0
        calibration.plot(predicted[used] / size[used], found[used] / size[used], marker="o")
        calibration.plot(UNIT, UNIT, **GUIDE)
        calibration.set(title="Calibration", xlabel="probability", ylabel="share that is positive")
    for axes in curves:
        axes.set(xlim=UNIT, ylim=UNIT)
    return figure


def plot_detection(kind: str, detection: Detection) -> Figure:
    """The share of positive and of negative chats that has had a warning, message by message."""
    figure, (axes,) = _panels(f"{kind}: {len(detection.outcomes):,} chats", 1, width=7)
    longest = max(outcome.messages for outcome in detection.outcomes)
    for label, positive in (("negative", False), ("positive", True)):
        outcomes = [outcome for outcome in detection.outcomes if outcome.positive == positive]
        firsts = sorted(outcome.warnings[0] for outcome in outcomes if outcome.warnings)
        if outcomes:
            shares = np.array([*range(len(firsts) + 1), len(firsts)]) / len(outcomes)
            legend = f"{label} ({len(outcomes):,})"
            axes.step([0, *firsts, longest], shares, f"C{positive:d}", where="post", label=legend)
    axes.axvline(detection.median_length, label="half speed", **GUIDE)
    axes.set(xlabel="messages so far", ylabel="share of chats warned", ylim=UNIT)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def _panels(title: str, count: int, width: float = 4) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * count, 4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure, list(figure.subplots(1, count, squeeze=False)[0])
