"""Evens out the channels of the tensors that INT8 will hold, and keeps the model's function.

A tensor has one scale, so a few loud channels leave the others only a few steps. Each channel is divided by a
factor where it is written, and the weights that read it are multiplied by that factor.
"""

import collections
from typing import Container, Dict, List, NamedTuple, Optional

import numpy
import onnx
from onnx import NodeProto

from ..arrays import Array
from ..rewrites.graph import Graph, TensorSets, attribute, label, operator_of
from .choice import Channels
from .places import Place, find_places

# A positive factor on a channel of their input is the same factor on their output.
_PASS_FACTORS_ON = {
    *("Relu", "LeakyRelu", "PRelu", "Identity", "Resize", "Upsample"),
    *("MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"),
}


class Family(NamedTuple):
    """Tensors between convolutions that must have the same factors, as those of a residual stream do."""

    tensors: List[str]
    readers: List[NodeProto]  # the convolutions


def by_input_channel(convolution: NodeProto, weights: Array) -> Array:
    """The axes are the group, its output channel, its input channel and the place in the window."""
    groups = attribute(convolution, "group", 1)
    return weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)


def _alike(graph: Graph, node: NodeProto) -> Optional[List[List[str]]]:
    """The node's tensors that can take factors, in lists that must share them. None if it takes none."""
    name, y = operator_of(node), node.output[0]
    varying = [one for one in node.input if one and not graph.is_constant(one)]
    if name in ("Conv", "BatchNormalization"):
        return ([[y], varying] if name == "Conv" else [[y]]) if varying == node.input[:1] else None
    if name == "Shape":
        return [varying]
    if name in _PASS_FACTORS_ON:
        varying = [one for one in node.input[:1] if one in varying]
    elif name not in ("Add", "Sub") and (name != "Mul" or len(varying) != 1):
        return None
    layouts = {(graph.rank_of(one), graph.channels_of(one)) for one in (y, *varying)}
    return [[y, *varying]] if varying and len(layouts) == 1 else None


def find_families(graph: Graph) -> List[Family]:
    """Those whose every writer and reader can make up for the factors."""
    sets = TensorSets()
    stays = graph.fixed | {one.name for one in graph.inputs}
    for node in graph.nodes:
        lists = _alike(graph, node) or []
        stays |= {*node.input, *node.output}.difference(*lists)
        for names in lists:
            sets.join(names)
    members: Dict[str, List[str]] = collections.defaultdict(list)
    for name in graph.producer:
        members[sets.leader_of(name)].append(name)
    for name in stays:
        members.pop(sets.leader_of(name), None)
    families = (
        Family(own, [node for name in own for node in graph.readers[name] if operator_of(node) == "Conv"])
        for own in members.values()
    )
    return [one for one in families if one.readers and graph.channels_of(one.tensors[0]) > 1]


def find_products(graph: Graph) -> Dict[str, List[Place]]:
    """The matrix multiplications that read each tensor. A residual may read it too, so they get a Mul."""
    found: Dict[str, List[Place]] = {}
    for place in find_places(graph, "int8"):
        name = place.node.input[0]
        is_product = operator_of(place.node) in ("MatMul", "Gemm") and not attribute(place.node, "transA")
        is_image = any(operator_of(one) == "Conv" for one in graph.readers[name])
        if is_product and not place.obstacle and not is_image:
            found.setdefault(name, []).append(place)
    return found


def _scale(graph: Graph, node: NodeProto, at: int, factors: Array) -> None:
    """The constant is copied, as other nodes may read it too."""
    values: Array = graph.constant(node.input[at])
    node.input[at] = graph.new_constant(node, (values * factors).astype(values.dtype))


def _along_first_axis(factors: Array, rank: int) -> Array:
    return factors.reshape(-1, *[1] * (rank - 1))


def _divide_result(graph: Graph, node: NodeProto, factors: Array) -> None:
    name, rank = operator_of(node), graph.rank_of(node.output[0]) or 0
    for at, constant in enumerate(node.input):
        if not graph.is_constant(constant):
            continue
        if name in ("Add", "Sub"):
            _scale(graph, node, at, _along_first_axis(1 / factors, rank - 1))
        elif name in ("Conv", "BatchNormalization") and at in (1, 2):
            _scale(graph, node, at, _along_first_axis(1 / factors, graph.rank_of(constant) or 0))


def _multiply_input(graph: Graph, convolution: NodeProto, factors: Array) -> None:
    weights: Array = graph.constant(convolution.input[1])
    grouped = by_input_channel(convolution, weights)
    spread = numpy.broadcast_to(factors.reshape(len(grouped), 1, -1, 1), grouped.shape)
    _scale(graph, convolution, 1, spread.reshape(weights.shape))


def balance(model: onnx.ModelProto, channels: Channels, quantized: Optional[Container[str]] = None) -> None:
    """Of the model that `channels` were measured on. A Mul goes only before the `quantized` nodes, or all."""
    if not channels.factors:
        return
    graph = Graph(model)
    families, products = find_families(graph), find_products(graph)
    for family in families:
        factors = numpy.array(channels.factors[family.tensors[0]], "f4")
        for name in family.tensors:
            _divide_result(graph, graph.producer[name], factors)
        for reader in family.readers:
            _multiply_input(graph, reader, factors)
    before: Dict[str, List[NodeProto]] = {}
    for name, every in products.items():
        places = [place for place in every if quantized is None or label(place.node) in quantized]
        if not places or name not in channels.factors:
            continue
        first, factors = places[0].node, numpy.array(channels.factors[name], "f4")
        kind = onnx.helper.tensor_dtype_to_np_dtype(graph.type_of(first.input[1]))
        divided = graph.new_node("Mul", first, name, graph.new_constant(first, (1 / factors).astype(kind)))
        before[label(first)] = [divided]
        for place in places:
            place.node.input[0] = divided.output[0]
            _scale(graph, place.node, 1, factors[:, None] if place.weight_axis else factors)
    graph.finish([one for node in graph.nodes for one in (*before.get(label(node), []), node)])
