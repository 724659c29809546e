"""Checks on numbers that may come from the other side of the network."""

from heedful.errors import InputError

MAX_EPSILON = 30


class Refusal(InputError):
    """An update that no honest device sends. `reason` is shape, finite, norm or range."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def check_range(name: str, value: object, low: float, high: float, whole: bool = False) -> None:
    number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
    if not (number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} from {low:g} to {high:g}, got {value!r:.40}")
