"""Memory and energy from the driver's management library. Whatever it refuses is None."""

import ctypes
import os
from ctypes import byref, c_uint, c_ulonglong, c_void_p
from typing import Any, Optional

_MOST_PROCESSES = 256
_NOT_AVAILABLE = 2**64 - 1


class _Process(ctypes.Structure):
    _fields_ = (("pid", c_uint), ("bytes", c_ulonglong), ("gpu_instance", c_uint), ("instance", c_uint))


class Nvml:
    """One GPU, named by its PCI address, since CUDA may number the GPUs differently."""

    def __init__(self, bus_id: bytes) -> None:
        self._device = c_void_p()
        try:
            self._library: Optional[ctypes.CDLL] = ctypes.CDLL("libnvidia-ml.so.1")
        except OSError:
            self._library = None
        found = self._call("nvmlInit_v2") and self._call(
            "nvmlDeviceGetHandleByPciBusId_v2", bus_id, byref(self._device)
        )
        if not found:
            self._library = None

    def joules(self) -> Optional[float]:
        """Since the driver was loaded. From Volta on."""
        value = c_ulonglong()
        known = self._call("nvmlDeviceGetTotalEnergyConsumption", self._device, byref(value))
        return value.value / 1000 if known else None

    def watts(self) -> Optional[float]:
        value = c_uint()
        return (
            value.value / 1000 if self._call("nvmlDeviceGetPowerUsage", self._device, byref(value)) else None
        )

    def used_bytes(self) -> Optional[int]:
        """By all processes."""
        total_free_used = (c_ulonglong * 3)()
        known = self._call("nvmlDeviceGetMemoryInfo", self._device, total_free_used)
        return int(total_free_used[2]) if known else None

    def own_bytes(self) -> Optional[int]:
        """None in most containers, where the driver knows this process by another id."""
        count, processes = c_uint(_MOST_PROCESSES), (_Process * _MOST_PROCESSES)()
        if not self._call("nvmlDeviceGetComputeRunningProcesses_v3", self._device, byref(count), processes):
            return None
        own = [one.bytes for one in processes[: count.value] if one.pid == os.getpid()]
        return int(own[0]) if len(own) == 1 and own[0] != _NOT_AVAILABLE else None

    def _call(self, function: str, *arguments: Any) -> bool:
        return hasattr(self._library, function) and getattr(self._library, function)(*arguments) == 0
