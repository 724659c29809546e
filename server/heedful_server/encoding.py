"""The features that a head reads from validation data. `features.features_of` runs this."""

import pickle
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from heedful.bundle import Bundle
from heedful.heads import Floats
from heedful.joined import JoinedWindow
from heedful.learning.rows import Rows, deciding
from heedful.model import Model, Reading
from heedful.window import Entry, Windows
from heedful_server.validation import Example


def encode(folder: Path, head: str, examples: Sequence[Example]) -> Rows:
    model = Model(Bundle(folder))
    pairs = zip(examples, model.read_all(example.text for example in examples), strict=True)
    read = _messages if head in model.manifest.signals else _windows
    found = [(features, e.label) for e, features in read(model, head, pairs) if e.label is not None]
    features = np.array([features for features, _ in found], np.float32)
    return Rows(features, np.array([label for _, label in found], np.float32))


def _messages(
    model: Model, head: str, pairs: Iterator[tuple[Example, Reading]]
) -> Iterator[tuple[Example, Floats]]:
    """A long message counts by the piece that scores highest, as it does on the phone."""
    return ((example, deciding(reading.features, model.heads[head])) for example, reading in pairs)


def _windows(
    model: Model, head: str, pairs: Iterator[tuple[Example, Reading]]
) -> Iterator[tuple[Example, Floats]]:
    """The window after each received message."""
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
            windows.add(entry, example.mine)
            if example.mine:
                continue
            if manifest.window_features == "joined":
                yield example, joined.features()
            else:
                yield example, windows.features(example.sender)


if __name__ == "__main__":
    pickle.dump(encode(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
