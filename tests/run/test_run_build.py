"""`run` on an ONNX model: on real TensorRT-RTX, and on the double for how other releases are set up."""

import json
import sys
from pathlib import Path

import onnx
import pytest


@pytest.fixture
def rtx():
    return pytest.importorskip("tensorrt_rtx_bindings")


@pytest.fixture
def run_rtx(rtx, cli, tmp_path):
    def run(model, *flags, check=0):
        arguments = ["run", model, "--python", sys.executable, "-o", tmp_path / "out", *flags]
        return cli(*arguments, check=check, env={"CUDA_VISIBLE_DEVICES": ""})

    return run


def test_build_only_gives_real_fusions_with_no_gpu(run_rtx, make_onnx, show, tmp_path):
    run_rtx(make_onnx(("batch", 3, "height", "width")), "--build-only", "--shapes", "x:2x3x32x32")
    assert (tmp_path / "out" / "model.engine").read_bytes().startswith(b"vtrt")
    profile = show(tmp_path / "out")
    assert ["conv1", "relu1"] in [layer["sources"] for layer in profile["layers"]]
    assert profile["total_ms"] is None
    assert profile["warnings"] == []


def test_a_real_load_error_is_diagnosed(rtx, machine, cli, compile_library):
    machine.engine.write_bytes(b"vtrt" + bytes(4096))
    plugin = compile_library("libplugin.so", "void unused(void) {}")
    arguments = machine.arguments("--plugins", plugin, python=sys.executable)
    done = cli(*arguments, env={**machine.environment(), "PYTHONPATH": ""}, check=1)
    assert "failed while loading the engine" in done.stderr
    assert "IRuntime::deserializeCudaEngine" in done.stderr
    assert "unknown-error" not in done.stderr


def test_a_real_parser_error_is_diagnosed(run_rtx, make_onnx):
    done = run_rtx(make_onnx(operator="Mystery", domain="custom"), "--build-only", check=1)
    assert "unsupported-op" in done.stderr
    assert "Mystery" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Replace each ? in: --shapes 'x:1x3x?x?'"),
        (["--shapes", "x:1x3x8x8", "--precision", "int8"], "Put Q/DQ nodes in the model"),
    ],
)
def test_real_builds_that_are_refused(run_rtx, make_onnx, flags, message):
    assert message in run_rtx(make_onnx(("n", 3, "h", "w")), "--build-only", *flags, check=2).stderr


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_a_real_build_gets_its_precision_by_casts(run_rtx, make_onnx, show, tmp_path, precision):
    model = make_onnx()
    given = model.read_bytes()
    run_rtx(model, "--build-only", "--precision", precision)
    profile = show(tmp_path / "out")
    assert [layer["precision"] for layer in profile["layers"] if layer["type"] == "Convolution"] == [
        precision
    ]
    assert (profile["warnings"], model.read_bytes()) == ([], given)
    assert not (tmp_path / "out" / "model.onnx").is_symlink()


def quantized(path, kind):
    """Two products, each with both operands through Q/DQ."""
    helper, nodes, stored = onnx.helper, [], []
    stored += [
        helper.make_tensor("scale", onnx.TensorProto.FLOAT, [], [0.1]),
        helper.make_tensor("zero", kind, [], [0]),
    ]
    for source, target in ("xh", "hy"):
        stored.append(helper.make_tensor("w" + target, onnx.TensorProto.FLOAT, [64, 64], [0.5] * 4096))
        for name in (source, "w" + target):
            nodes.append(
                helper.make_node("QuantizeLinear", [name, "scale", "zero"], [name + "q"], name + "_q")
            )
            nodes.append(
                helper.make_node("DequantizeLinear", [name + "q", "scale", "zero"], [name + "d"], name + "_d")
            )
        nodes.append(helper.make_node("MatMul", [source + "d", f"w{target}d"], [target], target + "/MatMul"))
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [64, 64])] for name in "xy"]
    graph = helper.make_graph(nodes, "net", *ends, stored)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9), path)
    return path


def test_casts_leave_quantized_products_quantized(run_rtx, show, tmp_path):
    run_rtx(quantized(tmp_path / "q.onnx", onnx.TensorProto.INT8), "--build-only", "--precision", "fp16")
    assert json.loads((tmp_path / "out" / "run.json").read_text())["run"]["quantized_types"] == ["int8"]
    products = [layer for layer in show(tmp_path / "out")["layers"] if layer["type"] == "MatMul"]
    assert [layer["precision"] for layer in products] == ["int8"] * 2


def test_a_real_build_then_execution_by_the_double(rtx, machine, make_onnx, show):
    machine.run(model=make_onnx(), release="rtx")
    assert (machine.out / "model.engine").read_bytes().startswith(b"vtrt")
    assert machine.notes()["eager"] == 1
    profile = show(machine.out)
    assert profile["run"]["tensorrt"] == rtx.__version__
    assert [layer["sources"] for layer in profile["layers"]] == [["conv1", "relu1"], ["pool"]]
    assert any(Path(file["path"]).name == "model.onnx" for file in profile["inputs"])


@pytest.mark.parametrize(
    ("release", "verbosity", "workspace"),
    [
        ("7.2", "VERBOSE", 1 << 30),
        ("8.2", "DETAILED", 1 << 30),
        ("8.6", "DETAILED", 0),
        ("10.16", "DETAILED", None),
    ],
)
def test_each_release_builds_in_detail(machine, make_onnx, release, verbosity, workspace):
    machine.run("--precision", "fp16", model=make_onnx(), release=release)
    notes = machine.notes()
    assert (notes["flags"], notes["network_flags"]) == (["FP16"], 1)
    assert (notes["verbosity"], notes["workspace"]) == ("ProfilingVerbosity." + verbosity, workspace)


def test_a_free_batch_is_one_and_says_so(machine, make_onnx, show):
    tensors = [{"name": "x", "input": True, "shape": [-1, 3, 8, 8]}, {"name": "y", "shape": [-1, 10]}]
    built_for = [{"x": [[1, 3, 8, 8]] * 3}]
    machine.run(model=make_onnx(), release="11.1", tensors=tensors, profiles=built_for)
    assert (machine.notes()["built_for"], machine.notes()["network_flags"]) == (built_for, 0)
    assert any("batch of 1" in warning for warning in show(machine.out)["warnings"])


def test_int8_without_scales_warns(machine, make_onnx):
    machine.run("--build-only", "--precision", "best", model=make_onnx())
    assert machine.notes()["flags"] == ["FP16", "INT8"]
    assert machine.notes()["ranges"] == {"x": [-4, 4], "y": [-4, 4]}
    assert "it was not saved" in json.loads((machine.out / "run.json").read_text())["warnings"][0]


def test_a_quantised_model_keeps_its_own_scales(machine, make_onnx):
    machine.run("--build-only", model=make_onnx(), release="8.6", layer_type="QUANTIZE")
    assert (machine.notes()["flags"], machine.notes()["ranges"]) == (["INT8"], {"x": None, "y": None})


def test_an_fp8_model_gets_its_own_flag_and_is_not_taken_for_int8(machine, make_onnx, show):
    tensors = [
        {"name": "x", "input": True, "shape": [1, 3, 8, 8]},
        {"name": "y", "shape": [1], "dtype": "FP8"},
    ]
    scene = {"model": make_onnx(), "release": "10.16", "layer_type": "QUANTIZE", "tensors": tensors}
    machine.run("--build-only", "--precision", "best", **scene)
    assert (machine.notes()["flags"], machine.notes()["ranges"]) == (["FP16", "FP8"], {"x": None, "y": None})
    assert show(machine.out)["run"]["precision"] == "FP32+FP16+FP8"
    assert (
        "is quantised to FP8" in machine.run("--build-only", "--precision", "int8", check=2, **scene).stderr
    )


def test_dla_build(machine, make_onnx):
    machine.run("--build-only", "--dla-core", "1", model=make_onnx(), dla_cores=2)
    assert machine.notes()["flags"] == ["FP16", "GPU_FALLBACK"]
    assert machine.notes()["build_device"] == "DeviceType.DLA"


def test_the_timing_cache_is_kept_between_builds(machine, make_onnx):
    for _ in range(2):
        machine.run("--build-only", model=make_onnx())
    (cache,) = (machine.folder / "cache" / "layerscope").iterdir()
    assert cache.read_bytes() == b"timed;timed;"
    cache.write_bytes(b"something else")
    assert "not a timing cache" in machine.run("--timing-cache", cache, model=make_onnx(), check=2).stderr
    assert cache.read_bytes() == b"something else"
    machine.run("--build-only", model=make_onnx())
    assert cache.read_bytes() == b"timed;"
