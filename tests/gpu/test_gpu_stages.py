"""The stages of real programs, against the times that they measure themselves."""

import json
from pathlib import Path

import pytest
from pytest import approx


@pytest.fixture(scope="module")
def second_engine(run, work):
    from gpu_models import unaligned

    return (
        run("second", unaligned(work / "second.onnx"), "--precision", "fp16", "--build-only")[0]
        / "model.engine"
    )


@pytest.fixture
def recorded(cli, show, work):
    def record(name, *program):
        own = json.loads(cli("record", "-o", work / name, "--", *program).stdout)
        profile = show(work / name)
        return own, profile, {stage["name"]: stage for stage in profile["stages"]}

    return record


def test_two_engines_in_python(recorded, tensorrt, engine, second_engine):
    own, profile, stages = recorded("two", *tensorrt.script("pipeline.py", engine, second_engine, 150))
    assert list(stages)[:4] == ["preprocess", "infer (engine 0)", "suppress_boxes", "infer (engine 1)"]
    assert [stage["mean_ms"] for stage in stages.values()][:4] == approx(list(own.values()), rel=0.1)
    assert profile["findings"][0]["message"].startswith("'preprocess' is the slowest stage")


def test_a_thread_that_prepares_the_frames(recorded, tensorrt, engine, second_engine):
    _, profile, stages = recorded(
        "threads", *tensorrt.script("pipeline.py", engine, second_engine, 150, "threads")
    )
    assert (stages["preprocess"]["lane"], profile["frame"]["overlaps"]) == (1, True)


def test_ranges_in_cpp(recorded, compile_cpp, engine):
    program = compile_cpp(Path(__file__).parent / "programs" / "pipeline.cpp", "pipeline", "-O2")
    own, profile, stages = recorded("ranges", program, engine, 100)
    assert list(stages)[:4] == ["capture", "resize", "inference", "nms"]
    assert {name: stages[name]["mean_ms"] for name in own} == approx(own, rel=0.1)
    assert profile["findings"][0]["message"].startswith(f"'{max(own, key=own.get)}' is the slowest stage")
