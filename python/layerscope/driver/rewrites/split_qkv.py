"""Gives attention's query, key and value a matrix multiplication each, where one was transposed and split.

TensorRT merges the three again, in the layout that its attention kernel reads, and the transpose is gone.
"""

import functools
from typing import Dict, Iterable, List, Optional

import numpy
import onnx
from onnx import NodeProto

from .fold_constants import fold_constants
from .graph import Graph, attribute, label, operator_of

# From (batch, token, part, head, channel) to (part, batch, head, token, channel).
_PARTS_FIRST = [2, 0, 3, 1, 4]


def _sliced_part(graph: Graph, node: NodeProto, count: int) -> Optional[int]:
    """The one part that a Slice takes, as the dynamo exporter writes `unbind`."""
    given = [graph.constant(name) for name in node.input[1:] if name]
    numbers = [int(one.item()) for one in given if one is not None and one.size == 1]
    if len(numbers) < max(len(given), 3):
        return None
    start, end, axis, *step = numbers
    taken = range(count)[start:end]
    return taken[0] if len(taken) == 1 and axis in (0, -len(_PARTS_FIRST)) and step in ([], [1]) else None


def _parts(graph: Graph, transpose: NodeProto, count: int) -> Dict[str, int]:
    """By output, the nodes that give one part each. Empty if anything else reads the transpose."""
    parts = {}
    for node in graph.readers[transpose.output[0]]:
        name = operator_of(node)
        index = graph.constant(node.input[1]) if name == "Gather" else None
        sliced = _sliced_part(graph, node, count) if name == "Slice" else None
        if attribute(node, "axis", 0) != 0:
            return {}
        if index is not None and index.ndim == 0:
            parts[node.output[0]] = int(index) % count
            continue
        if sliced is None and not (name == "Split" and len(node.output) == count):
            return {}
        for part, output in enumerate(node.output, sliced or 0):
            squeeze = graph.sole_reader(output, "Squeeze")
            if squeeze is None or graph.axes_of(squeeze) != [0]:
                return {}
            parts[squeeze.output[0]] = part
    return parts


def _feeder(graph: Graph, name: str, operator: str, reader: NodeProto) -> Optional[NodeProto]:
    node = graph.producer.get(name)
    is_sole = graph.sole_reader(name, operator_of(reader)) is not None
    return node if node and is_sole and operator_of(node) == operator else None


def _replacements(graph: Graph, transpose: NodeProto) -> Dict[str, List[NodeProto]]:
    """By the output that each list of nodes gives."""
    reshape = _feeder(graph, transpose.input[0], "Reshape", transpose)
    if reshape is None or transpose.output[0] in graph.fixed:
        return {}
    add = _feeder(graph, reshape.input[0], "Add", reshape)
    product, *bias = sorted(add.input, key=graph.is_constant) if add else reshape.input[:1]
    matmul = _feeder(graph, product, "MatMul", add or reshape)
    weights = graph.constant(matmul.input[1]) if matmul else None
    sizes = (graph.shape_of(reshape.output[0]) or [-1] * 5)[2:]
    if matmul is None or weights is None or weights.ndim != 2:
        return {}
    if sizes[-1] < 0 < min(sizes[:-1]):  # it was left to the reshape to work out, and the batch is free
        sizes[-1] = weights.shape[1] // (sizes[0] * sizes[1])
    if min(sizes) < 1 or weights.shape[1] != numpy.prod(sizes):
        return {}
    if bias and not (graph.is_constant(bias[0]) and graph.shape_of(bias[0]) == [weights.shape[1]]):
        return {}

    store, make = functools.partial(graph.new_constant, matmul), graph.new_node
    replacements = {}
    for output, part in _parts(graph, transpose, sizes[0]).items():
        nodes = [make("MatMul", matmul, matmul.input[0], store(numpy.split(weights, sizes[0], 1)[part]))]
        if add:
            own_bias = numpy.split(numpy.asarray(graph.constant(bias[0])), sizes[0])[part]
            nodes.append(make("Add", add, nodes[-1].output[0], store(own_bias)))
        tokens = make("Gather", reshape, reshape.input[1], store(numpy.array([0, 1], numpy.int64)))
        shape = make("Concat", reshape, tokens.output[0], store(numpy.array(sizes[1:], numpy.int64)), axis=0)
        nodes += [tokens, shape, make("Reshape", reshape, nodes[-1].output[0], shape.output[0])]
        nodes.append(make("Transpose", transpose, nodes[-1].output[0], perm=[0, 2, 1, 3]))
        nodes[-1].output[0] = output
        replacements[output] = nodes
    return replacements


def _transposes(nodes: Iterable[NodeProto]) -> List[NodeProto]:
    return [
        one for one in nodes if operator_of(one) == "Transpose" and attribute(one, "perm") == _PARTS_FIRST
    ]


def split_qkv(model: onnx.ModelProto) -> List[str]:
    if not _transposes(model.graph.node):
        return []
    fold_constants(model)  # computed shapes hide the heads' sizes
    graph = Graph(model)
    replacements: Dict[str, List[NodeProto]] = {}
    changed = []
    for transpose in _transposes(graph.nodes):
        own = _replacements(graph, transpose)
        replacements.update(own)
        changed += [label(transpose)] if own else []
    graph.finish(one for node in graph.nodes for one in replacements.get(node.output[0], [node]))
    return changed
