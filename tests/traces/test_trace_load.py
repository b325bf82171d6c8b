"""Recordings with several streams, and of a generating program."""

import pytest
from trace_making import Program, network, write_nsys


def test_four_streams_of_the_yolo(show, cli, shared, check_schema):
    recording = shared / "recorded-10" / "yolo-four-streams.lsrec.gz"
    profile = show(recording)
    check_schema(profile)
    overlap = profile["trace"]["overlap"]
    steady = profile["trace"]["phases"][-1]
    rate = 1000 * steady["inferences"] / (steady["end_ms"] - steady["start_ms"])
    assert (overlap["streams"], profile["latency"]["throughput_qps"]) == (4, pytest.approx(rate, rel=0.05))
    assert 1.05 < overlap["slowdown"] < 1.3
    assert "Streams    4 at once" in cli("show", recording).stdout


def test_a_layer_that_is_slower_beside_another_stream_is_named(show, tmp_path):
    program, alone = Program(), network("a", layers=4, us=100)
    crowded = [(name, [(kernel, us * (2 if name == "a1" else 1))]) for name, [(kernel, us)] in alone]
    first, second = program.thread(1, stream=7), program.thread(2, stream=8)
    for _ in range(12):
        first.infer(alone)
        second.now = first.now + 5
        for thread in (first, second):
            thread.infer(crowded)
        first.now = second.now + 50
    profile = show(write_nsys(program, tmp_path / "two.sqlite"))
    overlap = profile["trace"]["overlap"]
    ((slowed),) = overlap["layers"]
    assert profile["layers"][slowed["layer"]]["name"] == "a1"
    assert (slowed["alone_ms"], slowed["beside_ms"]) == pytest.approx((0.11, 0.22))
    assert (overlap["streams"], overlap["slowdown"]) == (2, pytest.approx(570 / 460))


def test_a_generating_program_is_split_and_not_averaged(show, data):
    """Five prompts of 24 tokens each. The program itself measured 807 to 1,383 tokens a second."""
    recording = data / "recordings" / "generating.lsrec.gz"
    profile = show(recording)
    prefill, decode = profile["load"]["points"]
    assert (prefill["phase"], decode["phase"], len(profile["engines"])) == ("prefill", "decode", 1)
    assert 807 < decode["throughput"] < 1383
    assert 115 <= profile["iterations"] <= 120
    assert 4 <= show(recording, "--shape-id", 0)["iterations"] <= 5


@pytest.mark.parametrize("name", ["yolo", "vit", "detect", "vit32-fp8"])
def test_one_stream_at_one_shape_is_neither(show, shared, name):
    profile = show(shared / "recorded-10" / f"{name}.lsrec.gz")
    assert (profile["load"], profile["trace"]["overlap"]) == (None, None)
