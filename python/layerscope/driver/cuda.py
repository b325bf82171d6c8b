"""The few CUDA calls that measuring needs, straight from the driver's library.

Every machine that can run TensorRT has that library, whatever its toolkit, so this needs neither
PyCUDA nor PyTorch.
"""

import copy
import ctypes
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, Callable, Dict, Optional

from .errors import FailedError, OutOfMemoryError, RefusedError
from .nvml import Nvml

# CUdevice_attribute, from cuda.h.
_CLOCK_KHZ, _SMS, _MEMORY_CLOCK_KHZ, _BUS_BITS, _MAJOR, _MINOR = 13, 16, 36, 37, 75, 76
_STREAM_NON_BLOCKING = 1
_CAPTURE_THREAD_LOCAL = 1
_ERROR_OUT_OF_MEMORY, _ERROR_INVALID_DEVICE = 2, 101


class Graph:
    """Calling it launches it."""

    def __init__(self, handle: c_void_p, launch: Callable[[], None]) -> None:
        self.handle, self._launch = handle, launch

    def __call__(self) -> None:
        self._launch()


class Cuda:
    """One device's primary context, which TensorRT shares, and one stream on it.

    Nothing is freed: the process ends when its measurement does.
    """

    def __init__(self, device: int) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise RefusedError(
                "this machine has no NVIDIA driver (libcuda.so.1), so it cannot run an engine."
                " In a container, start it with --gpus all. For an ONNX model, --build-only shows"
                " the fusions with no GPU if TensorRT-RTX is installed"
            ) from error
        self._call("cuInit", 0)
        self._device = c_int()
        status = self._library.cuDeviceGet(byref(self._device), device)
        if status == _ERROR_INVALID_DEVICE:
            raise RefusedError(f"there is no GPU {device}; nvidia-smi -L lists them")
        self.check("cuDeviceGet", status)
        bus_id = ctypes.create_string_buffer(32)
        self._library.cuDeviceGetPCIBusId(bus_id, len(bus_id), self._device)
        self.nvml = Nvml(bus_id.value)
        self.used_before_start = self.nvml.used_bytes()
        self.context = self._create("cuDevicePrimaryCtxRetain", self._device)
        self._call("cuCtxSetCurrent", self.context)
        self._stream = self._create("cuStreamCreate", _STREAM_NON_BLOCKING)

    def with_new_stream(self) -> "Cuda":
        other = copy.copy(self)
        other._stream = self._create("cuStreamCreate", _STREAM_NON_BLOCKING)
        return other

    @property
    def stream(self) -> int:
        return self._stream.value or 0

    def facts(self) -> Dict[str, Any]:
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), self._device)
        memory = c_size_t()
        self._call("cuDeviceTotalMem_v2", byref(memory), self._device)
        clock, memory_clock = self._attribute(_CLOCK_KHZ), self._attribute(_MEMORY_CLOCK_KHZ)
        return {
            "gpu": name.value.decode("utf-8", "replace"),
            "compute_capability": f"{self._attribute(_MAJOR)}.{self._attribute(_MINOR) or 0}",
            "sms": self._attribute(_SMS),
            "clock_mhz": clock and clock / 1000,
            "memory_clock_mhz": memory_clock and memory_clock / 1000,
            "memory_bus_bits": self._attribute(_BUS_BITS),
            "memory_bytes": memory.value,
        }

    def free_bytes(self) -> int:
        free, total = c_size_t(), c_size_t()
        self._call("cuMemGetInfo_v2", byref(free), byref(total))
        return free.value

    def device_memory(self, size: int) -> int:
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(max(size, 1)))
        return address.value

    def pinned_memory(self, size: int) -> int:
        return self._create("cuMemAllocHost_v2", c_size_t(max(size, 1))).value or 0

    def copy_to_device(self, device: int, host: int, size: int) -> None:
        arguments = (c_uint64(device), c_void_p(host), c_size_t(size), self._stream)
        self._call("cuMemcpyHtoDAsync_v2", *arguments)

    def copy_to_host(self, host: int, device: int, size: int) -> None:
        arguments = (c_void_p(host), c_uint64(device), c_size_t(size), self._stream)
        self._call("cuMemcpyDtoHAsync_v2", *arguments)

    def synchronize(self) -> None:
        self._call("cuStreamSynchronize", self._stream)

    def switch_profiler(self, on: bool) -> None:
        """Tells a profiler that started this process which work it is for."""
        self._call("cuProfilerStart" if on else "cuProfilerStop")

    def event(self) -> c_void_p:
        return self._create("cuEventCreate", 0)

    def record(self, event: c_void_p) -> None:
        self._call("cuEventRecord", event, self._stream)

    def elapsed_ms(self, start: c_void_p, end: c_void_p) -> float:
        """Waits for `end`."""
        self._call("cuEventSynchronize", end)
        ms = c_float()
        self._call("cuEventElapsedTime", byref(ms), start, end)
        return ms.value

    def capture(self, enqueue: Callable[[], bool]) -> Optional[Graph]:
        """What `enqueue` does, as a CUDA graph; None if it cannot be one."""
        self._call("cuStreamBeginCapture_v2", self._stream, _CAPTURE_THREAD_LOCAL)
        graph = c_void_p()
        try:
            enqueued = enqueue()
        finally:
            status = self._library.cuStreamEndCapture(self._stream, byref(graph))
        if status or not enqueued:
            return None
        if hasattr(self._library, "cuGraphInstantiateWithFlags"):  # from CUDA 11.4
            ready = self._create("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        else:
            ready = self._create("cuGraphInstantiate", graph, None, None, c_size_t(0))
        return Graph(ready, lambda: self._call("cuGraphLaunch", ready, self._stream))

    def _attribute(self, attribute: int) -> Optional[int]:
        value = c_int()
        status = self._library.cuDeviceGetAttribute(byref(value), attribute, self._device)
        return value.value if not status and value.value else None

    def _create(self, function: str, *arguments: Any) -> c_void_p:
        handle = c_void_p()
        self._call(function, byref(handle), *arguments)
        return handle

    def _call(self, function: str, *arguments: Any) -> None:
        self.check(function, getattr(self._library, function)(*arguments))

    def check(self, function: str, status: int) -> None:
        if status:
            text = c_char_p()
            self._library.cuGetErrorString(status, byref(text))
            # TensorRT's own wording, so that the same diagnosis applies.
            reason = (text.value or b"unknown error").decode()
            fault = OutOfMemoryError if status == _ERROR_OUT_OF_MEMORY else FailedError
            raise fault(f"{function}: Cuda Runtime ({reason}), CUDA error {status}")
