"""The user's consent, and every release that this installation has made."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from heedful.learning.task import Update
from heedful.privacy.plans import Plan, WholeDevice, plan_from_dict, plan_to_dict
from heedful.state import StateError
from heedful.state.formats import LEDGER
from heedful.state.mending import copies, is_sound
from heedful.state.mirror import Mirror

T = TypeVar("T")


@dataclass
class Account:
    opted_in: bool = False
    plan: Plan = field(default_factory=WholeDevice)
    days: tuple[float, ...] = ()  # the range from which `release_at` was drawn
    release_at: float | None = None
    releases: list[Plan] = field(default_factory=list)
    latest: Update | None = None
    pending: bool = False  # `latest` has not been acknowledged
    damaged: bool = False  # counts as spent, for good


class Ledger:
    """One row, there from the start: damage cannot pass for an unspent budget."""

    def __init__(self, path: Path, new: bool) -> None:
        new = new and all(is_sound(copy, LEDGER) for copy in copies(path))
        self._database = Mirror(path, LEDGER)
        if new:
            self._database.atomically(self._begin)

    def read(self) -> Account:
        rows = self._database.rows("ledger", "1")
        return _restore(rows[0][0]) if len(rows) == 1 else Account(damaged=True)

    def change(self, edit: Callable[[Account], T]) -> T:
        """No other thread or process comes between reading the account and committing it."""

        def commit() -> T:
            if (account := self.read()).damaged:
                raise StateError("the privacy ledger is damaged, so its budget counts as spent")
            before, result = _dump(account), edit(account)
            if (after := _dump(account)) != before:
                self._database.erase("ledger")
                self._database.put("ledger", after)
            return result

        return self._database.atomically(commit)

    def close(self) -> None:
        self._database.close()

    def _begin(self) -> None:
        if not self._database.rows("ledger", "1"):  # another process may have been first
            self._database.put("ledger", _dump(Account()))


def _dump(account: Account) -> str:
    latest = account.latest
    fields = vars(account) | {
        "plan": plan_to_dict(account.plan),
        "releases": [[plan_to_dict(plan), n] for plan, n in Counter(account.releases).items()],
        "latest": latest and vars(latest) | {"payload": latest.payload.hex()},
    }
    return json.dumps(fields)


def _restore(text: str) -> Account:
    fields = json.loads(text)
    latest = fields["latest"]
    fields["plan"], fields["days"] = plan_from_dict(fields["plan"]), tuple(fields["days"])
    fields["releases"] = [p for plan, n in fields["releases"] for p in [plan_from_dict(plan)] * n]
    fields["latest"] = latest and Update(**latest | {"payload": bytes.fromhex(latest["payload"])})
    return Account(**fields)
