"""For developers: what the SDK returned, message by message."""

import statistics
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful_demo.boxes import card
from heedful_demo.charts import Curve, figure, vote_marks
from heedful_demo.inbox import LIVE
from heedful_demo.look import look
from heedful_demo.pages.message import signal_meters
from heedful_demo.pages.page import Page, heading
from heedful_demo.records import Chat, Line
from heedful_demo.text import Text, note, one_line

if TYPE_CHECKING:
    from heedful_demo.app import Demo

_PLOTTED = 100
Votes = dict[str, dict[str | None, tuple[bool, ...]]]  # by kind, then by sender


class PanelPage(Page):
    def __init__(self, app: "Demo", chat: Chat) -> None:
        super().__init__(app, "Developer panel", self._rows, _line_card)
        self._app, self._chat = app, chat
        self._votes: Votes = {}
        self._asked: Line | None = None

    def _rows(self) -> list[object]:
        lines = self._app.store.lines(self._chat)[-LIVE:]
        received = [line for line in lines if line.risks and line.sender][-_PLOTTED:]
        times = [line.milliseconds for line in lines if line.milliseconds is not None]
        if not (received and times):
            return [card(Text("Risks appear once someone else has written.")), *reversed(lines)]
        if self._asked != received[-1]:
            self._ask_for_votes(received[-1])
        speed = card(
            figure("Median per message", f"{statistics.median(times):.1f} ms"),
            figure("Newest message", f"{times[-1]:.1f} ms"),
        )
        risks = [self._risk_card(kind, received) for kind in received[-1].risks]
        return [speed, *risks, heading("Signals, newest message first"), *reversed(lines)]

    def _ask_for_votes(self, line: Line) -> None:
        def votes() -> Votes:
            conversation = self._app.detector.conversation(self._chat.name)
            return {kind: {s: conversation.votes(kind, s) for s in senders} for kind in line.risks}

        senders = [line.sender, None] if len(self._chat.members) > 1 else [line.sender]
        self._asked = line
        self._app.worker.run(votes, self._votes.update)

    def _risk_card(self, kind: str, received: list[Line]) -> Widget:
        settings = self._app.detector.settings
        risks, threshold = [line.risks.get(kind, 0) for line in received], settings.thresholds[kind]
        needed = settings.vote.skepticism
        rule = f"A risk above the dashes ({threshold:.1%}) is a vote. A warning takes {needed}."
        rows = [Text(f"{kind.capitalize()} risk {risks[-1]:.1%}", bold=True)]
        rows += [Curve(risks, threshold), note(rule)]
        for sender, votes in self._votes.get(kind, {}).items():
            whose = f"Last votes on {(sender or 'everyone')[:20]}"
            rows += [figure(whose, f"{sum(votes)} of {len(votes)}"), vote_marks(votes)]
        return card(*rows)


def _line_card(line: Line) -> Widget:
    took = "" if line.milliseconds is None else f" · {line.milliseconds:.1f} ms"
    return card(
        one_line(f"{line.id} · {(line.sender or 'You')[:20]}{took}", 13, look.colours.quiet),
        one_line("Hidden message" if line.hidden else line.text),
        *signal_meters(line, least=0.2),
    )
