"""The test that a new head must pass, on the server and again on the phone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heedful.bundle import Bundle
from heedful.errors import InputError
from heedful.heads import Floats, sigmoid
from heedful.signals import SEEN


@dataclass(frozen=True)
class Quality:
    auc: float
    recall: float
    false_alarms: float  # the share of negative examples that are flagged

    @classmethod
    def of(cls, logits: Floats, positive: NDArray[np.bool_], threshold: float) -> "Quality":
        positives, negatives = logits[positive], np.sort(logits[~positive])
        below = np.searchsorted(negatives, positives, "left")
        at_most = np.searchsorted(negatives, positives, "right")
        return cls(
            auc=float(np.mean(below + at_most) / (2 * len(negatives))),
            recall=float(np.mean(sigmoid(positives) >= threshold)),
            false_alarms=float(np.mean(sigmoid(negatives) >= threshold)),
        )


# How far a head may fall short of the bundle's own. That head was trained on data like the public
# examples, so a head that suits a real community better is expected to lose a little on them.
PUBLIC_SLACK = Quality(auc=0.08, recall=0.15, false_alarms=0.10)


class Exam:
    """Labelled examples. The baseline is the bundle's own head, so losses cannot add up."""

    def __init__(
        self, bundle: Bundle, head: str, features: Floats, labels: Floats, slack: Quality
    ) -> None:
        self._features, self._positive, self._slack = features, labels > 0.5, slack
        if self._positive.all() or not self._positive.any():
            raise InputError(f"there are no examples of both labels to test {head!r} on")
        self.threshold = bundle.manifest.thresholds.get("balanced", {}).get(head, SEEN)
        self.baseline = self.measure(bundle.heads()[head])

    @classmethod
    def public(cls, bundle: Bundle, head: str) -> "Exam":
        return cls(bundle, head, *bundle.warmup(head), PUBLIC_SLACK)

    def measure(self, weights: Floats) -> Quality:
        logits = self._features @ weights[:-1] + weights[-1]
        return Quality.of(logits, self._positive, self.threshold)

    def fault(self, weights: Floats) -> str | None:
        """Why these weights fail, if they do."""
        if weights.shape != (self._features.shape[1] + 1,) or not (abs(weights) < 1e6).all():
            return "its weights have the wrong shape, or are huge or not finite"
        return shortfall(self.baseline, self.measure(weights), self._slack)


def shortfall(old: Quality, new: Quality, slack: Quality) -> str | None:
    # AUC alone is not enough: shifting the bias silences a head and leaves its AUC as it was.
    if new.auc < old.auc - slack.auc:
        return f"AUC falls from {old.auc:.3f} to {new.auc:.3f}"
    if new.recall < old.recall - slack.recall:
        return f"recall falls from {old.recall:.3f} to {new.recall:.3f}"
    if new.false_alarms > old.false_alarms + slack.false_alarms:
        return f"false alarms rise from {old.false_alarms:.3f} to {new.false_alarms:.3f}"
    return None
