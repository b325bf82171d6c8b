"""Frames and their stages, in traces of programs that are played on paper."""

import pytest
from pytest import approx
from trace_making import TO_DEVICE, TO_HOST, Program, network, total_ms, write_nsys

DETECTOR, CLASSIFIER = network("det"), network("cls", layers=5, us=20)
FRAMES = 30


@pytest.fixture
def play(show, tmp_path, check_schema):
    def run(*loops, frames=FRAMES, flags=()):
        """Each loop is a function of a thread and the frame's number, and has a thread of its own."""
        program = Program()
        for number, loop in enumerate(loops):
            host = program.thread(thread=number + 1, stream=number + 7)
            for frame in range(frames):
                loop(host, frame)
        result = show(write_nsys(program, tmp_path / "trace"), *flags)
        check_schema(result)
        if result["stages"]:
            own = [stage["mean_ms"] for stage in result["stages"] if stage["lane"] == 0]
            assert sum(own) == approx(result["frame"]["mean_ms"])
        return result

    return run


def work(host, name, us):
    with host.range(name):
        host.pause(us)


def times(result, key="mean_ms"):
    return {stage["name"]: stage[key] for stage in result["stages"] if stage["kind"] != "other"}


def detect(host, frame):
    with host.range(f"frame {frame}"):
        work(host, "preprocess", 4000)
        with host.range("inference"):
            host.infer(DETECTOR)
        with host.range("nms"):
            host.launch("sort_kernel", 100)
            host.pause(1000)


def test_ranges_are_the_stages_in_their_order(play):
    result = play(detect)
    assert list(times(result)) == ["preprocess", "inference", "nms"]
    assert times(result) == approx({"preprocess": 4, "inference": 0.69, "nms": 1}, abs=0.02)
    assert times(result, "gpu_ms") == approx({"preprocess": 0, "inference": total_ms(DETECTOR), "nms": 0.1})
    assert times(result, "engine") == {"preprocess": None, "inference": 0, "nms": None}
    assert times(result, "wait_ms")["inference"] == approx(0.63, abs=0.02)
    # This trace has no CPU clock, so a range may as well have slept.
    assert times(result, "cpu_ms")["preprocess"] is None


def test_the_first_finding_has_the_slowest_stage_the_rate_and_what_the_engine_could_give(play):
    result = play(detect)
    first, frame = result["findings"][0], result["frame"]
    assert (first["id"], first["at_stake_ms"]) == ("slowest-stage", approx(4, abs=0.01))
    assert frame["per_second"] == approx(1000 / 5.7, rel=0.01)
    assert frame["per_second_without_engines"] == approx(1000 / 5.01, rel=0.01)
    for part in ("'preprocess'", "175 frames a second", "above 199"):
        assert part in first["message"]


def test_layers_hang_under_their_stage_and_other_kernels_are_no_layers(play):
    def slow_nms(host, _):
        host.infer(DETECTOR)
        for box in range(400):
            host.launch(f"compare_{box % 7}", 3)
        host.wait()
        host.pause(500)

    result = play(slow_nms, flags=["--by", "stage"])
    assert [layer["name"] for layer in result["layers"]] == [name for name, _ in DETECTOR]
    assert [(group["name"], len(group["layers"])) for group in result["groups"]] == [("the engine", 8)]
    assert result["frame"]["kernel_ms"] == approx(total_ms(DETECTOR) + 1.2)
    assert result["trace"]["tensorrt_share"] == approx(
        total_ms(DETECTOR) / (total_ms(DETECTOR) + 1.2), abs=0.02
    )
    assert "low-tensorrt-coverage" not in [finding["id"] for finding in result["findings"]]


def test_with_no_names_the_stages_go_by_the_engine_with_the_copies_apart(play):
    def bare(host, _):
        host.pause(3000)
        host.copy(TO_DEVICE, 200, blocking=True)
        host.infer(DETECTOR)
        host.pause(400)
        host.copy(TO_HOST, 100, blocking=True)

    result = play(bare)
    expected = {
        "before the engine": 3,
        "copies to the engine": 0.2,
        "the engine": 0.69,
        "after the engine": 0.4,
        "copies from the engine": 0.1,
    }
    assert list(times(result)) == list(expected)
    assert times(result) == approx(expected, abs=0.02)
    assert "unless it waits for input" in result["findings"][0]["message"]


def test_an_engine_alone_has_no_stages(play):
    result = play(lambda host, _: (host.copy(TO_DEVICE, 200), host.infer(DETECTOR)))
    assert (result["stages"], result["frame"]) == ([], None)


@pytest.mark.parametrize(
    "crops", [lambda frame: 1 + frame % 4, lambda frame: frame * 7 % 5 < 3], ids=["many", "some"]
)
def test_a_frame_is_one_turn_of_the_loop_however_often_a_second_engine_runs(play, crops):
    def two_engines(host, frame):
        work(host, "preprocess", 3000)
        host.infer(DETECTOR)
        for _ in range(crops(frame)):
            with host.range("classify"):
                host.infer(CLASSIFIER)

    result = play(two_engines, frames=41)
    mean_crops = sum(crops(frame) for frame in range(40)) / 40
    assert result["frame"]["count"] == 40
    assert times(result, "engine") == {"preprocess": None, "engine 0": 0, "classify": 1}
    assert times(result)["preprocess"] == approx(3, abs=0.01)
    assert times(result, "gpu_ms")["classify"] == approx(mean_crops * total_ms(CLASSIFIER))


def test_a_slow_first_frame_is_warm_up_and_a_pause_is_no_frame(play):
    def uneven(host, frame):
        detect(host, frame)
        host.pause({1: 250_000, 20: 3_000_000}.get(frame, 0))

    result = play(uneven)
    assert result["frame"]["mean_ms"] == approx(5.7, abs=0.02)
    assert (result["iterations"], result["frame"]["count"]) == (FRAMES - 2, FRAMES - 4)
    assert result["warnings"] == ["The stages leave out 1 pause of over 20 times the usual frame."]


def test_a_short_frame_that_the_scheduler_held_up_is_still_a_frame(play):
    def quick(host, frame):
        work(host, "preprocess", 200 + 30_000 * (frame == 20))
        host.infer(network("small", us=10))

    result = play(quick)
    assert (result["warnings"], result["frame"]["count"]) == ([], FRAMES - 1)


def test_a_wait_for_the_engine_is_the_engines_cost_wherever_it_falls(play):
    def late_wait(host, _):
        work(host, "preprocess", 300)
        host.infer(network("big", us=500), wait=False)
        with host.range("postprocess"):
            host.wait()
            host.pause(200)

    result = play(late_wait)
    assert times(result)["postprocess"] > 4
    assert result["findings"][0]["message"].startswith("The engine is the slowest stage")
    assert result["frame"]["per_second_without_engines"] == approx(2000, rel=0.03)


def test_another_threads_stage_runs_beside_the_loop_and_can_set_its_rate(play):
    def consumer(host, frame):
        work(host, "wait for frame", 1000 + 5002 * (frame + 1) - host.now)
        host.infer(DETECTOR)

    result = play(consumer, lambda host, _: work(host, "resize", 5000))
    assert times(result, "lane") == {"wait for frame": 0, "the engine": 0, "resize": 1}
    assert result["frame"]["overlaps"]
    assert result["frame"]["engine_ms"] == approx(0, abs=0.01)
    message = result["findings"][0]["message"]
    assert message.startswith("'resize' is the slowest stage")
    assert "it sets the rate" in message


def test_workers_add_to_the_rate_and_not_to_the_frame(play):
    one, three = play(detect)["frame"], play(detect, detect, detect)["frame"]
    assert three["mean_ms"] == approx(one["mean_ms"])
    assert three["per_second"] == approx(3 * one["per_second"], rel=0.01)
