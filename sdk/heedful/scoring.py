"""The shared heads with the user's corrections on top, and what no correction may silence.

A window tracks each personal signal twice, as this user sees it and as the shared head does. So
the grooming risk, and everything that shared heads learn from, never depend on a correction.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from heedful.heads import Floats, Heads, sigmoid
from heedful.manifest import Manifest
from heedful.signals import SEEN
from heedful.window import BLOCKS, Window, feature_count

if TYPE_CHECKING:
    from heedful.learning.personal import Correction

# A child being groomed often trusts the sender, so no other head follows the user's answers.
PERSONAL = ("abuse", "insult", "hate", "bullying")
# Where one of these is seen, corrections can only raise a score.
GRAVE = ("threat", "self_harm_urging", "sexual", "blackmail")
_SEEN_LOGIT = math.log(SEEN / (1 - SEEN))


class Scoring:
    def __init__(
        self,
        manifest: Manifest,
        heads: Mapping[str, Floats],
        for_messages: "Correction | None" = None,
        for_windows: "Correction | None" = None,
    ) -> None:
        signals = manifest.signals
        twins = {f"shared {name}": name for name in signals if name in PERSONAL}
        self.columns = (*signals, *twins)
        self.kinds = tuple(name for name in heads if name not in signals)
        self._for_messages, self._for_windows = for_messages, for_windows
        self._corrected = bool(for_messages or for_windows)
        self._personal = [signals.index(name) for name in twins.values()]
        self._grave = [signals.index(name) for name in GRAVE if name in signals]
        doubled = {**heads, **{twin: heads[name] for twin, name in twins.items()}}
        self._messages = Heads(doubled, self.columns, manifest.dimension)

        own_view, shared_view = np.arange(len(signals)), np.arange(len(signals))
        shared_view[self._personal] = range(len(signals), len(self.columns))
        if manifest.window_features == "joined":
            width = manifest.dimension
            own_view = self._shared_view = np.arange(width)
        else:
            width = feature_count(self.columns)
            own_view, self._shared_view = self._spread(own_view), self._spread(shared_view)
        plain = {kind: _widen(heads[kind], self._shared_view, width) for kind in self.kinds}
        own = {k: _widen(heads[k], own_view, width) for k in self.kinds if k in PERSONAL}
        self._plain = Heads(plain, self.kinds, width)
        self._windows = Heads(plain | own, self.kinds, width) if for_messages else self._plain

    def signals(self, features: Floats) -> Floats:
        """For each of `columns`, its highest probability over a message's pieces."""
        if len(features) == 1 and not self._for_messages:  # the usual case, with no broadcasting
            return sigmoid(self._messages.logits(features[0]))
        logits = self._messages.logits(features)
        if correction := self._for_messages:
            shifts = correction.shifts(features)
            if logits.take(self._grave, 1).max(initial=-1) >= _SEEN_LOGIT:
                shifts = np.maximum(shifts, 0)
            logits[:, [self.columns.index(head) for head in correction.heads]] += shifts
        return sigmoid(logits.max(axis=0))

    def risks(self, features: Floats, sender: Window) -> dict[str, float]:
        logits = self._windows.logits(features)
        if correction := self._for_windows:
            shifts = correction.shifts(self.shared_features(features))
            logits[[self.kinds.index(head) for head in correction.heads]] += shifts
        if self._corrected and sender.strengths.take(self._grave, 1).max(initial=0) >= SEEN**2:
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
