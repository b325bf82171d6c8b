import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

DOUBLE = Path(__file__).parent / "double"
PACKAGE_SOURCE = Path(__file__).parents[2] / "python"


@pytest.fixture(scope="session")
def python():
    """The interpreter for the driver and the Profiler. Set LAYERSCOPE_TEST_PYTHON to try Python 3.6."""
    return os.environ.get("LAYERSCOPE_TEST_PYTHON", sys.executable)


@pytest.fixture(scope="session")
def compile_library(tmp_path_factory):
    def compile_it(name, source, *flags):
        library = tmp_path_factory.mktemp("library") / name
        command = ["cc", "-shared", "-fPIC", "-Werror", "-x", "c", "-", "-o", library, *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return library

    return compile_it


@pytest.fixture(scope="session")
def cuda_headers():
    nvidia = importlib.util.find_spec("nvidia")
    folders = nvidia.submodule_search_locations if nvidia else []
    headers = [header for folder in folders for header in Path(folder).glob("*/include/cuda.h")]
    if not headers:
        pytest.skip("needs cuda.h, from the nvidia-cuda-runtime wheel")
    return headers[0].parent


@pytest.fixture(scope="session")
def nvtx(cuda_headers):
    return str(cuda_headers.parent / "lib" / "libnvtx3interop.so.1")


@pytest.fixture(scope="session")
def cuda_double(compile_library, cuda_headers):
    source = (DOUBLE / "cuda_double.c").read_text()
    return compile_library("libcuda.so.1", source, f"-I{cuda_headers}", "-Wl,-soname,libcuda.so.1")


class Machine:
    """Runs things beside the doubles of TensorRT and CUDA, in a folder of their own."""

    def __init__(self, cli, python, cuda_double, folder):
        self._cli, self._python, self._cuda_double = cli, python, cuda_double
        self.folder = folder
        self.out = folder / "out"
        self.engine = folder / "net.engine"
        self.engine.write_bytes(b"ftrt" + bytes(28))

    def environment(self, **scenario):
        (self.folder / "notes").write_text("")
        return {
            "TENSORRT_DOUBLE": json.dumps({"notes": str(self.folder / "notes"), **scenario}),
            "PYTHONPATH": os.pathsep.join([str(DOUBLE), os.environ.get("PYTHONPATH", "")]),
            "PYTHONDONTWRITEBYTECODE": "1",
            "LD_LIBRARY_PATH": str(self._cuda_double.parent),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "LAYERSCOPE_CUPTI": str(self.folder / "no-cupti"),
            **({"CUDA_DOUBLE_HOPPER": "1"} if scenario.get("hopper") else {}),
        }

    def arguments(self, *args, model=None, python=None):
        timed = [] if "--warm-up" in args else ["--warm-up", "0", "--iterations", "4"]
        usual = ["--python", python or self._python, *timed, "-o", self.out]
        return ["run", model or self.engine, *usual, *args]

    def run(self, *args, model=None, check=0, env=None, **scenario):
        python = sys.executable if scenario.get("release") == "rtx" else None
        arguments = self.arguments(*args, model=model, python=python)
        environment = {**self.environment(**scenario), **(env or {})}
        return self._cli(*arguments, env=environment, check=check, cwd=self.folder)

    def script(self, text, python=None, **scenario):
        """Runs Python code that has `trt`, `engine`, `context` and `infer()`."""
        start = (
            "import layerscope, tensorrt as trt, double_runtime\n"
            "engine = double_runtime.ICudaEngine()\n"
            "context = engine.create_execution_context()\n"
            "def infer(): assert context.execute_v2([])\n"
        )
        python = python or self._python
        if python != sys.executable:  # the package is not installed there, so its plain source is used
            start = f"import sys; sys.path.append({str(PACKAGE_SOURCE)!r})\n{start}"
        done = subprocess.run(
            [python, "-c", start + text],
            env={**os.environ, **self.environment(unbound=True, **scenario)},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stderr
        return done

    def notes(self):
        """The latest of each fact that the double noted."""
        lines = (self.folder / "notes").read_text().splitlines()
        return {key: value for line in lines for key, value in json.loads(line).items()}


@pytest.fixture
def machine(cli, python, cuda_double, tmp_path):
    return Machine(cli, python, cuda_double, tmp_path)


@pytest.fixture
def make_onnx(tmp_path):
    """Writes conv1, then `operator`, then pool, from an input x of the given shape."""
    onnx = pytest.importorskip("onnx")

    def make(shape=(1, 3, 8, 8), operator="Relu", domain=""):
        helper, kind = onnx.helper, onnx.TensorProto.FLOAT
        nodes = [
            helper.make_node("Conv", ["x", "w"], ["c"], name="conv1"),
            helper.make_node(operator, ["c"], ["r"], name="relu1", domain=domain),
            helper.make_node("MaxPool", ["r"], ["y"], name="pool", kernel_shape=[2, 2]),
        ]
        ends = [
            [helper.make_tensor_value_info(name, kind, size)] for name, size in (("x", shape), ("y", None))
        ]
        weights = helper.make_tensor("w", kind, [8, 3, 3, 3], [0.5] * 216)
        graph = helper.make_graph(nodes, "net", *ends, [weights])
        path = tmp_path / "net.onnx"
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
        return path

    return make


@pytest.fixture(scope="session")
def warm_python(cuda_double):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        program, script, place = Path(folder, "python"), DOUBLE.parent / "warm_python.py", f"{folder}/socket"
        words = shlex.join([sys.executable, "-SE", str(script), "ask", place])
        program.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        program.chmod(0o755)
        command = [sys.executable, "-u", script, "serve", place]
        environment = {**os.environ, "LD_LIBRARY_PATH": str(cuda_double.parent)}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            assert server.stdout.readline()
            yield program
            server.kill()


@pytest.fixture
def trials(machine, cli, warm_python):
    """Runs `accuracy`, `tune` or `run` on a model, with the double computing. Gives the JSON if asked for.

    With no --inputs it checks on values from -1 to 1, unless `values` is None.
    """
    onnx = pytest.importorskip("onnx")

    def run(verb, model, *args, check=0, values="-1:1", **scenario):
        if verb != "run" and values and "--inputs" not in args:
            args = (*args, "--random-inputs", values)
        if not isinstance(model, Path):
            onnx.save(model, machine.folder / "net.onnx")
            model = machine.folder / "net.onnx"
        arguments = [verb, *machine.arguments(*args, model=model, python=warm_python)[1:]]
        done = cli(
            *arguments, env=machine.environment(computing=True, **scenario), check=check, cwd=machine.folder
        )
        return json.loads(done.stdout) if "--json" in args else done

    return run
