"""How many of the gains that `tune` measured lay in their predicted ranges: prices.py FOLDER...

Each FOLDER is from `layerscope tune`. A trial that lost time gained nothing, as it is not kept.
"""

import json
import sys
from pathlib import Path


def main(*folders: str) -> None:
    print("| Model | Trial | Predicted ms | Gain ms | Inside |\n" + "|---" * 5 + "|")
    verdicts = []
    for folder in map(Path, folders):
        for trial in json.loads((folder / "trials.json").read_text())["tuning"]["trials"]:
            if trial["predicted_range_ms"] is None or trial["gain_ms"] is None:
                continue
            (least, most), gain = trial["predicted_range_ms"], trial["gain_ms"]
            verdicts.append(least <= max(gain, 0) <= most)
            print(
                f"| {folder.name} | `{trial['change']}` | {least:.4f} to {most:.4f} | {gain:.4f}"
                f" | {'yes' if verdicts[-1] else 'no'} |"
            )
    print(f"\n{sum(verdicts)} of {len(verdicts)} were inside.")


if __name__ == "__main__":
    main(*sys.argv[1:])
