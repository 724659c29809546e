"""Replaying saved chats as if they were live, to see where each warning would have come."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np

from heedful.detector import Detector
from heedful.message import Message, MessageId
from heedful.model import MAX_CHARACTERS, Model, Reading
from heedful.results import ChatWarning

_OVERLAP = 500  # characters, so that a sentence at a cut is whole in one part


@dataclass(frozen=True)
class Scan:
    name: str
    messages: Sequence[Message]
    warnings: list[tuple[Message, ChatWarning]]  # each with the message that raised it
    risks: Mapping[str, Sequence[float]]  # by kind of warning, after each message
    not_understood: list[MessageId]


def scan(
    detector: Detector,
    chats: Mapping[str, Sequence[Message]],
    advance: Callable[[], None] = lambda: None,
) -> Iterator[Scan]:
    readings = read_whole(detector.model, [m.text for chat in chats.values() for m in chat])
    for name, messages in chats.items():
        chat = detector.conversation(name)
        risks = {kind: array("f") for kind in detector.model.scoring.kinds}
        found = Scan(name, messages, [], risks, [])
        for message in messages:
            result = chat.take(message, next(readings))
            found.warnings.extend((message, warning) for warning in result.warnings)
            for kind, risk in result.risks.items():
                risks[kind].append(risk)
            if not result.understood:
                found.not_understood.append(result.id)
            advance()
        detector.forget(name)
        yield found


def read_whole(model: Model, texts: Sequence[str]) -> Iterator[Reading]:
    """A reading for each text. One past the limit is read in parts: length must hide nothing."""
    parts = model.read_all(text[at : at + MAX_CHARACTERS] for text in texts for at in _cuts(text))
    for text in texts:
        yield reduce(_strongest, islice(parts, len(_cuts(text))))


def _strongest(first: Reading, second: Reading) -> Reading:
    return second._replace(
        signals=np.maximum(first.signals, second.signals),
        tracked=np.maximum(first.tracked, second.tracked),
        understood=first.understood and second.understood,
    )


def _cuts(text: str) -> range:
    return range(0, max(len(text) - _OVERLAP, 1), MAX_CHARACTERS - _OVERLAP)
