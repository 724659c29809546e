"""The conversations' histories: the latest open, and the rest packed in memory.

`StoredShelf` puts them on disk instead.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from heedful.history import History
from heedful.model import Model
from heedful.settings import Settings
from heedful.state import snapshot
from heedful.state.packed import Packed, check_room

MAX_OPEN = 512
MAX_HELD = 8192  # where putting one away would lose something, or cannot be done


class Slot:
    """One open conversation. `Shelf.open` returns it locked, and a `with` block unlocks it."""

    def __init__(self, name: str, history: History, revision: str | None = None) -> None:
        self.name, self.history, self.lock = name, history, threading.RLock()
        self.revision, self.saved = revision, history.position  # of the copy that it grew from
        self.unsaved = self.closed = False

    @property
    def is_free(self) -> bool:
        """A long replay holds its slot, and nothing else should wait for that."""
        free = self.lock.acquire(blocking=False)
        if free:
            self.lock.release()
        return free

    def __enter__(self) -> "Slot":
        return self

    def __exit__(self, *error: object) -> None:
        self.lock.release()


class Shelf:
    """Locks are taken in this order: writing, a slot, the shelf, any database."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self._slots: OrderedDict[str, Slot] = OrderedDict()  # the longest unused first
        self._lock, self._writing = threading.Lock(), threading.RLock()
        self._packed = Packed()
        # A joined window's tokens are text, which no snapshot holds.
        self._most = MAX_HELD if model.manifest.window_features == "joined" else MAX_OPEN

    def open(self, name: str) -> Slot:
        if len(self._slots) >= self._most and name not in self._slots:
            self._make_room(keep=self._most * 3 // 4)
        while True:
            with self._lock:
                if (slot := self._slots.get(name)) is None:
                    slot = self._slots[name] = self._load(name)
                self._slots.move_to_end(name)
            slot.lock.acquire()
            if not slot.closed:
                return slot
            slot.lock.release()

    def names(self) -> list[str]:
        with self._lock:
            opened = [slot.name for slot in self._slots.values() if slot.history.position]
            return [*self._packed.snapshots, *opened]

    def forget(self, name: str | None) -> None:
        with self._writing:
            with self._lock:
                for packed in list(self._packed.snapshots) if name is None else [name]:
                    self._packed.pop(packed)
            for slot in self._open_slots() if name is None else [self._slots.get(name)]:
                if slot is not None:
                    self._close(slot)

    def changed(self, slot: Slot) -> None:
        """Call this with the slot locked."""

    def save(self, slots: Iterable[Slot] | None = None) -> None:
        """Write these slots now, or else all of them. Call this with none locked."""

    def try_to_save(self, slots: Iterable[Slot] | None = None) -> None:
        """`save`, for where detection must go on whatever the disk does."""

    def _make_room(self, keep: int) -> None:
        with self._writing:
            self._put_away(self._idlest(keep))

    def _idlest(self, keep: int) -> list[Slot]:
        return [slot for slot in self._open_slots()[:-keep] if slot.is_free]

    def _put_away(self, slots: list[Slot]) -> None:
        for slot in slots:
            with slot.lock, self._lock:
                slot.closed = True
                del self._slots[slot.name]
                if slot.history.position:
                    dump = snapshot.dump(slot.history, self.model)
                    self._packed.add(slot.name, dump, slot.history.is_quiet())

    def _load(self, name: str) -> Slot:
        if packed := self._packed.pop(name):
            return Slot(name, snapshot.restore(packed, self.model, self.settings))
        check_room(self._packed.size)
        return Slot(name, History(self.model, self.settings))

    def _open_slots(self) -> list[Slot]:
        with self._lock:
            return list(self._slots.values())

    def _close(self, slot: Slot) -> None:
        with slot.lock, self._lock:
            if not slot.closed:
                slot.closed = True
                del self._slots[slot.name]
