"""The operator's labelled messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from heedful.chats.examples import records_of
from heedful.chats.labels import read_label
from heedful.chats.record import Record, key
from heedful.chats.said import as_typed, by_chat, in_order, said_in
from heedful.chats.source import naming
from heedful.errors import InputError, LimitError
from heedful.model import MAX_CHARACTERS

MAX_ROWS = 20_000


@dataclass(frozen=True)
class Example:
    text: str
    label: float | None
    conversation: str | None = None
    sender: str | None = None
    mine: bool = False


def read_examples(path: Path, head: str, windowed: bool) -> list[Example]:
    """A table of `text` and `label`. A window head's also has `conversation` and `sender`."""
    with naming(path):
        records = list(islice(records_of(path), MAX_ROWS + 1))
        if len(records) > MAX_ROWS:
            raise LimitError(f"it has over {MAX_ROWS:,} rows: keep a sample of a few thousand")
        records = [record for record in records if record.text]
        examples = [_example(record, head) for record in records]
        if windowed:
            examples = _in_chats(records, examples, head)
        if not all(count_labels(examples)):
            raise InputError("it needs a column named label, with both 1 and 0 in it")
        return examples


def count_labels(examples: Sequence[Example]) -> tuple[int, int]:
    """The ones and the zeros that the gate will test on."""
    labels = [e.label > 0.5 for e in examples if e.label is not None and not e.mine]
    return sum(labels), len(labels) - sum(labels)


def _example(record: Record, head: str) -> Example:
    label = read_label(record, head if key(head) in record.fields else "label", head)
    if len(record.text) > MAX_CHARACTERS:
        raise LimitError(f"{record.where} has over {MAX_CHARACTERS:,} characters: shorten it")
    return Example(record.text, label)


def _in_chats(records: list[Record], examples: list[Example], head: str) -> list[Example]:
    """Chat by chat and oldest first, with senders as `heedful scan` would read them."""
    sayings = list(as_typed(said_in(record, chat) for chat, record in by_chat(records)))
    rows: dict[str, list[int]] = {}
    for row, said in enumerate(sayings):
        if said.chat is None:
            raise InputError(f"{head} reads whole chats: add a column named conversation")
        rows.setdefault(said.chat, []).append(row)
    orders = in_order([[sayings[row] for row in chat] for chat in rows.values()])
    ordered = [chat[at] for chat, order in zip(rows.values(), orders, strict=True) for at in order]
    placed = [
        Example(said.text, example.label, said.chat, said.sender, said.mine)
        for said, example in zip(sayings, examples, strict=True)
    ]
    return [placed[row] for row in ordered]
