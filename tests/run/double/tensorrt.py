"""Stands in for TensorRT's bindings, since the machines that run these tests cannot execute engines.

TENSORRT_DOUBLE holds the scenario as JSON. With the release "rtx", everything but the runtime is
real TensorRT-RTX.
"""

import double_builder
import double_runtime
from double_base import DECLARED, RELEASE, Bound, checked, offers  # noqa: F401 (bindings.py reads DECLARED)

__version__ = {"lean": "11.4.0", "8.6.1": "8.6.1"}.get(RELEASE, RELEASE + ".0")
CLASSES = {
    name: value
    for module in (double_runtime, double_builder)
    for name, value in vars(module).items()
    if isinstance(value, type) and issubclass(value, Bound) and value is not Bound
}
globals().update({name: value for name, value in CLASSES.items() if offers(name)})
double_runtime.IExecutionContext.__module__ = __name__


@checked
def init_libnvinfer_plugins(logger, namespace):
    return True


@checked
def get_plugin_registry():
    return double_builder.IPluginRegistry()


if not offers("init_libnvinfer_plugins"):
    del init_libnvinfer_plugins


if RELEASE == "rtx":
    import tensorrt_rtx_bindings as _real

    _EXECUTING = ["Runtime", "ICudaEngine", "IExecutionContext", "DataType", "TensorIOMode", "TensorLocation"]
    globals().update({k: v for k, v in vars(_real).items() if k[0] != "_" and k not in _EXECUTING})
    __version__ = _real.__version__
    double_runtime.IProfiler = _real.IProfiler
