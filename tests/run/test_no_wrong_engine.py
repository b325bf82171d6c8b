"""`tune` and `accuracy` call an engine right only when they have shown it."""

import json

import layerscope
import numpy as np
import onnx
import onnxruntime
import pytest
import trial_models as models
from test_tune import verdicts

NO_LONG_BUILDS = ["--skip", "optimization-level,aux-streams,int8,bf16"]


def on_cpu(model, frames):
    session = onnxruntime.InferenceSession(model if isinstance(model, str) else model.SerializeToString())
    return [np.concatenate(own) for own in zip(*(session.run(None, {"x": one[None]}) for one in frames))]


@pytest.fixture
def frames(tmp_path):
    values = np.random.default_rng(0).normal(size=(6, 3, 8, 8)).astype("f4")
    np.save(tmp_path / "in.npy", values)
    return values


def test_accuracy_needs_the_values_that_the_model_will_get(trials):
    assert "--random-inputs 0:255" in trials("accuracy", models.for_pixels(), values=None, check=2).stderr
    assert trials("accuracy", models.for_pixels(), "--json", values="-1:1")["accuracy"]["passed"]
    result = trials("accuracy", models.for_pixels(), "--json", values="x:0:255", check=1)
    assert result["accuracy"]["outputs"][0]["nonfinite"] > 0


@pytest.mark.parametrize(
    ("values", "words"),
    [("255", "is no range"), ("1:0", "is no range"), ("y:0:1", "the model's inputs are: x")],
)
def test_a_range_that_makes_no_sense_is_refused(trials, values, words):
    assert words in trials("accuracy", models.plain(), values=values, check=2).stderr


def test_with_no_values_tune_keeps_the_precision_and_calls_nothing_right(trials, machine, cli, monkeypatch):
    result = trials("tune", models.unet(), "--json", *NO_LONG_BUILDS, values=None)
    assert verdicts(result) == [
        *((kind, "kept") for kind in ("baseline", "cuda-graph", "pad-channels")),
        ("fp16", "not-applicable"),
    ]
    assert (result["accuracy"], result["tuning"]["checked"]) == (None, False)
    assert [trial["accuracy"] for trial in result["tuning"]["trials"]] == [None] * 4
    assert "fp16" not in result["reproduce"]["trtexec"]
    shown = cli("show", machine.out).stdout
    assert ("Not checked:" in shown, "It was checked" in shown) == (True, False)
    for name, value in machine.environment(computing=True).items():
        monkeypatch.setenv(name, value)
    assert (
        layerscope.tune(
            machine.folder / "net.onnx", output=machine.out, skip=NO_LONG_BUILDS[1].split(",")
        ).passed
        is None
    )


def test_with_no_values_an_engine_that_gives_nan_is_not_handed_back(trials, machine):
    result = trials("tune", models.overflow(), "--json", "--precision", "fp16", values=None, check=1)
    assert "Give --inputs" in result["tuning"]["trials"][0]["note"]
    assert (result["reproduce"], (machine.out / "model.engine").exists()) == (None, False)


@pytest.mark.parametrize(("verb", "values"), [("accuracy", "-1:1"), ("tune", "-1:1"), ("tune", None)])
def test_int8_with_no_scales_is_never_judged(trials, machine, verb, values):
    done = trials(verb, models.plain(), "--precision", "int8", "--tolerance", 100, values=values, check=2)
    assert "no INT8 scales" in done.stderr
    assert not list(machine.out.rglob("*.engine"))


def test_int8_with_no_scales_is_timed_by_run_but_not_saved(trials, machine, show):
    trials("run", models.plain(), "--precision", "int8")
    assert (show(machine.out)["total_ms"] > 0, list(machine.out.rglob("*.engine"))) == (True, [])


def test_int8_is_judged_on_samples_that_did_not_calibrate_it(trials, machine, frames):
    frames[4] = frames[0]
    np.save(machine.folder / "in.npy", frames)
    flags = ["--precision", "int8", "--tolerance", 100, "--inputs", "in.npy"]
    accuracy = trials("accuracy", models.plain(), "--json", *flags)["accuracy"]
    assert machine.notes()["calibrated_on"] == list(frames[:3, 0, 0, 0])
    assert accuracy["samples"] == 2
    np.save(machine.folder / "in.npy", frames[[0, 0]])
    assert "at least two batches that differ" in trials("accuracy", models.plain(), *flags, check=2).stderr


def test_the_warnings_of_a_build_reach_its_verdict(trials, frames):
    result = trials(
        "accuracy",
        models.plain(),
        "--json",
        "--inputs",
        "in.npy",
        "--precision",
        "fp32",
        "--dla-core",
        0,
        "--tolerance",
        0.1,
        dla_cores=1,
    )
    assert result["accuracy"]["precision"] == "fp16"
    assert result["accuracy"]["notes"] == ["The DLA has no FP32, so the engine was built with FP16."]


def rounded(net, x, step):
    scale, zero = net.constant(step), net.constant(0, np.int8)
    return net("DequantizeLinear", net("QuantizeLinear", x, scale, zero), scale, zero)


def test_a_qdq_node_loosens_the_tolerance_only_where_and_as_far_as_it_rounds(trials, frames):
    net = models.Net()
    coarse = net.conv(rounded(net, net.conv("x", 3, 8), 1.0), 8, 8)
    weights = rounded(net, net.constant(net.random.normal(0, 0.2, (8, 3, 1, 1))), 0.01)
    # FP16 has steps of a quarter near 300, which is 7% of what is left.
    harmed = net("Sub", net("Add", net("Conv", "x", weights), 300), 300)
    flags = ["--json", "--inputs", "in.npy", "--max-builds", 2]
    through_qdq, beside_it = trials("accuracy", net.model(coarse, harmed), *flags, check=1)["accuracy"][
        "outputs"
    ]
    assert (beside_it["passed"], beside_it["tolerance"], beside_it["least_cosine"]) == (False, 0.2, 0.9999)
    assert (through_qdq["passed"], through_qdq["tolerance"] > 0.2) == (True, True)


def test_a_few_labels_that_change_are_a_failure(trials, tmp_path, frames):
    net = models.Net()
    model = net.model(net("ArgMax", "x", axis=1))
    model.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info(net.nodes[0].output[0], 7, [1, 1, 8, 8])
    )
    labels = frames.argmax(1)[:, None]
    np.save(tmp_path / "right.npy", labels)
    labels[:, 0, 0, :2] += 1  # 3% of them
    np.save(tmp_path / "other.npy", labels)
    flags = ["--json", "--inputs", "in.npy", "--max-builds", 1, "--reference"]
    assert trials("accuracy", model, *flags, "right.npy")["accuracy"]["passed"]
    assert (
        trials("accuracy", model, *flags, "other.npy", check=1)["accuracy"]["outputs"][0]["error"] == 2 / 64
    )


@pytest.mark.parametrize("with_reference", [False, True])
def test_samples_that_do_not_fill_a_batch_are_checked(trials, tmp_path, frames, with_reference):
    model, flags = models.plain(shape=(4, 3, 8, 8)), ["--json", "--inputs", "in.npy", "--max-builds", 2]
    flags += ["--reference", "out.npy"] if with_reference else []
    np.save(tmp_path / "out.npy", on_cpu(models.plain(), frames)[0])
    assert trials("accuracy", model, *flags)["accuracy"]["passed"]
    frames[-1] *= 1e6
    np.save(tmp_path / "in.npy", frames)
    np.save(tmp_path / "out.npy", on_cpu(models.plain(), frames)[0])
    assert trials("accuracy", model, *flags, check=1)["accuracy"]["outputs"][0]["nonfinite"] > 0


def test_an_output_that_the_reference_lacks_is_held_against_fp32(trials, tmp_path, frames):
    net = models.Net()
    sound = net.conv("x", 3, 8)
    model = net.model(sound, net("Mul", net("Mul", "x", 1e4), 1e4))
    np.savez(tmp_path / "out.npz", **{sound: on_cpu(model, frames)[0]})
    flags = ["--json", "--inputs", "in.npy", "--reference", "out.npz", "--max-builds", 2]
    accuracy = trials("accuracy", model, *flags, check=1)["accuracy"]
    assert [(one["passed"], one["nonfinite"] > 0) for one in accuracy["outputs"]] == [
        (True, False),
        (False, True),
    ]
    assert "--reference lacks" in accuracy["notes"][0]


@pytest.mark.parametrize("batch", [1, 6])
def test_the_smallest_and_the_largest_shapes_are_checked_too(trials, frames, batch):
    flags = [
        "--shapes",
        "x:2x3x8x8",
        "--min-shapes",
        "x:1x3x8x8",
        "--max-shapes",
        "x:6x3x8x8",
        "--inputs",
        "in.npy",
    ]
    model = models.plain(shape=("batch", 3, 8, 8))
    result = trials(
        "accuracy", model, "--json", *flags, "--max-builds", 2, check=1, **{"wrong at batch": batch}
    )
    assert (result["accuracy"]["samples"], result["accuracy"]["outputs"][0]["cosine"]) == (3 + 2, 0)


def test_folding_does_not_fix_a_batch_that_was_freed_by_hand(trials, machine, frames):
    flags = [
        "--shapes",
        "x:1x3x8x8",
        "--max-shapes",
        "x:3x3x8x8",
        "--inputs",
        "in.npy",
        "--precision",
        "fp16",
    ]
    result = trials("tune", models.freed_by_hand(), "--json", *flags, *NO_LONG_BUILDS, "--skip", "cuda-graph")
    assert ("fold-constants", "kept") in verdicts(result)
    tuned = onnxruntime.InferenceSession(machine.out / "model.onnx")
    assert tuned.run(None, {"x": frames[:3]})[0].shape == (3, 8, 64)


def test_retrained_weights_are_not_answered_with_the_old_engine(trials, machine, frames):
    path = machine.folder / "net.onnx"
    onnx.save(models.plain(), path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    flags = ["--inputs", "in.npy", "--budget", 0]
    trials("tune", path, *flags)
    weights = machine.folder / "weights.bin"
    weights.write_bytes((2 * np.fromfile(weights, "f4")).tobytes())
    assert "other weights" in trials("tune", path, *flags, check=2).stderr


def test_a_change_to_the_feeding_needs_leave(trials, frames):
    flags = ["--json", "--inputs", "in.npy", "--precision", "fp16", "--cuda-graph", *NO_LONG_BUILDS]
    left = trials("tune", models.plain(), *flags, **{"input reformat": 0.3})["tuning"]["trials"][1:]
    assert [(one["change"], one["verdict"]) for one in left] == [
        ("fp16-io", "not-applicable"),
        ("input-layout", "not-applicable"),
    ]
    assert all("--allow io" in one["note"] for one in left)


def test_an_inaccurate_engine_with_no_repair_is_not_saved(trials, machine, frames):
    result = trials("accuracy", models.overflow(), "--json", "--inputs", "in.npy", "--max-builds", 2, check=1)
    assert (result["reproduce"], list(machine.out.glob("*.engine"))) == (None, [])


def test_the_findings_of_a_repaired_engine_keep_its_constraints(show, data, root):
    folder = root / "tests/report/data/h100-overflow"
    bare = [path for path in folder.iterdir() if not path.name.startswith("trials")]
    advice = {one["id"]: one for one in show(*bare)["findings"]}["precision-fallback"]
    assert advice["fix"].startswith("Drop any precision constraint")
    advice = {one["id"]: one for one in show(folder)["findings"]}["precision-fallback"]
    assert (advice["fix"].startswith("Keep the FP32 constraints"), advice["at_stake_ms"]) == (True, None)


def test_saved_trials_keep_the_verdict_that_they_were_given(show, root, write):
    """The released format has one tolerance for all outputs, of which integers got a quarter."""
    folder = root / "tests/report/data/overflow"
    record = json.loads((folder / "trials.json").read_text())
    labels = {
        "name": "labels",
        "max_abs": 1,
        "error": 0.03,
        "cosine": None,
        "nonfinite": 0,
        "same_shape": True,
    }
    record["accuracy"].update(outputs=[labels], tolerance=0.2, least_cosine=0.9999)
    (output,) = show(folder / "run.json", write(json.dumps(record), "trials.json"))["accuracy"]["outputs"]
    assert (output["passed"], output["tolerance"]) == (True, 0.05)
