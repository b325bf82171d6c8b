"""Makes every float tensor that depends on the inputs an output, so that its values can be read."""

from typing import List

import onnx
from onnx import TensorProto, helper

from .graph import Graph


def expose(model: onnx.ModelProto) -> List[str]:
    graph = Graph(model)
    # TensorRT computes shapes apart, and refuses to give out what a shape is made from.
    hidden = graph.data() - {output.name for output in model.graph.output}
    names = [node.output[0] for node in graph.nodes if node.output[0] in hidden]
    floats = [name for name in names if graph.type_of(name) in (TensorProto.FLOAT, TensorProto.FLOAT16)]
    model.graph.output.extend(
        helper.make_tensor_value_info(name, graph.type_of(name), None) for name in floats
    )
    return floats
