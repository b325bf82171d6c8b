"""`accuracy` and `tune`. The interpreter needs NumPy and onnx too."""

import json
import re
import struct
import subprocess

import gpu_models
import numpy as np
import pytest

SLOW = "optimization-level,fp16-io,input-layout,aux-streams,bf16"


@pytest.fixture(scope="session")
def trials(cli, tensorrt, work):
    def start(verb, name, model, *flags, check=0):
        done = cli(verb, model, "--python", tensorrt.python, "--json", *flags, "-o", work / name, check=check)
        return work / name, json.loads(done.stdout)

    return start


def test_a_sound_model_passes_with_its_input_in_another_layout(trials, work):
    model = gpu_models.unaligned(work / "sound.onnx")
    np.save(work / "frames.npy", np.random.default_rng(0).normal(size=(8, 3, 256, 256)).astype("f4"))
    flags = ["--inputs", work / "frames.npy", "--input-formats", "fp16:hwc8"]
    accuracy = trials("accuracy", "sound", model, *flags)[1]["accuracy"]
    assert accuracy["passed"]
    assert 0 < accuracy["outputs"][0]["error"] < accuracy["tolerance"]


def test_an_overflow_is_named(trials, work):
    accuracy = trials("accuracy", "overflow", gpu_models.overflow(work / "loud.onnx"), check=1)[1]["accuracy"]
    assert accuracy["outputs"][0]["nonfinite"] > 0
    assert accuracy["culprits"] == ["/loud/Conv"]
    assert accuracy["fix"]["outputs"][0]["passed"]
    assert accuracy["builds"] <= 5


def test_padded_channels_keep_the_outputs_and_the_script_builds_again(trials, show, tensorrt, work):
    model = gpu_models.unaligned(work / "unaligned.onnx")
    folder, result = trials("tune", "tuned", model, "--precision", "fp16", "--skip", SLOW)
    padded = next(trial for trial in result["tuning"]["trials"] if trial["change"] == "pad-channels")
    assert padded["accuracy"]["passed"]
    assert padded["verdict"] in ("kept", "no-gain")
    assert show(folder)["total_ms"] > 0
    subprocess.run([tensorrt.python, "reproduce.py"], cwd=folder, check=True)
    assert (folder / "rebuilt.engine").stat().st_size > 0


def test_int8_is_calibrated_and_batches_are_timed(trials, work):
    np.save(work / "items.npy", np.random.default_rng(0).uniform(-1, 1, (8, 32, 64, 64)).astype("f4"))
    flags = ["--precision", "fp16", "--inputs", work / "items.npy", "--shapes", "input:4x32x64x64"]
    model = gpu_models.free_batch(work / "batches.onnx")
    folder, result = trials("tune", "batches", model, *flags, "--skip", SLOW, "--batches", "1,64")
    tuning = result["tuning"]
    narrow = next(trial for trial in tuning["trials"] if trial["change"] == "int8")
    cache = (folder / "trials" / str(narrow["id"]) / "calibration.cache").read_text()
    (scale,) = struct.unpack(">f", bytes.fromhex(re.search(r"^input: (\w+)", cache, re.M)[1]))
    assert 127 * scale == pytest.approx(1, abs=0.1)  # the inputs' range
    one, many = tuning["batches"]
    assert one["items_per_s"] < many["items_per_s"]
