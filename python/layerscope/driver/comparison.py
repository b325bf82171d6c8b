"""How far an engine's outputs are from a reference. src/measure/trial/ judges the figures."""

from typing import List, NamedTuple, Optional

import numpy

from .arrays import Array


class OutputError(NamedTuple):
    """The worst over the samples. What NaN, Inf or a different shape makes meaningless is None."""

    name: str
    nonfinite: int
    reference_nonfinite: int
    same_shape: bool
    max_abs: Optional[float] = None
    error: Optional[float] = None
    cosine: Optional[float] = None


def _finite(number: float) -> Optional[float]:
    return float(number) if numpy.isfinite(number) else None


def _relative_error(own: Array, true: Array) -> float:
    """Each element's error over its size plus the output's RMS, so that values near zero do not decide.

    The mean size would not do: an output that is mostly zeros has a tiny one.
    """
    difference, scale = numpy.abs(own - true), numpy.abs(true)
    scale += numpy.sqrt(numpy.square(true).mean())
    return float((difference / scale).max()) if scale.any() else float(difference.max())


def compare(
    name: str, outputs: List[Array], references: List[Array], judged: Optional[List[int]] = None
) -> OutputError:
    """Errors are taken over the samples at the places in `judged`. NaN and shapes count in all of them."""
    figures = OutputError(
        name,
        nonfinite=sum(int((~numpy.isfinite(one)).sum()) for one in outputs),
        reference_nonfinite=sum(int((~numpy.isfinite(one)).sum()) for one in references),
        same_shape=all(own.shape == true.shape for own, true in zip(outputs, references)),
    )
    if figures.nonfinite or figures.reference_nonfinite or not figures.same_shape:
        return figures
    largest, errors, cosines = [0.0], [0.0], [1.0]
    for at in range(len(outputs)) if judged is None else judged:
        output, reference = outputs[at], references[at]
        if not output.size:
            continue
        own, true = output.astype(numpy.float64).ravel(), reference.astype(numpy.float64).ravel()
        largest.append(numpy.abs(own - true).max())
        # Labels and indices are right or wrong, however near.
        errors.append(_relative_error(own, true) if output.dtype.kind == "f" else (own != true).mean())
        norms = numpy.linalg.norm(own) * numpy.linalg.norm(true)
        cosines.append(own @ true / norms if norms else float((own == true).all()))
    cosine = float(min(cosines)) if outputs[0].dtype.kind == "f" else None
    return figures._replace(max_abs=_finite(max(largest)), error=_finite(max(errors)), cosine=cosine)
