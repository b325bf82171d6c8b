"""The share of the boxes, after NMS, that both the engine and the reference find."""

from typing import Any, List

import numpy

from ..array_files import Feed
from ..arrays import Array
from .detections import Detections, layout_of
from .metric import Metric, score

# A box counts from the first score. Its partner needs only the second, so that a tie is no loss.
_CONFIDENT, _POSSIBLE = 0.25, 0.125
_SAME_OBJECT = 0.5  # the intersection over the union, for NMS and for partners
_MOST_CANDIDATES = 1000


def _are_same(these: Detections, those: Detections) -> Array:
    """For each pair."""
    a, b = these.corners[:, None], those.corners[None]
    both = (numpy.minimum(a[..., 2:], b[..., 2:]) - numpy.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    either = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - both
    return (both >= _SAME_OBJECT * either) & (these.classes[:, None] == those.classes[None])


def _after_nms(found: Detections) -> Detections:
    order = numpy.argsort(-found.scores, kind="mergesort")[:_MOST_CANDIDATES]
    found = Detections(*(part[order[found.scores[order] >= _POSSIBLE]] for part in found))
    same = _are_same(found, found)
    kept: List[int] = []
    for at in range(len(same)):
        if not same[at, kept].any():
            kept.append(at)
    return Detections(*(part[kept] for part in found))


class Boxes(Metric):
    def __init__(self, first: Feed) -> None:
        super().__init__()
        self.outputs, self.reading, self._read = layout_of(first)

    def add(self, own: Feed, true: Feed, label: Any) -> None:
        found, reference = _after_nms(self._read(own)), _after_nms(self._read(true))
        same = _are_same(found, reference)
        has_partner = numpy.concatenate(
            [same.any(1)[found.scores >= _CONFIDENT], same.any(0)[reference.scores >= _CONFIDENT]]
        )
        if has_partner.size:  # an empty image says nothing of the boxes
            self._scores.append(score(has_partner.sum(), has_partner.size, has_partner.size))
