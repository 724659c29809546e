"""Whether a round's head may be released."""

from heedful.bundle import Bundle
from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.sharing.quality import Exam, Quality

# How far a head may fall short of the bundle's own on the operator's data.
VALIDATION_SLACK = Quality(auc=0.0, recall=0.02, false_alarms=0.02)


class Gate:
    """The operator's validation data, if there is any, and the test that phones will run."""

    def __init__(self, bundle: Bundle, head: str, validation: Rows | None = None) -> None:
        self._exams = {"public examples": Exam.public(bundle, head)}
        if validation is not None:
            strict = Exam(bundle, head, *validation, VALIDATION_SLACK)
            self._exams = {"validation data": strict, **self._exams}
        self.data, self.exam = next(iter(self._exams.items()))  # the one that is reported

    def fault(self, weights: Floats) -> str | None:
        for data, exam in self._exams.items():
            if fault := exam.fault(weights):
                return f"on the {data}, {fault}"
        return None
