"""A message as the app hands it over."""

from dataclasses import dataclass

MessageId = str | int


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    sender: str | None = None
    id: MessageId | None = None
    mine: bool = False  # the user sent it
