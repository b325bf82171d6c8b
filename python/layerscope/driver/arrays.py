"""Moves NumPy arrays to and from a tensor's host memory, whatever its type and layout."""

import ctypes
from typing import Any, Tuple

import numpy

from .errors import RefusedError
from .tensors import Layout

Array = Any  # NumPy's own annotations need a newer Python than the driver's

# NumPy has no BF16, which is the upper half of an FP32.
_TYPES = {
    "FLOAT": "<f4",
    "HALF": "<f2",
    "BF16": "<u2",
    "INT8": "i1",
    "UINT8": "u1",
    "INT32": "<i4",
    "INT64": "<i8",
    "BOOL": "?",
}


def is_float(dtype: str) -> bool:
    return dtype in ("FLOAT", "HALF", "BF16")


def limits_of(dtype: str) -> Tuple[int, int]:
    """Of a type that is no float."""
    kind = numpy.dtype(_numpy_type(dtype))
    return (0, 1) if kind.kind == "b" else (int(numpy.iinfo(kind).min), int(numpy.iinfo(kind).max))


def name_of(kind: Any) -> str:
    """TensorRT's name for the type that stands in for one of NumPy's."""
    return next((name for name, code in _TYPES.items() if numpy.dtype(code) == kind), "FLOAT")


def _numpy_type(dtype: str) -> str:
    if dtype not in _TYPES:
        raise RefusedError(f"an input or output of type {dtype} cannot be exchanged with NumPy")
    return _TYPES[dtype]


def _memory(address: int, size: int, dtype: str) -> Array:
    return numpy.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), _numpy_type(dtype))


def _places(layout: Layout) -> Any:
    """The index in memory of each element."""
    length = layout.vector_length if layout.vector_dimension >= 0 else 1
    dense = [int(numpy.prod(layout.shape[axis + 1 :])) for axis in range(len(layout.shape))]
    if length == 1 and layout.strides in ([], dense):
        return slice(0, int(numpy.prod(layout.shape)))
    if not layout.strides:
        raise RefusedError("these bindings do not tell how a vectorised tensor is laid out")
    places = numpy.zeros([], numpy.int64)
    for axis, (size, stride) in enumerate(zip(layout.shape, layout.strides)):
        index = numpy.arange(size)
        is_vector = axis == layout.vector_dimension
        own = index // length * stride * length + index % length if is_vector else index * stride * length
        places = places[..., None] + own
    return places.ravel()


def write(values: Array, address: int, size: int, dtype: str, layout: Layout) -> None:
    if dtype == "BF16":
        values = (values.astype("<f4").view("<u4") + 0x8000) >> 16
    memory = _memory(address, size, dtype)
    memory[:] = 0  # TensorRT reads the padding of a vector
    with numpy.errstate(over="ignore"):
        memory[_places(layout)] = values.ravel()


def read(address: int, size: int, dtype: str, layout: Layout) -> Array:
    values = _memory(address, size, dtype)[_places(layout)].reshape(layout.shape).copy()
    return (values.astype("<u4") << 16).view("<f4") if dtype == "BF16" else values
