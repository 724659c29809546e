"""One SQLite connection, to files that only their owner can read and where deleting erases."""

import errno
import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from heedful.state import StateError, Unavailable

Row = tuple[Any, ...]

LOCK_SECONDS = 2.0
# A write-ahead log would keep erased pages, and cannot commit two files as one.
_SETTINGS = ("secure_delete = ON", "synchronous = EXTRA")
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_DAMAGE = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_READONLY,  # the file was deleted or replaced, or its header forbids writing
)


class Damaged(StateError):
    def __init__(self, path: Path | None) -> None:
        super().__init__(f"{path} is damaged: load the detector again")


class Database:
    """With no path, it lives in memory. Its owner keeps threads apart."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with explained(self.path):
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
        self._connection.create_function("checksum", -1, checksum)

    def configure(self, schema: str = "main") -> None:
        self.query("PRAGMA temp_store = MEMORY")
        for setting in _SETTINGS:
            self.query(f"PRAGMA {schema}.{setting}")

    def query(self, statement: str, *values: object) -> list[Row]:
        with explained(self.path):
            return self._connection.execute(statement, values).fetchall()

    def tables(self) -> list[str]:
        return [row[0] for row in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, on the disk when it ends, and with every other writer kept out."""
        with explained(self.path), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._connection.close()


def checksum(*values: object) -> str:
    """Every table's last column, of the others. A number counts the same whatever its type."""
    spelled = (float(value) if isinstance(value, int) else value for value in values)
    parts = (value if isinstance(value, bytes) else str(value).encode() for value in spelled)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def is_intact(row: Row) -> bool:
    return checksum(*row[:-1]) == row[-1]


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """Turn what SQLite and the file system raise into a `StateError` of the right kind."""
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError, OSError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        cause = f"cannot use {path} ({error})"
        if code & 0xFF in _PASSING or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            fix = "free some space, or close the program that holds it"
            raise Unavailable(f"{cause}: {fix}") from error
        denied = isinstance(error, OSError) or code == sqlite3.SQLITE_READONLY_DIRECTORY
        if denied or code & 0xFF not in _DAMAGE:
            fix = "check its permissions, or pass another state_dir"
            raise StateError(f"{cause}: {fix}") from error
        raise Damaged(path) from error
