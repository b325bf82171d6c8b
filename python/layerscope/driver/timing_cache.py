"""The builder's kernel timings, kept between runs so that the next build is quick."""

import contextlib
import os
import re
from typing import Any, Dict

from .bindings import log
from .errors import RefusedError
from .job import Job
from .saved import write_atomically


class TimingCache:
    def __init__(self, trt: Any, config: Any, job: Job, gpu: Dict[str, Any]) -> None:
        self._cache = None
        # TensorRT-RTX, the one with compute capabilities to choose, times no kernels.
        if not hasattr(config, "create_timing_cache") or hasattr(trt, "ComputeCapability"):
            return
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        name = re.sub(r"[^\w.]+", "-", "{} {}".format(trt.__version__, gpu.get("gpu")))
        self._path = job.timing_cache or os.path.join(home, "layerscope", name + ".timing")
        content = b""
        with contextlib.suppress(OSError), open(self._path, "rb") as file:
            content = file.read()
        self._cache = config.create_timing_cache(content)
        # A cache names one card. Our own is kept by model, and serves all cards of that model.
        if self._cache is None or not config.set_timing_cache(self._cache, not job.timing_cache):
            if job.timing_cache:
                raise RefusedError(
                    f"{self._path} is not a timing cache for this TensorRT and GPU; name another file"
                )
            self._cache = config.create_timing_cache(b"")
            config.set_timing_cache(self._cache, False)

    def save(self) -> None:
        if self._cache is None:
            return
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            write_atomically(self._path, self._cache.serialize())
        except OSError as error:
            log("W", f"The timing cache was not saved: {error}")
