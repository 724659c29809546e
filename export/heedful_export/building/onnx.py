"""The encoder for ONNX Runtime, in the operators that it runs fastest, quantised by optimum.

A message is so little work that each operator's overhead counts, so there are as few as can be.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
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
        model = onnx.load(Path(folder, "model_int8.onnx"))
    _share_zero_points(model.graph)
    onnx.save(model, path)


def _share_zero_points(graph: onnx.GraphProto) -> None:
    """One for each matrix: one for each column, though all are 0, costs an eighth of a product.

    With none at all, older runtimes compute rubbish on x86 without VNNI.
    """
    names = {n for node in graph.node if node.op_type == "MatMulInteger" for n in node.input[3:]}
    for constant in graph.initializer:
        if constant.name in names:
            constant.CopyFrom(numpy_helper.from_array(np.array(0, np.int8), constant.name))


def _model(encoder: SmoothedEncoder) -> onnx.ModelProto:
    op = Graph()
    words = op("Cast", op("Gather", encoder.words, "tokens"), to=TensorProto.FLOAT)
    words = op("Mul", words, op("Gather", encoder.scales, "tokens"))
    places = op("Slice", encoder.positions[None], [0], op("Shape", "tokens"), [1])
    hidden = _norm(op, encoder.norm, words, places)
    for depth, layer in enumerate(encoder.layers):
        hidden = _feed_forward(op, layer, *_attention(op, layer, hidden, embeddings=depth == 0))
    mean = encoder.layers[-1].pooling == "mean"
    op("Reshape", op("ReduceMean", hidden, [1]) if mean else hidden, [-1])
    features = op.output("features", TensorProto.FLOAT, [encoder.words.shape[1]])
    # The largest int8 product, worked out once on loading, tells the SDK if this CPU overflows.
    high = torch.full((16, 16), 255, dtype=torch.uint8), torch.full((16, 16), 127, dtype=torch.int8)
    op("Less", op("ReduceMin", op("MatMulInteger", *high), keepdims=0), np.int32(16 * 255 * 127))
    overflows = op.output("overflows", TensorProto.BOOL, [])
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])
    return op.model(tokens, features, overflows)


def _attention(op: Graph, layer: Any, hidden: str, embeddings: bool) -> tuple[str, str]:
    """The rows that ask, and what attention adds to them."""
    parts = layer.query, layer.key, layer.value
    states = _smooth(op, layer.for_attention, hidden)
    level = not embeddings  # those are alike in size already
    if layer.pooling == "mean":
        query, key, value = op.split(_product(op, parts, states, level), 3)
    else:
        first = layer.pooling == "cls"
        hidden = op("Gather", hidden, [0], axis=1) if first else op("ReduceMean", hidden, [1])
        query = _product(op, parts[:1], _smooth(op, layer.for_attention, hidden))
        key, value = op.split(_product(op, parts[1:], states, level), 2)
    # Softmax cancels the keys' bias, and the values' passes straight through to the mix.
    query = op("Add", query, layer.query.bias)
    attended = op("Attention", query, key, value, q_num_heads=layer.heads, kv_num_heads=layer.heads)
    return hidden, op("Add", _product(op, [layer.mix], attended), layer.mix(layer.value.bias))


def _feed_forward(op: Graph, layer: Any, hidden: str, attended: str) -> str:
    # The narrowing's bias is added early, by the norm, and the widening's takes it off again.
    early = layer.narrow.bias
    mixed = _norm(op, layer.mix_norm, hidden, attended, early)
    wide = _product(op, [layer.widen], _smooth(op, layer.for_widen, mixed))
    wide = op("Add", wide, layer.widen(layer.for_widen(-early))[0])
    wide = _smooth(op, layer.for_narrow, op("Gelu", wide, domain=CONTRIB))
    narrow = _product(op, [layer.narrow], wide, level=layer.pooling == "mean")
    return _norm(op, layer.norm, mixed, narrow)


def _smooth(op: Graph, smoother: Smoother, states: str) -> str:
    if smoother.factors is not None:
        states = op("Mul", states, smoother.factors)
    blocks = op("Reshape", states, [-1, len(smoother.hadamard)])
    mixed = op("FusedMatMul", blocks, smoother.hadamard, domain=CONTRIB)  # so it stays float
    return op("Reshape", mixed, [1, -1, smoother.width])


def _product(op: Graph, parts: Sequence[Any], states: str, level: bool = False) -> str:
    """ONNX Runtime takes one int8 range for all tokens, so `level` makes them equally large."""
    weights = torch.cat([part.weight for part in parts]).T
    if not level:
        return op("MatMul", states, weights)
    op("SimplifiedLayerNormalization", states, torch.ones(len(weights)), epsilon=1e-6)
    levelled, factors = op.outputs(2)
    return op("Div", op("MatMul", levelled, weights), factors)


def _norm(op: Graph, norm: Any, skipped: str, states: str, shift: Any = 0) -> str:
    total = op("Add", skipped, states)
    return op("LayerNormalization", total, norm.weight, norm.bias + shift, epsilon=norm.eps)
