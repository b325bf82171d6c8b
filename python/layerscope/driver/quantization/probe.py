"""How far Q/DQ nodes move the model's results, measured on the CPU with no build."""

import time
from typing import Iterable, List, Set, Tuple

import numpy
import onnx
from onnx import TensorProto

from ..array_files import Feed
from ..arrays import Array
from ..rewrites.cpu import Program
from ..rewrites.graph import Graph, bodies, label, operator_of, opset, schema_of
from .on_cpu import Subject, with_outputs
from .pairs import Use, insert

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
        is_size = operator_of(node) in ("Shape", "Size")
        leaves_floats = not is_size and graph.type_of(node.output[0]) not in (0, TensorProto.FLOAT)
        is_stop = is_plugin or leaves_floats or operator_of(node) in _STOPS or bodies(node)
        if beyond.intersection(node.input) or (
            is_stop and is_touched and not needed.intersection(node.output)
        ):
            beyond.update(filter(None, node.output))
            ends += node.input
        elif is_touched and not is_size:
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


class Probe:
    def __init__(self, subject: Subject, quantized: Set[str], seconds: float) -> None:
        """It takes as many samples as run in `seconds`, and at least one batch."""
        self._outline = with_outputs(subject.outline, _smooth_ends(subject.graph, quantized))
        self._folder = subject.folder
        self._samples: List[Tuple[Feed, List[Array]]] = []
        plain, start = self._program([]), time.monotonic()
        for feed in subject.feeds():
            self._samples.append((feed, plain.run(feed)))
            count = len(self._samples)
            if count == _MOST_BATCHES or (time.monotonic() - start) * (count + 1) / count > seconds:
                break

    def _program(self, uses: Iterable[Use]) -> Program:
        copy = onnx.ModelProto()
        copy.CopyFrom(self._outline)
        insert(copy, uses)
        return Program(copy, self._folder)

    def error_with(self, uses: Iterable[Use]) -> float:
        program = self._program(uses)
        return sum(sum(map(_error, program.run(feed), true)) for feed, true in self._samples)
