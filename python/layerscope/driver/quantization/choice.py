"""What is to be quantised, as in src/model/quantization.hpp."""

from typing import Any, Dict, List, NamedTuple, Optional


class NodeChoice(NamedTuple):
    node: str  # a convolution or a matrix multiplication
    group: str  # nodes that TensorRT runs as one share it, and are quantised together or not at all
    range: Optional[float] = None  # the magnitude of its input that becomes the type's largest number
    residual_range: Optional[float] = None  # the same for what is added to its result
    obstacle: str = ""  # why it has no range, and cannot be quantised


class Quantization(NamedTuple):
    type: str  # int8 or fp8
    nodes: List[NodeChoice]


def read_quantization(fields: Dict[str, Any]) -> Quantization:
    return Quantization(fields["type"], [NodeChoice(**one) for one in fields["nodes"]])
