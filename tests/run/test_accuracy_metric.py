"""`accuracy` and `tune`, judged by the task. TensorRT is a mock whose INT8 has only four bits."""

import json

import numpy as np
import pytest
import trial_models as models
from PIL import Image
from pytest import approx

PATTERNS = np.random.default_rng(1).choice([-1.0, 1.0], (8, 3, 8, 8))


def classifier(loudness=1, second_output=False):
    net = models.Net((50, 3, 8, 8))
    scores = net("Conv", "x", PATTERNS * loudness / 192, name="/match/Conv")
    scores = net("Flatten", net("Mul", scores, 1 / loudness, name="/Mul"), name="/scores")
    return net.model(scores, *[net.conv("x", 3, 8, name="/other")] * second_output)


@pytest.fixture
def samples(machine):
    """Saves noisy patterns with their labels. With much noise, many are near to a tie."""

    def save(count, noise=0.5):
        random = np.random.default_rng(0)
        labels = random.integers(0, 8, count)
        values = (PATTERNS[labels] + random.normal(0, noise, (count, 3, 8, 8))).astype("f4")
        np.save(machine.folder / "x.npy", values)
        np.save(machine.folder / "y.npy", labels)
        return values, labels

    return save


INT8 = ["--inputs", "x.npy", "--precision", "int8", "--max-builds", 2]


def test_int8_that_keeps_the_classes_passes_whatever_its_tensors_error(
    trials, samples, machine, show, check_schema
):
    samples(620)
    accuracy = trials("accuracy", classifier(), *INT8, "--metric", "top1", "--json")["accuracy"]
    assert accuracy["outputs"][0]["error"] > 0.2
    metric = accuracy["metric"]
    # Three of the thirteen batches calibrate, and the copies that fill the last do not count.
    assert len(machine.notes()["calibrated_on"]) == 3
    assert (metric["samples"], metric["value"], metric["verdict"]) == (470, 1, "passed")
    assert metric["drop_interval"] == approx([0, 100 * (1 - 0.025 ** (1 / 470))], rel=0.06)
    check_schema(show(machine.out))
    assert models.rounded(show(machine.out)["accuracy"]) == models.rounded(accuracy)


def test_accuracy_is_that_of_the_held_out_labels(trials, samples, machine):
    values, labels = samples(1000, noise=12)
    metric = trials("accuracy", classifier(), *INT8, "--labels", "y.npy", "--json", check=1)["accuracy"][
        "metric"
    ]
    right = np.tensordot(values, PATTERNS, ([1, 2, 3], [1, 2, 3])).argmax(1) == labels
    assert (metric["name"], metric["reference"]) == ("accuracy", approx(right[250:].mean()))
    assert metric["drop"] == approx(100 * (1 - metric["value"] / metric["reference"]))
    assert metric["drop_interval"][0] < metric["drop"] < metric["drop_interval"][1]
    assert not (machine.out / "model.engine").exists()


def test_labels_in_order_follow_the_order_of_the_arguments(trials, samples, machine):
    values, _ = samples(200)
    for at, one in enumerate(values):
        folder = machine.folder / ("second" if at < 100 else "first") / str(at // 50)
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{at:03}.npy", one)
    flags = ["--inputs", "second", "--inputs", "first", "--labels", "y.npy", "--max-drop", 10, "--json"]
    assert trials("accuracy", classifier(), *flags)["accuracy"]["metric"]["reference"] == 1


def test_too_few_samples_are_no_pass_and_copies_do_not_add_to_them(trials, samples, machine):
    values, _ = samples(100)
    np.save(machine.folder / "x.npy", np.tile(values, (4, 1, 1, 1))[np.r_[:50, :50, 50:400]])
    arguments = [classifier(), "--inputs", "x.npy", "--metric", "top1"]
    said = " ".join(trials("accuracy", *arguments, check=1).stdout.split())
    assert "Cannot tell:" in said
    assert "over 50 held-out samples" in said
    assert "which takes at least 368. 2 builds" in said
    assert not (machine.out / "model.engine").exists()
    assert "Give more --inputs" in trials("tune", *arguments, check=2).stderr


def test_an_output_that_the_metric_does_not_read_is_still_held_to_the_tolerance(trials, samples):
    samples(100)
    arguments = [*INT8, "--metric", "top1", "--max-drop", 10, "--json"]
    accuracy = trials("accuracy", classifier(second_output=True), *arguments, check=1)["accuracy"]
    assert accuracy["metric"]["verdict"] == "passed"
    assert [(one["by_metric"], one["passed"]) for one in accuracy["outputs"]] == [
        (True, True),
        (False, False),
    ]


def test_a_reference_that_knows_one_answer_is_doubted(trials, samples, machine):
    values, labels = samples(800)
    np.save(machine.folder / "x.npy", values[labels == 3])
    result = trials(
        "accuracy", classifier(), "--inputs", "x.npy", "--metric", "top1", "--max-drop", 20, "--json"
    )
    assert "every sample the same class" in result["accuracy"]["notes"][0]


def test_a_repair_is_proven_on_samples_that_did_not_find_it(trials, samples):
    samples(200)
    arguments = ["--inputs", "x.npy", "--metric", "top1", "--max-drop", 5, "--json"]
    accuracy = trials("accuracy", classifier(loudness=1e6), *arguments, check=1)["accuracy"]
    assert (accuracy["metric"]["value"], accuracy["culprits"]) == (None, ["/match/Conv"])
    assert (accuracy["fix"]["metric"]["samples"], accuracy["fix"]["metric"]["verdict"]) == (150, "passed")


def test_the_users_function_is_the_metric(trials, samples, machine):
    samples(200)
    source = "def margin(outputs, reference, label):\n    return outputs['/scores_output'][label], 2\n"
    (machine.folder / "mine.py").write_text(source)
    arguments = [classifier(), "--inputs", "x.npy", "--labels", "y.npy", "--metric", "mine.py:margin"]
    metric = trials("accuracy", *arguments, "--max-drop", 5, "--json")["accuracy"]["metric"]
    assert (metric["reference"], metric["drop"]) == (approx(0.5, rel=0.02), approx(0, abs=0.1))
    (machine.folder / "mine.py").write_text(source.replace("/scores_output", "logits"))
    said = " ".join(trials("accuracy", *arguments, check=2).stderr.split())
    assert "mine.py:margin is code, and runs as you" in said
    assert "failed on a sample, at line 2 (KeyError: 'logits')" in said


def test_tune_keeps_int8_on_a_folder_of_classes(trials, machine, cli):
    random = np.random.default_rng(0)
    for label, pattern in enumerate(PATTERNS):
        folder = machine.folder / "val" / f"class{label}"
        folder.mkdir(parents=True)
        (folder / "._0.png").write_text("what macOS leaves")
        for at in range(25):
            pixels = 128 + 60 * pattern + random.uniform(-30, 30, pattern.shape)
            Image.fromarray(pixels.astype("u1").transpose(1, 2, 0)).save(folder / f"{at}.png")
    arguments = ["--inputs", "val", "--preprocess", "unit", "--mean", 0.5, "--labels", "val", "--max-drop", 5]
    arguments += ["--precision", "fp16", "--skip", "cuda-graph,optimization-level,pad-channels"]
    result = trials("tune", classifier(), *arguments, "--json")
    best = result["tuning"]["trials"][result["tuning"]["best"]]
    assert (result["tuning"]["recipe"]["settings"]["precision"], best["accuracy"]["metric"]["value"]) == (
        "best",
        1,
    )
    assert best["accuracy"]["metric"]["samples"] == 150
    assert json.loads(cli("show", machine.out, "--json").stdout)["accuracy"]["passed"]
    (machine.folder / "val" / "class0" / "0.png").unlink()
    assert "other inputs" in trials("tune", classifier(), *arguments, check=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--metric", "top1", "--random-inputs", "0:1"], "nothing on random values"),
        (["--metric", "map"], "is none of top1"),
        (["--metric", "accuracy"], "needs --labels"),
        (["--metric", "boxes", "--labels", "y.npy"], "takes no --labels"),
        (["--metric", "top1", "--tolerance", 1], "not both"),
        (["--metric", "top1", "--max-drop", 0], "above 0"),
        (["--max-drop", 1], "needs --metric"),
    ],
)
def test_flags_that_disagree(trials, samples, flags, message):
    samples(1)
    inputs = [] if "--random-inputs" in flags else ["--inputs", "x.npy"]
    assert message in trials("accuracy", classifier(), *inputs, *flags, values=None, check=2).stderr
