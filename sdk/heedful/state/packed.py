"""Snapshots in memory, and the room that they have there or on disk.

Room is made only by erasing quiet conversations: a warning or its evidence is never given up.
"""

from collections import OrderedDict

from heedful.errors import LimitError

MAX_BYTES = 1 << 30


class Packed:
    def __init__(self) -> None:
        self.snapshots: dict[str, str] = {}
        self.size = 0
        self._quiet: OrderedDict[str, None] = OrderedDict()  # the longest unused first

    def add(self, name: str, snapshot: str, quiet: bool) -> None:
        self.snapshots[name] = snapshot
        self.size += len(snapshot)
        if quiet:
            self._quiet[name] = None
        while is_full(self.size) and self._quiet:
            self.pop(next(iter(self._quiet)))

    def pop(self, name: str) -> str:
        """Empty if there is none."""
        snapshot = self.snapshots.pop(name, "")
        self.size -= len(snapshot)
        self._quiet.pop(name, None)
        return snapshot


def is_full(size: int) -> bool:
    return size > MAX_BYTES


def check_room(size: int) -> None:
    if is_full(size):
        raise LimitError(
            f"conversations with warnings or evidence take over {MAX_BYTES >> 20:,} MiB, "
            "so no new one can begin: forget those that have ended"
        )
