"""What a step tells its parent: its progress, and then one reply. src/measure/run/driver.cpp reads them."""

import json
import os
import time
from typing import Any, List


def as_json(value: Any) -> Any:
    """Named tuples become objects."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: as_json(one) for key, one in value.items()}
    return [as_json(one) for one in value] if isinstance(value, (list, tuple)) else value


class Events:
    """One line an event, on a descriptor of its own, so that no library's output can forge one."""

    def __init__(self, descriptor: int) -> None:
        self._pipe = os.fdopen(descriptor, "wb", closefd=False)
        self._last_sent = 0.0
        self.warnings: List[str] = []

    def send(self, kind: str, text: str = "") -> None:
        self._last_sent = time.monotonic()
        self._pipe.write("{} {}\n".format(kind, text.replace("\n", " ")).encode("utf-8", "replace"))
        self._pipe.flush()

    def stage(self, text: str) -> None:
        self.send("stage", text)

    def long_stage(self, text: str) -> None:
        """One that is worth a line of its own in the terminal."""
        self.send("long-stage", text)

    def progress(self, fraction: float) -> None:
        if time.monotonic() - self._last_sent > 0.1:
            self.send("progress", str(int(100 * fraction)))

    def alive(self) -> None:
        """Tells a slow step from a hung one."""
        if time.monotonic() - self._last_sent > 0.25:
            self.send("alive")

    def warn(self, text: str) -> None:
        """It goes into the reply, and into the saved profile, so that `show` repeats it."""
        self.warnings.append(text)

    def reply(self, outcome: str, message: str = "", answer: Any = None) -> None:
        reply = {"outcome": outcome, "message": message, "warnings": self.warnings, "answer": as_json(answer)}
        self.send("reply", json.dumps(reply, ensure_ascii=False))
