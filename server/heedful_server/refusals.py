"""Why a request is refused, and how often each reason has come up."""

import threading
from collections import Counter

from sqlalchemy import Engine

from heedful_server.database import insert
from heedful_server.database.tables import refusals

STATUS = {
    "request": 400,
    "token": 401,
    "login": 401,
    "revoked": 403,
    "bundle": 404,
    "round": 409,
    "waiting": 409,
    "size": 413,
    "shape": 422,
    "finite": 422,
    "norm": 422,
    "range": 422,
    "flood": 429,
    "unavailable": 503,
}


class Refused(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Tally:
    """Counts in memory and writes behind, so that a flood costs the database nothing."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, reason: str) -> None:
        with self._lock:
            self._counts[reason] += 1

    def flush(self, engine: Engine) -> None:
        with self._lock:
            counts, self._counts = self._counts, Counter()
        if counts:
            new = insert(engine.dialect.name, refusals)
            total = {"total": refusals.c.total + new.excluded.total}
            rows = [{"reason": reason, "total": n} for reason, n in sorted(counts.items())]
            with engine.begin() as connection:
                connection.execute(
                    new.on_conflict_do_update(index_elements=["reason"], set_=total), rows
                )
