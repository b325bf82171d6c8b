"""A build's settings, as src/model/build_settings.hpp lists them, and the calls that the plain ones make."""

from typing import Any, List, NamedTuple, Optional

from .errors import RefusedError
from .script import Recorded

# Before 8.4 the builder's scratch space defaults to nothing, which rules out the fastest kernels.
_OLD_WORKSPACE_MIB = 1024


class BuildSettings(NamedTuple):
    precision: Optional[str]
    strongly_typed: bool
    no_tf32: bool
    layer_precision: List[str]  # each NAME:TYPE, where the name may be a pattern
    calibration_cache: Optional[str]
    input_formats: List[str]
    output_formats: List[str]
    workspace: Optional[int]  # in MiB
    optimization_level: Optional[int]
    aux_streams: Optional[int]


def lacking(trt: Any, what: str) -> RefusedError:
    return RefusedError(f"TensorRT {trt.__version__} has nothing for {what}. Drop it")


def set_limits(trt: Recorded, config: Recorded, settings: BuildSettings) -> None:
    workspace = settings.workspace
    if not hasattr(config, "set_memory_pool_limit"):
        config.max_workspace_size = (_OLD_WORKSPACE_MIB if workspace is None else workspace) << 20
    elif workspace is not None:
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, workspace << 20)
    for flag, name, value in (
        ("--optimization-level", "builder_optimization_level", settings.optimization_level),
        ("--aux-streams", "max_aux_streams", settings.aux_streams),
    ):
        if value is not None and not hasattr(config, name):
            raise lacking(trt.plain, flag)
        if value is not None:
            setattr(config, name, value)
    if settings.no_tf32 and hasattr(trt.BuilderFlag, "TF32"):
        config.clear_flag(trt.BuilderFlag.TF32)
