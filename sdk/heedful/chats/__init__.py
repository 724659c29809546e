"""Reading saved chats. Only the standard library is used, so this runs on a phone too."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from heedful.chats.names import Names, claim
from heedful.chats.objects import is_json, json_objects, json_records
from heedful.chats.record import SENDER
from heedful.chats.said import Said, as_typed, by_chat, gather, said_in
from heedful.chats.source import naming, read_text
from heedful.chats.table import find_header, table_records
from heedful.chats.telegram import is_telegram, read_telegram
from heedful.chats.transcript import named, read_transcript
from heedful.chats.whatsapp import read_whatsapp
from heedful.errors import InputError
from heedful.message import Message

__all__ = ["read_chats"]


def read_chats(path: str | os.PathLike[str], me: str | None = None) -> dict[str, list[Message]]:
    """Each chat in a file by name, with its messages oldest first and numbered from 1.

    It reads JSON Lines, CSV, `name: text` lines, and WhatsApp's and Telegram's exports.
    `me` names the sender who is the user. A file that cannot be read raises `InputError`.
    """
    path = Path(path)
    with naming(path):
        chats = gather(_sayings(path, read_text(path)), path.stem)
        return chats if me is None else claim(chats, me)


def _sayings(path: Path, text: str) -> Iterator[Said]:
    if is_json(path, text):
        objects = json_objects(text)
        if (first := next(objects, None)) is None:
            return iter(())
        objects, names = chain([first], objects), Names()
        if is_telegram(first):
            return chain.from_iterable(read_telegram(export, names) for export in objects)
        records = json_records(objects)
    elif _is_table(path, text):
        records = table_records(text)
    elif text[:100].lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError("HTML and XML are not read: in Telegram, export the chat as JSON")
    else:
        return read_whatsapp(text) or as_typed(read_transcript(text, named))
    return as_typed(said_in(record, chat) for chat, record in by_chat(records))


def _is_table(path: Path, text: str) -> bool:
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    top = text[:1000].partition(":")[0]  # a transcript has a colon in its first message
    header = find_header(top)
    return header is not None and header == find_header(top, SENDER)
