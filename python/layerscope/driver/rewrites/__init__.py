"""Changes to an ONNX model, a file each. They need `onnx` and NumPy.

Each alters the model in place and gives the number of places that it changed. src/measure/trial/ names them.
"""

from typing import Any, Callable, Dict

import onnx

from .casts import narrow, narrow_io, widen
from .expose import expose
from .fold_constants import fold_constants
from .join_layer_norms import join_layer_norms
from .pad_channels import pad_channels
from .patch_matmul import patch_matmul
from .quantize_residuals import quantize_residuals
from .select_early import select_early
from .split_qkv import split_qkv

Options = Dict[str, Any]

REWRITES: Dict[str, Callable[[onnx.ModelProto, Options], int]] = {
    "expose": lambda model, _: expose(model),
    "fold-constants": lambda model, _: fold_constants(model),
    "fp16-io": lambda model, _: narrow_io(model),
    "join-layer-norms": lambda model, _: join_layer_norms(model),
    "narrow": lambda model, options: narrow(model, options["value"], options["keep"]),
    "pad-channels": lambda model, options: pad_channels(model, int(options["value"])),
    "patch-matmul": lambda model, _: patch_matmul(model),
    "quantize-residuals": lambda model, _: quantize_residuals(model),
    "select-early": lambda model, _: select_early(model),
    "split-qkv": lambda model, _: split_qkv(model),
    "widen": lambda model, _: widen(model),
}
