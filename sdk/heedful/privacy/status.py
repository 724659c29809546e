"""What a privacy screen shows."""

from dataclasses import dataclass
from datetime import date

from heedful.learning.task import Update
from heedful.privacy.plans import Plan, WholeDevice


@dataclass(frozen=True)
class PrivacyStatus:
    opted_in: bool
    plan: Plan | None  # None while opted out
    budget: float  # ε
    spent: float
    release_date: date | None
    releases: int
    due: bool
    feedback: int  # answers that this device holds. The number never leaves it
    damaged: bool

    @property
    def remaining(self) -> float:
        return self.budget - self.spent


@dataclass(frozen=True)
class Preview:
    """Every field of an update.

    The payload is not drawn ahead of time: choosing whether to send it by its value would leak.
    """

    fields: dict[str, str]
    size: int  # of the payload, in bytes
    update: Update | None  # the one that is waiting, or was sent last

    @classmethod
    def of(cls, plan: Plan, bundle: str, width: int, update: Update | None) -> "Preview":
        if update is not None:
            payload = update.payload
            value = str(payload[0]) if len(payload) == 1 else payload.hex()
            fields = vars(update) | {"round": str(update.round), "payload": value}
            return cls(fields, len(payload), update)
        if isinstance(plan, WholeDevice):
            value = f"one partly random number from 0 to {plan.choices - 1}"
        else:
            value = f"a change to each of the head's weights, such as {width}, with noise added"
        named = "as the server names it"
        fields = {"bundle": bundle, "round": named, "head": named, "payload": value}
        return cls(fields, plan.size(width), None)
