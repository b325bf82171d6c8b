"""How far an engine's outputs are from a reference. src/measure/trial/ judges the figures."""

from typing import NamedTuple, Optional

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


class Tally:
    """One output's errors, an inference at a time."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._nonfinite = self._reference_nonfinite = 0
        self._same_shape = self._is_float = True
        self._largest, self._errors, self._cosines = [0.0], [0.0], [1.0]

    def add(self, output: Array, reference: Array, is_judged: bool = True) -> None:
        """NaN and shapes count even in an inference that is not judged."""
        self._nonfinite += int((~numpy.isfinite(output)).sum())
        self._reference_nonfinite += int((~numpy.isfinite(reference)).sum())
        self._same_shape = self._same_shape and output.shape == reference.shape
        self._is_float = output.dtype.kind == "f"
        if not (is_judged and output.size and self._has_errors()):
            return
        own, true = output.astype(numpy.float64).ravel(), reference.astype(numpy.float64).ravel()
        self._largest.append(numpy.abs(own - true).max())
        # Labels and indices are right or wrong, however near.
        self._errors.append(_relative_error(own, true) if self._is_float else (own != true).mean())
        norms = numpy.linalg.norm(own) * numpy.linalg.norm(true)
        self._cosines.append(own @ true / norms if norms else float((own == true).all()))

    def _has_errors(self) -> bool:
        return self._same_shape and not self._nonfinite and not self._reference_nonfinite

    def result(self) -> OutputError:
        figures = OutputError(self._name, self._nonfinite, self._reference_nonfinite, self._same_shape)
        if not self._has_errors():
            return figures
        return figures._replace(
            max_abs=_finite(max(self._largest)),
            error=_finite(max(self._errors)),
            cosine=float(min(self._cosines)) if self._is_float else None,
        )


def compare(output: Array, reference: Array) -> OutputError:
    tally = Tally("")
    tally.add(output, reference)
    return tally.result()
