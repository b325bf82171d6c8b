"""Pads the channels between convolutions to a multiple, as Tensor Cores work in.

A convolution gives the added channels zero weights, both as it writes them and as it reads them. So the
function is kept as long as they stay finite on the way, which is why no division by data is passed through.
"""

import collections
from typing import Dict, List, NamedTuple, Optional, Set

import numpy
import onnx
from onnx import NodeProto

from .graph import Graph, TensorSets, attribute, label, operator_of

# For each channel of a padded tensor, the channel that it was, or -1.
Order = List[int]

_EACH_CHANNEL_ALONE = {
    *("Relu", "LeakyRelu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Clip", "Elu", "Selu", "Softplus"),
    *("Gelu", "Erf", "Mish", "Abs", "Neg", "Identity", "Cast", "Dropout"),
    *("MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"),
}
_ELEMENTWISE = {"Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "PRelu"}


class _Weight(NamedTuple):
    """A constant input of a node, with an axis that runs along a tensor's channels."""

    input: int
    axis: int
    tensor: str
    fill: float = 0


class _Role(NamedTuple):
    """What a node needs if its tensors are padded."""

    alike: List[List[str]]  # the tensors of each list must be padded in the same way
    weights: List[_Weight]


def _convolution(graph: Graph, node: NodeProto) -> Optional[_Role]:
    x, y, groups = node.input[0], node.output[0], attribute(node, "group", 1)
    if not all(graph.is_constant(name) for name in node.input[1:] if name):
        return None
    bias = [_Weight(2, 0, y)] if any(node.input[2:]) else []
    if groups == 1:
        writes = 0 if operator_of(node) == "Conv" else 1
        return _Role([[x], [y]], [_Weight(1, writes, y), _Weight(1, 1 - writes, x), *bias])
    is_depthwise = groups == graph.channels_of(x) == graph.channels_of(y)
    return _Role([[x, y]], [_Weight(1, 0, y), *bias]) if is_depthwise else None


def _elementwise(graph: Graph, node: NodeProto) -> Optional[_Role]:
    y = node.output[0]
    rank = len(graph.shape_of(y) or [])
    role = _Role([[y]], [])
    for at, name in enumerate(node.input):
        shape = graph.shape_of(name)
        if shape is None or (operator_of(node) == "Div" and at == 1 and not graph.is_constant(name)):
            return None
        axis = len(shape) - rank + 1
        if axis < 0 or shape[axis] == 1:  # one value serves all channels
            continue
        if graph.is_constant(name):
            role.weights.append(_Weight(at, axis, y, 1))
        elif axis == 1:
            role.alike[0].append(name)
        else:
            return None
    return role


def _leaves_channels(graph: Graph, node: NodeProto) -> bool:
    """Of a Resize or a Pad. Sizes, unlike scales, would name the old number of channels."""
    x, y = node.input[0], node.output[0]
    if operator_of(node) == "Pad":
        pads = graph.constant(node.input[1]) if len(node.input) > 1 else attribute(node, "pads")
        return pads is not None and not any(node.input[3:]) and pads[1] == pads[1 + len(pads) // 2] == 0
    scales = graph.constant(node.input[min(2, len(node.input) - 1)])
    by_scales = scales is not None and len(scales) == len(graph.shape_of(x) or []) and scales[1] == 1
    return by_scales and graph.channels_of(x) == graph.channels_of(y)


def _joins_channels(graph: Graph, node: NodeProto) -> bool:
    rank = len(graph.shape_of(node.output[0]) or [])
    return operator_of(node) == "Concat" and attribute(node, "axis") in (1, 1 - rank)


def _role(graph: Graph, node: NodeProto) -> Optional[_Role]:
    """None for a node that cannot take padded tensors."""
    name, y = operator_of(node), node.output[0]
    if any(node.output[1:]):
        return None
    if name in ("Conv", "ConvTranspose"):
        return _convolution(graph, node)
    if graph.channels_of(y) < 0:  # as in arithmetic on shapes
        return None
    if name in _ELEMENTWISE:
        return _elementwise(graph, node)
    if name in _EACH_CHANNEL_ALONE or (
        name in ("Resize", "Upsample", "Pad") and _leaves_channels(graph, node)
    ):
        return _Role([[node.input[0], y]], [])
    if name in ("BatchNormalization", "InstanceNormalization") and all(
        map(graph.is_constant, node.input[1:])
    ):
        variance = 4
        weights = [_Weight(at, 0, y, int(at == variance)) for at in range(1, len(node.input))]
        return _Role([[node.input[0], y]], weights)
    if _joins_channels(graph, node):
        return _Role([[one] for one in (*node.input, y)], [])
    return _Role([[*node.input, y]], []) if name == "Concat" else None


class _Orders:
    """Sets of tensors that are padded alike, and how."""

    def __init__(self, graph: Graph, roles: List[Optional[_Role]], multiple: int) -> None:
        self._graph, self._multiple = graph, multiple
        self._sets = TensorSets()
        stays = graph.fixed | {one.name for one in graph.inputs}
        for node, role in zip(graph.nodes, roles):
            padded = {name for names in role.alike for name in names} if role else set()
            stays |= {*node.input, *node.output} - padded
            stays |= {name for name in padded if graph.is_constant(name) or graph.channels_of(name) < 2}
            for names in role.alike if role else []:
                self._sets.join(names)
        self._joins: Dict[str, List[NodeProto]] = collections.defaultdict(list)
        for node in graph.nodes:
            if _joins_channels(graph, node):
                self._joins[self._sets.leader_of(node.output[0])].append(node)
        self._stays: Set[str] = set()
        # Two concatenations that meet could put their padding in different places.
        waiting = [*stays, *(name for name, joins in self._joins.items() if len(joins) > 1)]
        while waiting:
            own = self._sets.leader_of(waiting.pop())
            if own not in self._stays:
                self._stays.add(own)
                waiting += [name for join in self._joins.get(own, []) for name in join.input]
        self._orders: Dict[str, Order] = {}

    def of(self, name: str) -> Order:
        own, count = self._sets.leader_of(name), self._graph.channels_of(name)
        if own in self._stays:
            return list(range(count))
        if own not in self._orders:
            order = list(range(count)) + [-1] * (-count % self._multiple)
            self._orders[own] = order  # a concatenation of one tensor asks for its own
            for join in self._joins.get(own, []):
                order, start = [], 0
                for part in join.input:
                    order += [channel + start if channel >= 0 else -1 for channel in self.of(part)]
                    start += self._graph.channels_of(part)
            self._orders[own] = order
        return self._orders[own]


def pad_channels(model: onnx.ModelProto, multiple: int) -> List[str]:
    graph = Graph(model)
    roles = [_role(graph, node) for node in graph.nodes]
    orders = _Orders(graph, roles, multiple)
    changed = []
    for node, role in zip(graph.nodes, roles):
        weights = [weight for weight in role.weights if -1 in orders.of(weight.tensor)] if role else []
        for weight in weights:
            name, order = node.input[weight.input], orders.of(weight.tensor)
            values = numpy.asarray(graph.constant(name))
            # The index -1 takes this added slice.
            filler = numpy.full_like(values.take([0], weight.axis), weight.fill)
            padded = numpy.concatenate([values, filler], weight.axis).take(order, weight.axis)
            node.input[weight.input] = graph.store(graph.new_name(name + "_padded"), padded)
        for one in node.attribute:
            if weights and one.name == "group" and one.i > 1:
                one.i = len(orders.of(node.output[0]))
        changed += [label(node)] if weights else []
    graph.finish()
    return changed
