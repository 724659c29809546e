"""Whether feedback on warnings improves the bullying head, on CONDA's matches."""

import copy
import functools
from collections.abc import Iterator, Sequence

import numpy as np
from quality_conda import MEDIAN

from heedful import Detector
from heedful.learning.rows import Rows
from heedful_export.data import suites
from heedful_export.data.rows import Chat
from heedful_export.evaluation.bootstrap import bootstrap
from heedful_export.evaluation.chats import Detection, Outcome, replay, warned_at
from heedful_research.simulation.fleet import run_fleet
from heedful_server.rounds import Training

KIND, DEVICES, ROUNDS = "bullying", 10_000, 20
SHOWN = {"recall": "Recall", "false_alarm_rate": "False warnings"}
COMPARED = {"auc": "AUC", "f1": "F1", "f_latency": "F-latency"}


class Trial:
    """A head on pairs of a positive and a negative match, through the real vote and threshold."""

    def __init__(self, detector: Detector, weights, matches: Sequence[Chat]) -> None:
        model, vote = copy.copy(detector.model), detector.settings.vote
        model.use(model.heads | {KIND: weights})
        phone, levels, outcomes = Detector(model, detector.settings), [], []
        for match in matches:
            results = replay(phone, match.messages)
            risks, senders = [r.risks[KIND] for r in results], [m.sender for m in match.messages]
            levels.append(max(vote.levels(risks, senders)))
            warnings = warned_at(results, KIND)
            outcomes.append(Outcome(match.labels[KIND], len(results), warnings, (bool(warnings),)))
        self._detection = Detection(outcomes, MEDIAN)
        self._wins = (1 + np.sign(np.subtract.outer(levels[::2], levels[1::2]))) / 2

    def figures(self, pairs: np.ndarray | None = None) -> dict[str, float]:
        pairs = np.ones(len(self._wins), int) if pairs is None else pairs
        auc = pairs @ self._wins @ pairs / pairs.sum() ** 2
        return {"auc": auc, **self._detection.figures(pairs.repeat(2))}


def answers(detector: Detector, match: Chat, reports: bool = False) -> Rows:
    """What a device holds after its user has judged each warning, and reported a missed match."""
    chat = detector.conversation("match")
    warnings = [warning for message in match.messages for warning in chat.add(message).warnings]
    for warning in (ours := [warning for warning in warnings if warning.kind == KIND]):
        chat.warning_feedback(warning, right=match.labels[KIND])
    if reports and match.labels[KIND] and not ours:
        chat.report(kind=KIND)
    rows = detector.device.rows(KIND)
    detector.forget()
    return rows


def fleet_head(training: Training, held: list[Rows], each: int, seed: int, relabel=None):
    """`relabel` takes the true answer on each match that warned, and gives a control's."""
    chance = np.random.default_rng(seed)
    if relabel:
        warned = [rows for rows in held if len(rows.labels)]
        given = relabel(chance, [rows.labels[0] for rows in warned])
        false = [Rows(x, np.full_like(y, to)) for (x, y), to in zip(warned, given, strict=True)]
        held = false + [rows for rows in held if not len(rows.labels)]
    hands = chance.integers(len(held), size=(DEVICES, each))

    def rows(device: int) -> Rows:
        return Rows(*map(np.concatenate, zip(*(held[at] for at in hands[device]), strict=True)))

    return [*run_fleet(training, rows, DEVICES, ROUNDS, seed)][-1]


def shifted(detector: Detector, test: Sequence[Chat], recall: float) -> Trial:
    """The bundle's head with only its bias moved, by the least that reaches `recall` on `test`."""
    start, low, high = detector.model.heads[KIND], -1.0, 4.0
    bias = np.eye(len(start), dtype=np.float32)[-1]
    while high - low > 0.05:
        middle = (low + high) / 2
        enough = Trial(detector, start + middle * bias, test).figures()["recall"] >= recall
        low, high = (low, middle) if enough else (middle, high)
    return Trial(detector, start + high * bias, test)


def mean(trials: Sequence[Trial], pairs: np.ndarray | None = None) -> dict[str, float]:
    runs = [trial.figures(pairs) for trial in trials]
    return {name: sum(run[name] for run in runs) / len(runs) for name in SHOWN | COMPARED}


def line(trials: Sequence[Trial], before: Trial, pairs: int) -> list:
    """Means over the seeds, and the 95% interval of each change, over resampled pairs."""

    def changes(counts: np.ndarray) -> dict[str, float]:
        new, old = mean(trials, counts), before.figures(counts)
        return {name: new[name] - old[name] for name in COMPARED}

    means, found = mean(trials), bootstrap(changes, pairs)
    spans = (f"{means[n]:.3f} ({found[n].low:+.3f} to {found[n].high:+.3f})" for n in COMPARED)
    worst = min(trial.figures()["f1"] for trial in trials)
    return [*(means[name] for name in SHOWN), *spans, worst]


def feedback(detector: Detector, seeds: int, sides: Sequence[list[Chat]] = ()) -> Iterator[tuple]:
    """Devices hold matches with even ids. The odd ones test, in pairs of the same length."""
    model = copy.copy(detector.model)
    model.read = functools.cache(detector.model.read)
    detector, training = Detector(model, detector.settings), Training(model.bundle, KIND)
    matches = suites.conda_matches()
    known, new = sides or ([m for m in matches if int(m.name[-1]) % 2 == odd] for odd in (0, 1))
    test = suites.match_lengths(new)
    before, pairs = Trial(detector, training.start, test), len(test) // 2
    held, reported = ([answers(detector, m, reports) for m in known] for reports in (False, True))

    def fleets(held: list[Rows], each: int, relabel=None) -> list[Trial]:
        heads = (fleet_head(training, held, each, seed, relabel) for seed in range(seeds))
        return [Trial(detector, head, test) for head in heads]

    yield f"On {len(test)} matches", *(SHOWN | COMPARED).values(), "F1, worst seed"
    yield "No feedback", *mean([before]).values(), ""
    for name, trials in {
        "Feedback, one match a device": fleets(held, 1),
        "Feedback, four matches a device": (four := fleets(held, 4)),
        "The same, and missed matches reported": fleets(reported, 4),
        "Control: the bias alone": [shifted(detector, test, mean(four)["recall"])],
        "Control: answers shuffled": fleets(held, 4, lambda chance, y: chance.permutation(y)),
        "Control: answers by a coin": fleets(held, 4, lambda c, y: c.integers(2, size=len(y))),
    }.items():
        yield name, *line(trials, before, pairs)
