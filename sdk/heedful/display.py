"""A scan, for a terminal or for a program. Nothing here parses markup, so a chat's stays text."""

import math
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from typer import style

from heedful.advice import ACTIONS, CATALOGUE
from heedful.chats.names import listed
from heedful.command import printable
from heedful.message import Message
from heedful.results import ChatWarning
from heedful.scan import Scan

_BARS = "▁▂▃▄▅▆▇█"
_QUOTED = 12  # messages for each warning
_QUOTE = 300  # characters
_A_WAIT = 2000  # messages
# The other actions are an app's buttons.
_ADVISED = ("tell_someone", "keep_evidence", "block", "helpline")


@contextmanager
def progress(messages: int) -> Iterator[Callable[[], None]]:
    """What to call after each message. A long scan shows a terminal how far it has come."""
    if messages < _A_WAIT or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        yield partial(bar.advance, bar.add_task("Scanning", total=messages))


def as_json(scan: Scan) -> dict[str, Any]:
    """It holds no message's text, because such output ends up in logs."""
    return {
        "name": scan.name,
        "messages": len(scan.messages),
        "me": _senders(scan, mine=True),
        "senders": _senders(scan, mine=False),
        "not_understood": scan.not_understood,
        "warnings": [
            {"at": message.id, **asdict(warning), "advice": warning.advice}
            for message, warning in scan.warnings
        ],
        "risks": {kind: [round(risk, 3) for risk in risks] for kind, risks in scan.risks.items()},
    }


def as_text(scan: Scan) -> Iterator[str]:
    width = max(40, min(shutil.get_terminal_size().columns, 100))
    total, me, others = len(scan.messages), _senders(scan, True), _senders(scan, False)
    yield style(_wrap(f"{scan.name}: {_count(total, 'message')}", width), bold=True)
    if others:
        yield _wrap(f"From: {listed(others)}", width)
    if any(message.mine for message in scan.messages):
        yield _wrap(f"You: {listed(me) or 'marked in the file'}", width)
    elif others:
        yield _wrap("All were checked as sent to you. To say which are yours: --me NAME", width)
    else:
        yield _wrap("No field is named sender, so all were checked as one person's to you.", width)
    for message, warning in scan.warnings:
        yield ""
        yield from _warning(scan, message, warning, width)
    yield ""
    yield from _timeline(scan, width)
    yield ""
    if scan.warnings:
        yield style(f"{_count(len(scan.warnings), 'warning')}.", bold=True)
    elif all(message.mine for message in scan.messages):
        yield _wrap("Every message is your own, so none could raise a warning.", width)
    else:
        yield _wrap("No warning was raised. A scan can miss things: trust how you feel.", width)
    unread = f"{len(scan.not_understood):,} of {_count(total, 'message')} could not be understood"
    why = " (another language, say), so harm in them may be missed" if scan.not_understood else ""
    yield _wrap(f"{unread}{why}.", width)


def _warning(scan: Scan, at: Message, warning: ChatWarning, width: int) -> Iterator[str]:
    title = f"{'Urgent warning' if warning.urgent else 'Warning'} at message {at.id}"
    yield style(f"{title}: {warning.kind}", fg="red" if warning.urgent else "yellow", bold=True)
    said, *advice = (CATALOGUE[code] for code in warning.advice if code not in ACTIONS)
    seen = ", ".join(CATALOGUE.get(signal, signal) for signal in warning.evidence.signals)
    yield _wrap(f"{said} Seen: {seen}." if seen else said, width, "  ")
    ids = [int(id) for id in warning.evidence.message_ids]
    if earlier := ids[:-_QUOTED]:
        yield _wrap(f"Messages {', '.join(map(str, earlier))}, and:", width, "    ")
    for id in ids[-_QUOTED:]:
        message, number = scan.messages[id - 1], f"    {id:>{len(str(at.id))}}  "
        sender = f"{_short(message.sender, 40)}: " if message.sender else ""
        yield _wrap(sender + _short(message.text, _QUOTE), width, number)
    yield _wrap(" ".join(advice), width, "  ")
    yield _wrap(" ".join(f"{CATALOGUE[code]}." for code in _ADVISED), width, "  You can: ")


def _timeline(scan: Scan, width: int) -> Iterator[str]:
    total = len(scan.messages)
    step = math.ceil(total / (width - 26))
    starts = range(0, total, step)
    each = "a bar a message" if step == 1 else f"each bar the highest of {step:,} messages"
    yield _wrap(f"Risk over time ({each})", width)
    for kind, risks in scan.risks.items():
        bars = "".join(_bar(risks[start : start + step]) for start in starts)
        yield f"  {printable(kind):<9} {bars}  peak {max(risks):.2f}"
        raised = {(int(at.id or 1) - 1) // step for at, w in scan.warnings if w.kind == kind}
        if raised:
            yield " " * 12 + "".join(" ^"[column in raised] for column in range(max(raised) + 1))


def _bar(risks: Sequence[float]) -> str:
    return _BARS[min(int(max(risks) * len(_BARS)), len(_BARS) - 1)]


def _senders(scan: Scan, mine: bool) -> list[str]:
    return list(dict.fromkeys(m.sender for m in scan.messages if m.sender and m.mine == mine))


def _wrap(text: str, width: int, lead: str = "") -> str:
    text = printable(text)
    return textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead))


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
