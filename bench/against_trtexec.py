"""Holds `layerscope run` against trtexec and TensorRT 10's own lists.

    against_trtexec.py PYTHON TRTEXEC FOLDER...

Each FOLDER is from `layerscope run MODEL.onnx`. What is measured is kept in FOLDER.checked, and is not
measured again. The GPU must be idle.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import layerscope_command
from module_truth import finest_rows, score

COMMAND = layerscope_command()
ITERATIONS = 1000


def show(*paths: Path) -> Any:
    return json.loads(subprocess.check_output([COMMAND, "show", "--json", *paths]))


def measure(python: str, trtexec: str, engine: Path, kept: Path) -> None:
    kept.mkdir(exist_ok=True)

    def run(name: str, *flags: str) -> None:
        command = [COMMAND, "run", str(engine), "--python", python, *flags, "-o", str(kept / name)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    for mode, own, peers in (("plain", [], []), ("graph", ["--cuda-graph"], ["--useCudaGraph"])):
        if (kept / mode).exists():
            continue
        timing = [f"--iterations={ITERATIONS}", "--duration=0", "--noDataTransfers", "--useSpinWait"]
        log = subprocess.check_output(
            [trtexec, f"--loadEngine={engine}", *timing, *peers], stderr=subprocess.STDOUT
        )
        (kept / f"{mode}.log").write_bytes(log)
        run(mode, "--iterations", str(ITERATIONS), *own)
    if not (kept / "counters").exists():
        run("counters", "--iterations", "20", "--counters")


def latencies(kept: Path, mode: str) -> str:
    found = re.search(r"GPU Compute Time: .*median = ([\d.]+)", (kept / f"{mode}.log").read_text())
    assert found, f"trtexec printed no latency in {kept}"
    own = show(kept / mode)["latency"]["spread"]["gpu"]["median_ms"]
    return f"{float(found[1]):.4f} | {own / float(found[1]) - 1:+.1%}"


def main(python: str, trtexec: str, *folders: str) -> None:
    print(
        "| Model | Timer | trtexec | `run` | As a graph | `run` | Its layer sum | In the right module"
        " | Reformats | From the trace alone | Kernels with counters |"
    )
    print("|---" * 11 + "|")
    for folder in map(Path, folders):
        kept, model = Path(f"{folder}.checked"), folder / "model.onnx"
        measure(python, trtexec, folder / "model.engine", kept)
        plain, graph = show(kept / "plain", model), show(kept / "graph", model)
        information = json.loads((kept / "plain" / "graph.json").read_text())
        listed = score(plain, information)
        aligned = score(show(*(kept / "plain").glob("*.lsrec*"), model), information)
        counted = finest_rows(show(kept / "counters"))
        kernels = [row for row in counted if not all(one["is_copy"] for one in row["kernels"])]
        print(
            f"| {folder.name} | {' '.join(sorted({one['run']['method'] for one in (plain, graph)}))}"
            f" | {latencies(kept, 'plain')} | {latencies(kept, 'graph')}"
            f" | {graph['total_ms'] / graph['latency']['spread']['gpu']['median_ms'] - 1:+.1%}"
            f" | {listed.right:.1%} | {listed.reformats:.1%} | {aligned.right:.1%}"
            f" | {sum(bool(row['counters']) for row in kernels)} of {len(kernels)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
