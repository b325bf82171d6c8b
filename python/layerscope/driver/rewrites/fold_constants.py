"""Computes now what depends only on constants and on the sizes that the model fixes."""

from typing import List, Optional

import numpy
import onnx
from onnx import NodeProto, helper, numpy_helper

from ..arrays import Array
from .cpu import CannotRunError, Program
from .graph import Graph, attribute, bodies, label, operator_of, opset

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
    ends = [helper.make_empty_tensor_value_info(one) for one in node.output]
    stored = [numpy_helper.from_array(values, one) for one, values in feeds.items()]
    alone = helper.make_graph([node], "alone", [], ends, stored)
    try:
        results = Program(
            helper.make_model(alone, opset_imports=[helper.make_opsetid("", opset(graph.model))])
        ).run({})
    except CannotRunError:  # so it is left to TensorRT
        return None
    if not all(isinstance(one, numpy.ndarray) for one in results):  # a sequence cannot be stored
        return None
    growth = sum(one.nbytes for one in results) - sum(one.nbytes for one in feeds.values())
    return results if growth <= _MOST_GROWTH_BYTES else None


def _fold_once(model: onnx.ModelProto) -> List[str]:
    graph = Graph(model)
    left, folded = [], []
    for node in graph.nodes:
        is_open = not graph.fixed.intersection(node.output) and not graph.is_constant(node.output[0])
        results = _results(graph, node) if is_open else None
        if results is None:
            left.append(node)
            continue
        folded.append(label(node))
        for name, values in zip(node.output, results):
            graph.store(name, values)
    graph.finish(left)
    return folded


def fold_constants(model: onnx.ModelProto) -> List[str]:
    total = []
    for _ in range(_MOST_ROUNDS):
        folded = _fold_once(model)
        total += folded
        if not folded:
            break
    return total


def fold_shapes(model: onnx.ModelProto) -> List[str]:
    """Folds constants, and gives nodes only if shapes were among them. TensorRT folds the rest itself."""
    computed = {label(node) for node in model.graph.node if operator_of(node) == "Shape"}
    folded = fold_constants(model) if computed else []
    return folded if computed - {label(node) for node in model.graph.node} else []
