"""Where a model keeps only its first or last token, drops the others as soon as nothing needs them.

At either end one slice suits an operand of any length, and one that is broadcast too.
"""

from typing import Dict, List, Optional, Set, Tuple

import numpy
import onnx
from onnx import NodeProto

from .fold_constants import fold_constants
from .graph import Graph, attribute, from_last, label, operator_of, opset
from .positions import inputs_along

_FIRST_OPSET = 10  # before it, Slice has attributes in place of inputs
_END = numpy.iinfo(numpy.int32).max

Place = Tuple[int, int]  # an axis counted from the last, and the index 0 or -1


def _numbers(graph: Graph, node: NodeProto, index: int, default: int = 0) -> List[int]:
    """Empty unless constant."""
    if not any(node.input[index : index + 1]):
        return [default]
    values = graph.constant(node.input[index])
    return [] if values is None else list(values.ravel().tolist())


def _selection(graph: Graph, node: NodeProto) -> Optional[Place]:
    if operator_of(node) == "Gather":
        axes, starts = [attribute(node, "axis", 0)], _numbers(graph, node, 1)
    elif operator_of(node) == "Slice" and _numbers(graph, node, 4, 1) == [1]:
        axes, starts, ends = (_numbers(graph, node, index) for index in (3, 1, 2))
        if not (ends == [1] if starts == [0] else len(ends) == 1 and ends[0] >= _END):
            return None
    else:
        return None
    rank = graph.rank_of(node.input[0])
    if not rank or len(axes) != 1 or starts not in ([0], [-1]):
        return None
    return from_last(axes[0], rank), starts[0]


def _region(graph: Graph, selection: NodeProto, axis: int, data: Set[str]) -> Dict[str, List[int]]:
    """By output, the nodes that work for the selection alone, each with the inputs that may be narrowed."""
    region = {selection.output[0]: [0]}

    def narrows(reader: NodeProto, name: str) -> bool:
        inputs = region.get(reader.output[0])
        return inputs is not None and all(at in inputs for at, one in enumerate(reader.input) if one == name)

    # A tensor comes up once for each reader that joins, and can itself join after the last.
    waiting = [selection.input[0]]
    while waiting:
        name = waiting.pop()
        node = graph.producer.get(name)
        is_open = name in data and name not in graph.fixed and name not in region
        if node and is_open and all(narrows(one, name) for one in graph.readers[name]):
            inputs = inputs_along(graph, node, axis, data)
            if inputs:
                region[name] = inputs
                waiting += [node.input[at] for at in inputs]
    return region


def _slice(graph: Graph, source: str, place: Place, reader: NodeProto) -> NodeProto:
    axis, index = place
    node = graph.new_node("Slice", reader, source)
    for one in (index, _END if index else 1, (graph.rank_of(source) or 0) + axis):
        node.input.append(graph.new_constant(node, numpy.array([one], numpy.int64)))
    return node


def _is_narrow(graph: Graph, name: str, place: Place) -> bool:
    shape = graph.shape_of(name)
    is_selected = name in graph.producer and _selection(graph, graph.producer[name]) == place
    return bool(shape and shape[place[0]] == 1) or (is_selected and graph.producer[name].op_type == "Slice")


def select_early(model: onnx.ModelProto) -> List[str]:
    if opset(model) < _FIRST_OPSET or all(operator_of(node) != "MatMul" for node in model.graph.node):
        return []
    fold_constants(model)  # a computed reshape hides the rank of all that follows
    graph = Graph(model)
    data = graph.data()
    order = {node.output[0]: at for at, node in enumerate(graph.nodes)}
    slices: Dict[str, List[NodeProto]] = {}  # by the output of the node that they go before
    changed = []
    for selection in graph.nodes:
        place = _selection(graph, selection)
        region = _region(graph, selection, place[0], data) if place and selection.input[0] in data else {}
        nodes = [graph.producer[name] for name in sorted(region, key=order.__getitem__)]
        if place is None or all(operator_of(node) != "MatMul" for node in nodes):
            continue
        narrowed: Dict[str, str] = {}
        for node in nodes:
            for index in region[node.output[0]]:
                name = node.input[index]
                if name in region or _is_narrow(graph, name, place):
                    continue
                if name not in narrowed:
                    added = _slice(graph, name, place, node)
                    slices.setdefault(node.output[0], []).append(added)
                    narrowed[name] = added.output[0]
                node.input[index] = narrowed[name]
        changed += [label(node) for node in nodes] if narrowed else []
    graph.finish(one for node in graph.nodes for one in [*slices.get(node.output[0], []), node])
    return changed
