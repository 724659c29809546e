"""All that is known of one conversation, and how a message changes it."""

import hashlib
import os
from itertools import islice
from typing import NamedTuple

from heedful.alarm import Alarm
from heedful.heads import Floats
from heedful.joined import JoinedWindow
from heedful.message import Message, MessageId
from heedful.model import Model, Reading
from heedful.results import Result
from heedful.settings import Settings
from heedful.signals import BULLYING, CONTACT_RISK, SEEN
from heedful.window import Entry, Windows

MAX_IDS = 20_000  # duplicates and edits are recognised among this many of the newest ids
DIGEST_SIZE = 4
_SPACING = 1.25  # between milestones, so that any first part of a chat has one near its end


class Moment(NamedTuple):
    """What the shared window heads read at one message, kept in case feedback comes."""

    position: int
    sender: str | None
    features: Floats


class History:
    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, columns = model, model.scoring.columns
        joined = model.manifest.window_features == "joined"
        self.joined = JoinedWindow(settings.window, model) if joined else None
        self.windows = Windows(settings.window, columns)
        self.alarm = Alarm(settings, columns)
        self.risks = dict.fromkeys(model.scoring.kinds, 0.0)
        self.position = 0
        self.salt = os.urandom(16)
        self.seen: dict[MessageId, bytes] = {}
        self.milestones: list[Moment] = []
        self.warned: dict[int, Moment] = {}  # by warning

    def take(self, message: Message, reading: Reading) -> Result:
        signals = dict(zip(self._model.manifest.signals, reading.signals.tolist(), strict=True))
        if message.id is not None and not self._is_new(message.id, message.text):
            return Result(message.id, signals, dict(self.risks), reading.understood)
        self.position += 1
        id = self.position if message.id is None else message.id
        entry = Entry(id, message.sender, self.position, reading.tracked)
        if self.joined:
            self.joined.push(id, reading.tokens)
        self.windows.add(entry, message.mine)
        if message.mine:
            return Result(id, signals, dict(self.risks), reading.understood)
        features = self._features(entry.sender)
        self.risks = self._model.scoring.risks(features, self.windows.senders[entry.sender])
        warnings = self.alarm.check(entry, signals | self.risks, self.windows)
        if not self.milestones or self.position >= _SPACING * self.milestones[-1].position:
            self.milestones.append(self._moment(entry.sender, features))
        if warnings:
            self.warned = {id: m for id, m in self.warned.items() if id in self.alarm.warnings}
            self.warned |= {w.id: self._moment(entry.sender, features) for w in warnings}
        return Result(id, signals, dict(self.risks), reading.understood, warnings)

    def entries(self) -> list[Entry]:
        """Each message that a window still holds or remembers."""
        windows = self.windows.room, self.windows.own, *self.windows.senders.values()
        held = (entry for w in windows for entry in (*w.entries, *w.remembered.values()))
        return list(dict.fromkeys(held))

    def is_quiet(self) -> bool:
        """Whether it holds no warning, and nothing that could be evidence for one."""
        signs = [name in BULLYING + CONTACT_RISK for name in self._model.scoring.columns]
        return not self.alarm.warnings and not any(
            window.strengths[:, signs].max(initial=0) >= SEEN**2 / 2
            or any(entry.causes for entry in window.entries)
            for window in self.windows.senders.values()
        )

    def riskiest(self, kind: str) -> Moment | None:
        """The chat as it stands, about the sender whom the shared head rates highest."""
        if self.joined and self.joined.empty:
            return None
        senders = [None] if self.joined else self.windows.senders
        moments = [self._moment(sender, self._features(sender)) for sender in senders]
        weights = self._model.heads[kind][:-1]
        return max(moments, key=lambda moment: float(moment.features @ weights), default=None)

    def near(self, position: float, sender: str | None) -> Moment | None:
        """The milestone of `sender` that is closest to `position`."""
        theirs = [m for m in self.milestones if self.joined or m.sender == sender]
        return min(theirs, key=lambda moment: abs(moment.position - position), default=None)

    def _features(self, sender: str | None) -> Floats:
        return self.joined.features() if self.joined else self.windows.features(sender)

    def _moment(self, sender: str | None, features: Floats) -> Moment:
        return Moment(self.position, sender, self._model.scoring.shared_features(features))

    def _is_new(self, id: MessageId, text: str) -> bool:
        """False for a duplicate. An edit is new, and takes its earlier version out."""
        encoded = text.encode(errors="surrogatepass")
        digest = hashlib.blake2s(encoded, digest_size=DIGEST_SIZE, key=self.salt).digest()
        earlier = self.seen.get(id)
        if earlier == digest:
            return False
        if earlier is not None:
            self.windows.remove(id)
            if self.joined:
                self.joined.remove(id)
        self.seen[id] = digest
        if len(self.seen) > 1.05 * MAX_IDS:  # in batches: an OrderedDict is four times the size
            self.seen = dict(islice(self.seen.items(), len(self.seen) - MAX_IDS, None))
        return True
