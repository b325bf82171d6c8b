"""Measures each channel of the tensors that INT8 will hold, for their balance and for the biases."""

import time
from typing import Dict, List, Tuple

import numpy
from onnx import NodeProto

from ..arrays import Array
from ..events import Events
from ..rewrites.cpu import Program
from ..rewrites.graph import Graph, label, operator_of
from .balance import by_input_channel, find_families, find_products
from .choice import Channels
from .on_cpu import Subject, with_outputs
from .places import find_places

_SECONDS, _MOST_BATCHES = 12, 64
# How much of a channel's loudness moves into the weights, which have a scale for each output channel.
_MOVED_SHARE = 0.75
# A channel that these few samples left quiet may not always be, so it is raised only so far.
_QUIETEST, _FAINTEST_WEIGHT = 0.25, 1e-4
# A layer norm's kernel takes in the Mul of its factors. Elsewhere that undoes a fusion, such as GELU's
# into its multiplication, so the loudest channel must be this many times the median one.
_WORTH_A_KERNEL = 12


def _peaks_and_means(
    subject: Subject, axes: Dict[str, int], events: Events
) -> Tuple[Dict[str, Array], Dict[str, Array]]:
    """`axes` has the channel axis of each tensor."""
    program, end = (
        Program(with_outputs(subject.outline, list(axes)), subject.folder),
        time.monotonic() + _SECONDS,
    )
    peaks: Dict[str, Array] = {}
    means: Dict[str, List[Array]] = {name: [] for name in axes}
    for count, feed in enumerate(subject.feeds(), 1):
        for (name, axis), values in zip(axes.items(), program.run(feed)):
            others = tuple(at for at in range(values.ndim) if at != axis % values.ndim)
            peaks[name] = numpy.maximum(peaks.get(name, 0), numpy.abs(values).max(others, initial=0))
            means[name].append(values.mean(others))
        events.alive()
        if count == _MOST_BATCHES or time.monotonic() > end:
            break
    return peaks, {name: numpy.mean(own, 0) for name, own in means.items()}


def _joined(peaks: List[Array]) -> Array:
    """Each channel's largest share of a tensor's peak."""
    return numpy.max([one / (one.max() or 1) for one in peaks], 0)


def _factors(activations: List[Array], weights: List[Array]) -> Array:
    """From the peaks by channel of the tensors, and of the weights that read them."""
    loudness = _joined(activations)
    if not (numpy.isfinite(loudness).all() and loudness.any()):
        return numpy.ones(len(loudness))
    loudness = numpy.maximum(loudness, _QUIETEST * numpy.median(loudness[loudness > 0]))
    factors = loudness**_MOVED_SHARE / numpy.maximum(_joined(weights), _FAINTEST_WEIGHT) ** (1 - _MOVED_SHARE)
    return factors / numpy.median(factors)


def _is_normalised(graph: Graph, name: str) -> bool:
    """Whether a layer norm writes it, in one node or in pieces."""

    def has_vector(node: NodeProto) -> bool:
        shapes = [graph.shape_of(one) or [] for one in node.input if graph.is_constant(one)]
        return any(len(shape) == 1 and shape[0] > 1 for shape in shapes)

    node = graph.producer.get(name)
    if node is not None and operator_of(node) == "Add" and has_vector(node):
        node = next((graph.producer.get(one) for one in node.input if not graph.is_constant(one)), None)
    if node is None:
        return False
    return operator_of(node).endswith("Normalization") or (operator_of(node) == "Mul" and has_vector(node))


def measure_channels(subject: Subject, events: Events) -> Channels:
    graph = subject.graph
    families, products = find_families(graph), find_products(graph)
    suited = [place.node for place in find_places(graph, "int8") if not place.obstacle]
    convolutions = [node for node in suited if operator_of(node) == "Conv"]
    axes = {node.input[0]: 1 for node in (*convolutions, *(one for own in families for one in own.readers))}
    axes.update(dict.fromkeys(products, -1))
    if not axes:
        return Channels({}, {})
    peaks, means = _peaks_and_means(subject, axes, events)

    def magnitudes(name: str) -> Array:
        return numpy.abs(numpy.asarray(graph.constant(name), "f4"))

    factors = {}
    for family in families:
        weights = [
            by_input_channel(one, magnitudes(one.input[1])).max((1, 3)).ravel() for one in family.readers
        ]
        read = {one.input[0] for one in family.readers}
        factors[family.tensors[0]] = own = _factors([peaks[name] for name in read], weights)
        means.update({name: means[name] / own for name in read})
    for name, places in products.items():
        if _is_normalised(graph, name) or peaks[name].max() > _WORTH_A_KERNEL * numpy.median(peaks[name]) > 0:
            weights = [magnitudes(place.node.input[1]).max(place.weight_axis) for place in places]
            factors[name] = _factors([peaks[name]], weights)
    return Channels(
        {name: own.tolist() for name, own in factors.items()},
        {label(node): means[node.input[0]].tolist() for node in convolutions},
    )
