"""Replaces a layer norm that was exported in pieces with LayerNormalization, which TensorRT has from 8.6."""

from typing import Any, Dict, List, NamedTuple, Optional

import numpy
import onnx
from onnx import NodeProto, helper

from ..arrays import Array
from .graph import Graph, attribute, from_last, label, operator_of, opset
from .raise_opset import raise_opset

_FIRST_OPSET = 17


class _Norm(NamedTuple):
    nodes: List[NodeProto]  # from the first mean to the last of them
    sizes: List[int]  # of the last dimensions, over which it normalises
    epsilon: float
    scale: Optional[Array]
    bias: Optional[Array]


def _reduced_count(graph: Graph, node: NodeProto) -> int:
    """0 unless it is a mean over the last dimensions."""
    if operator_of(node) != "ReduceMean" or not attribute(node, "keepdims", 1):
        return 0
    axes = graph.axes_of(node)
    rank = len(graph.shape_of(node.input[0]) or [])
    from_end = sorted(from_last(axis, rank) for axis in axes)
    return len(axes) if from_end == list(range(-len(axes), 0)) else 0


def _normalised_sizes(graph: Graph, divide: NodeProto, count: int) -> List[int]:
    """Empty if unknown. Behind a computed reshape, only the scale tells them."""
    sizes = (graph.shape_of(divide.output[0]) or [-1])[-count:]
    if min(sizes) > 0:
        return sizes
    scale = _other_operand(graph, graph.sole_reader(divide.output[0], "Mul"), divide)
    return list(scale.shape) if scale is not None and scale.ndim == count and min(scale.shape) > 1 else []


def _other_operand(graph: Graph, node: Optional[NodeProto], after: NodeProto) -> Optional[Array]:
    others = [name for name in node.input if name != after.output[0]] if node else []
    return graph.constant(others[0]) if others else None


def _square_of(graph: Graph, centred: str) -> Optional[NodeProto]:
    for node in graph.readers[centred]:
        power = graph.constant(node.input[-1]) if operator_of(node) == "Pow" else None
        is_squared = power is not None and power.size == 1 and power.item() == 2
        if is_squared or (operator_of(node) == "Mul" and list(node.input) == [centred, centred]):
            return node
    return None


def _match(graph: Graph, mean: NodeProto) -> Optional[_Norm]:
    count = _reduced_count(graph, mean) if operator_of(mean) == "ReduceMean" else 0
    centre = graph.sole_reader(mean.output[0], "Sub") if count else None
    if centre is None or list(centre.input) != [mean.input[0], mean.output[0]]:
        return None
    square = _square_of(graph, centre.output[0])
    if square is None:
        return None
    nodes = [mean, centre, square]
    for wanted in ("ReduceMean", "Add", "Sqrt", "Div"):
        following = graph.sole_reader(nodes[-1].output[0], wanted)
        if following is None:
            return None
        nodes.append(following)
    variance, guard, root, divide = nodes[3:]
    epsilon = _other_operand(graph, guard, variance)
    if _reduced_count(graph, variance) != count or list(divide.input) != [centre.output[0], root.output[0]]:
        return None
    sizes = _normalised_sizes(graph, divide, count)
    if epsilon is None or epsilon.size != 1 or not sizes or not graph.type_of(nodes[0].input[0]):
        return None
    affine: List[Optional[Array]] = []
    for wanted in ("Mul", "Add"):
        following = graph.sole_reader(nodes[-1].output[0], wanted)
        values = _other_operand(graph, following, nodes[-1])
        fits = values is not None and list(values.shape) == sizes
        affine.append(values if fits else None)
        nodes += [following] if following and fits else []
    return _Norm(nodes, sizes, float(epsilon.item()), *affine)


def _find(graph: Graph) -> List[_Norm]:
    return [norm for norm in (_match(graph, node) for node in graph.nodes) if norm]


def join_layer_norms(model: onnx.ModelProto) -> List[str]:
    if opset(model) < _FIRST_OPSET and _find(Graph(model)):
        raise_opset(model, _FIRST_OPSET)
    graph = Graph(model)
    norms = _find(graph)
    changed = [label(node) for norm in norms for node in norm.nodes]
    for norm in norms:
        x, last = norm.nodes[0].input[0], norm.nodes[-1]
        # The module's path, so that its time stays under it.
        module = label(norm.nodes[0]).rpartition("/")[0]
        name = graph.new_name((module + "/" if module else label(last) + "_") + "LayerNormalization")
        dtype = helper.tensor_dtype_to_np_dtype(graph.type_of(x))
        scale = numpy.ones(norm.sizes, dtype) if norm.scale is None else norm.scale
        bias = numpy.zeros(norm.sizes, dtype) if norm.bias is None else norm.bias
        weights = [graph.store(graph.new_name(name + end), one) for end, one in (("_w", scale), ("_b", bias))]
        options: Dict[str, Any] = {"axis": -len(norm.sizes), "epsilon": norm.epsilon}
        joined = graph.new_node("LayerNormalization", norm.nodes[0], x, *weights, **options)
        joined.name, joined.output[0] = name, last.output[0]
        last.CopyFrom(joined)
    graph.finish()
    return changed
