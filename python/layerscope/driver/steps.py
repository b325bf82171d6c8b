"""The steps of `layerscope run`. Each is a process, so latency is measured with no profiler loaded.

What is to be saved with the run they add to the folder's run.json.
"""

import ctypes
import json
import os
from typing import Any, Callable, Dict, List, Optional

from . import energy, generation, inspector, load, measure, memory, saved, selftest, shapes
from .bindings import Bindings
from .build import BuildReport, BuildRequest, build
from .cuda import Cuda
from .errors import FailedError, OutOfMemoryError, RefusedError
from .events import Events, as_json
from .job import Job
from .session import Session, load_engine
from .shapes import Shape
from .tensors import tensors_of


class Steps:
    def __init__(self, trt: Any, job: Job, events: Events) -> None:
        self._trt = trt
        self._job = job
        self._events = events
        self._document = saved.new_document({"tensorrt": trt.__version__, "model": job.model})
        if os.path.exists(job.path("run.json")):
            with open(job.path("run.json"), encoding="ascii") as file:
                self._document = json.load(file)
        self._run: Dict[str, Any] = self._document["run"]

        self._cuda: Optional[Cuda] = None
        events.stage("Starting CUDA")
        try:
            self._cuda = Cuda(job.device)
        except (RefusedError, FailedError):
            if not (job.build_only and job.onnx):
                raise
        self._gpu = self._cuda.facts() if self._cuda else {}
        self._run.update(self._gpu, dla_core=job.dla_core, deepstream=job.deepstream)
        self._bindings = Bindings(trt, job, events)

    def build(self, **request: Any) -> BuildReport:
        report = build(self._bindings, self._job, BuildRequest(**request), self._cuda, self._events)
        self._document["build"] = as_json(report)
        self._run.update(
            precision=report.precision,
            quantized_types=report.quantized_types,
            strongly_typed=report.takes_types_from_model,
        )
        # An engine that this machine cannot load, or that has no inspector, still has this list.
        if self._bindings.layer_listing:
            listing = (self._bindings.layer_listing + "\n").encode("utf-8", "replace")
            saved.write_atomically(self._job.path("layers.txt"), listing)
        self._save()
        return report

    def inspect(self) -> None:
        """For --build-only."""
        if self._cuda is not None:
            self._events.stage("Loading the engine")
            if not self._save_layers(load_engine(self._bindings, self._job), None) and not self._job.onnx:
                raise RefusedError(
                    f"{self._trt.__name__} {self._trt.__version__} cannot list an engine's layers."
                    " Drop --build-only, and they are named as they run"
                )
        self._save()

    def inputs(self) -> List[Dict[str, Any]]:
        """Each input's shape as it is declared, and the least that any optimisation profile allows."""
        self._events.stage("Loading the engine")
        engine = load_engine(self._bindings, self._job)
        tensors, profiles = tensors_of(self._trt, engine, None), range(engine.num_optimization_profiles)
        found = []
        for one in tensors.describe():
            if one.is_input and not one.holds_shape:
                lows = [tensors.limits(one, at)[0] for at in profiles] if -1 in one.shape else [one.shape]
                found.append({"name": one.name, "shape": one.shape, "least": list(map(min, zip(*lows)))})
        return found

    def latency(self) -> None:
        self._measure_latency(self._open_session(), measure.SECONDS)

    def under_load(self, streams: List[int], library: str) -> List[load.Point]:
        """It saves the latency of one stream too."""
        add = self._stream_maker()
        try:
            opened = [add()]
        except OutOfMemoryError:
            return [load.Point(count, lacks_memory=True) for count in streams]
        opened[0].session.require_batch()
        self._measure_latency(opened[0].session, measure.BRIEF_SECONDS)
        self._events.stage("Measuring under load")
        return load.sweep(streams, opened, add, library, self._job, self._events)

    def generate(self, steps: List[Dict[str, Shape]], cache: List[str]) -> Dict[str, Any]:
        """It saves the latency at the job's own shapes too."""
        session = self._open_session()
        self._measure_latency(session, measure.BRIEF_SECONDS)
        times = generation.time_steps(session, steps, cache, self._job, self._events)
        return {"latencies_ms": saved.rounded(times)}

    def _stream_maker(self) -> Callable[[], load.Stream]:
        """Before TensorRT 10, contexts cannot share a range of shapes, so each then gets an engine."""
        cuda = self._cuda
        assert cuda is not None
        shared: List[Any] = []

        def open_session(own: Cuda) -> Session:
            self._events.stage("Loading the engine")
            engine = shared.pop() if shared else load_engine(self._bindings, self._job)
            session = Session(self._trt, engine, own, self._job, self._events)
            if not (session.dynamic_inputs and hasattr(type(engine), "num_bindings")):
                shared.append(engine)
            return session

        return lambda: load.Stream(cuda, open_session, self._job)

    def _measure_latency(self, session: Session, seconds: float) -> None:
        job, events = self._job, self._events
        self._save_layers(session.context.engine, session.context)
        plain_ranges = session.shorten_ranges()
        graph = session.capture() if job.cuda_graph else None
        if not plain_ranges and graph is None:
            events.warn(
                "The engine was built with detailed profiling verbosity, which slows its launches, and"
                " before TensorRT 8.5 that cannot be turned off. --cuda-graph avoids the cost."
            )
        if job.cuda_graph and graph is None:
            events.warn("The engine cannot be captured as a CUDA graph, so it ran without one.")
        launch = graph or session.enqueue
        events.long_stage("Measuring latency")
        seconds_each = measure.warm_up(session, launch, job.warm_up_ms, events)
        iterations = job.iterations or measure.default_iterations(seconds_each, seconds)
        times = measure.latency(session, launch, iterations, events)
        self._document["latency"] = {key: saved.rounded(ms) for key, ms in times.items()}
        self._document["memory"] = memory.facts(session.context.engine, session.cuda, job)
        self._run.update(
            auxiliary_streams=getattr(session.context.engine, "num_aux_streams", None),
            shapes={name: shapes.spell(shape) for name, shape in session.shapes.items()},
            implicit_batch=session.implicit_batch,
            cuda_graph=graph is not None,
            cuda_graph_refused=session.sizes_depend_on_data or (job.cuda_graph and graph is None),
        )
        self._save()

    def cupti(self) -> None:
        """The library that was injected into this process does the recording."""
        library = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
        infer = self._warm_crowd(library) if self._job.traced_streams > 1 else self._warm_session()
        self._events.long_stage("Timing layers with CUPTI")
        if not library.layerscope_record_switch(1):
            raise RefusedError("CUPTI cannot trace this GPU")
        infer()
        library.layerscope_record_switch(0)
        self._run["layer_timer"] = "cupti"
        self._save()

    def _warm_session(self) -> Callable[[], object]:
        session = self._open_session()
        launch = (session.capture() if self._run["cuda_graph"] else None) or session.enqueue
        measure.warm_up(session, launch, self._job.warm_up_ms, self._events)
        return lambda: measure.repeat(session, launch, self._iterations(), self._events)

    def _warm_crowd(self, library: ctypes.CDLL) -> Callable[[], object]:
        add = self._stream_maker()
        streams = [add() for _ in range(self._job.traced_streams)]
        brief = self._job._replace(iterations=max(1, self._iterations() // len(streams)))
        load.run_together(streams, library, brief, self._events)
        return lambda: load.run_together(streams, library, brief._replace(warm_up_ms=0), self._events)

    def iprofiler(self) -> None:
        session, events = self._open_session(), self._events
        session.shorten_ranges()
        events.long_stage("Timing layers with IProfiler")
        measure.warm_up(session, session.enqueue, self._job.warm_up_ms, events)
        times = measure.layer_times(self._trt, session, self._run["cuda_graph"], self._iterations(), events)
        if not times.inferences:
            raise FailedError("TensorRT reported no layer times")
        saved.add_layer_times(self._document, times)
        self._run["layer_timer"] = "iprofiler"
        self._save()

    def energy(self) -> None:
        session, events = self._open_session(), self._events
        meter = energy.find_meter(session.cuda.nvml)
        session.shorten_ranges()
        launch = (session.capture() if self._run["cuda_graph"] else None) or session.enqueue
        events.long_stage("Measuring energy")
        seconds_each = measure.warm_up(session, launch, self._job.warm_up_ms, events)
        self._document["energy"] = energy.measure(
            meter, launch, session.cuda.synchronize, seconds_each, events
        )
        self._save()

    def counters(self) -> None:
        """Under Nsight Compute, which starts it again for each pass. It cannot name a graph's layers."""
        session = self._open_session()
        session.shorten_ranges()
        measure.warm_up(session, session.enqueue, self._job.warm_up_ms, self._events)
        session.cuda.switch_profiler(True)
        measure.repeat(session, session.enqueue, 1, self._events)
        session.cuda.switch_profiler(False)

    def selftest(self) -> None:
        assert self._cuda is not None
        cuda, engine = self._cuda, load_engine(self._bindings, self._job)
        self._events.stage("Checking layerscope.Profiler")
        selftest.check_profiler(
            lambda: Session(self._trt, engine, cuda, self._job, self._events), self._events
        )

    def _open_session(self) -> Session:
        assert self._cuda is not None
        self._events.stage("Loading the engine")
        engine = load_engine(self._bindings, self._job)
        return Session(self._trt, engine, self._cuda, self._job, self._events)

    def _iterations(self) -> int:
        return len(self._document["latency"]["gpu_ms"])

    def _save_layers(self, engine: Any, context: Any) -> bool:
        text = inspector.layer_information(self._trt, engine, context)
        if text:
            saved.write_atomically(self._job.path("graph.json"), text.encode("utf-8", "replace"))
            if os.path.exists(self._job.path("layers.txt")):
                os.remove(self._job.path("layers.txt"))
        return bool(text)

    def _save(self) -> None:
        warnings = self._document["warnings"]
        warnings[:] = dict.fromkeys(warnings + self._job.warnings + self._events.warnings)
        saved.write_atomically(self._job.path("run.json"), saved.encode(self._document))
