"""The encoder's weights in the forms that both exports store."""

import torch
from torch import Tensor

from heedful_export.encoder import Encoder


def int8_rows(table: Tensor) -> tuple[Tensor, Tensor]:
    """A table as int8, and a column of the scales of its rows."""
    scales = table.detach().abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
    return (table.detach() / scales).round().to(torch.int8), scales


def positions(encoder: Encoder, max_tokens: int) -> Tensor:
    """All that is added to the word at each position."""
    table = encoder.positions.weight[:max_tokens]
    return (table if encoder.segments is None else table + encoder.segments.weight[0]).detach()
