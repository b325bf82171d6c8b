"""Which trials are planned, and how the budget is spent on them."""

import json

import numpy as np
import onnx
import pytest
import trial_models as models
from test_tune import builds, planned, verdicts


def test_a_rewrite_is_planned_only_where_it_finds_a_place(data, tmp_path):
    assert {"split-qkv", "patch-matmul", "select-early"} <= set(planned(data / "tensorrt/10.6/deit.onnx.gz"))
    assert "join-layer-norms" in planned(data / "transformers/vit.onnx.gz")
    assert "join-layer-norms" not in planned(data / "transformers/llama.onnx.gz")
    # As in a speech synthesiser, the first position is taken of something that is also used whole.
    net = models.Net((1, 5, 16))
    whole = net("MatMul", "x", net.random.normal(size=(16, 16)))
    first = net("Gather", whole, net.constant([0], np.int64), axis=1)
    onnx.save(net.model(net("Mul", whole, first)), tmp_path / "speech.onnx")
    assert "select-early" not in planned(tmp_path / "speech.onnx")


def test_a_graph_is_not_planned_where_a_size_depends_on_the_data(tmp_path):
    net = models.Net()
    onnx.save(net.model(net("Cast", net("NonZero", net.conv("x", 3, 8)), to=1)), tmp_path / "net.onnx")
    assert planned(tmp_path / "net.onnx")["cuda-graph"]["verdict"] == "not-applicable"


def test_with_no_onnx_package_a_plan_says_what_it_cannot_know(cli, data, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
    done = cli(
        "tune", data / "transformers/llama.onnx.gz", "--dry-run", "--json", env={"PYTHONPATH": tmp_path}
    )
    plan = {trial["change"]: trial for trial in json.loads(done.stdout)["tuning"]["trials"]}
    assert plan["join-layer-norms"]["note"].startswith("It is unknown")
    assert "pip install onnxruntime" in plan["join-layer-norms"]["warnings"][0]


def test_the_graph_needs_no_budget_and_no_build_starts_that_cannot_end(trials, machine):
    """The baseline leaves some of the budget, but less than it took."""
    np.save(machine.folder / "in.npy", np.ones((1, 3, 16, 16), "f4"))
    flags = ["--inputs", "in.npy", "--budget", 0.1, "--skip", "pad-channels,int8"]
    result = trials("tune", models.unet(), "--json", *flags, build_s=2)
    assert verdicts(result)[:3] == [("baseline", "kept"), ("cuda-graph", "kept"), ("fp16", "planned")]
    assert result["tuning"]["speedup"] > 1
    assert "Its build would take an estimated" in result["tuning"]["trials"][2]["note"]
    assert (machine.folder / "notes").read_text().count('"network_flags"') == builds(machine) == 2


def test_a_rejected_trial_says_why_with_its_gain_and_its_parents_time(trials, machine):
    np.save(machine.folder / "in.npy", np.ones((1, 3, 8, 8), "f4"))
    flags = ["--inputs", "in.npy", "--precision", "fp16", "--budget", 0]
    graph = trials("tune", models.plain(), "--json", *flags, launch_ms=0.001)["tuning"]["trials"][1]
    assert (graph["change"], graph["verdict"]) == ("cuda-graph", "no-gain")
    assert graph["note"].startswith(
        "It was 0.7% faster than its parent, which took 0.4130 ms in the same turns"
    )
    assert (graph["parent_ms"], graph["gain_share"]) == pytest.approx((0.413, 0.003 / 0.413), rel=1e-2)


def test_padding_is_sure_only_of_the_reformats_that_it_removes(shared):
    folder = shared / "recorded/tensorrt"
    plan = planned(folder / "unet.onnx", profile=[folder / "unet.lsrec.gz", folder / "unet.graph.json"])
    (least, most), price = plan["pad-channels"]["predicted_range_ms"], plan["pad-channels"]["predicted_ms"]
    assert (0 < least < 0.39 * price, most) == (True, pytest.approx(1.15 * price))
