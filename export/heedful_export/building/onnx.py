"""The encoder for ONNX Runtime, in the operators that it runs fastest, quantised by optimum."""

import shutil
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
from heedful_export.building.smoothed import SmoothedEncoder

_CONTRIB = "com.microsoft"


def export(encoder: SmoothedEncoder, path: Path) -> None:
    config = AutoQuantizationConfig.avx512_vnni(
        is_static=False, per_channel=True, operators_to_quantize=["MatMul"]
    )
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(_model(encoder), Path(folder, "model.onnx"))
        ORTQuantizer(Path(folder, "model.onnx")).quantize(config, folder, file_suffix="int8")
        shutil.copyfile(Path(folder, "model_int8.onnx"), path)


class _Graph:
    """Call it to add a node. An input is the name of an output, or else a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def split(self, states: str, parts: int) -> list[str]:
        name = self("Split", states, axis=-1)
        self.nodes[-1].output.extend(f"{name}.{part}" for part in range(1, parts))
        return list(self.nodes[-1].output)

    def _constant(self, value: Any) -> str:
        array = torch.as_tensor(value).detach().numpy()
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _model(encoder: SmoothedEncoder) -> onnx.ModelProto:
    op = _Graph()
    words = op("Cast", op("Gather", encoder.words, "tokens"), to=TensorProto.FLOAT)
    words = op("Mul", words, op("Gather", encoder.scales, "tokens"))
    places = op("Slice", encoder.positions[None], [0], op("Shape", "tokens"), [1])
    hidden = _norm(op, encoder.norm, words, places)
    for layer in encoder.layers:
        hidden = _layer(op, layer, hidden)
    op("ReduceMean", hidden, axes=[0, 1], keepdims=0)
    op.nodes[-1].output[0] = "features"
    # The largest int8 product, worked out once on loading, tells the SDK if this CPU overflows.
    high = torch.full((16, 16), 255, dtype=torch.uint8), torch.full((16, 16), 127, dtype=torch.int8)
    op("Less", op("ReduceMin", op("MatMulInteger", *high), keepdims=0), np.int32(16 * 255 * 127))
    op.nodes[-1].output[0] = "overflows"

    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, encoder.words.shape[1:])
    outputs = [features, helper.make_tensor_value_info("overflows", TensorProto.BOOL, [])]
    # The quantiser needs types, which ONNX cannot infer past a contrib operator.
    floats = dict.fromkeys(node.input[0] for node in op.nodes if node.op_type == "MatMul")
    types = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in floats]
    graph = helper.make_graph(op.nodes, "encoder", [tokens], outputs, op.constants, None, types)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def _layer(op: _Graph, layer: Any, hidden: str) -> str:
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
    attended = op("MultiHeadAttention", *products, biases, num_heads=layer.heads, domain=_CONTRIB)
    mixed = _norm(op, layer.mix_norm, hidden, _linear(op, layer.mix, attended))
    wide = _linear(op, layer.widen, _smooth(op, layer.for_widen, mixed))
    wide = _smooth(op, layer.for_narrow, op("Gelu", wide, domain=_CONTRIB))
    level = _level(op, wide) if layer.pooling == "mean" else (wide, None)
    return _norm(op, layer.norm, mixed, _linear(op, layer.narrow, *level))


def _smooth(op: _Graph, smoother: Smoother, states: str) -> str:
    if smoother.factors is not None:
        states = op("Mul", states, smoother.factors)
    blocks = op("Reshape", states, [-1, len(smoother.hadamard)])
    mixed = op("FusedMatMul", blocks, smoother.hadamard, domain=_CONTRIB)  # so it stays float
    return op("Reshape", mixed, [1, -1, smoother.width])


def _level(op: _Graph, states: str) -> tuple[str, str | None]:
    """Each token over its peak, and the peaks: ONNX Runtime takes one int8 range for all tokens."""
    peaks = op("Max", op("ReduceMax", states, axes=[2]), 1e-3)
    return op("Div", states, peaks), peaks


def _product(op: _Graph, parts: Sequence[Any], states: str, peaks: str | None = None) -> str:
    product = op("MatMul", states, torch.cat([part.weight for part in parts]).T)
    return op("Mul", product, peaks) if peaks else product


def _linear(op: _Graph, linear: Any, states: str, peaks: str | None = None) -> str:
    return op("Add", _product(op, [linear], states, peaks), linear.bias)


def _norm(op: _Graph, norm: Any, skipped: str, states: str) -> str:
    # Add would be fused into SkipLayerNormalization, which is several times slower than the pair.
    total = op("Sum", skipped, states)
    return op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)
