"""Builds an engine from an ONNX model. Every build goes through here, and is described by its report."""

import os
import time
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from . import constraints, packages, precision, progress, scales, settings, shape_profile
from .bindings import Bindings, check_dla_core, log
from .cuda import Cuda
from .errors import FailedError, RefusedError
from .events import Events
from .job import Job
from .quantization.choice import read_quantization
from .saved import write_atomically
from .script import Recorded
from .shape_profile import ShapeRange
from .timing_cache import TimingCache


class BuildRequest(NamedTuple):
    rewrites: List[Dict[str, Any]]
    keep_fp32: List[str]  # nodes
    quantization: Optional[Dict[str, Any]]
    is_judged: bool  # its outputs will be checked, so its INT8 scales must be true ones
    has_own_timings: bool  # it shares no kernel timings with other builds


class BuildReport(NamedTuple):
    """Read by src/measure/run/steps.cpp."""

    engine: str  # the file's name in the job's folder
    is_rewritten: bool  # it was built from the folder's model.onnx
    precision: Optional[str]  # as asked, or as the device forced it; None if the model's types decide
    types: List[str]  # that the builder was allowed besides FP32
    quantized_types: List[str]
    takes_types_from_model: bool
    # Where its scales are from: none, model, cache, calibration, placeholders, or samples for our own Q/DQ.
    scales: str
    settings: settings.BuildSettings  # that give this engine from the model that it was built from
    ranges: List[ShapeRange]
    script: str
    seconds: float


def build(
    bindings: Bindings, job: Job, request: BuildRequest, cuda: Optional[Cuda], events: Events
) -> BuildReport:
    start = time.monotonic()
    script, trt = bindings.script, bindings.recorded
    gpu = cuda.facts() if cuda else {}
    is_typed = precision.is_from_model(trt.plain, job.settings)
    cast = precision.by_casts(job) if is_typed else None
    rewritten = _rewrite(job, request, cast, events)
    if cast:
        job = job._replace(settings=job.settings._replace(precision=None))

    events.stage("Reading the ONNX model")
    builder = _new_builder(bindings, gpu)
    network = script.assign("network", builder.create_network, _network_flags(trt, job))
    parser = script.assign("parser", trt.OnnxParser, network, bindings.recorded_logger)
    _parse(parser, rewritten.path if rewritten else str(job.onnx))  # it owns the weights until the end
    config = script.assign("config", builder.create_builder_config)
    _choose_device(trt, builder, config, job, gpu)
    settings.set_limits(trt, config, job.settings)
    profile = shape_profile.add(builder, network, config, job, events)
    if rewritten:
        rewritten.check(job, profile, events)

    quantized = precision.quantized_types(trt.plain, network.plain)
    chosen, types = precision.allow(trt, config, quantized, job, events)
    source = "samples" if request.quantization else "model" if quantized else "none"
    if "int8" in types and not quantized:
        source = scales.supply(trt, network, config, profile, job, request.is_judged, cuda, events)
    applied = job.settings._replace(
        precision=chosen,
        input_formats=constraints.set_formats(trt, network, "input", job.settings.input_formats, is_typed),
        output_formats=constraints.set_formats(trt, network, "output", job.settings.output_formats, is_typed),
        layer_precision=constraints.set_layer_precisions(
            trt, network, config, job.settings.layer_precision, request.keep_fp32, is_typed
        ),
    )
    _prepare_measuring(trt.plain, config.plain, events)
    cache = None if request.has_own_timings else TimingCache(trt.plain, config.plain, job, gpu)

    events.long_stage("Building the engine")
    # A hidden file is never kept, and an engine whose outputs are wrong must not be.
    name = ".placeholder-scales.engine" if source == "placeholders" else "model.engine"
    write_atomically(job.path(name), _build_plan(builder, network, config))
    if cache:
        cache.save()
    return BuildReport(
        engine=name,
        is_rewritten=rewritten is not None,
        precision=cast or chosen,
        types=types,
        quantized_types=quantized,
        takes_types_from_model=is_typed,
        scales=source,
        settings=applied,
        ranges=profile.ranges,
        script=script.text(),
        seconds=time.monotonic() - start,
    )


def _rewrite(job: Job, request: BuildRequest, cast: Optional[str], events: Events) -> Any:
    """None if the user's own file is what is built."""
    if not (request.rewrites or request.keep_fp32 or request.quantization or cast):
        return None
    packages.require(["numpy", "onnx"])
    from .rewrites import Rewrite, files, precision_rewrite

    rewrites = [Rewrite(**one) for one in request.rewrites]
    rewrites += [precision_rewrite(cast, request.keep_fp32)] if cast else []
    quantization = read_quantization(request.quantization) if request.quantization else None
    return files.write_rewritten(job, rewrites, events, bool(request.keep_fp32), quantization)


def _new_builder(bindings: Bindings, gpu: Dict[str, Any]) -> Recorded:
    try:
        return bindings.script.assign("builder", bindings.recorded.Builder, bindings.recorded_logger)
    except TypeError as error:  # how the bindings say that the library gave them no builder
        if gpu:
            raise FailedError("Engine creation failed") from error
        raise RefusedError(
            f"TensorRT {bindings.trt.__version__} needs a GPU even to build. TensorRT-RTX does not:"
            " install it (pip install tensorrt-rtx) for an interpreter that you pass as --python"
        ) from error


def _network_flags(trt: Recorded, job: Job) -> Any:
    flags = trt.NetworkDefinitionCreationFlag
    if not job.settings.strongly_typed:
        return flags.EXPLICIT_BATCH.as_bit() if hasattr(flags, "EXPLICIT_BATCH") else 0
    if hasattr(flags, "STRONGLY_TYPED"):
        return flags.STRONGLY_TYPED.as_bit()
    if not job.deepstream:
        raise settings.lacking(trt.plain, "--strongly-typed")
    raise RefusedError(
        f"the config sets strongly-typed, which TensorRT {trt.plain.__version__} lacks. Give --python"
        " the interpreter that has DeepStream's own TensorRT"
    )


def _parse(parser: Recorded, path: str) -> None:
    script = parser.script
    call: Tuple[Recorded, Recorded]
    if hasattr(parser, "parse_from_file"):  # which also finds external weights
        call = parser.parse_from_file, script.refer(os.fsencode(path), "'model.onnx'")
    else:
        with open(path, "rb") as file:
            call = parser.parse, script.refer(file.read(), "open('model.onnx', 'rb').read()")
    if not script.assign("is_parsed", *call).plain:
        for index in range(parser.plain.num_errors):
            log("E", str(parser.plain.get_error(index)))
        raise FailedError("Failed to parse onnx file")
    script.write("if not is_parsed:\n    raise SystemExit(str(parser.get_error(0)))")


def _choose_device(trt: Recorded, builder: Recorded, config: Recorded, job: Job, gpu: Dict[str, Any]) -> None:
    if gpu.get("compute_capability") == "7.5" and hasattr(trt, "ComputeCapability"):
        config.num_compute_capabilities = 1  # TensorRT-RTX leaves Turing out unless asked
        config.set_compute_capability(trt.ComputeCapability.SM75, 0)
    if job.dla_core is not None:
        check_dla_core(job.dla_core, getattr(builder.plain, "num_DLA_cores", None))
        config.default_device_type = trt.DeviceType.DLA
        config.DLA_core = job.dla_core
        config.set_flag(trt.BuilderFlag.GPU_FALLBACK)


def _prepare_measuring(trt: Any, config: Any, events: Events) -> None:
    """The detail that layers' names and types need, and the progress bar. Neither belongs in the script."""
    verbosity = getattr(trt, "ProfilingVerbosity", None)
    if verbosity is not None:
        name = "DETAILED" if hasattr(verbosity, "DETAILED") else "VERBOSE"
        config.profiling_verbosity = getattr(verbosity, name)
    if hasattr(trt, "IProgressMonitor"):
        config.progress_monitor = progress.monitor(trt, events)


def _build_plan(builder: Recorded, network: Recorded, config: Recorded) -> Any:
    script = builder.script
    is_serialized = hasattr(builder, "build_serialized_network")
    call = builder.build_serialized_network if is_serialized else builder.build_engine
    plan = script.assign("plan", call, network, config)
    if plan.plain is None:
        raise FailedError("Engine could not be created from network")
    script.write("if plan is None:\n    raise SystemExit('The build failed.')")
    plan = plan if is_serialized else script.assign("plan", plan.serialize)
    # The engine that was measured is not written over.
    script.write("with open('rebuilt.engine', 'wb') as file:\n    file.write(plan)")
    return plan.plain
