"""One SQLite file that only its owner can read, and in which deleting really erases."""

import errno
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from heedful.state import StateError, Unavailable

FORMAT = 1
LOCK_SECONDS = 2.0
# A write-ahead log would keep erased pages, so the journal stays the default one.
_SETTINGS = ("secure_delete = ON", "synchronous = EXTRA", "temp_store = MEMORY")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Damaged(StateError):
    """The file is not a readable database."""


class Database:
    """Safe to use from many threads and processes. With no path, it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.is_open, self._lock = path, True, threading.RLock()
        with self._explained():
            if path is not None:
                path.touch(0o600)
                path.chmod(0o600)  # SQLite gives its journal the same mode
            self._connection = sqlite3.connect(
                path or ":memory:",
                timeout=LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        # One damaged byte then spoils one value, and not every query that meets it.
        self._connection.text_factory = lambda stored: stored.decode(errors="replace")

    def prepare(self, schema: Sequence[str]) -> None:
        """Create the tables in a new file, and refuse a file from a later release."""
        for setting in _SETTINGS:
            self.query(f"PRAGMA {setting}")
        if schema and self._format() == 0:
            self.query("PRAGMA auto_vacuum = FULL")
            with self.transaction():
                if self._format() == 0:  # another process may have been first
                    for statement in (*schema, f"PRAGMA user_version = {FORMAT}"):
                        self.query(statement)
        if (found := self._format()) > FORMAT:
            raise StateError(
                f"{self.path} has format {found}, and this heedful reads up to {FORMAT}: "
                "upgrade heedful"
            )

    def query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, on the disk when it ends, and with every other writer kept out."""
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        with self._lock:
            self.is_open = False
            self._connection.close()

    def _format(self) -> int:
        return self.query("PRAGMA user_version")[0][0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise StateError("this detector is closed: load it again") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError, OSError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in _DAMAGE and not isinstance(error, OSError):
                raise Damaged(f"{self.path} is damaged: load the detector again") from error
            raise unusable(self.path, error, passing=code in _PASSING) from error


def unusable(path: Path | None, error: Exception, passing: bool = False) -> StateError:
    passing |= getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if passing:
        fix = "free some space, or close the program that holds it"
        return Unavailable(f"cannot use {path} ({error}): {fix}")
    return StateError(
        f"cannot use {path} ({error}): check its permissions, or pass another state_dir"
    )
