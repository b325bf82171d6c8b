"""The steps that prepare a quantised build. They need no TensorRT."""

from typing import Any, Dict, List, Tuple

import onnx

from ..errors import RefusedError
from ..events import Events
from ..job import Job
from ..rewrites import KINDS, Rewrite, files
from ..rewrites.cpu import CannotRunError
from ..rewrites.storage import load_model, read_model, save_model
from . import on_cpu, ranges
from .choice import NodeChoice, read_quantization
from .harm import measure_harm


def _in_fp32(job: Job, rewrites: List[Dict[str, Any]], kind: str) -> Tuple[onnx.ModelProto, str]:
    """The model as it will be built, and a copy's path. Each program on the CPU shares the copy's weights."""
    exact = [one for one in (Rewrite(**fields) for fields in rewrites) if KINDS[one.name].keeps_function]
    model, path = load_model(str(job.onnx)), job.path(".fp32.onnx")
    for rewrite in (*exact, Rewrite("widen", ""), files.opset_for(kind, has_fp16_scales=False)):
        files.apply(model, rewrite)
    save_model(model, path, apart=True)
    return read_model(path), path


def _refusal(fault: CannotRunError) -> RefusedError:
    return RefusedError(f"quantising needs ONNX Runtime to run the model, and it cannot ({fault})")


def calibrate(job: Job, events: Events, rewrites: List[Dict[str, Any]], kind: str) -> List[NodeChoice]:
    outline, _ = _in_fp32(job, rewrites, kind)
    events.long_stage("Calibrating on the CPU")
    try:
        return ranges.calibrate(outline, kind, on_cpu.set_aside(outline, job), job.folder, events)
    except CannotRunError as fault:
        raise _refusal(fault) from fault


def harm(job: Job, events: Events, rewrites: List[Dict[str, Any]], quantization: Dict[str, Any]) -> List[Any]:
    chosen = read_quantization(quantization)
    outline, path = _in_fp32(job, rewrites, chosen.type)
    events.long_stage("Ranking the nodes by the harm of quantising them, on the CPU")
    try:
        shares = measure_harm(
            load_model(path), outline, chosen, on_cpu.set_aside(outline, job), job.folder, events
        )
    except CannotRunError as fault:
        raise _refusal(fault) from fault
    return [{"group": group, "share": share} for group, share in shares.items()]
