"""Stored conversations, bounded in age and in size."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from heedful.state.mirror import Mirror
from heedful.state.packed import is_full

_QUIET = -1  # in the column `warned`, for a conversation that holds no evidence either


class Archive:
    """Names are stored as JSON, which can hold any str."""

    def __init__(self, folder: Path, connect: Callable[[], Mirror], days: float) -> None:
        self.folder, self._connect, self._retention = folder, connect, days * 86_400
        self._database: Mirror | None = None

    @property
    def database(self) -> Mirror:
        """Opened when it is first needed, and again after a failure."""
        self._database = self._database or self._connect()
        return self._database

    @property
    def is_closed(self) -> bool:
        return self._database is not None and not self._database.is_open

    def names(self, selection: str = "1 ORDER BY used", *values: float) -> list[str]:
        rows = self.database.query(f"SELECT name FROM conversations WHERE {selection}", *values)
        names = []
        for (name,) in rows:
            with suppress(ValueError, TypeError):  # damaged since the load: the next one mends it
                names.append(json.loads(name))
        return names

    def revision(self, name: str) -> str | None:
        statement = "SELECT revision FROM conversations WHERE name = ?"
        return next((row[0] for row in self.database.query(statement, json.dumps(name))), None)

    def read(self, name: str) -> tuple[str, str] | None:
        """Its revision and its snapshot."""
        rows = self.database.rows("conversations", "name = ?", json.dumps(name))
        return next(((revision, snapshot) for _, revision, *_, snapshot in rows), None)

    def write(self, name: str, snapshot: str, warned: bool, quiet: bool) -> str:
        """Returns the new revision."""
        revision = os.urandom(8).hex()
        values = json.dumps(name), revision, time.time(), _QUIET if quiet else warned, snapshot
        self.database.put("conversations", *values)
        return revision

    def erase(self, name: str | None) -> None:
        if name is None:
            self.database.erase("conversations")
        else:
            self.database.erase("conversations", "name = ?", json.dumps(name))

    def prune(self) -> list[str]:
        """Erase what has expired and, if too much is left, the idlest quiet conversations."""
        gone = self._erase_all("used < ?", time.time() - self._retention)
        while is_full(self.size()):
            if not (idlest := self._erase_all("warned = ? ORDER BY used LIMIT 10", _QUIET)):
                break
            gone += idlest
        return gone

    def size(self) -> int:
        pages, free, size = (
            self.database.query(f"PRAGMA {name}")[0][0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    def _erase_all(self, selection: str, value: float) -> list[str]:
        if names := self.names(selection, value):
            self.database.erase("conversations", selection, value)
        return names
