"""Keeps a transformer's tensors with the sequence before the batch, from its first attention to its last.

TensorRT's fused attention wants that order. In FP16 TensorRT makes this change itself, but it moves no
transpose past a Q/DQ pair. Each block then transposes twice, and one of its layer norms is split in two.
"""

from typing import Dict, List, Set

import numpy
import onnx
from onnx import NodeProto

from .fold_constants import fold_constants
from .graph import Graph, attribute, label, operator_of
from .positions import inputs_along

_RANK = 3  # batch, sequence and channels


def _swapped(axes: List[int]) -> List[int]:
    return [axes[1], axes[0], *axes[2:]]


def _keeps_tokens(graph: Graph, reshape: NodeProto) -> bool:
    before, after = (graph.sizes_of(name) for name in (reshape.input[0], reshape.output[0]))
    is_known = min(len(before), len(after)) >= _RANK and all(before[:2])
    return is_known and before[:2] == after[:2] and sum(isinstance(size, str) for size in after[2:]) <= 1


def _token_inputs(graph: Graph, node: NodeProto, data: Set[str]) -> List[int]:
    """Those that have a batch and a sequence, if the node would work as well with the two swapped."""
    if operator_of(node) == "Reshape":
        return [0] if _keeps_tokens(graph, node) else []
    if graph.rank_of(node.output[0]) != _RANK:
        return []
    by_batch, by_token = (inputs_along(graph, node, axis, data) for axis in (-_RANK, 1 - _RANK))
    return by_batch if by_batch == by_token else []


def _splits_heads(graph: Graph, node: NodeProto) -> bool:
    """A Reshape whose result is transposed to a matrix of tokens for each head."""
    transpose = graph.sole_reader(node.output[0], "Transpose")
    if transpose is None or operator_of(node) != "Reshape" or graph.rank_of(node.input[0]) != _RANK:
        return False
    order = attribute(transpose, "perm", [])
    is_single = graph.sizes_of(node.input[0])[0] == 1
    return len(order) > _RANK and 1 in order[-2:] and 0 not in order[-2:] and not is_single


def _region(graph: Graph) -> Dict[str, List[int]]:
    """By output, the nodes that are joined to an attention by such nodes alone, each with those inputs."""
    data = graph.data()
    suited = {
        node.output[0]: _token_inputs(graph, node, data)
        for node in graph.nodes
        if node.output[0] in data and node.output[0] not in graph.fixed
    }
    region: Dict[str, List[int]] = {}
    waiting = [
        name for name, inputs in suited.items() if inputs and _splits_heads(graph, graph.producer[name])
    ]
    while waiting:
        name = waiting.pop()
        if name not in region and suited.get(name):
            region[name] = suited[name]
            waiting += [graph.producer[name].input[at] for at in region[name]]
            waiting += [reader.output[0] for reader in graph.readers[name]]
    return region


def _set_order(transpose: NodeProto, order: List[int]) -> None:
    next(one for one in transpose.attribute if one.name == "perm").ints[:] = order


def sequence_first(model: onnx.ModelProto) -> List[str]:
    if not {"Softmax", "MatMul"} <= set(map(operator_of, model.graph.node)):
        return []
    fold_constants(model)  # a computed reshape hides the sizes of all that follows
    graph = Graph(model)
    region = _region(graph)
    nodes: List[NodeProto] = []
    in_other_order: Dict[str, str] = {}

    def transposed(name: str, reader: NodeProto) -> str:
        if name not in in_other_order:
            source, order = graph.producer.get(name), _swapped(list(range(graph.rank_of(name) or _RANK)))
            if source is not None and operator_of(source) == "Transpose" and attribute(source, "perm"):
                nodes.append(
                    graph.new_node(
                        "Transpose", source, source.input[0], perm=_swapped(attribute(source, "perm"))
                    )
                )
            else:
                nodes.append(graph.new_node("Transpose", reader, name, perm=order))
            in_other_order[name] = nodes[-1].output[0]
        return in_other_order[name]

    for node in graph.nodes:
        own = region.get(node.output[0], [])
        order = attribute(node, "perm") if operator_of(node) == "Transpose" else None
        if order and node.input[0] in region:
            _set_order(node, [1 - axis if axis < 2 else axis for axis in order])
        else:
            for at, name in enumerate(node.input):
                if (at in own) != (name in region):
                    node.input[at] = transposed(name, node)
        if own and operator_of(node) == "Reshape":
            rest = (graph.shape_of(node.output[0]) or [])[2:]
            node.input[1] = graph.new_constant(node, numpy.array([0, 0, *rest], numpy.int64))
            del node.attribute[:]  # `allowzero` would take those for sizes
        nodes.append(node)
    graph.finish(nodes)
    return [label(graph.producer[name]) for name in region]
