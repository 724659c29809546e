"""Whether a round's head may be released."""

from heedful.bundle import Bundle
from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.sharing.quality import Exam, Quality

# How far a head may fall short of the bundle's own on the operator's data.
VALIDATION_SLACK = Quality(auc=0.0, recall=0.02, false_alarms=0.01)

_SHIFTS = sorted((tenths / 10 for tenths in range(-30, 31)), key=abs)


class Gate:
    """The operator's validation data, if there is any, and the test that phones will run."""

    def __init__(self, bundle: Bundle, head: str, validation: Rows | None = None) -> None:
        self._exams = {"public examples": Exam.public(bundle, head)}
        if validation is not None:
            strict = Exam(bundle, head, *validation, VALIDATION_SLACK)
            self._exams = {"validation data": strict, **self._exams}
        self.data, self.exam = next(iter(self._exams.items()))  # the one that is reported

    def judge(self, weights: Floats, last: Floats) -> tuple[Floats, str | None]:
        """The head to release, with the least shift of its bias that passes; or else its fault.

        Feedback is no fair sample of chat, so an honest round often ranks better but flags too much
        or too little. Holding it back would waste releases that its devices cannot make again.
        """
        for shift in _SHIFTS:
            shifted = weights.copy()
            shifted[-1] += shift
            if not self.fault(shifted):
                return shifted, self._step_back(shifted, last)
        return weights, self.fault(weights)

    def fault(self, weights: Floats) -> str | None:
        for data, exam in self._exams.items():
            if fault := exam.fault(weights):
                return f"on the {data}, {fault}"
        return None

    def _step_back(self, weights: Floats, last: Floats) -> str | None:
        """So that hostile devices cannot wear a gain down. Public examples cannot tell."""
        if self.data == "validation data":
            old, new = self.exam.measure(last).auc, self.exam.measure(weights).auc
            if new < old:
                return f"on the validation data, AUC is {new:.4f}, and the last head's {old:.4f}"
        return None
