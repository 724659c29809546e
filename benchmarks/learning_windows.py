"""Whether feedback on warnings improves the bullying head, on CONDA's matches."""

import copy
import functools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from heedful import Detector
from heedful.learning.rows import Rows
from heedful_export.data import suites
from heedful_export.data.rows import Chat
from heedful_research.simulation.fleet import run_fleet
from heedful_server.rounds import Training

KIND, DEVICES = "bullying", 10_000


def answers(detector: Detector, match: Chat, reports: bool) -> Rows:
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


def quality(detector: Detector, weights, matches: list[Chat]) -> tuple[float, float, float]:
    """A match scores the highest threshold at which some player's vote would pass."""
    model, vote = copy.copy(detector.model), detector.settings.vote
    model.use(model.heads | {KIND: weights})
    trial, levels, warned = Detector(model, detector.settings), [], []
    for match in matches:
        chat, risks, level = trial.conversation(match.name), defaultdict(list), 0.0
        for message in match.messages:
            risk = chat.add(message).risks[KIND]
            for voters in (message.sender, None):
                risks[voters].append(risk)
                level = max(level, vote.level(risks[voters]))
        levels.append(level)
        warned.append(any(warning.kind == KIND for warning in chat.warnings))
    labels, warned = np.array([match.labels[KIND] for match in matches]), np.array(warned)
    return roc_auc_score(labels, levels), warned[labels].mean(), warned[~labels].mean()


def feedback(detector: Detector, seeds: int) -> Iterator[tuple]:
    """Devices hold matches with even ids. The odd ones test, in pairs of the same length."""
    model = copy.copy(detector.model)
    model.read = functools.cache(detector.model.read)
    detector, sides = Detector(model, detector.settings), ([], [])
    for match in suites.conda_matches():
        sides[int(match.name.split()[1]) % 2].append(match)
    test = suites.match_lengths(sides[1])
    yield "Feedback", f"AUC on {len(test)} matches", "Recall", "False warnings"
    yield "None", *quality(detector, model.heads[KIND], test)
    for name, reports in (("On warnings", False), ("On warnings, and reports", True)):
        held = [answers(detector, match, reports) for match in sides[0]]
        training, hands = Training(model.bundle, KIND), held * (DEVICES // len(held) + 1)
        runs = [[*run_fleet(training, hands.__getitem__, DEVICES, 20, s)] for s in range(seeds)]
        yield name, *np.mean([quality(detector, run[-1], test) for run in runs], axis=0)
