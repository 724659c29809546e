"""Reading saved chats. Only the standard library is used, so this runs on a phone too."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from heedful.chats.instagram import is_instagram, read_instagram
from heedful.chats.names import Names, claim
from heedful.chats.objects import is_json, json_objects, json_records
from heedful.chats.said import Said, as_typed, by_chat, gather, said_in
from heedful.chats.source import naming, read_text
from heedful.chats.table import is_table, table_records
from heedful.chats.telegram import is_telegram, read_telegram
from heedful.chats.transcript import read_typed
from heedful.chats.whatsapp import read_whatsapp
from heedful.errors import InputError
from heedful.message import Message

__all__ = ["read_chats"]

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # left in a log that was saved from a terminal


def read_chats(path: str | os.PathLike[str], me: str | None = None) -> dict[str, list[Message]]:
    """Each chat in a file by name, with its messages oldest first and numbered from 1.

    It reads JSON Lines, CSV, `name: text` lines, and exports of WhatsApp, Telegram and Instagram.
    `me` names the sender who is the user. A file that cannot be read raises `InputError`.
    """
    path = Path(path)
    with naming(path):
        chats = gather(_sayings(path, read_text(path)), path.stem)
        return chats if me is None else claim(chats, me)


def read_all_chats(paths: Iterable[Path], me: str | None = None) -> dict[str, list[Message]]:
    """The chats of several files. Those that share a name stay apart."""
    chats = (chat for path in paths for chat in read_chats(path, me).items())
    names = Names()
    return {names.of(object(), name): messages for name, messages in chats}


def _sayings(path: Path, text: str) -> Iterator[Said]:
    if is_json(path, text):
        objects = json_objects(text)
        if (first := next(objects, None)) is None:
            return iter(())
        objects, names = chain([first], objects), Names()
        if is_telegram(first):
            return chain.from_iterable(read_telegram(export, names) for export in objects)
        if is_instagram(first):
            return chain.from_iterable(read_instagram(export, names) for export in objects)
        records = json_records(objects)
    elif is_table(path, text):
        records = table_records(text)
    elif text[:100].lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError("HTML and XML are not read: export the chat as JSON")
    elif text.startswith("{\\rtf"):
        raise InputError("rich text is not read: save the file as plain text")
    else:
        text = _COLOUR.sub("", text)
        return read_whatsapp(text) or as_typed(read_typed(text))
    return as_typed(said_in(record, chat) for chat, record in by_chat(records))
