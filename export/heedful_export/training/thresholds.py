"""Thresholds that keep false warnings on harmless chats under a stated rate."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from heedful.heads import Heads, sigmoid
from heedful.model import Model
from heedful.signals import URGENT
from heedful.vote import Vote
from heedful_export.training.chats import window_features
from heedful_export.training.compose import Turn

Thresholds = dict[str, dict[str, float]]  # by preset, then by kind of warning or urgent signal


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
_MARGIN = 0.75  # of the rate is aimed at, since the estimate can be low
_KIND_SHARE = 3  # times an urgent signal's share of the false warnings: the vote does most work
_LEAST_SCALE = 0.1  # for chats that all score alike


def settle(
    model: Model, quiet: Mapping[str, Sequence[Sequence[Turn]]], rate: float, kept: Collection[str]
) -> Thresholds:
    """Thresholds that hold `rate` on each named set of chats. The `kept` stay the bundle's own."""
    levels = {name: [warning_levels(model, turns) for turns in quiet[name]] for name in quiet}
    chosen, presets = [choose(chats, rate) for chats in levels.values()], {}
    for preset, names in chosen[0].items():
        old = model.manifest.thresholds.get(preset, {})
        presets[preset] = {name: max(each[preset][name] for each in chosen) for name in names}
        presets[preset] |= {name: old[name] for name in kept if name in old}
    balanced = presets["balanced"]
    print("Thresholds:", ", ".join(f"{name} {level}" for name, level in balanced.items()))
    for title, chats in levels.items():
        warned = sum(any(chat[name] >= balanced[name] for name in chat) for chat in chats)
        print(f"They warn in {warned} of {len(chats)} {title}.")
    return presets


def warning_levels(model: Model, turns: Sequence[Turn]) -> dict[str, float]:
    """For each kind and urgent signal, the highest threshold at which this chat still warns."""
    signals, heads = model.manifest.signals, model.window_heads
    levels = dict(zip(heads.names, voted_levels(model, turns, heads, heads.names), strict=True))
    received = [turn.reading.signals for turn in turns if turn.sender is not None]
    for name in (s for s, kind in URGENT.items() if s in signals and kind in heads.names):
        column = signals.index(name)
        levels[name] = max((float(scores[column]) for scores in received), default=0)
    return levels


def voted_levels(
    model: Model, turns: Sequence[Turn], heads: Heads, kinds: Sequence[str]
) -> list[float]:
    """For each of `heads`, the highest threshold at which its vote passes in this chat."""
    vote = Vote(model.manifest.skepticism, model.manifest.span)
    received = [at for at, turn in enumerate(turns) if turn.sender is not None]
    senders = [turns[at].sender for at in received]
    risks = [sigmoid(heads.logits(f)).tolist() for f in window_features(model, turns, received)]
    return [
        max(vote.levels((row[at] for row in risks), senders, room=kind == "bullying"), default=0.0)
        for at, kind in enumerate(kinds)
    ]


def choose(harmless: Sequence[dict[str, float]], rate: float) -> Thresholds:
    """Each preset's thresholds, from the `warning_levels` of harmless chats."""
    levels = {name: [chat[name] for chat in harmless] for name in harmless[0]}
    return {name: _share_out(levels, rate * p.rate, p) for name, p in PRESETS.items()}


def _share_out(levels: dict[str, list[float]], rate: float, preset: Preset) -> dict[str, float]:
    """Each threshold gets a share of `rate`. What one at its floor leaves goes to the others."""
    tails = {name: _Tail.of(column, rate) for name, column in levels.items()}
    floors = {n: preset.least_urgent if n in URGENT else preset.least_risk for n in levels}
    shares = {name: 1 if name in URGENT else _KIND_SHARE for name in levels}
    chosen, left = dict(floors), _MARGIN * rate
    for name in sorted(levels, key=lambda n: tails[n].rate_above(floors[n]) / shares[n]):
        allowed = left * shares[name] / sum(shares.values())
        # Past the highest harmless chat the tail is a guess, for which real warnings would be lost.
        level = min(tails[name].level_for(allowed), max(levels[name]) + 1e-3, _CEILING)
        chosen[name] = max(round(level, 4), floors[name])
        left -= min(allowed, tails[name].rate_above(floors[name]))
        del shares[name]
    return chosen


class _Tail(NamedTuple):
    """An exponential fitted to the highest logits.

    A rate of 1% rests on a handful of chats. Thresholds set just above those few would jump from
    one build to the next, and each would be passed by more new chats than it seemed to allow.
    """

    start: float
    scale: float
    share: float  # of chats above `start`

    @classmethod
    def of(cls, levels: Sequence[float], rate: float) -> "_Tail":
        logits = np.sort(logit(np.clip(levels, 1e-6, 1 - 1e-6)))[::-1]
        count = math.ceil(max(math.sqrt(len(logits)), rate * len(logits)))
        start = logits[: count + 1][-1]
        scale = max(logits[:count].mean() - start, _LEAST_SCALE)
        return cls(float(start), float(scale), min(count / (len(logits) + 1), 1))

    def rate_above(self, level: float) -> float:
        return self.share * math.exp((self.start - logit(level)) / self.scale)

    def level_for(self, rate: float) -> float:
        return float(expit(self.start + self.scale * math.log(self.share / rate)))
