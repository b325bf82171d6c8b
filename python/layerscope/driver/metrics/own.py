"""The user's own metric: a function that scores one sample."""

import copy
from typing import Any, Tuple

import numpy

from ..array_files import Feed
from ..user_code import UserFunction
from .metric import Metric, score


def _as_ratio(result: Any) -> Tuple[float, float]:
    values = numpy.asarray(result, "f8").ravel()
    if len(values) not in (1, 2) or not numpy.isfinite(values).all() or values[1:].min(initial=0) < 0:
        raise TypeError(f"it must return a number, or a pair (score, out of), and gave {result!r:.60}")
    return values[0], values[1] if len(values) == 2 else 1


class OwnMetric(Metric):
    def __init__(self, text: str, first: Feed) -> None:
        super().__init__()
        self._function = UserFunction(text)
        self.outputs, self.reading = list(first), ""

    def add(self, own: Feed, true: Feed, label: Any) -> None:
        (points, total), (reference, reference_total) = (self._call(one, true, label) for one in (own, true))
        if total or reference_total:
            self._scores.append(score(points, reference, total, reference_total))

    def _call(self, outputs: Feed, true: Feed, label: Any) -> Tuple[float, float]:
        # It may change its arguments, as decoders often do.
        arguments = map(copy.deepcopy, [outputs, true] if label is None else [outputs, true, label])
        result = self._function("on a sample", *arguments)
        points, total = self._function.call_guarded("on a sample", _as_ratio, result)
        return points, total
