"""The shared heads with the user's corrections on top, and what no correction may silence.

A window tracks each personal signal twice, as this user sees it and as the shared head does. So
the grooming risk, and everything that shared heads learn from, never depend on a correction.
"""

from collections.abc import Mapping

import numpy as np

from heedful.heads import Floats, Heads, sigmoid
from heedful.manifest import Manifest
from heedful.window import BLOCKS, Window, feature_count

# A child being groomed often trusts the sender, so no other head follows the user's answers.
PERSONAL = ("abuse", "insult", "hate", "bullying")
# Where one of these may be present, corrections can only raise a score.
GRAVE = ("threat", "self_harm_urging", "sexual", "blackmail")
POSSIBLE = 0.25


class Scoring:
    def __init__(
        self, manifest: Manifest, shared: Mapping[str, Floats], personal: Mapping[str, Floats]
    ) -> None:
        signals, mine = manifest.signals, {**shared, **personal}
        twins = {f"shared {name}": name for name in signals if name in PERSONAL}
        self.columns = (*signals, *twins)
        self.kinds = tuple(name for name in shared if name not in signals)
        self._corrected = bool(personal)
        self._personal = [signals.index(name) for name in twins.values()]
        self._grave = [signals.index(name) for name in GRAVE if name in signals]
        heads = mine | {twin: shared[name] for twin, name in twins.items()}
        self._messages = Heads(heads, self.columns, manifest.dimension)

        own_view, shared_view = np.arange(len(signals)), np.arange(len(signals))
        shared_view[self._personal] = range(len(signals), len(self.columns))
        if manifest.window_features == "joined":
            width = manifest.dimension
            own_view = self._shared_view = np.arange(width)
        else:
            width = feature_count(self.columns)
            own_view, self._shared_view = self._spread(own_view), self._spread(shared_view)
        plain = {kind: _widen(shared[kind], self._shared_view, width) for kind in self.kinds}
        own = {k: _widen(mine[k], own_view, width) for k in self.kinds if k in PERSONAL}
        self._plain = Heads(plain, self.kinds, width)
        self._windows = Heads(plain | own, self.kinds, width)

    def signals(self, features: Floats) -> Floats:
        """For each of `columns`, its highest probability over a message's pieces."""
        logits = self._messages.logits(features)
        scores = sigmoid(logits[0] if len(logits) == 1 else logits.max(axis=0))
        if self._corrected:
            listed = scores.tolist()
            if any(listed[column] >= POSSIBLE for column in self._grave):
                twins = scores[len(scores) - len(self._personal) :]
                scores[self._personal] = np.maximum(scores[self._personal], twins)
        return scores

    def risks(self, features: Floats, sender: Window) -> dict[str, float]:
        logits = self._windows.logits(features)
        if self._corrected and sender.strengths.take(self._grave, 1).max(initial=0) >= POSSIBLE**2:
            logits = np.maximum(logits, self._plain.logits(features))
        return dict(zip(self.kinds, sigmoid(logits).tolist(), strict=True))

    def shared_features(self, features: Floats) -> Floats:
        """A window's features as the bundle lays them out, untouched by corrections."""
        return features[self._shared_view]

    def _spread(self, columns: np.ndarray) -> np.ndarray:
        """Where these columns stand in each block of a window's features, then what follows."""
        starts = np.arange(len(BLOCKS)) * len(self.columns)
        rest = np.arange(len(BLOCKS) * len(self.columns), feature_count(self.columns))
        return np.concatenate([np.add.outer(starts, columns).ravel(), rest])


def _widen(head: Floats, view: np.ndarray, width: int) -> Floats:
    wide = np.zeros(width + 1, np.float32)
    wide[[*view, width]] = head
    return wide
