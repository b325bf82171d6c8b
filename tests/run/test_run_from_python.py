"""The package's `run`, which is the command's."""

import os
import signal
import subprocess
import sys
import time

import layerscope
import pytest


@pytest.fixture
def options(machine, monkeypatch):
    def set_up(**scenario):
        for name, value in machine.environment(**scenario).items():
            monkeypatch.setenv(name, value)
        return {"output": machine.out, "warm_up": 0, "iterations": 4}

    return set_up


def test_it_gives_what_the_command_saves(machine, options, show):
    profile = layerscope.run(machine.engine, cuda_graph=True, **options())
    assert (profile.iterations, profile.to_dict()) == (4, show(machine.out))
    assert profile.to_dict()["run"]["options"]["CUDA Graph"] == "Enabled"
    assert profile.export("dot", machine.folder / "net.dot") == profile.warnings
    assert profile.layers[0].name in profile.to_csv()


def test_the_self_test(machine, options):
    assert layerscope.self_test(machine.engine, **options())[0] == ("passed", "The engine loads and runs")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"batch": 0}, "batch must be 1 or more"),
        ({"precision": "fp12"}, "precision must be one of fp32, fp16"),
        ({"shapes": {"absent": (1, 3)}}, "absent"),
        ({"plugins": "/no/such.so"}, "no such plugin library"),
    ],
)
def test_a_wrong_request_is_an_error(machine, options, asked, message):
    with pytest.raises(layerscope.Error, match=message):
        layerscope.run(machine.engine, **options(), **asked)


def test_ctrl_c_is_a_keyboard_interrupt(machine):
    script = f"import layerscope; layerscope.run({str(machine.engine)!r}, output={str(machine.out)!r})"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env={**os.environ, **machine.environment(fault="hang")},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        while "hanging" not in machine.notes() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.stderr.read()
    assert not machine.out.exists()
