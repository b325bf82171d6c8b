"""Puts Q/DQ on the residual input of an Add, so that it fuses into the INT8 convolution. Lossy."""

from typing import List, Optional

import onnx
from onnx import NodeProto, helper

from .graph import Graph, label, operator_of


def _is_dequantized(graph: Graph, name: str) -> bool:
    return name in graph.producer and operator_of(graph.producer[name]) == "DequantizeLinear"


def _is_from_int8_convolution(graph: Graph, name: str) -> bool:
    node = graph.producer.get(name)
    if node is not None and operator_of(node) == "BatchNormalization":
        node = graph.producer.get(node.input[0])
    return node is not None and operator_of(node) == "Conv" and _is_dequantized(graph, node.input[0])


def _quantizer_of(graph: Graph, name: str) -> Optional[NodeProto]:
    """One with a single, constant scale."""
    for node in graph.readers[name]:
        if operator_of(node) == "QuantizeLinear" and all(
            graph.is_constant(one) for one in node.input[1:] if one
        ):
            return node if graph.shape_of(node.input[1]) in ([], [1]) else None
    return None


def _scale_giver(graph: Graph, residual: str, add: NodeProto) -> Optional[NodeProto]:
    """The residual's own scale, where another branch has one. Otherwise that of the sum."""
    activation = graph.sole_reader(add.output[0], "Relu")
    return _quantizer_of(graph, residual) or _quantizer_of(graph, (activation or add).output[0])


def quantize_residuals(model: onnx.ModelProto) -> List[str]:
    graph = Graph(model)
    nodes: List[NodeProto] = []
    changed = []
    for node in graph.nodes:
        fused = [_is_from_int8_convolution(graph, name) for name in node.input]
        at = 1 - fused.index(True) if operator_of(node) == "Add" and any(fused) else None
        name = "" if at is None else node.input[at]
        is_bare = name and not _is_dequantized(graph, name) and not graph.is_constant(name)
        giver = _scale_giver(graph, name, node) if is_bare else None
        if at is not None and giver is not None:
            # Copies, as the giver's own may be made by nodes that come later.
            scale = [graph.store(graph.new_name(one), graph.constant(one)) for one in giver.input[1:] if one]
            narrow, node.input[at] = graph.new_name(name + "_int8"), graph.new_name(name + "_dequantized")
            quantize = helper.make_node("QuantizeLinear", [name, *scale], [narrow], narrow)
            quantize.attribute.extend(giver.attribute)  # with no zero point, these give the type
            dequantize = helper.make_node(
                "DequantizeLinear", [narrow, *scale], [node.input[at]], node.input[at]
            )
            takers = [one for one in graph.readers[giver.output[0]] if operator_of(one) == "DequantizeLinear"]
            dequantize.attribute.extend(takers[0].attribute if takers else [])
            nodes += [quantize, dequantize]
            changed.append(label(node))
        nodes.append(node)
    graph.finish(nodes)
    return changed
