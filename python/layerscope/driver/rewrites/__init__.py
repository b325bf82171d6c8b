"""Changes to an ONNX model, a file each. They need `onnx` and NumPy, and folding needs ONNX Runtime.

Each alters the model in place, and gives the nodes that it changed. Nothing else decides where one applies.
"""

from typing import Callable, Dict, List, NamedTuple, Tuple

import onnx

from .casts import narrow, narrow_io, widen
from .expose import expose
from .fold_constants import fold_shapes
from .join_layer_norms import join_layer_norms
from .pad_channels import pad_channels
from .patch_matmul import patch_matmul
from .quantize_residuals import quantize_residuals
from .raise_opset import raise_opset
from .select_early import select_early
from .sequence_first import sequence_first
from .split_qkv import split_qkv


class Rewrite(NamedTuple):
    """As in src/model/recipe.hpp."""

    name: str
    value: str
    keep: Tuple[str, ...] = ()  # the nodes that `narrow` leaves in FP32


class Kind(NamedTuple):
    apply: Callable[[onnx.ModelProto, Rewrite], List[str]]
    keeps_function: bool  # so the result can be held against the original on the CPU


KINDS: Dict[str, Kind] = {
    "fold-constants": Kind(lambda model, _: fold_shapes(model), True),
    "join-layer-norms": Kind(lambda model, _: join_layer_norms(model), True),
    "pad-channels": Kind(lambda model, rewrite: pad_channels(model, int(rewrite.value)), True),
    "patch-matmul": Kind(lambda model, _: patch_matmul(model), True),
    "select-early": Kind(lambda model, _: select_early(model), True),
    "sequence-first": Kind(lambda model, _: sequence_first(model), True),
    "split-qkv": Kind(lambda model, _: split_qkv(model), True),
    "expose": Kind(lambda model, _: expose(model), False),
    "fp16-io": Kind(lambda model, _: narrow_io(model), False),
    "narrow": Kind(lambda model, rewrite: narrow(model, rewrite.value, list(rewrite.keep)), False),
    "quantize-residuals": Kind(lambda model, _: quantize_residuals(model), False),
    "raise-opset": Kind(lambda model, rewrite: raise_opset(model, int(rewrite.value)), False),
    "widen": Kind(lambda model, _: widen(model), False),
}


def precision_rewrite(precision: str, keep_fp32: List[str]) -> Rewrite:
    return Rewrite("widen" if precision == "fp32" else "narrow", precision, tuple(keep_fp32))
