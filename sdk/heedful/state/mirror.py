"""Rows with checksums, committed to two files as one, so that damage to either loses nothing."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from heedful.state import StateError
from heedful.state.database import Damaged, Database, Row, checksum, is_intact
from heedful.state.formats import Formats, migrate
from heedful.state.mending import open_both

T = TypeVar("T")


class Mirror:
    """Safe to use from many threads and processes. With no path, it is one copy in memory."""

    def __init__(self, path: Path | None, formats: Formats) -> None:
        self._path, self._formats, self._lock = path, formats, threading.RLock()
        self._copies = ("main", "spare") if path else ("main",)
        self._database = open_both(path, formats) if path else Database(None)
        if path is None:
            migrate(self._database, formats)
        self.is_open, self._damaged, self._in_transaction = True, False, False

    def query(self, statement: str, *values: object) -> list[Row]:
        """For reading names, counts and the like. Their checksums are not looked at."""
        return self._attempt(lambda: self._database.query(statement, *values))

    def rows(self, table: str, selection: str, *values: object) -> list[Row]:
        """Whole rows, as they were put. `selection` is what follows WHERE."""

        def read() -> list[Row]:
            rows = self._database.query(f"SELECT * FROM {table} WHERE {selection}", *values)
            if not all(map(is_intact, rows)):
                raise Damaged(self._path)
            return [row[:-1] for row in rows]

        return self._attempt(read)

    def put(self, table: str, *values: object) -> None:
        """Add a row, in the place of any with the same key."""
        row = *values, checksum(*values)
        self._write(f"REPLACE INTO {{0}}.{table} VALUES ({', '.join('?' * len(row))})", row)

    def erase(self, table: str, selection: str = "1", *values: object) -> None:
        chosen = f"SELECT rowid FROM {{0}}.{table} WHERE {selection}"
        self._write(f"DELETE FROM {{0}}.{table} WHERE rowid IN ({chosen})", values)

    def atomically(self, work: Callable[[], T]) -> T:
        """`work` as one transaction, which any inside it are part of. It may be run twice."""

        def commit() -> T:
            if self._in_transaction:
                return work()
            try:
                self._in_transaction = True
                with self._database.transaction():
                    return work()
            finally:
                self._in_transaction = False

        return self._attempt(commit)

    def close(self) -> None:
        with self._lock:
            self.is_open = False
            self._database.close()

    def _write(self, statement: str, values: Row) -> None:
        def write() -> None:
            changed = set()
            for copy in self._copies:
                self._database.query(statement.format(copy), *values)
                changed.update(self._database.query("SELECT changes()"))
            if len(changed) > 1:
                raise Damaged(self._path)

        self.atomically(write)

    def _attempt(self, work: Callable[[], T]) -> T:
        """If `work` meets damage, mend that and try again."""
        with self._lock:
            if not self.is_open:
                raise StateError("this detector is closed: load it again")
            if self._in_transaction or self._path is None:
                return work()
            if not self._damaged:
                with suppress(Damaged):
                    return work()
            self._damaged = True  # for as long as it cannot be opened again
            self._database.close()
            self._database, self._damaged = open_both(self._path, self._formats), False
            return work()
