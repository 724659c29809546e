"""From SQLite to PostgreSQL, with the keys, versions and receipts that phones rely on."""

from contextlib import ExitStack

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError

from heedful.errors import InputError
from heedful_server.database import FILE, connect
from heedful_server.database.tables import metadata, rounds, service
from heedful_server.settings import Settings

_CHUNK = 1000


def move(settings: Settings) -> None:
    """Whole or not at all. The file is then deleted, since it holds single updates."""
    if not settings.database:
        raise InputError("pass --database, with the URL of an empty PostgreSQL database")
    with ExitStack() as stack:
        source = connect(settings.model_copy(update={"database": None}), create=False)
        stack.callback(source.dispose)
        old = stack.enter_context(source.connect())
        try:  # SQLite leaves its log only for a connection that is alone
            old.exec_driver_sql("PRAGMA journal_mode = DELETE")
            old.exec_driver_sql("BEGIN EXCLUSIVE")
        except OperationalError:
            raise InputError(f"{settings.state / FILE} is in use: stop the server first") from None
        target = connect(settings, create=True)
        stack.callback(target.dispose)
        with target.begin() as new:
            _copy(old, new)
        (settings.state / FILE).unlink()


def _copy(old: Connection, new: Connection) -> None:
    if new.execute(select(service)).first():
        raise InputError("a server has already used that database: move to an empty one")
    for table in metadata.sorted_tables:
        for rows in old.execute(select(table)).mappings().partitions(_CHUNK):
            new.execute(table.insert(), [dict(row) for row in rows])
    counter = func.pg_get_serial_sequence(rounds.name, rounds.c.id.name)
    new.execute(select(func.setval(counter, func.max(rounds.c.id))))
