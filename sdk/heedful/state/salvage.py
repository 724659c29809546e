"""Copying the intact rows out of damaged copies of a database."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from heedful.state.database import Damaged, Database, Row, is_intact


def salvage(paths: Sequence[Path], target: Database) -> None:
    """A row that is intact in any of them is kept, once."""
    with ExitStack() as stack:
        sources = [stack.enter_context(closing(Database(path))) for path in paths]
        for table in target.tables():
            taken: set[str] = set()
            for source in sources:
                earlier = taken.copy()  # one copy may rightly hold two equal rows
                for row in _intact_rows(source, table):
                    if row[-1] not in earlier:
                        places = ", ".join("?" * len(row))
                        target.query(f"INSERT OR IGNORE INTO {table} VALUES ({places})", *row)
                        taken.add(row[-1])


def _intact_rows(source: Database, table: str) -> Iterator[Row]:
    source.query("PRAGMA writable_schema = ON")  # or a file that was cut short is refused whole
    for id in _rowids(source, table):
        with suppress(Damaged):
            yield from filter(is_intact, source.query(f"SELECT * FROM {table} WHERE rowid = ?", id))


def _rowids(source: Database, table: str) -> list[int]:
    """From both ends, because a damaged page stops a walk."""
    found: set[int] = set()
    for beyond, order, at in ((">", "ASC", 0), ("<", "DESC", 1 << 62)):
        step = f"SELECT rowid FROM {table} WHERE rowid {beyond} ? ORDER BY rowid {order} LIMIT 1"
        with suppress(Damaged):
            while (rows := source.query(step, at)) and (at := rows[0][0]) not in found:
                found.add(at)
    return sorted(found)
