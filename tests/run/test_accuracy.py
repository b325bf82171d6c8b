import json

import numpy as np
import onnx
import onnxruntime
import pytest
import trial_models as models
from layerscope.driver.comparison import compare
from layerscope.driver.rewrites.graph import Graph
from layerscope.driver.suspects import out_of_range

LOUD = ["/loud/Conv", "/Abs", "/Add", "/Div"]


def test_a_sound_model_passes_in_two_builds(trials):
    accuracy = trials("accuracy", models.plain(), "--json")["accuracy"]
    (output,) = accuracy["outputs"]
    assert (accuracy["passed"], accuracy["builds"], accuracy["random_inputs"]) == (True, 2, True)
    assert 0 < output["max_abs"] < 0.01
    assert 0.9999 < output["cosine"] < 1


@pytest.mark.parametrize("release", ["10.16", "11.1"])
def test_an_overflow_is_named_and_the_fix_is_proven(trials, machine, cli, release):
    result = trials("accuracy", models.overflow(), "--json", check=1, release=release)
    accuracy, fix = result["accuracy"], result["accuracy"]["fix"]
    assert accuracy["outputs"][0]["nonfinite"] > 0
    assert (accuracy["passed"], accuracy["culprits"], accuracy["builds"]) == (False, ["/loud/Conv"], 4)
    assert (fix["causes"][0]["cause"], fix["keep_fp32"], fix["smallest"]) == ("overflow", LOUD, True)
    assert fix["outputs"][0]["passed"]
    assert fix["cost_ms"] == pytest.approx(0.2, abs=1e-3)  # one convolution, on the double's price list
    has_casts = "Cast" in {node.op_type for node in onnx.load(machine.out / "model.onnx").graph.node}
    assert has_casts == (release == "11.1")
    assert ("--layerPrecisions=/loud/Conv:fp32," in result["reproduce"]["trtexec"]) != has_casts
    assert "'/loud/Conv' overflows" in cli("show", machine.out).stdout
    shown = json.loads(cli("show", machine.out, "--json").stdout)
    assert models.rounded(shown["accuracy"]) == models.rounded(accuracy)


@pytest.mark.parametrize(
    ("make", "node", "cause", "kept"),
    [
        (models.underflow, "/quiet/Mul", "underflow", 2),
        (models.cancellation, "/centre/Sub", "accumulation", 2),
    ],
)
def test_other_causes_are_told_apart(trials, make, node, cause, kept):
    fix = trials("accuracy", make(), "--json", check=1)["accuracy"]["fix"]
    assert [(one["node"], one["cause"]) for one in fix["causes"]] == [(node, cause)]
    assert len(fix["keep_fp32"]) == kept


@pytest.mark.parametrize(("last", "shows_as_nan"), [("Softmax", True), ("Sigmoid", False)])
def test_an_attention_mask_is_a_suspect_only_for_nan(last, shows_as_nan):
    net = models.Net()
    mask = net("Mul", "x", -1e9)
    scores = net("Add", "x", mask)
    (suspect,) = out_of_range(Graph(net.model(net(last, scores))), {mask: 1e9, scores: 1e9})
    assert suspect["shows_as_nan"] == shows_as_nan


def test_small_errors_all_over_fail_by_the_cosine(trials, tmp_path):
    frame = np.random.default_rng(0).normal(size=(1, 3, 8, 8)).astype("f4")
    right = onnxruntime.InferenceSession(models.plain().SerializeToString()).run(None, {"x": frame})[0]
    np.save(tmp_path / "in.npy", frame)
    np.save(
        tmp_path / "noisy.npy", right * np.random.default_rng(0).uniform(0.95, 1.05, right.shape).astype("f4")
    )
    arguments = ["--json", "--inputs", "in.npy", "--reference", "noisy.npy", "--max-builds", 1]
    accuracy = trials("accuracy", models.plain(), *arguments, check=1)["accuracy"]
    assert accuracy["outputs"][0]["error"] < accuracy["tolerance"]
    assert accuracy["outputs"][0]["cosine"] < accuracy["least_cosine"]
    assert (
        trials("accuracy", models.plain(), *arguments, "--tolerance", 0.1)["accuracy"]["least_cosine"] is None
    )


def test_no_culprit_is_named_without_a_proof(trials):
    accuracy = trials("accuracy", models.overflow(), "--json", "--max-builds", 3, check=1)["accuracy"]
    assert (accuracy["culprits"], accuracy["fix"], accuracy["builds"]) == ([], None, 3)
    assert "--max-builds" in accuracy["notes"][0]


def test_nan_fails_at_any_tolerance_and_in_the_reference_blames_no_node(trials):
    net = models.Net()
    result = trials("accuracy", net.model(net("Sqrt", "x")), "--json", "--tolerance", 1e30, check=1)
    assert result["accuracy"]["builds"] == 2
    assert "The reference itself has NaN" in result["accuracy"]["notes"][0]


def test_saved_outputs_are_the_reference(trials, tmp_path):
    frames = np.random.default_rng(0).normal(size=(3, 3, 8, 8)).astype("f4")
    session = onnxruntime.InferenceSession(models.plain().SerializeToString())
    right = np.concatenate([session.run(None, {"x": frame[None]})[0] for frame in frames])
    np.save(tmp_path / "in.npy", frames)
    np.save(tmp_path / "right.npy", right)
    right[2] *= 1.5
    np.save(tmp_path / "wrong.npy", right)
    arguments = ["--json", "--inputs", "in.npy", "--precision", "fp32", "--reference"]
    accuracy = trials("accuracy", models.plain(), *arguments, "right.npy")["accuracy"]
    assert (accuracy["builds"], accuracy["reference"], accuracy["random_inputs"]) == (1, "saved", False)
    assert not trials("accuracy", models.plain(), *arguments, "wrong.npy", check=1)["accuracy"]["passed"]


def test_an_engine_is_refused(trials, machine):
    assert "needs an ONNX model" in trials("accuracy", machine.engine, check=2).stderr


def test_an_output_that_is_mostly_zeros_has_no_larger_error_for_that():
    """FP16 leaves such an error at the edge of a ReLU. Over the mean size it would be 0.2."""
    true = np.zeros(1000, "f4")
    true[:10] = 1
    assert compare(true + 0.002, true).error == pytest.approx(0.02, rel=1e-3)
