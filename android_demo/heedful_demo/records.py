"""A chat and its lines, as the app keeps them."""

from dataclasses import dataclass, field

from heedful import Message

HURTFUL = ("abuse", "insult", "threat", "hate", "sexual", "self_harm_urging")


@dataclass(frozen=True)
class Line:
    """A message, and what the SDK and the user made of it."""

    id: int  # counts from 1 in each chat
    text: str
    sender: str | None  # None is the user
    fed: bool = False  # the SDK's conversation has had it
    signals: dict[str, float] | None = None  # None until it has been scored
    risks: dict[str, float] = field(default_factory=dict)
    milliseconds: float | None = None
    understood: bool = True
    raised: list[int] = field(default_factory=list)  # ids of warnings
    revealed: bool = False
    hurt: bool | None = None  # the user's answer

    @property
    def message(self) -> Message:
        return Message(self.text, self.sender, self.id, mine=self.sender is None)

    @property
    def hidden(self) -> bool:
        """Also true before scoring, so that a hurtful message never flashes up."""
        if self.sender is None or self.revealed:
            return False
        return self.signals is None or any(self.signals.get(name, 0) >= 0.5 for name in HURTFUL)


@dataclass
class Chat:
    id: int
    title: str
    members: list[str]
    blocked: list[str] = field(default_factory=list)
    kept: bool = False  # a copy of evidence, which outlives the chat that it came from

    @property
    def name(self) -> str:
        """What the SDK knows it by. A title would put a person's name in the SDK's state."""
        return f"chat-{self.id}"
