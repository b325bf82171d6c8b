"""How far each quantiser moves a model's outputs, on the CPU: quantizers.py FOLDER...

Each FOLDER is from precision_models.py. Every way calibrates on the same 128 samples, and ONNX Runtime runs
it on the next 128. The figure is the first output's mean square error, in percent of its variance. It needs
nvidia-modelopt[onnx] and Layerscope's Python package. WAYS picks among the ways by a regular expression.
"""

import copy
import multiprocessing
import os
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import numpy
import onnx
from layerscope.driver.quantization import pairs, ranges
from layerscope.driver.quantization.balance import balance
from layerscope.driver.quantization.channels import measure_channels
from layerscope.driver.quantization.choice import Channels, Quantization
from layerscope.driver.quantization.on_cpu import Subject
from layerscope.driver.rewrites import Rewrite, files
from layerscope.driver.rewrites.cpu import Program
from layerscope.driver.rewrites.storage import load_model
from onnxruntime import quantization
from precision_inputs import batches_of, model_optimizer

SAMPLES = 128
Feeds = list[dict[str, Any]]


def ours(kind: str, is_balanced: bool, path: Path, feeds: Feeds, scratch: Path) -> onnx.ModelProto:
    model = load_model(str(path))
    files.apply(model, files.opset_for(kind, has_fp16_scales=False))

    def subject() -> Subject:
        return Subject(copy.deepcopy(model), lambda: feeds, str(scratch))

    channels = measure_channels(subject(), Mock()) if is_balanced else Channels({}, {})
    balance(model, channels)
    choices = ranges.calibrate(subject(), kind, channels, Mock())
    pairs.quantize(model, Quantization(kind, choices, channels))
    return model


def peer(kind: str, path: Path, feeds: Feeds, scratch: Path) -> onnx.ModelProto:
    model_optimizer(path, kind, feeds, scratch / "q.onnx", high_precision_dtype="fp32")
    return load_model(str(scratch / "q.onnx"))


def onnx_runtime(path: Path, feeds: Feeds, scratch: Path) -> onnx.ModelProto:
    """Its whole quantiser, with the options that TensorRT needs."""
    waiting = iter(feeds)
    kinds = ["Conv", "MatMul", "Gemm"]
    options = {
        "ActivationSymmetric": True,
        "QuantizeBias": False,
        "AddQDQPairToWeight": True,
        "MatMulConstBOnly": True,
        "OpTypesToExcludeOutputQuantization": kinds,
    }
    reader = Mock(spec=["get_next"], get_next=lambda: next(waiting, None))
    quantization.quantize_static(
        path, scratch / "q.onnx", reader, op_types_to_quantize=kinds, per_channel=True, extra_options=options
    )
    return load_model(str(scratch / "q.onnx"))


WAYS: dict[str, Callable[[Path, Feeds, Path], onnx.ModelProto]] = {
    "Layerscope INT8": partial(ours, "int8", True),
    "Layerscope INT8, not balanced": partial(ours, "int8", False),
    "Layerscope FP8": partial(ours, "fp8", False),
    "ONNX Runtime INT8": onnx_runtime,
    "Model Optimizer INT8": partial(peer, "int8"),
    "Model Optimizer FP8": partial(peer, "fp8"),
}


def outputs_by(way: str, folder: Path) -> Any:
    """With no `way`, those of the model as it is."""
    path, feeds = folder / "model.onnx", batches_of(folder, 2 * SAMPLES)
    with tempfile.TemporaryDirectory() as scratch:
        model = WAYS[way](path, feeds[: len(feeds) // 2], Path(scratch)) if way else load_model(str(path))
        files.apply(model, Rewrite("widen", ""))
        program = Program(model, scratch)
        return numpy.concatenate([program.run(feed)[0] for feed in feeds[len(feeds) // 2 :]])


def main(folders: list[Path]) -> None:
    print("| Model | Way | Error, % |\n|---|---|---|")
    for folder in folders:
        true = outputs_by("", folder)
        for way in filter(re.compile(os.environ.get("WAYS", "")).search, WAYS):
            # Model Optimizer patches ONNX Runtime's quantiser, so each way has a process of its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                error = numpy.square(pool.submit(outputs_by, way, folder).result() - true).mean() / true.var()
            print(f"| {folder.name} | {way} | {100 * error:.3g} |", flush=True)


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
