"""The double takes only the calls that real bindings take, so these hold the driver against every release."""

import json

import bindings
import pytest

TABLE = json.loads(bindings.TABLE.read_text())
EXECUTING = [release for release in bindings.RELEASES if release != "rtx"]
BUILDING = [release for release in EXECUTING if release != "lean"]
SHAPES = [[1, 3, 8, 8], [2, 3, 8, 8], [4, 3, 8, 8]]
# Two profiles, a padded format and an input that holds a shape: every question that the driver asks.
INTRICATE = {
    "verbosity": "DETAILED",
    "dla_cores": 1,
    "tensors": [
        {"name": "x", "input": True, "shape": [-1, 3, 8, 8], "dtype": "HALF", "vector": 8},
        {"name": "size", "input": True, "shape": [2], "dtype": "INT32", "holds_shape": True},
        {"name": "y", "shape": [-1, 10]},
    ],
    "profiles": [
        {"x": [SHAPES[0]] * 3, "size": [[1, 1]] * 3},
        {"x": SHAPES, "size": [[1, 1], [5, 7], [9, 9]]},
    ],
}
FLAGS = ["--shapes", "x:4x3x8x8,size:5x7", "--allow-host-code"]


@pytest.mark.parametrize("release", EXECUTING)
def test_every_way_of_executing(machine, release):
    done = machine.run("--self-test", *FLAGS, release=release, **INTRICATE)
    assert "passed   Profiler with enqueue" in done.stdout
    assert machine.notes()["shapes"] == {"x": [4, 3, 8, 8], "size": [5, 7]}


@pytest.mark.parametrize("release", BUILDING)
def test_every_way_of_building(machine, make_onnx, release):
    precision = [] if release == "11.1" else ["--precision", "best"]
    scenario = {**INTRICATE, "profiles": INTRICATE["profiles"][1:]}
    machine.run("--dla-core", "0", *precision, *FLAGS, model=make_onnx(), release=release, **scenario)
    assert machine.notes()["built_for"] == [{"x": [[4, 3, 8, 8]] * 3, "size": [[5, 7]] * 3}]


@pytest.mark.parametrize(
    ("release", "taken"), [("8.5", False), ("8.6", False), ("8.6.1", True), ("10.16", True)]
)
def test_a_call_that_the_release_lacks_is_refused(machine, release, taken):
    script = "try: engine.get_tensor_vectorized_dim('x', 0); print('taken')\nexcept TypeError as e: print(e)"
    assert (machine.script(script, release=release).stdout == "taken\n") == taken


@pytest.mark.parametrize(
    "call",
    [
        "engine.get_tensor_profile_values('x', 0)",
        "context.execute_async_v3(stream_handle=0)",
        "context.nvtx_verbosity = 0",
        "engine.num_layers = 1",
    ],
)
def test_types_names_and_setters_are_checked(machine, call):
    assert machine.script(f"try: {call}\nexcept TypeError: print('refused')").stdout == "refused\n"


def test_the_table_is_held_against_importable_bindings():
    rtx = pytest.importorskip("tensorrt_rtx_bindings")
    if not bindings.WHEELS["rtx"].endswith(rtx.__version__):
        pytest.skip("the table is of another release of TensorRT-RTX")
    real = {"rtx": {name: bindings.uses_in_module(rtx, name) for name in TABLE}}
    assert bindings.differences(TABLE, real) == ([], [])
    name = "ICudaEngine.get_tensor_vectorized_dim"
    wrong = {**TABLE, name: {**TABLE[name], "(str, int, int)": "rtx"}}
    assert bindings.differences(wrong, real) == ([(name, "(str, int, int)", "rtx")], [])


def test_the_table_has_every_name_of_the_double():
    assert sorted(TABLE) == sorted(bindings.declared_names())
