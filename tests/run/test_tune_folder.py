"""The folder of `tune`: nothing in it is lost, a command resumes from it, and its scripts build again."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
import trial_models as models
from test_run_folder import contents
from test_tune import builds, verdicts

ONLY_FP16 = ["--inputs", "in.npy", "--skip", "fp16-io,input-layout,int8,bf16,cuda-graph,optimization-level"]
LEVEL_5 = ["--inputs", "in.npy", "--precision", "fp16", "--cuda-graph", "--skip", "fp16-io,input-layout,int8"]


@pytest.fixture(autouse=True)
def frames(tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(0).uniform(-1, 1, (2, 3, 8, 8)).astype("f4"))


@pytest.fixture
def start_tune(machine, command, warm_python):
    def start(*flags, env=(), **scenario):
        onnx.save(models.plain(), machine.folder / "net.onnx")
        arguments = machine.arguments(*flags, model=machine.folder / "net.onnx", python=warm_python)[1:]
        environment = {**os.environ, **machine.environment(computing=True, **scenario), **dict(env)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([command, "tune", *arguments], env=environment, cwd=machine.folder, **quiet)

    return start


@pytest.fixture
def rebuild(machine):
    """Runs reproduce.py, and gives what the builder was told."""

    def run(**scenario):
        environment = {**os.environ, **machine.environment(computing=True, **scenario)}
        subprocess.run([sys.executable, "reproduce.py"], cwd=machine.out, env=environment, check=True)
        return machine.notes()

    return run


@pytest.mark.parametrize("verb", ["tune", "accuracy"])
def test_a_failure_does_not_take_the_place_of_a_good_run(trials, machine, verb):
    trials("run", models.plain())
    before = contents(machine.out)
    del before[next(path for path in before if path.name == ".layerscope-files")]
    np.save(machine.folder / "wrong.npy", np.ones((2, 8, 8, 8), "f4"))
    trials(verb, models.plain(), "--inputs", "in.npy", "--reference", "wrong.npy", "--max-builds", 1, check=1)
    assert before.items() <= contents(machine.out).items()
    assert (machine.out / "failed/trials.json").exists()


def test_a_folder_in_use_is_refused_and_a_killed_command_leaves_nothing_behind(trials, machine, start_tune):
    with start_tune(*LEVEL_5, **{"level 5": "slow"}) as first:
        try:
            while "hanging" not in (machine.folder / "notes").read_text():
                assert first.poll() is None
                time.sleep(0.1)
            for verb in ("tune", "run"):
                flags = LEVEL_5 if verb == "tune" else []
                assert "another Layerscope command" in trials(verb, models.plain(), *flags, check=2).stderr
        finally:
            first.kill()
    assert list(machine.out.glob(".partial-*"))
    (machine.out / ".partial-mine00").mkdir()
    result = trials("tune", models.plain(), "--json", *LEVEL_5)
    assert verdicts(result) == [("baseline", "kept"), ("optimization-level", "no-gain")]
    assert [path.name for path in machine.out.rglob(".partial-*")] == [".partial-mine00"]


KILLER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
/* Dies just after it has put a file with the given ending in place for the given time. */
int rename(const char* from, const char* to) {
  static int count;
  const char* ending = getenv("KILL_AFTER");
  int result = ((int (*)(const char*, const char*))dlsym(RTLD_NEXT, "rename"))(from, to);
  size_t length = strlen(to), own = strlen(ending);
  if (length >= own && !strcmp(to + length - own, ending) && ++count == atoi(getenv("KILL_AT")))
    raise(SIGKILL);
  return result;
}
"""


@pytest.mark.parametrize(
    ("ending", "time"), [("out/model.engine", 1), ("out/model.engine", 2), ("trials/1/run.json", 1)]
)
def test_a_command_that_is_killed_while_saving_resumes(
    trials, machine, start_tune, compile_library, ending, time
):
    env = {"LD_PRELOAD": compile_library("libkiller.so", KILLER), "KILL_AFTER": ending, "KILL_AT": str(time)}
    assert start_tune(*ONLY_FP16, env=env).wait() == -signal.SIGKILL
    result = trials("tune", models.plain(), "--json", *ONLY_FP16)
    assert verdicts(result) == [("baseline", "kept"), ("fp16", "kept")]
    assert (machine.out / "model.engine").read_bytes() == (machine.out / "trials/1/model.engine").read_bytes()
    assert not list(machine.out.glob("earlier*"))


def test_the_engine_of_our_own_script_does_not_stop_a_resume(trials, machine, rebuild, show):
    trials("tune", models.plain(), *ONLY_FP16, "--budget", 0)
    rebuild()
    rebuilt = (machine.out / "rebuilt.engine").read_bytes()
    assert verdicts(trials("tune", models.plain(), "--json", *ONLY_FP16))[1] == ("fp16", "kept")
    assert (machine.out / "rebuilt.engine").read_bytes() == rebuilt


def test_a_trial_that_met_a_full_disk_is_tried_again(trials):
    full = trials("tune", models.plain(), "--json", *LEVEL_5, **{"level 5": "full disk"})["tuning"]["trials"][
        1
    ]
    assert (full["verdict"], "No space left" in full["note"]) == ("failed", True)
    assert verdicts(trials("tune", models.plain(), "--json", *LEVEL_5))[2] == (
        "optimization-level",
        "no-gain",
    )


def test_a_repair_that_ran_out_of_builds_is_tried_again_with_more(trials, machine):
    cut = [("baseline", "kept"), ("fp16", "inaccurate"), ("keep-fp32", "inaccurate")]
    for _ in range(2):
        assert verdicts(trials("tune", models.overflow(), "--json", *ONLY_FP16, "--max-builds", 1)) == cut
    assert builds(machine) == 0
    assert verdicts(trials("tune", models.overflow(), "--json", *ONLY_FP16)) == [*cut, ("keep-fp32", "kept")]


def in_a_cache(model, folder):
    """As Hugging Face keeps it: each file is a link to a blob."""
    (folder / "blobs").mkdir()
    (folder / "snapshot").mkdir()
    onnx.save(
        model, folder / "blobs/net.onnx", save_as_external_data=True, location="my weights", size_threshold=0
    )
    for name, blob in (("net.onnx", "a1"), ("my weights", "b2")):
        (folder / "blobs" / name).rename(folder / "blobs" / blob)
        (folder / "snapshot" / name).symlink_to(f"../blobs/{blob}")
    return folder / "snapshot/net.onnx"


@pytest.mark.parametrize("channels", [8, 6])
def test_a_model_whose_weights_are_behind_links_is_tuned_and_built_again(
    trials, machine, rebuild, show, channels
):
    path = in_a_cache(models.plain(channels), machine.folder)
    result = trials("tune", path, "--json", *ONLY_FP16)
    assert (("pad-channels", "kept") in verdicts(result)) == (channels == 6)
    assert rebuild()["built"] == "fp16"
    assert not [warning for warning in show(machine.out)["warnings"] if "skipped" in warning]
    trials("tune", path, *ONLY_FP16)  # its links are its own files


def test_the_script_makes_the_calls_that_the_build_made(trials, machine, rebuild):
    flags = ["--inputs", "in.npy", "--budget", 0, "--dla-core", 0, "--workspace", 64, "--aux-streams", 2]
    flags += ["--no-tf32", "--layer-precision", "/Relu*:fp32", "--input-formats", "fp16:hwc8", "--batch", 2]
    result = trials("tune", models.plain(shape=("batch", 3, 8, 8)), "--json", *flags, dla_cores=1)
    built = next(json.loads(line) for line in (machine.folder / "notes").open() if '"flags": ["FP16' in line)
    again = rebuild(dla_cores=1)
    assert {key: again[key] for key in built if key != "verbosity"} == {
        key: value for key, value in built.items() if key != "verbosity"
    }
    assert {"--fp16", "--useDLACore=0", "--allowGPUFallback"} <= set(
        shlex.split(result["reproduce"]["trtexec"])
    )


def test_the_scales_of_any_calibrator_are_reproduced(trials, machine, rebuild, write):
    cache = write("TRT-8601-MinMaxCalibration\nx: 3c010204\n", "scales.txt")
    flags = ["--inputs", "in.npy", "--precision", "int8", "--calibration-cache", cache, "--tolerance", 100]
    result = trials("accuracy", models.plain(), "--json", *flags)
    cache.unlink()
    assert rebuild()["ranges"]["x"] == pytest.approx([-1, 1])
    assert "--calib=calibration.cache" in result["reproduce"]["trtexec"]
    assert (machine.out / "calibration.cache").read_text() == "TRT-8601-EntropyCalibration2\nx: 3c010204\n"
