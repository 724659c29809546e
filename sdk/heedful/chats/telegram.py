"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from heedful.chats.names import Names
from heedful.chats.objects import json_records
from heedful.chats.record import Record
from heedful.chats.said import Said
from heedful.errors import InputError

_LISTS = ("chats", "leftchats")
_OWN_FIELDS = {"date_unixtime", "from_id", "actor_id", "text_entities"}


def is_telegram(export: Record) -> bool:
    messages = export.fields.get("messages")
    if isinstance(messages, list):
        return any(isinstance(m, dict) and "type" in m and _OWN_FIELDS & m.keys() for m in messages)
    return any(_chats(export, name) for name in _LISTS)


def read_telegram(export: Record, names: Names) -> Iterator[Said]:
    listed = [chat for name in _LISTS for chat in _chats(export, name)]
    chats = [Record.of(f"chat {n}", chat) for n, chat in enumerate(listed, 1)] or [export]
    owner, people = _owner(export, chats), Names()
    for chat in chats:
        kind, other = chat.get("type"), chat.get("id")
        name = names.of(object(), chat.get("name") or kind or "Telegram chat")
        for message in json_records([chat]):
            if message.get("type") == "service" or message is chat:
                continue
            id = (message.get("from_id") or "").removeprefix("user")
            # A private chat has the other person's id, so any other sender in it is the user.
            private = kind in ("personal_chat", "bot_chat") and bool(other) and id != other
            mine = bool(id) and (id == owner if owner else private)
            called = message.get("from") or "Deleted account"
            yield Said(_text(message), people.of(id or called, called), mine, name)


def _owner(export: Record, chats: list[Record]) -> str | None:
    """The user's id. An export may leave out their details, but Saved Messages has it too."""
    if account := export.fields.get("personalinformation"):
        return Record.of("the account", account).get("user_id")
    return next((chat.get("id") for chat in chats if chat.get("type") == "saved_messages"), None)


def _chats(export: Record, name: str) -> list[Any]:
    section = export.fields.get(name)
    chats = section.get("list") if isinstance(section, dict) else None
    return chats if isinstance(chats, list) else []


def _text(message: Record) -> str:
    """Formatted text comes in pieces, which may cut a word. A sticker stands for an emoji."""
    text = message.fields.get("text")
    if poll := message.fields.get("poll"):
        return Record.of(message.where, poll).get("question") or ""
    if not isinstance(text, list):
        return message.text or message.get("sticker_emoji") or ""
    pieces = [piece.get("text") if isinstance(piece, dict) else piece for piece in text]
    if not all(isinstance(piece, str) for piece in pieces):
        raise InputError(f"{message.where} has a piece with no text: export the chat again")
    return "".join(map(str, pieces))
