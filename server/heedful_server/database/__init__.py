"""Opening SQLite or PostgreSQL, and the little SQL that differs between them."""

import os
import sqlite3
import time
from functools import cache
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from heedful.errors import HeedfulError, InputError
from heedful_server.settings import Settings

FILE = "server.db"
_LOCK_SECONDS = 10
_MIGRATION_LOCK = 0x68656564
_OPTIONS: dict[str, Any] = {"hide_parameters": True, "pool_size": 8, "max_overflow": 0}


class DatabaseError(HeedfulError):
    """The database cannot be opened, or is of another version."""


def connect(settings: Settings, create: bool) -> Engine:
    """With `create`, the database is made or migrated. Without, it must be up to date."""
    engine = (
        _postgresql(settings.database) if settings.database else _sqlite(settings.state, create)
    )
    try:
        with engine.begin() as connection:
            _migrate(connection, create)
    except DBAPIError as error:
        raise DatabaseError(f"cannot open the database: {error.orig}") from None
    return engine


def insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def insert_new(connection: Connection, table: Table, **row: Any) -> bool:
    """False, and no change, if the row's key is taken."""
    return connection.execute(_insert_new(connection.dialect.name, table), row).first() is not None


def scrub(engine: Engine) -> None:
    """Deleted rows are zeroed in SQLite's file, but linger in its log until this."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


@cache
def _insert_new(dialect: str, table: Table) -> Any:
    return insert(dialect, table).on_conflict_do_nothing().returning(*table.primary_key)


def _sqlite(state: Path, create: bool) -> Engine:
    path = state / FILE
    if not (create or path.is_file()):
        raise InputError(f"{path} is missing: pass the server's own --state and --database")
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


def _migrate(connection: Connection, create: bool) -> None:
    config = Config(attributes={"connection": connection})
    migrations = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", migrations.replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    if create:  # replicas that start together take turns, and a killed migration leaves nothing
        lock = f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
        connection.execute(text("BEGIN IMMEDIATE" if connection.dialect.name == "sqlite" else lock))
    found = MigrationContext.configure(connection).get_current_revision()
    if found not in (None, *(script.revision for script in scripts.walk_revisions())):
        raise DatabaseError(f"the database is from a newer release ({found}): upgrade heedful")
    if create:
        command.upgrade(config, "head")
    elif found != scripts.get_current_head():
        raise DatabaseError("the database is empty or older: start heedful-server run on it first")
