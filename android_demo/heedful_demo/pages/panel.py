"""For developers: what the SDK returned, message by message."""

import statistics
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful_demo.boxes import card
from heedful_demo.charts import Curve, figure, vote_marks
from heedful_demo.look import look
from heedful_demo.pages.message import signal_meters
from heedful_demo.pages.page import Page, heading
from heedful_demo.store import Chat, Line
from heedful_demo.text import Text, note, one_line

if TYPE_CHECKING:
    from heedful_demo.app import Demo

_PLOTTED = 100


class PanelPage(Page):
    def __init__(self, app: "Demo", chat: Chat) -> None:
        super().__init__(app, "Developer panel", self._rows, _line_card)
        self._app, self._chat = app, chat
        self._votes: dict[str, tuple[bool, ...]] = {}
        self._asked: Line | None = None

    def _rows(self) -> list[object]:
        lines = self._app.store.lines(self._chat)
        received = [line for line in lines if line.risks and line.sender][-_PLOTTED:]
        times = [line.milliseconds for line in lines if line.milliseconds is not None]
        if not received:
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
        def votes() -> dict[str, tuple[bool, ...]]:
            conversation = self._app.detector.conversation(self._chat.name)
            return {kind: conversation.votes(kind, line.sender) for kind in line.risks}

        self._asked = line
        self._app.worker.run(votes, self._votes.update)

    def _risk_card(self, kind: str, received: list[Line]) -> Widget:
        settings, votes = self._app.detector.settings, self._votes.get(kind, ())
        risks, threshold = [line.risks.get(kind, 0) for line in received], settings.thresholds[kind]
        count = f"{sum(votes)} of {len(votes)}; {settings.vote.skepticism} warn"
        return card(
            Text(f"{kind.capitalize()} risk {risks[-1]:.0%}", bold=True),
            Curve(risks, threshold),
            note(f"Over {len(risks)} messages. Above the dashes ({threshold:.0%}) is a vote."),
            figure(f"Last votes on {(received[-1].sender or '')[:20]}", count),
            vote_marks(votes),
        )


def _line_card(line: Line) -> Widget:
    took = "" if line.milliseconds is None else f" · {line.milliseconds:.1f} ms"
    return card(
        one_line(f"{line.id} · {(line.sender or 'You')[:20]}{took}", 13, look.colours.quiet),
        one_line("Hidden message" if line.hidden else line.text),
        *signal_meters(line, least=0.2),
    )
