"""Released heads. Versions only go up, so rolling back releases old weights again."""

import time
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, tuple_

from heedful.errors import InputError
from heedful.sharing import wire
from heedful_server.database import insert_new
from heedful_server.database.tables import releases
from heedful_server.folder import kept_bundle
from heedful_server.store import Store

_OF_BUNDLE = releases.c.bundle == bindparam("bundle")
_OF_HEAD = _OF_BUNDLE & (releases.c.head == bindparam("head"))
_NEWEST = select(releases).where(_OF_HEAD).order_by(releases.c.version.desc()).limit(1)
_VERSIONS = select(releases.c.head, func.max(releases.c.version)).where(_OF_BUNDLE)
_CURRENT = select(releases.c.head, releases.c.version, releases.c.weights).where(
    _OF_BUNDLE, tuple_(releases.c.head, releases.c.version).in_(_VERSIONS.group_by("head"))
)


def newest(connection: Connection, bundle: str, head: str) -> Row[Any] | None:
    return connection.execute(_NEWEST, {"bundle": bundle, "head": head}).first()


def current(connection: Connection, bundle: str) -> list[wire.Release]:
    """The newest release of each head."""
    rows = connection.execute(_CURRENT, {"bundle": bundle})
    return [wire.Release(row.head, row.version, wire.unpack(row.weights)) for row in rows]


def add(
    connection: Connection,
    bundle: str,
    release: wire.Release,
    optimiser: bytes = b"",
    restores: int | None = None,
) -> bool:
    """False if another process has just taken this version."""
    row = vars(release) | {"weights": wire.pack(release.weights), "created": time.time()}
    return insert_new(
        connection, releases, **row, bundle=bundle, optimiser=optimiser, restores=restores
    )


def roll_back(
    store: Store, version: int, head: str | None = None, bundle: str | None = None
) -> tuple[str, wire.Release]:
    """Release `version` again; 0 is the bundle's own head. Gives the bundle's id, and the release.

    Unless they are named, the head and the bundle are those of the latest release.
    """
    named = {column: name for column, name in (("head", head), ("bundle", bundle)) if name}
    latest = select(releases).filter_by(**named).order_by(releases.c.created.desc()).limit(1)
    while True:  # until no round closes in between
        with store.engine.begin() as connection:
            found = connection.execute(latest).first()
            last = found and newest(connection, found.bundle, found.head)
            if not last:
                raise InputError("no such head has been released, so there is nothing to undo")
            if not 0 <= version <= last.version:
                raise InputError(f"version must be from 0 to {last.version}, got {version}")
            if version:
                wanted = select(releases.c.weights).where(_OF_HEAD, releases.c.version == version)
                key = {"bundle": last.bundle, "head": last.head}
                weights = wire.unpack(connection.execute(wanted, key).scalar_one())
            else:
                weights = kept_bundle(store.state, last.bundle).heads()[last.head]
            release = wire.Release(last.head, last.version + 1, weights)
            if add(connection, last.bundle, release, restores=version):
                return last.bundle, release
