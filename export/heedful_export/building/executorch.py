"""The encoder for ExecuTorch, quantised for XNNPACK."""

from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from torch import Tensor, nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from heedful_export.building.weights import int8_rows, positions
from heedful_export.encoder import Encoder


def export(encoder: Encoder, max_tokens: int, path: Path) -> None:
    path.write_bytes(lower(_Graph(encoder, max_tokens), max_tokens))


def lower(module: nn.Module, max_tokens: int) -> bytes:
    """A program for any number of tokens, with a scale for each token and each weight row."""
    example = (torch.arange(3),)
    shapes = ({0: torch.export.Dim("length", min=2, max=max_tokens)},)
    config = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
    graph = torch.export.export(module, example, dynamic_shapes=shapes).module()
    observed = prepare_pt2e(graph, XNNPACKQuantizer().set_global(config))
    observed(*example)
    program = torch.export.export(convert_pt2e(observed), example, dynamic_shapes=shapes)
    lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    return lowered.to_executorch().buffer


class _Graph(nn.Module):
    def __init__(self, encoder: Encoder, max_tokens: int) -> None:
        super().__init__()
        # Spelled out, because torchao's quantised embedding does not lower.
        self.table, self.scales = map(nn.Buffer, int8_rows(encoder.words.weight))
        self.positions = nn.Buffer(positions(encoder, max_tokens))
        self.norm, self.layers, self.pooling = encoder.norm, encoder.layers, encoder.pooling

    def forward(self, tokens: Tensor) -> Tensor:
        words = self.table.index_select(0, tokens).float() * self.scales.index_select(0, tokens)
        hidden = self.norm(words + self.positions[: tokens.shape[0]])
        for layer in self.layers:
            first_only = self.pooling == "cls" and layer is self.layers[-1]
            hidden = layer(hidden[:1] if first_only else hidden, hidden, None)
        return hidden.mean(0)
