"""Holds a rewritten model against the original on the CPU, before any time is spent on building it."""

import os
from typing import Any, Dict, List

import numpy
import onnx
from onnx import TensorProto, helper

from .. import arrays, comparison, samples, shapes
from ..array_files import Feed
from ..errors import RefusedError
from ..events import Events
from ..job import Job
from ..shape_profile import ShapeProfile
from .cpu import CannotRunError, Program
from .graph import forget_sizes, graphs_in, true_inputs
from .storage import read_model

# The order of a sum moves an FP32 result by far less than this. Where a model rounds to few digits, as in
# FP16 or at a Q/DQ, it can move single values by much, so only the cosine counts there.
_LARGEST_ERROR, _LEAST_COSINE_WITH_ROUNDING = 0.01, 0.99


def _load(path: str) -> onnx.ModelProto:
    model = read_model(path)
    forget_sizes(model.graph)
    return model


def _rounds(model: onnx.ModelProto) -> bool:
    graphs = list(graphs_in(model.graph))
    return any("Quantize" in node.op_type for graph in graphs for node in graph.node) or any(
        tensor.data_type == TensorProto.FLOAT16 for graph in graphs for tensor in graph.initializer
    )


def _feeds(model: onnx.ModelProto, job: Job, profile: ShapeProfile) -> List[Feed]:
    """One at the shapes that are timed, and one each at the smallest and the largest."""
    inputs = {one.name: one.type.tensor_type for one in true_inputs(model.graph)}
    kinds = {name: helper.tensor_dtype_to_np_dtype(one.elem_type) for name, one in inputs.items()}
    fixed = {name: [size.dim_value for size in one.shape.dim] for name, one in inputs.items()}
    holders = {one.name for one in profile.ranges if one.holds_shape}
    choices: List[Dict[str, shapes.Shape]] = []
    for end in ("best", "low", "high"):
        choice = {**fixed, **{one.name: getattr(one, end) for one in profile.ranges}}
        choices += [] if choice in choices else [choice]
    data = {
        name: (shape, arrays.name_of(kinds[name]))
        for name, shape in choices[0].items()
        if name not in holders
    }
    sample = (profile.samples or samples.random(data, job.random_inputs))[-1]
    feeds = []
    for choice in choices:
        feed = samples.resized(sample, {name: choice[name] for name in data})
        feed.update({name: numpy.reshape(choice[name], fixed[name]) for name in holders})
        feeds.append({name: numpy.asarray(values, kinds[name]) for name, values in feed.items()})
    return feeds


def _agree(own: Any, true: Any, rounds: bool) -> bool:
    if own.shape != true.shape:
        return False
    known = numpy.isfinite(true)
    figures = comparison.compare(own[known], true[known])
    if figures.error is None:
        return False
    if rounds and figures.cosine is not None:
        return figures.cosine >= _LEAST_COSINE_WITH_ROUNDING
    return figures.error <= _LARGEST_ERROR


def check(before: str, after: str, job: Job, profile: ShapeProfile, events: Events) -> None:
    events.stage("Checking the rewritten model on the CPU")
    original = _load(before)
    feeds, rounds = _feeds(original, job, profile), _rounds(original)
    try:
        program = Program(original, os.path.dirname(before))
        expected = [program.run(feed) for feed in feeds]
    except CannotRunError as fault:  # as with a plugin
        events.warn(
            f"ONNX Runtime cannot run the model, so its rewrite was checked only as an engine: {fault}"
        )
        return
    events.alive()
    try:
        program = Program(_load(after), os.path.dirname(after))
        found = [program.run(feed) for feed in feeds]
    except CannotRunError as fault:
        raise RefusedError(f"the rewritten model does not run, so it was not built ({fault})") from fault
    for feed, owns, trues in zip(feeds, found, expected):
        for output, own, true in zip(original.graph.output, owns, trues):
            if not _agree(own, true, rounds):
                sizes = ", ".join(f"{name}:{shapes.spell(values.shape)}" for name, values in feed.items())
                raise RefusedError(f"the rewrite changes '{output.name}' at {sizes}, so it was not built")
