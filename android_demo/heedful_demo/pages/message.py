"""One message: tapping it, reading all of it, and saying whether it hurt."""

from functools import partial
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful_demo.boxes import Row, card
from heedful_demo.bubble import Bubble
from heedful_demo.charts import meter
from heedful_demo.controls import button
from heedful_demo.pages.page import Page, heading
from heedful_demo.records import Chat, Line
from heedful_demo.text import Text, note, parts

if TYPE_CHECKING:
    from heedful_demo.app import Demo


def message_row(app: "Demo", chat: Chat, line: Line) -> Widget:
    def tapped() -> None:
        if line.hidden:
            app.inbox.change(chat, {line.id: {"revealed": True}})
            app.changed()
        else:
            app.open(message_page, chat, line.id)

    return Bubble(line, len(chat.members) > 1, tapped)


def message_page(app: "Demo", chat: Chat, id: int) -> Page:
    def items() -> list[object]:
        line = app.store.lines(chat)[id - 1]
        asked = line.sender is not None and not chat.kept
        return [
            *parts(line.text),
            *([_question(app, chat, line)] if asked else []),
            heading("What the model saw"),
            card(*signal_meters(line, least=0.05), gap=12),
        ]

    sender = app.store.lines(chat)[id - 1].sender
    return Page(app, f"From {sender}" if sender else "Your message", items)


def signal_meters(line: Line, least: float) -> list[Widget]:
    """`abuse` always, because feedback moves it; then the other signals, strongest first."""
    if line.signals is None:
        return [note("Checking…")]
    others = sorted(line.signals.items(), key=lambda signal: -signal[1])
    shown = {"abuse": line.signals.get("abuse", 0)} | {n: p for n, p in others if p >= least}
    return [meter(name, f"{p:.1%}", p) for name, p in shown.items()]


def _question(app: "Demo", chat: Chat, line: Line) -> Widget:
    answers = [
        button(
            label,
            partial(app.inbox.judge_message, chat, line, hurt),
            "check" if line.hurt is hurt else "",
            strong=line.hurt is hurt,
        )
        for label, hurt in (("It hurt", True), ("It was fine", False))
    ]
    about = note("This phone learns from your answer, so that warnings suit you better.")
    return card(Text("How did this feel?", bold=True), about, Row(*answers))
