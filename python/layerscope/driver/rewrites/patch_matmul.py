"""Makes a patch embedding, a convolution whose windows do not overlap, a matrix multiplication."""

import functools
from typing import List, Optional

import numpy
import onnx
from onnx import NodeProto

from ..arrays import Array
from .graph import Graph, attribute, label, operator_of

# A convolution over this many channels fills the Tensor Cores, and smaller patches gain nothing.
_ENOUGH_CHANNELS = _SMALLEST_PATCH = 8


def _patch_weights(graph: Graph, node: NodeProto) -> Optional[Array]:
    if operator_of(node) != "Conv" or attribute(node, "group", 1) != 1:
        return None
    shape, sizes = graph.shape_of(node.input[0]) or [], graph.shape_of(node.input[1]) or []
    if len(shape) != 4 or len(sizes) != 4 or sizes[1] >= _ENOUGH_CHANNELS or min(sizes[2:]) < _SMALLEST_PATCH:
        return None
    is_plain = not any(attribute(node, "pads", [])) and attribute(node, "dilations", [1, 1]) == [1, 1]
    tiles = all(size > 0 and size % patch == 0 for size, patch in zip(shape[2:], sizes[2:]))
    fits = is_plain and tiles and attribute(node, "strides") == sizes[2:]
    return graph.constant(node.input[1]) if fits else None


def _as_matmul(graph: Graph, node: NodeProto, weights: Array) -> List[NodeProto]:
    count, channels, height, width = weights.shape
    sizes = graph.shape_of(node.input[0]) or []
    rows, columns = sizes[2] // height, sizes[3] // width
    nodes: List[NodeProto] = []
    store = functools.partial(graph.new_constant, node)

    def add(operator: str, *more: str, **attributes: List[int]) -> None:
        before = nodes[-1].output[0] if nodes else node.input[0]
        nodes.append(graph.new_node(operator, node, before, *more, **attributes))

    add("Reshape", store(numpy.array([0, channels, rows, height, columns, width], numpy.int64)))
    add("Transpose", perm=[0, 2, 4, 1, 3, 5])
    add("Reshape", store(numpy.array([0, rows * columns, channels * height * width], numpy.int64)))
    add("MatMul", store(weights.reshape(count, -1).T))
    if any(node.input[2:]):
        add("Add", node.input[2])
    add("Transpose", perm=[0, 2, 1])
    add("Reshape", store(numpy.array([0, count, rows, columns], numpy.int64)))
    nodes[-1].output[0] = node.output[0]
    return nodes


def patch_matmul(model: onnx.ModelProto) -> List[str]:
    graph = Graph(model)
    nodes: List[NodeProto] = []
    changed = []
    for node in graph.nodes:
        weights = _patch_weights(graph, node)
        nodes += [node] if weights is None else _as_matmul(graph, node, weights)
        changed += [] if weights is None else [label(node)]
    graph.finish(nodes)
    return changed
