"""Chats as plain text, in which a message runs on until a line starts the next one."""

import re
from collections.abc import Callable, Iterator

from heedful.chats.said import Said
from heedful.chats.source import lines
from heedful.errors import InputError

TITLE_LINES = 5

# A line's sender and text if it starts a message. A notice from the app has neither: any lines
# below it become a message with no sender, so that a forged notice hides none of them.
Start = tuple[str | None, str] | None

# The colon of a time, a link or a smiley does not end a name, and nor does one after a sentence.
_NAMED = re.compile(
    r"\s*+([^\s:：#][^:：]{0,47}+)(?::(?=\s|$)|：|(?<!\s)(?!(?<=\d):\d):(?![/)(\\]|[DPp3]\s*$))"
)
_NAME_WORDS = 4


def named(line: str) -> Start:
    """`name: text`"""
    match = _NAMED.match(line)
    if match is None or len(match[1].split()) > _NAME_WORDS:
        return None
    return match[1].strip(), line[match.end() :]


def read_transcript(text: str, start_of: Callable[[str], Start]) -> Iterator[Said]:
    sender: str | None = None
    parts: list[str] = []
    title: list[int] = []  # the numbers of the lines above the first message
    for number, line in enumerate(lines(text), 1):
        if start := start_of(line):
            if parts:
                yield Said("".join(parts), sender)
            elif title and title[-1] == number - 1:
                raise _no_sender(title[0])  # no blank line sets it apart, so it may be a message
            sender, parts = start[0], [start[1]]
        elif parts:
            parts.append(line)
        elif line.strip() and not line.startswith("#"):
            title.append(number)
            if len(title) > TITLE_LINES:
                raise _no_sender(title[0])
    if parts:
        yield Said("".join(parts), sender)
    elif title:
        raise _no_sender(title[0])


def _no_sender(line: int) -> InputError:
    return InputError(
        f"line {line} has no sender: write messages as name: text, with a blank line below any "
        "title, or pass CSV, JSON Lines, or a WhatsApp or Telegram (JSON) export"
    )
