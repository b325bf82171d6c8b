"""Holds `layerscope run` against a bare loop on the same engines: run_latency.py PYTHON ENGINE...

PYTHON has TensorRT 8.5 or later. Each figure is the median of rounds that take turns. The GPU must be idle.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

APPLICATION = Path(__file__).parents[1] / "tests" / "gpu" / "programs" / "application.py"
COMMAND = os.environ.get("LAYERSCOPE_COMMAND", "layerscope")
ROUNDS = int(os.environ.get("ROUNDS", "3"))
ITERATIONS = "500"


def output_of(*command: object) -> Any:
    return json.loads(subprocess.check_output([str(word) for word in command], stderr=subprocess.DEVNULL))


def measured(python: str, engine: str, *flags: str) -> tuple[float, float]:
    """The median GPU latency, and the sum of the layers."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            COMMAND,
            "run",
            engine,
            "--python",
            python,
            "--iterations",
            ITERATIONS,
            "-o",
            folder,
            *flags,
        ]
        subprocess.run(command, capture_output=True, check=True)
        profile = output_of(COMMAND, "show", folder, "--json")
    return profile["latency"]["spread"]["gpu"]["median_ms"], profile["total_ms"]


def main(python: str, *engines: str) -> None:
    print("| Engine | Bare loop | `run` | | Bare graph | `run --cuda-graph` | | Its layer sum | |")
    print("|---" * 9 + "|")
    for engine in engines:
        rounds = []
        for _ in range(ROUNDS):
            bare = output_of(python, APPLICATION, engine, "latency", ITERATIONS)
            plain, _ = measured(python, engine)
            rounds.append([bare["plain"], plain, bare["graph"], *measured(python, engine, "--cuda-graph")])
        loop, run, graph, run_graph, layers = map(statistics.median, zip(*rounds))
        print(
            f"| {engine} | {loop:.4f} | {run:.4f} | {run / loop - 1:+.1%} | {graph:.4f} | {run_graph:.4f}"
            f" | {run_graph / graph - 1:+.1%} | {layers:.4f} | {layers / run_graph - 1:+.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
