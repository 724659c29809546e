"""The user's consent, and every release that this installation has made."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from heedful.learning.task import Update
from heedful.privacy.plans import Plan, WholeDevice, plan_from_dict, plan_to_dict
from heedful.state import StateError
from heedful.state.database import Damaged, Database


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
    """One row with a checksum, there from the start: damage cannot pass for an unspent budget."""

    def __init__(self, path: Path, new: bool) -> None:
        self._database, empty = Database(path), _dump(Account())
        schema = (
            "CREATE TABLE ledger (account TEXT NOT NULL, checksum TEXT NOT NULL)",
            f"INSERT INTO ledger VALUES ('{empty}', '{_checksum(empty)}')",
        )
        with suppress(Damaged):
            self._database.prepare(schema if new else ())

    def read(self) -> Account:
        with suppress(Damaged):
            rows = self._database.query("SELECT account, checksum FROM ledger")
            if len(rows) == 1 and _checksum(str(rows[0][0])) == rows[0][1]:
                return _restore(rows[0][0])
        return Account(damaged=True)

    @contextmanager
    def change(self) -> Iterator[Account]:
        """No other thread or process comes between reading the account and committing it."""
        with self._database.transaction():
            if (account := self.read()).damaged:
                raise StateError("the privacy ledger is damaged, so its budget counts as spent")
            yield account
            text = _dump(account)
            self._database.query(
                "UPDATE ledger SET account = ?, checksum = ?", text, _checksum(text)
            )

    def close(self) -> None:
        self._database.close()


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


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
