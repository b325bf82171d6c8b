"""The timing loops."""

import statistics
import time
from typing import Any, Callable, Dict, List, Optional, Tuple

from . import inspector, sink
from .collect import Collector, LayerTimes
from .errors import FailedError
from .events import Events
from .job import Job
from .session import Session

Launch = Callable[[], None]

_WARM_UP_INFERENCES = 3
# Unless a count is given: as many inferences as fit in the time, within these bounds.
SECONDS, _FEWEST, _MOST = 2.0, 10, 1000
BRIEF_SECONDS = 0.1  # for each point of a sweep
_TURNS, _SECONDS_A_TURN, _FEWEST_A_TURN = 16, 0.05, 5


def warm_up(session: Session, launch: Launch, duration_ms: int, events: Events) -> float:
    """Returns the seconds that the last inference took. With a duration of 0 it runs just one."""
    deadline = time.monotonic() + duration_ms / 1000
    remaining = _WARM_UP_INFERENCES if duration_ms else 1
    while True:
        start = time.monotonic()
        launch()
        session.cuda.synchronize()
        events.alive()
        now = time.monotonic()
        remaining -= 1
        if remaining <= 0 and now >= deadline:
            return now - start


def default_iterations(seconds_each: float, seconds: float) -> int:
    return max(_FEWEST, min(_MOST, int(seconds / max(seconds_each, 1e-6))))


def latency(session: Session, launch: Launch, iterations: int, events: Events) -> Dict[str, List[float]]:
    """Times whole inferences between CUDA events, and then the copies.

    Copies between the inferences would add 2 to 4% to a short one.
    """
    enqueue_ms = []

    def timed_launch() -> None:
        before = time.perf_counter()
        launch()
        enqueue_ms.append((time.perf_counter() - before) * 1000)

    (gpu_ms,) = _between_events(
        session, [timed_launch], iterations, lambda index: events.progress(index / iterations)
    )
    h2d_ms, d2h_ms = _between_events(
        session, [session.upload, session.download], iterations, lambda _: events.alive()
    )
    return {"h2d_ms": h2d_ms, "gpu_ms": gpu_ms, "d2h_ms": d2h_ms, "enqueue_ms": enqueue_ms}


def in_turns(runners: List[Tuple[Session, Launch]], job: Job, events: Events) -> List[List[float]]:
    """Each runner's median GPU time in each turn. The order alternates, so a drifting clock favours none."""
    seconds_each = [warm_up(session, launch, job.warm_up_ms, events) for session, launch in runners]
    counts = [max(_FEWEST_A_TURN, min(_MOST, int(_SECONDS_A_TURN / max(one, 1e-6)))) for one in seconds_each]
    medians: List[List[float]] = [[] for _ in runners]
    for turn in range(_TURNS):
        for index in list(range(len(runners)))[:: -1 if turn % 2 else 1]:
            session, launch = runners[index]
            (times,) = _between_events(
                session, [launch], job.iterations or counts[index], lambda _: events.alive()
            )
            medians[index].append(statistics.median(times))
        events.progress(turn / _TURNS)
    return medians


def _between_events(
    session: Session, steps: List[Launch], iterations: int, report: Callable[[int], None]
) -> List[List[float]]:
    """Each step's times. A round is queued while the one before it runs, so the GPU never waits for us."""
    cuda = session.cuda
    times: List[List[float]] = [[] for _ in steps]
    marks = [[cuda.event() for _ in range(len(steps) + 1)] for _ in range(2)]

    def collect(index: int) -> None:
        own = marks[index % 2]
        for step_ms, start, end in zip(times, own, own[1:]):
            step_ms.append(cuda.elapsed_ms(start, end))

    for index in range(iterations):
        first, *ends = marks[index % 2]
        cuda.record(first)
        for step, end in zip(steps, ends):
            step()
            cuda.record(end)
        if index:
            collect(index - 1)
        report(index)
    collect(iterations - 1)
    return times


def repeat(session: Session, launch: Launch, iterations: int, events: Events) -> None:
    """Runs inferences for a recorder or a profiler to see."""
    for index in range(iterations):
        launch()
        session.cuda.synchronize()
        events.progress(index / iterations)


def layer_times(trt: Any, session: Session, cuda_graph: bool, iterations: int, events: Events) -> LayerTimes:
    """Times each layer through IProfiler."""
    context = session.context
    on_request = hasattr(type(context), "report_to_profiler")
    collector = Collector(inspector.layers_per_inference(context.engine))
    connection = sink.connect(trt, context, collector, on_request)
    graph: Optional[Launch] = session.capture() if cuda_graph and on_request else None
    if cuda_graph and graph is None:
        events.warn("Layers were timed with plain launches: TensorRT cannot time this CUDA graph.")
    # Before 8.2, the headers promise layer times only for synchronous execution.
    launch = graph or (session.enqueue if on_request else session.execute)

    def profiled() -> None:
        launch()
        if on_request and not context.report_to_profiler():
            raise FailedError("TensorRT reported no layer times")
        connection.drain()
        collector.end_inference()

    try:
        # The first profiled inference also creates the timers, and can take twice as long.
        repeat(session, profiled, 1, events)
        collector.clear()
        repeat(session, profiled, iterations, events)
    finally:
        connection.close()
    return collector.layer_times()
