"""The steps that prepare a quantised build. They need no TensorRT."""

import contextlib
import json
from typing import Any, Dict, Iterator, List, Optional

import onnx

from ..errors import RefusedError
from ..events import Events
from ..job import Job, as_path
from ..rewrites import KINDS, Rewrite, files
from ..rewrites.cpu import CannotRunError
from ..rewrites.storage import load_model
from . import ranges
from .balance import balance
from .channels import measure_channels
from .choice import Channels, NodeChoice, read_channels, read_quantization
from .harm import measure_harm
from .on_cpu import Subject, set_aside


def _to_quantize(job: Job, rewrites: List[Dict[str, Any]], kind: str, channels: Channels) -> onnx.ModelProto:
    """The model with the nodes that it will be built with."""
    exact = [one for one in (Rewrite(**fields) for fields in rewrites) if KINDS[one.name].keeps_function]
    model = load_model(str(job.onnx))
    balance(model, channels)
    for rewrite in (*exact, files.opset_for(kind, has_fp16_scales=False)):
        files.apply(model, rewrite)
    return model


@contextlib.contextmanager
def _subject(job: Job, model: onnx.ModelProto) -> Iterator[Subject]:
    files.apply(model, Rewrite("widen", ""))
    try:
        yield Subject(model, lambda: set_aside(model, job), job.folder)
    except CannotRunError as fault:
        raise RefusedError(
            f"quantising needs ONNX Runtime to run the model, and it cannot ({fault})"
        ) from fault


def channels(job: Job, events: Events, path: str) -> None:
    events.long_stage("Measuring the channels on the CPU")
    with _subject(job, load_model(str(job.onnx))) as subject, open(as_path(path), "w") as file:
        json.dump(measure_channels(subject, events), file)


def calibrate(
    job: Job, events: Events, rewrites: List[Dict[str, Any]], kind: str, channels: Optional[str]
) -> List[NodeChoice]:
    events.long_stage("Calibrating on the CPU")
    measured = read_channels(channels)
    with _subject(job, _to_quantize(job, rewrites, kind, measured)) as subject:
        return ranges.calibrate(subject, kind, measured, events)


def harm(job: Job, events: Events, rewrites: List[Dict[str, Any]], quantization: Dict[str, Any]) -> List[Any]:
    events.long_stage("Ranking the nodes by the harm of quantising them, on the CPU")
    chosen = read_quantization(quantization)
    with _subject(job, _to_quantize(job, rewrites, chosen.type, chosen.channels)) as subject:
        shares = measure_harm(subject, chosen, events)
    return [{"group": group, "share": share} for group, share in shares.items()]
