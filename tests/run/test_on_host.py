"""`--on`, through a real OpenSSH server. The host's TensorRT is the mock."""

import contextlib
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
import sshd
import trial_models as models

HOSTILE = "-a 'b\" $(touch owned) `touch owned`;\n*\udcff"
TUNE = ["--random-inputs", "-1:1", "--skip", "fp16-io,input-layout,int8,cuda-graph"]


@pytest.fixture(scope="module")
def server():
    if not sshd.SSHD:
        assert not os.environ.get("LAYERSCOPE_NEEDS_SSHD"), "sshd is not installed"
        pytest.skip("needs OpenSSH's server")
    with tempfile.TemporaryDirectory() as folder, sshd.Server(Path(folder)).running() as running:
        yield running


class Host:
    def __init__(self, server, machine, command, cli):
        self.server, self.machine, self._command, self._cli = server, machine, command, cli
        self.home = machine.folder / "home there"
        (self.home / ".local" / "bin").mkdir(parents=True)
        (self.home / ".local" / "bin" / "layerscope").symlink_to(command)
        self.environment = {"PATH": f"{server.bin}:{os.environ['PATH']}"}
        self.set_up()

    def set_up(self, variables=None, **scenario):
        own = {**self.machine.environment(**scenario), "XDG_CACHE_HOME": "", "PATH": "/usr/bin:/bin"}
        self.server.log_in_with(self.home, **own, **(variables or {}))

    def words(self, verb, model, *flags):
        usual = ["--python", sys.executable, "--warm-up", "0", "--iterations", "4", "-o", "out"]
        return [verb, "--on", "target", *usual, *map(str, flags), "--", str(model)]

    def cli(self, *words, check=0):
        return self._cli(*words, env=self.environment, cwd=self.machine.folder, check=check)

    def start(self, *words, **variables):
        environment = {**os.environ, **self.environment, **variables}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([self._command, *words], env=environment, cwd=self.machine.folder, **pipes)

    def await_hang(self, process):
        while "hanging" not in (self.machine.folder / "notes").read_text():
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        return self.machine.notes()["hanging"]


@pytest.fixture
def host(server, machine, command, cli):
    return Host(server, machine, command, cli)


def await_end_of(pid):
    deadline = time.monotonic() + 60
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        while " Z " not in Path(f"/proc/{pid}/stat").read_text():
            assert time.monotonic() < deadline, "the work on the host goes on"
            time.sleep(0.05)


def test_hostile_names_stay_text_and_only_our_folder_is_touched(host, machine, show):
    shutil.copy(machine.engine, machine.folder / HOSTILE.replace("\udcff", "é"))
    done = host.cli(*host.words("run", HOSTILE.replace("\udcff", "é"), "--streams", "1,2"))
    assert "Sending 1 file" in done.stderr
    assert "layerscope show out" in done.stderr
    profile = show(machine.out)
    assert (profile["total_ms"], len(profile["load"]["points"])) == (1.5, 2)
    assert ".cache" not in profile["run"]["model"]
    assert not list(machine.folder.rglob("owned"))
    assert {path.name for path in host.home.iterdir()} == {".cache", ".local"}
    remote = host.home / ".cache" / "layerscope" / "remote"
    assert (remote.stat().st_mode & 0o077, list(remote.glob("*/results/*"))) == (0, [])


def test_only_what_has_changed_is_sent(host, machine, show):
    host.set_up(computing=True)
    onnx.save(
        models.plain(),
        machine.folder / "net.onnx",
        save_as_external_data=True,
        location="weights",
        size_threshold=0,
    )
    (machine.folder / "frames").mkdir()
    for at in range(3):
        np.save(machine.folder / "frames" / f"{at}.npy", np.full((3, 8, 8), at + 1, "f4"))
    (machine.folder / "frames" / "again").symlink_to(".")
    words = host.words("accuracy", "net.onnx", "--inputs", "x:frames", "--json")
    assert "Sending 5 files" in host.cli(*words).stderr
    assert [(machine.out / name).resolve() for name in ("model.onnx", "weights")] == [
        machine.folder / name for name in ("net.onnx", "weights")
    ]
    np.save(machine.folder / "frames" / "0.npy", np.full((3, 8, 8), 9, "f4"))
    (machine.folder / "frames" / "2.npy").unlink()
    done = host.cli(*words)
    assert "Sending 1 file " in done.stderr
    assert json.loads(done.stdout)["accuracy"] == show(machine.out)["accuracy"]
    assert show(machine.out)["accuracy"]["samples"] == 2


def test_a_path_that_is_not_here_is_the_hosts_own(host, machine):
    shutil.copy(machine.engine, host.home / "there.engine")
    assert "Sending" not in host.cli(*host.words("run", "there.engine")).stderr
    assert "on target: nowhere.engine" in host.cli(*host.words("run", "nowhere.engine"), check=2).stderr


def test_a_failure_there_is_diagnosed_here_and_keeps_the_earlier_result(host, machine, show):
    host.cli(*host.words("run", "net.engine"))
    host.set_up(fault="crash")
    assert "The log is in out/failed/run.log" in host.cli(*host.words("run", "net.engine"), check=1).stderr
    assert (machine.out / "failed" / "run.log").exists()
    assert show(machine.out)["total_ms"] == 1.5


def test_a_programs_words_output_and_status_pass_through(host, machine, data):
    script = 'printf "%s" "$1"; cp "$2" "$LAYERSCOPE_RECORD_FOLDER/1.lsrec"; exit 3'
    program = ["sh", "-c", script, "sh", HOSTILE, data / "recordings" / "v1-plain.lsrec"]
    done = host.cli("record", "--on", "target", "-o", "out", "--", *program, check=3)
    assert done.stdout == HOSTILE.replace("\udcff", "\ufffd")
    assert "Layer sum" in done.stderr
    assert [path.name for path in machine.out.iterdir()] == ["1.lsrec"]


@pytest.mark.parametrize("how", ["Ctrl-C", "cut", "silent"])
def test_an_interrupted_tuning_stops_there_and_goes_on_later(host, machine, how):
    patience = {"LAYERSCOPE_LINK_TIMEOUT": "5"} if how == "silent" else {}
    host.set_up(patience, computing=True, **{"level 5": "slow"})
    onnx.save(models.plain(), machine.folder / "net.onnx")
    words = host.words("tune", "net.onnx", *TUNE, "--json")
    with host.start(*words, **patience) as tuning:
        builder = host.await_hang(tuning)
        if how == "Ctrl-C":
            for pid in (tuning.pid, host.server.client_pid):
                os.kill(pid, signal.SIGINT)
        else:
            os.kill(host.server.client_pid, signal.SIGKILL if how == "cut" else signal.SIGSTOP)
        errors = tuning.communicate()[1].decode()
    await_end_of(builder)
    assert tuning.returncode == (-signal.SIGINT if how == "Ctrl-C" else 2), errors
    assert (
        (machine.out / "trials" / "1" / "model.engine").exists()
        if how == "Ctrl-C"
        else "link to target was lost" in errors
    )
    host.set_up(computing=True)
    done = host.cli(*words)
    assert "Trial 1" not in done.stderr
    assert [trial["change"] for trial in json.loads(done.stdout)["tuning"]["trials"]] == [
        "baseline",
        "fp16",
        "optimization-level",
    ]
    assert (machine.out / "reproduce.py").exists()


def test_trials_that_were_made_here_are_not_replaced(host, machine, trials):
    trials("tune", models.plain(), "--budget", 0)
    saved = (machine.out / "trials.json").read_text()
    assert (
        "trials that this host does not have"
        in host.cli(*host.words("tune", "net.onnx", *TUNE), check=2).stderr
    )
    assert (machine.out / "trials.json").read_text() == saved


def test_an_executable_is_sent_once_to_a_host_that_has_none(host, machine, command):
    (host.home / ".local" / "bin" / "layerscope").unlink()
    words = host.words("run", "net.engine")
    assert f"scripts/build-static {platform.machine()}" in host.cli(*words, check=2).stderr
    (machine.folder / f"layerscope-{platform.machine()}").symlink_to(command)
    host.environment["PATH"] += f":{machine.folder}"
    assert f"layerscope-{platform.machine()} (" in host.cli(*words).stderr
    assert "Sending" not in host.cli(*words).stderr


@pytest.mark.parametrize(
    ("name", "message"), [("stranger", "Host key verification failed"), ("-oProxyCommand=x", "is no host")]
)
def test_a_host_that_ssh_does_not_know_is_refused(host, machine, name, message):
    assert message in host.cli("run", "net.engine", f"--on={name}", "-o", "out", check=2).stderr
    assert not machine.out.exists()
