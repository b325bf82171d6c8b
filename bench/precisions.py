"""`tune --precisions` beside FP16 and Model Optimizer's defaults: precisions.py PYTHON FOLDER...

Each FOLDER is from precision_models.py, and PYTHON has TensorRT, NumPy, onnx and ONNX Runtime. All engines
are launched as CUDA graphs, and timed in turns at the end. What is finished stays in the folders, so a run
that was cut short goes on. FLAGS holds flags for `tune`, `--budget 15` by default. The GPU must be idle.

With `-` for PYTHON it does only what needs no GPU: the peer's models, which need nvidia-modelopt[onnx], and
FP32's outputs, against which the peer is scored.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
from measure import layerscope_command
from precision_inputs import batches_of, flags_of, model_optimizer

KINDS, CALIBRATING, MAX_DROP = ("int8", "fp8"), 512, 1
ROUNDS, INFERENCES = 3, 100


def prepare(folder: Path) -> None:
    for kind in KINDS:
        if not (folder / f"peer-{kind}.onnx").exists():
            model_optimizer(
                folder / "model.onnx", kind, batches_of(folder, CALIBRATING), folder / f"peer-{kind}.onnx"
            )
    if "--labels" not in flags_of(folder) and not (folder / "reference.npz").exists():
        session = onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
        results = zip(*(session.run(None, feed) for feed in batches_of(folder)))
        names = [output.name for output in session.get_outputs()]
        numpy.savez(folder / "reference.npz", **dict(zip(names, map(numpy.concatenate, results))))


def layerscope(folder: Path, *words: str) -> Any:
    """None if it gave no result. A check that fails still gives one."""
    done = subprocess.run([layerscope_command(), *words], stdout=subprocess.PIPE, cwd=folder)
    return json.loads(done.stdout) if "--json" in words and done.stdout.startswith(b"{") else None


def once(folder: Path, name: str, *words: str) -> Any:
    saved, start = folder / f"{name}.json", time.monotonic()
    if not saved.exists():
        result = layerscope(folder, *words, "-o", name, "--json")
        if result is None:
            return None
        saved.write_text(json.dumps({**result, "minutes": (time.monotonic() - start) / 60}))
    return json.loads(saved.read_text())


def peers_drop(folder: Path, kind: str, common: list[str], fp32_score: float) -> float | None:
    """Its own reference would have its Q/DQ nodes, so its score is held against FP32's."""
    against = ["--reference", "reference.npz"] if (folder / "reference.npz").exists() else []
    flags = [
        *common,
        "--strongly-typed",
        *flags_of(folder),
        *against,
        "--max-drop",
        "99.9",
        "--max-builds",
        "1",
    ]
    result = once(folder, f"peer-{kind}", "accuracy", f"peer-{kind}.onnx", *flags)
    value = result and result["accuracy"]["metric"]["value"]
    return None if value is None else 100 * (1 - float(value) / fp32_score)


def latencies(folder: Path, engines: dict[str, str], common: list[str]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in engines if (folder / engines[name]).exists()}
    flags = [*common, *flags_of(folder, "--labels", "--metric"), "--iterations", str(INFERENCES)]
    for _ in range(ROUNDS):
        for name, own in times.items():
            layerscope(folder, "run", engines[name], *flags, "-o", "timed")
            own.append(layerscope(folder, "show", "timed", "--json")["latency"]["gpu_ms"])
    return {name: statistics.median(own) for name, own in times.items()}


def measure(python: str, folder: Path) -> float | None:
    common = ["--python", python, "--cuda-graph"]
    flags = ["--precision", "fp16", "--precisions", ",".join(KINDS), *flags_of(folder)]
    flags += shlex.split(os.environ.get("FLAGS", "--budget 15"))
    result = once(folder, "tuned", "tune", "model.onnx", *common, *flags)
    if not result or result["tuning"]["best"] is None:
        print(f"| {folder.name} | failed |", flush=True)
        return None
    metric, trials = result["accuracy"]["metric"], result["tuning"]["trials"]
    drops = {kind: peers_drop(folder, kind, common, metric["reference"]) for kind in KINDS}
    engines = {"fp16": "tuned/trials/0/model.engine", "ours": "tuned/model.engine"}
    ms = latencies(folder, {**engines, **{kind: f"peer-{kind}/model.engine" for kind in KINDS}}, common)
    peers = [
        f"{ms['fp16'] / ms[kind]:.2f}, {drop:.2f}%{'' if drop <= MAX_DROP else ' (over)'}"
        if kind in ms and drop is not None
        else "failed"
        for kind, drop in drops.items()
    ]
    best = trials[result["tuning"]["best"]]["quantization"]
    builds = max(trial["accuracy"]["builds"] for trial in trials if trial["accuracy"])
    print(
        f"| {folder.name} | {ms['fp16']:.3f} | {ms['fp16'] / ms['ours']:.2f}, {metric['drop']:.2f}%"
        f" | {best['type'] + ', without ' + best['summary'] if best else 'nothing'} | {' | '.join(peers)}"
        f" | {builds} | {result['minutes']:.1f} |",
        flush=True,
    )
    return ms["fp16"] / ms["ours"]


def main(python: str, folders: list[Path]) -> None:
    for folder in folders:
        prepare(folder)
    if python == "-":
        return
    print("| Model | FP16 ms | Speed-up, drop | Quantised | Peer's INT8 | Peer's FP8 | Builds | Minutes |")
    print("|---" * 8 + "|")
    speedups = [one for one in (measure(python, folder) for folder in folders) if one]
    print(
        f"| Geometric mean of {len(speedups)} | | {statistics.geometric_mean(speedups):.2f} |"
        if speedups
        else ""
    )


if __name__ == "__main__":
    main(sys.argv[1], list(map(Path, sys.argv[2:])))
