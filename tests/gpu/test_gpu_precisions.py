"""`tune --precisions`, and a metric. The interpreter needs NumPy, onnx and ONNX Runtime too."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from trial_models import Net

CHANNELS, SIDE, BATCH, DEPTH, PLANTED = 128, 32, 32, 8, "/body/body.5/Conv"
FLAGS = ["--precisions", "int8", "--precision", "fp16", "--cuda-graph", "--json"]
FLAGS += ["--skip", "optimization-level,aux-streams,fold-constants"]


def deep_chain(path):
    """The best class is the loudest channel. In what the planted node reads, one drowns the others, and
    a Clip keeps them from being balanced.
    """
    random, nodes, x = np.random.default_rng(0), [], "x"
    weights = [numpy_helper.from_array(np.float32(end), name) for name, end in (("low", 0), ("high", 1e4))]
    loudness = np.ones((DEPTH + 1, CHANNELS))
    loudness[5, -1] = 2000
    for at in range(DEPTH):
        kernel = random.normal(0, 0.001, (CHANNELS, CHANNELS, 3, 3))
        kernel[..., 1, 1] += np.eye(CHANNELS)
        kernel *= (loudness[at + 1][:, None] / loudness[at])[..., None, None]
        weights.append(numpy_helper.from_array(kernel.astype("f4"), f"w{at}"))
        nodes.append(
            helper.make_node("Conv", [x, f"w{at}"], [f"c{at}"], f"/body/body.{at}/Conv", pads=[1] * 4)
        )
        kind, ends = ("Clip", ["low", "high"]) if at == 4 else ("Relu", [])
        nodes.append(helper.make_node(kind, [f"c{at}", *ends], [x := f"r{at}"], f"/body/body.{at}/{kind}"))
    nodes.append(helper.make_node("ReduceMean", [x], ["y"], "/mean", axes=[2, 3], keepdims=0))
    start = helper.make_tensor_value_info("x", TensorProto.FLOAT, [BATCH, CHANNELS, SIDE, SIDE])
    end = helper.make_tensor_value_info("y", TensorProto.FLOAT, [BATCH, CHANNELS])
    graph = helper.make_graph(nodes, "chain", [start], [end], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


@pytest.fixture(scope="module")
def tuned(cli, tensorrt, work):
    random = np.random.default_rng(1)
    levels = np.eye(CHANNELS)[random.integers(0, CHANNELS, 640)] + random.uniform(0, 0.5, (640, CHANNELS))
    np.save(work / "levels.npy", np.tile(levels.astype("f2")[..., None, None], (SIDE, SIDE)))
    flags = [*FLAGS, "--inputs", work / "levels.npy", "--metric", "top1"]
    flags += ["--python", tensorrt.python, "-o", work / "chain"]
    done = cli("tune", deep_chain(work / "chain.onnx"), *flags, timeout=900)  # its budget is 10 minutes
    return work / "chain", json.loads(done.stdout)


def test_a_planted_node_is_named_and_the_others_run_in_int8(tuned, show, tensorrt):
    folder, result = tuned
    plain, first = result["tuning"]["trials"][:2]
    assert first["verdict"] == "inaccurate", first["note"]
    if tensorrt.major < 10 and first["gpu_ms"] > 0.9 * plain["gpu_ms"]:
        pytest.skip("this release gains too little by INT8 on this GPU for the search to go on")
    best = result["tuning"]["trials"][result["tuning"]["best"]]
    assert [one["node"] for one in best["quantization"]["nodes"] if one["spared"] == "accuracy"] == [PLANTED]
    assert result["accuracy"]["metric"]["verdict"] == "passed"
    types = {
        node: layer["precision"]
        for layer in show(folder)["layers"]
        if layer["type"] == "Convolution"
        for node in layer["sources"]
    }
    for one in best["quantization"]["nodes"]:
        assert (types[one["node"]] == "int8") == (one["spared"] is None)


def exact_gelu(net, x):
    return net("Mul", net("Mul", x, net("Add", net("Erf", net("Div", x, 2**0.5)), 1.0)), 0.5)


def approximate_gelu(net, x):
    cubic = net("Add", x, net("Mul", net("Pow", x, 3.0), 0.044715))
    return net("Mul", net("Mul", x, 0.5), net("Add", net("Tanh", net("Mul", cubic, 0.79788456)), 1.0))


@pytest.mark.parametrize("gelu", [exact_gelu, approximate_gelu])
def test_an_mlp_whose_second_product_is_in_fp16_does_not_overflow(cli, tensorrt, tmp_path, gelu):
    """The last product is too narrow for INT8. In INT8, a few percent of the sums before the GELU would pass
    FP16's largest number.
    """
    if tensorrt.major < 10:
        pytest.skip("needs TensorRT 10")
    net = Net((32, 128, 768))

    def product(x, name, *shape):
        return net("MatMul", x, net.random.normal(0, shape[0] ** -0.5, shape), name=name)

    up = net("Add", product(product("x", "/in", 768, 768), "/up", 768, 3072), np.full(3072, 0.1))
    model, inputs = tmp_path / "mlp.onnx", tmp_path / "tokens.npy"
    onnx.save(net.model(product(gelu(net, up), "/down", 3072, 8)), model)
    np.save(inputs, net.random.normal(size=(128, 128, 768)).astype("f4"))
    flags = [*FLAGS, "--inputs", inputs, "--tolerance", 0.25, "--max-builds", 3]
    done = cli("tune", model, *flags, "--python", tensorrt.python, "-o", tmp_path / "mlp", timeout=900)
    first = next(one for one in json.loads(done.stdout)["tuning"]["trials"] if one["quantization"])
    assert [one["spared"] for one in first["quantization"]["nodes"]] == [None, "unsuited", "unsuited"]
    assert first["accuracy"]["passed"], first["note"]
