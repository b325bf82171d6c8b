"""How well, and how fast, compiled kernels are aligned with their model."""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from alignment_truth import score, without_inner_ranges
from measure import layerscope_command, measure
from onnx import TensorProto, helper

RECORDINGS = Path(__file__).resolve().parent.parent / "tests/data/transformers"
FAMILIES = ["bert", "gpt2", "llama", "swin", "detr", "torch_encoder", "whisper"]
NORM = "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add"
# A block's kernels, each with its nodes: ten to a kernel.
BLOCK = [
    ("__myl_MeaSubMulMeaAddSqrDivMulAdd", NORM),
    ("__myl_Fc", "MatMul Add" + " Identity" * 8),
    ("__myl_TraMaxSubExpSumDivMul", "Transpose Softmax Transpose" + " Identity" * 7),
    ("__myl_Fc", "MatMul Add" + " Identity" * 8),
    ("__myl_DivErfAddMulMul", "Div Erf Add Mul Mul" + " Identity" * 6),
]


def show(*files: Path) -> dict[str, Any]:
    done = subprocess.run([layerscope_command(), "show", "--json", *files], capture_output=True, check=True)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def report_accuracy(folder: Path) -> None:
    print("family          right  in the right block's part  of which between names")
    for family in FAMILIES:
        (recording,) = (RECORDINGS / family).glob("*.lsrec.gz")
        stripped = folder / "stripped.lsrec"
        stripped.write_bytes(without_inner_ranges(recording))
        others = RECORDINGS / f"{family}.onnx.gz", RECORDINGS / family / "graph.json"
        truth, aligned = show(recording, *others), show(stripped, *others)
        exact, by_part = score(truth, aligned), score(truth, aligned, parts_of_blocks=True)
        print(f"{family:14} {exact.right:6.1%} {by_part.right:26.1%} {by_part.between_names:23.1%}")


def write_large_run(model_path: Path, profile_path: Path, kernels: int) -> int:
    side = [64, 64]
    weights = [
        helper.make_tensor("w", TensorProto.FLOAT, side, bytes(4 * 64 * 64), raw=True),
        helper.make_tensor("c", TensorProto.FLOAT, [], [2]),
    ]
    nodes: list[Any] = []
    rows: list[dict[str, Any]] = [{"count": 10}]
    for kernel in range(kernels):
        name, operators = BLOCK[kernel % len(BLOCK)]
        rows.append(
            {"name": f"{name}_myl0_{kernel}", "timeMs": 0.1, "averageMs": 0.01, "percentage": 100 / kernels}
        )
        start = len(nodes)
        for op in operators.split():
            inputs = [f"t{len(nodes)}"]
            if op in ("MatMul", "Add", "Mul", "Pow", "Div"):
                inputs.append("w" if op == "MatMul" else "c")
            if operators == NORM and op in ("Sub", "Div"):
                inputs = [f"t{start}", inputs[0]]
            axes = {"axes": [-1]} if op == "ReduceMean" else {}
            name = f"/kernel.{kernel}/{op}_{len(nodes)}"
            nodes.append(helper.make_node(op, inputs, [f"t{len(nodes) + 1}"], name, **axes))  # type: ignore[arg-type]
    ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, side) for name in ("t0", f"t{len(nodes)}")]
    graph = helper.make_graph(nodes, "net", ends[:1], ends[1:], weights)
    model_path.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()
    )
    profile_path.write_text(json.dumps(rows))
    return len(nodes)


def report_speed(folder: Path) -> None:
    model, profile = folder / "model.onnx", folder / "profile.json"
    for kernels in (1_000, 10_000):
        nodes = write_large_run(model, profile, kernels)
        right = sum(
            any(source.startswith(f"/kernel.{layer['id']}/") for source in layer["sources"])
            for layer in show(profile, model)["layers"]
        )
        cost = measure([layerscope_command(), "show", profile, model], 3)
        print(f"{nodes:7,} nodes, {kernels:6,} kernels, {right:6,} right {cost}")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report_accuracy(Path(folder))
        report_speed(Path(folder))


if __name__ == "__main__":
    main()
