"""A shelf that writes its conversations behind, and goes on in memory while it cannot."""

import atexit
import logging
import threading
import time
import weakref
from collections.abc import Iterable
from pathlib import Path

from heedful.errors import LimitError
from heedful.history import History
from heedful.model import Model
from heedful.settings import Settings
from heedful.state import StateError, shelf, snapshot
from heedful.state.archive import Archive
from heedful.state.packed import check_room
from heedful.state.rebase import drop_saved, rebase
from heedful.state.shelf import Shelf, Slot

DELAY = 2.0  # seconds
REST = 20.0  # after a failure, so that each message does not wait for another

_log = logging.getLogger("heedful")
_shelves: weakref.WeakSet["StoredShelf"] = weakref.WeakSet()


@atexit.register
def save_all(folder: Path | None = None) -> None:
    for stored in list(_shelves):
        if folder in (None, stored.archive.folder):
            stored.try_to_save()


class StoredShelf(Shelf):
    def __init__(self, model: Model, settings: Settings, archive: Archive) -> None:
        super().__init__(model, settings)
        self.archive = archive
        self._timer: threading.Timer | None = None
        self._next_write = self._next_read = 0.0
        save_all(archive.folder)  # an earlier detector of this process may be behind
        _shelves.add(self)

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.archive.names(), *super().names()]))

    def forget(self, name: str | None) -> None:
        with self._writing:
            self.archive.erase(name)
            super().forget(name)

    def changed(self, slot: Slot) -> None:
        slot.unsaved = True
        if self._timer is None or not self._timer.is_alive():  # a fork leaves its thread behind
            self._timer = timer = threading.Timer(DELAY, self._write_behind)
            timer.daemon = True
            timer.start()

    def save(self, slots: Iterable[Slot] | None = None) -> None:
        with self._writing:
            waiting = self._open_slots() if slots is None else list(slots)
            while waiting:
                waiting = self._write(waiting)
                for slot in waiting:
                    self._reconcile(slot)

    def try_to_save(self, slots: Iterable[Slot] | None = None) -> None:
        if slots is None or time.monotonic() >= self._next_write:
            try:
                self.save(slots)
            except StateError as error:
                if not self._next_write:  # once, until a write has worked again
                    _log.warning("conversations are in memory only for now: %s", error)
                self._next_write = time.monotonic() + REST

    def _write_behind(self) -> None:
        self._timer = None
        self.try_to_save([slot for slot in self._open_slots() if slot.is_free])
        for slot in self._open_slots():
            if slot.unsaved and not self.archive.is_closed:
                self.changed(slot)

    def _make_room(self, keep: int) -> None:
        if time.monotonic() >= self._next_write:
            super()._make_room(keep)
        if len(self._slots) >= shelf.MAX_HELD and self._next_write:
            self._drop_quiet()

    def _drop_quiet(self) -> None:
        """The disk takes nothing and memory is full. A warning or its evidence is not given up."""
        with self._writing:
            for slot in self._idlest(keep=shelf.MAX_HELD // 4):
                with slot.lock:
                    if not slot.unsaved or slot.history.is_quiet():
                        self._close(slot)
        if len(self._slots) >= shelf.MAX_HELD:
            raise LimitError(
                f"{shelf.MAX_HELD:,} conversations are waiting to be written to "
                f"{self.archive.folder}, so no other can be opened: free some space there"
            )

    def _put_away(self, slots: list[Slot]) -> None:
        self.try_to_save(slots)
        self._close_saved(slots)

    def _close_saved(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            with slot.lock:
                if not slot.unsaved:
                    self._close(slot)

    def _write(self, slots: list[Slot]) -> list[Slot]:
        """Returns those whose stored copy another process has changed."""
        dumps, positions, written = {}, {}, {}
        for slot in slots:
            with slot.lock:
                if slot.unsaved and not slot.closed:
                    history, slot.unsaved = slot.history, False
                    dump, positions[slot] = snapshot.dump(history, self.model), history.position
                    dumps[slot] = dump, bool(history.alarm.warnings), history.is_quiet()
        if not dumps:
            return []

        def commit() -> tuple[set[Slot], list[str]]:
            stale = {s for s in dumps if self.archive.revision(s.name) != s.revision}
            for slot in dumps:
                if positions[slot] and slot not in stale:
                    written[slot] = self.archive.write(slot.name, *dumps[slot])
            return stale, self.archive.prune()

        try:
            stale, pruned = self.archive.database.atomically(commit)
        except BaseException:
            for slot in dumps:
                slot.unsaved = True
            raise
        self._next_write = self._next_read = 0.0
        for slot, revision in written.items():
            slot.revision, slot.saved = revision, positions[slot]
        for slot in stale:
            slot.unsaved = True
        self._close_saved(filter(None, map(self._slots.get, pruned)))
        return list(stale)

    def _reconcile(self, slot: Slot) -> None:
        with slot.lock:
            stored, ours = self._read(slot.name), slot.history
            theirs = stored.history if stored else History(self.model, self.settings)
            if slot.revision is not None and theirs.salt != ours.salt:  # it was erased
                drop_saved(ours, slot.saved)
            rebase(ours, theirs, slot.saved)
            if stored is None and ours.is_quiet():
                self._close(slot)
            slot.saved = theirs.position or slot.saved
            slot.revision = stored.revision if stored else None

    def _load(self, name: str) -> Slot:
        if time.monotonic() >= self._next_read:
            try:
                if stored := self._read(name):
                    return stored
                check_room(self.archive.size())
                return super()._load(name)
            except StateError as error:
                self._next_read = time.monotonic() + REST
                _log.warning("conversations go on without their stored part for now: %s", error)
        self.changed(slot := super()._load(name))  # saving joins it to any stored part
        return slot

    def _read(self, name: str) -> Slot | None:
        if (found := self.archive.read(name)) is None:
            return None
        revision, stored = found
        try:
            history = snapshot.restore(stored, self.model, self.settings)
        except (ValueError, LookupError, TypeError):  # format 1 had no checksum to catch damage
            _log.warning("a stored conversation is damaged, and begins anew")
            history = History(self.model, self.settings)
        return Slot(name, history, revision)
