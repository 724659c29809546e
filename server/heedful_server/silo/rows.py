"""Labelled data as tensors. A row is what DP-SGD protects: one message, or one conversation."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from heedful.model import Model
from heedful.text.tokeniser import PIECE, Tokeniser
from heedful_export.data.rows import Chat, Row
from heedful_export.training import chats
from heedful_server.silo.public_model import PublicModel

_LONGEST = 1000  # characters of a message, so that no row can exhaust the memory
_WINDOWS = 16  # of a conversation
_PADDED = 8  # pieces are padded to a multiple of this, so that there are few shapes

Labels = dict[str, float]


@dataclass(frozen=True)
class Group:
    """Rows of one shape: for each, its pieces' tokens or features, or its windows' features."""

    inputs: Tensor
    labels: list[Labels]

    def targets(self, names: Sequence[str]) -> Tensor:
        return torch.tensor([[row.get(name, math.nan) for name in names] for row in self.labels])


def grouped(rows: Iterable[tuple[NDArray[np.generic], Labels]]) -> list[Group]:
    by_shape = defaultdict(list)
    for inputs, labels in rows:
        by_shape[inputs.shape].append((inputs, labels))
    return [
        Group(torch.from_numpy(np.stack([row[0] for row in same])), [row[1] for row in same])
        for same in by_shape.values()
    ]


def message_rows(base: PublicModel, rows: Sequence[Row]) -> list[Group]:
    """A bundle's features come from its int8 encoder, so the heads learn what a phone sees."""
    texts = (row.text[:_LONGEST] for row in rows)
    inputs: Iterator[NDArray[np.generic]]
    if base.is_draft:
        tokeniser = Tokeniser.load(base.folder)
        inputs = (_padded(tokeniser.read(text).pieces) for text in texts)
    else:
        inputs = (reading.features for reading in Model(base.bundle).read_all(texts))
    return grouped(zip(inputs, (row.labels for row in rows), strict=True))


def chat_rows(base: PublicModel, conversations: Sequence[Chat]) -> list[Group]:
    """As in the grooming paper, every window has its conversation's label."""
    labelled = [chat for chat in conversations if chat.labels]
    if base.is_draft or not labelled:
        return []
    model, rows = Model(base.bundle), []
    read = chats.read(model, [chat.messages for chat in labelled], "Reading conversations")
    for chat, turns in zip(labelled, read, strict=True):
        received = [at for at, turn in enumerate(turns) if turn.sender is not None]
        if received:
            wanted = received[:: -math.ceil(len(received) / _WINDOWS)]
            features = np.array(list(chats.window_features(model, turns, wanted)))
            rows.append((features, {kind: float(label) for kind, label in chat.labels.items()}))
    return grouped(rows)


def _padded(pieces: list[list[int]]) -> NDArray[np.int64]:
    width = min(_PADDED * math.ceil(max(map(len, pieces)) / _PADDED), PIECE + 2)
    return np.array([piece + [-1] * (width - len(piece)) for piece in pieces])
