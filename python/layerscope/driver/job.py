"""What every step of a command is told. src/measure/run/job.cpp writes it."""

import os
from typing import Any, Dict, List, NamedTuple, Optional

from .settings import BuildSettings


class ValueRange(NamedTuple):
    input: str  # empty for every input that has no range of its own
    low: float
    high: float


class FileSet(NamedTuple):
    """The files of a folder, in the order in which they run."""

    input: str  # empty if it was not named
    kind: str  # images, arrays, or function for files that the user's function reads
    paths: List[str]
    names: List[str]  # from the folder
    ranks: List[int]  # each one's place in a list of labels


class Preprocessing(NamedTuple):
    method: str  # a preset, FILE.py:FUNCTION or nothing
    resize: str
    mean: List[float]
    std: List[float]
    bgr: bool


class MetricChoice(NamedTuple):
    name: str  # or FILE.py:FUNCTION
    outputs: List[str]  # empty if it is to choose them
    labels: str


class Job(NamedTuple):
    folder: str
    model: str  # as the user named it
    engine: Optional[str]  # to load; None until `onnx` is built
    engine_offset: int  # some exporters, Ultralytics among them, put metadata before the plan
    onnx: Optional[str]
    plugins: List[str]
    shapes: Dict[str, List[int]]
    min_shapes: Dict[str, List[int]]
    max_shapes: Dict[str, List[int]]
    array_files: List[str]  # each FILE or NAME:FILE
    file_sets: List[FileSet]
    preprocessing: Preprocessing
    metric: Optional[MetricChoice]
    random_inputs: List[ValueRange]  # for a check that has no such files
    batch: Optional[int]  # for a free first dimension, or an implicit batch
    item_shape: List[int]  # DeepStream's infer-dims: the first input's shape without the batch
    deepstream: bool  # from its config, so a build frees even a fixed batch, as its own do
    settings: BuildSettings
    precision_is_advice: bool  # from a config, so a strongly typed build may ignore it
    dla_core: Optional[int]
    device: int
    timing_cache: Optional[str]
    cuda_graph: bool
    iterations: Optional[int]
    warm_up_ms: int
    traced_streams: int  # that run side by side while CUPTI times the layers
    build_only: bool
    allow_host_code: bool
    warnings: List[str]  # the parent's, to be saved with ours

    @property
    def has_inputs(self) -> bool:
        return bool(self.array_files or self.file_sets)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)


def as_path(text: str) -> str:
    """The request is UTF-8, and paths are in the locale's encoding, which Python 3.6 may take for ASCII."""
    return os.fsdecode(text.encode())


def read_job(fields: Dict[str, Any]) -> Job:
    for field in ("folder", "engine", "onnx", "timing_cache"):
        fields[field] = fields[field] and as_path(fields[field])
    for field in ("plugins", "array_files"):
        fields[field] = list(map(as_path, fields[field]))
    fields["settings"] = BuildSettings(**fields["settings"])
    fields["random_inputs"] = [ValueRange(**one) for one in fields["random_inputs"]]
    sets = [FileSet(**one) for one in fields["file_sets"]]
    fields["file_sets"] = [one._replace(paths=list(map(as_path, one.paths))) for one in sets]
    asked = Preprocessing(**fields["preprocessing"])
    fields["preprocessing"] = asked._replace(method=as_path(asked.method))
    if fields["metric"]:
        metric = MetricChoice(**fields["metric"])
        fields["metric"] = metric._replace(name=as_path(metric.name), labels=as_path(metric.labels))
    return Job(**fields)
