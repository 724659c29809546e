"""One chat, as the app feeds it."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Iterable

from heedful.alarm import Alarm
from heedful.errors import InputError
from heedful.heads import sigmoid
from heedful.joined import JoinedWindow
from heedful.message import Message, MessageId
from heedful.model import Model, Reading, check_message
from heedful.results import ChatWarning, Result, Summary, merge
from heedful.settings import Settings
from heedful.window import Entry, Windows

MAX_IDS = 50_000  # duplicates and edits are recognised among this many of the newest ids


class Conversation:
    """Get one from `Detector.conversation`. Safe to use from many threads."""

    def __init__(self, name: str, model: Model, settings: Settings) -> None:
        self.name, self._model = name, model
        signals = model.manifest.signals
        joined = model.manifest.window_features == "joined"
        self._joined = JoinedWindow(settings.window, model) if joined else None
        self._windows = Windows(settings.window, signals)
        self._alarm = Alarm(settings, signals)
        self._risks = dict.fromkeys(model.window_heads.names, 0.0)
        self._position = 0
        self._salt = os.urandom(16)
        self._seen: OrderedDict[MessageId, bytes] = OrderedDict()
        self._lock = threading.RLock()

    def received(self, text: str, sender: str | None = None, id: MessageId | None = None) -> Result:
        """Score a message to the user. A known id with new text is an edit, and replaces it."""
        return self.add(Message(text, sender, id))

    def sent(self, text: str, id: MessageId | None = None) -> Result:
        """Note the user's own message. It is context, and never raises a warning."""
        return self.add(Message(text, id=id, mine=True))

    def add(self, message: Message) -> Result:
        """`received` or `sent`, as the message says."""
        return self._take(message, self._model.read(message.text))

    def replay(self, messages: Iterable[Message]) -> Summary:
        """Catch up on history, oldest first. If one message is refused, none is taken."""
        history = list(messages)
        for message in history:
            check_message(message.text)
        readings = self._model.read_all(message.text for message in history)
        with self._lock:
            before = max(self._alarm.warnings, default=0)
            results = map(self._take, history, readings)
            warnings = merge(warning for result in results for warning in result.warnings)
            self._alarm.summarise(warnings, before)
            return Summary(len(history), dict(self._risks), warnings)

    @property
    def warnings(self) -> tuple[ChatWarning, ...]:
        """The warnings that the user has not dismissed, oldest first."""
        with self._lock:
            dismissed = self._alarm.dismissed
            return tuple(w for w in self._alarm.warnings.values() if w.id not in dismissed)

    def dismiss(self, warning: ChatWarning) -> None:
        """Stay quiet about this until there is new evidence."""
        with self._lock:
            if warning.id not in self._alarm.warnings:
                raise InputError(f"this conversation has no warning {warning.id}")
            self._alarm.dismiss(warning.id, self._position)

    def _take(self, message: Message, reading: Reading) -> Result:
        signals = dict(zip(self._model.manifest.signals, reading.signals.tolist(), strict=True))
        with self._lock:
            if message.id is not None and not self._is_new(message.id, message.text):
                return Result(message.id, signals, dict(self._risks), reading.understood)
            self._position += 1
            id = self._position if message.id is None else message.id
            entry = Entry(id, message.sender, self._position, reading.signals)
            if self._joined:
                self._joined.push(id, reading.tokens)
            if message.mine:
                self._windows.own.push(entry)
                return Result(id, signals, dict(self._risks), reading.understood)
            self._windows.receive(entry)
            self._risks = self._assess(entry)
            warnings = self._alarm.check(entry, signals | self._risks, self._windows)
            return Result(id, signals, dict(self._risks), reading.understood, warnings)

    def _assess(self, entry: Entry) -> dict[str, float]:
        features = self._joined.features() if self._joined else self._windows.features(entry.sender)
        heads = self._model.window_heads
        return dict(zip(heads.names, sigmoid(heads.logits(features)).tolist(), strict=True))

    def _is_new(self, id: MessageId, text: str) -> bool:
        """False for a duplicate. An edit is new, and takes its earlier version out."""
        encoded = text.encode(errors="surrogatepass")
        digest = hashlib.blake2s(encoded, digest_size=4, key=self._salt).digest()
        earlier = self._seen.get(id)
        if earlier == digest:
            return False
        if earlier is not None:
            self._windows.remove(id)
            if self._joined:
                self._joined.remove(id)
        self._seen[id] = digest
        if len(self._seen) > MAX_IDS:
            self._seen.popitem(last=False)
        return True
