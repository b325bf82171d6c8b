"""Real TensorRT on a real GPU. scripts/test-gpu runs these; without both they are skipped."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


class TensorRt:
    """The interpreter that has the bindings."""

    def __init__(self, python, version, library):
        self.python, self.version, self.library = python, version, library
        self.major = int(version.split(".")[0])

    def script(self, name, *arguments):
        return [self.python, HERE / "programs" / name, *map(str, arguments)]


@pytest.fixture(scope="session", autouse=True)
def tensorrt():
    python = os.environ.get("LAYERSCOPE_GPU_PYTHON")
    if not python:
        pytest.skip("needs a GPU and TensorRT: use scripts/test-gpu")
    done = subprocess.run([python, HERE / "programs" / "describe.py"], capture_output=True, text=True)
    assert done.returncode == 0, f"{python} cannot use TensorRT:\n{done.stderr}"
    return TensorRt(python, *json.loads(done.stdout.splitlines()[-1]))


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("gpu")


@pytest.fixture(scope="session")
def run(cli, tensorrt, work):
    """`layerscope run`, into a folder with the given name. Gives the folder and the finished process.

    It falls back to IProfiler if it must, so every run is held to the timer that is expected of it.
    """

    def start(name, model, *flags, check=0, timer="cupti"):
        timed = [] if {"--build-only", "--iterations"} & set(flags) else ["--iterations", 20, "--warm-up", 20]
        python = [] if "--trtexec" in flags else ["--python", tensorrt.python]
        done = cli("run", model, *python, *timed, *flags, "-o", work / name, check=check)
        if check == 0 and not {"--build-only", "--trtexec", "--self-test"} & set(flags):
            saved = json.loads((work / name / "run.json").read_text())
            assert saved["run"]["layer_timer"] == timer, saved["warnings"]
        return work / name, done

    return start


@pytest.fixture(scope="session")
def self_test(run):
    """The lines of `run --self-test`, but for the one that compares times."""

    def start(name, engine):
        lines = run(name, engine, "--self-test", check=None)[1].stdout.splitlines()
        return [line for line in lines if "unprofiled latency" not in line]

    return start


@pytest.fixture(scope="session")
def built(run, work):
    """The folder of a run of the small network, which holds its engine."""
    from gpu_models import small_network

    return run("onnx", small_network(work / "small.onnx"), "--precision", "fp16")[0]


@pytest.fixture(scope="session")
def engine(built):
    return built / "model.engine"


@pytest.fixture(scope="session")
def compile_cpp(tensorrt, root, work):
    """TensorRT's wheels have no headers: TENSORRT_INCLUDE names a folder of them."""
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    places = [
        os.environ.get("TENSORRT_INCLUDE", ""),
        *Path("/usr/include").glob("*-linux-gnu"),
        "/usr/include",
    ]
    headers = next((place for place in places if place and Path(place, "NvInfer.h").exists()), None)

    def compile_it(source, name, *flags):
        if not (headers and shutil.which("c++") and (cuda / "include").is_dir()):
            pytest.skip("needs a compiler, CUDA's headers and TensorRT's (TENSORRT_INCLUDE)")
        includes = [f"-isystem{headers}", f"-isystem{cuda}/include", f"-I{root}/include"]
        links = [
            tensorrt.library,
            f"-L{cuda}/lib64",
            "-lcudart",
            f"-Wl,-rpath,{cuda}/lib64:{Path(tensorrt.library).parent}",
        ]
        subprocess.run(
            ["c++", "-std=c++17", "-w", *includes, source, *flags, *links, "-o", work / name], check=True
        )
        return work / name

    return compile_it


@pytest.fixture(scope="session")
def plugin(compile_cpp):
    return compile_cpp(HERE / "programs" / "copy_plugin.cpp", "libcopy_plugin.so", "-shared", "-fPIC")


@pytest.fixture(scope="session")
def odd_engines(tensorrt, work):
    subprocess.run(tensorrt.script("build_odd_engines.py", work), check=True)

    def find(name):
        if not (work / f"{name}.engine").exists():
            pytest.skip(f"TensorRT {tensorrt.version} has no such engines")
        return work / f"{name}.engine"

    return find


@pytest.fixture(scope="session")
def trtexec():
    found = shutil.which("trtexec") or shutil.which("/usr/src/tensorrt/bin/trtexec")
    if not found:
        pytest.skip("needs trtexec")
    return found


@pytest.fixture(scope="session")
def package_path(root):
    """The Profiler is plain Python, so it runs from the source in any interpreter."""
    return {"PYTHONPATH": os.pathsep.join([str(root / "python"), os.environ.get("PYTHONPATH", "")])}
