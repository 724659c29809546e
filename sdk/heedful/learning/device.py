"""The device as a member of a fleet: consent, answering a round, and taking released heads."""

import time
from dataclasses import replace
from datetime import date
from functools import lru_cache

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.learning.learner import Learner
from heedful.learning.rows import Rows
from heedful.learning.space import Space
from heedful.learning.task import Task, Update
from heedful.learning.update import make_update
from heedful.privacy.ledger import Account, Ledger
from heedful.privacy.limits import check_range
from heedful.privacy.plans import Plan
from heedful.privacy.randomness import SYSTEM
from heedful.privacy.status import Preview, PrivacyStatus
from heedful.state import StateError

TICK = 0.05  # seconds. Work on private rows is padded to this, so that its length tells nothing

_space = lru_cache(maxsize=4)(Space.for_rounds)


class Device:
    def __init__(self, learner: Learner) -> None:
        self._learner, self.notes = learner, learner.notes
        self.bundle, self.bundle_id = learner.model.bundle, learner.bundle_id
        self.install = learner.install

    def head(self, name: str) -> Floats:
        """The shared head in use, never the user's own version of it."""
        return self._learner.model.heads[name].copy()

    def version(self, name: str) -> int:
        return self._learner.versions.get(name, 0)

    def rows(self, head: str) -> Rows:
        """What an update for `head` is computed from. Guard it like text."""
        return self._learner.feedback.rows(head, len(self.head(head)) - 1, prefixes=True)

    def opt_in(self, plan: Plan, days: tuple[float, float]) -> None:
        if not isinstance(plan, Plan):
            raise InputError("plan must be a WholeDevice(...) or a DpSgd(...)")
        check_range("the first of days", days[0], 0, 3650)
        check_range("the last of days", days[1], days[0], 3650)
        plan.allows(plan, [])  # refuses a plan that no noise can meet

        def agree(account: Account) -> None:
            account.opted_in, account.plan = True, plan
            if account.days != tuple(days):
                wait = days[0] + (days[1] - days[0]) * float(SYSTEM.uniform(1)[0])
                account.days, account.release_at = tuple(days), time.time() + 86_400 * wait

        self._ledger().change(agree)

    def opt_out(self) -> None:
        def withdraw(account: Account) -> None:
            account.latest = None if account.pending else account.latest
            account.opted_in = account.pending = False

        if self._account().opted_in:
            self._ledger().change(withdraw)

    def status(self, feedback: int = 0) -> PrivacyStatus:
        """This does not count the feedback itself: a server could time that."""
        account = self._account()
        plan, at = account.plan, account.release_at if account.opted_in else None
        spent = plan.epsilon if account.damaged else plan.spent(account.releases)
        return PrivacyStatus(
            opted_in=account.opted_in,
            plan=plan if account.opted_in else None,
            budget=plan.epsilon,
            spent=min(float(spent), plan.epsilon),
            release_date=None if at is None else date.fromtimestamp(at),
            releases=len(account.releases),
            due=_may_answer(account, plan, now=False),
            feedback=feedback,
            damaged=account.damaged,
        )

    def preview(self) -> Preview:
        account, width = self._account(), self.bundle.manifest.dimension + 1
        return Preview.of(account.plan, self.bundle_id, width, account.latest)

    def due(self, now: bool = False) -> bool:
        """Whether to ask for a task. This never depends on what the device holds."""
        account = self._account()
        return _may_answer(account, account.plan, now)

    def pending(self) -> Update | None:
        account = self._account()
        return account.latest if account.pending else None

    def answer(self, task: Task, now: bool = False) -> Update | None:
        """The update to send, already in the ledger. Until it is acknowledged, the same again."""

        def release(account: Account) -> Update | None:
            if account.pending:
                return account.latest
            about = task.bundle, task.round, task.head
            answered = account.latest and Update(*about, account.latest.payload) == account.latest
            if answered or not _may_answer(account, task.plan, now):
                return None
            account.latest, account.pending = Update(*about, self._payload(task)), True
            account.releases.append(task.plan)
            return account.latest

        return self._ledger().change(release) if self._account().opted_in else None

    def acknowledge(self, update: Update) -> None:
        def settle(account: Account) -> None:
            account.pending &= account.latest != update

        self._ledger().change(settle)

    def _payload(self, task: Task) -> bytes:
        if task.bundle != self.bundle_id:
            raise InputError("the task is for another bundle")
        task = replace(task, weights=self._learner.checked(task.head, task.weights))
        space, started = _space(self.bundle, task.head), time.monotonic()
        payload = make_update(task, self.rows(task.head), space, SYSTEM)
        time.sleep(TICK - (time.monotonic() - started) % TICK)
        return payload

    def _account(self) -> Account:
        ledger = self._learner.folder.ledger
        return Account() if ledger is None else ledger.read()

    def _ledger(self) -> Ledger:
        if (ledger := self._learner.folder.ledger) is None:
            raise StateError("sharing needs a ledger: pass state_dir to Detector.load")
        return ledger


def _may_answer(account: Account, asked: Plan, now: bool) -> bool:
    on_time = now or (account.release_at is not None and time.time() >= account.release_at)
    return account.opted_in and on_time and account.plan.allows(asked, account.releases)
