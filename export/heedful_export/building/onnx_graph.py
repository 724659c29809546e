"""Writing an ONNX graph as a chain of calls."""

from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

CONTRIB = "com.microsoft"  # ONNX Runtime's own operators


class Graph:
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
        self("Split", states, axis=-1, num_outputs=parts)
        return self.outputs(parts)

    def outputs(self, count: int) -> list[str]:
        """Give the newest node this many outputs."""
        node = self.nodes[-1]
        node.output.extend(f"{node.name}.{part}" for part in range(1, count))
        return list(node.output)

    def output(self, name: str, kind: int, shape: list[int]) -> onnx.ValueInfoProto:
        """Make the newest node an output of the graph."""
        self.nodes[-1].output[0] = name
        return helper.make_tensor_value_info(name, kind, shape)

    def model(self, source: onnx.ValueInfoProto, *outputs: onnx.ValueInfoProto) -> onnx.ModelProto:
        # The quantiser needs types, which ONNX cannot infer past a contrib operator.
        floats = dict.fromkeys(node.input[0] for node in self.nodes if node.op_type == "MatMul")
        types = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in floats]
        graph = helper.make_graph(
            self.nodes, "encoder", [source], outputs, self.constants, value_info=types
        )
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=11)

    def _constant(self, value: Any) -> str:
        array = torch.as_tensor(value).detach().numpy()
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name
