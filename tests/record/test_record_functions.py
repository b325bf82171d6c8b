"""The names of a Python program's functions. The interpreters are real, and the GPU is a fake."""

import glob
import os
import shutil
import subprocess
import sys
import textwrap

import pytest
from recording_file import records_in

PIPELINE = """
from guest import *
import threading
gpu = start_gpu()
def preprocess():
    sum(range(300_000))
def infer():
    enqueue(gpu); gpu.fake_wait(0)
def fail():
    sum(range(20_000)); raise ValueError("kept")
def read_frame():
    try: fail()
    except ValueError as error: assert str(error) == "kept"
    time.sleep(0.003)
def loop(frames=30):
    for _ in range(frames):
        read_frame()
        preprocess()
        infer()
"""


def other_pythons():
    """Each version from 3.8 on that this machine has, since each sets the hook in its own way."""
    found = {}
    for minor in range(8, 16):
        name = f"python3.{minor}"
        for path in [
            shutil.which(name),
            *glob.glob(os.path.expanduser(f"~/.pyenv/versions/3.{minor}.*/bin/{name}")),
        ]:
            if path and subprocess.run([path, "-c", "import ctypes"], capture_output=True).returncode == 0:
                found[name] = path
    return found or {"python3": sys.executable}


PYTHONS = other_pythons()


@pytest.fixture
def run(cli, folder, guest_environment, tmp_path):
    def record(ending, *flags, python=sys.executable):
        (tmp_path / "app.py").write_text(PIPELINE + textwrap.dedent(ending))
        shutil.rmtree(folder, ignore_errors=True)
        return cli(
            "record", "-o", folder, *flags, "--", python, "app.py", env=guest_environment, cwd=tmp_path
        )

    return record


def stages_of(profile):
    return {stage["name"]: stage for stage in profile["stages"] if stage["kind"] != "other"}


@pytest.mark.parametrize("python", PYTHONS.values(), ids=list(PYTHONS))
def test_stages_have_the_functions_names_files_and_lines(run, show, folder, python):
    run("worker = threading.Thread(target=loop); worker.start(); worker.join()", python=python)
    stages = stages_of(show(folder))
    assert list(stages)[:2] == ["read_frame", "preprocess"]
    assert stages["preprocess"]["place"] == "app.py:5"
    assert "sleep" in [part["name"] for part in stages["read_frame"]["parts"]]
    # What it slept is known from its thread's CPU clock.
    assert stages["read_frame"]["wait_ms"] > 2.5
    assert not [record.file for record in records_in(folder, "function") if record.file.startswith("/")]


@pytest.mark.parametrize("python", PYTHONS.values(), ids=list(PYTHONS))
def test_python_may_end_while_the_hook_is_being_set(run, python):
    # A long native call keeps the interpreter's lock, for which our thread is then waiting at the exit.
    for count in (0, 100_000, 5_000_000):
        assert run(f"infer(); sum(range({count})); print('done')", python=python).stdout == "done\n"


def test_the_programs_own_profiler_is_left_alone(run, folder):
    done = run("""
        seen = []
        def profiler(frame, event, argument):
            if event == "call" and frame.f_code.co_name == "preprocess": seen.append(1)
        sys.setprofile(profiler)
        loop()
        print(len(seen), sys.getprofile() is profiler)
    """)
    assert done.stdout == "30 True\n"
    assert not records_in(folder, "function")


def test_a_forked_child_is_not_recorded_for_its_python(run, folder):
    run("""
        loop(10)
        if os.fork() == 0:
            preprocess(); preprocess(); time.sleep(0.3); os._exit(0)
        os.wait()
    """)
    assert records_in(folder, "function")
    assert len(list(folder.glob("*.lsrec"))) == 1


def test_the_hook_comes_off_when_the_inferences_end(run, folder):
    run("loop(10); time.sleep(2.5); preprocess()")
    assert [(record.what, record.on) for record in records_in(folder, "watch")] == [(1, 1), (1, 0)]
    assert len([record for record in records_in(folder, "function") if record.name == "preprocess"]) < 10


def test_functions_can_be_left_out(run, show, folder):
    run("loop()", "--no-functions")
    assert not records_in(folder, "function")
    assert "before the engine" in stages_of(show(folder))


def test_what_the_hook_costs_a_stage_of_many_calls_is_taken_out(run, show, folder):
    run("""
        def small(box): pass
        def suppress():
            for box in range(20_000): small(box)
        for _ in range(100):
            suppress(); infer(); time.sleep(0.002)
    """)
    hooked = [one.end - one.start for one in records_in(folder, "function") if one.name == "suppress"]
    stage = stages_of(show(folder))["suppress"]
    assert len(hooked) < 90
    assert stage["basis"] == "derived"
    assert stage["mean_ms"] < 0.7 * sum(hooked) / len(hooked) / 1e6


def test_a_long_run_takes_its_stages_from_frames_that_were_not_traced(run, show, folder):
    run("""
        while gpu.fake_is_tracing(): loop(1)
        loop(60)
    """)
    profile = show(folder)
    assert not profile["frame"]["includes_profiler"]
    assert sum(stage["gpu_ms"] for stage in profile["stages"]) == pytest.approx(0.7)
    assert "preprocess" in stages_of(profile)


@pytest.mark.parametrize("version", [name for name in PYTHONS if name in ("python3.10", "python3.11")])
def test_a_loop_with_no_calls_is_also_timed_without_the_hook(run, show, folder, version):
    """These versions run every instruction more slowly under a hook, but not a native operator."""
    source = """
        pixels = bytes(4_000_000)
        def copy():
            return pixels * 2
        def suppress():
            box = 0
            while box < 40_000:
                box += 1
        for _ in range(100):
            copy(); infer(); suppress()
    """
    run(source, python=PYTHONS[version])
    loops = records_in(folder, "python_loop")

    def time_in_loops(name):
        calls = [one for one in records_in(folder, "function") if one.name == name]
        inside = sum(max(0, min(a.end, b.end) - max(a.start, b.start)) for a in calls for b in loops)
        return len(calls), inside / sum(one.end - one.start for one in calls)

    calls, share = time_in_loops("suppress")
    assert calls < 90
    assert share > 0.8
    assert time_in_loops("copy")[1] < 0.1
    assert stages_of(show(folder))["copy"]["basis"] == "measured"
