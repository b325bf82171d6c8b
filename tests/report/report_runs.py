"""The runs that the tests report on: made-up ones, which need no corpus, and a list of the real ones."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from trtexec_files import write_profile

FORMATS = {
    "fp32": "Row major linear FP32",
    "fp16": "Channel major FP16 format where channel % 8 == 0",
    "int8": "Thirty-two wide channel vectorized row major Int8 format",
}
WEIGHT_TYPES = {"fp16": "Half", "int8": "Int8"}
SHAPE = [1, 64, 56, 56]
CONVOLUTION_WEIGHTS = 64 * 64 * 9
SLOW_INFERENCE = 37

DLA_TABLE = """\
[I] === Profile (100 iterations ) ===
[I]                     Layer   Time (ms)   Avg. Time (ms)   Time %
[I]               data to nvm       10.00             0.10      2.5
[I]   {conv1,relu1,pool1,fc2}       20.00             0.20      5.0
[I]          data copy finish        5.00             0.05      1.2
[I]  prob input reformatter 0      360.00             3.60     90.0
[I]                fc2 finish        1.00             0.01      0.3
[I]                      prob        4.00             0.04      1.0
[I]                     Total      400.00             4.00    100.0
"""


def tensor(name, precision):
    return {"Name": name, "Location": "Device", "Dimensions": SHAPE, "Format/Datatype": FORMATS[precision]}


def reformat(reader, source, output, precision):
    return {
        "Name": f"Reformatting CopyNode for Input Tensor 0 to {reader}",
        "LayerType": "Reformat",
        "ParameterType": "Reformat",
        "Origin": "REFORMAT",
        "Inputs": [tensor(source, "fp32")],
        "Outputs": [tensor(output, precision)],
    }


def convolution(nodes, inputs, precision):
    kinds = {"fp16": "f16f16_f16f16_f16", "int8": "i8i8_i8i32_f32"}
    return {
        "Name": " + ".join(nodes),
        "LayerType": "CaskConvolution",
        "ParameterType": "Convolution",
        "Inputs": [tensor(name, precision) for name in inputs],
        "Outputs": [tensor(f"{nodes[-1]}_out", precision)],
        "Kernel": [3, 3],
        "Stride": [1, 1],
        "OutMaps": 64,
        "Groups": 1,
        "Weights": {"Type": WEIGHT_TYPES[precision], "Count": CONVOLUTION_WEIGHTS},
        "TacticName": f"sm80_xmma_fprop_implicit_gemm_{kinds[precision]}_nhwckrsc_nhwc_tensor16x8x16",
    }


def residual_layers(blocks, precision, stem):
    """A reformat of 0.3 ms, a stem of 0.5 ms, and blocks of three layers of 0.1 ms each."""
    first = convolution([stem, "/stem/Relu"], ["narrowed"], precision)
    layers = [(reformat(first["Name"], "input", "narrowed", precision), 0.3), (first, 0.5)]
    for block in range(blocks):
        skip = layers[-1][0]["Outputs"][0]["Name"]
        for step in "abc":
            nodes = [f"/body/{block}/{step}/{op}" for op in ("Conv", "Add" if step == "c" else "Relu")]
            inputs = [layers[-1][0]["Outputs"][0]["Name"], *([skip] if step == "c" else [])]
            layers.append((convolution(nodes, inputs, precision), 0.1))
    return layers


def write_engine(folder, blocks=4, precision="fp16", slowdown=1, stem="/stem/Conv"):
    """Layer information, layer times, and 100 latencies near 1.5 ms, of which one is 4 ms."""
    layers = residual_layers(blocks, precision, stem)
    write_profile(folder, [(layer["Name"], ms * slowdown) for layer, ms in layers], medians=True)
    bindings = ["input", layers[-1][0]["Outputs"][0]["Name"]]
    graph = {"Layers": [layer for layer, _ in layers], "Bindings": bindings}
    (folder / "layers.json").write_text(json.dumps(graph))
    latencies = [4 if run == SLOW_INFERENCE else 1.5 + run % 7 / 1000 for run in range(100)]
    times = [
        {"startEnqMs": 9 * run, "endEnqMs": 9 * run + 0.2, "startComputeMs": 9 * run}
        | {"h2dMs": 0.1, "computeMs": ms * slowdown, "d2hMs": 0.1, "latencyMs": ms * slowdown + 0.2}
        for run, ms in enumerate(latencies)
    ]
    (folder / "times.json").write_text(json.dumps(times))
    return folder


def write_kineto_trace(path, inferences, kernels=("conv", "relu", "pool", "gemm"), slow=None):
    """Each kernel takes 20 µs, but the last of inference `slow` takes 400."""
    events = []
    for run in range(inferences):
        for place, name in enumerate(kernels):
            start, link = run * (30 * len(kernels) + 600) + place * 30, len(events) + 1
            duration = 400 if run == slow and place == len(kernels) - 1 else 20
            launch = {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": start}
            kernel = {"cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": start + 6}
            events += [
                {"ph": "X", **launch, "dur": 4, "args": {"correlation": link}},
                {
                    "ph": "X",
                    **kernel,
                    "dur": duration,
                    "args": {"device": 0, "stream": 7, "correlation": link},
                },
            ]
    path.write_text(json.dumps({"schemaVersion": 1, "deviceProperties": [], "traceEvents": events}))
    return path


def shared_runs():
    """Every run in the corpus and the recordings beside this checkout, by name, with its files."""
    shared = Path(__file__).resolve().parents[3] / "shared"
    runs = {}
    for path in sorted(
        [*shared.glob("corpus/*/*"), *shared.glob("recorded/*.*"), *shared.glob("recorded/*/*")]
    ):
        name = path.relative_to(shared)
        if path.suffix in (".md", ".engine", ".onnx") and path.parts[-3] != "corpus":
            continue
        if name.parts[0] == "corpus" and name.parts[1] not in ("dla", "forum", "traces", "trt10.16"):
            runs[str(name.parent)] = [name.parent]
        elif not path.name.endswith((".graph.json", ".profile.json", ".ncu.csv.gz")):
            stem = path.name.split(".")[0]
            others = ["graph.json", "onnx", "profile.json" if "trtexec" in path.name else "ncu.csv.gz"]
            beside = [name.with_name(f"{stem}.{ending}") for ending in others]
            runs[str(name)] = [name, *(other for other in beside if (shared / other).exists())]
    return runs


def write_nsys_trace(path, inferences, last_kernel="gemm"):
    """Four launches and four kernels in each inference. It is quick to write, however long."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            f"""
            CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);
            CREATE TEMP TABLE launches AS
              WITH RECURSIVE counted(n) AS
                (SELECT 0 UNION ALL SELECT n + 1 FROM counted LIMIT {4 * inferences})
              SELECT n, n / 4 * 720000 + n % 4 * 30000 AS time FROM counted;
            CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT time AS start, time + 4000 AS end,
              n + 1 AS correlationId, 0 AS nameId, 16777217 AS globalTid FROM launches;
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT time + 6000 AS start, time + 26000 AS end,
              n + 1 AS correlationId, 1 + n % 4 AS demangledName, 1 + n % 4 AS shortName, 0 AS deviceId,
              7 AS streamId, 16777216 AS globalPid FROM launches;
            """
        )
        names = ["cudaLaunchKernel", "conv", "relu", "pool", last_kernel]
        database.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate(names))
    return path
