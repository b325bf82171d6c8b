"""Decides the shape of each input, from the flags and from what the model leaves free."""

import functools
import operator
import shlex
from typing import List, Optional, Sequence, Tuple

from .errors import RefusedError
from .job import Job

Shape = List[int]


def spell(shape: Sequence[int]) -> str:
    return "x".join("?" if size < 0 else str(size) for size in shape) or "scalar"


def count(shape: Sequence[int]) -> int:
    return functools.reduce(operator.mul, shape, 1)


def fits(shape: Sequence[int], wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(size < 0 or size == own for own, size in zip(shape, wanted))


def flag(name: str, shape: Sequence[int]) -> str:
    return "--shapes " + shlex.quote(f"{name}:{spell(shape)}")


def check_names(job: Job, inputs: List[str]) -> None:
    for option, named in (("--", job.shapes), ("--min-", job.min_shapes), ("--max-", job.max_shapes)):
        for name in named:
            if name not in inputs:
                raise RefusedError(
                    "{}shapes names '{}', but the model's inputs are: {}".format(
                        option, name, ", ".join(inputs)
                    )
                )


def bounds(job: Job, name: str, declared: Shape, shape: Shape) -> Tuple[Shape, Shape]:
    """The least and the most that a build allows around `shape`."""
    low, high = job.min_shapes.get(name, shape), job.max_shapes.get(name, shape)
    in_order = len(low) == len(high) == len(shape) and all(a <= b <= c for a, b, c in zip(low, shape, high))
    if not in_order or any(size >= 0 and a != c for size, a, c in zip(declared, low, high)):
        raise RefusedError(
            f"input '{name}' ({spell(declared)}) cannot range from {spell(low)} over {spell(shape)} to"
            f" {spell(high)}. Keep --min-shapes, --shapes and --max-shapes in order, and vary only a ?"
        )
    return low, high


def requested(job: Job, name: str, declared: Shape, is_first: bool) -> Shape:
    """`declared` with all that the job says filled in. Negative sizes are still free."""
    shape: Optional[Shape] = job.shapes.get(name)
    if shape is not None:
        if len(shape) != len(declared) or any(0 <= d != s for d, s in zip(declared, shape)):
            raise RefusedError(
                f"input '{name}' has the shape {spell(declared)}, so it cannot be {spell(shape)}."
                " Only a dimension shown as ? can be chosen; to free another, export the model again"
            )
        return shape
    shape = declared[:]
    if shape and shape[0] < 0 and job.batch:
        shape[0] = job.batch
    if is_first and len(job.item_shape) + 1 == len(shape):
        shape[1:] = [given if size < 0 else size for size, given in zip(shape[1:], job.item_shape)]
    return shape
