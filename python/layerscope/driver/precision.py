"""The types that a build may compute in."""

from typing import Any, List, Optional, Tuple

from .errors import RefusedError
from .events import Events
from .job import Job
from .script import Recorded
from .settings import BuildSettings
from .tensors import type_name

_TYPES = {"fp32": [], "fp16": ["fp16"], "bf16": ["bf16"], "int8": ["int8"], "best": ["fp16", "int8"]}


def is_from_model(trt: Any, settings: BuildSettings) -> bool:
    return settings.strongly_typed or not hasattr(trt.BuilderFlag, "FP16")


def by_casts(job: Job) -> Optional[str]:
    """For a build that takes its types from the model: the precision to write into a copy of it."""
    precision = job.settings.precision
    return precision if precision in ("fp32", "fp16", "bf16") and not job.precision_is_advice else None


def allow(
    trt: Recorded, config: Recorded, quantized: List[str], job: Job, events: Events
) -> Tuple[Optional[str], List[str]]:
    """Gives the precision, or None if the model's types decide, and the types whose flags were set."""
    precision, version = job.settings.precision, trt.plain.__version__
    if is_from_model(trt.plain, job.settings):
        subject = "A strongly typed network" if job.settings.strongly_typed else f"TensorRT {version}"
        reason = f"{subject} takes each layer's precision from the model's types"
        if precision and not job.precision_is_advice:
            raise RefusedError(
                f"{reason}, and has no calibrator. Put Q/DQ nodes in the model, and drop --precision or"
                " give fp16"
            )
        if precision:
            events.warn(f"{reason}, so the config's {precision} was not applied.")
        return None, []

    if job.dla_core is not None and precision in (None, "fp32"):
        events.warn("The DLA has no FP32, so the engine was built with FP16.")
        precision = "fp16"
    if quantized and "int8" in _TYPES[precision or "fp32"] and "int8" not in quantized:
        if precision == "int8":
            raise RefusedError(
                f"the model is quantised to {' and '.join(quantized).upper()}, and a build cannot change"
                " that. Drop --precision, or give fp16"
            )
        precision = "fp16"
    asked = _TYPES[precision or "fp32"]
    # A weakly typed build refuses Q/DQ nodes unless their type is allowed.
    types = asked + [name for name in quantized if name not in asked]
    for name in types:
        if not hasattr(trt.BuilderFlag, name.upper()):
            remedy = "--precision fp16" if name in asked else "--strongly-typed"
            raise RefusedError(f"TensorRT {version} has no {name.upper()}; try {remedy}")
        config.set_flag(getattr(trt.BuilderFlag, name.upper()))
    return precision or (None if quantized else "fp32"), types


def quantized_types(trt: Any, network: Any) -> List[str]:
    """What the network's Q/DQ layers round to. Before TensorRT 10 they all say float, and mean INT8."""
    quantizers = [getattr(trt.LayerType, name, None) for name in ("QUANTIZE", "DYNAMIC_QUANTIZE")]
    names = set()
    for layer in map(network.get_layer, range(network.num_layers)):
        if layer.type in quantizers:
            names.add(type_name(layer.get_output(0).dtype))
        elif layer.type == getattr(trt.LayerType, "DEQUANTIZE", None):
            names.add(type_name(layer.get_input(0).dtype))
    narrow = sorted(name.lower() for name in names & {"INT8", "FP8", "INT4", "FP4"})
    return narrow or (["int8"] if names else [])
