"""One chat, as the app feeds it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from heedful.errors import InputError
from heedful.history import History
from heedful.message import Message, MessageId
from heedful.model import Reading, check_message
from heedful.report import Report
from heedful.results import ChatWarning, Result, Summary, merge
from heedful.state.shelf import Shelf

if TYPE_CHECKING:
    from heedful.learning.learner import Learner

_LABELS = (str, int, type(None))


class Conversation:
    """Get one from `Detector.conversation`. Safe to use from many threads.

    It is only a handle: the shelf holds its history, and may put that away or erase it.
    """

    def __init__(self, name: str, shelf: Shelf, learner: Callable[[], "Learner"]) -> None:
        self.name, self._shelf, self._learner = name, shelf, learner
        self._model = shelf.model

    def __repr__(self) -> str:
        return f"<Conversation {self.name!r}>"

    def received(self, text: str, sender: str | None = None, id: MessageId | None = None) -> Result:
        """Score a message to the user. A known id with new text is an edit, and replaces it."""
        return self.add(Message(text, sender, id))

    def sent(self, text: str, id: MessageId | None = None) -> Result:
        """Note the user's own message. It is context, and never raises a warning."""
        return self.add(Message(text, id=id, mine=True))

    def add(self, message: Message) -> Result:
        """`received` or `sent`, as the message says."""
        _check_message(message)
        return self.take(message, self._model.read(message.text))

    def take(self, message: Message, reading: Reading) -> Result:
        """`add`, for a message that `Model.read_all` has already read."""
        with self._shelf.open(self.name) as slot:
            result = slot.history.take(message, reading)
            self._shelf.changed(slot)
        if result.warnings:
            self._shelf.try_to_save([slot])
        return result

    def replay(self, messages: Iterable[Message], results: bool = False) -> Summary:
        """Catch up on history, oldest first. If one message is refused, none is taken.

        With `results`, the summary also holds each message's, for an app that shows them.
        """
        given = list(messages)
        for message in given:
            _check_message(message)
        readings = self._model.read_all(message.text for message in given)
        with self._shelf.open(self.name) as slot:
            history = slot.history
            self._shelf.changed(slot)
            before = max(history.alarm.warnings, default=0)
            raised, kept = list[ChatWarning](), []
            for result in map(history.take, given, readings):
                raised += result.warnings
                if results:
                    kept.append(replace(result, warnings=()))
            warnings = merge(raised)
            history.alarm.summarise(warnings, before)
            summary = Summary(len(given), dict(history.risks), warnings, tuple(kept))
        if warnings:
            self._shelf.try_to_save([slot])
        return summary

    @property
    def warnings(self) -> tuple[ChatWarning, ...]:
        """The warnings that the user has not dismissed, oldest first."""
        with self._shelf.open(self.name) as slot:
            alarm = slot.history.alarm
            return tuple(w for w in alarm.warnings.values() if w.id not in alarm.dismissed)

    def votes(self, kind: str, sender: str | None = None) -> tuple[bool, ...]:
        """The latest votes, oldest first: on one sender's messages, or else on everyone's."""
        self._check_kind(kind)
        span = self._shelf.settings.vote.span
        with self._shelf.open(self.name) as slot:
            windows = slot.history.windows
            window = windows.room if sender is None else windows.senders.get(sender)
            cast = [kind in e.causes for e in islice(window.entries, span)] if window else []
        return (False,) * (span - len(cast)) + tuple(reversed(cast))

    def dismiss(self, warning: ChatWarning) -> None:
        """Stay quiet about this until there is new evidence."""
        with self._shelf.open(self.name) as slot:
            _check_warning(slot.history, warning)
            slot.history.alarm.dismiss(warning.id, slot.history.position)
            self._shelf.changed(slot)
        self._shelf.try_to_save([slot])

    def message_feedback(self, text: str, hurt: bool, signals: Iterable[str] = ()) -> None:
        """The user says that a message hurt, or was fine. `signals` may name in what way."""
        self._learner().judge_message(self.name, self._model.read(text), hurt, signals)

    def warning_feedback(self, warning: ChatWarning, right: bool) -> None:
        """The user says that a warning was right, or wrong, which also dismisses it."""
        with self._shelf.open(self.name) as slot:
            history = slot.history
            _check_warning(history, warning)
            moment, item = history.warned.get(warning.id), f"warning {warning.id}"
            self._learner().judge_window(self.name, item, warning.kind, history, moment, right)
        if not right:
            self.dismiss(warning)

    def report(self, messages: Iterable[Message] = (), kind: str | None = None) -> Report:
        """A report to show the user. With `kind`, it is also their feedback on the whole chat."""
        if kind is not None:
            self._check_kind(kind)
        with self._shelf.open(self.name) as slot:
            history = slot.history
            standing = self.warnings or history.alarm.warnings.values()
            report = Report.of(self.name, merge(standing), messages)
            if kind is not None:
                moment, item = history.riskiest(kind), f"report {kind}"
                self._learner().judge_window(self.name, item, kind, history, moment, True)
        return report

    def _check_kind(self, kind: str) -> None:
        if kind not in (kinds := self._model.scoring.kinds):
            raise InputError(f"kind must be one of {', '.join(kinds)}, got {kind!r:.40}")


def _check_message(message: Message) -> None:
    if not isinstance(message, Message):
        raise InputError(f"pass a Message(text, sender, id), got {type(message).__name__}")
    check_message(message.text)
    if not (isinstance(message.id, _LABELS) and isinstance(message.sender, _LABELS)):
        raise InputError("a message's id and sender must each be a str or an int: pass str(...)")


def _check_warning(history: History, warning: ChatWarning) -> None:
    """Ids begin again after `forget`, so the id alone could name another warning."""
    if not isinstance(warning, ChatWarning):
        raise InputError(f"pass one of the conversation's warnings, got {type(warning).__name__}")
    if history.alarm.warnings.get(warning.id) != warning:
        raise InputError(f"this conversation has no warning {warning.id}")
