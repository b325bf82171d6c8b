"""The program that record_overhead.py profiles: record_workload.py ENGINE plain|graph|frame SOCKET.

It runs inferences when asked over the socket, so that copies under different profilers can take turns.
"""

from __future__ import annotations

import os
import sys
import time
from multiprocessing.connection import Client

from bare_engine import BareEngine, elapsed_ms, made  # type: ignore[import-not-found]


class Workload:
    def prepare(self) -> None:
        """Does what needs the GPU to itself."""

    def pin(self, cpu: int) -> None:
        os.sched_setaffinity(0, {cpu})  # this thread only


class EngineWorkload(Workload):
    def __init__(self, path: str, mode: str) -> None:
        self.engine = BareEngine(path, short_ranges=True)
        self.start, self.end = made("cuEventCreate", 0), made("cuEventCreate", 0)
        self.mode = mode

    def prepare(self) -> None:
        self.launch = self.engine.captured() if self.mode == "graph" else self.engine.enqueue

    def infer(self, count: int) -> list[tuple[float, float]]:
        """Each one's GPU latency and launching time. It is awaited before the next, as in a service."""
        times = []
        for _ in range(count):
            self.engine.record(self.start)
            before = time.perf_counter()
            self.launch()
            launching_ms = (time.perf_counter() - before) * 1e3
            self.engine.record(self.end)
            self.engine.wait()
            times.append((elapsed_ms(self.start, self.end), launching_ms))
        return times


class FrameWorkload(Workload):
    """A whole frame of Ultralytics', whose engine must be YOLO11n."""

    def __init__(self, path: str) -> None:
        from detector import Detector

        self.detector = Detector(path)

    def infer(self, count: int) -> list[tuple[float, float]]:
        """Each frame's time, and its inference stage's."""
        return [
            (times["frame"], times["inference"]) for times in (self.detector.detect() for _ in range(count))
        ]


def main(path: str, mode: str, address: str) -> None:
    workload = FrameWorkload(path) if mode == "frame" else EngineWorkload(path, mode)
    with Client(address) as connection:
        while request := connection.recv():
            method, *arguments = request
            connection.send(getattr(workload, method)(*arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
