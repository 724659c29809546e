"""A shelf that writes its conversations behind, and keeps only the latest in memory."""

import atexit
import logging
import threading
import time
import weakref
from collections.abc import Iterable
from pathlib import Path

from heedful.history import History
from heedful.model import Model
from heedful.settings import Settings
from heedful.state import StateError, snapshot
from heedful.state.archive import Archive
from heedful.state.shelf import Shelf, Slot

MAX_OPEN = 512
DELAY = 2.0  # seconds

_log = logging.getLogger("heedful")
_shelves: weakref.WeakSet["StoredShelf"] = weakref.WeakSet()


@atexit.register
def save_all(path: Path | None = None) -> None:
    for shelf in list(_shelves):
        if path in (None, shelf.archive.database.path):
            shelf.try_to_save()


class StoredShelf(Shelf):
    """Locks are taken in this order: writing, a slot, the shelf, the database."""

    def __init__(self, model: Model, settings: Settings, archive: Archive) -> None:
        super().__init__(model, settings)
        self.archive, self._writing = archive, threading.RLock()
        self._timer: threading.Timer | None = None
        self._resting_until = 0.0  # after a failure, so that each message does not wait for one
        save_all(archive.database.path)  # an earlier detector of this process may be behind
        _shelves.add(self)

    def open(self, name: str) -> Slot:
        if len(self._slots) >= MAX_OPEN and name not in self._slots:
            self._put_away(self._open_slots()[: len(self._slots) - MAX_OPEN * 3 // 4])
        return super().open(name)

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.archive.names(), *super().names()]))

    def forget(self, name: str | None) -> None:
        with self._writing:
            self.archive.erase(name)
            super().forget(name)

    def changed(self, slot: Slot) -> None:
        slot.unsaved = True
        if self._timer is None:
            self._timer = timer = threading.Timer(DELAY, self._write_behind)
            timer.daemon = True
            timer.start()

    def save(self, slots: Iterable[Slot] | None = None) -> None:
        with self._writing:
            waiting = self._open_slots() if slots is None else list(slots)
            while waiting:
                waiting = [slot for slot in self._write(waiting) if self._reconcile(slot)]

    def try_to_save(self, slots: Iterable[Slot] | None = None) -> None:
        if slots is None or time.monotonic() >= self._resting_until:
            try:
                self.save(slots)
            except StateError as error:
                self._resting_until = time.monotonic() + 10 * DELAY
                _log.warning("conversations are in memory only for now: %s", error)

    def _write_behind(self) -> None:
        self._timer = None
        self.try_to_save([slot for slot in self._open_slots() if _is_free(slot)])
        for slot in self._open_slots():
            if slot.unsaved and self.archive.database.is_open:
                self.changed(slot)

    def _put_away(self, slots: list[Slot]) -> None:
        slots = [slot for slot in slots if _is_free(slot)]
        with self._writing:
            self.try_to_save(slots)
            for slot in slots:
                with slot.lock:
                    if not slot.unsaved:
                        self._close(slot)

    def _write(self, slots: list[Slot]) -> list[Slot]:
        """Returns those whose stored copy another process has changed."""
        dumps, written = {}, {}
        for slot in slots:
            with slot.lock:
                if slot.unsaved and not slot.closed:
                    dumps[slot], slot.unsaved = snapshot.dump(slot.history, self.model), False
        if not dumps:
            return []
        try:
            with self.archive.database.transaction():
                for slot, dump in dumps.items():
                    if self.archive.revision(slot.name) == slot.revision:
                        warned = bool(slot.history.alarm.warnings)
                        written[slot] = self.archive.write(slot.name, dump, warned)
                pruned = self.archive.prune()
        except StateError:
            for slot in dumps:
                slot.unsaved = True
            raise
        for slot, revision in written.items():
            slot.revision = revision
        for name in pruned:
            super().forget(name)
        return [slot for slot in dumps if slot not in written]

    def _reconcile(self, slot: Slot) -> bool:
        """False if the other process erased the conversation, which then goes here too."""
        with slot.lock:
            slot.unsaved = True
            stored = self._read(slot.name)
            if stored.revision is None:
                self._close(slot)
                return False
            snapshot.adopt(slot.history.alarm, stored.history.alarm)
            slot.revision = stored.revision
            return True

    def _load(self, name: str) -> Slot:
        try:
            return self._read(name)
        except StateError as error:  # its stored warnings are adopted at the next save
            _log.warning("a conversation goes on without its stored windows: %s", error)
            return super()._load(name)

    def _read(self, name: str) -> Slot:
        revision, stored = self.archive.revision(name), self.archive.snapshot(name)
        if stored is not None:
            try:
                return Slot(name, snapshot.restore(stored, self.model, self.settings), revision)
            except (ValueError, LookupError, TypeError, AttributeError):
                _log.warning("a stored conversation is damaged: it begins anew")
        return Slot(name, History(self.model, self.settings), revision)


def _is_free(slot: Slot) -> bool:
    """A long replay holds its slot, and nothing else should wait for that."""
    free = slot.lock.acquire(blocking=False)
    if free:
        slot.lock.release()
    return free
