"""What an engine and its process take of the GPU's memory."""

import os
from typing import Any, Dict, Optional

from .cuda import Cuda
from .job import Job


def process_bytes(cuda: Cuda) -> Dict[str, Any]:
    own: Optional[int] = cuda.nvml.own_bytes()
    if own is not None:
        return {"process_peak_bytes": own, "peak_by_difference": False}
    used, before = cuda.nvml.used_bytes(), cuda.used_before_start
    if used is None or before is None or used <= before:
        return {}
    return {"process_peak_bytes": used - before, "peak_by_difference": True}


def engine_bytes(job: Job) -> int:
    return os.path.getsize(str(job.engine)) - job.engine_offset


def context_bytes(engine: Any) -> int:
    name = "device_memory_size_v2" if hasattr(type(engine), "device_memory_size_v2") else "device_memory_size"
    return int(getattr(engine, name))


def facts(engine: Any, cuda: Cuda, job: Job) -> Dict[str, Any]:
    """Once it has run. Nothing is freed before then, so that is the peak."""
    return {"engine_bytes": engine_bytes(job), "context_bytes": context_bytes(engine), **process_bytes(cuda)}
