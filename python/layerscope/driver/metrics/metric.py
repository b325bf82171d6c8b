"""What every metric has."""

from typing import Any, Callable, List

import numpy

from .. import shapes
from ..array_files import Feed
from ..arrays import Array
from ..errors import RefusedError


def score(own: Any, reference: Any, total: Any = 1, reference_total: Any = None) -> Array:
    """One sample's part in a metric: what the engine and the reference got right, and of how much.

    Each may have a value for every class. The metric is the mean over the classes of their sums' ratios.
    """
    totals = total if reference_total is None else reference_total
    return numpy.stack(numpy.broadcast_arrays(*map(numpy.atleast_1d, (own, total, reference, totals))))


class Metric:
    """It is made from the reference's outputs for one sample, which have no axis for the batch."""

    outputs: List[str]  # those that it judges
    reading: str  # what it took them for
    doubt = ""  # about its scores, once it has given them

    def __init__(self) -> None:
        self._scores: List[Array] = []

    def add(self, own: Feed, true: Feed, label: Any) -> None:
        raise NotImplementedError

    def scores(self) -> List[Array]:
        """One for each sample that tells anything."""
        return self._scores


def misfit(outputs: Feed, wanted: str) -> RefusedError:
    found = ", ".join(f"'{name}' ({shapes.spell(values.shape)})" for name, values in outputs.items())
    return RefusedError(
        f"the metric needs {wanted}, and for each sample the model gives {found}. Write your own, and give it"
        " as --metric FILE.py:FUNCTION"
    )


def first_output(outputs: Feed, wanted: str, *tests: Callable[[Array], bool]) -> str:
    """The first that passes the first of the tests that any passes."""
    for test in tests:
        for name, values in outputs.items():
            if test(values):
                return name
    raise misfit(outputs, wanted)


def are_probabilities(values: Array) -> bool:
    return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)


class Classes:
    """Reads classes from scores along an axis, from one score for yes or no, or from integers as they are."""

    def __init__(self, first: Array, axis: int) -> None:
        self._axis = axis
        self.count = 0 if first.dtype.kind != "f" else first.shape[axis] if first.ndim else 1
        self._threshold = 0.5 if are_probabilities(first) else 0.0

    def see(self, true: Array) -> None:
        """One logit can look like a probability, but many cannot."""
        if self.count == 1 and not are_probabilities(true):
            self._threshold = 0.0

    def __call__(self, values: Array) -> Array:
        if self.count == 0:
            return values.astype(numpy.int64)
        if self.count == 1:
            return (values > self._threshold).astype(numpy.int64)
        return values.argmax(self._axis)
