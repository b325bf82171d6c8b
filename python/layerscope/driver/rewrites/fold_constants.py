"""Computes now what depends only on constants and on the sizes that the model fixes."""

from typing import List, Optional

import numpy
import onnx
import onnx.reference
from onnx import NodeProto

from .graph import Array, Graph, attribute, bodies, operator_of, opset

# TensorRT reads precision from Q/DQ on weights, and random values are no constants.
_NEVER = ("Quantize", "Dequantize", "Random", "Bernoulli", "Multinomial", "Dropout")
_MOST_GROWTH_BYTES = 1 << 20  # an Expand is cheaper to run than to store
_MOST_ROUNDS = 16  # each lets shape inference see past the reshapes of the one before


def _sizes(graph: Graph, node: Optional[NodeProto]) -> Optional[Array]:
    shape = graph.shape_of(node.input[0]) if node and operator_of(node) == "Shape" else None
    if node is None or shape is None:
        return None
    return numpy.array(shape[attribute(node, "start", 0) : attribute(node, "end")], numpy.int64)


def _results(graph: Graph, node: NodeProto) -> Optional[List[Array]]:
    name = operator_of(node)
    sizes = _sizes(graph, node)
    if name == "Gather" and graph.is_constant(node.input[1]) and not graph.is_constant(node.input[0]):
        whole = _sizes(graph, graph.producer.get(node.input[0]))
        sizes = None if whole is None else numpy.asarray(whole[graph.constant(node.input[1])])
    if sizes is not None:
        return [sizes] if (sizes >= 0).all() else None
    inputs = [one for one in node.input if one]
    if (
        not name
        or name.startswith(_NEVER)
        or bodies(node)
        or not inputs
        or not all(node.output)
        or not all(map(graph.is_constant, inputs))
    ):
        return None
    feeds = {one: numpy.asarray(graph.constant(one)) for one in inputs}
    try:
        evaluator = onnx.reference.ReferenceEvaluator(node, opsets={"": opset(graph.model)})
        results = [numpy.asarray(one) for one in evaluator.run(None, feeds)]
    except (RuntimeError, TypeError, ValueError):  # an operator that the evaluator lacks is left to TensorRT
        return None
    growth = sum(one.nbytes for one in results) - sum(one.nbytes for one in feeds.values())
    return results if growth <= _MOST_GROWTH_BYTES else None


def _fold_once(model: onnx.ModelProto) -> int:
    graph = Graph(model)
    left = []
    for node in graph.nodes:
        is_open = not graph.fixed.intersection(node.output) and not graph.is_constant(node.output[0])
        results = _results(graph, node) if is_open else None
        if results is None:
            left.append(node)
        for name, values in zip(node.output, results or []):
            graph.store(name, values)
    graph.finish(left)
    return len(graph.nodes) - len(left)


def fold_constants(model: onnx.ModelProto) -> int:
    total = 0
    for _ in range(_MOST_ROUNDS):
        folded = _fold_once(model)
        total += folded
        if not folded:
            break
    return total
