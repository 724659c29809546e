"""Stored conversations, bounded in age and in size."""

import json
import os
import time

from heedful.state.database import Database

MAX_BYTES = 256 << 20


class Archive:
    """Names are stored as JSON, which can hold any str."""

    def __init__(self, database: Database, retention_days: float) -> None:
        self.database, self._retention = database, retention_days * 86_400

    def names(self) -> list[str]:
        rows = self.database.query("SELECT name FROM conversations ORDER BY used")
        return [json.loads(name) for (name,) in rows]

    def revision(self, name: str) -> str | None:
        return self._field("revision", name)

    def snapshot(self, name: str) -> str | None:
        return self._field("snapshot", name)

    def write(self, name: str, snapshot: str, warned: bool) -> str:
        """Returns the new revision."""
        revision = os.urandom(8).hex()
        values = json.dumps(name), revision, time.time(), warned, snapshot
        self.database.query("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", *values)
        return revision

    def erase(self, name: str | None) -> None:
        key = None if name is None else json.dumps(name)
        self.database.query("DELETE FROM conversations WHERE name = coalesce(?, name)", key)

    def prune(self) -> list[str]:
        """Erase what has expired. If too much is left, chats with no warning go first."""
        query = self.database.query
        expired = "SELECT name FROM conversations WHERE used < ?"
        gone = self._erase_all(expired, time.time() - self._retention)
        while self._size() > MAX_BYTES and (count := len(query("SELECT 1 FROM conversations"))):
            idlest = "SELECT name FROM conversations ORDER BY warned, used LIMIT ?"
            gone += self._erase_all(idlest, count // 20 + 1)
        return gone

    def _erase_all(self, selection: str, value: float) -> list[str]:
        keys = [key for (key,) in self.database.query(selection, value)]
        for key in keys:
            self.database.query("DELETE FROM conversations WHERE name = ?", key)
        return [json.loads(key) for key in keys]

    def _size(self) -> int:
        pages, free, size = (
            self.database.query(f"PRAGMA {name}")[0][0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    def _field(self, column: str, name: str) -> str | None:
        statement = f"SELECT {column} FROM conversations WHERE name = ?"
        rows = self.database.query(statement, json.dumps(name))
        return rows[0][0] if rows else None
