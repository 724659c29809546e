"""The encoder for ExecuTorch, quantised for XNNPACK."""

from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from heedful_export.building.smoothed import SmoothedEncoder
from heedful_export.building.steady import steadied


def export(encoder: SmoothedEncoder, path: Path) -> None:
    path.write_bytes(lower(steadied(encoder), len(encoder.positions)))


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
