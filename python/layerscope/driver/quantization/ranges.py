"""Calibration: the range of each tensor that is to be quantised, over the samples that are set aside."""

import contextlib
import io
import time
from typing import Any, Dict, List, Set

import numpy
from onnx import NodeProto

from ..arrays import Array
from ..events import Events
from ..rewrites.cpu import Program
from ..rewrites.graph import Graph, attribute, label, operator_of
from .choice import Channels, NodeChoice
from .on_cpu import Subject, with_outputs
from .pairs import Pairs
from .places import Place, find_places
from .probe import Probe

_SECONDS = 45  # after which no further batch is begun
_SECONDS_A_PERCENTILE = 4
_BINS, _MOST_VALUES = 2048, 1 << 18
# INT8's steps are even, so it gains by cutting off the rarest values, but how many differs between models.
_INT8_PERCENTILES = [99.999, 100, 99.99, 99.9]
_CLEARLY_LESS = 0.8  # of another's error
# TensorRT moves a Q node back through these, and fuses it into the layer before them.
_PASS_VALUES_ON = ("Concat", "MaxPool", "Split", "Slice", "Reshape", "Transpose", "Flatten", "Identity")


def _excerpt(values: Array, generator: Any) -> Array:
    """Few enough for a quick histogram. The largest magnitude is always among them."""
    flat = values.ravel()
    some = flat[generator.randint(0, flat.size, _MOST_VALUES)] if flat.size > _MOST_VALUES else flat
    return numpy.append(some, [flat.min(initial=0), flat.max(initial=0), 0]).astype(numpy.float32)


class Histograms:
    def __init__(self, subject: Subject, tensors: List[str], events: Events) -> None:
        from onnxruntime.quantization.calibrate import HistogramCollector

        program = Program(with_outputs(subject.outline, tensors), subject.folder)
        self._collector = HistogramCollector("percentile", True, _BINS, 128, 100, "same")
        self._spoilt: Set[str] = set()
        generator, end = numpy.random.RandomState(0), time.monotonic() + _SECONDS
        for feed in subject.feeds():
            excerpts = {name: _excerpt(one, generator) for name, one in zip(tensors, program.run(feed))}
            self._spoilt.update(name for name, one in excerpts.items() if not numpy.isfinite(one).all())
            with contextlib.redirect_stdout(io.StringIO()):  # the collector prints as it goes
                self._collector.collect(
                    {name: one for name, one in excerpts.items() if name not in self._spoilt and one.any()}
                )
            events.alive()
            if time.monotonic() > end:
                break

    def ranges(self, percentile: float) -> Dict[str, float]:
        """Of the tensors that are finite and not only zeros."""
        self._collector.percentile = percentile
        with contextlib.redirect_stdout(io.StringIO()):
            cut = self._collector.compute_percentile() if percentile < 100 else {}
        ranges = {}
        for name, (_, _, low, high) in self._collector.histogram_dict.items():
            # A tensor that is nearly all zeros has nothing below the percentile.
            limit = max(-float(cut[name][0]), float(cut[name][1])) if name in cut else 0
            ranges[name] = limit or max(-float(low), float(high))
        return {name: limit for name, limit in ranges.items() if name not in self._spoilt}


def _passes_values_on(node: NodeProto) -> bool:
    is_nearest = operator_of(node) == "Resize" and attribute(node, "mode", b"nearest") == b"nearest"
    return is_nearest or operator_of(node) in _PASS_VALUES_ON


def _origins(graph: Graph, name: str) -> Set[str]:
    """The results of the layers that would have to write this tensor in 8 bits."""
    origins, waiting, seen = set(), [name], {name}
    while waiting:
        name = waiting.pop()
        node = graph.producer.get(name)
        if node is None or not _passes_values_on(node):
            origins.add(name)
            continue
        earlier = set(node.input if operator_of(node) == "Concat" else node.input[:1]) - seen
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


def _choice(place: Place, ranges: Dict[str, float]) -> NodeChoice:
    own = None if place.obstacle else ranges.get(place.node.input[0])
    obstacle = place.obstacle or ("" if own else "its input was only zeros, or had NaN or Inf")
    residual = ranges.get(place.residual_tensor()) if own else None
    return NodeChoice(label(place.node), place.group, own, residual, obstacle)


def _least_harmful(
    subject: Subject, pairs: Pairs, ways: List[List[NodeChoice]], events: Events
) -> List[NodeChoice]:
    quantized = {one.node for one in ways[0] if one.range}
    if len(ways) == 1 or not quantized:
        return ways[0]
    probe = Probe(subject, quantized, _SECONDS_A_PERCENTILE)
    groups = list(dict.fromkeys(one.group for one in ways[0] if one.range))

    def error_of(way: List[NodeChoice], chosen: List[str]) -> float:
        events.alive()
        uses = pairs.by_node([one for one in way if one.group in chosen])
        return probe.error_with(use for own in uses.values() for use in own)

    usual = ways[0]
    best = min(ways, key=lambda way: error_of(way, groups) * (_CLEARLY_LESS if way is usual else 1))
    # One sensitive node can outweigh all the others, and is better given back than served at their cost. Of
    # two sets that take every other group, one is free of it.
    harms_the_rest = best is not usual and any(
        error_of(best, half) * _CLEARLY_LESS > error_of(usual, half) for half in (groups[::2], groups[1::2])
    )
    return usual if harms_the_rest else best


def calibrate(subject: Subject, kind: str, channels: Channels, events: Events) -> List[NodeChoice]:
    places = find_places(subject.graph, kind)
    suited = [place for place in places if not place.obstacle]
    tensors = sorted({name for one in suited for name in (one.node.input[0], one.residual_tensor()) if name})
    if not tensors:
        return [_choice(place, {}) for place in places]
    histograms, ways = Histograms(subject, tensors, events), []
    for percentile in _INT8_PERCENTILES if kind == "int8" else [100]:
        ranges = share_ranges(subject.graph, histograms.ranges(percentile))
        ways.append([_choice(place, ranges) for place in places])
    return _least_harmful(subject, Pairs(subject.graph, kind, channels), ways, events)
