"""The operator's labelled messages, and the features that a head reads from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from heedful.bundle import Bundle
from heedful.chats.labels import read_label
from heedful.chats.record import SENDER, Record, key
from heedful.chats.source import naming, read_text
from heedful.chats.table import table_records
from heedful.errors import InputError, LimitError
from heedful.heads import Floats
from heedful.joined import JoinedWindow
from heedful.learning.rows import Rows
from heedful.model import Model, Reading
from heedful.window import Entry, Windows

MAX_ROWS = 50_000


@dataclass(frozen=True)
class Example:
    text: str
    label: float | None
    conversation: str | None = None
    sender: str | None = None


def read_examples(path: Path, head: str, windowed: bool) -> list[Example]:
    """A table of `text` and `label`. A window head's also has `conversation` and `sender`."""
    with naming(path):
        records = list(islice(table_records(read_text(path)), MAX_ROWS + 1))
        if len(records) > MAX_ROWS:
            raise LimitError(f"it has over {MAX_ROWS:,} rows: keep a sample of a few thousand")
        examples = [_example(record, head, windowed) for record in records if record.text]
        if len({e.label > 0.5 for e in examples if e.label is not None}) < 2:
            raise InputError("it needs a column named label, with both 1 and 0 in it")
        return examples


def features_of(bundle: Bundle, head: str, examples: Sequence[Example]) -> Rows:
    model = Model(bundle)
    pairs = zip(examples, model.read_all(example.text for example in examples), strict=True)
    read = _messages if head in bundle.manifest.signals else _windows
    found = [(features, e.label) for e, features in read(model, head, pairs) if e.label is not None]
    features = np.array([features for features, _ in found], np.float32)
    return Rows(features, np.array([label for _, label in found], np.float32))


def _example(record: Record, head: str, windowed: bool) -> Example:
    label = read_label(record, head if key(head) in record.fields else "label", head)
    if not windowed:
        return Example(record.text, label)
    if record.conversation is None:
        raise InputError(f"{head} reads whole chats: add a column named conversation")
    return Example(record.text, label, record.conversation, record.get(*SENDER))


def _messages(
    model: Model, head: str, pairs: Iterator[tuple[Example, Reading]]
) -> Iterator[tuple[Example, Floats]]:
    """A long message counts by the piece that scores highest, as it does on the phone."""
    weights = model.bundle.heads()[head][:-1]
    for example, reading in pairs:
        yield example, reading.features[np.argmax(reading.features @ weights)]


def _windows(
    model: Model, head: str, pairs: Iterator[tuple[Example, Reading]]
) -> Iterator[tuple[Example, Floats]]:
    """The window after each received message. The sender "me" is the user."""
    manifest = model.manifest
    chats = defaultdict(list)
    for example, reading in pairs:
        chats[example.conversation].append((example, reading.signals, reading.tokens))
    for chat in chats.values():
        windows = Windows(manifest.window, manifest.signals)
        joined = JoinedWindow(manifest.window, model)
        for position, (example, signals, tokens) in enumerate(chat, 1):
            entry = Entry(position, example.sender, position, signals)
            joined.push(position, tokens)
            if key(example.sender or "") == "me":
                windows.own.push(entry)
            elif manifest.window_features == "joined":
                yield example, joined.features()
            else:
                windows.receive(entry)
                yield example, windows.features(example.sender)
