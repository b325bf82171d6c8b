"""`run`, `self_test` and `record`."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from layerscope import _core
from layerscope.diagnosis import Diagnosis
from layerscope.profile import FilePath, Profile, load, require_at_least


def _encoded(**values: FilePath | None) -> dict[str, object]:
    return {name: os.fsencode(value or "") for name, value in values.items()}


def encoded_list(given: Sequence[FilePath] | Mapping[str, FilePath] | FilePath) -> list[bytes]:
    """One item stands for a list of it, and a mapping for NAME:VALUE items."""
    if isinstance(given, Mapping):
        return [f"{name}:".encode() + os.fsencode(value) for name, value in given.items()]
    return [
        os.fsencode(item) for item in ([given] if isinstance(given, (str, bytes, os.PathLike)) else given)
    ]


def _shapes(shapes: Mapping[str, Sequence[int]] | None) -> list[bytes]:
    return encoded_list({name: "x".join(map(str, shape)) for name, shape in (shapes or {}).items()})


def run_keywords(
    model: FilePath,
    *,
    output: FilePath | None = None,
    plugins: Sequence[FilePath] | FilePath = (),
    shapes: Mapping[str, Sequence[int]] | None = None,
    min_shapes: Mapping[str, Sequence[int]] | None = None,
    max_shapes: Mapping[str, Sequence[int]] | None = None,
    batch: int | None = None,
    inputs: Sequence[FilePath] | Mapping[str, FilePath] | FilePath = (),
    preprocess: str | None = None,
    resize: str | None = None,
    mean: Sequence[float] = (),
    std: Sequence[float] = (),
    bgr: bool = False,
    precision: str | None = None,
    layer_precision: Mapping[str, str] | None = None,
    strongly_typed: bool = False,
    no_tf32: bool = False,
    calibration_cache: FilePath | None = None,
    input_formats: Sequence[str] | str = (),
    output_formats: Sequence[str] | str = (),
    workspace: int | None = None,
    optimization_level: int | None = None,
    aux_streams: int | None = None,
    dla_core: int | None = None,
    device: int | None = None,
    cuda_graph: bool = False,
    iterations: int | None = None,
    warm_up: int | None = None,
    layer_timer: str | None = None,
    counters: bool = False,
    energy: bool = False,
    build_only: bool = False,
    timing_cache: FilePath | None = None,
    gie: str | None = None,
    rebuild: bool = False,
    allow_host_code: bool = False,
    python: FilePath | None = None,
    trtexec: FilePath | None = None,
    timeout: int | None = None,
    streams: Sequence[int] = (),
    batches: Sequence[int] = (),
    sweep: Sequence[Mapping[str, Sequence[int]]] = (),
    p99: float | None = None,
    on: str | None = None,
) -> dict[str, object]:
    counts = {"batch": batch, "iterations": iterations, "timeout": timeout}
    numbers = {"dla_core": dla_core, "device": device, "warm_up": warm_up}
    numbers.update(workspace=workspace, optimization_level=optimization_level, aux_streams=aux_streams)
    require_at_least(1, **counts)
    require_at_least(1, streams=min(streams, default=None), batches=min(batches, default=None))
    require_at_least(0, p99=p99, **numbers)
    return {
        **counts,
        **numbers,
        **_encoded(model=model, output=output, timing_cache=timing_cache, python=python, trtexec=trtexec),
        **_encoded(precision=precision, layer_timer=layer_timer, gie=gie, calling_python=sys.executable),
        **_encoded(calibration_cache=calibration_cache, preprocess=preprocess, resize=resize, on=on),
        "streams": list(streams),
        "batches": list(batches),
        "sweep": [b",".join(_shapes(point)) for point in sweep],
        "p99": p99,
        "plugins": encoded_list(plugins),
        "shapes": _shapes(shapes),
        "min_shapes": _shapes(min_shapes),
        "max_shapes": _shapes(max_shapes),
        "inputs": encoded_list(inputs),
        "mean": list(map(float, mean)),
        "std": list(map(float, std)),
        "bgr": bgr,
        "layer_precision": encoded_list(layer_precision or {}),
        "input_formats": encoded_list(input_formats),
        "output_formats": encoded_list(output_formats),
        "strongly_typed": strongly_typed,
        "no_tf32": no_tf32,
        "cuda_graph": cuda_graph,
        "counters": counters,
        "energy": energy,
        "build_only": build_only,
        "rebuild": rebuild,
        "allow_host_code": allow_host_code,
    }


def run(model: FilePath, **options: Any) -> Profile:
    """Measures an engine, an ONNX model or a config in child processes, and saves a folder.

    The keywords are the flags of `layerscope run`; `shapes` maps an input's name to its sizes, and `sweep`
    is a list of such mappings. A failure raises `layerscope.Error`, with its diagnosis.
    """
    folder, _ = _core.run({**run_keywords(model, **options), "self_test": False})
    return load(os.fsdecode(folder))


def self_test(model: FilePath, **options: Any) -> list[tuple[str, str]]:
    """`layerscope run --self-test`. Gives each check's verdict (passed, failed or skipped) and text."""
    return _core.run({**run_keywords(model, **options), "self_test": True})[1]


class Recording:
    """How a recorded program ended, and what it left."""

    def __init__(self, folder: bytes, status: int, problem: str, checkup: _core.Checkup) -> None:
        self.folder = os.fsdecode(folder) or None
        """None if nothing was recorded."""
        self.status = status
        """The program's, as a shell gives it."""
        self.diagnosis = Diagnosis(checkup)
        """Of its error output, if it failed."""
        self._problem = problem

    def profile(self, **options: Any) -> Profile:
        """The keywords are those of `layerscope.load`."""
        if self.folder is None:
            raise _core.Error(self._problem or "Nothing was recorded.")
        return load(self.folder, **options)


def record(
    program: Sequence[FilePath],
    *,
    output: FilePath | None = None,
    sample: bool = False,
    sample_window: float | None = None,
    sample_period: float | None = None,
    delay: float | None = None,
    duration: float | None = None,
    cupti: FilePath | None = None,
    diagnose: bool = True,
    wait: bool = False,
    every_inference: bool = False,
    functions: bool = True,
    on: str | None = None,
) -> Recording:
    """Runs a program, given as a list of words, with the recorder inside it.

    The keywords are the flags of `layerscope record`.
    """
    if isinstance(program, str):
        raise _core.Error('give the program as a list of words, such as ["python", "infer.py"].')
    spans = {"sample_window": sample_window, "sample_period": sample_period, "duration": duration}
    require_at_least(0.001, **spans)
    require_at_least(0, delay=delay)
    words = [os.fsencode(word) for word in program]
    switches = {"sample": sample, "diagnose": diagnose, "wait": wait, "every_inference": every_inference}
    keywords = {"program": words, "delay": delay, "functions": functions, **switches}
    return Recording(*_core.record({**keywords, **spans, **_encoded(output=output, cupti=cupti, on=on)}))
