"""The app's own record of its chats. The SDK stores no text, so a chat app has to."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from heedful import InputError, Message

FORMAT = 1
HURTFUL = ("abuse", "insult", "threat", "hate", "sexual", "self_harm_urging")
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


@dataclass(frozen=True)
class Line:
    """A message, and what the SDK and the user made of it."""

    id: int  # counts from 1 in each chat
    text: str
    sender: str | None  # None is the user
    fed: bool = False  # the SDK's conversation has had it
    signals: dict[str, float] | None = None  # None until it has been scored
    risks: dict[str, float] = field(default_factory=dict)
    milliseconds: float | None = None
    understood: bool = True
    raised: list[int] = field(default_factory=list)  # ids of warnings
    revealed: bool = False
    hurt: bool | None = None  # the user's answer

    @property
    def message(self) -> Message:
        return Message(self.text, self.sender, self.id, mine=self.sender is None)

    @property
    def hidden(self) -> bool:
        """Also true before scoring, so that a hurtful message never flashes up."""
        if self.sender is None or self.revealed:
            return False
        return self.signals is None or any(self.signals.get(name, 0) >= 0.5 for name in HURTFUL)


@dataclass
class Chat:
    id: int
    title: str
    members: list[str]
    blocked: list[str] = field(default_factory=list)
    kept: bool = False  # a copy of evidence, which outlives the chat that it came from

    @property
    def name(self) -> str:
        """What the SDK knows it by. A title would put a person's name in the SDK's state."""
        return f"chat-{self.id}"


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
        self._lines: dict[int, list[Line]] = {}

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
        self._lines.pop(chat.id, None)

    def lines(self, chat: Chat) -> list[Line]:
        if chat.id not in self._lines:
            self._lines[chat.id] = self._select(chat, "ORDER BY id")
        return self._lines[chat.id]

    def newest(self, chat: Chat) -> Line | None:
        return next(iter(self._select(chat, "ORDER BY id DESC LIMIT 1")), None)

    def unfed(self, chat: Chat) -> list[Line]:
        return self._select(chat, "AND NOT fed ORDER BY id")

    def put(self, chat: Chat, lines: list[Line]) -> None:
        """Add lines to the end of a chat, or replace those with the same ids."""
        held = self.lines(chat)
        rows = [(chat.id, line.id, line.fed, json.dumps(vars(line))) for line in lines]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?)", rows)
        for line in lines:
            held[line.id - 1 : line.id] = [line]

    def option(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM options WHERE name = ?", [name]).fetchone()
        return row and json.loads(row[0])

    def set_option(self, name: str, value: object) -> None:
        with self._db:
            replace = "INSERT OR REPLACE INTO options VALUES (?, ?)"
            self._db.execute(replace, [name, json.dumps(value)])

    def close(self) -> None:
        self._db.close()

    def _select(self, chat: Chat, which: str) -> list[Line]:
        rows = self._db.execute(f"SELECT fields FROM lines WHERE chat = ? {which}", [chat.id])
        return [Line(**json.loads(fields)) for (fields,) in rows]
