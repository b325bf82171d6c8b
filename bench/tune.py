"""What `tune` gains over a default FP16 build, and how good its prices were: tune.py PYTHON FOLDER MODEL...

PYTHON has TensorRT, NumPy and onnx. A MODEL is a path, with any flags of its own in the same word. MODEL.npz,
beside MODEL.onnx, gives real inputs. The trials and results stay in FOLDER, so a run that was cut short goes
on. FLAGS holds flags for every `tune`. The GPU must be idle.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

COMMAND = os.environ.get("LAYERSCOPE_COMMAND", "layerscope")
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


def print_prices(priced: list[tuple[str, Trial]]) -> None:
    print(
        "\n| Model | Finding | Trial | Predicted ms | Gain ms | Within half to twice |\n" + "|---" * 6 + "|"
    )
    near = 0
    for name, trial in priced:
        predicted, gain = trial["predicted_ms"], trial["gain_ms"]
        is_near = predicted / 2 <= gain <= predicted * 2
        near += is_near
        print(
            f"| {name} | {trial['finding'] or ''} | {trial['change']} | {predicted:.4f} | {gain:.4f}"
            f" | {'yes' if is_near else 'no'} |"
        )
    print(f"\n{near} of {len(priced)} gained between half and twice their price.")


def main(python: str, out: str, *models: str) -> None:
    print("| Model | FP16 ms | Speed-up | Of which launch | Error | Kept | Minutes | Kept on tuning again |")
    print("|---" * 8 + "|")
    speedups, launches, priced = [], [], []
    for name, *flags in map(shlex.split, models):
        model = Path(name).resolve()
        folder, samples = Path(out).resolve() / model.stem, model.with_suffix(".npz")
        inputs = ["--inputs", str(samples)] if samples.exists() else []
        result = tune(python, model, folder, ["--precision", "fp16", *inputs, *flags])
        if result is None:
            print(f"| {model.stem} | failed |", flush=True)
            continue
        trials = result["tuning"]["trials"]
        speedups.append(result["tuning"]["speedup"] or 1.0)
        launches.append(launch_speedup(result))
        priced += [(model.stem, one) for one in trials if None not in (one["predicted_ms"], one["gain_ms"])]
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
    print_prices(priced)


if __name__ == "__main__":
    main(*sys.argv[1:])
