"""The last messages' signals, and the features that a window head reads from them."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from heedful.heads import Floats
from heedful.message import MessageId
from heedful.signals import CONTACT_RISK, SEEN

# A feature vector is one block of every signal for each of these, then the ranked peaks.
BLOCKS = ("newest", "recent", "total", "room", "own", "peak")
RANKS = 5  # the sender's highest contact-risk peaks: how many kinds, whichever they are
MAX_SENDERS = 1024

_RECENCY = 0.8  # a message's weight in `recent`, relative to the one after it
_FADING = 0.5 ** (1 / 600)  # grooming is slow: a peak halves 600 messages after it left the window


def feature_count(signals: Sequence[str]) -> int:
    return len(BLOCKS) * len(signals) + RANKS


@dataclass(slots=True, eq=False)
class Entry:
    """What is kept of a message. It holds no text."""

    id: MessageId
    sender: str | None
    position: int
    signals: Floats
    causes: tuple[str, ...] = ()  # the kinds that it voted for, and its urgent signals


class Window:
    """The last `size` entries, newest first, and a fading memory of older ones."""

    def __init__(self, size: int, signals: int) -> None:
        self.entries: deque[Entry] = deque(maxlen=size)
        # Squared, so that many faint scores do not add up to a clear one. The last row is memory.
        self.strengths = np.zeros((size + 1, signals), np.float32)
        self.remembered: dict[int, Entry] = {}  # by signal: the message behind the memory

    def push(self, entry: Entry) -> None:
        self.entries.appendleft(entry)
        flat, row = self.strengths.ravel(), len(entry.signals)
        flat[row:-row] = flat[: -2 * row]  # in two dimensions, numpy would make a copy
        flat[:row] = entry.signals * entry.signals

    def remember_oldest(self) -> None:
        """Fold the entry that the next push drops into the memory."""
        if len(self.entries) == self.entries.maxlen:
            oldest, memory = self.strengths[-2], self.strengths[-1]
            memory *= _FADING
            np.maximum(memory, oldest, out=memory)
            for signal in (oldest >= SEEN**2).nonzero()[0].tolist():
                self.remembered[signal] = self.entries[-1]

    def remove(self, id: MessageId) -> None:
        for index, entry in enumerate(self.entries):
            if entry.id == id:
                del self.entries[index]
                self.strengths[index:-2] = self.strengths[index + 1 : -1]
                self.strengths[-2] = 0
                return

    def witnesses(self) -> list[Entry]:
        """The entries that the features still rest on, oldest first."""
        old = {e for s, e in self.remembered.items() if self.strengths[-1, s] >= SEEN**2 / 2}
        return sorted([*old, *self.entries], key=lambda entry: entry.position)


class Windows:
    """One conversation's windows: each sender's, all senders' together, and the user's own."""

    def __init__(self, size: int, signals: Sequence[str]) -> None:
        self._shape = size, len(signals)
        self._contact = [name in CONTACT_RISK for name in signals]
        self._recent, self._total = _weights(size)
        self.room, self.own = Window(*self._shape), Window(*self._shape)
        self.senders: dict[str | None, Window] = {}  # the longest silent first

    def add(self, entry: Entry, mine: bool) -> None:
        """The user's own message is context only. Another's joins its sender's and the room."""
        if mine:
            self.own.push(entry)
            return
        window = self.senders.pop(entry.sender, None) or Window(*self._shape)
        self.senders[entry.sender] = window
        if len(self.senders) > MAX_SENDERS:
            del self.senders[next(iter(self.senders))]
        window.remember_oldest()
        window.push(entry)
        self.room.push(entry)

    def remove(self, id: MessageId) -> None:
        for window in (self.room, self.own, *self.senders.values()):
            window.remove(id)

    def features(self, sender: str | None) -> Floats:
        """What the window heads read about `sender`, laid out as `BLOCKS` says."""
        strengths = self.senders[sender].strengths
        features = np.zeros(len(BLOCKS) * self._shape[1] + RANKS, np.float32)
        blocks = features[:-RANKS].reshape(len(BLOCKS), -1)
        blocks[0] = strengths[0]
        self._recent.dot(strengths, out=blocks[1])
        self._total.dot(strengths, out=blocks[2])
        self._recent.dot(self.room.strengths, out=blocks[3])
        self._recent.dot(self.own.strengths, out=blocks[4])
        np.log1p(blocks, out=blocks)
        np.maximum.reduce(strengths, out=blocks[5])
        ranked = sorted(compress(blocks[5].tolist(), self._contact), reverse=True)[:RANKS]
        features[-RANKS:][: len(ranked)] = ranked
        return features


@cache
def _weights(size: int) -> Floats:
    """How much each row of a window counts in `recent`, and in `total`."""
    age = np.arange(size + 1)
    return (np.array([_RECENCY**age, age >= 0]) * (age < size)).astype(np.float32)
