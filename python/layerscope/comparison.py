"""`diff` and what it returns."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Union

from layerscope import _core
from layerscope.profile import FilePath, Profile, load
from layerscope.records import Record, data_frame
from layerscope.snapshot import Snapshot

if TYPE_CHECKING:
    import pandas

Run = Union[Profile, FilePath, "Sequence[FilePath]"]
_TOP = 15


class Change(Record):
    """Layers of one run and those of the other that do the same work."""

    _shown = ("name", "delta_ms", "cause")
    name: str
    before: list[str]
    after: list[str]
    before_ms: float
    after_ms: float
    delta_ms: float
    cause: str


class Gate(Record):
    """The time that `tripped` is about: the GPU latency where both runs have it, else the layer sum."""

    _shown = ("measure", "delta_ms", "tripped")
    measure: str | None
    before_ms: float | None
    after_ms: float | None
    delta_ms: float | None
    ratio_interval: list[float] | None
    tripped: bool


class Diff:
    """What changed from the first run to the last.

    `delta_ms` is the change in the layer sum, which the groups' deltas add up to; without layer times it
    is the gate's. `gate.delta_ms` is always the change that `tripped` judges.
    """

    def __init__(self, native: _core.Diff) -> None:
        self._native = native
        members = self.to_dict()
        self.before_ms: float | None = members["before_ms"]
        self.after_ms: float | None = members["after_ms"]
        self.delta_ms: float | None = members["delta_ms"]
        self.groups = [Change(group) for group in members["groups"]]
        self.kernel_groups = [Change(group) for group in members["kernel_groups"]]
        self.stages: list[dict[str, Any]] = members["stages"]
        self.quantization_losses: list[dict[str, Any]] = members["quantization_losses"]
        self.gate = Gate(members["gate"])
        self.tripped: bool = members["gate"]["tripped"]
        self.warnings: list[str] = members["warnings"]

    def __reduce__(self) -> tuple[Any, ...]:
        views = [(view, top) for view in ("text", "markdown") for top in (0, _TOP)]
        return Diff, (Snapshot(self._native, [("json",), *views]),)

    def to_dict(self) -> dict[str, Any]:
        """The same as `layerscope diff --json`."""
        members: dict[str, Any] = json.loads(self._native.json())
        return members

    def to_pandas(self) -> pandas.DataFrame:
        return data_frame(self.groups)

    def to_markdown(self, top: int = _TOP) -> str:
        """For a pull request. A `top` of 0 lists every change."""
        return self._native.markdown(top)

    def to_text(self, top: int = _TOP) -> str:
        return self._native.text(top)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        if self.before_ms is None or self.after_ms is None:
            return "<layerscope.Diff: no times>"
        return f"<layerscope.Diff: {self.before_ms:.4g} ms to {self.after_ms:.4g} ms>"


def _profile_of(run: Run) -> Profile:
    if isinstance(run, Profile):
        return run
    return load(run) if isinstance(run, (str, bytes, os.PathLike)) else load(*run)


def diff(
    before: Run, after: Run, *later: Run, fail_above: float | None = None, allow_unlike: bool = False
) -> Diff:
    """Compares runs, each a profile, a file, a folder or a list of one run's files.

    With `fail_above`, `tripped` says whether the last is more than that percentage slower than the first.
    Runs that failed, are cut short, or differ in GPU or batch then raise, unless `allow_unlike` is set.
    """
    if fail_above is not None and not fail_above >= 0:
        raise _core.Error(f"fail_above is a percentage, 0 or more, not {fail_above}.")
    profiles = [_profile_of(run) for run in (before, after, *later)]
    return Diff(_core.diff([profile._live() for profile in profiles], fail_above, allow_unlike))
