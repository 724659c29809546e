"""ChitChat: real, nearly always harmless chats between strangers, split once by conversation."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

import chitchat_dataset

from heedful_export.data.lines import labels_of
from heedful_export.data.rows import Row, digest, draw

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
LABELS = Path(__file__).with_name("chitchat_labels.tsv")


@cache
def conversations(split: Split) -> list[list[tuple[str, str]]]:
    """A third of the chats, each as (sender, text) pairs. `test` is for reported figures only."""
    return [
        [(message["sender"], message["text"]) for turn in chat["messages"] for message in turn]
        for name, chat in chitchat_dataset.Dataset().items()
        if SPLITS[int(3 * draw(name))] == split
    ]


def rows() -> Iterator[Row]:
    """The training third. Messages that looked like a signal are model-labelled, by digest."""
    for chat in conversations("train"):
        for _, text in chat:
            signals = _labelled().get(digest(text), "none")
            if signals != "unsure":
                yield Row(text, labels_of(signals))


def near_misses() -> Iterator[Row]:
    """Those of `rows` that looked like a signal and are harmless."""
    return (row for row in rows() if _labelled().get(digest(row.text)) == "none")


@cache
def _labelled() -> dict[str, str]:
    return dict(line.split("\t") for line in LABELS.read_text(encoding="utf-8").splitlines()[1:])
