"""Real programs, recorded on real TensorRT."""

import json

import layerscope
import pytest
from pytest import approx


def times(result):
    return {stage["name"]: stage["mean_ms"] for stage in result["stages"]}


def test_ultralytics_with_no_names(show, shared):
    result = show(shared / "recorded-10/detect.lsrec.gz")
    stages = times(result)
    assert stages["before the engine"] == approx(4.057, rel=0.1)
    assert stages["the engine"] == approx(3.264, rel=0.1)
    assert result["frame"]["kernel_ms"] == approx(0.64, abs=0.01)
    assert result["findings"][0]["message"].startswith("The time before the engine is the slowest stage")
    (warm_up,) = (phase for phase in result["trace"]["phases"] if phase["kind"] == "warmup")
    assert warm_up["end_ms"] - warm_up["start_ms"] > 251
    assert result["frame"]["mean_ms"] < 10
    assert result["frame"]["per_second_without_engines"] < 2 * result["frame"]["per_second"]


@pytest.fixture(scope="module")
def pipeline(root):
    return root / "samples/pipeline.lsrec.gz"


def test_two_engines_have_the_times_that_their_program_measured(show, check_schema, data, pipeline):
    result = show(pipeline)
    check_schema(result)
    stages, own = times(result), json.loads((data / "pipeline-own-times.json").read_text())
    assert list(stages)[:4] == ["preprocess", "infer (engine 0)", "suppress_boxes", "infer (engine 1)"]
    assert list(stages.values())[:4] == approx(list(own.values()), rel=0.1)
    assert result["stages"][0]["place"].endswith("pipeline.py:29")
    assert result["stages"][0]["parts"][0]["name"] == "normalise"


def test_an_export_has_the_stages_and_gives_them_back(cli, show, pipeline, tmp_path):
    cli("export", pipeline, "--to", "perfetto", "-o", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["name"] for event in events if event["cat"] == "stage"} == set(times(show(pipeline)))
    assert times(show(tmp_path / "trace.json")) == approx(times(show(pipeline)), rel=0.02)


def test_python_has_the_stages(show, pipeline):
    profile = layerscope.load(pipeline)
    assert [stage.to_dict() for stage in profile.stages] == show(pipeline)["stages"]
    assert list(profile.to_pandas(by="stage")["name"]) == [stage.name for stage in profile.stages]
    assert profile.frame["mean_ms"] == approx(sum(stage.mean_ms for stage in profile.stages))
    assert layerscope.diff(profile, profile).stages[0]["name"] == "preprocess"
