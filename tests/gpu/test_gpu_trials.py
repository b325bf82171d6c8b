"""`accuracy` and `tune`. The interpreter needs NumPy, onnx and ONNX Runtime too."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

import gpu_models
import numpy as np
import onnx
import pytest

SLOW = "optimization-level,fp16-io,input-layout,aux-streams,bf16"


@pytest.fixture(scope="session")
def trials(cli, tensorrt, work):
    def start(verb, name, model, *flags, check=0):
        done = cli(verb, model, "--python", tensorrt.python, "--json", *flags, "-o", work / name, check=check)
        return work / name, json.loads(done.stdout)

    return start


@pytest.fixture(scope="session")
def outputs_of(tensorrt):
    """Of an engine, for the same values from -1 to 1 each time."""

    def infer(engine, shape):
        values, result = engine.with_name(".in.npy"), engine.with_name(".out.npy")
        np.save(values, np.random.default_rng(1).uniform(-1, 1, shape).astype("f4"))
        subprocess.run(tensorrt.script("infer.py", engine, values, result), check=True)
        return np.load(result)

    return infer


def assert_near(found, expected, share):
    np.testing.assert_allclose(found, expected, atol=share * np.abs(expected).max())


def test_a_sound_model_passes_with_its_input_in_another_layout(trials, work):
    model = gpu_models.unaligned(work / "sound.onnx")
    np.save(work / "frames.npy", np.random.default_rng(0).normal(size=(8, 3, 256, 256)).astype("f4"))
    flags = ["--inputs", work / "frames.npy", "--input-formats", "fp16:hwc8"]
    accuracy = trials("accuracy", "sound", model, *flags)[1]["accuracy"]
    assert accuracy["passed"]
    assert 0 < accuracy["outputs"][0]["error"] < accuracy["tolerance"]


def test_an_overflow_is_named_and_the_script_keeps_the_fix(trials, outputs_of, tensorrt, work):
    model = gpu_models.overflow(work / "loud.onnx")
    folder, result = trials("accuracy", "overflow", model, "--random-inputs", "-1:1", check=1)
    accuracy = result["accuracy"]
    assert accuracy["outputs"][0]["nonfinite"] > 0
    assert accuracy["culprits"] == ["/loud/Conv"]
    assert accuracy["fix"]["outputs"][0]["passed"]
    assert accuracy["builds"] <= 5
    subprocess.run([tensorrt.python, "reproduce.py"], cwd=folder, check=True)
    assert np.isfinite(outputs_of(folder / "rebuilt.engine", (4, 3, 128, 128))).all()


def test_padded_channels_keep_the_outputs(trials, show, work):
    model = gpu_models.unaligned(work / "unaligned.onnx")
    folder, result = trials(
        "tune", "tuned", model, "--precision", "fp16", "--random-inputs", "-1:1", "--skip", SLOW
    )
    padded = next(trial for trial in result["tuning"]["trials"] if trial["change"] == "pad-channels")
    assert (padded["accuracy"]["passed"], padded["warnings"]) == (True, [])
    assert padded["verdict"] in ("kept", "no-gain")
    assert show(folder)["total_ms"] > 0


@pytest.fixture(scope="session")
def tuned_with_linked_weights(trials, work):
    """For a range of batches, with no values to check on."""
    path = gpu_models.free_batch(work / "external.onnx")
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="external.weights")
    (work / "external.weights").rename(work / "blob")
    (work / "external.weights").symlink_to("blob")
    flags = ["--precision", "fp16", "--batch", 4, "--max-shapes", "input:8x32x64x64", "--budget", 0]
    folder, result = trials("tune", "external", path, *flags, "--optimization-level", 1)
    assert (result["accuracy"], (folder / "model.onnx").is_symlink()) == (None, True)
    return folder


@pytest.mark.parametrize("script", ["reproduce.py", "reproduce.sh"])
def test_a_model_with_external_weights_is_built_again(
    tuned_with_linked_weights, outputs_of, tensorrt, request, script
):
    folder, path = tuned_with_linked_weights, os.environ["PATH"]
    if script == "reproduce.sh":
        path += os.pathsep + str(Path(request.getfixturevalue("trtexec")).parent)
    (folder / "rebuilt.engine").unlink(missing_ok=True)
    command = [tensorrt.python if script == "reproduce.py" else "sh", script]
    subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}, check=True)
    shape = (8, 32, 64, 64)
    assert_near(
        outputs_of(folder / "rebuilt.engine", shape), outputs_of(folder / "model.engine", shape), 0.01
    )


def test_the_scales_of_another_calibrator_are_reproduced(trials, outputs_of, tensorrt, trtexec, work):
    """The input's scale cuts its values at a quarter, so an engine with any other gives other outputs."""
    cache = work / "minmax.cache"
    scales = {"input": 0.25, "only": 1, "output": 1}
    lines = [f"{name}: {struct.pack('>f', limit / 127).hex()}" for name, limit in scales.items()]
    number = "{}{:0>2}00".format(*tensorrt.version.split(".")) if tensorrt.major >= 10 else "8600"
    cache.write_text("\n".join([f"TRT-{number}-MinMaxCalibration", *lines, ""]))
    flags = ["--precision", "int8", "--calibration-cache", cache, "--layer-precision", "/only/Conv:int8"]
    flags += ["--batch", 4, "--random-inputs", "-0.25:0.25", "--optimization-level", 1]
    folder, _ = trials("accuracy", "minmax", gpu_models.free_batch(work / "minmax.onnx"), *flags)
    shape, path = (4, 32, 64, 64), os.pathsep.join([os.environ["PATH"], str(Path(trtexec).parent)])
    for command in ([tensorrt.python, "reproduce.py"], ["sh", "reproduce.sh"]):
        subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}, check=True)
        assert_near(
            outputs_of(folder / "rebuilt.engine", shape), outputs_of(folder / "model.engine", shape), 0.03
        )
        (folder / "rebuilt.engine").unlink()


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
    assert narrow["accuracy"]["samples"] == 1  # the other batch calibrated it
    one, many = tuning["batches"]
    assert one["items_per_s"] < many["items_per_s"]
