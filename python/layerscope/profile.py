"""`load` and the profile that it returns."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Callable, Union

from layerscope import _core
from layerscope.records import Finding, Group, Layer, Load, Stage, data_frame, finest_rows, with_plain_columns
from layerscope.snapshot import Call, Snapshot

if TYPE_CHECKING:
    import pandas

FilePath = Union[str, "os.PathLike[str]"]


def require_at_least(least: float, **numbers: float | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < least:
            raise _core.Error(f"{name} must be {least} or more, not {number}.")


def _grouping(by: str | None, depth: int | None, fold: bool) -> tuple[str, int]:
    require_at_least(1, depth=depth)
    if fold and by not in (None, "module"):
        raise _core.Error('fold goes with by="module".')
    return ("module", depth or 0) if fold else (by or "", depth or 1)


class Profile:
    """One run, explained: what `layerscope show` knows. Made by `layerscope.load`."""

    def __init__(self, native: _core.Profile, reopen: Callable[[], _core.Profile] | None = None) -> None:
        self._native = native
        self._reopen = reopen

    def __reduce__(self) -> tuple[Any, ...]:
        calls: list[Call] = [
            ("summary",),
            ("modules", False),
            ("modules", True),
            ("json", "", 1, None, False),
            ("text", "", 1, None, False, False, False),
            ("text", "", 1, None, False, True, False),
        ]
        calls += [
            ("groups", by, 1, None, False)
            for by in ("source", "module", "type", "precision", "tactic", "kernel", "stage")
        ]
        return Profile, (Snapshot(self._native, calls, self._reopen), self._reopen)

    def _live(self) -> _core.Profile:
        native: _core.Profile = self._native.live() if isinstance(self._native, Snapshot) else self._native
        return native

    @cached_property
    def _members(self) -> dict[str, Any]:
        members: dict[str, Any] = json.loads(self._native.summary())
        return members

    @cached_property
    def layers(self) -> list[Layer]:
        """In execution order."""
        return [Layer(layer) for layer in self.to_dict()["layers"]]

    @cached_property
    def findings(self) -> list[Finding]:
        """The root cause first, then by the potential saving."""
        return [Finding(finding) for finding in self._members["findings"]]

    @cached_property
    def stages(self) -> list[Stage]:
        """Those of one frame of the program's loop, in order. Empty if there is only an engine."""
        return [Stage(stage) for stage in self._members["stages"]]

    @property
    def frame(self) -> dict[str, Any] | None:
        """The whole that the stages add up to, with its rate."""
        return dict(self._members["frame"]) if self.stages else None

    @property
    def load(self) -> Load | None:
        """The points of a sweep, or a generating program's prefill and decoding."""
        return Load(self._members["load"]) if self._members["load"] else None

    @property
    def total_ms(self) -> float | None:
        """The sum over the layers, which is not the latency."""
        total: float | None = self._members["total_ms"]
        return total

    @property
    def iterations(self) -> int | None:
        count: int | None = self._members["iterations"]
        return count

    @property
    def latency(self) -> dict[str, Any]:
        return dict(self._members["latency"])

    @property
    def warnings(self) -> list[str]:
        """Whatever was skipped, repaired or assumed."""
        return list(self._members["warnings"])

    def groups(self, by: str | None, depth: int | None = None, *, fold: bool = False) -> list[Group]:
        """The layers' times added up by source, module, type, precision, tactic, kernel or stage."""
        return [
            Group(group)
            for group in json.loads(self._native.groups(*_grouping(by, depth, fold), None, fold))["groups"]
        ]

    def to_dict(
        self, by: str | None = None, depth: int | None = None, *, fold: bool = False
    ) -> dict[str, Any]:
        """The same as `layerscope show --json`."""
        members: dict[str, Any] = json.loads(self._native.json(*_grouping(by, depth, fold), None, fold))
        return members

    def to_pandas(
        self, by: str | None = None, depth: int | None = None, *, fold: bool = False, steps: bool = False
    ) -> pandas.DataFrame:
        """A row for each layer or, with `by`, for each group or stage. An unknown time is NaN.

        A compiled region is one row. With `steps`, each of its kernels is a row in its place, with the
        region's `id` and its own `step`.
        """
        if self.stages and (by == "stage" or not (by or fold or self.layers)):
            return data_frame(self.stages)
        if by or fold:
            return data_frame(self.groups(by, depth, fold=fold))
        rows = [row for layer in self.layers for row in (finest_rows(layer) if steps else [layer])]
        return data_frame(list(map(with_plain_columns, rows, self._native.modules(steps))))

    def to_text(
        self,
        by: str | None = None,
        depth: int | None = None,
        top: int | None = None,
        *,
        fold: bool = False,
        all: bool = False,
        markdown: bool = False,
    ) -> str:
        """What `layerscope show` prints: one screen, or with `all` everything. A `top` of 0 is every row."""
        require_at_least(0, top=top)
        return self._native.text(*_grouping(by, depth, fold), top, fold, all, markdown)

    def to_csv(
        self, by: str | None = None, depth: int | None = None, *, fold: bool = False, steps: bool = False
    ) -> str:
        """The same as `layerscope show --csv`, and `--steps`."""
        return self._native.csv(*_grouping(by, depth, fold), fold, steps)

    def export(self, to: str, path: FilePath) -> list[str]:
        """As `layerscope export`, to perfetto, trex, dot or svg. Gives its warnings."""
        return self._native.export(to, os.fsencode(path))

    def to_html(self, baseline: Profile | None = None) -> str:
        """The page that `layerscope report` writes."""
        return self._native.html(baseline._live() if baseline else None)

    def save_html(self, path: FilePath, baseline: Profile | None = None) -> None:
        self._native.save_html(os.fsencode(path), baseline._live() if baseline else None)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        page = html.escape(self.to_html())
        return (
            f'<iframe title="Layerscope report" sandbox="allow-scripts" srcdoc="{page}"'
            ' style="width:100%;height:760px;border:0"></iframe>'
        )

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<layerscope.Profile: {self._members['layer_count']} layers, total_ms={self.total_ms}>"


def _open(*arguments: Any) -> _core.Profile:
    return _core.load(*arguments)


def load(
    *files: FilePath | bytes,
    run: int | None = None,
    profile: int | None = None,
    engine: int | None = None,
    phase: str | None = None,
    gpu: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    shape_id: int | None = None,
    p99: float | None = None,
) -> Profile:
    """Reads the files of one run, in any order: paths of files or folders, or a file's content as bytes.

    The keywords are the flags of `layerscope show`. Bad input raises `layerscope.Error`.
    """
    if not files:
        raise _core.Error("no file was given. Name a log, a profile, a trace or a folder.")
    require_at_least(1, run=run)
    require_at_least(0, profile=profile, engine=engine, shape_id=shape_id, p99=p99)
    paths = [os.fsencode(file) for file in files if not isinstance(file, bytes)]
    contents = [file for file in files if isinstance(file, bytes)]
    sizes = [f"{name}:{'x'.join(map(str, shape))}" for name, shape in (shapes or {}).items()]
    arguments = (paths, contents, run, profile, engine, phase or "", gpu or "", sizes, shape_id, p99)
    reopen = partial(_open, *arguments)
    return Profile(reopen(), reopen)
