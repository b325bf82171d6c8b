"""Which of a model's nodes may be what goes wrong in low precision. A rebuild proves or clears each."""

from typing import Any, Dict, List

import numpy
from onnx import NodeProto, TensorProto

from .arrays import Array
from .rewrites.graph import Graph, label, operator_of

Suspect = Dict[str, Any]  # as src/read/saved/trial_record.cpp reads it

_LARGEST, _SMALLEST = 65504.0, 2.0**-14  # FP16's normal numbers
_KEPT_VALUES = 4096  # of each tensor, which is enough to tell its error
_MOST_DRIFTING = 16
# They add up the squares of their input, which no tensor shows.
_SQUARING = {
    *("LayerNormalization", "InstanceNormalization", "GroupNormalization", "RMSNormalization"),
    *("ReduceL2", "ReduceSumSquare", "LpNormalization", "MeanVarianceNormalization"),
}


def peak(values: Array) -> float:
    """An infinity that the model means, as in a mask, is one in any precision."""
    sizes = numpy.abs(values[numpy.isfinite(values)])
    return float(sizes.max()) if sizes.size else 0.0


def excerpt(values: Array) -> Array:
    """The same scattered elements for any array of this size. A stride could fall on one channel."""
    if values.size <= _KEPT_VALUES:
        return values.ravel().astype(numpy.float64)
    return values.ravel()[numpy.random.RandomState(0).randint(0, values.size, _KEPT_VALUES)].astype(
        numpy.float64
    )


def _suspect(cause: str, culprit: NodeProto, nodes: List[NodeProto], value: float) -> Suspect:
    return {"cause": cause, "node": label(culprit), "keep": [label(node) for node in nodes], "value": value}


def _regions(graph: Graph, cause: str, outside: Dict[str, float]) -> List[Suspect]:
    """A tensor out of range must be FP32, as must its writer and its readers. Those that touch are one."""
    place = {label(node): at for at, node in enumerate(graph.nodes)}
    found, seen = [], set()
    for start in outside:
        tensors, nodes = [start], {}
        for name in tensors:
            if name in seen:
                continue
            seen.add(name)
            writer = [graph.producer[name]] if name in graph.producer and not graph.is_constant(name) else []
            for node in writer + graph.readers[name]:
                nodes[label(node)] = node
                tensors += [one for one in (*node.input, *node.output) if one in outside]
        if nodes:
            ordered = sorted(nodes.values(), key=lambda node: place[label(node)])
            culprit = next((node for node in ordered if node.output[0] in outside), ordered[0])
            own = [one for one in (*culprit.output, *culprit.input) if one in outside]
            exits = {operator_of(node) for node in ordered if node.output[0] not in outside}
            # A softmax makes 0 of a mask that is too low, and NaN of a score that is too high.
            is_mask = cause == "overflow" and exits == {"Softmax"}
            found.append({**_suspect(cause, culprit, ordered, outside[own[0]]), "shows_as_nan": is_mask})
    return sorted(found, key=lambda suspect: place[suspect["node"]])


def out_of_range(graph: Graph, peaks: Dict[str, float]) -> List[Suspect]:
    """`peaks` has the largest magnitude that each tensor took in FP32."""
    data, peaks = graph.data(), dict(peaks)
    for node in graph.nodes:
        for name in node.input if data.intersection(node.input) else []:
            if graph.is_constant(name) and graph.type_of(name) == TensorProto.FLOAT and name not in peaks:
                peaks[name] = peak(graph.constant(name))
    squaring = [
        _suspect("overflow", node, [node], peaks[node.input[0]] ** 2)
        for node in graph.nodes
        if operator_of(node) in _SQUARING and _LARGEST >= peaks.get(node.input[0], 0) > _LARGEST**0.5
    ]
    return [
        *_regions(graph, "overflow", {name: size for name, size in peaks.items() if size > _LARGEST}),
        *squaring,
        *_regions(graph, "underflow", {name: size for name, size in peaks.items() if 0 < size < _SMALLEST}),
    ]


def _error(own: Array, true: Array) -> float:
    """At most 1, which is also what NaN and Inf count as."""
    if own.shape != true.shape:
        return 1.0
    known = numpy.isfinite(true)
    difference, size = numpy.linalg.norm(own[known] - true[known]), numpy.linalg.norm(true[known])
    return float(difference / size) if difference < size else float(difference != 0)


def drifting(graph: Graph, narrow: Dict[str, Array], wide: Dict[str, Array]) -> List[Suspect]:
    """The nodes whose output is furthest off, beyond what their inputs already were. The worst come first."""
    errors = {name: _error(narrow[name], wide[name]) for name in wide if name in narrow}
    growths = [
        (errors[node.output[0]] - max((errors.get(name, 0) for name in node.input), default=0), node)
        for node in graph.nodes
        if node.output[0] in errors
    ]
    found = []
    for growth, node in sorted(growths, key=lambda pair: -pair[0])[:_MOST_DRIFTING]:
        # A difference of near numbers shows the digits that its inputs had already lost.
        before = [graph.producer[name] for name in node.input if name in errors and name in graph.producer]
        if growth > 0:
            found.append(_suspect("accumulation", node, [*before, node], growth))
    return found
