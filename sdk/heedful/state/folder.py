"""The state folder: the ledger in files of its own, and everything else in others."""

import json
from pathlib import Path
from typing import Any

from heedful.privacy.ledger import Ledger
from heedful.state import formats
from heedful.state.database import explained
from heedful.state.mending import copies
from heedful.state.mirror import Mirror


class Folder:
    """With no path, the state lives in memory, and there is no ledger."""

    def __init__(self, path: Path | None) -> None:
        self.ledger: Ledger | None = None
        state = None
        if path is not None:
            state = path / "state.sqlite"
            with explained(path):
                path.mkdir(0o700, parents=True, exist_ok=True)
                # The ledger is made first, so other state without one means that it was lost.
                new = not any(copy.exists() for copy in copies(state))
            self.ledger = Ledger(path / "ledger.sqlite", new)
        self.database = Mirror(state, formats.STATE)

    def close(self) -> None:
        self.database.close()
        if self.ledger is not None:
            self.ledger.close()


class Notes:
    """Small JSON values by key, committed at once."""

    def __init__(self, database: Mirror) -> None:
        self._database = database

    def get(self, key: str) -> Any:
        return next((json.loads(v) for _, v in self._database.rows("notes", "key = ?", key)), None)

    def set(self, key: str, value: object) -> None:
        self._database.put("notes", key, json.dumps(value))
