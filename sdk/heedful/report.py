"""A report for the user to read before the app sends it anywhere. The SDK never does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from heedful.advice import CATALOGUE
from heedful.message import Message
from heedful.results import ChatWarning


@dataclass(frozen=True)
class Report:
    conversation: str
    warnings: tuple[ChatWarning, ...]
    messages: tuple[Message, ...]

    @classmethod
    def of(
        cls, conversation: str, warnings: tuple[ChatWarning, ...], messages: Iterable[Message]
    ) -> "Report":
        """Quote no more than the warnings rest on or, if they cite none of `messages`, all."""
        cited = {id for warning in warnings for id in warning.evidence.message_ids}
        given = [replace(m, id=n) if m.id is None else m for n, m in enumerate(messages, 1)]
        return cls(conversation, warnings, tuple([m for m in given if m.id in cited] or given))

    def text(self, catalogue: Mapping[str, str] = CATALOGUE) -> str:
        """Plain text. A message takes one line, so that it cannot pose as someone else's."""
        lines = [f"Report about the chat: {self.conversation}"]
        for warning in self.warnings:
            signs = ", ".join(catalogue.get(name, name) for name in warning.evidence.signals)
            lines.append(catalogue[warning.kind] + (f" Signs: {signs}." if signs else ""))
        if self.warnings:
            lines.append("An automatic check raised these warnings. It can be wrong.")
        for message in self.messages:
            lines.append(f"> {'Me' if message.mine else message.sender or 'Them'}: {message.text}")
        return "\n".join(map(_one_line, lines))


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\u200d" else " " for c in text)
