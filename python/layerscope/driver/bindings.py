"""Finds the user's TensorRT bindings, and gives them a logger and the plugins.

Releases are told apart by what they offer, never by number: TensorRT-RTX calls itself 1.x.
"""

import ctypes
import importlib
import os
import sys
import time
from typing import Any, Optional

from .errors import BrokenBindingsError, FailedError, UnfitPythonError
from .events import Events
from .job import Job
from .script import Script

_FULL = ["tensorrt", "tensorrt_bindings"]
_RTX = ["tensorrt_rtx", "tensorrt_rtx_bindings"]
_RUNTIME_ONLY = ["tensorrt_lean", "tensorrt_lean_bindings"]
_RTX_ENGINE_MAGIC = b"vtrt"


def log(severity: str, message: str) -> None:
    """Writes a line to the run's log, framed as the bindings' own logger does."""
    line = "{} [TRT] [{}] {}\n".format(time.strftime("[%m/%d/%Y-%H:%M:%S]"), severity, message)
    sys.stderr.buffer.write(line.encode("utf-8", "replace"))
    sys.stderr.flush()


def find(job: Job) -> Any:
    """The bindings best suited to the model."""
    if job.onnx:
        names = _FULL + _RTX
    else:
        with open(str(job.engine), "rb") as file:
            file.seek(job.engine_offset)
            is_rtx = file.read(4) == _RTX_ENGINE_MAGIC
        names = _RTX + _FULL if is_rtx else _FULL + _RUNTIME_ONLY + _RTX
    broken = []
    for name in names:
        try:
            module = importlib.import_module(name)
        except Exception as error:
            if not (isinstance(error, ModuleNotFoundError) and error.name == name):
                broken.append(f"cannot import {name}: {error}")
            continue
        if hasattr(module, "Runtime"):  # a folder of that name imports too
            return module
    if broken:
        raise BrokenBindingsError(f"{sys.executable} {broken[0]}")
    raise UnfitPythonError(f"{sys.executable} has no tensorrt")


def check_dla_core(core: int, cores: Optional[int]) -> None:
    if cores is not None and core >= cores:
        raise FailedError(f"Cannot create DLA engine, {core} not available")


class Bindings:
    """The bindings, ready for use. `layer_listing` is the last build's own list of its layers."""

    def __init__(self, trt: Any, job: Job, events: Events) -> None:
        self.trt = trt
        self.layer_listing = ""
        self.runtime: Any = None
        self._events = events
        self.logger = self._new_logger()
        self.script = Script()
        self.recorded = self.script.refer(trt, "trt")
        self.recorded_logger = self.script.refer(self.logger, "logger")
        if job.plugins:
            self.script.write("import ctypes\nimport os\n")
        self.script.write(f"import {trt.__name__} as trt\n\nlogger = trt.Logger()")
        log("I", f"TensorRT version: {trt.__version__}")
        if hasattr(trt, "init_libnvinfer_plugins"):
            self.recorded.init_libnvinfer_plugins(self.recorded_logger, "")
        for path in job.plugins:
            events.stage("Loading " + os.path.basename(path))
            self._load_plugins(path)

    def _new_logger(self) -> Any:
        trt = self.trt
        if not hasattr(trt.ILogger, "log"):  # TensorRT 7 cannot call a Python logger
            return trt.Logger(trt.Logger.INFO)
        receive = self._receive

        class Logger(trt.ILogger):  # type: ignore[name-defined,misc]
            def log(self, severity: Any, message: str) -> None:
                receive("FEWIV"[min(int(severity), 4)], message)

        return Logger()

    def _receive(self, severity: str, message: str) -> None:
        if severity != "V":
            log(severity, message)
            return
        # A verbose build log runs to hundreds of megabytes; only its result is worth keeping.
        self._events.alive()
        if message.startswith(("Layers:\n", "Engine Layer Information:\n")):
            self.layer_listing = message

    def _load_plugins(self, path: str) -> None:
        known = self._creator_count()
        library = _open_lazily(path)
        self.script.write(
            f"ctypes.CDLL('libdl.so.2').dlopen({os.fsencode(path)!a}, os.RTLD_LAZY | os.RTLD_GLOBAL)"
        )
        # A library either registers its plugins as it loads, or waits to be asked for them.
        offers_plugins = any(hasattr(library, f) for f in ("getCreators", "getPluginCreators"))
        if offers_plugins and self._creator_count() == known:
            registry = self.script.refer(self.trt.get_plugin_registry(), "trt.get_plugin_registry()")
            if hasattr(registry, "load_library") and not registry.load_library(path):
                raise FailedError(f"Could not load plugin library: {path}")

    def _creator_count(self) -> int:
        registry = self.trt.get_plugin_registry()
        for name in ("all_creators", "plugin_creator_list"):
            if hasattr(type(registry), name):
                return len(getattr(registry, name))
        return 0


def _open_lazily(path: str) -> ctypes.CDLL:
    """As trtexec and DeepStream do. ctypes alone would insist on symbols that are never called."""
    loader = ctypes.CDLL("libdl.so.2")
    loader.dlopen.restype = ctypes.c_void_p
    loader.dlerror.restype = ctypes.c_char_p
    open_library, last_error = loader.dlopen, loader.dlerror
    handle = open_library(os.fsencode(path), os.RTLD_LAZY | os.RTLD_GLOBAL)
    if not handle:
        reason = os.fsdecode(last_error() or b"")
        raise FailedError(f"Could not load plugin library: {path}, due to: {reason}")
    return ctypes.CDLL(path, handle=handle)
