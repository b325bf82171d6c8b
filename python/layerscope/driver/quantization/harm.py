"""How much quantising each node disturbs the model's results, measured on the CPU with no build."""

import heapq
import time
from typing import Callable, Dict, Iterable, List, Set, Tuple

import numpy
import onnx
from onnx import TensorProto

from ..array_files import Feed
from ..arrays import Array
from ..events import Events
from ..rewrites.cpu import Program
from ..rewrites.graph import Graph, bodies, label, operator_of, opset, schema_of
from .choice import Quantization
from .on_cpu import with_outputs
from .pairs import insert, make_pairs

_SECONDS = 90
_MOST_BATCHES = 16
# After these a small error changes nothing or everything, or hides beside values of another size.
_STOPS = ("NonMaxSuppression", "TopK", "ArgMax", "ArgMin", "NonZero", "Concat")


def _smooth_ends(graph: Graph, quantized: Set[str]) -> List[str]:
    """The last tensors of floats before the model picks among its results or joins them."""
    needed: Set[str] = set()
    for node in reversed(graph.nodes):
        if label(node) in quantized or needed.intersection(node.output):
            needed.update(node.input, node.output)
    touched: Set[str] = set()
    beyond: Set[str] = set()
    ends = [output.name for output in graph.model.graph.output]
    for node in graph.nodes:
        is_touched = label(node) in quantized or touched.intersection(node.input)
        is_plugin = schema_of(operator_of(node), opset(graph.model)) is None
        is_stop = is_plugin or operator_of(node) in _STOPS or bodies(node)
        if beyond.intersection(node.input) or (
            is_stop and is_touched and not needed.intersection(node.output)
        ):
            beyond.update(filter(None, node.output))
            ends += node.input
        elif is_touched and operator_of(node) not in ("Shape", "Size"):
            touched.update(filter(None, node.output))
    return [
        name for name in dict.fromkeys(ends) if name in touched and graph.type_of(name) == TensorProto.FLOAT
    ]


def _error(own: Array, true: Array) -> float:
    """The mean square, over the variance of the true values."""
    if own.shape != true.shape:
        return 1.0
    known = numpy.isfinite(true)
    own, true = own[known].astype("f8"), true[known].astype("f8")
    spread = (true.var() or numpy.square(true).mean()) if true.size else 0
    error = float(numpy.square(own - true).mean() / spread) if spread else 0.0
    return error if numpy.isfinite(error) else 1.0


def by_halving(count: int, measure: Callable[[range], float], goes_on: Callable[[], bool]) -> List[float]:
    """The harm of each of `count` things. It splits the most harmful stretch first, so that it has found the
    worst of them whenever it must stop. What is then still together shares its harm evenly.
    """
    harms = [0.0] * count
    waiting: List[Tuple[float, int, int]] = [(0.0, 0, count)]
    while waiting:
        _, start, stop = heapq.heappop(waiting)
        middle = (start + stop) // 2
        for half in filter(None, (range(start, middle), range(middle, stop))):
            harm = measure(half)
            harms[half.start : half.stop] = [harm / len(half)] * len(half)
            if len(half) > 1:
                heapq.heappush(waiting, (-harm, half.start, half.stop))
        if not goes_on():
            break
    return harms


def measure_harm(
    model: onnx.ModelProto,
    outline: onnx.ModelProto,
    quantization: Quantization,
    feeds: Iterable[Feed],
    folder: str,
    events: Events,
) -> Dict[str, float]:
    """Each group's share of all the harm. `outline` is the model with its weights in a file in `folder`."""
    graph = Graph(model)
    uses = make_pairs(graph, quantization)
    members: Dict[str, List[str]] = {}
    for one in quantization.nodes:
        if one.node in uses:
            members.setdefault(one.group, []).append(one.node)
    groups = list(members)
    outline = with_outputs(outline, _smooth_ends(graph, set(uses)))

    def program(chosen: range) -> Program:
        copy = onnx.ModelProto()
        copy.CopyFrom(outline)
        insert(copy, [use for at in chosen for node in members[groups[at]] for use in uses[node]])
        return Program(copy, folder)

    # It takes as many samples as leave time to try every group alone.
    plain, start = program(range(0)), time.monotonic()
    samples: List[Tuple[Feed, List[Array]]] = []
    for feed in feeds:
        samples.append((feed, plain.run(feed)))
        seconds_each = (time.monotonic() - start) / len(samples)
        if len(samples) == _MOST_BATCHES or 2 * len(groups) * seconds_each * (len(samples) + 1) > _SECONDS:
            break
    del plain

    def measure(chosen: range) -> float:
        events.progress(min(1, (time.monotonic() - start) / _SECONDS))
        own = program(chosen)
        return sum(sum(map(_error, own.run(feed), true)) for feed, true in samples)

    harms = by_halving(len(groups), measure, lambda: time.monotonic() - start < _SECONDS)
    return {group: harm / (sum(harms) or 1) for group, harm in zip(groups, harms)}
