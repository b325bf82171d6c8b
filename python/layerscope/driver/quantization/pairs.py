"""Has ONNX Runtime's quantiser make Q/DQ pairs, and puts each before just the nodes that were chosen.

The quantiser is given only the tensors. With the whole model, it would quantise a tensor for every node that
reads it, such as a transformer's residual Add.
"""

import re
from typing import Container, Dict, Iterable, List, NamedTuple, Optional, Set, Tuple

import numpy
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..rewrites.graph import Graph, attribute, label, operator_of
from .balance import by_input_channel
from .choice import Channels, NodeChoice, Quantization
from .places import Place, find_places

_INT8_MAX, _FP8_MAX = 127, 448
# With FP8's whole range, TensorRT 10.6's convolutions give wrong results. It seems to store their sums in
# FP16 before it applies the scales, so a smaller range keeps them from overflowing.
_FP8_MAX_IN_CONVOLUTIONS = 32
_NEW_NODE = re.compile(r"_[A-Z][A-Za-z]*_*$")  # how `Graph.new_node` ends a name


class Pair(NamedTuple):
    nodes: List[NodeProto]
    constants: List[TensorProto]


class Use(NamedTuple):
    """An input of a node, which is to come through a pair, or from a corrected bias."""

    reader: str
    at: int
    pair: Pair


def origin_of(name: str) -> str:
    """The node that a rewrite made this one from, and whose values it reads."""
    return _NEW_NODE.sub("", name)


def _by_library(
    graph: Graph, name: str, own: str, kind: int, limit: Optional[float], axis: int
) -> onnx.GraphProto:
    """An INT8 pair for one tensor, which is called `own` in it. Weights have no `limit`."""
    from onnxruntime.quantization import CalibrationMethod, QDQQuantizer, QuantType
    from onnxruntime.quantization.calibrate import TensorsData

    start, end = (helper.make_tensor_value_info(one, kind, None) for one in (own, own + "_read"))
    weights = [] if limit else [numpy_helper.from_array(numpy.asarray(graph.constant(name)), own)]
    reader = helper.make_node("Identity", [own], [end.name])
    excerpt = helper.make_graph([reader], "excerpt", [] if weights else [start], [end], weights)
    ends = numpy.array([-(limit or 0), limit or 0], helper.tensor_dtype_to_np_dtype(kind))
    quantizer = QDQQuantizer(
        model=helper.make_model(excerpt, opset_imports=[helper.make_opsetid("", 19)]),
        per_channel=True,
        reduce_range=False,
        weight_qType=QuantType.QInt8,
        activation_qType=QuantType.QInt8,
        tensors_range=TensorsData(
            CalibrationMethod.MinMax, {own: (ends[0, ...], ends[1, ...])} if limit else {}
        ),
        nodes_to_quantize=[],
        nodes_to_exclude=[],
        op_types_to_quantize=[],
        extra_options={"ActivationSymmetric": True, "WeightSymmetric": True, "AddQDQPairToWeight": True},
    )
    if limit:
        quantizer.quantize_activation_tensor(own)
    else:
        quantizer.quantize_weight_tensor_per_channel(own, axis)
    made: onnx.GraphProto = quantizer.quantize_model().graph
    return made


def _make_pair(
    graph: Graph, name: str, product: NodeProto, kind: str, limit: Optional[float], axis: int
) -> Pair:
    wide = graph.type_of(product.input[1])
    made = _by_library(graph, name, graph.new_name(f"{name}_{kind}"), wide, limit, axis)
    quantize, dequantize = (
        next(NodeProto.FromString(node.SerializeToString()) for node in made.node if node.op_type == operator)
        for operator in ("QuantizeLinear", "DequantizeLinear")
    )
    quantize.input[0] = name
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in made.initializer}
    scale, zero = (
        stored[quantize.input[1]],
        numpy_helper.from_array(stored[quantize.input[2]], quantize.input[2]),
    )
    # The library's own FP8 scales are from the spread of the values, and it has none for each channel.
    factor = 1.0
    if kind == "fp8":
        factor = _INT8_MAX / (_FP8_MAX_IN_CONVOLUTIONS if operator_of(product) == "Conv" else _FP8_MAX)
        zero.data_type = TensorProto.FLOAT8E4M3FN  # whose zero has the same bits
    # TensorRT refuses a scale of 0, which a small one becomes in FP16.
    least = 2.0**-24 if scale.dtype == numpy.float16 else numpy.finfo(scale.dtype).tiny
    scale = numpy.maximum(scale.astype(numpy.float32) * factor, least).astype(scale.dtype)
    return Pair(
        [quantize, dequantize], [numpy_helper.from_array(numpy.asarray(scale), quantize.input[1]), zero]
    )


def _corrected_bias(graph: Graph, convolution: NodeProto, pair: Pair, means: List[float]) -> Optional[Pair]:
    """Rounding the weights shifts each output by the same amount wherever the input is at its mean."""
    stored = numpy.asarray(graph.constant(convolution.input[1]))
    weights = by_input_channel(convolution, stored.astype("f4"))
    groups, _, inputs, _ = weights.shape
    if groups * inputs != len(means) or not numpy.isfinite(means).all():
        return None  # as after `pad-channels`, whose new channels were not measured
    steps = numpy_helper.to_array(pair.constants[0]).astype("f4").reshape(groups, -1, 1, 1)
    lost = weights - steps * numpy.clip(numpy.round(weights / steps), -_INT8_MAX - 1, _INT8_MAX)
    shifts = numpy.einsum("goiw,gi->go", lost, numpy.reshape(means, (groups, inputs))).ravel()
    bias = graph.constant(convolution.input[2]) if any(convolution.input[2:]) else 0
    if bias is None:
        return None
    value = numpy_helper.from_array((bias + shifts).astype(stored.dtype))
    return Pair([graph.new_node("Constant", convolution, value=value)], [])


class Pairs:
    """Makes each pair once. Nodes that read one tensor with one range share it."""

    def __init__(self, graph: Graph, kind: str, channels: Channels) -> None:
        self._graph, self._kind, self._means = graph, kind, channels.means
        self._places = [place for place in find_places(graph, kind) if not place.obstacle]
        self._leaders = {place.group: place.node for place in reversed(self._places)}
        self._made: Dict[Tuple[str, Optional[float], int], Pair] = {}

    def _use(self, place: Place, reader: NodeProto, at: int, limit: Optional[float]) -> Use:
        name, axis = reader.input[at], -1 if limit else place.weight_axis or 0
        if (name, limit, axis) not in self._made:
            product = self._leaders[place.group]
            self._made[name, limit, axis] = _make_pair(self._graph, name, product, self._kind, limit, axis)
        return Use(label(reader), at, self._made[name, limit, axis])

    def by_node(self, nodes: List[NodeChoice]) -> Dict[str, List[Use]]:
        """What it takes to quantise each of them that has a range."""
        choices, uses = {one.node: one for one in nodes}, {}
        for place in self._places:
            choice = choices.get(label(place.node)) or choices.get(origin_of(label(place.node)))
            if not (choice and choice.range):
                continue
            own = [self._use(place, place.node, 0, choice.range)]
            if place.weight_axis is not None:
                own.append(self._use(place, place.node, 1, None))
            if label(place.node) in self._means:
                bias = _corrected_bias(self._graph, place.node, own[-1].pair, self._means[label(place.node)])
                own += [Use(label(place.node), 2, bias)] if bias else []
            if place.residual and choice.residual_range:
                own.append(self._use(place, *place.residual, choice.residual_range))
            uses[label(place.node)] = own
        return uses


def insert(model: onnx.ModelProto, uses: Iterable[Use]) -> None:
    graph = Graph(model)
    by_reader: Dict[str, List[Use]] = {}
    for use in uses:
        by_reader.setdefault(use.reader, []).append(use)
    nodes: List[NodeProto] = []
    placed: Set[str] = set()
    for node in graph.nodes:
        for _, at, pair in by_reader.get(label(node), []):
            node.input.extend([""] * (at + 1 - len(node.input)))
            node.input[at] = result = pair.nodes[-1].output[0]
            if result not in placed:
                placed.add(result)
                nodes += pair.nodes
                model.graph.initializer.extend(pair.constants)
        nodes.append(node)
    graph.finish(nodes)


def _state_windows(graph: Graph, quantized: Container[str]) -> None:
    """TensorRT 8 does not take a convolution's window from weights that come through a pair."""
    for node in graph.nodes:
        if label(node) in quantized and operator_of(node) == "Conv" and not attribute(node, "kernel_shape"):
            window = (graph.shape_of(node.input[1]) or [])[2:]
            node.attribute.append(helper.make_attribute("kernel_shape", window))


def quantize(model: onnx.ModelProto, quantization: Quantization) -> List[str]:
    graph = Graph(model)
    uses = Pairs(graph, quantization.type, quantization.channels).by_node(quantization.nodes)
    _state_windows(graph, uses)
    insert(model, [use for own in uses.values() for use in own])
    return list(uses)
