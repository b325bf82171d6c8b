"""Sizes and fills the memory of inputs and outputs."""

import ctypes
import random
import struct
from typing import Any, Dict, Tuple

from . import shapes
from .cuda import Cuda
from .shapes import Shape
from .tensors import Layout

# Types that are absent take a byte or less.
_ELEMENT_BYTES = {"INT64": 8, "DOUBLE": 8, "FLOAT": 4, "INT32": 4, "HALF": 2, "BF16": 2}
_PATTERN_LENGTH = 4099


def size_in_bytes(layout: Layout, dtype: str) -> int:
    """Includes the padding of vectorised formats and of the DLA's aligned rows."""
    sizes, length = layout.shape[:], 1
    if layout.vector_dimension >= 0:
        length = layout.vector_length
        sizes[layout.vector_dimension] = -(-sizes[layout.vector_dimension] // length)
    count = shapes.count(sizes)
    if count:
        count = max([count] + [size * stride for size, stride in zip(sizes, layout.strides)])
    return count * length * _ELEMENT_BYTES.get(dtype, 1)


def fill(address: int, size: int, dtype: str) -> None:
    """Floats are random, since zeros draw less power and so run at higher clocks.

    Integers are 0, the one value that is a valid index into anything.
    """
    rng = random.Random(0)
    values = [rng.uniform(-1, 1) for _ in range(_PATTERN_LENGTH)]
    if dtype == "BF16":
        pattern = b"".join(struct.pack("<f", value)[2:] for value in values)
    elif dtype in ("FLOAT", "HALF"):
        pattern = struct.pack(f"<{len(values)}{'f' if dtype == 'FLOAT' else 'e'}", *values)
    elif dtype in ("INT8", "UINT8"):
        pattern = bytes(int(abs(value) * 127) for value in values)
    else:
        pattern = bytes(_PATTERN_LENGTH)
    for offset in range(0, size, len(pattern)):
        ctypes.memmove(address + offset, pattern, min(len(pattern), size - offset))


def packed(values: Shape, dtype: str) -> bytes:
    return struct.pack(f"<{len(values)}{'q' if dtype == 'INT64' else 'i'}", *values)


def output_allocator(trt: Any, cuda: Cuda) -> Any:
    """For outputs whose size depends on the data. It only grows, so it settles in the warm-up."""

    class Allocator(trt.IOutputAllocator):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.IOutputAllocator.__init__(self)
            self._blocks: Dict[str, Tuple[int, int]] = {}
            self._shapes: Dict[str, Shape] = {}

        def reallocate_output(self, name: str, _memory: int, size: int, _alignment: int) -> int:
            if name not in self._blocks or self._blocks[name][1] < size:
                self._blocks[name] = (cuda.device_memory(size), size)
            return self._blocks[name][0]

        def notify_shape(self, name: str, shape: Any) -> None:
            self._shapes[name] = list(shape)

        def result(self, name: str) -> Tuple[int, Shape]:
            return self._blocks.get(name, (0, 0))[0], self._shapes[name]

    return Allocator()
