"""Instagram's and Messenger's message_1.json, from Meta's "Download your information"."""

from collections.abc import Iterator

from heedful.chats.names import Names
from heedful.chats.objects import json_records
from heedful.chats.record import Record
from heedful.chats.said import Said


def is_instagram(export: Record) -> bool:
    messages = export.fields.get("messages")
    return (
        "participants" in export.fields
        and isinstance(messages, list)
        and any(
            isinstance(m, dict) and {"sender_name", "timestamp_ms"} <= m.keys() for m in messages
        )
    )


def read_instagram(export: Record, names: Names) -> Iterator[Said]:
    name = names.of(object(), _field(export, "title") or "Instagram chat")
    for message in json_records([export]):
        sender = _field(message, "sendername") or None
        yield Said(_field(message, "content"), sender, False, name, message.time)


def _field(record: Record, name: str) -> str:
    """Meta writes each byte of UTF-8 as a character, so that 🤡 would be read as four letters."""
    text = str(record.fields.get(name) or "")  # not trimmed: a last byte may look like a space
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:  # another tool has mended it
        return text
