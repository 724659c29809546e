"""Copying the rows that can still be read out of a damaged database."""

from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from heedful.state.database import Damaged, Database


def salvage(path: Path, target: Database, tables: Iterable[str]) -> None:
    with closing(Database(path)) as source, suppress(Damaged):
        source.query("PRAGMA writable_schema = ON")  # or a file that was cut short is refused whole
        for table in tables:
            for id in _rowids(source, table):
                with suppress(Damaged):
                    for row in source.query(f"SELECT * FROM {table} WHERE rowid = ?", id):
                        places = ", ".join("?" * len(row))
                        target.query(f"INSERT OR IGNORE INTO {table} VALUES ({places})", *row)


def _rowids(source: Database, table: str) -> list[int]:
    """From both ends, because a damaged page stops a walk."""
    found: set[int] = set()
    for beyond, order, at in ((">", "ASC", 0), ("<", "DESC", 1 << 62)):
        step = f"SELECT rowid FROM {table} WHERE rowid {beyond} ? ORDER BY rowid {order} LIMIT 1"
        with suppress(Damaged):
            while (rows := source.query(step, at)) and (at := rows[0][0]) not in found:
                found.add(at)
    return sorted(found)
