"""The app's own record of its chats. The SDK stores no text, so a chat app has to."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from heedful import InputError
from heedful_demo.records import Chat, Line

FORMAT = 1
_CACHED = 500  # lines
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS chats (id INTEGER PRIMARY KEY AUTOINCREMENT, fields TEXT);
    CREATE TABLE IF NOT EXISTS lines (
        chat INTEGER REFERENCES chats ON DELETE CASCADE, id INTEGER, fed INTEGER, fields TEXT,
        PRIMARY KEY (chat, id));
    CREATE INDEX IF NOT EXISTS unfed ON lines (chat) WHERE NOT fed;
    CREATE TABLE IF NOT EXISTS options (name TEXT PRIMARY KEY, value TEXT);
    PRAGMA locking_mode = EXCLUSIVE;  -- a second app would overwrite this one's messages
    PRAGMA journal_size_limit = 0;  -- so that deleted text does not linger in the journal
    PRAGMA user_version = {FORMAT};
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
"""


class Store:
    """Every change is on disk before its method returns, so a pause or a kill loses nothing."""

    def __init__(self, path: Path) -> None:
        try:
            self._db = sqlite3.connect(path, timeout=1)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                self._db.close()
                raise InputError(f"{path} is from a newer heedful: upgrade, or pass another --data")
            self._db.executescript(_SCHEMA)
            rows = self._db.execute("SELECT id, fields FROM chats ORDER BY id")
            self.chats = {id: Chat(**json.loads(fields) | {"id": id}) for id, fields in rows}
        except sqlite3.Error as error:
            raise InputError(
                f"cannot open {path} ({error}): close any other demo, or pass another --data"
            ) from error
        self.count, self.line = cache(self._count), lru_cache(_CACHED)(self._line)

    def start(self, title: str, members: Iterable[str], kept: bool = False) -> Chat:
        chat = Chat(0, title, list(members), kept=kept)
        with self._db:
            insert = "INSERT INTO chats (fields) VALUES (?)"
            chat.id = self._db.execute(insert, [json.dumps(vars(chat))]).lastrowid or 0
        self.chats[chat.id] = chat
        return chat

    def save(self, chat: Chat) -> None:
        with self._db:
            update = "UPDATE chats SET fields = ? WHERE id = ?"
            self._db.execute(update, [json.dumps(vars(chat)), chat.id])

    def delete(self, chat: Chat) -> None:
        with self._db:
            self._db.execute("DELETE FROM chats WHERE id = ?", [chat.id])
        del self.chats[chat.id]
        self._clear_caches()

    def lines(self, chat: Chat) -> Sequence[Line]:
        return Lines(self, chat.id)

    def newest(self, chat: Chat) -> Line | None:
        return next(reversed(self.lines(chat)), None)

    def unfed(self, chat: Chat) -> list[Line]:
        return self._select(chat.id, "AND NOT fed ORDER BY id")

    def put(self, chat: Chat, lines: list[Line]) -> None:
        """Add lines to the end of a chat, or replace those with the same ids."""
        rows = [(chat.id, line.id, line.fed, json.dumps(vars(line))) for line in lines]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?)", rows)
        self._clear_caches()

    def option(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM options WHERE name = ?", [name]).fetchone()
        return row and json.loads(row[0])

    def set_option(self, name: str, value: object) -> None:
        with self._db:
            replace = "INSERT OR REPLACE INTO options VALUES (?, ?)"
            self._db.execute(replace, [name, json.dumps(value)])

    def close(self) -> None:
        self._db.close()

    def _clear_caches(self) -> None:
        self.count.cache_clear()
        self.line.cache_clear()

    def _count(self, chat: int) -> int:
        (last,) = self._db.execute("SELECT max(id) FROM lines WHERE chat = ?", [chat]).fetchone()
        return last or 0

    def _line(self, chat: int, id: int) -> Line:
        return self._select(chat, "AND id = ?", id)[0]

    def _select(self, chat: int, which: str, *values: int) -> list[Line]:
        rows = self._db.execute(f"SELECT fields FROM lines WHERE chat = ? {which}", [chat, *values])
        return [Line(**json.loads(fields)) for (fields,) in rows]


class Lines(Sequence[Line]):
    """A chat's lines as they are now. Each is read when it is wanted, so length costs nothing."""

    def __init__(self, store: Store, chat: int) -> None:
        self._store, self._chat = store, chat

    def __len__(self) -> int:
        return self._store.count(self._chat)

    def __getitem__(self, at: Any) -> Any:
        ids = range(1, len(self) + 1)[at]
        if isinstance(ids, range):
            return [self._store.line(self._chat, id) for id in ids]
        return self._store.line(self._chat, ids)
