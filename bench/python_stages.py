"""Ways to find the times of a Python program's stages: `record`'s hook, py-spy and a sampling thread.

    python bench/python_stages.py PYTHON [--py-spy PATH] [--frames 100]

Each way's times are held against the program's own clock in the same run. PYTHON needs NumPy, and should not
be 3.10 or 3.11, where that clock includes a cost of the hook that `record` takes out. Only the host's work is
compared, so the engine is the tests' stand-in and no GPU is needed.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from measure import layerscope_command

HERE = Path(__file__).parent
STAND_IN = HERE.parent / "tests" / "record"
STAGES = ("preprocess", "infer", "postprocess")
PROGRAM = """
import collections, json, sys, threading, time
import numpy as np
from guest import enqueue, start_gpu

gpu, image = start_gpu(), np.zeros((720, 1280, 3), np.uint8)
def preprocess(): return image.astype(np.float32) / 255
def infer(): enqueue(gpu); gpu.fake_wait(0)
def postprocess():
    total = 0
    for box in range(40_000): total += box * box

samples, own = collections.Counter(), collections.Counter()
def sample(thread):
    while True:
        time.sleep(0.001)
        frame = sys._current_frames()[thread]
        while frame: samples[frame.f_code.co_name] += 1; frame = frame.f_back
if sys.argv[2] == "sample":
    threading.Thread(target=sample, args=[threading.get_ident()], daemon=True).start()
for _ in range(int(sys.argv[1])):
    for stage in (preprocess, infer, postprocess):
        start = time.perf_counter(); stage(); own[stage.__name__] += time.perf_counter() - start
print("OWN", json.dumps([own, dict(samples)]))
"""
Times = dict[str, float]


class Trial:
    def __init__(self, folder: Path, python: str, py_spy: str, frames: int) -> None:
        self.folder, self.python, self.py_spy, self.frames = folder, python, py_spy, frames
        wheels = next(path for entry in sys.path if (path := Path(entry, "nvidia", "cu13")).is_dir())
        build = ["c++", "-std=c++17", "-shared", "-fPIC", "-isystem", str(wheels / "include")]
        subprocess.run([*build, str(STAND_IN / "fake_gpu.cpp"), "-o", str(folder / "gpu.so")], check=True)
        for name in ("libcuda.so.1", "libcupti.so.13", "libnvidia-ml.so.1"):
            (folder / name).symlink_to("gpu.so")
        (folder / "program.py").write_text(PROGRAM)
        self.environment = os.environ | {
            "PYTHONPATH": str(STAND_IN),
            "TEST_NVTX": str(wheels / "lib" / "libnvtx3interop.so.1"),
            "LD_LIBRARY_PATH": str(folder),
            "LAYERSCOPE_CUPTI": str(folder),
        }

    def run(self, *prefix: str, mode: str = "") -> list[Times]:
        """The program's own seconds in each stage, and its own samples."""
        command = [*prefix, self.python, str(self.folder / "program.py"), str(self.frames), mode]
        said = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        if "OWN " not in said.stdout:
            sys.exit(said.stderr)
        return list(json.loads(said.stdout.partition("OWN ")[2].splitlines()[0]))

    def alone(self) -> list[Times]:
        own = self.run()[0]
        return [own, own]

    def hook(self) -> list[Times]:
        recording = tempfile.mkdtemp(dir=self.folder)
        own = self.run(layerscope_command(), "record", "-o", recording, "--")[0]
        stages = json.loads(subprocess.check_output([layerscope_command(), "show", "--json", recording]))
        return [own, {stage["name"]: stage["mean_ms"] for stage in stages["stages"]}]

    def spy(self, rate: int) -> list[Times]:
        stacks = self.folder / "stacks"
        options = ["--idle", "--nonblocking", "--format=raw", f"--rate={rate}", f"--output={stacks}"]
        own = self.run(self.py_spy, "record", *options, "--")[0]
        samples: Counter[str] = Counter()
        for line in stacks.read_text().splitlines():
            stack, _, count = line.rpartition(" ")
            samples.update({stage: int(count) for stage in STAGES if f";{stage} (" in stack})
        return [own, dict(samples)]


def worst_error(own: Times, found: Times) -> float:
    """Of a stage's share, so that a sampler is not blamed for the samples that it drops."""
    own_sum, found_sum = (sum(times.get(stage, 0) for stage in STAGES) for times in (own, found))
    return max(abs(found.get(stage, 0) / found_sum / (own[stage] / own_sum) - 1) for stage in STAGES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--py-spy", default="py-spy")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), arguments.python, arguments.py_spy, arguments.frames)
        ways: dict[str, Callable[[], list[Times]]] = {
            "No profiler": trial.alone,
            "record": trial.hook,
            "py-spy, 100 Hz": lambda: trial.spy(100),
            "py-spy, 1,000 Hz": lambda: trial.spy(1000),
            "A sampling thread": lambda: trial.run(mode="sample"),
        }
        rounds = [{name: way() for name, way in ways.items()} for _ in range(arguments.rounds)]
    print(f"{'':20} frame ms  worst stage's error")
    for name in ways:
        frame_s = statistics.median(sum(each[name][0].values()) for each in rounds) / arguments.frames
        error = statistics.median(worst_error(*each[name]) for each in rounds)
        print(f"{name:20} {frame_s * 1e3:8.2f} {error:8.1%}")


if __name__ == "__main__":
    main()
