"""Bringing a database up to this release's tables."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from heedful.errors import HeedfulError

REVISION = 1  # of the last file in migrations/versions
_LOCK = 0x68656564


def migrate(connection: Connection, allowed: bool) -> None:
    if allowed:  # replicas that start together take turns, and a killed migration leaves nothing
        sqlite = connection.dialect.name == "sqlite"
        lock = "BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({_LOCK})"
        connection.exec_driver_sql(lock)
    found = _revision(connection)
    if found > REVISION:
        raise HeedfulError(f"the database is from a newer release ({found}): upgrade heedful")
    if found < REVISION:
        if not allowed:
            raise HeedfulError("the database is empty or older: start heedful-server run on it")
        _upgrade(connection)


def _revision(connection: Connection) -> int:
    """Read without Alembic, whose import is slow and is seldom needed."""
    if not inspect(connection).has_table("alembic_version"):
        return 0
    return int(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or 0)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    migrations = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", migrations.replace("%", "%%"))
    command.upgrade(config, str(REVISION))
