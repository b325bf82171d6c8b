"""Whether the best class is the reference's, or the label."""

from typing import Any, List, Set

import numpy

from ..array_files import Feed
from ..arrays import Array
from ..errors import RefusedError
from .metric import Classes, Metric, first_output, score


class Top1(Metric):
    """With a class for each token or frame, a sample's score is the share of them that are right."""

    def __init__(self, first: Feed) -> None:
        super().__init__()
        name = first_output(
            first,
            "a score for each class",
            lambda values: values.squeeze().ndim == 1 and values.dtype.kind == "f",
            lambda values: values.squeeze().ndim <= 2,
        )
        self.outputs = [name]
        self._chosen: Set[int] = set()  # by the reference, until there are two
        self._classes = Classes(first[name].squeeze(), -1)
        self.reading = {0: "classes", 1: "one score for yes or no"}.get(
            self._classes.count, f"scores of {self._classes.count} classes"
        )

    def add(self, own: Feed, true: Feed, label: Any) -> None:
        scores = [feed[self.outputs[0]].squeeze() for feed in (own, true)]
        self._classes.see(scores[1])
        chosen, reference = map(self._classes, scores)
        if len(self._chosen) < 2:
            self._chosen.update(numpy.ravel(reference))
        right = reference if label is None else self._as_classes(label, reference)
        counts = right >= 0  # a negative label marks padding
        if counts.any():
            self._scores.append(score((chosen == right)[counts].mean(), (reference == right)[counts].mean()))

    def scores(self) -> List[Array]:
        if len(self._chosen) == 1 and len(self._scores) > 1:
            self.doubt = "The reference gives every sample the same class. Check the preprocessing."
        return self._scores

    def _as_classes(self, label: Any, like: Array) -> Array:
        right, count = numpy.asarray(label).squeeze(), self._classes.count
        if right.dtype.kind in "fiub" and count > 1 and right.shape == (*like.shape, count):
            return right.argmax(-1)  # it is one-hot
        is_number = right.dtype.kind in "fiub" and (right == right.astype(numpy.int64)).all()
        if not is_number or right.shape != like.shape or (count and right.max() >= max(count, 2)):
            raise RefusedError(
                f"the label {str(label)[:40]!r} does not suit '{self.outputs[0]}', which has {self.reading}."
                " Give each class as its number, counted from 0"
            )
        return right
