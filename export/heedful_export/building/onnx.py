"""The encoder for ONNX Runtime, in the operators that it runs fastest, quantised by optimum."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from optimum.onnxruntime import AutoQuantizationConfig, ORTQuantizer

from heedful_export.building.weights import int8_rows, positions
from heedful_export.encoder import Encoder

_CONTRIB = "com.microsoft"


def export(encoder: Encoder, max_tokens: int, path: Path) -> None:
    # The weights are signed. The SDK has ONNX Runtime convert them where that would overflow.
    config = AutoQuantizationConfig.avx512_vnni(
        is_static=False, per_channel=True, operators_to_quantize=["MatMul"]
    )
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(_model(encoder, max_tokens), Path(folder, "model.onnx"))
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

    def _constant(self, value: Any) -> str:
        array = torch.as_tensor(value).detach().numpy()
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _model(encoder: Encoder, max_tokens: int) -> onnx.ModelProto:
    op = _Graph()
    table, scales = int8_rows(encoder.words.weight)
    words = op("Cast", op("Gather", table, "tokens"), to=TensorProto.FLOAT)
    words = op("Mul", words, op("Gather", scales, "tokens"))
    places = op("Slice", positions(encoder, max_tokens)[None], [0], op("Shape", "tokens"), [1])
    hidden = _norm(op, encoder.norm, words, places)
    for layer in encoder.layers:
        first_only = encoder.pooling == "cls" and layer is encoder.layers[-1]
        asking = op("Gather", hidden, [0], axis=1) if first_only else hidden
        hidden = _layer(op, layer, asking, hidden)
    op("ReduceMean", hidden, axes=[0, 1], keepdims=0)
    op.nodes[-1].output[0] = "features"

    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [table.shape[1]])
    # The quantiser needs types, which ONNX cannot infer past a contrib operator.
    floats = dict.fromkeys(node.input[0] for node in op.nodes if node.op_type == "MatMul")
    types = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in floats]
    graph = helper.make_graph(op.nodes, "encoder", [tokens], [features], op.constants, None, types)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def _layer(op: _Graph, layer: Any, asking: str, hidden: str) -> str:
    query = _linear(op, layer.query, asking)
    key, value = _linear(op, layer.key, hidden), _linear(op, layer.value, hidden)
    attended = op("MultiHeadAttention", query, key, value, num_heads=layer.heads, domain=_CONTRIB)
    mixed = _norm(op, layer.mix_norm, asking, _linear(op, layer.mix, attended))
    wide = op("Gelu", _linear(op, layer.widen, mixed), domain=_CONTRIB)
    return _norm(op, layer.norm, mixed, _linear(op, layer.narrow, wide))


def _linear(op: _Graph, linear: Any, states: str) -> str:
    return op("Add", op("MatMul", states, linear.weight.T), linear.bias)


def _norm(op: _Graph, norm: Any, skipped: str, states: str) -> str:
    # Add would be fused into SkipLayerNormalization, which is several times slower than the pair.
    total = op("Sum", skipped, states)
    return op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)
