"""What `tune` gains over a default FP16 build: tune.py PYTHON FOLDER MODEL...

PYTHON has TensorRT, NumPy, onnx and ONNX Runtime. A MODEL is a path, with any flags of its own in the same
word. MODEL.npz, beside MODEL.onnx, gives real inputs; without it they are random. The trials and results stay
in FOLDER, so a run that was cut short goes on. FLAGS holds flags for every `tune`. The GPU must be idle.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import layerscope_command

COMMAND = layerscope_command()
FLAGS = shlex.split(os.environ.get("FLAGS", ""))
Trial = dict[str, Any]


def tune(python: str, model: Path, folder: Path, flags: list[str], cwd: Path = Path()) -> Any:
    result = folder.with_name(folder.name + ".json")
    if not result.exists():
        command = [COMMAND, "tune", model, "--python", python, "-o", folder, "--json", *FLAGS, *flags]
        done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, cwd=cwd)
        if done.returncode != 0:
            return None
        result.write_bytes(done.stdout)
    return json.loads(result.read_text())


def kept(result: Any) -> list[Trial]:
    return [trial for trial in result["tuning"]["trials"][1:] if trial["verdict"] == "kept"]


def launch_speedup(result: Any) -> float:
    launches = [trial for trial in kept(result) if trial["change"] == "cuda-graph"]
    return next((1 + trial["gain_ms"] / trial["gpu_ms"] for trial in launches), 1.0)


def kept_again(python: str, folder: Path, result: Any, inputs: list[str]) -> str:
    """Tunes the result, from the command that reproduces it."""
    _, _, model, _, _, *flags = shlex.split(result["reproduce"]["layerscope"])
    again = tune(python, folder / model, folder.with_name(folder.name + "-again"), flags + inputs, folder)
    return "failed" if again is None else ", ".join(trial["change"] for trial in kept(again)) or "nothing"


def main(python: str, out: str, *models: str) -> None:
    print("| Model | FP16 ms | Speed-up | Of which launch | Error | Kept | Minutes | Kept on tuning again |")
    print("|---" * 8 + "|")
    speedups, launches = [], []
    for name, *flags in map(shlex.split, models):
        model = Path(name).resolve()
        folder, samples = Path(out).resolve() / model.stem, model.with_suffix(".npz")
        inputs = ["--inputs", str(samples)] if samples.exists() else ["--random-inputs", "-1:1"]
        result = tune(python, model, folder, ["--precision", "fp16", *inputs, *flags])
        if result is None:
            print(f"| {model.stem} | failed |", flush=True)
            continue
        trials = result["tuning"]["trials"]
        speedups.append(result["tuning"]["speedup"] or 1.0)
        launches.append(launch_speedup(result))
        print(
            f"| {model.stem} | {trials[0]['gpu_ms']:.4f} | {speedups[-1]:.2f} | {launches[-1]:.2f}"
            f" | {max(output['error'] for output in result['accuracy']['outputs']):.2g}"
            f" | {', '.join(trial['change'] for trial in kept(result)) or 'nothing'}"
            f" | {sum(trial['seconds'] or 0 for trial in trials) / 60:.1f}"
            f" | {kept_again(python, folder, result, inputs)} |",
            flush=True,
        )
    if speedups:
        means = statistics.geometric_mean(speedups), statistics.geometric_mean(launches)
        print("| Geometric mean | | {:.2f} | {:.2f} |".format(*means))


if __name__ == "__main__":
    main(*sys.argv[1:])
