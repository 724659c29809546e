"""What a phone can ask for: the heads and the open round, and to have its update counted."""

from sqlalchemy import Connection, Text, bindparam, exists, select

from heedful.sharing import wire
from heedful_server import keys, releases
from heedful_server.database import insert_new
from heedful_server.database.tables import receipts, revoked, rounds, updates
from heedful_server.exposure import Exposure
from heedful_server.refusals import Refused
from heedful_server.rounds import Refusal
from heedful_server.store import Store, is_paused
from heedful_server.tracks import Track, Tracks

_DEVICE = bindparam("device", type_=Text)
_REVOKED = select(revoked).where(revoked.c.device == _DEVICE)
_ROUND = select(rounds).where(rounds.c.id == bindparam("id"))
_ANSWERED = select(
    exists().where(receipts.c.device == _DEVICE, receipts.c.round == bindparam("round"))
    | exists().where(updates.c.device == _DEVICE, updates.c.track == bindparam("track"))
)


class Gateway:
    """It keeps nothing of its own, so any replica can answer any request."""

    def __init__(self, store: Store) -> None:
        self.store, self.tracks = store, Tracks(store)
        self.exposure = Exposure(store.settings, self.tracks.examples)

    def check_in(self, device: str, bundle: str) -> wire.Signed:
        with self.store.engine.connect() as connection:
            self._admit(connection, device, bundle)
            trained = None if self.exposure.hold() else self.tracks.trained.get(bundle)
            offer = _offer(connection, trained[0], device) if trained else None
            check_in = wire.CheckIn(bundle, releases.current(connection, bundle), offer)
            chain = keys.chain(connection)
        return wire.write(check_in, keys.private_key(self.store.state, chain[-1].key), chain)

    def accept(
        self, device: str, bundle: str, head: str, round: int, payload: bytes
    ) -> wire.Receipt:
        """The receipt is given only once the update is on disk."""
        with self.store.engine.begin() as connection:
            self._admit(connection, device, bundle)
            asked = connection.execute(_ROUND, {"id": round}).first()
            if asked is None or (asked.bundle, asked.head) != (bundle, head):
                raise Refused("round", f"round {round} is not a round of this bundle and head")
            track = self.tracks.of_round(asked)
            try:
                track.training.check(payload)
            except Refusal as refusal:
                raise Refused(refusal.reason, str(refusal)) from None
            if not insert_new(connection, receipts, device=device, round=track.receipt(round)):
                return wire.Receipt("duplicate")
            if not insert_new(connection, updates, track=track.id, device=device, payload=payload):
                # Late updates would otherwise let one device weigh many times in one round.
                raise Refused("waiting", "this device's last update is still waiting: try later")
        return wire.Receipt("counted")

    def _admit(self, connection: Connection, device: str, bundle: str) -> None:
        if connection.execute(_REVOKED, {"device": device}).first():
            raise Refused("revoked", "this device's enrolment has been revoked")
        if bundle not in self.tracks.bundles:
            raise Refused("bundle", "the server does not have this app's bundle")


def seed(device: str) -> bytes:
    """The same in every round, so that a hostile device gains no choice by waiting."""
    return bytes.fromhex(device)


def _offer(connection: Connection, track: Track, device: str) -> wire.Offer | None:
    """None where an update would not be counted, so that the device keeps its budget."""
    round = track.open_round(connection)
    asked = {"device": device, "round": track.receipt(round), "track": track.id}
    if is_paused(connection) or connection.execute(_ANSWERED, asked).scalar_one():
        return None
    return wire.Offer(round, track.head, track.plan, seed(device))
