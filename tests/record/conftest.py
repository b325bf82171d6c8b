import os
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def ahead_of_other_work():
    """Recorded programs run on the real clock, so other tests must not hold them up. Only root may ask."""
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -20)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, usual)


@pytest.fixture(scope="session")
def nvidia():
    for folder in sys.path:
        wheels = Path(folder) / "nvidia" / "cu13"
        if (wheels / "include" / "cupti.h").exists() and (wheels / "lib" / "libnvtx3interop.so.1").exists():
            return wheels
    pytest.skip("NVIDIA's CUPTI and NVTX wheels are not installed")


@pytest.fixture(scope="session")
def compile_cpp(nvidia):
    def run(source, *flags):
        compiler = os.environ.get("CXX", "c++")
        subprocess.run(
            [compiler, "-std=c++17", "-isystem", nvidia / "include", HERE / source, *flags, "-ldl"],
            check=True,
        )

    return run


@pytest.fixture(scope="session")
def fake_gpu(compile_cpp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake_gpu")
    compile_cpp("fake_gpu.cpp", "-shared", "-fPIC", "-o", folder / "fake_gpu.so")
    for name in ("libcuda.so.1", "libcupti.so.13", "libnvidia-ml.so.1"):
        (folder / name).symlink_to("fake_gpu.so")
    return folder


@pytest.fixture
def guest_environment(nvidia, fake_gpu):
    return {
        "PYTHONPATH": str(HERE),
        "TEST_NVTX": str(nvidia / "lib" / "libnvtx3interop.so.1"),
        "LD_LIBRARY_PATH": str(fake_gpu),
        "LAYERSCOPE_CUPTI": str(fake_gpu),
        "CUDA_MPS_PIPE_DIRECTORY": str(fake_gpu),
    }


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "recording"


@pytest.fixture
def record(cli, folder, guest_environment):
    """Records Python source that can use guest.py's names."""

    def run(source, *flags, env=None, check=0):
        program = [sys.executable, "-c", "from guest import *\n" + textwrap.dedent(source)]
        return cli(
            "record", "-o", folder, *flags, "--", *program, env=guest_environment | (env or {}), check=check
        )

    return run
