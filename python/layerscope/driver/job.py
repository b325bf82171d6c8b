"""The two-way contract with `layerscope run`: the job that it sends and the events that it reads."""

import os
import time
from typing import Any, Dict, List, NamedTuple, Optional


class Job(NamedTuple):
    """Written by src/measure/run/job.cpp."""

    folder: str
    model: str  # as the user named it
    engine: str  # to load; when `onnx` is set, to write first
    engine_offset: int  # some exporters, Ultralytics among them, put metadata before the plan
    onnx: Optional[str]
    plugins: List[str]
    shapes: Dict[str, List[int]]
    min_shapes: Dict[str, List[int]]
    max_shapes: Dict[str, List[int]]
    input_files: List[str]  # each FILE or NAME:FILE
    batch: Optional[int]  # for a free first dimension, or an implicit batch
    item_shape: List[int]  # DeepStream's infer-dims: the first input's shape without the batch
    deepstream: bool  # from its config, so a build frees even a fixed batch, as its own do
    strongly_typed: bool
    precision: Optional[str]
    precision_is_advice: bool  # from a config, so a strongly typed build may ignore it
    calibration_cache: Optional[str]
    tf32: bool
    layer_precisions: List[str]  # each NAME:TYPE, where the name may be a pattern
    input_formats: List[str]
    output_formats: List[str]
    workspace_mib: Optional[int]
    optimization_level: Optional[int]
    aux_streams: Optional[int]
    dla_core: Optional[int]
    device: int
    timing_cache: Optional[str]
    cuda_graph: bool
    iterations: Optional[int]
    warm_up_ms: int
    build_only: bool
    allow_host_code: bool
    warnings: List[str]  # the parent's, to be saved with ours
    task: Dict[str, Any]  # empty but for `accuracy` and `tune`

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)


class RefusedError(Exception):
    """The job cannot be done as asked. The message is for the user and says what to change."""


class NoBindingsError(Exception):
    """This interpreter has no TensorRT that loads."""


class FailedError(Exception):
    """TensorRT or CUDA failed. The cause is in the log, above this message."""


class Events:
    """One line an event, on a descriptor of its own, so that no library's output can forge one."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._last_sent = 0.0
        self.warnings: List[str] = []

    def send(self, kind: str, text: str = "") -> None:
        self._last_sent = time.monotonic()
        line = "{} {}\n".format(kind, " ".join(text.splitlines()))
        os.write(self._descriptor, line.encode("utf-8", "replace"))

    def stage(self, text: str) -> None:
        self.send("stage", text)

    def progress(self, fraction: float) -> None:
        if time.monotonic() - self._last_sent > 0.1:
            self.send("progress", str(int(100 * fraction)))

    def alive(self) -> None:
        """Tells a slow step from a hung one."""
        if time.monotonic() - self._last_sent > 0.25:
            self.send("alive")

    def warn(self, text: str) -> None:
        """Kept in the saved profile, so that `show` repeats it."""
        self.warnings.append(text)
