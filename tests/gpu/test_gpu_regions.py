"""Real exports that TensorRT compiles, as it does most of today's models."""

import functools
import json
import shutil

import pytest
from trace_results import rows_of

gpu_models = pytest.importorskip("gpu_models")

FP16 = ["--precision", "fp16"]
# For each: its file, how it is built, and a title that one of its kernels must have.
MODELS = {
    "bert": (
        "transformers/bert.onnx.gz",
        [*FP16, "--shapes", "ids:8x128,mask:8x128"],
        "MatMul in model.encoder.layer.1.output.dense",
    ),
    "deit": ("tensorrt/10.6/deit.onnx.gz", FP16, "MatMul in blocks.1.mlp.fc2"),
    "convnext": ("tensorrt/10.6/convnext.onnx.gz", FP16, "MatMul in stages.2.blocks.1.mlp.fc2"),
    "fp8": ("tensorrt/10.6/vit32-fp8.onnx.gz", ["--strongly-typed"], "MatMul in blocks.1.mlp.fc2"),
}


@pytest.fixture(scope="session")
def exported(tensorrt, data, work):
    @functools.cache
    def model(name):
        if tensorrt.major < 10 and name == "fp8":
            pytest.skip("needs TensorRT 10")
        if tensorrt.version.startswith("8.5"):
            pytest.skip("needs TensorRT 8.6")
        return gpu_models.with_weights(data / MODELS[name][0], work / f"{name}.onnx")

    return model


@pytest.fixture(scope="session")
def measured(run, exported):
    return functools.cache(
        lambda name: run(name, exported(name), *MODELS[name][1], "--optimization-level", 1)[0]
    )


def titles_of(profile):
    return sorted(row["title"] for row in rows_of(profile))


def share_placed_by(profile, evidence):
    steps = [step for layer in profile["layers"] for step in layer["steps"]]
    placed = sum(step["mean_ms"] for step in steps if step["placed_by"] in evidence)
    return placed / sum(step["mean_ms"] for step in steps)


@pytest.mark.parametrize("name", MODELS)
def test_compiled_kernels_are_timed_and_named_in_the_models_terms(measured, show, tensorrt, name):
    profile = show(measured(name))
    assert (profile["run"]["method"], profile["warnings"]) == ("cupti", [])
    evidence = ["metadata", "name"] if tensorrt.major >= 10 else ["range", "alignment"]
    assert share_placed_by(profile, evidence) > 0.95
    assert MODELS[name][2] in titles_of(profile)
    assert not [title for title in titles_of(profile) if "myl" in title or "ForeignNode" in title]


@pytest.mark.parametrize("name", MODELS)
def test_a_graph_and_the_counters_reach_the_same_kernels(run, measured, exported, show, name):
    counters = ["--counters"] if name == "deit" and shutil.which("ncu") else []
    folder, _ = run(f"{name}-graph", measured(name) / "model.engine", "--cuda-graph", *counters)
    profile = show(folder, exported(name))
    assert (titles_of(profile), profile["warnings"]) == (titles_of(show(measured(name))), [])
    kernels = [row for row in rows_of(profile) if not all(one["is_copy"] for one in row["kernels"])]
    assert {bool(row["counters"]) for row in kernels} == {bool(counters)}


def test_deit_is_the_same_to_record_and_to_iprofiler(cli, show, self_test, measured, tensorrt, work):
    built = measured("deit")
    program = tensorrt.script("application.py", built / "model.engine", "plain")
    cli("record", "-o", work / "record-deit", "--", *program)
    recorded = show(work / "record-deit", built / "graph.json", built / "model.onnx")
    assert (titles_of(recorded), recorded["warnings"]) == (titles_of(show(built)), [])
    lines = self_test("deit-self-test", built / "model.engine")
    assert [line.split()[0] for line in lines] == ["passed"] * 9, lines


def test_fp8_is_not_taken_for_int8(measured, show):
    profile = show(measured("fp8"))
    assert json.loads((measured("fp8") / "run.json").read_text())["run"]["quantized_types"] == ["fp8"]
    assert {row["precision"] for row in rows_of(profile) if row["type"] == "MatMul"} == {"fp8"}
    assert not [finding for finding in profile["findings"] if "INT8" in finding["message"] + finding["fix"]]


def test_a_strongly_typed_build_gets_its_precision_by_casts(run, show, tensorrt, work):
    if tensorrt.major < 10:
        pytest.skip("needs TensorRT 10")
    model = gpu_models.small_network(work / "cast.onnx")
    profile = show(run("cast", model, "--strongly-typed", *FP16)[0])
    assert {row["precision"] for row in rows_of(profile) if row["type"] == "Convolution"} == {"fp16"}
    assert profile["warnings"] == []
