"""WhatsApp's exports. A timestamp is only recognised, never parsed, so any locale's will do."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from heedful.chats.said import Said
from heedful.chats.source import lines
from heedful.chats.transcript import TITLE_LINES, Start, named, read_transcript

_MARKS = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_BLANKS = _MARKS + " \xa0\u202f"  # French puts a no-break space before a colon
_CLOCK = r"\d\d?(?:[:.：时時시]\s?|\s?h\s?)\d\d(?:[:.]\d\d)?(?:[.\d]{0,7}[+-]\d\d:\d\d)?"
_WHEN = rf"(?P<when>[^:\[\]]{{0,48}}?{_CLOCK}[^:\[\]]{{0,32}}?)"
_STAMPS = [
    re.compile(rf"[\s{_MARKS}]*+{stamp}")
    for stamp in (
        rf"\[{_WHEN}\]:?\s*",  # iOS
        rf"{_WHEN}\s[{_MARKS}]?[-–—]\s+",  # Android
        rf"(?=\d)(?P<when>[^:\[\]]{{0,48}}{_CLOCK}(?:\s?[AaPp][Mm])?):?\s+",  # older iOS, and logs
    )
]
_NUMBERS = re.compile(r"\d+")
_DATED = 4  # numbers in a time and a date, where the month is a word
_HEAD = 50  # lines that the format is judged by

# A colon can also stand in a group's quoted name: Sam changed the subject to "Trip: day 1"
_RENAMING = re.compile(r'(?:[^\s:]+ ){3}(?:[^:"“]|["“][^:"”]*["”])*+["“][^:"”]*:.*["”]\.?\s*')
_ATTACHMENT = (
    r"<attached: [^\s<>]+>"
    r"|(?:image|video|video note|audio|sticker|GIF|document|Contact card) omitted"
)
_OMITTED = re.compile(
    rf"{_ATTACHMENT}|<(?:Media|Video note|View once (?:voice )?message) omitted>|null"
    r"|This message was deleted\.?|You deleted this message\.?|\S+\.\w+ \(file attached\)"
)
_AFTER_CAPTION = re.compile(rf"\u200e(?:{_ATTACHMENT})$")  # iOS
_IRC = re.compile(r"<[ @+]?([^\s<>]{1,40})>\s")
# iOS writes its notices as messages, after a left-to-right mark. Anyone can paste that mark, so
# a notice is known by its words too. One in another language is scored, which does no harm.
_NOTICE = re.compile(
    r"\s*\u200e(?:Messages (?:and calls|to this \w+) are .{0,20}end-to-end encrypt.*"
    r"|(?:Missed )?(?:[Vv]oice|[Vv]ideo) call.{0,40}"
    r"|(?:\S+\s){1,5}(?:left|joined using .{0,30}|(?:added|removed)(?:\s\S+){1,4}|is a contact\.?"
    r"|(?:created|changed) (?:group|the group|this group|the subject|their phone number).*))\s*"
)


def read_whatsapp(text: str) -> Iterator[Said] | None:
    """None if the text is not an export. The first timestamp shows how this phone writes them."""
    head = list(islice((line for line in lines(text) if line.strip()), _HEAD))
    for line, stamp in product(head[: TITLE_LINES + 1], _STAMPS):
        if first := stamp.match(line):
            start_of = partial(_start, stamp, _shape(first["when"]))
            starts = [start for other in head if (start := start_of(other))]
            typed = sum(bool(named(other)) for other in head if not start_of(other))
            if line is head[0] or len(starts) > typed:
                # If another app's log marks senders differently, its lines look like notices.
                notices = sum(sender is None for sender, _ in starts)
                foreign = _shape(first["when"])[1] < _DATED or notices > max(5, 0.75 * len(starts))
                said = read_transcript(text, partial(start_of, keep_notices=foreign))
                return map(_without_notes, said)
    return None


def _shape(when: str) -> tuple[bool, int]:
    return when[0].isdigit(), len(_NUMBERS.findall(when))


def _start(
    stamp: re.Pattern[str], usual: tuple[bool, int], line: str, keep_notices: bool = False
) -> Start:
    match = stamp.match(line)
    if match is None:
        return None
    rest, shape = line[match.end() :], _shape(match["when"])
    sender, colon, text = rest.partition(": " if ": " in rest[:100] else ":")
    if nick := _IRC.match(rest):
        sender, colon, text = nick[1], ">", rest[nick.end() :]
    if shape != usual and not (colon and shape[1] > _DATED):
        return None  # a time that someone wrote in a message
    if not colon or (len(rest) < 500 and (_RENAMING.fullmatch(rest) or _NOTICE.fullmatch(text))):
        return None, rest if keep_notices else ""
    return sender.strip(_BLANKS) or "?", text


def _without_notes(said: Said) -> Said:
    """Take out what the app wrote in place of a file, or after an edit."""
    first, _, caption = said.text.partition("\n")
    text = caption if _OMITTED.fullmatch(first.strip(_BLANKS)) else said.text
    text = text.rstrip().removesuffix("<This message was edited>")
    return Said(_AFTER_CAPTION.sub("", text.strip(_BLANKS)), said.sender)
