"""Thresholds that keep false warnings on harmless chats under a stated rate."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from heedful.heads import sigmoid
from heedful.model import Model
from heedful.signals import URGENT
from heedful.vote import Vote
from heedful_export.training.chats import window_features
from heedful_export.training.compose import Turn


class Preset(NamedTuple):
    rate: float  # times the recipe's rate
    least_risk: float  # however quiet the harmless chats are, thresholds go no lower
    least_urgent: float


PRESETS = {
    "low": Preset(0.5, 0.85, 0.95),
    "balanced": Preset(1.0, 0.5, 0.85),
    "high": Preset(4.0, 0.3, 0.7),
}
_CEILING = 0.999  # a few chats that count as harmless are not, and must not silence a warning
_CONFIDENCE = 0.75  # that the rate holds on other chats of the same sort


def warning_levels(model: Model, turns: Sequence[Turn]) -> dict[str, float]:
    """For each kind and urgent signal, the highest threshold at which this chat still warns."""
    manifest, heads = model.manifest, model.window_heads
    vote = Vote(manifest.skepticism, manifest.span)
    urgent = [s for s, kind in URGENT.items() if s in manifest.signals and kind in heads.names]
    levels = dict.fromkeys([*heads.names, *urgent], 0.0)
    received = [at for at, turn in enumerate(turns) if turn.sender is not None]
    history: dict[tuple[str, str | None], list[float]] = defaultdict(list)
    for at, features in zip(received, window_features(model, turns, received), strict=True):
        sender, reading, _ = turns[at]
        for kind, risk in zip(heads.names, sigmoid(heads.logits(features)).tolist(), strict=True):
            for voters in (sender, None) if kind == "bullying" else (sender,):  # None: the room
                history[kind, voters].append(risk)
                levels[kind] = max(levels[kind], vote.level(history[kind, voters]))
        for name in urgent:
            levels[name] = max(levels[name], float(reading.signals[manifest.signals.index(name)]))
    return levels


def choose(harmless: Sequence[dict[str, float]], rate: float) -> dict[str, dict[str, float]]:
    """Each preset's thresholds, from the `warning_levels` of harmless chats."""
    names = list(harmless[0])
    levels = np.array([[chat[name] for name in names] for chat in harmless])
    descending = -np.sort(-levels, axis=0)
    chosen = {}
    for sensitivity, preset in PRESETS.items():
        allowed = max(0, binom.ppf(1 - _CONFIDENCE, len(levels), min(1, rate * preset.rate)) - 1)
        floors = [preset.least_urgent if name in URGENT else preset.least_risk for name in names]
        # Lower the threshold that is furthest from its floor, one chat at a time, while any can be.
        passed = np.zeros(len(names), int)
        best = _just_above(descending[0], floors)
        movable = set(range(len(names)))
        while movable := {
            c for c in movable if best[c] > floors[c] and passed[c] + 1 < len(levels)
        }:
            column = max(movable, key=lambda c: _odds(best[c]) / _odds(floors[c]))
            passed[column] += 1
            trial = _just_above(descending[passed, range(len(names))], floors)
            if (levels >= trial).any(axis=1).sum() <= allowed:
                best = trial
            else:
                passed[column] -= 1
                movable.remove(column)
        chosen[sensitivity] = dict(zip(names, best.tolist(), strict=True))
    return chosen


def _just_above(levels: np.ndarray, floors: Sequence[float]) -> np.ndarray:
    return np.clip(np.round(levels + 1e-4, 4), floors, _CEILING)


def _odds(probability: float) -> float:
    return probability / (1.0001 - probability)
