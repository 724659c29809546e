"""What the operator sees, read from the database, so that every replica shows the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from heedful_server.database.tables import refusals, releases, rounds
from heedful_server.gate import Gate
from heedful_server.gateway import Gateway
from heedful_server.settings import Settings
from heedful_server.store import is_paused
from heedful_server.tracks import Track

SHOWN = 200  # rounds and releases of each track


@dataclass(frozen=True)
class Progress:
    track: Track
    gate: Gate
    round: int
    waiting: int
    rounds: Sequence[Row[Any]]  # closed ones, newest first
    releases: Sequence[Row[Any]]  # newest first
    closed: int
    released: int
    aggregated: int

    @property
    def version(self) -> int:
        return self.releases[0].version if self.releases else 0


@dataclass(frozen=True)
class Overview:
    settings: Settings
    paused: bool
    hold: str | None  # why it needs validation data
    key: str
    tracks: list[Progress]
    refusals: dict[str, int]


def overview(gateway: Gateway) -> Overview:
    store, key = gateway.store, gateway.store.key()
    with store.engine.connect() as connection:
        tracks = [_progress(connection, *trained) for trained in gateway.tracks.trained.values()]
        counts = connection.execute(select(refusals).order_by(refusals.c.total.desc()))
        refused = {row.reason: row.total for row in counts}
        paused, hold = is_paused(connection), gateway.exposure.hold()
        return Overview(store.settings, paused, hold, key, tracks, refused)


def _progress(connection: Connection, track: Track, gate: Gate) -> Progress:
    closed = (rounds.c.track == track.id) & rounds.c.closed.is_not(None)
    totals = func.count(), func.count(rounds.c.version), func.coalesce(func.sum(rounds.c.cohort), 0)
    history = select(rounds).where(closed).order_by(rounds.c.id.desc())
    versions = (
        select(releases)
        .where(releases.c.bundle == track.bundle, releases.c.head == track.head)
        .order_by(releases.c.version.desc())
    )
    return Progress(
        track,
        gate,
        track.open_round(connection),
        track.waiting(connection),
        connection.execute(history.limit(SHOWN)).all(),
        connection.execute(versions.limit(SHOWN)).all(),
        *connection.execute(select(*totals).where(closed)).one(),
    )
