"""What `layerscope record` costs and how true it is, beside Nsight Systems.

Needs an idle GPU, nvcc, nsys, and a PYTHON with TensorRT 8.5 or later:

    python bench/record_overhead.py PYTHON ENGINE [--nsys PATH] [--modes plain graph frame]

The mode `frame` times a whole frame of detector.py, and needs Ultralytics and an engine of YOLO11n.

A host's speed drifts by more than the differences being measured. So every profiler has its own copies of the
workload, all alive at once, which take short turns on one core in shuffled order, and each round is compared
with the same round without a profiler. Figures are means, since a median would hide the windows of --sample.
"""

import argparse
import json
import os
import random
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from measure import layerscope_command

HERE = Path(__file__).parent
PROGRAMS = HERE.parent / "tests" / "gpu" / "programs"
NONE, NSYS = "No profiler", "Nsight Systems"
RECORD, WHOLE, SAMPLE = "record", "record --every-inference", "record --sample"
# Each floor with the time for which record_floor.cpp traces kernels.
FLOORS = {
    "Floor: attached, off": "never",
    "Floor: on once, then off": "briefly",
    "Floor: kernels only": "always",
}
PROFILERS = [NONE, *FLOORS, RECORD, WHOLE, SAMPLE, NSYS]
# What each kind of workload times.
MODES = {
    "plain": ("GPU latency", "launching"),
    "graph": ("GPU latency", "launching"),
    "frame": ("whole frame", "inference stage"),
}
INFERENCES_A_TURN = 10
WARM_UP_INFERENCES, WARM_UP_SECONDS = 210, 1.2
WARM_UP_ROUNDS = 4  # after which `record` has begun to rest
Rounds = dict[str, list[float]]  # each profiler's mean in each round


@dataclass
class Tools:
    layerscope: str
    nsys: str
    floor: Path
    python: str
    engine: str


class Worker:
    """One copy of the workload under one profiler."""

    def __init__(self, tools: Tools, mode: str, profiler: str, output: Path) -> None:
        self.mode, self.profiler, self.output = mode, profiler, output
        record = [tools.layerscope, "record", "-o", str(output)]
        lightest_nsys = ["--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none", "--cuda-graph-trace=node"]
        prefix = {
            RECORD: [*record, "--"],
            WHOLE: [*record, "--every-inference", "--"],
            SAMPLE: [*record, "--sample", "--"],
            NSYS: [tools.nsys, "profile", *lightest_nsys, "-o", str(output)],
        }.get(profiler, [])
        path = os.pathsep.join([str(PROGRAMS), os.environ.get("PYTHONPATH", "")])
        environment = dict(os.environ, PYTHONPATH=path)
        if profiler in FLOORS:
            environment["CUDA_INJECTION64_PATH"] = environment["NVTX_INJECTION64_PATH"] = str(tools.floor)
            environment["FLOOR_KERNELS"] = FLOORS[profiler]
        self.log = output.with_suffix(".log")
        address = f"{output}.socket"
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(address)
        self.listener.listen()
        with self.log.open("w") as log:
            command = [*prefix, tools.python, str(HERE / "record_workload.py"), tools.engine, mode, address]
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def connect(self) -> None:
        while not select.select([self.listener], [], [], 1)[0]:
            if self.process.poll() is not None:
                self.fail()
        self.connection = Connection(self.listener.accept()[0].detach())
        self.listener.close()

    def fail(self) -> NoReturn:
        sys.exit(f"{self.profiler} failed:\n{self.log.read_text()}")

    def send(self, *request: object) -> None:
        self.connection.send(request)

    def answer(self) -> Any:
        try:
            return self.connection.recv()
        except EOFError:
            self.fail()

    def ask(self, *request: object) -> Any:
        self.send(*request)
        return self.answer()


def take_turns(workers: list[Worker], rounds: int) -> tuple[Rounds, Rounds]:
    """Of the GPU latency, and of the host's time for launching."""
    shuffler = random.Random(0)
    latencies: Rounds = {profiler: [] for profiler in PROFILERS}
    launches: Rounds = {profiler: [] for profiler in PROFILERS}
    for turn in range(-WARM_UP_ROUNDS, rounds):
        times: dict[str, list[tuple[float, float]]] = {profiler: [] for profiler in PROFILERS}
        for worker in shuffler.sample(workers, len(workers)):
            # The first inference of a turn finds cold caches, and the GPU in another process's context.
            times[worker.profiler] += worker.ask("infer", INFERENCES_A_TURN + 1)[1:]
        if turn < 0:
            continue
        for profiler, pairs in times.items():
            latencies[profiler].append(statistics.mean(latency for latency, _ in pairs))
            launches[profiler].append(statistics.mean(launch for _, launch in pairs))
    return latencies, launches


def difference(these: list[float], those: list[float]) -> tuple[float, float]:
    """The mean and its standard error."""
    differences = [a - b for a, b in zip(these, those, strict=True)]
    return statistics.mean(differences), statistics.stdev(differences) / len(differences) ** 0.5


def print_overhead(title: str, means: Rounds) -> None:
    plain, nsys_adds = statistics.mean(means[NONE]), difference(means[NSYS], means[NONE])[0]
    print(f"\n{title:28}    mean ms        added ms     share   of nsys's")
    for profiler in PROFILERS:
        added, error = difference(means[profiler], means[NONE])
        row = f"{profiler:28} {plain + added:10.4f} {added:7.4f} ±{error:6.4f}"
        print(f"{row} {added / plain:9.1%} {added / nsys_adds:11.2f}", flush=True)


def nsys_layers(tools: Tools, output: Path) -> dict[str, float]:
    """Nsight Systems' own records, put into layers by the same analysis as ours."""
    export = [tools.nsys, "export", "--type=sqlite", "-o", f"{output}.sqlite", f"{output}.nsys-rep"]
    subprocess.run(export, check=True, capture_output=True)
    return layers_of(tools, Path(f"{output}.sqlite"))


def layers_of(tools: Tools, trace: Path) -> dict[str, float]:
    profile = json.loads(subprocess.check_output([tools.layerscope, "show", "--json", str(trace)]))
    return {layer["name"]: layer["mean_ms"] for layer in profile["layers"] if layer["mean_ms"]}


def print_accuracy(tools: Tools, ours: Worker, theirs: Worker) -> None:
    own, other = layers_of(tools, ours.output), nsys_layers(tools, theirs.output)
    if own.keys() != other.keys():
        sys.exit(f"Only one profiler saw these layers: {sorted(own.keys() ^ other.keys())}")
    errors = [abs(own[name] / other[name] - 1) for name in own]
    print(
        f"{len(own)} layers take {sum(own.values()):.4f} ms, and {sum(other.values()):.4f} under nsys."
        f" A layer's time differs by a median of {statistics.median(errors):.1%}, and by at most"
        f" {max(errors):.1%}; {sum(error > 0.02 for error in errors)} differ by over 2%."
    )


def compare(tools: Tools, folder: Path, modes: list[str], rounds: int, copies: int) -> None:
    def start(mode: str, profiler: str) -> Worker:
        everyone.append(Worker(tools, mode, profiler, folder / str(len(everyone))))
        return everyone[-1]

    everyone: list[Worker] = []
    timed = {mode: [start(mode, profiler) for profiler in PROFILERS * copies] for mode in modes}
    for worker in everyone:
        worker.connect()
    for worker in everyone:  # alone on the GPU, since all of their kernels count
        worker.ask("prepare")
        worker.ask("infer", WARM_UP_INFERENCES)
        worker.ask("pin", max(os.sched_getaffinity(0)))
    time.sleep(WARM_UP_SECONDS)

    means = {mode: take_turns(workers, rounds) for mode, workers in timed.items()}
    for worker in everyone:
        worker.send()
    for worker in everyone:
        worker.process.wait()
    for mode, workers in timed.items():
        for title, rounds_of_it in zip(MODES[mode], means[mode], strict=True):
            print_overhead(f"{mode}: {title}", rounds_of_it)
        print_accuracy(tools, workers[PROFILERS.index(RECORD)], workers[PROFILERS.index(NSYS)])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python")
    parser.add_argument("engine")
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["plain", "graph"])
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--copies", type=int, default=3, help="processes under each profiler")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the traces")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        floor = folder.absolute() / "floor.so"
        tools = Tools(layerscope_command(), arguments.nsys, floor, arguments.python, arguments.engine)
        build = [
            "nvcc",
            "-O2",
            "-shared",
            "-Xcompiler=-fPIC",
            "-cudart=none",
            "-lcupti",
            "-o",
            str(tools.floor),
        ]
        subprocess.run([*build, str(HERE / "record_floor.cpp")], check=True)
        subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
        subprocess.run([tools.nsys, "--version"], check=True)
        compare(tools, folder, arguments.modes, arguments.rounds, arguments.copies)


if __name__ == "__main__":
    main()
