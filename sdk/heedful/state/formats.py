"""The stored tables, as the statements that lead to each format from the one before."""

from contextlib import closing
from functools import cache

from heedful.state import StateError
from heedful.state.database import Database, Row

Formats = tuple[tuple[str, ...], ...]

STATE: Formats = (
    (
        "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE conversations (name TEXT PRIMARY KEY, revision TEXT NOT NULL,"
        " used REAL NOT NULL, warned INTEGER NOT NULL, snapshot TEXT NOT NULL)",
        "CREATE INDEX conversations_by_use ON conversations (used)",
        "CREATE TABLE feedback (conversation TEXT NOT NULL, item TEXT NOT NULL, head TEXT NOT NULL,"
        " encoding TEXT NOT NULL, given REAL NOT NULL, label REAL NOT NULL,"
        " prefix INTEGER NOT NULL, features BLOB NOT NULL)",
        "CREATE INDEX feedback_by_head ON feedback (head)",
    ),
    (
        "ALTER TABLE notes ADD checksum TEXT",
        "ALTER TABLE conversations ADD checksum TEXT",
        "ALTER TABLE feedback ADD checksum TEXT",
        "UPDATE notes SET checksum = checksum(key, value)",
        "UPDATE conversations SET checksum = checksum(name, revision, used, warned, snapshot)",
        "UPDATE feedback SET checksum ="
        " checksum(conversation, item, head, encoding, given, label, prefix, features)",
    ),
)
LEDGER: Formats = (
    ("CREATE TABLE ledger (account TEXT NOT NULL, checksum TEXT NOT NULL)",),
    (),  # it has a spare copy from here on, which an earlier release would leave behind
)


def migrate(database: Database, formats: Formats) -> None:
    """Bring a new or older file to the latest format, and refuse one from a later release."""
    database.configure()
    if (found := _format(database)) > len(formats):
        raise StateError(
            f"{database.path} has format {found}, and this heedful reads up to {len(formats)}: "
            "upgrade heedful"
        )
    if found < len(formats):
        database.query("PRAGMA auto_vacuum = FULL")
        with database.transaction():
            for statements in formats[_format(database) :]:  # another process may have been first
                for statement in statements:
                    database.query(statement)
            database.query(f"PRAGMA user_version = {len(formats)}")


def definitions(database: Database) -> list[Row]:
    return database.query("SELECT type, name, tbl_name, sql FROM sqlite_master ORDER BY name")


@cache
def expected_definitions(formats: Formats) -> list[Row]:
    with closing(Database(None)) as database:
        migrate(database, formats)
        return definitions(database)


def _format(database: Database) -> int:
    return database.query("PRAGMA user_version")[0][0]
