"""An engine under load: several contexts, each with its own thread, streams and buffers."""

import ctypes
import statistics
import threading
import time
from ctypes import POINTER, c_double, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, Callable, Iterable, List, NamedTuple, Optional

from . import memory, saved
from .cuda import Cuda
from .errors import FailedError, OutOfMemoryError
from .events import Events
from .job import Job
from .session import Session, Transfer

# A point ends once it has this much time and this many inferences. A p99 needs a hundred.
_SECONDS, _INFERENCES, _MOST_SECONDS = 1.0, 100, 10.0
_FEWEST_A_STREAM, _MOST_INFERENCES = 3, 40000
_POLL_SECONDS = 0.02


# src/record/load_loop.cpp has the same three structures.
class _Copy(ctypes.Structure):
    _fields_ = (("host", c_void_p), ("device", c_uint64), ("bytes", c_size_t))


class _Times(ctypes.Structure):
    _fields_ = tuple((name + "_ms", c_float) for name in ("end", "copy_in", "gpu", "copy_out", "enqueue"))


_Enqueue = ctypes.CFUNCTYPE(c_int)


class _Lane(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("context", "copy_in", "compute", "copy_out", "graph")),
        ("enqueue", _Enqueue),
        *((name, POINTER(_Copy)) for name in ("uploads", "downloads")),
        *((name, c_size_t) for name in ("upload_count", "download_count")),
        ("origin", c_void_p),
        ("finished", POINTER(c_uint64)),
        *((name, c_size_t) for name in ("lane_count", "index")),
        ("warm_up_ms", c_double),
        ("times", POINTER(_Times)),
        *((name, c_uint64) for name in ("room", "count", "stop")),
    )


class Point(NamedTuple):
    """Read by src/measure/load/load_steps.cpp. Unknown is None."""

    streams: int
    lacks_memory: bool = False
    throughput: Optional[float] = None
    latencies_ms: List[Optional[float]] = []  # noqa: RUF012 (each inference's, with its copies)
    copy_in_ms: Optional[float] = None
    gpu_ms: Optional[float] = None
    copy_out_ms: Optional[float] = None
    enqueue_ms: Optional[float] = None
    process_bytes: Optional[int] = None
    counted_bytes: Optional[int] = None  # by TensorRT: the engine, and each context with its buffers


def _copies(transfers: Iterable[Transfer]) -> Any:
    copies = [_Copy(*one) for one in transfers]
    return (_Copy * len(copies))(*copies)


class Stream:
    """`open_session` makes a context that runs on the stream which it is given."""

    def __init__(self, cuda: Cuda, open_session: Callable[[Cuda], Session], job: Job) -> None:
        self._copy_in, compute, self._copy_out = (cuda.with_new_stream() for _ in range(3))
        self.session = open_session(compute)
        self.session.shorten_ranges()
        self._graph = self.session.capture() if job.cuda_graph else None
        self.session.enqueue()  # the first sets the context up, and may take longer than the warm-up
        compute.synchronize()
        self._fault: Optional[Exception] = None

    def _enqueue(self) -> int:
        try:
            self.session.enqueue()
        except Exception as fault:  # which would otherwise be lost in the loop's callback
            self._fault = fault
        return self._fault is None

    def start(self, library: ctypes.CDLL, **fields: Any) -> None:
        """`fields` are those of the lane that belong to the point, and not to this stream."""
        session = self.session
        self.lane = _Lane(
            context=session.cuda.context,
            copy_in=self._copy_in.stream,
            compute=session.cuda.stream,
            copy_out=self._copy_out.stream,
            graph=self._graph and self._graph.handle,
            enqueue=_Enqueue(self._enqueue),
            uploads=_copies(session.uploads.values()),
            downloads=_copies(session.downloads.values()),
            upload_count=len(session.uploads),
            download_count=len(session.downloads),
            **fields,
        )

        def loop() -> None:
            self._status = library.layerscope_load_loop(ctypes.byref(self.lane))

        self.thread = threading.Thread(target=loop, daemon=True)
        self.thread.start()

    def times(self) -> List[_Times]:
        self.thread.join()
        if self._fault:
            raise self._fault
        self.session.cuda.check("An inference under load", self._status)
        return list(self.lane.times[: self.lane.count])


def _has_enough(counts: List[int], seconds: float, job: Job) -> bool:
    if job.iterations:
        return min(counts) >= max(job.iterations, _FEWEST_A_STREAM)
    is_long = seconds >= _MOST_SECONDS or (seconds >= _SECONDS and sum(counts) >= _INFERENCES)
    return is_long and min(counts) >= _FEWEST_A_STREAM


def run_together(streams: List[Stream], library: ctypes.CDLL, job: Job, events: Events) -> List[List[_Times]]:
    """Each stream's inferences. All go on until the last has enough, so that none runs beside fewer."""
    room = max(job.iterations or _MOST_INFERENCES // len(streams), _FEWEST_A_STREAM)
    cuda, finished = streams[0].session.cuda, (c_uint64 * len(streams))()
    origin = cuda.event()
    cuda.synchronize()
    cuda.record(origin)
    start, done = time.monotonic() + job.warm_up_ms / 1000, 0
    for index, stream in enumerate(streams):
        stream.start(
            library,
            origin=origin,
            finished=finished,
            lane_count=len(streams),
            index=index,
            warm_up_ms=job.warm_up_ms,
            times=(_Times * room)(),
            room=room,
        )
    while all(stream.thread.is_alive() for stream in streams):
        counts = [stream.lane.count for stream in streams]
        if min(counts) == room or _has_enough(counts, time.monotonic() - start, job):
            break
        if sum(counts) > done:
            done = sum(counts)
            events.alive()
        time.sleep(_POLL_SECONDS)
    for stream in streams:
        stream.lane.stop = 1
    return [stream.times() for stream in streams]


def per_second(ends_by_stream: List[List[float]]) -> float:
    """Of all the streams on one clock. Their own rates cannot be added, as they may have run in turns."""
    last = min(own[-1] for own in ends_by_stream)  # after which that stream's are no longer noted
    ends = sorted(end for own in ends_by_stream for end in own if end <= last)
    # Streams that share the GPU end in groups, so the time runs from a whole group to a whole group.
    group = min(len(ends_by_stream), len(ends) // 2)
    ms = statistics.mean(ends[-group:]) - statistics.mean(ends[:group])
    if ms <= 0:
        raise FailedError("The inferences took no time on the GPU")
    return 1000 * (len(ends) - group) / ms


def _point(streams: List[Stream], by_stream: List[List[_Times]], job: Job) -> Point:
    every = [times for own in by_stream for times in own]
    engines = {id(stream.session.context.engine) for stream in streams}
    own_bytes = (
        memory.context_bytes(one.session.context.engine) + one.session.buffer_bytes for one in streams
    )
    return Point(
        streams=len(streams),
        throughput=per_second([[one.end_ms for one in own] for own in by_stream]),
        latencies_ms=saved.rounded([one.copy_in_ms + one.gpu_ms + one.copy_out_ms for one in every]),
        process_bytes=memory.process_bytes(streams[0].session.cuda).get("process_peak_bytes"),
        counted_bytes=len(engines) * memory.engine_bytes(job) + sum(own_bytes),
        **{
            name: statistics.median(getattr(one, name) for one in every)
            for name in ("copy_in_ms", "gpu_ms", "copy_out_ms", "enqueue_ms")
        },
    )


def sweep(
    counts: List[int],
    streams: List[Stream],
    add: Callable[[], Stream],
    library: str,
    job: Job,
    events: Events,
) -> List[Point]:
    """It adds to `streams` as the counts rise, so that the memory in use is always that of the point."""
    loop, points = ctypes.CDLL(library), []
    try:
        for count in counts:
            while len(streams) < count:
                streams.append(add())
                events.alive()
            points.append(_point(streams, run_together(streams, loop, job, events), job))
            events.progress(len(points) / len(counts))
    except OutOfMemoryError:
        points += [Point(count, lacks_memory=True) for count in counts[len(points) :]]
    return points
