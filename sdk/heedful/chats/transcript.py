"""Chats as plain text, in which a message runs on until a line starts the next one."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import partial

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
_LONG_NAME = re.compile(rf"^[ \t]*+((?:[^\s:]++ ){{{_NAME_WORDS},12}}[^\s:]++) ?:", re.M)


def read_typed(text: str) -> Iterator[Said]:
    """`name: text` lines."""
    recurring = {name for name, uses in Counter(_LONG_NAME.findall(text)).items() if uses > 1}
    return read_transcript(text, partial(named, long_names=recurring))


def named(line: str, long_names: Container[str] = ()) -> Start:
    """Many words before a colon are a sentence, unless they are capitalised or known as a name."""
    match = _NAMED.match(line)
    if match is None:
        return None
    name, words = match[1].strip(), match[1].split()
    if len(words) <= _NAME_WORDS or name in long_names or (words[0][0] + words[-1][0]).isupper():
        return name, line[match.end() :]
    return None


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
        "title, or pass CSV, JSON Lines, or an export of WhatsApp, Telegram or Instagram"
    )
