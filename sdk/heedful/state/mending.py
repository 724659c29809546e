"""Opening a file with its spare copy, and making each whole again from the other."""

import logging
import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from heedful.state import Unavailable
from heedful.state.database import Damaged, Database, explained
from heedful.state.formats import Formats, definitions, expected_definitions, migrate
from heedful.state.salvage import salvage


def copies(path: Path) -> tuple[Path, Path]:
    return path, path.with_suffix(".spare.sqlite")


def open_both(path: Path, formats: Formats) -> Database:
    """The schemas `main` and `spare`, sound and equal. A kill only puts the mending off."""
    for copy in copies(path):
        _replace_if_damaged(copy, formats)
    database = Database(path)
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        database.query("ATTACH ? AS spare", str(copies(path)[1]))
        database.configure("main")
        database.configure("spare")
        set_aside = sorted(path.parent.glob(f"{path.stem}.*damaged"))
        if set_aside or _checksums(database, "main") != _checksums(database, "spare"):
            _mend(database, set_aside)
        on_failure.pop_all()
    return database


def is_sound(path: Path, formats: Formats) -> bool:
    """A missing file is made, with no rows, and an older one is migrated."""
    with closing(Database(path)) as database, suppress(Damaged):
        migrate(database, formats)
        # A changed letter in a column's name passes SQLite's own check, as a changed value does.
        if definitions(database) != expected_definitions(formats):
            return False
        tables, report = database.tables(), database.query("PRAGMA integrity_check(1)")
        if report != [("ok",)] or any(_has_spoilt_row(database, table) for table in tables):
            return False
        with suppress(Unavailable):  # one changed bit in its header makes a file read-only
            database.query("PRAGMA busy_timeout = 0")
            database.query(f"DELETE FROM {tables[0]} WHERE 0")
        return True
    return False


def _has_spoilt_row(database: Database, table: str) -> bool:
    *columns, _ = (column[1] for column in database.query(f"PRAGMA table_info({table})"))
    spoilt = f"checksum IS NOT checksum({', '.join(columns)})"
    return bool(database.query(f"SELECT 1 FROM {table} WHERE {spoilt} LIMIT 1"))


def _replace_if_damaged(path: Path, formats: Formats) -> None:
    found = path.stat() if path.exists() else None
    if is_sound(path, formats):
        return
    logging.getLogger("heedful").warning("%s is damaged: mending it", path)
    with explained(path), suppress(FileNotFoundError):
        if found and os.path.samestat(found, path.stat()):  # or another process has replaced it
            path.rename(f"{path}.{os.urandom(4).hex()}.damaged")
    with closing(Database(path)) as fresh:
        migrate(fresh, formats)


def _mend(database: Database, set_aside: list[Path]) -> None:
    """The main copy counts unless it has no rows, so a stale spare never undoes an erasure."""
    with database.transaction():
        if not any(_checksums(database, "main")):
            _copy(database, "spare", "main")
        if not any(_checksums(database, "main")):
            salvage([path for path in set_aside if path.exists()], database)
        if _checksums(database, "main") != _checksums(database, "spare"):
            _copy(database, "main", "spare")
    for path in set_aside:
        path.unlink(missing_ok=True)


def _checksums(database: Database, copy: str) -> list[object]:
    select = "SELECT checksum FROM {}.{} ORDER BY rowid"
    return [database.query(select.format(copy, table)) for table in database.tables()]


def _copy(database: Database, source: str, target: str) -> None:
    for table in database.tables():
        database.query(f"DELETE FROM {target}.{table}")
        rows = f"SELECT * FROM {source}.{table} ORDER BY rowid"
        database.query(f"INSERT INTO {target}.{table} {rows}")
