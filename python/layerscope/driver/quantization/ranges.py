"""Calibration: the range of each tensor that is to be quantised, over the samples that are set aside."""

import contextlib
import io
import time
from typing import Any, Dict, Iterable, List, Set

import numpy
import onnx

from ..array_files import Feed
from ..arrays import Array
from ..events import Events
from ..rewrites.graph import Graph, attribute, label, operator_of
from .choice import NodeChoice
from .on_cpu import program_for
from .places import find_places

_SECONDS = 60  # after which no further batch is begun
_BINS, _MOST_VALUES = 2048, 1 << 18
# INT8's steps are even, so it gains by cutting off the rarest values. FP8 takes the largest.
INT8_PERCENTILE = 99.999
# TensorRT moves a Q node back through these, and fuses it into the layer before them.
_PASS_VALUES_ON = ("Concat", "MaxPool", "Split", "Slice", "Reshape", "Transpose", "Flatten", "Identity")


def _excerpt(values: Array, generator: Any) -> Array:
    """Few enough for a quick histogram. The largest magnitude is always among them."""
    flat = values.ravel()
    some = flat[generator.randint(0, flat.size, _MOST_VALUES)] if flat.size > _MOST_VALUES else flat
    return numpy.append(some, [flat.min(initial=0), flat.max(initial=0), 0]).astype(numpy.float32)


def measure_ranges(
    model: onnx.ModelProto,
    tensors: List[str],
    feeds: Iterable[Feed],
    percentile: float,
    folder: str,
    events: Events,
) -> Dict[str, float]:
    """Of the tensors that are finite and not only zeros."""
    from onnxruntime.quantization.calibrate import HistogramCollector

    program = program_for(model, tensors, folder)
    collector = HistogramCollector("percentile", True, _BINS, 128, percentile, "same")
    generator, end = numpy.random.RandomState(0), time.monotonic() + _SECONDS
    spoilt: Set[str] = set()
    with contextlib.redirect_stdout(io.StringIO()):  # the collector prints as it goes
        for feed in feeds:
            excerpts = {name: _excerpt(one, generator) for name, one in zip(tensors, program.run(feed))}
            spoilt.update(name for name, one in excerpts.items() if not numpy.isfinite(one).all())
            collector.collect(
                {name: one for name, one in excerpts.items() if name not in spoilt and one.any()}
            )
            events.alive()
            if time.monotonic() > end:
                break
        cut = collector.compute_percentile() if collector.histogram_dict and percentile < 100 else {}
    ranges = {}
    for name, (_, _, low, high) in collector.histogram_dict.items():
        # A tensor that is nearly all zeros has nothing below the percentile.
        limit = max(-float(cut[name][0]), float(cut[name][1])) if name in cut else 0
        ranges[name] = limit or max(-float(low), float(high))
    return {name: limit for name, limit in ranges.items() if name not in spoilt}


def _origins(graph: Graph, name: str) -> Set[str]:
    """The results of the layers that would have to write this tensor in 8 bits."""
    origins, waiting, seen = set(), [name], {name}
    while waiting:
        name = waiting.pop()
        node = graph.producer.get(name)
        operator = operator_of(node) if node else ""
        is_nearest = operator == "Resize" and attribute(node, "mode", b"nearest") == b"nearest"
        if node is None or not (operator in _PASS_VALUES_ON or is_nearest):
            origins.add(name)
            continue
        earlier = set(node.input if operator == "Concat" else node.input[:1]) - seen
        seen |= earlier
        waiting += earlier
    return origins


def share_ranges(graph: Graph, ranges: Dict[str, float]) -> Dict[str, float]:
    """Tensors that one layer writes get one range, as with two it would take another pass to convert them."""
    origins = {name: _origins(graph, name) for name in ranges}
    widest: Dict[str, float] = {}
    for name, own in origins.items():
        widest.update((origin, max(widest.get(origin, 0), ranges[name])) for origin in own)
    shared = {name: max(widest[origin] for origin in own) for name, own in origins.items()}
    return shared if shared == ranges else share_ranges(graph, shared)


def calibrate(
    model: onnx.ModelProto, kind: str, feeds: Iterable[Feed], folder: str, events: Events
) -> List[NodeChoice]:
    graph = Graph(model)
    places = find_places(graph, kind)
    suited = [place for place in places if not place.obstacle]
    tensors = sorted({name for one in suited for name in (one.node.input[0], one.residual_tensor()) if name})
    percentile = INT8_PERCENTILE if kind == "int8" else 100
    measured = measure_ranges(model, tensors, feeds, percentile, folder, events) if tensors else {}
    ranges = share_ranges(graph, measured)
    choices = []
    for place in places:
        own = None if place.obstacle else ranges.get(place.node.input[0])
        obstacle = place.obstacle or ("" if own else "its input was only zeros, or had NaN or Inf")
        residual = ranges.get(place.residual_tensor()) if own else None
        choices.append(NodeChoice(label(place.node), place.group, own, residual, obstacle))
    return choices
