"""Fitting the logistic regression that reads a window."""

import random
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from rich.progress import track
from scipy.optimize import minimize

from heedful.heads import Floats, sigmoid
from heedful.manifest import Manifest
from heedful.model import Model
from heedful.signals import CONTACT_RISK, EVIDENCE
from heedful.window import BLOCKS, RANKS
from heedful_export.training.chats import window_features
from heedful_export.training.compose import Turn

_WINDOWS_PER_CHAT = 16  # so that long chats do not outweigh short ones
_PENALTY = 1e-4
# Composed chats are random in all else, so any other weight would only learn how they were made.
_COMPOSED = {"bullying": ("newest", "recent", "total", "room"), "grooming": ("peak",)}

Bound = tuple[float | None, float | None]


def sample_windows(
    model: Model, chats: Sequence[Sequence[Turn]], chance: random.Random
) -> tuple[Floats, Floats]:
    """The features and labels of some labelled windows of each chat."""
    features: list[Floats] = []
    labels: list[bool | None] = []
    for turns in track(chats, "Sampling windows"):
        labelled = [
            at for at, t in enumerate(turns) if t.label is not None and t.sender is not None
        ]
        wanted = sorted(chance.sample(labelled, min(len(labelled), _WINDOWS_PER_CHAT)))
        features += window_features(model, turns, wanted)
        labels += (turns[at].label for at in wanted)
    return np.array(features), np.array(labels, np.float32)


def bounds(manifest: Manifest, kind: str, composed: bool) -> list[Bound]:
    """What each weight may be. The user's own messages can lower a risk, never raise it."""
    if manifest.window_features == "joined":
        return [(None, None)] * manifest.dimension

    def bound(block: str, signal: str) -> Bound:
        if composed:
            return (0, None if block in _COMPOSED[kind] and signal in EVIDENCE[kind] else 0)
        return (None, 0 if block == "own" else None)

    ranks: Bound = (0, None if kind == "grooming" else 0) if composed else (None, None)
    return [bound(block, name) for block in BLOCKS for name in manifest.signals] + [ranks] * RANKS


def signals_read(model: Model, kind: str) -> set[str]:
    """Those that have a weight in the head of `kind`."""
    if model.manifest.window_features == "joined":
        return set()
    blocks, ranks = model.heads[kind][: -1 - RANKS], model.heads[kind][-1 - RANKS : -1]
    weighted = {name for name, w in zip(cycle(model.manifest.signals), blocks) if w}
    return weighted | set(CONTACT_RISK if ranks.any() else ())


def fit(features: Floats, labels: Floats, limits: list[Bound]) -> Floats:
    """Both classes weigh the same. scikit-learn's regression cannot bound its weights."""
    rows = np.column_stack([features, np.ones(len(features))])
    weights = np.where(labels, 0.5 / labels.sum(), 0.5 / (1 - labels).sum())

    def loss(head: np.ndarray) -> tuple[float, np.ndarray]:
        logits, penalised = rows @ head, np.append(head[:-1], 0)
        value = weights @ (np.logaddexp(0, logits) - labels * logits)
        slope = (weights * (sigmoid(logits) - labels)) @ rows
        return value + _PENALTY * penalised @ penalised, slope + 2 * _PENALTY * penalised

    start = np.zeros(rows.shape[1])
    return minimize(loss, start, jac=True, bounds=[*limits, (None, None)]).x.astype(np.float32)
