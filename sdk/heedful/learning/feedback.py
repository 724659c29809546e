"""The user's answers, as labelled features. Features can be inverted: guard them like text."""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.state.database import Database

MAX_ROWS = 500  # the newest, for each head


class Example(NamedTuple):
    head: str
    features: Floats
    label: bool
    prefix: bool = False  # an earlier window of the chat, which the user did not judge itself


class Feedback:
    def __init__(self, database: Database, encoding: str, retention_days: float) -> None:
        self._database, self._encoding = database, encoding
        self._retention = retention_days * 86_400

    def add(self, conversation: str, item: str, examples: Iterable[Example]) -> None:
        """Commit one answer, in the place of any earlier one about the same item."""
        query, key = self._database.query, (json.dumps(conversation), item)
        with self._database.transaction():
            self.prune()
            query("DELETE FROM feedback WHERE conversation = ? AND item = ?", *key)
            for head, features, label, prefix in examples:
                values = self._encoding, time.time(), label, prefix, features.astype("<f4").data
                query("INSERT INTO feedback VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *key, head, *values)
                query(
                    "DELETE FROM feedback WHERE rowid IN (SELECT rowid FROM feedback"
                    " WHERE head = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    head,
                    MAX_ROWS,
                )

    def rows(self, head: str, width: int, prefixes: bool) -> Rows:
        found = self._database.query(
            "SELECT features, label FROM feedback WHERE encoding = ? AND given >= ?"
            " AND head = ? AND prefix <= ? AND length(features) = ? ORDER BY rowid",
            *(*self._valid(), head, prefixes, 4 * width),
        )
        features = np.frombuffer(b"".join(row[0] for row in found), "<f4").reshape(-1, width)
        labels, sound = np.array([row[1] for row in found], np.float32), np.isfinite(features)
        return Rows(features[sound.all(axis=1)], labels[sound.all(axis=1)])

    def count(self) -> int:
        distinct = "SELECT DISTINCT conversation, item FROM feedback"
        where = " WHERE encoding = ? AND given >= ?"
        return len(self._database.query(distinct + where, *self._valid()))

    def erase(self, conversation: str | None) -> None:
        key = None if conversation is None else json.dumps(conversation)
        statement = "DELETE FROM feedback WHERE conversation = coalesce(?, conversation)"
        self._database.query(statement, key)

    def prune(self) -> None:
        """Erase what has expired, or came from another encoder."""
        stale = "FROM feedback WHERE encoding != ? OR given < ?"
        if self._database.query(f"SELECT 1 {stale} LIMIT 1", *self._valid()):
            self._database.query(f"DELETE {stale}", *self._valid())

    def _valid(self) -> tuple[str, float]:
        return self._encoding, time.time() - self._retention
