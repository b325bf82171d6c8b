"""Read-only views of the objects in the commands' JSON."""

from __future__ import annotations

import copy
import typing
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas


class Record(typing.Mapping[str, Any]):  # that of collections.abc takes no arguments on Python 3.8
    """Every key of the JSON object is an attribute and an item: `layer.mean_ms` is `layer["mean_ms"]`."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self, members: dict[str, Any]) -> None:
        self.__dict__["_members"] = members

    def __getitem__(self, key: str) -> Any:
        return self.__dict__["_members"][key]

    def __iter__(self) -> Iterator[str]:
        members: dict[str, Any] = self.__dict__["_members"]
        return iter(members)

    def __len__(self) -> int:
        return len(self.__dict__["_members"])

    def __getattr__(self, name: str) -> Any:
        members = self.__dict__.get("_members", {})  # absent while being unpickled
        if name not in members:
            raise AttributeError(f"{type(self).__name__} has no {name!r}; it has {', '.join(members)}")
        return members[name]

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} is read-only; to_dict() gives a copy to change")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={self[key]!r}' for key in self._shown)})"

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(dict(self))


class Layer(Record):
    """One row of the engine. Times are milliseconds per inference; unknown is None."""

    _shown = ("name", "mean_ms")
    id: int
    engine: int
    name: str
    title: str
    mean_ms: float | None
    reported_ms: float | None
    basis: str | None
    share: float | None
    sources: list[str]
    role: str
    device: str
    type: str | None
    precision: str | None
    tactic: str | None


class Finding(Record):
    _shown = ("id", "severity", "at_stake_ms")
    id: str
    severity: str
    message: str
    evidence: list[str]
    fix: str
    command: str | None
    layers: list[int]
    at_stake_ms: float | None


class Group(Record):
    _shown = ("name", "mean_ms")
    name: str
    mean_ms: float | None
    basis: str | None
    layers: list[int]


class Stage(Record):
    """A part of one frame of the program's loop. Times are milliseconds per frame; unknown is None."""

    _shown = ("name", "mean_ms")
    name: str
    mean_ms: float
    cpu_ms: float | None
    gpu_ms: float | None
    wait_ms: float | None
    basis: str
    share: float | None
    engine: int | None
    place: str | None
    lane: int
    parts: list[dict[str, Any]]


class Point(Record):
    """One load or shape of a sweep. What was not varied, or is unknown, is None."""

    _shown = ("label", "throughput", "p99_ms")
    label: str
    streams: int | None
    batch: int | None
    shapes: dict[str, str] | None
    throughput: float | None
    items_per_second: float | None
    p50_ms: float | None
    p99_ms: float | None
    memory_bytes: float | None


class Load(Record):
    """A sweep. Its items are those of the JSON; as attributes, the points are `Point`s."""

    _shown = ("best", "bottleneck")
    bottleneck: str | None

    @property
    def points(self) -> list[Point]:
        return [Point(point) for point in self["points"]]

    @property
    def best(self) -> Point | None:
        """The one with the most items a second within the limit."""
        return None if self["best"] is None else Point(self["points"][self["best"]])

    def to_pandas(self) -> pandas.DataFrame:
        return data_frame(self.points)


def finest_rows(layer: Layer) -> list[Layer]:
    """Its steps, each with the layer's keys; or the layer itself."""
    whole: dict[str, Any] = {**layer, "steps": [], "step": None}
    return [Layer({**whole, **step, "step": at}) for at, step in enumerate(layer["steps"])] or [Layer(whole)]


def with_plain_columns(layer: Layer, module: str) -> Layer:
    """Adds what a table can sort and group by, from the keys that hold lists and objects."""

    def first_shape(tensors: list[dict[str, Any]]) -> str | None:
        return "x".join(map(str, tensors[0]["shape"])) if tensors and tensors[0]["shape"] else None

    spread, work = layer["spread"] or {}, layer["work"] or {}
    return Layer(
        {
            **layer,
            "module": module or None,
            "source_names": " + ".join(layer.sources),
            "input_shape": first_shape(layer["inputs"]),
            "output_shape": first_shape(layer["outputs"]),
            **{key: spread.get(key) for key in ("median_ms", "min_ms", "max_ms", "p99_ms", "stddev_ms")},
            **{key: work.get(key) for key in ("operations", "bytes", "bound", "limit_ms", "of_limit")},
        }
    )


def data_frame(records: Sequence[Record]) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas() needs pandas: pip install pandas") from error
    frame = pandas.DataFrame([record.to_dict() for record in records])
    # A column with no time at all is still one of numbers.
    times = [column for column in frame.columns if column.endswith("_ms") or column == "share"]
    return frame.astype(dict.fromkeys(times, float))
