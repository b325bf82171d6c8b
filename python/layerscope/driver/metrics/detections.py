"""Reads boxes from the outputs of the common detectors. Their layout is told from the reference's values."""

from typing import Callable, List, NamedTuple, Tuple

import numpy

from ..array_files import Feed
from ..arrays import Array
from .metric import are_probabilities, misfit

_WANTED = "boxes with their scores, as YOLO, DETR or NMS give them"


class Detections(NamedTuple):
    corners: Array  # left, top, right and bottom
    scores: Array
    classes: Array


class Layout(NamedTuple):
    outputs: List[str]
    reading: str
    read: Callable[[Feed], Detections]


def _corners_reader(first: Array) -> Callable[[Array], Array]:
    """Boxes are two corners, or else a centre and a size."""
    if (first[:, 2:] >= first[:, :2]).all():
        return lambda boxes: boxes
    return lambda boxes: numpy.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def _best(scores: Array) -> Tuple[Array, Array]:
    return scores.max(1), scores.argmax(1)


def _one_table(name: str, first: Array) -> Layout:
    """Four numbers of a box, and then its scores. Masks' weights or keypoints may follow those."""
    is_final = first.shape[1] >= 6 and (first[:, 5] == first[:, 5].round()).all() and (first[:, 4] <= 1).all()
    is_turned = not is_final and first.shape[0] < first.shape[1] and are_probabilities(first[4:5])

    def rows_of(values: Array) -> Array:
        return (values.T if is_turned else values).astype("f4")

    rows = rows_of(first)
    end = 4
    while end < rows.shape[1] and are_probabilities(rows[:, end]):
        end += 1
    if end == 4:
        raise misfit({name: first}, _WANTED)
    # Where objectness rules the empty places out, their best class is still a likely one.
    has_objectness = (
        not is_final
        and end > 5
        and numpy.median(rows[:, 5:end].max(1)) > max(0.1, 10 * numpy.median(rows[:, 4]))
    )
    corners = _corners_reader(rows[:, :4])

    def read(feed: Feed) -> Detections:
        own = rows_of(feed[name])
        if is_final:
            return Detections(corners(own[:, :4]), own[:, 4], own[:, 5].round())
        scores = own[:, 5:end] * own[:, 4:5] if has_objectness else own[:, 4:end]
        return Detections(corners(own[:, :4]), *_best(scores))

    rest = f"objectness and {end - 5} classes" if has_objectness else f"scores of {end - 4} classes"
    return Layout([name], "boxes with " + ("a score and a class" if is_final else rest), read)


def _beside_scores(boxes: str, scores: str, first: Feed) -> Layout:
    values, corners = first[scores], _corners_reader(first[boxes].reshape(-1, 4))
    is_logits = not are_probabilities(values)
    # DETR's last class is "no object", which most of its queries find.
    has_background = is_logits and (values.argmax(1) == values.shape[1] - 1).mean() > 0.5

    def read(feed: Feed) -> Detections:
        own = feed[scores].astype("f8")
        if has_background:
            own = numpy.exp(own - own.max(1, keepdims=True))
            own = (own / own.sum(1, keepdims=True))[:, :-1]
        elif is_logits:
            own = (1 + numpy.tanh(own / 2)) / 2
        return Detections(corners(feed[boxes].reshape(-1, 4).astype("f4")), *_best(own))

    kind = "logits" if is_logits else "scores"
    return Layout([boxes, scores], f"boxes and {kind} of {values.shape[1] - has_background} classes", read)


def _after_nms(boxes: str, scores: str, first: Feed) -> Layout:
    rest = [name for name in first if name not in (boxes, scores)]
    classes = [name for name in rest if first[name].shape == first[scores].shape][:1]
    counts = [name for name in rest if first[name].size == 1 and first[name].dtype.kind != "f"][:1]
    corners = _corners_reader(first[boxes].reshape(-1, 4))

    def read(feed: Feed) -> Detections:
        own = feed[scores][: max(0, int(feed[counts[0]].item())) if counts else None]
        kinds = feed[classes[0]] if classes else numpy.zeros(len(own))
        return Detections(
            corners(feed[boxes].reshape(-1, 4)[: len(own)].astype("f4")), own, kinds[: len(own)]
        )

    return Layout([boxes, scores, *classes, *counts], "boxes with a score each", read)


def layout_of(first: Feed) -> Layout:
    floats = {name: values for name, values in first.items() if values.dtype.kind == "f"}
    for boxes, values in floats.items():
        if values.ndim < 2 or values.shape[-1] != 4 or values.size != 4 * len(values):
            continue
        beside = [name for name in floats if name != boxes and floats[name].shape[:1] == values.shape[:1]]
        single = [name for name in beside if floats[name].ndim == 1 and are_probabilities(floats[name])]
        if single:  # classes may be floats too, but are whole
            scores = max(single, key=lambda name: (floats[name] != floats[name].round()).any())
            return _after_nms(boxes, scores, first)
        for scores in beside:
            if floats[scores].ndim == 2:
                return _beside_scores(boxes, scores, first)
    for name, values in floats.items():
        if values.ndim == 2 and values.shape[1] > (4 if values.size else 5):
            return _one_table(name, values)
    raise misfit(first, _WANTED)
