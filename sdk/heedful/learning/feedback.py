"""The user's answers, as labelled features. Features can be inverted: guard them like text."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.state.mirror import Mirror

MAX_ROWS = 500  # the newest, for each head
_PAST_THE_NEWEST = "head = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"


class Example(NamedTuple):
    head: str
    features: Floats
    label: bool
    prefix: bool = False  # an earlier window of the chat, which the user did not judge itself


class Feedback:
    def __init__(self, database: Mirror, encoding: str, retention_days: float) -> None:
        self._database, self._encoding = database, encoding
        self._retention = retention_days * 86_400

    def add(self, conversation: str, item: str, examples: Sequence[Example]) -> None:
        """Commit one answer, in the place of any earlier one about the same item."""
        database, key = self._database, (json.dumps(conversation), item)

        def replace() -> None:
            self.prune()
            database.erase("feedback", "conversation = ? AND item = ?", *key)
            for head, features, label, prefix in examples:
                given = self._encoding, time.time(), label, prefix, features.astype("<f4").tobytes()
                database.put("feedback", *key, head, *given)
                database.erase("feedback", _PAST_THE_NEWEST, head, MAX_ROWS)

        database.atomically(replace)

    def rows(self, head: str, width: int, prefixes: bool) -> Rows:
        selection = "encoding = ? AND given >= ? AND head = ? AND prefix <= ? ORDER BY rowid"
        found = self._database.rows("feedback", selection, *self._valid(), head, prefixes)
        features = np.frombuffer(b"".join(features for *_, features in found), "<f4")
        labels = np.array([label for *_, label, _, _ in found], np.float32)
        return Rows(features.reshape(-1, width), labels)

    def count(self) -> int:
        distinct = "SELECT DISTINCT conversation, item FROM feedback"
        where = " WHERE encoding = ? AND given >= ?"
        return len(self._database.query(distinct + where, *self._valid()))

    def erase(self, conversation: str | None) -> None:
        key = None if conversation is None else json.dumps(conversation)
        self._database.erase("feedback", "conversation = coalesce(?, conversation)", key)

    def prune(self) -> None:
        """Erase what has expired, or came from another encoder."""
        stale = "encoding != ? OR given < ?"
        if self._database.query(f"SELECT 1 FROM feedback WHERE {stale} LIMIT 1", *self._valid()):
            self._database.erase("feedback", stale, *self._valid())

    def _valid(self) -> tuple[str, float]:
        return self._encoding, time.time() - self._retention
