"""Tracing rests once an engine repeats itself. The GPU and its CUPTI are a fake."""

import pytest
from recording_file import records_in

TIMES = {"conv1 + relu1": 0.4, "pool1": 0.1, "fc": 0.2}
# It serves for long enough to see a rest, and prints how many inferences it ran.
SERVICE = """
    gpu = start_gpu()
    {prepare}
    count, end = 0, time.monotonic() + 3
    while time.monotonic() < end:
        {launch}; gpu.fake_wait({left}); count += 1
    print(count)
"""
CAPTURE = "gpu.fake_begin_capture(); enqueue(gpu); gpu.fake_instantiate()"


def service(launch="enqueue(gpu)", prepare="", left=0):
    return SERVICE.format(launch=launch, prepare=prepare, left=left)


@pytest.mark.parametrize(
    "source", [service(), service("gpu.fake_launch_graph()", CAPTURE)], ids=["plain", "graph"]
)
def test_the_latency_comes_from_the_rests(record, cli, show, check_schema, folder, source):
    count = int(record(source).stdout)
    profile = show(folder)
    check_schema(profile)
    assert {layer["name"]: layer["mean_ms"] for layer in profile["layers"]} == pytest.approx(TIMES)
    assert (len(profile["engines"]), profile["warnings"]) == (1, [])
    untraced = profile["latency"]["untraced"]
    assert profile["iterations"] >= 200
    assert untraced["inferences"] == profile["trace"]["untraced_inferences"] > 0
    assert 0.9 * count < profile["iterations"] + untraced["inferences"] <= count
    assert untraced["latency"]["min_ms"] >= sum(TIMES.values())
    assert untraced == profile["trace"]["engines"][0]["untraced"]
    text = " ".join(cli("show", folder, "--all").stdout.split())
    assert "from enqueue to result, with no tracing" in text
    assert "--every-inference" in text


def test_a_wait_for_an_earlier_inference_gives_no_latency(record, show, folder):
    record(service(left=700))
    untraced = show(folder)["latency"]["untraced"]
    assert (untraced["latency"], untraced["traced_latency_ms"]) == (None, None)
    assert untraced["enqueue"]["mean_ms"] > 0


def test_every_inference_can_be_traced(record, folder):
    count = int(record(service(), "--every-inference").stdout)
    assert len(records_in(folder, "kernel")) == 4 * count
    assert not records_in(folder, "inference")


def test_graphs_of_another_library_are_all_traced(record, folder):
    capture = "gpu.fake_begin_capture(); gpu.fake_launch(b'kernel', 500); gpu.fake_instantiate()"
    count = int(record(service("gpu.fake_launch_graph()", capture)).stdout)
    assert len(records_in(folder, "kernel")) == count


def test_another_engine_ends_a_rest_and_one_that_was_missed_is_told(record, show, folder):
    record("""
        gpu = start_gpu()
        def other(name):
            with tensorrt_range("ExecutionContext::enqueue"), tensorrt_range(name):
                gpu.fake_launch(name.encode(), 300)
            gpu.fake_wait(0)
        def until_resting():
            while gpu.fake_is_tracing():
                enqueue(gpu); gpu.fake_wait(0)
            time.sleep(0.05)
        until_resting()
        other("once")
        while not gpu.fake_is_tracing():
            time.sleep(0.001)
        until_resting()
        while not gpu.fake_is_tracing():
            other("second")
        for _ in range(400):
            other("second")
    """)
    profile = show(folder)
    assert {layer["name"] for layer in profile["layers"]} == {*TIMES, "second"}
    assert [warning[:27] for warning in profile["warnings"]].count("1 inference of other layers") == 1


def test_sampling_and_every_inference_exclude_each_other(record):
    assert "Drop one" in record("pass", "--sample", "--every-inference", check=2).stderr


def test_the_result_is_one_screen(record):
    lines = record(service()).stderr.splitlines()
    assert len(lines) <= 30
    assert [line for line in lines if line.startswith("More:")]


@pytest.mark.parametrize(("launching", "gpu_us", "is_resumed"), [(0.0003, 10, False), (0, 300, True)])
def test_only_a_program_that_waits_for_the_gpu_is_traced_again(
    record, show, folder, launching, gpu_us, is_resumed
):
    """CUPTI slows every launch for good once it has been switched on again."""
    record(f"""
        gpu = start_gpu()
        def infer():
            with tensorrt_range("ExecutionContext::enqueue"), tensorrt_range("conv"):
                gpu.fake_launch(b"conv", {gpu_us})
                if {launching}: time.sleep({launching})
            gpu.fake_wait(0)
        while gpu.fake_is_tracing():
            infer()
        for _ in range(6000):  # a window holds under 400, and the first rest is nine times as long
            infer()
    """)
    windows = [switch for switch in records_in(folder, "switch") if switch.on]
    assert (len(windows) > 1) == is_resumed
    assert show(folder)["trace"]["untraced_inferences"] > 4000
