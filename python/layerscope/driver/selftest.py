"""`layerscope run --self-test`: layerscope.Profiler against an engine that really executes."""

import gc
import json
import os
import tempfile
from typing import Any, Callable, Dict, Optional

from ..profiler import Profiler
from .events import Events
from .session import Session

_INFERENCES = 5

# A check returns what went wrong, or None.
Check = Callable[[Session], Optional[str]]


class _SkippedError(Exception):
    pass


def check_profiler(new_session: Callable[[], Session], events: Events) -> None:
    checks: Dict[str, Check] = {
        "Profiler with execute": _execute,
        "Profiler with enqueue": lambda session: _plain(session, session.enqueue),
        "Profiler with a CUDA graph": _graph,
        "Profiler deleted before its context": _profiler_deleted_first,
        "Profiler kept after its context": _context_deleted_first,
    }
    for title, check in checks.items():
        try:
            fault = check(new_session())
        except _SkippedError as reason:
            events.send("skipped", f"{title}: {reason}")
        except Exception as error:
            events.send("failed", f"{title}: {error}")
        else:
            events.send("failed" if fault else "passed", f"{title}: {fault}" if fault else title)


def _fault_in(profiler: Profiler) -> Optional[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "profile.json")
        profiler.save(path)
        with open(path, encoding="ascii") as file:
            document: Dict[str, Any] = json.load(file)
    if document["inferences"] != _INFERENCES:
        return "{} inferences were run, {} were found".format(_INFERENCES, document["inferences"])
    if not any(any(layer["times_ms"]) for layer in document["layers"]):
        return "every layer took no time"
    return None


def _run(session: Session, launch: Callable[[], None]) -> None:
    for _ in range(_INFERENCES):
        launch()
        session.cuda.synchronize()


def _plain(session: Session, launch: Callable[[], None]) -> Optional[str]:
    with Profiler(session.context) as profiler:
        _run(session, launch)
    _run(session, launch)  # must not be counted
    return _fault_in(profiler)


def _execute(session: Session) -> Optional[str]:
    if session.sizes_depend_on_data:
        raise _SkippedError("an output has no address until the engine runs")
    return _plain(session, session.execute)


def _graph(session: Session) -> Optional[str]:
    if not hasattr(session.context, "report_to_profiler"):
        raise _SkippedError("needs TensorRT 8.2")
    with Profiler(session.context, cuda_graph=True) as profiler:
        launch = session.capture()
        if launch is None:
            raise _SkippedError("this engine cannot be captured")
        for _ in range(_INFERENCES):
            launch()
            profiler.report()
    return _fault_in(profiler)


def _profiler_deleted_first(session: Session) -> Optional[str]:
    Profiler(session.context)
    gc.collect()
    _run(session, session.enqueue)  # a dangling profiler would crash here
    return _plain(session, session.enqueue)


def _context_deleted_first(session: Session) -> Optional[str]:
    with Profiler(session.context) as profiler:
        _run(session, session.enqueue)
    vars(session).clear()
    gc.collect()
    return _fault_in(profiler)
