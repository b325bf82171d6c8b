"""The mean over the classes of the masks' intersection over their union."""

from typing import Any, List

import numpy

from ..array_files import Feed
from ..arrays import Array
from .metric import Classes, Metric, first_output, misfit, score

_MOST_CLASSES = 4096
_FEWEST_PIXELS = 100  # over all the samples; a stray pixel would otherwise weigh as much as a whole class


class Masks(Metric):
    def __init__(self, first: Feed) -> None:
        super().__init__()
        name = first_output(first, "a mask", lambda values: values.squeeze().ndim >= 2)
        self.outputs = [name]
        self._is_flat = first[name].squeeze().ndim == 2 and first[name].dtype.kind == "f"
        values = self._with_classes(first[name])
        # The two sides of a mask are more alike than either is like the number of classes.
        sizes = numpy.log(values.shape)
        is_last = (
            values.ndim > 2 and len(values) > 1 and abs(sizes[0] - sizes[1]) < abs(sizes[-1] - sizes[-2])
        )
        is_last = is_last and values.shape[-1] < values.shape[0]
        self._classes = Classes(values, -1 if is_last else 0)
        self.reading = {0: "a class for each pixel", 1: "one score for each pixel"}.get(
            self._classes.count, f"scores of {self._classes.count} classes for each pixel"
        )

    def _with_classes(self, values: Array) -> Array:
        return values.squeeze()[None] if self._is_flat else values.squeeze()

    def add(self, own: Feed, true: Feed, label: Any) -> None:
        scores = [self._with_classes(feed[self.outputs[0]]) for feed in (own, true)]
        self._classes.see(scores[1])
        chosen, reference = (self._classes(one).ravel().clip(-1, _MOST_CLASSES) + 1 for one in scores)
        if reference.max() > _MOST_CLASSES:
            raise misfit(true, f"a mask of under {_MOST_CLASSES} classes")
        count = int(max(chosen.max(), reference.max())) + 1
        both, own_area, area = (
            numpy.bincount(one, minlength=count) for one in (chosen[chosen == reference], chosen, reference)
        )
        self._scores.append(score(both, area, own_area + area - both, area))

    def scores(self) -> List[Array]:
        count = max((one.shape[1] for one in self._scores), default=0)
        padded = [numpy.pad(one, ((0, 0), (0, count - one.shape[1])), "constant") for one in self._scores]
        unions = sum((one[1] for one in padded), numpy.zeros(count))
        is_kept = unions >= _FEWEST_PIXELS
        if is_kept.sum() < 2:  # masks that are all background agree whatever the engine does
            return []
        # A class that only the engine finds counts against it, and not against the reference.
        is_invented = sum(one[3] for one in padded) == 0
        for one in padded:
            one[2:, is_invented] = one[1, is_invented]
        return [one[:, is_kept] for one in padded]
