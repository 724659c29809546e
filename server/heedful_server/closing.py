"""Closing a round.

The slow part, aggregation, holds no lock. One short transaction then claims the round, deletes
exactly the updates that were read, and adds the release. A kill before its commit changes nothing,
and of two replicas that close the same round, one finds it claimed.
"""

import logging
import time
from collections.abc import Iterator
from dataclasses import asdict

from sqlalchemy import Connection, delete, select, update

from heedful.heads import Floats
from heedful.sharing import wire
from heedful_server import database, releases
from heedful_server.database.tables import rounds, updates
from heedful_server.gate import Gate
from heedful_server.gateway import seed
from heedful_server.settings import MAX_COHORT
from heedful_server.store import Store, is_paused
from heedful_server.tracks import Track

_CHUNK = 500
_log = logging.getLogger(__name__)


def close_round(store: Store, track: Track, gate: Gate) -> bool:
    """Close the track's open round, if its cohort is in. Whether this call closed it."""
    training, cohort = track.training, store.settings.cohort
    devices: list[str] = []
    with store.engine.connect() as connection:
        round = track.open_round(connection)
        if is_paused(connection) or track.waiting(connection) < cohort:
            return False
        last = releases.newest(connection, track.bundle, track.head)
        start = wire.unpack(last.weights) if last else training.start
        weights, optimiser = training.aggregate(
            start,
            _changes(connection, track, devices),
            last.optimiser if last else b"",
        )
    if len(devices) < cohort:
        return False
    weights, fault = gate.judge(weights, start)
    release = wire.Release(track.head, last.version + 1 if last else 1, weights)
    result = asdict(gate.exam.measure(weights)) | {"closed": time.time(), "cohort": len(devices)}
    result |= {"fault": fault} if fault else {"version": release.version}
    claim = update(rounds).where(rounds.c.id == round, rounds.c.closed.is_(None)).values(result)
    with store.engine.connect() as connection:
        # Each of these fails if the operator has meanwhile paused, revoked or rolled back.
        if not (
            connection.execute(claim).rowcount
            and not is_paused(connection)
            and _delete(connection, track, devices) == len(devices)
            and (fault or releases.add(connection, track.bundle, release, optimiser))
        ):
            return False
        track.begin_round(connection)
        connection.commit()
    database.scrub(store.engine)
    verdict = f"held back: {fault}" if fault else f"released as version {release.version}"
    _log.info("round %d closed with %d devices; %s %s", round, len(devices), track.head, verdict)
    return True


def _changes(connection: Connection, track: Track, devices: list[str]) -> Iterator[Floats]:
    """The waiting updates, a few in memory at a time. Adds each one's sender to `devices`."""
    waiting = select(updates.c.device, updates.c.payload).where(updates.c.track == track.id)
    streamed = waiting.limit(MAX_COHORT).execution_options(yield_per=_CHUNK)
    for device, payload in connection.execute(streamed):
        devices.append(device)
        yield track.training.decode(payload, seed(device))


def _delete(connection: Connection, track: Track, devices: list[str]) -> int:
    of_track = delete(updates).where(updates.c.track == track.id)
    chunks = (devices[at : at + _CHUNK] for at in range(0, len(devices), _CHUNK))
    return sum(connection.execute(of_track.where(updates.c.device.in_(c))).rowcount for c in chunks)
