"""A decoder's steps, as a generating loop runs them: each at a new shape, and awaited before the next."""

import itertools
import time
from typing import Dict, List, NamedTuple

from .events import Events
from .job import Job
from .session import Session, Transfer
from .shapes import Shape

_SECONDS, _FEWEST = 1.0, 10


class _Step(NamedTuple):
    shapes: Dict[str, Shape]
    uploads: List[Transfer]
    downloads: List[Transfer]


def _prepare(session: Session, steps: List[Dict[str, Shape]], cache: List[str]) -> List[_Step]:
    """The cache stays on the GPU, and only the last token's scores are read."""
    whole = [{**session.shapes, **shapes} for shapes in steps]
    allowed, prepared = list(filter(session.allows, whole)), []
    # The first pass gives each tensor its largest buffer, so that in the second they stay where they are.
    for shapes in [*reversed(allowed), *allowed]:
        session.resize(shapes)
        uploads = [one for name, one in session.uploads.items() if name not in cache]
        outputs = session.output_shapes()
        downloads = [
            one._replace(size=one.size // outputs[name][1]) if len(outputs[name]) == 3 else one
            for name, one in session.downloads.items()
            if len(outputs[name]) <= 3
        ]
        prepared.append(_Step(shapes, uploads, downloads))
    session.upload()
    return prepared[len(allowed) :]


def time_steps(
    session: Session, steps: List[Dict[str, Shape]], cache: List[str], job: Job, events: Events
) -> List[float]:
    """The milliseconds of each step on the host's clock. It goes round those that the engine allows."""
    cuda, times = session.cuda, []
    prepared = _prepare(session, steps, cache)
    warm = time.perf_counter() + job.warm_up_ms / 1000
    for at, step in enumerate(itertools.cycle(prepared)):
        start = time.perf_counter()
        session.set_shapes(step.shapes)
        for host, device, size in step.uploads:
            cuda.copy_to_device(device, host, size)
        session.enqueue()
        for host, device, size in step.downloads:
            cuda.copy_to_host(host, device, size)
        cuda.synchronize()
        end = time.perf_counter()
        events.alive()
        if at > 0 and start >= warm:
            times.append((end - start) * 1000)
        if len(times) >= (job.iterations or _FEWEST) and (job.iterations or end > warm + _SECONDS):
            break
    return times
