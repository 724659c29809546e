"""The open conversations' histories, in memory only. `StoredShelf` also writes them."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from heedful.history import History
from heedful.model import Model
from heedful.settings import Settings


class Slot:
    """One open conversation. `Shelf.open` returns it locked, and a `with` block unlocks it."""

    def __init__(self, name: str, history: History, revision: str | None = None) -> None:
        self.name, self.history, self.lock = name, history, threading.RLock()
        self.revision = revision  # of the stored copy that it grew from
        self.unsaved = self.closed = False

    def __enter__(self) -> "Slot":
        return self

    def __exit__(self, *error: object) -> None:
        self.lock.release()


class Shelf:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self._slots: OrderedDict[str, Slot] = OrderedDict()  # the longest unused first
        self._lock = threading.Lock()  # never held while waiting for a slot

    def open(self, name: str) -> Slot:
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
        return [s.name for s in self._open_slots() if s.history.position]

    def forget(self, name: str | None) -> None:
        for slot in self._open_slots() if name is None else [self._slots.get(name)]:
            if slot is not None:
                self._close(slot)

    def changed(self, slot: Slot) -> None:
        """Call this with the slot locked."""

    def save(self, slots: Iterable[Slot] | None = None) -> None:
        """Write these slots now, or else all of them. Call this with none locked."""

    def try_to_save(self, slots: Iterable[Slot] | None = None) -> None:
        """`save`, for where detection must go on whatever the disk does."""

    def _load(self, name: str) -> Slot:
        return Slot(name, History(self.model, self.settings))

    def _open_slots(self) -> list[Slot]:
        with self._lock:
            return list(self._slots.values())

    def _close(self, slot: Slot) -> None:
        with slot.lock, self._lock:
            if not slot.closed:
                slot.closed = True
                del self._slots[slot.name]
