"""Gives attention's query, key and value a matrix multiplication each, where one was transposed and split.

TensorRT merges the three again, in the layout that its attention kernel reads, and the transpose is gone.
"""

import functools
from typing import Dict, List, Optional

import numpy
import onnx
from onnx import NodeProto

from .fold_constants import fold_constants
from .graph import Graph, attribute, operator_of

# From (batch, token, part, head, channel) to (part, batch, head, token, channel).
_PARTS_FIRST = [2, 0, 3, 1, 4]


def _parts(graph: Graph, transpose: NodeProto, count: int) -> Dict[str, int]:
    """By output, the nodes that give one part each. Empty if anything else reads the transpose."""
    parts = {}
    for node in graph.readers[transpose.output[0]]:
        index = graph.constant(node.input[1]) if operator_of(node) == "Gather" else None
        if attribute(node, "axis", 0) != 0:
            return {}
        if index is not None and index.ndim == 0:
            parts[node.output[0]] = int(index) % count
        elif operator_of(node) == "Split" and len(node.output) == count:
            for part, name in enumerate(node.output):
                squeeze = graph.sole_reader(name, "Squeeze")
                if squeeze is None or graph.axes_of(squeeze) != [0]:
                    return {}
                parts[squeeze.output[0]] = part
        else:
            return {}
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
    if matmul is None or weights is None or min(sizes) < 1 or weights.shape[1:] != (numpy.prod(sizes),):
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


def split_qkv(model: onnx.ModelProto) -> int:
    fold_constants(model)  # computed shapes hide the heads' sizes
    graph = Graph(model)
    transposes = [
        node
        for node in graph.nodes
        if operator_of(node) == "Transpose" and attribute(node, "perm") == _PARTS_FIRST
    ]
    found = [one for one in (_replacements(graph, node) for node in transposes) if one]
    replacements = {output: nodes for one in found for output, nodes in one.items()}
    graph.finish(one for node in graph.nodes for one in replacements.get(node.output[0], [node]))
    return len(found)
