import json

import pytest
from pytest import approx

MIB = 1 << 20


def tensor(name, channels, layout="Row major linear FP16 format"):
    return {"Name": name, "Dimensions": [1, channels, 10, 10], "Format/Datatype": layout}


def layer(name, inputs, outputs, kind="Pooling"):
    return {"Name": name, "LayerType": kind, "Inputs": inputs, "Outputs": outputs}


def test_a_tensor_lives_from_its_first_write_to_its_last_read(show, write):
    padded = tensor("skip", 6, "Channel major FP16 format where channel % 8 == 0")
    layers = [
        layer("/enc/Pool", [tensor("in", 100)], [padded]),
        layer("/mid/Pool", [padded], [tensor("joined", 4)]),
        layer("/mid/Pool_1", [padded], [tensor("joined", 6)]),
        layer("view", [tensor("joined", 10)], [tensor("same", 10)], "NoOp"),
        layer("/dec/Pool", [tensor("same", 10)], [tensor("small", 1)]),
        layer("/dec/Pool_1", [tensor("small", 1)], [tensor("out", 100)]),
    ]
    live = show(write(json.dumps({"Layers": layers, "Bindings": ["in", "out"]})))["memory"]["live"]
    assert live["bytes"] == [1600, 3600, 3600, 2000, 2200, 200]
    assert [(one["name"], one["bytes"]) for one in live["modules"]] == [("mid", 2000), ("enc", 1600)]


@pytest.mark.parametrize("name", ["unet", "unet32", "resnet50"])
def test_the_estimate_is_below_what_tensorrt_allocates_and_near_it(show, shared, name):
    files = [shared / "recorded/tensorrt" / f"{name}.{end}" for end in ("trtexec.log", "graph.json")]
    memory = show(*files)["memory"]
    assert 0.6 * memory["context_bytes"] < memory["live"]["peak_bytes"] <= memory["context_bytes"] + MIB
    assert sum(module["bytes"] for module in memory["live"]["modules"]) == approx(
        memory["live"]["peak_bytes"]
    )


def test_diff_compares_it(cli, shared):
    sides = [
        [shared / f"recorded/tensorrt/{n}.{end}" for end in ("trtexec.log", "graph.json")]
        for n in ("unet", "unet32")
    ]
    arguments = ["diff", "--before", *sides[0], "--after", *sides[1]]
    rows = {row["name"]: row["bytes"] for row in json.loads(cli(*arguments, "--json").stdout)["memory"]}
    assert rows["activations and scratch"][0] == 73 * MIB
    assert "activations and scratch" in cli(*arguments).stdout


def test_bytes_in_a_log_come_before_its_rounded_figures(show, write):
    lines = [
        "[I] [TRT] Max Scratch Memory: 512 bytes",
        "[I] [TRT] Total Weights Memory: 1500000 bytes",
        "[I] [TRT] [MemUsageChange] TensorRT-managed allocation in engine deserialization: CPU +0, GPU +1,",
        "[I] [TRT] Loaded engine size: 0 MiB",
        "[I] GPU Compute Time: min = 1 ms, max = 1 ms, mean = 1 ms",
    ]
    memory = show(write("\n".join(lines) + "\n"))["memory"]
    assert (memory["weights_bytes"], memory["scratch_bytes"], memory["engine_bytes"]) == (
        1_500_000,
        512,
        None,
    )
