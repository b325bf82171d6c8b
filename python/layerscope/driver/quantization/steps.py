"""The steps that prepare a quantised build. They need no TensorRT."""

import contextlib
from typing import Any, Dict, Iterator, List

from ..errors import RefusedError
from ..events import Events
from ..job import Job
from ..rewrites import KINDS, Rewrite, files
from ..rewrites.cpu import CannotRunError
from ..rewrites.storage import load_model
from . import ranges
from .choice import NodeChoice, read_quantization
from .harm import measure_harm
from .on_cpu import Subject, set_aside


@contextlib.contextmanager
def _subject(job: Job, rewrites: List[Dict[str, Any]], kind: str) -> Iterator[Subject]:
    """The model with the nodes that it will be built with, in FP32."""
    exact = [one for one in (Rewrite(**fields) for fields in rewrites) if KINDS[one.name].keeps_function]
    model = load_model(str(job.onnx))
    for rewrite in (*exact, Rewrite("widen", ""), files.opset_for(kind, has_fp16_scales=False)):
        files.apply(model, rewrite)
    try:
        yield Subject(model, lambda: set_aside(model, job), job.folder)
    except CannotRunError as fault:
        raise RefusedError(
            f"quantising needs ONNX Runtime to run the model, and it cannot ({fault})"
        ) from fault


def calibrate(job: Job, events: Events, rewrites: List[Dict[str, Any]], kind: str) -> List[NodeChoice]:
    events.long_stage("Calibrating on the CPU")
    with _subject(job, rewrites, kind) as subject:
        return ranges.calibrate(subject, kind, events)


def harm(job: Job, events: Events, rewrites: List[Dict[str, Any]], quantization: Dict[str, Any]) -> List[Any]:
    events.long_stage("Ranking the nodes by the harm of quantising them, on the CPU")
    chosen = read_quantization(quantization)
    with _subject(job, rewrites, chosen.type) as subject:
        shares = measure_harm(subject, chosen, events)
    return [{"group": group, "share": share} for group, share in shares.items()]
