"""How a chat app feeds the SDK. There is no Kivy here: this is the file to copy.

The store is only used on the UI thread, and the detector only on the worker's.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from heedful import ChatWarning, Detector, Message, Result
from heedful_demo.records import Chat, Line
from heedful_demo.store import Store
from heedful_demo.worker import Worker

LIVE = 200  # of a long history, only this many of the newest messages are fed one by one
UNNAMED = "Someone"
_BATCH = 500
_LONGEST = 65_536  # the SDK refuses a longer message

Changes = dict[int, dict[str, Any]]  # new values of a line's fields, by its id


class Inbox:
    def __init__(self, store: Store, detector: Detector, worker: Worker) -> None:
        self.store, self.detector, self.worker = store, detector, worker
        self.warnings: dict[int, tuple[ChatWarning, ...]] = {}  # by the chat's id
        self.backlog: dict[int, list[Line]] = {}  # what the worker has not been given yet
        names = {chat.name for chat in store.chats.values()}
        for orphan in set(detector.conversations()) - names:  # the app died while deleting it
            worker.run(partial(detector.forget, orphan))
        for chat in store.chats.values():
            if not chat.kept:
                self._ask(chat, lambda: None)  # fetches its standing warnings
                self._score(chat, store.unfed(chat))

    def add(self, chat: Chat, messages: Iterable[Message]) -> None:
        """Store first, then score: if the app dies in between, the next start catches up."""
        parts = [
            (message.text[at : at + _LONGEST], None if message.mine else message.sender or UNNAMED)
            for message in messages
            if message.mine or message.sender not in chat.blocked
            for at in range(0, len(message.text), _LONGEST)
        ]
        first = len(self.store.lines(chat)) + 1
        lines = [Line(id, text, sender) for id, (text, sender) in enumerate(parts, first)]
        self.store.put(chat, lines)
        self._score(chat, lines)

    def change(self, chat: Chat, changes: Changes) -> None:
        lines = self.store.lines(chat)
        self.store.put(chat, [replace(lines[id - 1], **new) for id, new in changes.items()])

    def judge_message(self, chat: Chat, line: Line, hurt: bool) -> None:
        def learn() -> Changes:
            self.detector.conversation(chat.name).message_feedback(line.text, hurt=hurt)
            return self._signals([line])

        self.change(chat, {line.id: {"hurt": hurt, "revealed": True}})
        self._ask(chat, learn)

    def judge_warning(self, chat: Chat, warning: ChatWarning, right: bool) -> None:
        conversation = partial(self.detector.conversation, chat.name)
        self._ask(chat, lambda: conversation().warning_feedback(warning, right=right))

    def dismiss(self, chat: Chat, warning: ChatWarning) -> None:
        self._ask(chat, lambda: self.detector.conversation(chat.name).dismiss(warning))

    def evidence(self, chat: Chat, warning: ChatWarning) -> list[Line]:
        lines = self.store.lines(chat)
        return [lines[id - 1] for id in sorted(map(int, warning.evidence.message_ids))]

    def keep(self, chat: Chat, warning: ChatWarning) -> None:
        """Copy all from the first evidence on: what came after the warning matters too."""
        copy = self.store.start(chat.title, chat.members, kept=True)
        lines = enumerate(self.store.lines(chat)[self.evidence(chat, warning)[0].id - 1 :], 1)
        self.store.put(copy, [replace(x, id=id, raised=[], revealed=False) for id, x in lines])

    def delete(self, chat: Chat) -> None:
        self.store.delete(chat)
        self.warnings.pop(chat.id, None)
        self.backlog.pop(chat.id, None)
        self.worker.run(lambda: self.detector.forget(chat.name))

    def _score(self, chat: Chat, lines: list[Line]) -> None:
        backlog = self.backlog.setdefault(chat.id, [])
        backlog += lines
        if len(backlog) > LIVE:  # first what is on the screen, so that it can be read meanwhile
            self._ask(chat, partial(self._signals, lines[-LIVE:]))
        self._feed(chat)

    def _feed(self, chat: Chat) -> None:
        """A batch at a time, so that other chats and the user's taps wait for one at most."""
        backlog = self.backlog[chat.id]
        old = min(len(backlog) - LIVE, _BATCH)
        take, count = (self._replay, old) if old > 0 else (self._receive, len(backlog))
        if lines := backlog[:count]:
            del backlog[:count]
            self._ask(chat, partial(take, chat, lines), partial(self._feed, chat))

    def _receive(self, chat: Chat, lines: list[Line]) -> Changes:
        conversation, changes = self.detector.conversation(chat.name), {}
        for line in lines:
            start = time.perf_counter()
            if line.sender is None:
                result = conversation.sent(line.text, id=line.id)
            else:
                result = conversation.received(line.text, sender=line.sender, id=line.id)
            milliseconds = 1000 * (time.perf_counter() - start)
            changes[line.id] = _fields(result) | {"milliseconds": milliseconds}
        return changes

    def _replay(self, chat: Chat, lines: list[Line]) -> Changes:
        conversation = self.detector.conversation(chat.name)
        summary = conversation.replay((line.message for line in lines), results=True)
        return {x.id: _fields(result) for x, result in zip(lines, summary.results, strict=True)}

    def _signals(self, lines: list[Line]) -> Changes:
        scores = self.detector.score([line.text for line in lines])
        return {x.id: {"signals": _brief(s)} for x, s in zip(lines, scores, strict=True)}

    def _ask(
        self,
        chat: Chat,
        work: Callable[[], Changes | None],
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `work` in the background, then record its changes and the chat's warnings."""

        def record(answer: tuple[Changes | None, tuple[ChatWarning, ...]]) -> None:
            if chat.id in self.store.chats:  # it may have been deleted since
                changes, self.warnings[chat.id] = answer
                if changes:
                    self.change(chat, changes)
                then()

        self.worker.run(lambda: (work(), self.detector.conversation(chat.name).warnings), record)


def _fields(result: Result) -> dict[str, Any]:
    return {
        "fed": True,
        "signals": _brief(result.signals),
        "risks": result.risks,
        "understood": result.understood,
        "raised": [warning.id for warning in result.warnings],
    }


def _brief(signals: dict[str, float]) -> dict[str, float]:
    return {name: round(p, 4) for name, p in signals.items() if p >= 0.005}
