"""The optimisation profile: the shapes that an engine is built for."""

from typing import Any, List, NamedTuple

from . import shapes
from .errors import RefusedError
from .events import Events
from .job import Job
from .script import Recorded
from .shapes import Shape


class ShapeRange(NamedTuple):
    name: str
    holds_shape: bool  # the three are then its values
    low: Shape
    best: Shape
    high: Shape


class ShapeProfile(NamedTuple):
    recorded: Recorded
    ranges: List[ShapeRange]  # of the inputs that have a free size, or hold a shape
    samples: Any  # the user's Feeds, or None


def add(builder: Recorded, network: Recorded, config: Recorded, job: Job, events: Events) -> ShapeProfile:
    """Fixed inputs get a profile too: without one, TensorRT 8 cannot run a shape that depends on the data."""
    inputs = [network.plain.get_input(index) for index in range(network.plain.num_inputs)]
    shapes.check_names(job, [tensor.name for tensor in inputs])
    feeds = None
    if job.has_inputs:
        from . import samples

        declared_shapes = {tensor.name: list(tensor.shape) for tensor in inputs}
        job, feeds = samples.settle(job, declared_shapes, [one.name for one in inputs if one.is_shape_tensor])
    profile = builder.script.assign("profile", builder.create_optimization_profile)
    missing, ranges = [], []
    for index, tensor in enumerate(inputs):
        name, declared = tensor.name, list(tensor.shape)
        if tensor.is_shape_tensor:
            if name not in job.shapes:
                raise RefusedError(
                    f"the values of input '{name}' decide shapes inside the model: give them as"
                    f" {shapes.flag(name, [-1] * max(shapes.count(declared), 1))}"
                )
            values = job.shapes[name]
            low, high = shapes.bounds(job, name, [-1] * len(values), values)
            profile.set_shape_input(name, low, values, high)
            ranges.append(ShapeRange(name, True, low, values, high))
            continue
        if job.deepstream and declared and name not in job.shapes:
            declared[0] = -1
            network.script.refer(tensor, f"network.get_input({index})").shape = declared
        shape = shapes.requested(job, name, declared, index == 0)
        if shape and shape[0] < 0:
            shape[0] = 1
            events.warn(f"Input '{name}' was built for a batch of 1; --shapes sets another.")
        if any(size < 0 for size in shape):
            missing.append(shapes.flag(name, shape))
        elif shape:
            # As DeepStream builds, so that the engine can also take a batch that is not full. The DLA
            # takes only one shape.
            is_batched = job.batch and declared[0] < 0 and name not in job.shapes and job.dla_core is None
            low, high = shapes.bounds(job, name, declared, shape)
            low = [1, *low[1:]] if is_batched and name not in job.min_shapes else low
            profile.set_shape(name, low, shape, high)
            ranges += [ShapeRange(name, False, low, shape, high)] if min(declared) < 0 else []
    if missing:
        raise RefusedError(
            "the model leaves input sizes free, and the times depend on them. Replace each ? in: "
            + " ".join(missing)
        )
    config.add_optimization_profile(profile)
    return ShapeProfile(profile, ranges, feeds)
