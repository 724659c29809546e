"""What a warning offers. Nothing here sends anything: the user does, from a preview."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kivy.uix.widget import Widget

from heedful import Report
from heedful_demo import phone
from heedful_demo.controls import button, item, switch
from heedful_demo.pages.page import Page, remark
from heedful_demo.records import Chat
from heedful_demo.text import parts

if TYPE_CHECKING:
    from heedful_demo.app import Demo

_REPORTED = 50  # without a warning, a report quotes this many of the newest messages


def tell(app: "Demo") -> None:
    about = (
        "Think of an adult you trust: a parent, a carer or a teacher. It can be hard to start, "
        "so here are some words you could say or send."
    )
    words = "Something in a chat is worrying me. Can I show you? I would like your help."
    app.open(preview, "Tell someone", about, words)


def report(app: "Demo", chat: Chat) -> None:
    def draft() -> Report:
        if chat.kept:
            return Report(chat.title, (), messages)
        return app.detector.conversation(chat.name).report(messages)

    def show(drafted: Report) -> None:
        about = "This is the whole report. Nothing is sent unless you share it."
        text = replace(drafted, conversation=chat.title).text(app.wording)
        app.open(preview, "Your report", about, text)

    warnings = app.inbox.warnings.get(chat.id, ())
    cited = {line.id: line for warning in warnings for line in app.inbox.evidence(chat, warning)}
    newest = app.store.lines(chat)[0 if chat.kept else -_REPORTED :]
    messages = tuple(line.message for line in [cited[id] for id in sorted(cited)] or newest)
    app.lead_on(app.worker, draft, show)


def preview(app: "Demo", title: str, about: str, text: str) -> Page:
    def share() -> None:
        if not phone.share(text):
            app.say("Copied. Paste it to someone you trust.")

    send = button("Share" if phone.ANDROID else "Copy", share, strong=True)
    rows = [remark(about), *parts(text)]
    return Page(app, title, lambda: rows, footer=send)


def helpline_page(app: "Demo") -> Page:
    def call(number: str) -> None:
        if not phone.dial(number):
            app.say(f"Copied {number}. Call it from any phone.")

    about = "You can talk about anything. If you are in danger now, call your emergency number."
    rows = [
        item("helpline", line.name, f"{line.place}\n{line.number}", partial(call, line.number))
        for line in app.helplines
    ]
    return Page(app, "Helplines", lambda: [remark(about), *rows])


def block_page(app: "Demo", chat: Chat, senders: Sequence[str]) -> Page:
    def toggle(sender: str) -> None:
        chat.blocked = sorted(set(chat.blocked) ^ {sender})
        app.store.save(chat)
        app.changed()

    def row(state: tuple[str, bool]) -> Widget:
        sender, blocked = state
        return switch("block", f"Block {sender}", blocked, partial(toggle, sender))

    about = remark("Their new messages will not reach you. They are not told, and you can undo it.")
    return Page(app, "Block", lambda: [about, *((s, s in chat.blocked) for s in senders)], row)
