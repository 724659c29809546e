"""A warning as a calm card: what was seen, the messages behind it, and what the user can do."""

from functools import partial
from typing import TYPE_CHECKING

from heedful import ACTIONS, ChatWarning
from heedful_demo.boxes import Row, card, column
from heedful_demo.controls import Action, Tap, button, icon_button
from heedful_demo.look import look
from heedful_demo.pages.actions import block_page, helpline_page, report, tell
from heedful_demo.pages.message import message_row
from heedful_demo.pages.page import Page, remark
from heedful_demo.records import Chat
from heedful_demo.text import Icon, Text

if TYPE_CHECKING:
    from heedful_demo.app import Demo


def warning_card(app: "Demo", chat: Chat, warning: ChatWarning) -> Row:
    words, colours, actions = app.wording, look.colours, _actions(app, chat, warning)
    headline, *sentences = (words[code] for code in warning.advice if code not in ACTIONS)
    count = len(warning.evidence.message_ids)
    seen = "".join(f"\n•  {words[signal]}" for signal in warning.evidence.signals)
    evidence = Tap(
        column(
            Text(f"What we noticed:{seen}", 14) if seen else None,
            Text(
                f"See the {count} messages" if count > 1 else "See the message", 14, colours.accent
            ),
            gap=2,
        ),
        Icon("next"),
        action=lambda: app.open(evidence_page, chat, warning),
    )
    buttons = [
        button(words[code], actions[code], code, strong=code == "tell_someone")
        for code in warning.advice
        if code in ACTIONS
    ]
    across = 1 if look.large else 2
    top = Row(Icon("shield", colours.on_calm, 28), Text(headline, 17, bold=True), gap=10)
    verdict = Row(
        Text("Was this warning right?", 14, colours.quiet),
        icon_button("yes", partial(_judge, app, chat, warning, True), colours.quiet),
        icon_button("no", partial(_judge, app, chat, warning, False), colours.quiet),
        gap=0,
    )
    summary = card(
        top, Text(" ".join(sentences), 15), fill=colours.calm, radius=[16, 16, 0, 0], pad=(14,)
    )
    rows = [Row(*buttons[at : at + across], gap=6) for at in range(0, len(buttons), across)]
    body = column(evidence, *rows, verdict, gap=6, pad=(14, 8, 14, 0))
    return column(card(summary, body, pad=(0,), gap=0), pad=(0, 6))


def evidence_page(app: "Demo", chat: Chat, warning: ChatWarning) -> Page:
    about = remark("These are the messages behind the warning. Only you can see this.")
    return Page(
        app,
        "Why this warning",
        lambda: [about, *app.inbox.evidence(chat, warning)],
        partial(message_row, app, chat),
    )


def _actions(app: "Demo", chat: Chat, warning: ChatWarning) -> dict[str, Action]:
    def keep() -> None:
        app.inbox.keep(chat, warning)
        app.say("Kept. You can find them in Settings, under Kept messages.")

    senders = [sender for sender in warning.evidence.senders if sender]
    return {
        "tell_someone": lambda: tell(app),
        "keep_evidence": keep,
        "block": lambda: app.open(block_page, chat, senders),
        "helpline": lambda: app.open(helpline_page),
        "report": lambda: report(app, chat),
        "dismiss": lambda: app.inbox.dismiss(chat, warning),
    }


def _judge(app: "Demo", chat: Chat, warning: ChatWarning, right: bool) -> None:
    app.inbox.judge_warning(chat, warning, right)
    app.say("Thank you. This phone will learn from your answer.")
