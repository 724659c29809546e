"""A track is one head of one bundle under one plan. Its rounds follow one another."""

import hashlib
import json
import threading
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from heedful.bundle import Bundle
from heedful.errors import InputError
from heedful.privacy.plans import Plan, WholeDevice, plan_from_dict, plan_to_dict
from heedful_server import folder, validation
from heedful_server.database import insert_new
from heedful_server.database.tables import rounds, updates
from heedful_server.features import features_of
from heedful_server.gate import Gate
from heedful_server.rounds import Training
from heedful_server.store import Store

_OPEN = select(rounds.c.id).where(rounds.c.track == bindparam("track"), rounds.c.closed.is_(None))
_WAITING = select(func.count()).where(updates.c.track == bindparam("track"))


class Track:
    def __init__(self, bundle: Bundle, head: str, plan: Plan, strategy: str) -> None:
        self.training = Training(bundle, head, plan, strategy)
        self.bundle, self.head, self.plan = self.training.bundle_id, head, plan
        # 4 and 4.0 are one plan, however each replica was given it.
        self._plan = json.dumps(plan_to_dict(plan), sort_keys=True)
        same = json.loads(self._plan, parse_int=float)
        self.id = hashlib.sha256(f"{self.bundle} {head} {same}".encode()).hexdigest()[:16]

    def receipt(self, round: int) -> int:
        """What a device may send only one update for: its whole life, or a round."""
        return 0 if isinstance(self.plan, WholeDevice) else round

    def open_round(self, connection: Connection) -> int:
        return connection.execute(_OPEN, {"track": self.id}).scalar_one()

    def waiting(self, connection: Connection) -> int:
        return connection.execute(_WAITING, {"track": self.id}).scalar_one()

    def begin_round(self, connection: Connection) -> None:
        """Unless one is open."""
        if connection.execute(_OPEN, {"track": self.id}).first() is None:
            row = {"track": self.id, "bundle": self.bundle, "head": self.head, "plan": self._plan}
            insert_new(connection, rounds, **row)


class Tracks:
    """The operator's head and plan, on each bundle in the state folder that can train it."""

    def __init__(self, store: Store) -> None:
        self._store, self._settings, self._lock = store, store.settings, threading.Lock()
        self.bundles: set[str] = set()
        self.trained: dict[str, tuple[Track, Gate]] = {}
        self._known: dict[str, Track] = {}
        bundle, head = Bundle(self._settings.bundle), self._settings.head
        self.examples: list[validation.Example] = []
        if path := self._settings.validation:
            windowed = head in bundle.heads() and head not in bundle.manifest.signals
            self.examples = validation.read_examples(path, head, windowed)
        self._train(bundle)
        self.bundles.add(folder.keep_bundle(store.state, bundle))
        self.look()

    def look(self) -> None:
        """Take up bundles that an earlier run, or another replica, has kept."""
        with self._lock:
            for name in set(folder.kept_bundles(self._store.state)) - self.bundles:
                bundle = folder.kept_bundle(self._store.state, name)
                with suppress(InputError):  # it lacks this head; its others are still served
                    self._train(bundle)
                self.bundles.add(name)

    def of_round(self, round: Row[Any]) -> Track:
        """The track of any round, since an update may come after the settings have changed."""
        if round.track not in self._known:
            with self._lock:  # a track takes megabytes to make, so requests must not all make one
                if round.track not in self._known:
                    bundle = folder.kept_bundle(self._store.state, round.bundle)
                    plan = plan_from_dict(json.loads(round.plan))
                    self._known[round.track] = Track(bundle, round.head, plan, "fedavg")
        return self._known[round.track]

    def _train(self, bundle: Bundle) -> None:
        settings, examples = self._settings, self.examples
        track = Track(bundle, settings.head, settings.privacy_plan(), settings.strategy)
        cache = settings.state / folder.CACHE
        rows = features_of(bundle, track.head, examples, cache) if examples else None
        gate = Gate(bundle, track.head, rows)
        with self._store.engine.begin() as connection:
            track.begin_round(connection)
        self._known[track.id] = track
        self.trained = self.trained | {track.bundle: (track, gate)}  # other threads iterate over it
