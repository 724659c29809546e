"""A user's labelled data: messages or conversations, as a table or JSON, or a PAN corpus."""

import os
from dataclasses import dataclass
from pathlib import Path

from heedful.chats.examples import read_examples
from heedful.chats.source import naming
from heedful.errors import InputError
from heedful.signals import KINDS
from heedful_export.data.pan import read_pan
from heedful_export.data.rows import Chat, Row


@dataclass(frozen=True)
class Labelled:
    rows: list[Row]
    chats: list[Chat]


def read_labelled(
    path: str | os.PathLike[str],
    kind: str | None = None,
    predators: str | os.PathLike[str] | None = None,
) -> Labelled:
    """`kind` says what a conversation's `label` means. `predators` is PAN12's list of ids."""
    if kind not in (None, *KINDS):
        raise InputError(f"kind must be {' or '.join(KINDS)}, got {kind!r}")
    path = Path(path)
    with naming(path):
        if corpus := read_pan(path, Path(predators) if predators else None):
            return Labelled([], corpus)
    texts, chats = read_examples(path, kind)
    return Labelled([Row(*text) for text in texts], [Chat(*chat) for chat in chats])
