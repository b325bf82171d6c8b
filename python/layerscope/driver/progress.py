"""Turns the builder's nested phases into one fraction."""

import threading
from typing import Any, Dict, List, Optional

from .events import Events


def monitor(trt: Any, events: Events) -> Any:
    class Monitor(trt.IProgressMonitor):  # type: ignore[misc]
        """Each open phase divides the current step of the phase around it."""

        def __init__(self) -> None:
            trt.IProgressMonitor.__init__(self)
            self._lock = threading.Lock()
            self._phases: Dict[str, List[int]] = {}  # steps done, steps in all

        def phase_start(self, phase: str, _parent: Optional[str], steps: int) -> None:
            with self._lock:
                self._phases[phase] = [0, max(steps, 1)]

        def phase_finish(self, phase: str) -> None:
            with self._lock:
                self._phases.pop(phase, None)

        def step_complete(self, phase: str, step: int) -> bool:
            with self._lock:
                if phase in self._phases:
                    self._phases[phase][0] = step + 1
                fraction = 0.0
                for done, steps in reversed(list(self._phases.values())):
                    fraction = min((done + fraction) / steps, 1.0)
            events.progress(fraction)
            return True

    return Monitor()
