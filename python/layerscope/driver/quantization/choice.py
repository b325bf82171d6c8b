"""What is to be quantised, as in src/model/quantization.hpp."""

import json
from typing import Any, Dict, List, NamedTuple, Optional

from ..job import as_path


class NodeChoice(NamedTuple):
    node: str  # a convolution or a matrix multiplication
    group: str  # nodes that TensorRT runs as one share it, and are quantised together or not at all
    range: Optional[float] = None  # the magnitude of its input that becomes the largest number in use
    residual_range: Optional[float] = None  # the same for what is added to its result
    obstacle: str = ""  # why it has no range, and cannot be quantised


class Channels(NamedTuple):
    """Figures for each channel, of the model before any rewrite. FP8 has no use for them."""

    factors: Dict[str, List[float]]  # by tensor, which balance it
    means: Dict[str, List[float]]  # by convolution, of its balanced input


class Quantization(NamedTuple):
    type: str  # int8 or fp8
    nodes: List[NodeChoice]
    channels: Channels = Channels({}, {})


def read_channels(path: Optional[str]) -> Channels:
    if path is None:
        return Channels({}, {})
    with open(as_path(path)) as file:
        return Channels(*json.load(file))


def read_quantization(fields: Dict[str, Any]) -> Quantization:
    nodes = [NodeChoice(**one) for one in fields["nodes"]]
    return Quantization(fields["type"], nodes, read_channels(fields["channels"]))
