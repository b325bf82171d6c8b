"""`record` and both Profilers, around programs that use real TensorRT."""

import os
import subprocess

import pytest


def timed(profile):
    return [layer["name"] for layer in profile["layers"] if layer["mean_ms"]]


@pytest.mark.parametrize("mode", ["plain", "graph"])
def test_record(cli, show, tensorrt, built, engine, work, mode):
    cli("record", "-o", work / f"record-{mode}", "--", *tensorrt.script("application.py", engine, mode))
    profile = show(work / f"record-{mode}")
    assert (timed(profile), len(profile["engines"]), profile["warnings"]) == (timed(show(built)), 1, [])
    phases = profile["trace"]["phases"]
    assert sum(phase["inferences"] for phase in phases) == 20 + (mode == "graph")
    assert "build" not in [phase["kind"] for phase in phases]
    assert not {"idle-gaps", "enqueue-bound"} & {finding["id"] for finding in profile["findings"]}


@pytest.mark.parametrize("mode", ["plain", "graph"])
def test_record_rests_and_takes_the_latency_from_its_rests(cli, show, tensorrt, built, engine, work, mode):
    cli("record", "-o", work / f"rests-{mode}", "--", *tensorrt.script("application.py", engine, mode, 1200))
    profile = show(work / f"rests-{mode}")
    assert (timed(profile), len(profile["engines"]), profile["warnings"]) == (timed(show(built)), 1, [])
    untraced = profile["latency"]["untraced"]
    assert 1100 < profile["iterations"] + untraced["inferences"] <= 1200
    assert untraced["latency"]["median_ms"] > 0.9 * profile["total_ms"]


def test_record_knows_trtexec_and_its_pipeline(cli, show, trtexec, engine, work):
    flags = [f"--loadEngine={engine}", "--iterations=30", "--duration=0", "--warmUp=0"]
    cli("record", "-o", work / "record-trtexec", "--", trtexec, *flags)
    profile = show(work / "record-trtexec")
    latency = profile["latency"]
    assert latency["host_ms"] >= 0.95 * (latency["h2d_ms"] + latency["gpu_ms"] + latency["d2h_ms"])
    assert any("--inputIOFormats" in finding["fix"] for finding in profile["findings"])


def test_the_python_profiler(show, tensorrt, built, engine, work, package_path):
    command = tensorrt.script("application.py", engine, "profile")
    subprocess.run(command, cwd=work, env={**os.environ, **package_path}, check=True)
    profile = show((work / "profile.json").rename(work / "python-profiler.json"))
    assert (profile["iterations"], profile["warnings"]) == (20, [])
    assert set(timed(show(built))) <= set(timed(profile))
    assert any(layer["precision"] == "fp16" for layer in profile["layers"])


def test_the_cpp_profiler(show, root, compile_cpp, built, engine, work):
    program = compile_cpp(root / "examples" / "cpp" / "profile_engine.cpp", "profile_engine")
    subprocess.run([program, engine, work / "cpp-profiler.json"], check=True)
    profile = show(work / "cpp-profiler.json")
    assert (profile["iterations"], profile["warnings"]) == (100, [])
    assert set(timed(show(built))) <= set(timed(profile))
