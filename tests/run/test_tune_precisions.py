"""`tune --precisions`. ONNX Runtime and the Q/DQ nodes' rounding are real; TensorRT's times are a mock's."""

import json

import numpy as np
import onnx
import pytest
import trial_models as models

CONVOLUTIONS = [f"/body/body.{at}/Conv" for at in range(4)]
FLAGS = ["--inputs", "x.npy", "--metric", "top1", "--max-drop", 4, "--precision", "fp16", "--cuda-graph"]
FLAGS += ["--skip", "optimization-level,aux-streams,fold-constants,fp16-io,input-layout"]


def chain(planted=None, is_clipped=True):
    """The best class is the loudest channel. In what `planted` reads, one channel drowns the others, and a
    Clip keeps it from being balanced.
    """
    net, x = models.Net((100, 16, 1, 1)), "x"
    loudness = np.ones((len(CONVOLUTIONS) + 1, 16))
    if planted:
        loudness[CONVOLUTIONS.index(planted), -1] = 2000
    for at, name in enumerate(CONVOLUTIONS):
        weights = np.diag(loudness[at + 1] / loudness[at]).reshape(16, 16, 1, 1)
        x = net("Conv", net("Clip", x, 0, 1e4) if name == planted and is_clipped else x, weights, name=name)
    return net.model(net("Flatten", x, name="/Flatten"))


@pytest.fixture
def tune(trials, machine):
    random = np.random.default_rng(0)
    values = np.eye(16)[random.integers(0, 16, 200)] + random.uniform(0, 0.5, (200, 16))
    np.save(machine.folder / "x.npy", values.astype("f4").reshape(200, 16, 1, 1))
    return lambda model, *flags, **scenario: trials("tune", model, *FLAGS, *flags, **scenario)


def spared(trial):
    return {one["node"]: one["spared"] for one in trial["quantization"]["nodes"] if one["spared"]}


def quantized_in(path):
    nodes = onnx.load(path).graph.node
    narrow = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    return [node.name for node in nodes if node.op_type == "Conv" and set(node.input[:2]) <= narrow]


def test_what_loses_time_or_accuracy_is_named_and_the_rest_is_quantised(tune, machine, cli, check_schema):
    first, slow, planted, last = CONVOLUTIONS
    scene = {"slow in 8 bits": [slow]}
    flags = ["--precisions", "fp16,int8,fp8"]
    result = tune(chain(planted), *flags, "--max-builds", 4, "--json", **scene)["tuning"]
    assert [(one["change"], one["verdict"]) for one in result["trials"]] == [
        ("baseline", "kept"),
        ("int8-qdq", "inaccurate"),
        ("int8-qdq", "inaccurate"),
        ("int8-qdq", "not-applicable"),
        ("fp8-qdq", "not-applicable"),
    ]
    assert [spared(one) for one in result["trials"][1:3]] == [{}, {slow: "speed"}]
    assert "goes on if that is raised" in result["trials"][3]["note"]
    assert result["trials"][4]["note"] == "This GPU has no FP8"

    text = " ".join(tune(chain(planted), *flags, **scene).stdout.split())
    assert (machine.folder / "notes").read_text().count('"built"') == 2  # the reference, and one more step
    shown = json.loads(cli("show", machine.out, "--json").stdout)
    check_schema(shown)
    result = shown["tuning"]
    best = result["trials"][result["best"]]
    assert (result["best"], spared(best)) == (3, {slow: "speed", planted: "accuracy"})
    assert best["quantization"]["nodes"][2]["harm"] > 0.99
    assert best["quantization"]["nodes"][2]["module"] == "body.2"
    assert best["accuracy"]["metric"]["samples"] == 100  # the first batch calibrated it
    assert quantized_in(machine.out / "model.onnx") == [first, last]
    assert shown["reproduce"]["trtexec"].endswith("--stronglyTyped --useCudaGraph")

    # The faster engine that was refused can be chosen still, and the slower one is gone.
    assert result["front"] == [2, 3, 0]
    assert quantized_in(machine.out / "trials/2/model.onnx") == [first, planted, last]
    assert not (machine.out / "trials/1/model.engine").exists()
    assert "best 2 of 4: 1 for speed, 1 for accuracy" in text
    assert f"What the best leaves in FP16 - {planted}: it does 100.0% of the harm" in text


def test_a_loud_channel_that_can_be_balanced_costs_no_node(tune, machine):
    result = tune(chain(CONVOLUTIONS[2], is_clipped=False), "--precisions", "int8", "--json")["tuning"]
    assert [(spared(one), one["verdict"]) for one in result["trials"] if one["quantization"]] == [
        ({}, "kept")
    ]
    assert quantized_in(machine.out / "model.onnx") == CONVOLUTIONS


def test_an_mlps_first_product_stays_quantised_while_the_second_gains_more(tune):
    net = models.Net((100, 16, 1, 1))
    wide = net("MatMul", net("Flatten", "x"), np.eye(16), name="/mlp/up/MatMul")
    model = net.model(net("MatMul", net("Relu", wide), np.eye(16), name="/mlp/down/MatMul"))
    scene = {"ms in 16 and 8 bits": {"/mlp/up/MatMul": [1, 1.2], "/mlp/down/MatMul": [1, 0.2]}}
    trials = tune(model, "--precisions", "int8", "--json", **scene)["tuning"]["trials"]
    assert [(spared(one), one["verdict"]) for one in trials if one["quantization"]] == [({}, "kept")]
    up, down = (node["gain_ms"] for node in trials[1]["quantization"]["nodes"])
    assert up == down > 0


def gelu_mlp(is_sensitive=False, is_gated=False, outputs=16):
    """In a sensitive one, the last product reads a row that drowns the others."""
    net, loudness = models.Net((100, 16, 1, 1)), np.array([*[[1]] * 99, [1e3 if is_sensitive else 1]])
    x = net("MatMul", net("Flatten", "x"), np.eye(16), name="/in/MatMul")
    up = net("Add", net("MatMul", x, np.eye(16), name="/up/MatMul"), np.full(16, 0.1))
    wide = net("Mul", up, net("Add", net("Erf", net("Div", up, 2**0.5)), 1.0))
    if is_gated:
        wide = net("Mul", wide, net("MatMul", x, np.eye(16), name="/gate/MatMul"))
    wide = net("Reshape", net("Mul", wide, loudness), net.constant([100, 16], np.int64))
    return net.model(net("MatMul", wide, np.eye(16, outputs), name="/down/MatMul"))


@pytest.mark.parametrize(
    ("shape", "down_ms", "left_out"),
    [
        ({}, 0.5, {}),
        ({"is_gated": True}, 0.5, {}),
        ({"is_sensitive": True}, 0.5, {"up": "unsuited", "down": "accuracy"}),
        ({}, 1.5, {"up": "unsuited", "down": "speed"}),
        ({"outputs": 8}, 0.5, {"up": "unsuited", "down": "unsuited"}),
        ({"outputs": 8, "is_gated": True}, 0.5, dict.fromkeys(["up", "gate", "down"], "unsuited")),
    ],
)
def test_a_product_before_a_gelu_is_in_int8_only_with_the_one_after_it(tune, shape, down_ms, left_out):
    times = {"/in/MatMul": [2, 0.5], "/up/MatMul": [1, 0.5], "/down/MatMul": [1, down_ms]}
    result = tune(gelu_mlp(**shape), "--precisions", "int8", "--json", **{"ms in 16 and 8 bits": times})
    *_, last = (one for one in result["tuning"]["trials"] if one["quantization"])
    assert spared(last) == {f"/{name}/MatMul": reason for name, reason in left_out.items()}


def test_an_mlps_gains_stay_unknown_if_its_layers_cannot_be_told(tune):
    net = models.Net((100, 16, 1, 1))
    wide = net("Relu", net("MatMul", net("Flatten", "x"), np.eye(16), name="/up"))
    model = net.model(net("MatMul", wide, np.eye(16), name="/down"))
    trials = tune(model, "--precisions", "int8", "--json")["tuning"]["trials"]
    assert [node["gain_ms"] for node in trials[1]["quantization"]["nodes"]] == [None, None]


def test_fp8_is_tried_where_the_gpu_has_it_and_the_faster_type_wins(tune, machine):
    result = tune(chain(), "--precisions", "fp8,int8", "--json", hopper=True)["tuning"]
    assert [(one["change"], one["verdict"]) for one in result["trials"][1:]] == [
        ("int8-qdq", "kept"),
        ("fp8-qdq", "no-gain"),
    ]
    assert all(one["accuracy"]["passed"] for one in result["trials"])
    assert [one["accuracy"]["precision"] for one in result["trials"]] == ["fp16", "int8", "fp8"]
    assert quantized_in(machine.out / "model.onnx") == CONVOLUTIONS


def test_a_search_gets_the_builds_that_another_leaves(tune):
    _, slow, planted, _ = CONVOLUTIONS
    flags = ["--precisions", "int8,fp8", "--max-builds", 7, "--json"]
    trials = tune(chain(planted), *flags, hopper=True, **{"slow in 8 bits": [slow]})["tuning"]["trials"]
    assert [one["change"][:-4] for one in trials if one["quantization"]] == [
        *["int8"] * 2,
        *["fp8"] * 2,
        "int8",
    ]


def test_where_strong_typing_fails_the_builder_chooses_the_other_types(tune):
    result = tune(chain(), "--precisions", "int8", "--json", **{"strong typing": "crash"})
    assert [one["verdict"] for one in result["tuning"]["trials"][1:] if one["seconds"]] == ["failed", "kept"]
    assert "--fp16 --int8" in result["reproduce"]["trtexec"]


def test_a_release_with_no_calibrator_gets_int8(tune, machine):
    tune(chain(), "--precisions", "int8", release="11.1")
    assert quantized_in(machine.out / "model.onnx") == CONVOLUTIONS


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--precisions", "int4"], "'int4' is none of fp16, int8, fp8"),
        (["--precisions", "int8", "--random-inputs", "0:1"], "needs real inputs"),
        (["--precisions", "fp8", "--inputs", "x.npy", "--precision", "int8"], "makes its own scales"),
    ],
)
def test_what_cannot_be_done_is_refused_at_once(trials, flags, message):
    assert message in trials("tune", chain(), *flags, values=None, check=2).stderr


def test_the_lack_of_onnx_runtime_is_told_before_any_build(tune, machine, cli):
    onnx.save(chain(), machine.folder / "net.onnx")
    (machine.folder / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
    environment = machine.environment(computing=True)
    environment["PYTHONPATH"] += f":{machine.folder}"
    done = cli(
        "tune", "net.onnx", *FLAGS, "--precisions", "int8", env=environment, cwd=machine.folder, check=2
    )
    assert "pip install onnxruntime" in done.stderr
    assert "built" not in machine.notes()


def test_a_plan_lists_each_type_once(trials):
    plan = trials("tune", chain(), "--precisions", "int8,fp8", "--dry-run", "--json")["tuning"]["trials"]
    assert [one["change"] for one in plan if "8" in one["change"]] == ["int8-qdq", "fp8-qdq"]


def test_no_finding_asks_to_quantise_what_was_given_back(show, root):
    def stake(*files):
        findings = show(root / "samples" / "invented" / "int8", *files)["findings"]
        return next(one["at_stake_ms"] for one in findings if one["id"] == "int8-float-output")

    assert stake() > 0
    assert stake(root / "tests" / "report" / "data" / "quantized" / "trials.json.gz") is None
