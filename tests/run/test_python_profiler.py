"""layerscope.Profiler. The double aborts if a context outlives its profiler, as the real one would crash."""

import json
import sys

import pytest

LAYERS = [["conv", 1.0], ["copy", 0.25], ["conv", 0.5], ["pool: 2ms", 0.0]]


def times(profile):
    return [[layer["name"], layer["mean_ms"]] for layer in profile["layers"]]


@pytest.mark.parametrize("release", ["7.2", "8.0", "8.2", "11.1", "rtx"])
def test_collects_prints_and_saves(machine, show, release):
    if release == "rtx":  # whose real IProfiler is subclassed
        pytest.importorskip("tensorrt_rtx_bindings")
    script = """
infer()
with layerscope.Profiler(context) as p:
    for _ in range(3):
        infer()
        print("my latency: 9ms")
p.save("profile.json")
print(p)
"""
    python = sys.executable if release == "rtx" else None
    lines = machine.script(script, python, release=release, layers=LAYERS, num_layers=7).stdout.splitlines()
    assert lines[:4] == ["my latency: 9ms"] * 3 + ["Layers: 4. Inferences: 3. Measured by IProfiler."]
    assert lines[5].split() == ["1.0000", "1.0000", "57.1%", "conv"]
    assert lines[-1].split()[:3] == ["1.7500", "100.0%", "Total"]
    profile = show(machine.folder / "profile.json")
    assert (times(profile), profile["iterations"], profile["warnings"]) == (LAYERS, 3, [])
    if release in ("8.2", "11.1"):
        assert profile["layers"][0]["precision"] == "fp16"


def test_profile_gives_the_analysis(machine):
    script = "p = layerscope.Profiler(context); infer(); print(p.profile().total_ms)"
    assert machine.script(script, sys.executable).stdout == "1.5\n"


def test_no_order_of_deletion_crashes(machine):
    machine.script("""
import gc, itertools
for order in itertools.permutations(["p", "context", "engine", "close"]):
    engine = double_runtime.ICudaEngine()
    context = engine.create_execution_context()
    p = layerscope.Profiler(context)
    infer()
    for name in order:
        if name != "close":
            del globals()[name]
        elif "p" in globals():
            p.close()
        gc.collect()
        if "context" in globals():
            infer()
        if "p" in globals():
            assert "conv1" in str(p)
""")


def test_the_context_is_left_as_it_was_found(machine):
    machine.script("""
seen = []
class Theirs(trt.IProfiler):
    def report_layer_time(self, name, ms):
        seen.append(name)
context.profiler = theirs = Theirs()
with layerscope.Profiler(context) as p:
    assert context.execute_async_v3(0)
assert not seen and "Inferences: 1." in str(p)
assert context.execute_async_v3(0) and len(seen) == 2

context = engine.create_execution_context()
with layerscope.Profiler(context):
    first = context.profiler
assert not context.enqueue_emits_profile  # or every later enqueue would wait for the GPU
with layerscope.Profiler(context) as p:
    assert context.profiler is first and context.execute_async_v3(0)
assert "Inferences: 1." in str(p)
""")


def test_cuda_graph(machine):
    machine.script("""
from layerscope.driver.cuda import Cuda
cuda = Cuda(0)
infer()
with layerscope.Profiler(context, cuda_graph=True) as p:
    launch = cuda.capture(lambda: context.execute_async_v3(cuda.stream))
    for _ in range(2):
        launch()
        p.report()
assert "Layers: 2. Inferences: 2." in str(p)
""")


@pytest.mark.parametrize(
    ("release", "code", "message"),
    [
        ("10.16", "layerscope.Profiler(engine)", "not ICudaEngine"),
        ("10.16", "layerscope.Profiler(context).save('p.json')", "no layer times were reported"),
        ("10.16", "p = layerscope.Profiler(context); layerscope.Profiler(context)", "already has an open"),
        ("10.16", "layerscope.Profiler(context, cuda_graph=True).report()", "no times to report"),
        ("8.0", "layerscope.Profiler(context, cuda_graph=True)", "needs TensorRT 8.2"),
    ],
)
def test_misuse_is_explained(machine, release, code, message):
    script = f"try:\n    {code}\nexcept (TypeError, RuntimeError) as error:\n    print(error)"
    assert message in machine.script(script, release=release).stdout


def test_a_failed_save_keeps_the_old_file(machine):
    (machine.folder / "p.json").write_text("{}")
    done = machine.script("""
import resource, signal
p = layerscope.Profiler(context)
infer()
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
try:
    p.save("p.json")
except OSError as error:
    print(error.strerror)
""")
    assert done.stdout == "File too large\n"
    assert [json.loads(path.read_text()) for path in machine.folder.glob("p.json*")] == [{}]
