"""From launches to layers, with a fake in place of the GPU and its CUPTI."""

import signal
import subprocess
import sys
import time

import pytest
from recording_file import records_in

TIMES = {"conv1 + relu1": pytest.approx(0.4), "pool1": pytest.approx(0.1), "fc": pytest.approx(0.2)}


def layer_times(profile):
    return {layer["name"]: layer["mean_ms"] for layer in profile["layers"]}


def kernel_calls(profile):
    return {kernel["name"]: kernel["calls"] for kernel in profile["trace"]["kernels"]}


@pytest.mark.parametrize("version", [130100, 130001, 28, 24, 23, 12])
def test_layers_are_shown_on_standard_error_and_saved(record, show, folder, version):
    done = record("infer(start_gpu(), 30); print('own output')", env={"FAKE_CUPTI_VERSION": version})
    assert done.stdout == "own output\n"
    assert "conv1 + relu1" in done.stderr
    profile = show(folder)
    assert layer_times(profile) == TIMES
    assert kernel_calls(profile) == {"spin_for(int, int*)": 120}
    assert profile["run"]["gpu"] == "Fake GPU"
    assert profile["warnings"] == []
    # CUDA 10 has a clock of its own, and no graph node id: what lies there is the next record.
    launch, kernel = records_in(folder, "call")[0], records_in(folder, "kernel")[0]
    assert abs(kernel.start - launch.start) < 60e9
    assert kernel.graph_node == 0


def test_clocks_and_throttling_are_noted(record, cli, folder):
    record("infer(start_gpu(), 30)")
    assert {(state.clock, state.reasons) for state in records_in(folder, "device_state")} == {(1234, 4)}
    assert "power cap" in cli("show", folder, "--json").stdout


def test_a_graph_captured_while_off_keeps_its_layer_names(record, show, folder):
    source = """
        gpu = start_gpu()
        infer(gpu, 5)
        gpu.fake_begin_capture(); enqueue(gpu); gpu.fake_instantiate()
        assert switch(1) == 1
        for _ in range(20):
            gpu.fake_launch_graph(); time.sleep(0.001)
        switch(0)
        gpu.fake_launch_graph()
    """
    record(source, "--delay", 1000)
    profile = show(folder)
    assert layer_times(profile) == TIMES
    assert kernel_calls(profile) == {"spin_for(int, int*)": 80}
    assert profile["warnings"] == []


def test_inferences_cut_by_a_window_do_not_count(record, show, folder):
    record("""
        gpu = start_gpu()
        for _ in range(3):
            switch(0)
            with tensorrt_range("ExecutionContext::enqueue"):
                switch(1)
                with tensorrt_range("fc"): gpu.fake_launch(b"_Z8spin_foriPi", 50)
            infer(gpu, 10)
    """)
    profile = show(folder)
    assert layer_times(profile) == TIMES
    assert len(profile["engines"]) == 1


def test_sampling_records_only_its_windows(record, show, folder):
    record("infer(start_gpu(), 600)", "--sample-window", 0.05, "--sample-period", 0.2)
    assert 0 < len(records_in(folder, "kernel")) < 600 * 4
    assert sum(switch.on for switch in records_in(folder, "switch")) >= 2
    assert layer_times(show(folder)) == TIMES


def test_a_recording_ends_with_its_duration_and_the_program_carries_on(
    command, folder, guest_environment, show
):
    source = """
from guest import *
import select
gpu = start_gpu()
while not select.select([0], [], [], 0)[0]:
    infer(gpu, 1)
"""
    words = [command, "record", "-o", folder, "--duration", "1.5", "--", sys.executable, "-c", source]
    with subprocess.Popen(
        words, env=guest_environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert b"Recording has ended" in process.stderr.readline()
        assert layer_times(show(folder)) == TIMES
        process.communicate()
    assert process.returncode == 0
    assert [switch.on for switch in records_in(folder, "switch")] == [1, 0]


def test_nothing_is_recorded_before_the_delay(record, folder):
    done = record("infer(start_gpu(), 3)", "--delay", 1000)
    assert not records_in(folder, "kernel") + records_in(folder, "push")
    assert "--delay" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM])
def test_what_was_flushed_opens_after_a_violent_end(record, show, folder, number):
    source = f"""
        gpu = start_gpu()
        infer(gpu, 30)
        gpu.fake_launch(b"last_flushed", 1); wait_until_saved("last_flushed")
        with tensorrt_range("ExecutionContext::enqueue"), tensorrt_range("conv1 + relu1"):
            gpu.fake_launch(b"_Z8spin_foriPi", 400)
            os.chdir(os.environ["LAYERSCOPE_RECORD_FOLDER"] + "/..")
            os.kill(os.getpid(), {number:d})
    """
    assert "conv1 + relu1" in record(source, check=-number).stderr
    profile = show(folder)
    assert layer_times(profile) == TIMES
    assert any("end of its recording is missing" in warning for warning in profile["warnings"])


def test_processes_are_joined(record, show, folder):
    record("os.fork(); infer(start_gpu(), 20)\ntry: os.wait()\nexcept ChildProcessError: pass")
    profile = show(folder)
    assert len(profile["inputs"]) == 2
    assert kernel_calls(profile) == {"spin_for(int, int*)": 160}


def test_dropped_records_are_counted(record, show, folder):
    record("infer(start_gpu(), 5)", env={"FAKE_DROPPED": 1234})
    assert any("dropped 1,234 records" in warning for warning in show(folder)["warnings"])


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"FAKE_SUBSCRIBE_ERROR": 39}, "another profiler"),
        ({"FAKE_SUBSCRIBE_ERROR": 2}, "CUPTI_ERROR_FAKE"),
        ({"FAKE_DRIVER_VERSION": 12040}, "needs a newer driver"),
        ({"FAKE_SUBSCRIBE_ERROR": 35}, "needs root"),
        ({"FAKE_CUPTI_VERSION": 15, "FAKE_GPU": 90}, "too old for this GPU"),
        (
            {"LAYERSCOPE_CUPTI": "/nowhere", "FAKE_DRIVER_VERSION": 12040},
            "`pip install nvidia-cuda-cupti-cu12`",
        ),
    ],
)
def test_without_a_usable_cupti_it_says_why_and_switches_off(record, folder, env, message):
    done = record("infer(start_gpu(), 3); print('unharmed')", env=env)
    assert done.stdout == "unharmed\n"
    assert message in done.stderr
    (problem,) = records_in(folder, "problem")
    assert message in problem.message


def test_a_known_host_is_noted_by_its_library_and_nothing_else_of_its_name(record, folder, tmp_path):
    library = tmp_path / "libnvds_infer.private.so"
    record(f"""
        import shutil
        ctypes.CDLL(shutil.copy(os.environ["TEST_NVTX"], "{library}"))
        infer(start_gpu(), 3)
    """)
    assert [host.name for host in records_in(folder, "host")] == ["libnvds_infer"]


def test_the_wheel_beside_the_program_comes_before_a_toolkit(cli, folder, tmp_path):
    wheel = tmp_path / "env [1]/lib/python3.8/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"
    toolkit = tmp_path / "cuda/extras/CUPTI/lib64/libcupti.so.10.2"
    program = tmp_path / "env [1]/bin/python"
    for file in (wheel, toolkit, program):
        file.parent.mkdir(parents=True)
        file.write_text('#!/bin/sh\nprintf %s "$LAYERSCOPE_RECORD_CUPTI"\n')
        file.chmod(0o755)
    (toolkit.parent / "libcupti.so").symlink_to(toolkit)
    env = {"CUDA_HOME": tmp_path / "cuda", "PYTHONPATH": ""}
    found = cli("record", "-o", folder, "--", program, env=env).stdout.split(":")
    assert found[0] == str(wheel)
    assert [path for path in found if path.startswith(str(toolkit.parent))] == [str(toolkit)]


@pytest.mark.parametrize("destination", ["pipe", "file"])
def test_a_failure_is_diagnosed(command, folder, tmp_path, destination):
    failure = "[TRT] [E] getPluginCreator could not find plugin: Foo version: 1"
    log = tmp_path / "log"

    def errors(*flags):
        words = [command, "record", "-o", folder, *flags, "--", "sh", "-c", f"echo '{failure}' >&2; exit 3"]
        with log.open("w") as file:
            done = subprocess.run(words, stderr=file if destination == "file" else subprocess.PIPE, text=True)
        assert done.returncode == 3
        return done.stderr or log.read_text()

    assert "missing-plugin" in errors()
    assert "missing-plugin" not in errors("--no-diagnosis")


def test_grids_tell_shapes_apart_and_a_slow_shape_is_no_warm_up(record, show, folder):
    """The fake's grids grow with its kernels' times."""
    record("""
        gpu = start_gpu()
        for microseconds in (900, 400):
            LAYERS["conv1 + relu1"] = [microseconds]
            infer(gpu, 12)
    """)
    assert (900, 2, 3) in {(kernel.x, kernel.y, kernel.z) for kernel in records_in(folder, "kernel")}
    profile = show(folder)
    counts = {shape["blocks"]: shape["inferences"] for shape in profile["trace"]["shapes"]}
    assert list(counts) == [4200, 7200]
    assert min(counts.values()) >= 9  # the host may have been slow in a shape's first inferences
    assert layer_times(profile)["conv1 + relu1"] == pytest.approx(0.9)
    assert layer_times(show(folder, "--shape-id", 0)) == TIMES


def test_sizes_that_never_recur_are_said_to_be_blended(record, show, folder):
    record("""
        gpu = start_gpu()
        for step in range(12):
            LAYERS["conv1 + relu1"] = [100 + 50 * step]
            infer(gpu, 1)
    """)
    profile = show(folder)
    assert profile["trace"]["shapes"] == []
    assert any("too many sizes" in warning for warning in profile["warnings"])


DAEMON = """
    import subprocess
    worker = "\\n".join([
        "from guest import *",
        "while not os.path.exists(sys.argv[1]): time.sleep(0.05)",
        "infer(start_gpu(), 10)",
    ])
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    subprocess.Popen([sys.executable, "-c", worker, os.environ["GO"]], start_new_session=True, **quiet)
"""


def test_a_worker_that_starts_cuda_after_the_program_has_ended(record, show, folder, tmp_path):
    (tmp_path / "temp").mkdir()
    done = record(DAEMON, env={"GO": tmp_path / "go", "TMPDIR": tmp_path / "temp"})
    (tmp_path / "go").touch()
    assert "still running and being recorded" in done.stderr
    for _ in range(600):
        if not list((tmp_path / "temp").iterdir()):
            break
        time.sleep(0.05)
    assert list((tmp_path / "temp").iterdir()) == []
    assert layer_times(show(folder)) == TIMES


def test_wait_shows_such_a_worker(record, tmp_path):
    done = record(DAEMON, "--wait", env={"GO": tmp_path})
    assert "conv1 + relu1" in done.stderr
