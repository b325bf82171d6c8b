"""Whatever goes wrong in `run` is a clear message, and costs the user nothing that they had."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


def flat(done):
    return " ".join(done.stderr.split())


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError:
        return False


def test_a_missing_plugin_is_diagnosed(machine):
    message = flat(machine.run(check=1, needs_symbol="yolo"))
    assert "failed while loading the engine" in message
    assert "YoloLayer_TRT" in message
    assert "--plugins" in message
    assert "IPluginCreator not found" in (machine.out / "run.log").read_text()


def test_an_unsupported_gpu_is_diagnosed(machine, cli):
    # As TensorRT-RTX 1.7 said it on an H200.
    error = (
        "IRuntime::deserializeCudaEngine: Error Code 6: API Usage Error (The engine cannot run on this GPU,"
        " which has compute capability 9.0. Supported compute capabilities: 8.0 8.6 8.9 12.0 12.1 >12.0."
        " TensorRT-RTX does not support this compute capability, so the engine cannot be rebuilt for it."
    )
    assert "unsupported-gpu" in machine.run(check=1, load_errors=[error]).stderr
    assert "unsupported-gpu" in cli("doctor", machine.out / "run.log", check=1).stdout


def test_a_crash_says_where(machine):
    assert "crashed (Segmentation fault) while measuring latency" in flat(machine.run(check=1, fault="crash"))
    assert "in enqueue" in (machine.out / "run.log").read_text()


def test_a_plugin_that_crashes_as_it_loads_is_named(machine, compile_library):
    source = "#include <stdlib.h>\n__attribute__((constructor)) static void start(void) { abort(); }"
    done = machine.run("--plugins", compile_library("libbad.so", source), check=1)
    assert "crashed (Aborted) while loading libbad.so" in flat(done)


def test_a_plugin_that_crashes_as_it_unloads_costs_nothing(machine, compile_library, show):
    source = "#include <stdlib.h>\n__attribute__((destructor)) static void end(void) { abort(); }"
    machine.run("--plugins", compile_library("libbad.so", source))
    assert show(machine.out)["total_ms"] == 1.5


def test_a_plugin_that_the_loader_cannot_find(machine):
    assert "libabsent.so" in machine.run("--plugins", "libabsent.so", check=1).stderr
    assert "no such plugin library" in machine.run("--plugins", "./libabsent.so", check=2).stderr


def test_a_hang_is_stopped(machine):
    message = flat(machine.run("--timeout", "3", check=1, fault="hang"))
    assert "hung (no sign of life for 3 s) and was stopped while measuring latency" in message
    assert "in enqueue" in (machine.out / "run.log").read_text()
    assert not is_running(machine.notes()["hanging"])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(machine, command, stop):
    with subprocess.Popen(
        [command, *map(str, machine.arguments())],
        env={**os.environ, **machine.environment(fault="hang")},
    ) as process:
        while "hanging" not in machine.notes() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode == -stop
    assert not is_running(machine.notes()["hanging"])
    assert not machine.out.exists()


def test_a_failure_never_replaces_a_result(machine, show):
    machine.run()
    assert "failed/run.log" in machine.run(check=1, fault="crash when profiled").stderr
    assert show(machine.out)["total_ms"] == 1.5
    machine.run(layers=[["other", 2.0]])
    assert show(machine.out)["total_ms"] == 2.0
    assert sorted(path.name for path in machine.out.glob("[!.]*")) == ["graph.json", "run.json", "run.log"]


def test_an_error_of_ours_says_so(machine, cli):
    message = flat(machine.run(check=1, fault="raise"))
    assert "Layerscope's own code failed while measuring latency (AttributeError: " in message
    assert "TensorRT failed" not in message
    found = json.loads(cli("doctor", machine.out / "run.log", "--json", check=1).stdout)["findings"]
    assert [finding["id"] for finding in found] == ["layerscope-bug"]


def test_each_run_gets_a_new_folder_by_default(machine, cli, python):
    for _ in range(2):
        cli(
            "run",
            machine.engine,
            "--python",
            python,
            "--build-only",
            env=machine.environment(),
            cwd=machine.folder,
        )
    assert sorted(path.name for path in machine.folder.glob("layerscope-*")) == [
        "layerscope-net",
        "layerscope-net-2",
    ]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--device", "3"], 2, "there is no GPU 3"),
        (["--dla-core", "0"], 1, "dla-unavailable"),
        (["--precision", "fp16"], 2, "this engine is already built"),
        (["--layer-timer", "cupti"], 2, "CUPTI cannot time the layers"),
        (["--rebuild"], 2, "only to a DeepStream config"),
    ],
)
def test_requests_that_cannot_be_met(machine, flags, status, message):
    assert message in flat(machine.run(*flags, check=status))


def test_too_little_gpu_memory(machine):
    done = machine.run(check=1, tensors=[{"name": "x", "input": True, "shape": [1 << 20, 1 << 20]}])
    assert "out-of-memory" in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is an empty file"),
        (b"PK\x03\x04\0\0", "Export it to ONNX"),
        (b"hello\n", "layerscope doctor"),
    ],
)
def test_files_that_are_no_model(machine, content, message):
    machine.engine.write_bytes(content)
    assert message in machine.run(check=2).stderr
    assert not machine.out.exists()


def test_bindings_that_do_not_load(machine, tmp_path):
    error = "libnvinfer.so.10: cannot open shared object file: No such file or directory"
    for name in ("tensorrt", "tensorrt_rtx", "tensorrt_rtx_bindings"):
        (tmp_path / f"{name}.py").write_text(f"raise ImportError({error!r})")
    assert "missing-library" in machine.run(check=1, env={"PYTHONPATH": tmp_path}).stderr


def test_an_interpreter_that_is_none(machine, cli):
    for python, message in (("/bin/false", "Python 3.6 or later"), ("no-such-python", "no such program")):
        assert message in cli(*machine.arguments(python=python), check=2).stderr


def test_an_engine_whose_weights_look_like_text(machine):
    machine.engine.write_bytes(machine.engine.read_bytes() + b"====" * 10_000)
    machine.run("--build-only")
