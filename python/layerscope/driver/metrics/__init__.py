"""Scores an engine by the user's task. src/model/tuning.cpp judges the figures."""

from typing import Any, Callable, Dict, List, NamedTuple, Optional, Set

import numpy

from .. import labels, samples
from ..array_files import Feed
from ..errors import RefusedError
from ..events import Events
from ..job import MetricChoice
from ..shapes import Shape
from . import drop
from .boxes import Boxes
from .masks import Masks
from .metric import Metric
from .neighbours import Neighbours
from .own import OwnMetric
from .top1 import Top1

# src/measure/trial/metric_choice.cpp knows their names.
_BUILT_IN: Dict[str, Callable[[Feed], Metric]] = {
    "top1": Top1,
    "accuracy": Top1,
    "boxes": Boxes,
    "masks": Masks,
    "neighbours": Neighbours,
}


class MetricResult(NamedTuple):
    outputs: List[str]
    reading: str
    samples: int = 0  # that tell anything; with none, the figures are None
    reference: Optional[float] = None
    value: Optional[float] = None
    drop: Optional[float] = None
    drop_interval: Optional[List[float]] = None


class Scorer:
    """It is given every batch in order. An item counts once, however often it comes."""

    def __init__(self, choice: MetricChoice, feeds: samples.Feeds, outputs: Dict[str, Shape]) -> None:
        self._choice = choice
        self._with_rows = {name for name, shape in outputs.items() if shape[:1] == [feeds.batch]}
        self._varying = {name for name, shape in outputs.items() if min(shape, default=0) < 0}
        # Where no output has a row for each, the first axis of the inputs is no batch.
        self._batch, self._items = (feeds.batch, feeds.items) if self._with_rows else (1, len(feeds))
        files = feeds.item_files[:: feeds.batch // self._batch]
        self._labels = labels.for_samples(choice.labels, self._items, files) if choice.labels else []
        self._metric: Optional[Metric] = None
        self._seen: Set[bytes] = set()
        self._is_spoilt = False

    def add(self, at: int, inputs: Feed, own: Feed, true: Feed, counts: bool) -> None:
        metric = self._metric = self._metric or self._choose(true)
        # These fail the check in any case, and would only raise errors in a metric.
        self._is_spoilt = self._is_spoilt or not all(
            (name in self._varying or own[name].shape == true[name].shape)
            and numpy.isfinite(own[name]).all()
            and numpy.isfinite(true[name]).all()
            for name in metric.outputs
        )
        for row, item in enumerate(range(at * self._batch, min(self._items, (at + 1) * self._batch))):
            digest = samples.digest(
                {name: one[row] if one.shape[:1] == (self._batch,) else one for name, one in inputs.items()}
            )
            if counts and digest not in self._seen and not self._is_spoilt:
                label: Any = self._labels[item] if self._labels else None
                metric.add(self._item(own, row), self._item(true, row), label)
            self._seen.add(digest)

    def _item(self, outputs: Feed, row: int) -> Feed:
        return {name: one[row, ...] if name in self._with_rows else one for name, one in outputs.items()}

    def _choose(self, true: Feed) -> Metric:
        name, wanted = self._choice.name, self._choice.outputs
        for output in wanted:
            if output not in true:
                raise RefusedError(f"--metric names '{output}', but the outputs are: " + ", ".join(true))
        first = self._item({output: true[output] for output in wanted or true}, 0)
        metric = _BUILT_IN[name](first) if name in _BUILT_IN else OwnMetric(name, first)
        for output in metric.outputs:
            if self._batch > 1 and output not in self._with_rows:
                raise RefusedError(
                    f"output '{output}' has no row for each of a batch's {self._batch} samples, so the metric"
                    " cannot tell them apart. Use a batch of 1"
                )
        return metric

    def reads(self, output: str) -> bool:
        return self._metric is not None and output in self._metric.outputs

    def may_change_shape(self, output: str) -> bool:
        """As when two engines find different numbers of boxes."""
        return self.reads(output) and output in self._varying

    def result(self, events: Events) -> MetricResult:
        assert self._metric is not None
        about = MetricResult(self._metric.outputs, self._metric.reading)
        scores = [] if self._is_spoilt else self._metric.scores()
        if self._metric.doubt:
            events.warn(self._metric.doubt)
        if not scores:
            return about
        figures = drop.measure(scores)
        if figures.reference == 0:
            raise RefusedError(
                "the reference itself scores 0, so nothing can be lost. Check the labels and the"
                " preprocessing; in a metric of your own, higher must be better"
            )
        return about._replace(samples=len(scores), **figures._asdict())
