import itertools
import re

import pytest
from diff_runs import assert_adds_up, assert_mirrors
from pytest import approx

RESNETS = [f"a100-resnet18-{build}" for build in ("fp32", "fp16", "qat", "qat-residual")] + ["resnet18-trt10"]
OTHER_PAIRS = [
    ("alexnet-python-profiler", "alexnet-trt10"),
    ("forum/alexnet-gpu.log", "dla/alexnet-xavier.log"),
    ("dla/googlenet-orin.log", "dla/googlenet-xavier.log"),
    ("trt10.16/python-profiler.log", "trt10.16/dump-profile.log"),
    ("nano-yolov4-tiny/profile.json", "traces/tensorrt-yolo.nvvp.gz"),
    ("traces/tensorflow1-timeline.json", "traces/tensorflow1-timeline-5-runs.json.gz"),
    ("detr", "mobilenet-qat"),
]


def convolutions(group, run):
    """The places of a group's convolutions in one run."""
    side = group["runs"][run]
    return [
        layer
        for layer, name in zip(side["layers"], side["names"])
        if re.search(r"Conv(_\d|$| )", name) and not name.startswith("Reformatting")
    ]


def shapes(layer):
    return layer["inputs"][0]["shape"][1:], layer["outputs"][0]["shape"][1]


@pytest.mark.parametrize("files", ["", "profile.json"])
@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(RESNETS, 2)))
def test_every_resnet_pairs_its_twenty_convolutions(diff, show, corpus, first, second, files):
    result = diff(corpus / first / files, corpus / second / files)
    assert_adds_up(result)
    assert_mirrors(result, diff(corpus / second / files, corpus / first / files))
    pairs = [(convolutions(group, 0), convolutions(group, 1)) for group in result["groups"]]
    pairs = sorted(pair for pair in pairs if pair != ([], []))
    assert [(len(before), len(after)) for before, after in pairs] == [(1, 1)] * 20
    if "residual" not in first + second:
        assert [after for _, after in pairs] == sorted(after for _, after in pairs)
    elif files == "":
        # That engine runs each shortcut before its block's second convolution, so only shapes can tell.
        layers = [show(corpus / run)["layers"] for run in (first, second)]
        for [before], [after] in pairs:
            assert shapes(layers[0][before]) == shapes(layers[1][after])


@pytest.mark.parametrize(("first", "second"), OTHER_PAIRS)
def test_other_pairs_add_up_and_mirror(diff, corpus, first, second):
    result = diff(corpus / first, corpus / second)
    assert_adds_up(result)
    assert_mirrors(result, diff(corpus / second, corpus / first))


def test_quantised_residuals_gain_most_in_the_stem(diff, corpus):
    result = diff(corpus / "a100-resnet18-qat", corpus / "a100-resnet18-qat-residual")
    stem = result["groups"][0]
    assert result["delta_ms"] == approx(-0.365, abs=0.001)
    assert (len(stem["before"]), len(stem["after"]), stem["cause"]) == (3, 1, "fusion")
    assert stem["delta_ms"] == approx(-0.261, abs=0.001)


def test_fp16_gains_most_in_the_first_convolution_and_adds_a_reformat(diff, corpus):
    first, second, *_ = diff(corpus / "a100-resnet18-fp32", corpus / "a100-resnet18-fp16")["groups"]
    assert (first["after"], first["cause"]) == (["Conv_0 + Relu_1"], "precision")
    assert first["delta_ms"] == approx(-0.411, abs=0.001)
    assert (second["before"], second["cause"]) == ([], "reformat")


def test_five_runs_share_their_convolutions(diff, corpus):
    result = diff(*(corpus / run for run in RESNETS))
    assert_adds_up(result)
    counts = [[len(convolutions(group, run)) for run in range(5)] for group in result["groups"]]
    assert [count for count in counts if any(count)] == [[1] * 5] * 20


def test_a_dla_node_stands_against_the_layers_that_it_holds(diff, corpus):
    top = diff(corpus / "forum/alexnet-gpu.log", corpus / "dla/alexnet-xavier.log")["groups"][0]
    assert (len(top["before"]), len(top["after"]), top["cause"]) == (13, 1, "device")


def test_a_foreign_node_of_unknown_device_is_not_said_to_have_moved(diff, corpus):
    top = diff(corpus / "dla/googlenet-orin.log", corpus / "dla/googlenet-xavier.log")["groups"][0]
    assert (top["before_ms"], top["cause"]) == (approx(1.032, abs=0.001), "unexplained")


def test_a_graph_launch_runs_the_kernels_of_the_eager_run(diff, root):
    eager, graph = (root / f"samples/resnet50-{mode}.sqlite.gz" for mode in ("eager", "graph"))
    result = diff(eager, graph)
    assert_adds_up(result)
    assert_mirrors(result, diff(graph, eager))
    paired_ms = sum(group["after_ms"] for group in result["groups"] if group["before"])
    assert paired_ms > 0.9 * result["after_ms"]


def test_a_table_of_embeddings_is_not_taken_for_the_batch(diff, data):
    """The first kernel lists it before the tokens in one engine, and a norm's scale in the other."""
    result = diff(*(data / "tensorrt" / "10.6" / f"distilbert-{kind}" for kind in ("fp16", "int8")))
    assert ([run["batch"] for run in result["runs"]], result["setup"]) == ([32, 32], [])
    assert {node.split("/", 5)[5] for loss in result["quantization_losses"] for node in loss["nodes"]} == {
        "ffn/lin1/MatMul"
    }
