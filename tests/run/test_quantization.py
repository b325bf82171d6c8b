"""Where Q/DQ nodes go, and what they do. ONNX Runtime runs the models, and TensorRT-RTX builds them."""

from unittest.mock import Mock

import numpy as np
import onnx
import pytest
import trial_models as models
from layerscope.driver.quantization import harm, pairs, ranges
from layerscope.driver.quantization.balance import balance
from layerscope.driver.quantization.channels import measure_channels
from layerscope.driver.quantization.choice import Channels, Quantization
from layerscope.driver.quantization.on_cpu import Subject
from layerscope.driver.rewrites import Rewrite, files
from layerscope.driver.rewrites.cpu import Program


def feeds_for(model, count=4):
    shape = [size.dim_value for size in model.graph.input[0].type.tensor_type.shape.dim]
    return [{"x": one} for one in np.random.default_rng(1).normal(size=(count, *shape)).astype("f4")]


def copy_of(model):
    return onnx.load_from_string(model.SerializeToString())


def subject_of(model, feeds, folder):
    model = copy_of(model)
    files.apply(model, files.opset_for("fp8", False))
    return Subject(model, lambda: feeds, str(folder))


@pytest.fixture
def calibrated(tmp_path):
    def calibrate(model, kind="int8", feeds=None, by_channel=False):
        model, feeds, channels = copy_of(model), feeds or feeds_for(model), Channels({}, {})
        if by_channel:
            channels = measure_channels(Subject(copy_of(model), lambda: feeds, str(tmp_path)), Mock())
        balance(model, channels)
        subject = subject_of(model, feeds, tmp_path)
        return Quantization(kind, ranges.calibrate(subject, kind, channels, Mock()), channels)

    return calibrate


def quantized(model, quantization, *before, is_narrow=False):
    model = copy_of(model)
    balance(model, quantization.channels)
    for rewrite in (
        *before,
        *[Rewrite("narrow", "fp16")] * is_narrow,
        files.opset_for(quantization.type, is_narrow),
    ):
        files.apply(model, rewrite)
    pairs.quantize(model, quantization)
    return model


def fed_by_pairs(model):
    """The places among each node's inputs at which it reads a DQ node."""
    narrow = {node.output[0] for node in model.graph.node if node.op_type == "DequantizeLinear"}
    found = {
        node.name: [at for at, name in enumerate(node.input) if name in narrow] for node in model.graph.node
    }
    return {name: own for name, own in found.items() if own}


def residual_net(opset=17):
    net = models.Net((2, 32, 16, 16), opset)
    x = net("Relu", net.conv("x", 32, 32, name="/stem"))
    inner = net.conv(net("Relu", net.conv(x, 32, 32, name="/conv1")), 32, 32, name="/conv2")
    x = net("Relu", net("Add", inner, x, name="/sum"))
    return net.model(net("ReduceMean", net.conv(x, 32, 32, name="/last"), axes=[2, 3]))


def encoder():
    """As in BERT, the tensor that the projections read is the residual too."""
    net = models.Net((4, 32, 64))
    query, key, value = (
        net("MatMul", "x", net.random.normal(0, 0.1, (64, 64)), name=f"/{one}") for one in "qkv"
    )
    scores = net(
        "Softmax", net("MatMul", query, net("Transpose", key, perm=[0, 2, 1]), name="/scores"), axis=-1
    )
    mixed = net("MatMul", scores, value, name="/mix")
    x = net("Add", "x", net("MatMul", mixed, net.random.normal(0, 0.1, (64, 64)), name="/out"), name="/sum")
    return net.model(net("MatMul", x, net.random.normal(0, 0.1, (64, 2)), name="/head"))


def cosine(model, other):
    (feed,) = feeds_for(model, 1)
    a, b = (Program(copy_of(one)).run(feed)[0].ravel() for one in (model, other))
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize(("kind", "opset"), [("int8", 11), ("int8", 17), ("fp8", 11), ("fp8", 17)])
def test_a_residual_add_is_quantised_with_its_convolution(calibrated, kind, opset):
    model = residual_net(opset)
    result = quantized(model, calibrated(model, kind))
    onnx.checker.check_model(result, full_check=True)
    assert fed_by_pairs(result) == {
        **{name: [0, 1] for name in ("/stem", "/conv1", "/conv2", "/last")},
        "/sum": [1],
    }
    assert 0.999 < cosine(model, result) < 1 - 1e-6
    # The block's input has one pair for both of its readers.
    assert sum(node.op_type == "QuantizeLinear" for node in result.graph.node) == 8


def test_the_pooling_after_a_last_residual_block_is_quantised_with_it(calibrated):
    net = models.Net((1, 16, 8, 8))
    block = net("Relu", net("Add", net.conv("x", 16, 16, name="/conv"), "x", name="/sum"))
    model = net.model(net("GlobalAveragePool", block, name="/pool"))
    chosen = calibrated(model)
    assert [(one.node, one.group) for one in chosen.nodes] == [("/conv", "/conv"), ("/pool", "/conv")]
    assert fed_by_pairs(quantized(model, chosen, is_narrow=True)) == {
        "/conv": [0, 1],
        "/sum": [1],
        "/pool": [0],
    }


def test_a_residual_that_is_added_after_silu_is_quantised_too(calibrated):
    net = models.Net((1, 16, 8, 8))
    inner = net.conv("x", 16, 16)
    model = net.model(net("Add", "x", net("Mul", inner, net("Sigmoid", inner)), name="/sum"))
    assert fed_by_pairs(quantized(model, calibrated(model)))["/sum"] == [0]


def test_a_residual_after_a_frozen_batch_norm_is_quantised_too(calibrated):
    net = models.Net((1, 16, 8, 8))
    scale, shift = net.random.normal(size=(2, 1, 16, 1, 1))
    normed = net("Add", net("Mul", net.conv("x", 16, 16, name="/conv"), scale), shift)
    model = net.model(net("Relu", net("Add", normed, "x", name="/sum")))
    assert fed_by_pairs(quantized(model, calibrated(model))) == {"/conv": [0, 1], "/sum": [1]}


def test_attention_and_a_transformers_residual_are_left_alone(calibrated):
    model = encoder()
    chosen = calibrated(model)
    assert fed_by_pairs(quantized(model, chosen)) == {name: [0, 1] for name in ("/q", "/k", "/v", "/out")}
    assert [one.group for one in chosen.nodes[:3]] == ["/q"] * 3
    reasons = {one.node: one.obstacle for one in chosen.nodes if one.obstacle}
    assert list(reasons) == ["/scores", "/mix", "/head"]
    assert "attention" in reasons["/mix"]


def test_tied_weights_are_quantised_only_for_the_product(calibrated):
    net = models.Net((4, 32))
    table = net.constant(net.random.normal(size=(32, 32)))
    row = net("Gather", table, net.constant([3], np.int64), name="/lookup")
    model = net.model(net("MatMul", net("Add", "x", row), table, name="/product"))
    assert fed_by_pairs(quantized(model, calibrated(model))) == {"/product": [0, 1]}


def test_what_one_layer_writes_has_one_range(calibrated):
    net = models.Net((1, 16, 8, 8))
    quiet, loud = net.conv("x", 16, 16, name="/quiet"), net.conv("x", 16, 16, 20, name="/loud")
    joined = net.conv(net("Concat", quiet, loud, axis=1), 32, 16, name="/joined")
    chosen = calibrated(net.model(joined, net.conv(quiet, 16, 16, name="/alone")))
    by_node = {one.node: one.range for one in chosen.nodes}
    assert by_node["/alone"] == by_node["/joined"] > 5 * by_node["/quiet"]


def test_fp8_leaves_what_it_has_no_kernel_for_and_neither_takes_patches(calibrated):
    net = models.Net((1, 3, 32, 32))
    x = net("Conv", "x", net.random.normal(size=(32, 3, 8, 8)), strides=[8, 8], name="/patches")
    model = net.model(
        net.conv(
            net.conv(net.conv(x, 32, 32, group=32, name="/depth"), 32, 32, name="/plain"), 32, 24, name="/odd"
        )
    )
    taken = {
        kind: [one.node for one in calibrated(model, kind).nodes if one.range] for kind in ("int8", "fp8")
    }
    assert taken == {"int8": ["/depth", "/plain", "/odd"], "fp8": ["/plain"]}


@pytest.mark.parametrize("matters", [True, False])
def test_rare_large_values_are_cut_off_only_if_the_result_does_not_need_them(calibrated, matters):
    net = models.Net((1000, 16))
    weights = net.random.normal(size=(16, 16))
    weights[0] *= matters
    model = net.model(net("MatMul", "x", weights))
    feeds = feeds_for(model)
    for feed in feeds:
        feed["x"][:5, 0] = 200
    assert (calibrated(model, feeds=feeds).nodes[0].range > 100) == matters


def test_one_sensitive_node_does_not_have_the_others_cut_off(calibrated):
    """The first node needs a channel's rare values. For the second they are loud, and of no use."""
    net, loudness = models.Net((1000, 16)), np.array([100, *[1] * 15])
    needing, deaf = net.random.normal(size=(2, 16, 16))
    deaf[0] = 0
    model = net.model(net("MatMul", "x", needing), net("MatMul", net("Mul", "x", loudness), deaf))
    feeds = feeds_for(model)
    for feed in feeds:
        feed["x"][:, 0] = [8] * 5 + [0] * 995
    assert calibrated(model, feeds=feeds).nodes[0].range > 7


def test_a_convolution_states_its_window_as_tensorrt_8_needs(calibrated):
    model = residual_net()
    assert not [one for node in model.graph.node for one in node.attribute if one.name == "kernel_shape"]
    result = quantized(model, calibrated(model))
    onnx.checker.check_model(result, full_check=True)
    for node in result.graph.node:
        if node.op_type == "Conv":
            assert len(next(one.ints for one in node.attribute if one.name == "kernel_shape")) == 2


def test_a_tensor_of_zeros_or_with_inf_gets_no_scale(calibrated):
    model = residual_net()
    for value in (0, np.inf):
        first = calibrated(model, feeds=[{"x": np.full((2, 32, 16, 16), value, "f4")}]).nodes[0]
        assert (first.range, first.obstacle) == (None, "its input was only zeros, or had NaN or Inf")


def test_the_nodes_of_a_later_rewrite_take_their_origins_place(calibrated):
    model = models.classifier()
    result = quantized(model, calibrated(model), Rewrite("split-qkv", ""))
    assert len([name for name in fed_by_pairs(result) if name.startswith("/qkv/MatMul")]) == 3
    assert cosine(model, result) > 0.995


def error_of(model, other):
    feed = feeds_for(model, 5)[-1]  # which no calibration has seen
    true, own = (Program(copy_of(one)).run(feed)[0] for one in (model, other))
    return np.square(own - true).mean() / true.var()


def with_a_loud_channel(between, group=1):
    """The last convolution reads a channel that is 500 times as loud as the others, and is as deaf to it."""
    net, loudness = models.Net((8, 32, 8, 8)), np.array([500, *[1] * 31])
    x = net("Conv", "x", net.random.normal(0, 0.2, (32, 32, 1, 1)) * loudness[:, None, None, None])
    weights = net.random.normal(size=(group, 32 // group, 32 // group)) / loudness.reshape(group, 1, -1)
    return net.model(net("Conv", between(net, x), weights.reshape(32, -1, 1, 1), group=group))


def batch_norm(net, x):
    scale, shift, mean, variance = net.random.uniform(0.5, 1, (4, 32))
    return net("BatchNormalization", x, scale, shift, mean, variance)


def residual_block(net, x):
    weights = net.random.normal(0, 0.1, (32, 32, 1, 1))
    weights[:, 0] /= 500
    return net("Relu", net("Add", x, net("Conv", net("Relu", x), weights)))


BETWEEN = {
    "pooling": lambda net, x: net("MaxPool", net("LeakyRelu", x), kernel_shape=[2, 2]),
    "batch norm": lambda net, x: net("Relu", batch_norm(net, x)),
    "frozen batch norm": lambda net, x: net("Sub", 0.5, net("Add", net("Mul", x, 2), np.ones((32, 1, 1)))),
    "residual block": residual_block,
}


@pytest.mark.parametrize(("between", "group"), [*((one, 1) for one in BETWEEN), ("pooling", 2)])
def test_a_loud_channel_between_convolutions_is_evened_out_with_no_new_node(calibrated, between, group):
    model = with_a_loud_channel(BETWEEN[between], group)
    chosen, balanced = calibrated(model, by_channel=True), copy_of(model)
    balance(balanced, chosen.channels)
    assert error_of(model, balanced) < 1e-10
    assert [node.name for node in balanced.graph.node] == [node.name for node in model.graph.node]
    assert error_of(model, quantized(model, calibrated(model))) > 0.1
    assert error_of(model, quantized(model, chosen, is_narrow=True)) < 0.002


@pytest.mark.parametrize(
    "between",
    [
        lambda net, x: net("Clip", x, 0, 6),
        lambda net, x: net("Mul", x, net("Sigmoid", x)),
        lambda net, x: net("Mul", x, x),
        lambda net, x: net("Add", x, "x"),
        lambda net, x: net("Add", x, net("Resize", np.ones((1, 32, 4, 4)), "", [1, 1, 2, 2])),
        lambda net, x: net("Add", x, net.conv("x", 32, 1)),
    ],
)
def test_channels_stay_as_they_are_where_a_factor_would_change_the_function(calibrated, between):
    assert calibrated(with_a_loud_channel(between), by_channel=True).channels.factors == {}


@pytest.mark.parametrize("seed", range(25))
def test_balancing_keeps_the_function_of_any_network(calibrated, seed):
    net = models.Net((2, 16, 6, 6), seed=seed)
    steps = [
        lambda x, _: net.conv(x, 16, 16, group=int(net.random.choice([1, 1, 4, 16]))),
        lambda x, _: net.conv(net("Relu", net.conv(x, 16, 16)), 16, 16),
        lambda x, _: net(str(net.random.choice(["Relu", "Identity", "Tanh"])), x),
        lambda x, _: net(
            str(net.random.choice(["Add", "Sub", "Mul"])), net.random.normal(size=(16, 1, 1)), x
        ),
        lambda x, _: net("PRelu", x, net.random.normal(size=(16, 1, 1))),
        lambda x, other: net(str(net.random.choice(["Add", "Sub"])), x, other),
        lambda x, other: net("Add", x, net("GlobalAveragePool", other)),
    ]
    tensors = [steps[1]("x", None)]
    for _ in range(8):
        tensors.append(net.random.choice(steps)(tensors[-1], str(net.random.choice(tensors))))
    model = net.model(net.conv(tensors[-1], 16, 16))
    balanced, channels = copy_of(model), calibrated(model, by_channel=True).channels
    balance(balanced, channels)
    assert channels.factors
    assert error_of(model, balanced) < 1e-9


@pytest.mark.parametrize("is_split", [False, True])
def test_a_layer_norms_loud_channel_is_evened_out_only_for_what_is_quantised(calibrated, is_split):
    net, loudness = models.Net((8, 20, 32)), np.array([500, *[1] * 31])
    if is_split:
        normed = net("Add", net("Mul", models.split_norm(net, "x", 32, affine=False), loudness), np.ones(32))
    else:
        normed = net("LayerNormalization", "x", loudness, np.ones(32))
    product = net("MatMul", normed, net.random.normal(size=(32, 32)) / loudness[:, None], name="/up")
    model = net.model(net("Add", product, net("Tanh", normed, name="/residual")))
    chosen = calibrated(model, by_channel=True)
    assert error_of(model, quantized(model, calibrated(model))) > 0.1
    assert error_of(model, quantized(model, chosen, is_narrow=True)) < 0.002
    given_back = copy_of(model)
    balance(given_back, chosen.channels, quantized=set())
    assert given_back.graph == model.graph


@pytest.mark.parametrize(("loudness", "is_balanced"), [(4, False), (500, True)])
def test_an_activations_fusion_is_given_up_only_for_a_very_loud_channel(calibrated, loudness, is_balanced):
    net, gains = models.Net((200, 32)), np.array([loudness, *[1] * 31])
    wide = net("Relu", net("MatMul", "x", net.random.normal(size=(32, 32)) * gains))
    model = net.model(net("MatMul", wide, net.random.normal(size=(32, 32)) / gains[:, None]))
    chosen = calibrated(model, by_channel=True)
    assert list(chosen.channels.factors) == [wide] * is_balanced
    assert error_of(model, quantized(model, chosen)) < 0.005


def test_the_unscaled_sums_of_an_fp8_convolution_fit_in_fp16(calibrated):
    net = models.Net((1, 512, 4, 4))
    model = net.model(net.conv(net("Relu", "x"), 512, 16))
    result = quantized(model, calibrated(model, "fp8"))
    steps = {node.input[1] for node in result.graph.node if node.op_type == "QuantizeLinear"}
    scales = [onnx.numpy_helper.to_array(one) for one in result.graph.initializer if one.name in steps]
    (outputs,) = Program(result).run(feeds_for(model, 1)[0])
    assert np.abs(outputs[0].T / scales[0] / scales[1]).max() < np.finfo("f2").max / 4


@pytest.mark.parametrize("has_bias", [False, True])
def test_the_bias_makes_up_for_the_rounding_of_the_weights(calibrated, has_bias):
    """All the small weights round to 0, and the input is mostly its mean."""
    net, weights = models.Net((8, 64, 4, 4)), np.full((16, 64, 1, 1), 0.003)
    weights[:, 0] = 1
    model = net.model(net("Conv", net("Add", "x", 5), weights, *[np.ones(16)] * has_bias))
    assert error_of(model, quantized(model, calibrated(model))) > 0.5
    assert error_of(model, quantized(model, calibrated(model, by_channel=True), is_narrow=True)) < 0.005


def test_a_model_that_ends_in_a_mask_is_judged_by_its_last_floats(calibrated):
    model = residual_net()
    last = model.graph.output[0]
    model.graph.node.append(onnx.helper.make_node("Cast", [last.name], ["mask"], to=onnx.TensorProto.UINT8))
    last.name, last.type.tensor_type.elem_type = "mask", onnx.TensorProto.UINT8
    assert all(one.range for one in calibrated(model).nodes)


def test_a_plugin_at_the_end_stops_neither_calibration_nor_ranking(calibrated, tmp_path):
    model = residual_net()
    last = model.graph.output[0]
    model.graph.node.append(onnx.helper.make_node("EfficientNMS_TRT", [last.name], ["boxes"], "/nms"))
    last.name = "boxes"
    chosen = calibrated(model, "fp8")
    assert quantized(model, chosen).graph.node[-1].domain == ""
    shares = harm.measure_harm(subject_of(model, feeds_for(model), tmp_path), chosen, Mock())
    assert sum(shares.values()) == pytest.approx(1)
    assert min(shares.values()) > 0


@pytest.mark.parametrize("worst", [0, 37, 99])
def test_the_worst_of_a_hundred_is_found_in_fourteen_runs(worst):
    harms, runs = np.ones(100), []
    harms[worst] = 500

    def measure(some):
        runs.append(some)
        return harms[some].sum()

    found = harm.by_halving(100, measure, lambda: len(runs) < 14)
    assert found == pytest.approx(harms)


@pytest.fixture
def built(calibrated, cli, show, tmp_path):
    """The type of each layer that multiplies, with those of the model's own nodes that it holds."""
    pytest.importorskip("tensorrt_rtx_bindings")

    def build(model, kind):
        chosen = calibrated(model, kind, by_channel=True)
        onnx.save(quantized(model, chosen, is_narrow=True), tmp_path / "net.onnx")
        cli("run", tmp_path / "net.onnx", "--build-only", "-o", tmp_path / "out")
        own = {node.name for node in model.graph.node}
        return [
            (layer["precision"], [name for name in layer["sources"] if name in own])
            for layer in show(tmp_path / "out")["layers"]
            if layer["type"] in ("Convolution", "MatMul", "Attention")
        ]

    return build


def test_real_tensorrt_runs_each_convolution_in_int8(built):
    assert built(residual_net(), "int8") == [
        ("int8", [one]) for one in ("/stem", "/conv1", "/conv2", "/last")
    ]


def test_real_tensorrt_keeps_attention_and_its_projections_fused(built):
    assert built(encoder(), "int8") == [
        ("int8", ["/q", "/k", "/v"]),
        ("fp16", ["/scores", "/Softmax_5", "/mix"]),
        ("int8", ["/out"]),
        ("fp16", ["/head"]),
    ]
