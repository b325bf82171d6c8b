"""Where the wall time of an inference goes, and the findings that rest on it."""

import random

import pytest
from pytest import approx
from trace_making import ENQUEUE, TO_DEVICE, TO_HOST, network, total_ms, write_nsys
from trace_results import findings, kernel_totals, ledger, times

A = network("a")


def test_parts_of_a_known_loop(program, analysed):
    host = program.thread()
    starts = []
    for _ in range(6):
        starts.append(host.now)
        host.copy(TO_DEVICE, 200)
        host.infer(A, wait=False)
        host.copy(TO_HOST, 30)
        host.wait()
        host.pause(1000)
    result = analysed()
    parts = ledger(result)
    assert parts["wall_ms"] == approx((starts[1] - starts[0]) / 1000)
    assert (parts["kernels_ms"], parts["copies_ms"]) == approx((total_ms(A), 0.23))
    assert (parts["host_ms"], parts["sync_ms"], parts["launch_ms"]) == approx((1.001, 0.002, 0.004))
    assert (result["latency"]["h2d_ms"], result["latency"]["d2h_ms"]) == approx((0.2, 0.03))
    assert "idle-gaps" not in findings(result)  # it may be waiting for input
    assert "time-between-inferences" in [note["id"] for note in result["notes"]]


@pytest.mark.parametrize(("name", "blamed"), [("preprocess", True), ("wait for request", False)])
def test_time_between_inferences_is_blamed_only_if_it_is_seen_to_be_work(program, analysed, name, blamed):
    host = program.thread()
    for _ in range(10):
        host.infer(A)
        with host.range(name):
            host.pause(3000)
    assert findings(analysed())["slowest-stage"]["message"].startswith(f"'{name}'") == blamed


def test_launches_that_only_tracing_makes_slow(program, analysed):
    host = program.thread(launch_us=12)
    for _ in range(10):
        host.infer([(f"layer{n}", [(f"kernel{n}", 6)]) for n in range(30)])
    result = analysed()
    assert ledger(result)["launch_ms"] > ledger(result)["kernels_ms"]
    assert not {"enqueue-bound", "idle-gaps"} & set(findings(result))


def test_overlap_is_counted_once(program, analysed):
    host = program.thread()
    for _ in range(4):
        with host.range(ENQUEUE, "TensorRT"):
            for host.stream in (7, 8):
                with host.range(f"branch{host.stream}", "TensorRT"):
                    host.launch("kernel", 1000)
        host.wait()
    result = analysed()
    assert result["total_ms"] == approx(2)
    assert ledger(result)["kernels_ms"] == approx(1.007)


def test_busy_gpu_has_no_finding(program, analysed):
    host = program.thread()
    for _ in range(5):
        host.infer(A)
    assert not {"enqueue-bound", "idle-gaps", "pageable-copy", "synchronous-copy"} & set(findings(analysed()))


def test_slow_launches(program, analysed):
    host = program.thread(launch_us=90)
    for _ in range(5):
        host.infer([(f"layer{n}", [(f"kernel{n}", 5)]) for n in range(30)])
    result = analysed()
    assert findings(result)["enqueue-bound"]["at_stake_ms"] == pytest.approx(
        ledger(result)["launch_ms"] - 30 * 0.01, abs=0.1
    )
    assert ledger(result)["launch_ms"] > 0.9 * ledger(result)["wall_ms"]


@pytest.mark.parametrize(
    ("how", "found"),
    [({}, set()), ({"pageable": True}, {"pageable-copy"}), ({"blocking": True}, {"synchronous-copy"})],
)
def test_copies(program, analysed, how, found):
    host = program.thread()
    for _ in range(5):
        host.copy(TO_DEVICE, 150, **how)
        host.infer(A)
    assert {id_ for id_ in findings(analysed()) if id_.endswith("-copy")} == found


def test_a_gap_at_a_fixed_place_names_the_layer_and_the_call(program, analysed):
    host = program.thread()
    for _ in range(5):
        with host.range(ENQUEUE, "TensorRT"):
            host.infer(A[:4], "layers", wait=False)
            host.call("cudaMalloc", 900)
            host.infer(A[4:], "layers")
    assert "before 'a4', while the host is in cudaMalloc" in findings(analysed())["idle-gaps"]["evidence"][0]


@pytest.mark.parametrize(
    ("cause", "layer"),
    [("layer", 3), ("gap", 5), ("copies", None), ("kernels", None), ("idle", None), ("other_work", None)],
)
def test_the_slowest_inference_says_why(program, analysed, cause, layer):
    host, other = program.thread(), program.thread(thread=2)
    for step in range(9):
        slow = cause if step == 6 else None
        host.copy(TO_DEVICE, 2020 if slow == "copies" else 20)
        with host.range(ENQUEUE, "TensorRT"):
            for at, (name, [(kernel, us)]) in enumerate(A):
                host.pause(2000 * (slow == "gap" and at == 5) + 400 * (slow == "idle"))
                if slow == "other_work" and at == 2:
                    other.now = host.now
                    other.launch("intruder", 2000)
                with host.range(name, "TensorRT"):
                    host.launch(kernel, us + 2000 * (slow == "layer" and at == 3) + 250 * (slow == "kernels"))
        host.wait()
    timing = analysed()["trace"]["engines"][0]
    worst = timing["slowest"][0]
    assert (worst["cause"], worst["layer"]) == (cause, layer)
    assert worst["cause_ms"] == approx(worst["excess_ms"], rel=0.05)
    assert worst["latency_ms"] == timing["latency"]["max_ms"] > 3 * timing["latency"]["median_ms"]


def play_at_random(program, dice, threads):
    """Gives each thread's starts of inferences."""
    marks = dice.choice(["tensorrt", "layers", "none"])
    all_starts = []
    for number in range(threads):
        host = program.thread(thread=number + 1, stream=7 + number, launch_us=dice.choice([2, 30, 200]))
        net = network(f"m{number}_", dice.randint(6, 20), dice.randint(5, 300))
        copy_us, blocking, rest_us = dice.choice([0, 40, 900]), dice.random() < 0.5, dice.choice([0, 3000])
        all_starts.append([])
        for _ in range(dice.randint(3, 9)):
            all_starts[-1].append(host.now)
            if copy_us:
                host.copy(TO_DEVICE, copy_us, blocking=blocking)
            host.infer([(name, [(k, us + dice.randint(0, 3))]) for name, [(k, us)] in net], marks)
            host.pause(dice.uniform(0, rest_us))
    return all_starts


@pytest.mark.parametrize("seed", range(20))
def test_the_ledger_adds_up_to_the_loop_s_own_period(program, analysed, seed):
    dice = random.Random(seed)
    all_starts = play_at_random(program, dice, dice.randint(1, 3))
    result = analysed()
    assert kernel_totals(result)[1] == approx(program.kernel_ms(), abs=1e-4)
    periods = [(starts[-1] - starts[0]) / (len(starts) - 1) / 1000 for starts in all_starts]
    walls = [ledger(result, engine)["wall_ms"] for engine in range(len(result["trace"]["engines"]))]
    assert sorted(walls) == approx(sorted(periods), rel=0.01)
    assert result["total_ms"] == approx(sum(times(result).values()))


@pytest.mark.parametrize("seed", range(20, 32))
def test_export_then_import_keeps_the_times(program, cli, show, tmp_path, seed):
    dice = random.Random(seed)
    play_at_random(program, dice, dice.randint(1, 3))
    trace = write_nsys(program, tmp_path / "trace")
    cli("export", trace, "--to", "perfetto", "-o", tmp_path / "exported.json")
    before, after = show(trace), show(tmp_path / "exported.json")
    for key in ("layers", "trace", "latency"):
        assert after[key] == before[key]
