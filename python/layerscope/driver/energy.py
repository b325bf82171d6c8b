"""The energy of an inference, from a loop that is long beside the meter's steps."""

import statistics
import time
from typing import Any, Callable, Dict, List, NamedTuple, Optional

from .errors import RefusedError
from .events import Events
from .nvml import Nvml
from .rails import Rails

# NVML's counter steps about every 100 ms, and its power is a mean over the last second.
_SETTLE_SECONDS, _IDLE_SECONDS, _BUSY_SECONDS, _SAMPLE_SECONDS = 1.0, 1.5, 5.0, 0.05


class Meter(NamedTuple):
    source: str
    joules: Callable[[], Optional[float]]
    watts: Callable[[], Optional[float]]


class _Sample(NamedTuple):
    time: float
    joules: Optional[float]
    watts: Optional[float]


def find_meter(nvml: Nvml) -> Meter:
    if nvml.joules() is not None:
        return Meter("NVML's energy counter", nvml.joules, nvml.watts)
    if nvml.watts() is not None:
        return Meter("NVML's power", lambda: None, nvml.watts)
    try:
        rails = Rails()
        rails.watts()
    except PermissionError as error:
        raise RefusedError("only root may read this board's power rails. Run this with sudo") from error
    if not rails.names:
        raise RefusedError("NVML tells no power for this GPU, and the board has no power rails")
    return Meter("the module's rails " + " + ".join(rails.names), lambda: None, rails.watts)


def _watch(
    meter: Meter, seconds: float, start: Callable[[], None], wait: Callable[[], None]
) -> List[_Sample]:
    """The meter is read while the GPU works, as a reading can take milliseconds."""
    samples: List[_Sample] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(samples) < 2:
        start()
        joules = meter.joules()
        samples.append(_Sample(time.monotonic(), joules, meter.watts()))
        wait()
    return samples


def _sampled_watts(samples: List[_Sample]) -> Optional[float]:
    powers = [sample.watts for sample in samples if sample.watts is not None]
    return statistics.mean(powers) if powers else None


def _mean_watts(samples: List[_Sample]) -> Optional[float]:
    """From one step of the counter to another, so that no part of a step is missed."""
    steps = [
        (later.time, later.joules)
        for earlier, later in zip(samples, samples[1:])
        if later.joules is not None and later.joules != earlier.joules
    ]
    if len(steps) < 2:
        return _sampled_watts(samples)
    return (steps[-1][1] - steps[0][1]) / (steps[-1][0] - steps[0][0])


def measure(
    meter: Meter, launch: Callable[[], None], wait: Callable[[], None], seconds_each: float, events: Events
) -> Dict[str, Any]:
    batch = max(1, int(_SAMPLE_SECONDS / max(seconds_each, 1e-5)))

    def run_batch() -> None:
        for _ in range(batch):
            launch()
        events.alive()

    def rest() -> None:
        time.sleep(_SAMPLE_SECONDS)

    time.sleep(_SETTLE_SECONDS)
    idle = _watch(meter, _IDLE_SECONDS, events.alive, rest)
    _watch(meter, _SETTLE_SECONDS, run_batch, wait)
    start = time.monotonic()
    busy = _watch(meter, _BUSY_SECONDS, run_batch, wait)
    seconds, watts = time.monotonic() - start, _mean_watts(busy)
    if not watts:
        raise RefusedError(f"{meter.source} stood still while the engine ran")
    return {
        "source": meter.source,
        "seconds": seconds,
        "inferences": batch * len(busy),
        "watts": watts,
        "sampled_watts": _sampled_watts(busy),
        "idle_watts": _mean_watts(idle),
    }
