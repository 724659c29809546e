"""JSON and JSON Lines: objects that are messages, or conversations with a list of `messages`."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from heedful.chats.record import Record
from heedful.errors import InputError, LimitError

_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_SPACE = re.compile(r"[\s\ufeff]*")  # files that were joined keep their byte-order marks


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".jsonl", ".ndjson") or bool(_OPENING.match(text))


def json_objects(text: str) -> Iterator[Record]:
    """Each object at the top of the file or in a list there, however they are laid out in lines."""
    decoder, line, start, end = json.JSONDecoder(strict=False), 1, 0, 0
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        value, end = _decode(decoder, text, start, line)
        if isinstance(value, list):
            yield from (Record.of(f"item {n}", item) for n, item in enumerate(value, 1))
        else:
            yield Record.of(f"line {line}", value)


def json_records(objects: Iterable[Record]) -> Iterator[Record]:
    """A record for each message."""
    for record in objects:
        messages = record.fields.get("messages")
        if not isinstance(messages, list):
            yield record
            continue
        for number, message in enumerate(messages, 1):
            fields = {"text": message} if isinstance(message, str) else message
            yield Record.of(f"{record.where}, message {number}", fields, record)


def _decode(decoder: json.JSONDecoder, text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        return decoder.raw_decode(text, start)
    except RecursionError:
        raise LimitError(f"line {line} is nested too deeply to be a chat: flatten it") from None
    except ValueError as error:
        where = f"line {line}"
        if isinstance(error, json.JSONDecodeError):  # its words quote nothing of the file
            where = str(error).partition(" (char")[0]
            where += f", in the value from line {line}" if 1 < line != error.lineno else ""
        raise InputError(f"the JSON is not valid ({where}): mend it, or export again") from None
