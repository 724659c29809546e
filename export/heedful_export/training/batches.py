"""Messages as padded tensors of their pieces, grouped by length so that little is padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from heedful_export.training.hardware import DEVICE

Pieces = list[list[int]]
_MOST_ROWS, _MOST_TOKENS = 128, 1536


@dataclass(frozen=True)
class Batch:
    tokens: Tensor
    padding: Tensor
    owners: Tensor  # for each piece, which of the batch's messages it is from

    @classmethod
    def of(cls, messages: Sequence[Pieces]) -> "Batch":
        pieces = [piece for message in messages for piece in message]
        width = max(map(len, pieces))
        tokens = torch.tensor([p + [-1] * (width - len(p)) for p in pieces], device=DEVICE)
        owners = [index for index, message in enumerate(messages) for _ in message]
        return cls(tokens.clamp(min=0), tokens < 0, torch.tensor(owners, device=DEVICE))


def by_length(messages: Sequence[Pieces], most_rows: int = _MOST_ROWS) -> Iterator[list[int]]:
    """Groups of indices, each of similar messages and a bounded number of tokens."""
    sizes = [len(message) * max(map(len, message)) for message in messages]
    group: list[int] = []
    for index in sorted(range(len(messages)), key=sizes.__getitem__):
        if group and (len(group) >= most_rows or (len(group) + 1) * sizes[index] > _MOST_TOKENS):
            yield group
            group = []
        group.append(index)
    yield group


def highest(logits: Tensor, owners: Tensor, messages: int) -> Tensor:
    """Each message's highest logit over its pieces, as the SDK scores it."""
    empty = logits.new_zeros(messages, logits.shape[1])
    index = owners[:, None].expand_as(logits)
    return empty.scatter_reduce(0, index, logits, "amax", include_self=False)
