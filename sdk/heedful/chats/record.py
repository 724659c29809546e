"""A table's row or a JSON object, with its fields under the names that people give them."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from heedful.errors import InputError

# The first name that a record has wins.
TEXT = ("text", "message_text", "message", "body", "content", "msg", "comment_text", "comment")
SENDER = (
    *("sender", "sender_name", "from", "author", "author_name", "speaker", "who"),
    *("username", "user", "name", "sender_id", "author_id", "user_id", "role"),
)
CONVERSATION = (
    *("conversation", "conversation_id", "chat", "chat_id", "chat_name", "chat_session"),
    *("thread_id", "thread_name"),
)
# These two are spelled as `key` spells them.
TIME = (
    "timestamp",
    "timestampms",
    "time",
    "datetime",
    "date",
    "messagedate",
    "createdat",
    "sentat",
)
MINE = ("mine", "ismine", "fromme", "isfromme", "outgoing")
LONGEST_NAME = 200  # characters. Normalising a pile of combining marks takes quadratic time


def normalised(name: str) -> str:
    """Without case or fancy letters, unless it is too long to be a name."""
    return unicodedata.normalize("NFKC", name).casefold() if len(name) <= LONGEST_NAME else name


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """The same for "Self-harm urging", "selfHarmUrging" and "self_harm_urging"."""
    return "".join(filter(str.isalnum, normalised(name)))


@dataclass(frozen=True, slots=True)
class Record:
    where: str  # such as "line 3"
    fields: dict[str, Any]  # by `key`
    parent: "Record | None" = None  # the object in whose `messages` it stands

    @classmethod
    def of(cls, where: str, value: Any, parent: "Record | None" = None) -> "Record":
        if not isinstance(value, dict):
            raise InputError(f'{where} is not an object: write {{"sender": …, "text": …}}')
        fields = {key(name): field for name, field in value.items()}
        if isinstance(labels := fields.get("labels"), dict):
            fields |= {key(name): label for name, label in labels.items()}
        return cls(where, fields, parent)

    def get(self, *names: str) -> str | None:
        """The first of these fields that it has, as trimmed text. None if it has none of them."""
        for name in names:
            if (found := key(name)) in self.fields:
                value = self.fields[found]
                if isinstance(value, dict) and name in SENDER:
                    value = value.get("name", value.get("username", value))
                if isinstance(value, dict | list):
                    raise InputError(f"{self.where}: {name} is nested: make it one plain value")
                if isinstance(value, float) and value.is_integer():
                    value = int(value)  # a tool may have saved the id 5 as 5.0
                return "" if value is None else str(value).strip()
        return None

    @property
    def text(self) -> str:
        text = self.get(*TEXT)
        if text is None:
            raise InputError(f"{self.where} has no text: give each message a field named text")
        return text

    @property
    def time(self) -> str:
        """As written, or empty. A date and a time may have a column each."""
        time = next((str(self.fields[name]).strip() for name in TIME if name in self.fields), "")
        return f"{self.fields.get('date', '')} {time}".strip() if ":" in time[:3] else time

    @property
    def conversation(self) -> str | None:
        if self.parent:
            return self.parent.get(*CONVERSATION, "name", "id") or self.parent.where
        name = self.get(*CONVERSATION)
        if name == "":
            raise InputError(f"{self.where} names no conversation: fill it in on every row")
        return name
