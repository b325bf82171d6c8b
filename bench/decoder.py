"""`run --sweep` on a decoder beside a bare generating loop: decoder.py PYTHON ENGINE ROUNDS

The engine is that of `decoder` in tests/gpu/gpu_models.py. The two take turns, and figures are medians over
the rounds. The GPU must be idle.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from load import points_in
from measure import layerscope_command

PROMPTS, TOKENS, REPEATS = (64, 512), 32, 40
BARE_LOOP = Path(__file__).parents[1] / "tests" / "gpu" / "programs" / "generate.py"


def ours(python: str, engine: str, folder: str) -> list[float]:
    """The milliseconds to the first token of each prompt, and then the tokens a second after each."""
    shapes = [f"input_ids:1x{length}" for length in PROMPTS]
    command = [layerscope_command(), "run", engine, "--python", python, "-o", folder, "--sweep", *shapes]
    subprocess.run(command, capture_output=True, check=True)
    points = points_in(Path(folder))
    return [point["p50_ms" if point["phase"] == "prefill" else "items_per_second"] for point in points]


def theirs(python: str, engine: str) -> list[float]:
    command = [python, str(BARE_LOOP), engine, str(TOKENS), *map(str, PROMPTS * REPEATS)]
    prompts = json.loads(subprocess.check_output(command))
    return [
        statistics.median(one[key] for one in prompts[at :: len(PROMPTS)])
        for key in ("first_ms", "per_second")
        for at in range(len(PROMPTS))
    ]


def main(python: str, engine: str, rounds: int, folder: str) -> None:
    turns = [(theirs(python, engine), ours(python, engine, folder)) for _ in range(rounds)]
    names = [f"{what} at {length}" for what in ("First token, ms", "Tokens a second") for length in PROMPTS]
    print("| Figure | The bare loop | Its range | Ours | Its range |\n" + "|---" * 5 + "|")
    for at, name in enumerate(names):
        peer, own = ([turn[side][at] for turn in turns] for side in (0, 1))
        change = statistics.median(own) / statistics.median(peer) - 1
        ranges = [f"{min(values):.4g} to {max(values):.4g}" for values in (peer, own)]
        print(f"| {name} | {statistics.median(peer):.4g} | {ranges[0]} | {change:+.1%} | {ranges[1]} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]), scratch)
