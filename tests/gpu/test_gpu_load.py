"""Sweeps. The interpreter needs NumPy too."""

import json
import statistics
import subprocess

import pytest

gpu_models = pytest.importorskip("gpu_models")

PROMPTS, TOKENS = (64, 512), 32


@pytest.mark.parametrize("launch", [[], ["--cuda-graph"]])
def test_streams_run_side_by_side(run, engine, show, launch):
    folder, _ = run("streams", engine, "--streams", "1,4", "--iterations", 200, *launch)
    one, four = show(folder)["load"]["points"]
    assert four["memory_bytes"] >= one["memory_bytes"] > 0
    for point in (one, four):
        assert 0 < point["gpu_ms"] < point["p50_ms"] <= point["p99_ms"]
        # A stream runs one inference at a time.
        assert 0 < point["throughput"] * point["gpu_ms"] / 1000 < 1.5 * point["streams"]
    # The streams share one link to the GPU, which this engine's large input keeps busy.
    assert four["throughput"] * one["copy_in_ms"] / 1000 < 2


def test_a_decoder_is_as_fast_as_in_a_bare_loop(cli, tensorrt, work, show):
    if tensorrt.major < 10:
        pytest.skip("needs TensorRT 10")
    sweep = ["--sweep", *(f"input_ids:1x{length}" for length in PROMPTS), "--precision", "fp16"]
    cli(
        "run",
        gpu_models.decoder(work / "decoder.onnx"),
        *sweep,
        "--python",
        tensorrt.python,
        "-o",
        work / "decoder",
    )
    load = show(work / "decoder")["load"]
    assert [point["phase"] for point in load["points"]] == ["prefill"] * 2 + ["decode"] * 2
    assert "layers.[0-3].attn" in [part["name"] for part in load["growth"][-1]["parts"]]
    program = tensorrt.script("generate.py", work / "decoder" / "model.engine", TOKENS, *PROMPTS * 20)
    bare = json.loads(subprocess.check_output(program))
    for at, point in enumerate(load["points"][2:]):
        rate = statistics.median(one["per_second"] for one in bare[at :: len(PROMPTS)])
        # The benchmark has the figure. This only tells a wrong loop from a right one on a busy machine.
        assert 0.5 < point["items_per_second"] / rate < 2
