"""Opening SQLite or PostgreSQL, and the little SQL that differs between them."""

import os
import sqlite3
import time
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from heedful.errors import HeedfulError, InputError
from heedful_server.database.versions import migrate
from heedful_server.settings import Settings

FILE = "server.db"
POOL = 8  # connections
_LOCK_SECONDS = 10
_OPTIONS: dict[str, Any] = {"hide_parameters": True, "pool_size": POOL, "max_overflow": 0}


def connect(settings: Settings, create: bool) -> Engine:
    """With `create`, the database is made or migrated. Without, it must be up to date."""
    if not create:
        check_present(settings)
    engine = _postgresql(settings.database) if settings.database else _sqlite(settings.state / FILE)
    try:
        with engine.begin() as connection:
            migrate(connection, create)
    except DBAPIError as error:
        raise HeedfulError(f"cannot open the database: {error.orig}") from None
    return engine


def check_present(settings: Settings) -> None:
    if not (settings.database or (path := settings.state / FILE).is_file()):
        raise InputError(f"{path} is missing: pass the server's own --database, or restore it")


def insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def insert_new(connection: Connection, table: Table, **row: Any) -> bool:
    """False, and no change, if the row's key is taken."""
    return connection.execute(_insert_new(connection.dialect.name, table), row).first() is not None


def scrub(engine: Engine) -> None:
    """Deleted rows are zeroed in SQLite's file, but linger in its log until this."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


@cache
def _insert_new(dialect: str, table: Table) -> Any:
    return insert(dialect, table).on_conflict_do_nothing().returning(*table.primary_key)


def _sqlite(path: Path) -> Engine:
    if not path.exists():  # closing a descriptor would drop this process's locks on the file
        os.close(os.open(path, os.O_CREAT, 0o600))
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": _LOCK_SECONDS}, **_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        _use_wal(connection)
        for pragma in ("synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _use_wal(connection: sqlite3.Connection) -> None:
    """Of replicas that switch a new file at once, SQLite refuses all but one without waiting."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("database must be like postgresql://user@host/name, or unset for SQLite")
    url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
    return create_engine(url, **_OPTIONS)
