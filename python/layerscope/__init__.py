"""Layerscope: where TensorRT inference time goes, in terms of your own model.

Names are imported on first use, so that `Profiler` works where the compiled module cannot (Python 3.6).
"""

import importlib
import sys
import types
from typing import TYPE_CHECKING, Any, List

if TYPE_CHECKING:
    from layerscope._core import Error, __version__
    from layerscope.budget import Check, check
    from layerscope.comparison import Change, Diff, diff
    from layerscope.diagnosis import Diagnosis, doctor
    from layerscope.measuring import Recording, record, run, self_test
    from layerscope.profile import Profile, load
    from layerscope.profiler import Profiler
    from layerscope.records import Finding, Group, Layer, Load, Point, Stage
    from layerscope.trials import Trials, accuracy, tune

__all__ = [
    "Change",
    "Check",
    "Diagnosis",
    "Diff",
    "Error",
    "Finding",
    "Group",
    "Layer",
    "Load",
    "Point",
    "Profile",
    "Profiler",
    "Recording",
    "Stage",
    "Trials",
    "__version__",
    "accuracy",
    "check",
    "diff",
    "doctor",
    "load",
    "record",
    "run",
    "self_test",
    "tune",
]

_HOMES = {
    "_core": ("Error", "__version__"),
    "budget": ("Check", "check"),
    "comparison": ("Change", "Diff", "diff"),
    "diagnosis": ("Diagnosis", "doctor"),
    "measuring": ("Recording", "record", "run", "self_test"),
    "profile": ("Profile", "load"),
    "profiler": ("Profiler",),
    "records": ("Finding", "Group", "Layer", "Load", "Point", "Stage"),
    "trials": ("Trials", "accuracy", "tune"),
}


class _LazyPackage(types.ModuleType):
    """A module's own `__getattr__` came only with Python 3.7."""

    def __getattr__(self, name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module("layerscope." + module), name)
        raise AttributeError(f"module 'layerscope' has no attribute {name!r}")

    def __dir__(self) -> List[str]:
        return list(__all__)


sys.modules[__name__].__class__ = _LazyPackage
