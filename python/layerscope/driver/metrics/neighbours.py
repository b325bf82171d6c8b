"""Whether a search by the engine's embeddings finds the samples that the reference's find."""

from typing import Any, List

import numpy

from ..array_files import Feed
from ..arrays import Array
from .metric import Metric, first_output, score

# The nearest by the reference must be among twice as many by the engine, so that a tie is no loss.
_NEAREST, _SEARCHED = 5, 10
# Samples are searched in groups, so that time and memory grow no faster than their number.
_SMALLEST_GROUP, _GROUP = 100, 1024


def _nearest(embeddings: List[Array], count: int) -> Array:
    units = numpy.stack(embeddings)
    units /= numpy.maximum(numpy.linalg.norm(units, axis=1, keepdims=True), numpy.finfo("f4").tiny)
    cosines = units @ units.T
    numpy.fill_diagonal(cosines, -numpy.inf)
    return numpy.argsort(-cosines, axis=1, kind="mergesort")[:, :count]


class Neighbours(Metric):
    def __init__(self, first: Feed) -> None:
        super().__init__()
        name = first_output(
            {name: values for name, values in first.items() if values.dtype.kind == "f"} or first,
            "an embedding",
            lambda values: values.squeeze().ndim == 1,
            lambda values: values.squeeze().ndim == 2,
        )
        self.outputs = [name]
        self.reading = (
            "an embedding" if first[name].squeeze().ndim == 1 else "tokens, whose mean is the embedding"
        )
        self._own: List[Array] = []
        self._true: List[Array] = []

    def add(self, own: Feed, true: Feed, label: Any) -> None:
        for embeddings, feed in ((self._own, own), (self._true, true)):
            embeddings.append(numpy.atleast_2d(feed[self.outputs[0]].squeeze()).mean(0, "f8"))
        if len(self._own) == 2 * _GROUP:  # so that the last group is not small
            self._search(_GROUP)

    def _search(self, count: int) -> None:
        found, nearest = _nearest(self._own[:count], _SEARCHED), _nearest(self._true[:count], _NEAREST)
        shares = (nearest[:, :, None] == found[:, None, :]).any(2).mean(1)
        self._scores += [score(share, 1) for share in shares]
        del self._own[:count], self._true[:count]

    def scores(self) -> List[Array]:
        if len(self._own) >= _SMALLEST_GROUP:
            self._search(len(self._own))
        return self._scores
