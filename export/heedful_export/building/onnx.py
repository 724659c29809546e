"""The encoder for ONNX Runtime, in the operators that it runs fastest, quantised by optimum."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper
from optimum.onnxruntime import AutoQuantizationConfig, ORTQuantizer

from heedful_export.building.int8 import Smoother
from heedful_export.building.onnx_graph import CONTRIB, Graph
from heedful_export.building.smoothed import SmoothedEncoder


def export(encoder: SmoothedEncoder, path: Path) -> None:
    config = AutoQuantizationConfig.avx512_vnni(
        is_static=False, per_channel=True, operators_to_quantize=["MatMul"]
    )
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(_model(encoder), Path(folder, "model.onnx"))
        ORTQuantizer(Path(folder, "model.onnx")).quantize(config, folder, file_suffix="int8")
        shutil.copyfile(Path(folder, "model_int8.onnx"), path)


def _model(encoder: SmoothedEncoder) -> onnx.ModelProto:
    op = Graph()
    words = op("Cast", op("Gather", encoder.words, "tokens"), to=TensorProto.FLOAT)
    words = op("Mul", words, op("Gather", encoder.scales, "tokens"))
    places = op("Slice", encoder.positions[None], [0], op("Shape", "tokens"), [1])
    hidden = _norm(op, encoder.norm, words, places)
    for layer in encoder.layers:
        hidden = _layer(op, layer, hidden)
    op("ReduceMean", hidden, axes=[0, 1], keepdims=0)
    features = op.output("features", TensorProto.FLOAT, [encoder.words.shape[1]])
    # The largest int8 product, worked out once on loading, tells the SDK if this CPU overflows.
    high = torch.full((16, 16), 255, dtype=torch.uint8), torch.full((16, 16), 127, dtype=torch.int8)
    op("Less", op("ReduceMin", op("MatMulInteger", *high), keepdims=0), np.int32(16 * 255 * 127))
    overflows = op.output("overflows", TensorProto.BOOL, [])
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])
    return op.model(tokens, features, overflows)


def _layer(op: Graph, layer: Any, hidden: str) -> str:
    """`SmoothedLayer.forward`, operator by operator."""
    parts = layer.query, layer.key, layer.value
    smooth = _level(op, _smooth(op, layer.for_attention, hidden))
    if layer.pooling == "mean":
        products = op.split(_product(op, parts, *smooth), 3)
    else:
        first = layer.pooling == "cls"
        hidden = op("Gather", hidden, [0], axis=1) if first else op("ReduceMean", hidden, axes=[1])
        query = _product(op, parts[:1], _smooth(op, layer.for_attention, hidden))
        products = [query, *op.split(_product(op, parts[1:], *smooth), 2)]
    biases = torch.cat([part.bias for part in parts])
    attended = op("MultiHeadAttention", *products, biases, num_heads=layer.heads, domain=CONTRIB)
    mixed = _norm(op, layer.mix_norm, hidden, _linear(op, layer.mix, attended))
    wide = _linear(op, layer.widen, _smooth(op, layer.for_widen, mixed))
    wide = _smooth(op, layer.for_narrow, op("Gelu", wide, domain=CONTRIB))
    level = _level(op, wide) if layer.pooling == "mean" else (wide, None)
    return _norm(op, layer.norm, mixed, _linear(op, layer.narrow, *level))


def _smooth(op: Graph, smoother: Smoother, states: str) -> str:
    if smoother.factors is not None:
        states = op("Mul", states, smoother.factors)
    blocks = op("Reshape", states, [-1, len(smoother.hadamard)])
    mixed = op("FusedMatMul", blocks, smoother.hadamard, domain=CONTRIB)  # so it stays float
    return op("Reshape", mixed, [1, -1, smoother.width])


def _level(op: Graph, states: str) -> tuple[str, str | None]:
    """Each token over its peak, and the peaks: ONNX Runtime takes one int8 range for all tokens."""
    # Mixed channels are as often positive as negative, so the maximum is peak enough.
    peaks = op("Max", op("ReduceMax", states, axes=[2]), 1e-3)
    return op("Div", states, peaks), peaks


def _product(op: Graph, parts: Sequence[Any], states: str, peaks: str | None = None) -> str:
    product = op("MatMul", states, torch.cat([part.weight for part in parts]).T)
    return op("Mul", product, peaks) if peaks else product


def _linear(op: Graph, linear: Any, states: str, peaks: str | None = None) -> str:
    return op("Add", _product(op, [linear], states, peaks), linear.bias)


def _norm(op: Graph, norm: Any, skipped: str, states: str) -> str:
    # Add would be fused into SkipLayerNormalization, which is several times slower than the pair.
    total = op("Sum", skipped, states)
    return op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)
