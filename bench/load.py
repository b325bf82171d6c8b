"""`run --streams` beside trtexec: load.py PYTHON TRTEXEC ROUNDS ENGINE...

The two take turns, each with a thread for every stream and with the copies. Figures are medians over the
rounds, and ± is half the range of trtexec's own rounds. The GPU must be idle.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import layerscope_command

STREAMS = (1, 2, 4, 8)


def points_in(path: Path) -> Any:
    shown = subprocess.check_output([layerscope_command(), "show", path, "--json"])
    return json.loads(shown)["load"]["points"]


def ours(python: str, engine: str, as_graph: bool, folder: Path) -> Any:
    flags = [
        "--streams",
        ",".join(map(str, STREAMS)),
        *["--cuda-graph"] * as_graph,
        "-o",
        str(folder / "run"),
    ]
    subprocess.run(
        [layerscope_command(), "run", engine, "--python", python, *flags], capture_output=True, check=True
    )
    return points_in(folder / "run")


def theirs(trtexec: str, engine: str, as_graph: bool, folder: Path) -> Any:
    with (folder / "trtexec.log").open("w") as log:
        for count in STREAMS:
            flags = [f"--infStreams={count}", "--threads", "--duration=1", *["--useCudaGraph"] * as_graph]
            subprocess.run([trtexec, f"--loadEngine={engine}", *flags], stdout=log, stderr=log, check=True)
    return points_in(folder / "trtexec.log")


def main(python: str, trtexec: str, rounds: int, engines: list[str], folder: Path) -> None:
    print("| Engine | Launch | Streams | trtexec's a second | Ours | trtexec's p99 ms | Ours |")
    print("|---" * 7 + "|")
    for engine in engines:
        for as_graph in (False, True):
            turns = [
                (theirs(trtexec, engine, as_graph, folder), ours(python, engine, as_graph, folder))
                for _ in range(rounds)
            ]
            for at, count in enumerate(STREAMS):
                cells = [Path(engine).stem, "graph" if as_graph else "plain", str(count)]
                for key, digits in (("throughput", 0), ("p99_ms", 3)):
                    peers, owns = ([turn[side][at][key] for turn in turns] for side in (0, 1))
                    peer, own = statistics.median(peers), statistics.median(owns)
                    spread = (max(peers) - min(peers)) / (2 * peer)
                    cells += [f"{peer:,.{digits}f} ±{spread:.0%}", f"{own / peer - 1:+.1%}"]
                print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:], Path(scratch))
