"""What the app gets back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from heedful.advice import advise
from heedful.message import MessageId


@dataclass(frozen=True)
class Evidence:
    """The messages behind a warning, oldest first. The app owns their text."""

    message_ids: tuple[MessageId, ...]  # a message passed with no id has its position, from 1
    signals: tuple[str, ...]
    senders: tuple[str | None, ...]


@dataclass(frozen=True)
class ChatWarning:
    id: int  # counts from 1 in each conversation
    kind: str
    evidence: Evidence
    urgent: bool = False  # one message raised it, without a vote

    @property
    def advice(self) -> tuple[str, ...]:
        """Codes of `heedful.CATALOGUE`: what to say, then the actions to offer."""
        return advise(self.kind, self.evidence.signals)


@dataclass(frozen=True, slots=True)
class Result:
    id: MessageId
    signals: dict[str, float]
    risks: dict[str, float]
    understood: bool
    warnings: tuple[ChatWarning, ...] = ()  # only those that this message raised


@dataclass(frozen=True)
class Summary:
    """Replayed history: the risks at its end, and at most one warning of each kind."""

    messages: int
    risks: dict[str, float]
    warnings: tuple[ChatWarning, ...]
    results: tuple[Result, ...] = ()  # if asked for. Their warnings are merged above


def merge(warnings: Iterable[ChatWarning]) -> tuple[ChatWarning, ...]:
    """The newest warning of each kind, with the evidence of them all."""
    merged: dict[str, ChatWarning] = {}
    for warning in warnings:
        earlier = merged.get(warning.kind, warning)
        old, new = earlier.evidence, warning.evidence
        evidence = Evidence(
            tuple(dict.fromkeys(old.message_ids + new.message_ids)),
            tuple(dict.fromkeys(old.signals + new.signals)),
            tuple(dict.fromkeys(old.senders + new.senders)),
        )
        urgent = earlier.urgent or warning.urgent
        merged[warning.kind] = replace(warning, evidence=evidence, urgent=urgent)
    return tuple(merged.values())
