"""Applies rewrites to the user's model: to find where they fit, or to write the copy that is built."""

from typing import List, NamedTuple, Optional

import onnx

from .. import packages
from ..errors import RefusedError
from ..events import Events
from ..job import Job
from ..quantization.choice import Quantization
from ..shape_profile import ShapeProfile
from . import KINDS, Rewrite
from .graph import without_weights
from .storage import has_functions, load_model, save_model


class Places(NamedTuple):
    nodes: List[str]
    obstacle: str = ""  # why the rewrite failed, if it did


class Rewritten(NamedTuple):
    path: str
    # The model before and after the rewrites that keep its function, if there were any.
    before: Optional[str]
    after: str

    def check(self, job: Job, profile: ShapeProfile, events: Events) -> None:
        if self.before:
            from . import equivalence

            equivalence.check(self.before, self.after, job, profile, events)


def apply(model: onnx.ModelProto, rewrite: Rewrite) -> List[str]:
    try:
        return KINDS[rewrite.name].apply(model, rewrite)
    except (RuntimeError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise RefusedError(f"onnx cannot apply {rewrite.name}: {error}".splitlines()[0]) from error


def opset_for(kind: str, has_fp16_scales: bool) -> Rewrite:
    """Q/DQ nodes have a scale for each channel from opset 13, and FP8 and FP16 from 19."""
    return Rewrite("raise-opset", "19" if kind == "fp8" or has_fp16_scales else "13")


def _type_fault(model: onnx.ModelProto) -> str:
    try:
        onnx.shape_inference.infer_shapes(without_weights(model), check_type=True, strict_mode=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        return str(error).splitlines()[0]
    return ""


def find_places(source: str, done: List[Rewrite], wanted: List[Rewrite], events: Events) -> List[Places]:
    model = load_model(source, with_weights=False)
    for rewrite in done:
        apply(model, rewrite)
    found = []
    for rewrite in wanted:
        copy = onnx.ModelProto()
        copy.CopyFrom(model)
        try:
            found.append(Places(apply(copy, rewrite)))
        except RefusedError as refusal:
            found.append(Places([], str(refusal)))
        events.alive()
    return found


def write_rewritten(
    job: Job,
    rewrites: List[Rewrite],
    events: Events,
    names_nodes: bool = False,
    quantization: Optional[Quantization] = None,
) -> Optional[Rewritten]:
    """Writes the folder's model.onnx, unless the user's own file will do.

    With `names_nodes`, the build will name nodes as they are called once local functions are inlined.
    """
    events.stage("Rewriting the model")
    source, path = str(job.onnx), job.path("model.onnx")
    exact = [rewrite for rewrite in rewrites if KINDS[rewrite.name].keeps_function]
    lossy = [rewrite for rewrite in rewrites if rewrite not in exact]
    exact += [Rewrite("sequence-first", "")] if quantization else []
    before, after = None, path
    if exact:
        packages.require(["onnxruntime"])
        before, after = job.path(".before.onnx"), job.path(".after.onnx") if lossy or quantization else path
        save_model(load_model(source), before)
    model = load_model(source)
    # TensorRT has BF16 for operators whose schemas lack it.
    is_checkable = all(rewrite.value != "bf16" for rewrite in lossy) and not _type_fault(model)
    if quantization:  # first, as the channels were measured on the user's own model
        from ..quantization import balance, pairs

        chosen = [one.node for one in quantization.nodes]
        balance.balance(model, quantization.channels, {*chosen, *map(pairs.origin_of, chosen)})
    changes = sum(len(apply(model, rewrite)) for rewrite in exact)
    if exact and after != path:
        save_model(model, after)
        model = load_model(after)
    for rewrite in lossy:
        events.alive()
        changes += len(apply(model, rewrite))
    if quantization:  # last, as a Cast between a DQ node and its reader would undo it
        is_narrow = any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in model.graph.initializer)
        apply(model, opset_for(quantization.type, is_narrow))
        changes += len(pairs.quantize(model, quantization))
    if not changes and not (names_nodes and has_functions(source)):
        return None
    fault = _type_fault(model) if is_checkable else ""
    if fault:
        raise RefusedError(f"the rewritten model is not valid, so it was not built ({fault})")
    save_model(model, path)
    return Rewritten(path, before, after)
