"""How much of a metric an engine loses, and how well the samples tell."""

from typing import List, NamedTuple, Tuple

import numpy

from ..arrays import Array

_DRAWS, _TAIL = 4000, 2.5  # for an interval of 95%
_VALUES_AT_ONCE = 1 << 20


class Drop(NamedTuple):
    reference: float
    value: float
    drop: float  # in percent of the reference's
    drop_interval: List[float]


def _values(sums: Array) -> Tuple[Array, Array]:
    """The reference's and the engine's, from sums of scores."""
    ratios = sums[..., ::2, :] / numpy.maximum(sums[..., 1::2, :], numpy.finfo("f8").tiny)
    return ratios[..., 1, :].mean(-1), ratios[..., 0, :].mean(-1)


def _percent(reference: Array, value: Array) -> Array:
    return 100 * (reference - value) / numpy.maximum(numpy.abs(reference), 1e-100)


def _resampled_sums(scores: Array, generator: "numpy.random.RandomState") -> Array:
    """Each draw gives every sample a random weight. Equal samples share one, which saves most of the work."""
    kinds, counts = numpy.unique(scores.reshape(len(scores), -1), axis=0, return_counts=True)
    sums = numpy.zeros((_DRAWS, kinds.shape[1]))
    step = _VALUES_AT_ONCE // _DRAWS
    for at in range(0, len(kinds), step):
        part = kinds[at : at + step]
        sums += generator.standard_gamma(counts[at : at + step], (_DRAWS, len(part))) @ part
    return sums.reshape(_DRAWS, *scores.shape[1:])


def measure(rows: List[Array]) -> Drop:
    """The interval is a Bayesian bootstrap's, with one more sample that is as bad, or as good, as can be.

    Without that one, ten samples that agree would prove that all do. For scores of 0 or 1 it gives the exact
    interval of Clopper and Pearson.
    """
    scores = numpy.stack(rows).astype("f8")
    reference, value = _values(scores.sum(0))
    generator = numpy.random.RandomState(0)
    sums = _resampled_sums(scores, generator)

    total = scores[:, 3].mean(0)
    points, totals = scores[:, ::2], scores[:, 1::2]
    ratios = points[totals > 0] / totals[totals > 0]
    references = scores[:, 2][scores[:, 3] > 0] / scores[:, 3][scores[:, 3] > 0]
    best = ratios.max(initial=0)
    worst = min(ratios.min(initial=0), 0)
    extremes = [(best, references.min(initial=best)), (worst, best)]
    ends = []
    for (own, true), percentile in zip(extremes, (_TAIL, 100 - _TAIL)):
        extra = generator.standard_exponential((_DRAWS, 1, 1)) * [own * total, total, true * total, total]
        ends.append(float(numpy.percentile(_percent(*_values(sums + extra)), percentile)))
    drop = float(_percent(reference, value))
    return Drop(float(reference), float(value), drop, [min(ends[0], drop), max(ends[1], drop)])
