"""The state folder: the ledger in a file of its own, and everything else in another."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from heedful.privacy.ledger import Ledger
from heedful.state import StateError
from heedful.state.database import Damaged, Database, unusable
from heedful.state.salvage import salvage

STATE, LEDGER, SET_ASIDE = "state.sqlite", "ledger.sqlite", "state.damaged"
_SALVAGED = "salvaged"
_SCHEMA = (
    "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE conversations (name TEXT PRIMARY KEY, revision TEXT NOT NULL,"
    " used REAL NOT NULL, warned INTEGER NOT NULL, snapshot TEXT NOT NULL)",
    "CREATE INDEX conversations_by_use ON conversations (used)",
    "CREATE TABLE feedback (conversation TEXT NOT NULL, item TEXT NOT NULL, head TEXT NOT NULL,"
    " encoding TEXT NOT NULL, given REAL NOT NULL, label REAL NOT NULL,"
    " prefix INTEGER NOT NULL, features BLOB NOT NULL)",
    "CREATE INDEX feedback_by_head ON feedback (head)",
)


class Folder:
    """With no path, the state lives in memory, and there is no ledger."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.ledger: Ledger | None = None
        if self.path is None:
            self.database = _open(None)
            return
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise unusable(self.path, error) from error
        state, aside = self.path / STATE, self.path / SET_ASIDE
        # The ledger is made first, so other state without one means that it was lost.
        self.ledger = Ledger(self.path / LEDGER, new=not (state.exists() or aside.exists()))
        self.database = _open_or_replace(state, aside)
        notes = Notes(self.database)
        if aside.exists() and not notes.get(_SALVAGED):
            with self.database.transaction():  # with its note, so that a kill only puts it off
                if not notes.get(_SALVAGED):  # another process may have been first
                    salvage(aside, self.database, ("notes", "conversations", "feedback"))
                    notes.set(_SALVAGED, True)

    def erase_damaged(self) -> None:
        """One conversation cannot be cut out of a damaged file, so all of it goes."""
        if self.path is not None:
            (self.path / SET_ASIDE).unlink(missing_ok=True)

    def close(self) -> None:
        self.database.close()
        if self.ledger is not None:
            self.ledger.close()


class Notes:
    """Small JSON values by key, committed at once."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> Any:
        rows = self._database.query("SELECT value FROM notes WHERE key = ?", key)
        try:
            return json.loads(rows[0][0]) if rows else None
        except ValueError:
            return None

    def set(self, key: str, value: object) -> None:
        self._database.query("REPLACE INTO notes VALUES (?, ?)", key, json.dumps(value))


def _open_or_replace(path: Path, aside: Path) -> Database:
    found = path.stat() if path.exists() else None
    try:
        return _open(path)
    except Damaged:
        logging.getLogger("heedful").warning("%s is damaged: keeping what can be read", path)
        with suppress(FileNotFoundError):  # another process may have replaced it meanwhile
            if found and os.path.samestat(found, path.stat()):
                path.replace(aside)
        return _open(path)


def _open(path: Path | None) -> Database:
    database = Database(path)
    try:
        database.prepare(_SCHEMA)
        # A changed letter in a column's name passes SQLite's own check.
        made = {sql for (sql,) in database.query("SELECT sql FROM sqlite_master")}
        if not made.issuperset(_SCHEMA) or database.query("PRAGMA quick_check(1)")[0][0] != "ok":
            raise Damaged(f"{path} is damaged")
    except StateError:
        database.close()
        raise
    return database
