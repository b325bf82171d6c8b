"""Runs the program, and gives 70 for each metric of each layer in NCU_LAYERS, or fails with NCU_ERROR."""

import csv
import json
import os
import subprocess
import sys

flags = dict(word.partition("=")[::2] for word in sys.argv[1:] if word.startswith("--"))
error = os.environ.get("NCU_ERROR")
with open(flags["--log-file"], "w") as out:
    if error and ("dram" in flags["--metrics"] or "metric" not in error):
        print("==ERROR==", error, file=out)
        sys.exit(1)
    subprocess.run(sys.argv[1 + len(flags) :], check=True)
    table = csv.writer(out, quoting=csv.QUOTE_ALL)
    titles = ["ID", "Process ID", "thread Domain:Push/Pop_Range", "Kernel Name"]
    table.writerow([*titles, "Metric Name", "Metric Unit", "Metric Value"])
    for at, layer in enumerate(json.loads(os.environ["NCU_LAYERS"])):
        for metric in flags["--metrics"].split(","):
            unit = "%" if "pct" in metric else "byte" if "bytes" in metric else "ns"
            table.writerow([at, 1, f'1  "TensorRT:{layer}{":none" * 6}"', "k", metric, unit, 70])
