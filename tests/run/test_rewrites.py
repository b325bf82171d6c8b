"""ONNX Runtime shows that each rewrite keeps the model's function, and real TensorRT-RTX that it builds."""

import numpy as np
import onnx
import onnxruntime
import pytest
import trial_models as models
from gpu_models import with_weights
from layerscope.driver.rewrites import KINDS, Rewrite
from trial_models import Net


def rewritten(model, name, value="", keep=()):
    copy = onnx.load_from_string(model.SerializeToString())
    count = len(KINDS[name].apply(copy, Rewrite(name, value, tuple(keep))))
    onnx.checker.check_model(onnx.shape_inference.infer_shapes(copy, strict_mode=True))
    return copy, count


def outputs(model, batch=1):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (x,) = session.get_inputs()
    values = np.random.default_rng(1).normal(
        size=[size if isinstance(size, int) else batch for size in x.shape]
    )
    return session.run(None, {x.name: values.astype("f2" if "16" in x.type else "f4")})


def assert_same(before, after, tolerance=1e-4, batch=1):
    for one, other in zip(outputs(before, batch), outputs(after, batch), strict=True):
        assert one.shape == other.shape
        np.testing.assert_allclose(other, one, atol=tolerance * np.abs(one).max())


def operators(model):
    return [node.op_type for node in model.graph.node]


def filter_counts(model):
    shapes = {tensor.name: list(tensor.dims) for tensor in model.graph.initializer}
    return [shapes[node.input[1]][:2] for node in model.graph.node if node.op_type.startswith("Conv")]


def test_a_unet_is_padded_through_its_pooling_and_its_concatenation():
    padded, count = rewritten(models.unet(), "pad-channels", "8")
    assert filter_counts(padded) == [[8, 3], [16, 8], [16, 8], [8, 16], [3, 8]]
    assert count == 5
    assert_same(models.unet(), padded)
    assert rewritten(padded, "pad-channels", "8")[1] == 0


def test_padding_passes_by_arithmetic_on_shapes():
    net = Net(("batch", 3, 6, 6))
    y = net.conv(net("Relu", net.conv("x", 3, 6)), 6, 4)
    zero, one = (net.constant(value, np.int64) for value in (0, 1))
    rows = net("Mul", net("Gather", net("Shape", "x"), zero), net.constant(4, np.int64))
    rows = net("Unsqueeze", net("Mul", rows, one), net.constant([0], np.int64))
    sizes = net("Pad", rows, net.constant([0, 1], np.int64), net.constant(-1, np.int64))
    model = net.model(net("Relu", net("Reshape", y, sizes)))
    model.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info(model.graph.output[0].name, 1, ["n", 36])
    )
    padded, _ = rewritten(model, "pad-channels", "8")
    assert filter_counts(padded) == [[8, 3], [4, 8]]
    assert_same(model, padded, batch=2)


def random_network(seed):
    net = Net(("batch", 3, 6, 6), seed=seed)
    pick = net.random
    made = [("x", 3)]
    for _ in range(14):
        x, c = made[-1] if pick.random() < 0.6 else made[pick.integers(len(made))]
        other, width = made[pick.integers(len(made))]
        new = int(pick.integers(2, 14))
        each = pick.uniform(0.5, 2, (4, c))
        steps = [
            *[lambda x=x, c=c, new=new: (net.conv(x, c, new), new)] * 8,
            lambda x=x, c=c: (net.conv(x, c, c, group=c), c),
            lambda x=x, c=c: (net("Sigmoid", x), c),
            lambda x=x, c=c: (net("Softmax", x, axis=1), c),
            lambda x=x, c=c, each=each: (net("BatchNormalization", x, *each), c),
            lambda x=x, c=c, each=each: (net("InstanceNormalization", x, *each[:2]), c),
            lambda x=x, c=c, each=each: (net("PRelu", x, each[0].reshape(c, 1, 1)), c),
            lambda x=x, c=c, each=each: (net("Div", x, each[0].reshape(1, c, 1, 1)), c),
            lambda x=x, c=c: (net("Div", x, net("Add", net("Abs", x), 1)), c),
            lambda x=x, c=c: (net("Mul", x, net("Sigmoid", net.conv(x, c, 1))), c),
            lambda x=x, c=c: (net("Mul", x, net.conv(net("GlobalAveragePool", x), c, c, size=1)), c),
            lambda x=x, c=c, o=other, w=width: (net("Add", x, o if w == c else net.conv(o, w, c)), c),
            *[lambda x=x, c=c, o=other, w=width: (net("Concat", x, o, axis=1), c + w)] * 2,
            lambda x=x, c=c: (
                net("AveragePool", net("Resize", x, "", [1, 1, 2, 2]), kernel_shape=[2, 2], strides=[2, 2]),
                c,
            ),
        ]
        made.append(steps[pick.integers(len(steps))]())
    return net.model(net.conv(*made[-1], 5), *([made[7][0]] if seed % 4 == 0 else []))


def test_padding_keeps_the_function_of_random_networks():
    padded_ones = 0
    for seed in range(120):
        model = random_network(seed)
        padded, count = rewritten(model, "pad-channels", "8")
        assert_same(model, padded, batch=2)
        padded_ones += count > 0
    assert padded_ones > 80


@pytest.mark.parametrize("opset", [13, 17])
def test_layer_norms_are_joined(opset):
    net = Net((2, 5, 16), opset)
    x = models.split_norm(net, net("Relu", models.split_norm(net, "x", 16)), 16, affine=False)
    joined, count = rewritten(net.model(x), "join-layer-norms")
    assert (count, operators(joined)) == (9 + 7, ["LayerNormalization", "Relu", "LayerNormalization"])
    assert joined.graph.node[0].name == "/norm0/LayerNormalization"
    assert_same(net.model(x), joined)


def test_only_the_layer_norm_behind_a_plugin_is_left_in_pieces():
    net = Net((2, 5, 16), 13)
    model = net.model(models.split_norm(net, net("Relu", models.split_norm(net, "x", 16)), 16))
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "MyPlugin_TRT"
    assert KINDS["join-layer-norms"].apply(model, Rewrite("join-layer-norms", ""))
    assert operators(model)[:3] == ["LayerNormalization", "MyPlugin_TRT", "ReduceMean"]


def test_a_layer_norm_behind_a_computed_reshape_is_joined():
    net = Net((2, 16, 3, 3), 13)
    first = net("Slice", net("Shape", "x"), net.constant([0], np.int64), net.constant([2], np.int64))
    flat = net("Reshape", "x", net("Concat", first, net.constant([-1], np.int64), axis=0))
    normal = models.split_norm(net, net("Transpose", flat, perm=[0, 2, 1]), 16)
    model = net.model(net("Reshape", normal, net.constant([2, 144], np.int64)))
    joined, count = rewritten(model, "join-layer-norms")
    assert count == 9
    assert_same(model, joined)


@pytest.mark.parametrize("with_bias", [True, False])
def test_a_patch_embedding_becomes_a_matrix_multiplication(with_bias):
    net = Net(("batch", 3, 32, 24))
    bias = [net.random.normal(size=10)] if with_bias else []
    model = net.model(net("Conv", "x", net.random.normal(size=(10, 3, 16, 8)), *bias, strides=[16, 8]))
    after, count = rewritten(model, "patch-matmul")
    assert (count, "Conv" in operators(after)) == (1, False)
    assert_same(model, after, batch=3)


@pytest.mark.parametrize(
    ("size", "attributes"), [(32, {"strides": [4, 4]}), (32, {"pads": [4] * 4}), (36, {}), ("free", {})]
)
def test_windows_that_do_not_tile_the_image_stay_a_convolution(size, attributes):
    net = Net((1, 3, size, size))
    patches = net("Conv", "x", net.random.normal(size=(10, 3, 8, 8)), **{"strides": [8, 8], **attributes})
    assert rewritten(net.model(patches), "patch-matmul")[1] == 0


def test_small_patches_stay_a_convolution():
    net = Net((1, 3, 32, 32))
    patches = net("Conv", "x", net.random.normal(size=(10, 3, 4, 4)), strides=[4, 4])
    assert rewritten(net.model(patches), "patch-matmul")[1] == 0


def multiplied_shapes(model):
    """Of each product with weights."""
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {
        one.name: [size.dim_value for size in one.type.tensor_type.shape.dim] for one in inferred.value_info
    }
    weights = {tensor.name for tensor in inferred.initializer}
    return [
        shapes[one.output[0]] for one in inferred.node if one.op_type == "MatMul" and one.input[1] in weights
    ]


@pytest.mark.parametrize("batch", [3, "batch"])
@pytest.mark.parametrize("by", ["Split", "Gather", "Slice"])
@pytest.mark.parametrize("with_bias", [True, False])
def test_query_key_and_value_get_a_product_each(batch, by, with_bias):
    net = Net((batch, 5, 16), 13)
    model = net.model(models.attention(net, "x", by, with_bias))
    after, count = rewritten(model, "split-qkv")
    assert (count, [shape[-1] for shape in multiplied_shapes(after)]) == (1, [16, 16, 16])
    assert_same(model, after, batch=3)
    assert rewritten(after, "split-qkv")[1] == 0


@pytest.mark.parametrize("seen", ["/qkv/MatMul_output", "/qkv/Transpose_output"])
def test_a_merged_product_that_is_also_an_output_stays(seen):
    net = Net((3, 5, 16))
    assert rewritten(net.model(models.attention(net, "x"), seen), "split-qkv")[1] == 0


def pick(net, x, *bounds):
    if len(bounds) == 1:
        return net("Gather", x, net.constant(bounds[0], np.int64), axis=1)
    return net("Slice", x, *(net.constant([one], np.int64) for one in (*bounds, 1)))


@pytest.mark.parametrize("bounds", [(0,), (-1,), ([0],), (0, 1), (-1, 2**63 - 1)])
def test_the_last_layers_run_for_the_kept_token_alone(bounds):
    net = Net((3, 5, 16), 13)
    model = net.model(pick(net, models.block(net, "x"), *bounds))
    after, count = rewritten(model, "select-early")
    assert (count, multiplied_shapes(after)) == (15, [[3, 5, 48], [3, 1, 32], [3, 1, 16]])
    assert_same(model, after)
    assert rewritten(after, "select-early")[1] == 0


@pytest.mark.parametrize("index", [0, -1])
@pytest.mark.parametrize("shape", [(4, 16), (1, 1, 16), (4, 4, 1), (16,)])
def test_operands_are_narrowed_whether_they_broadcast_or_not(index, shape):
    net = Net(("batch", "tokens", 16))
    x = net("MatMul", net("Add", "x", net.random.normal(size=shape)), net.random.normal(size=(16, 8)))
    model = net.model(pick(net, net("LayerNormalization", x, np.ones(8)), index))
    after, count = rewritten(model, "select-early")
    assert count == 4
    assert_same(model, after, batch=4)


@pytest.mark.parametrize(
    "mix",
    [
        lambda net, x: net("Softmax", x, axis=1),
        lambda net, x: net("Sub", x, net("ReduceMean", x, axes=[1])),
        lambda net, x: net("LayerNormalization", x, np.ones((5, 16)), axis=1),
        lambda net, x: net("MatMul", net.random.normal(size=(5, 5)), x),
    ],
)
def test_tokens_that_are_mixed_later_are_still_computed(mix):
    net = Net((3, 5, 16))
    model = net.model(pick(net, mix(net, net("MatMul", "x", net.random.normal(size=(16, 16)))), 0))
    assert rewritten(model, "select-early")[1] == 0


@pytest.mark.parametrize("bounds", [(2,), ([0, 1],), (0, 2), (-1, 0)])
def test_other_selections_stay_where_they_are(bounds):
    net = Net((3, 5, 16))
    assert rewritten(net.model(pick(net, models.block(net, "x"), *bounds)), "select-early")[1] == 0


def test_what_two_selections_share_is_computed_whole():
    net = Net((3, 5, 16))
    shared = net("MatMul", "x", net.random.normal(size=(16, 16)))
    ends = [pick(net, net("MatMul", shared, net.random.normal(size=(16, 8))), index) for index in (0, -1)]
    after, count = rewritten(net.model(*ends), "select-early")
    assert (count, multiplied_shapes(after)) == (4, [[3, 5, 16], [3, 1, 8], [3, 1, 8]])
    assert_same(net.model(*ends), after)


def test_a_mean_over_another_axis_is_no_layer_norm():
    net = Net((2, 16, 16))
    model = net.model(models.split_norm(net, "x", 16))
    model.graph.node[0].attribute[0].ints[:] = [1]
    assert rewritten(model, "join-layer-norms")[1] == 0


@pytest.mark.parametrize("batch", [2, "batch"])
def test_shapes_are_folded_as_far_as_they_are_fixed(batch):
    net = Net((batch, 4, 6))
    sizes = [net("Gather", net("Shape", "x"), net.constant([axis], np.int64)) for axis in range(3)]
    flat = net("Reshape", "x", net("Concat", sizes[0], net("Mul", sizes[1], sizes[2]), axis=0))
    model = net.model(net("Mul", flat, net("Sqrt", np.full(24, 4))))
    folded, _ = rewritten(model, "fold-constants")
    left = ["Shape", "Gather", "Concat"] if batch == "batch" else []
    assert operators(folded) == [*left, "Reshape", "Mul"]
    assert_same(model, folded, batch=3)


def with_a_shape(model):
    """Constants are folded only for the sake of shapes, so this reshapes the input to its own."""
    for node in model.graph.node:
        node.input[:] = ["same" if name == "x" else name for name in node.input]
    model.graph.node.insert(0, onnx.helper.make_node("Shape", ["x"], ["sizes"]))
    model.graph.node.insert(1, onnx.helper.make_node("Reshape", ["x", "sizes"], ["same"]))
    return model


def test_a_node_with_an_output_left_out_does_not_stop_the_folding():
    net = Net((1, 1, 2))
    state = net("RNN", np.ones((3, 1, 2)), np.ones((1, 2, 2)), np.ones((1, 2, 2)), hidden_size=2)
    net.nodes[-1].output.insert(0, "")
    model = net.model(net("Mul", net("Add", "x", state), net("Sqrt", [4, 9])))
    folded, _ = rewritten(with_a_shape(model), "fold-constants")
    assert operators(folded) == ["Reshape", "RNN", "Add", "Mul"]
    assert_same(model, folded)


def test_a_float_that_is_read_as_bits_is_not_narrowed():
    net = Net((2, 2), opset=26)
    bits = net("BitCast", net("Relu", "x"), to=onnx.TensorProto.INT32)
    model = net.model(net("Cast", bits, to=onnx.TensorProto.FLOAT))
    narrowed, _ = rewritten(model, "narrow", "fp16")
    assert operators(narrowed) == ["Cast", "Relu", "Cast", "BitCast", "Cast"]


def quantized_block():
    net = Net((1, 16, 8, 8))

    def rounded(x):
        scale, zero = net.constant(0.05), net.constant(0, np.int8)
        return net("DequantizeLinear", net("QuantizeLinear", x, scale, zero), scale, zero)

    weights = rounded(net.constant(net.random.normal(0, 0.1, (16, 16, 1, 1))))
    return net.model(rounded(net("Relu", net("Add", net("Conv", rounded("x"), weights), "x"))))


def test_a_residual_gets_the_scale_of_its_other_branch():
    changed, count = rewritten(quantized_block(), "quantize-residuals")
    makers = {node.output[0]: node.op_type for node in changed.graph.node}
    (add,) = [node for node in changed.graph.node if node.op_type == "Add"]
    assert (count, [makers[name] for name in add.input]) == (1, ["Conv", "DequantizeLinear"])
    assert_same(quantized_block(), changed, 0.03)
    assert rewritten(changed, "quantize-residuals")[1] == 0


def test_casts_leave_the_kept_nodes_and_the_ends_in_fp32():
    keep = ["/loud/Conv", "/Abs", "/Add", "/Div"]
    narrow, count = rewritten(models.overflow(), "narrow", "fp16", keep)
    assert (count, operators(narrow).count("Cast")) == (5, 4)
    assert_same(models.overflow(), narrow, 0.01)
    assert_same(models.overflow(), rewritten(narrow, "widen")[0], 0.01)
    assert {one.data_type for one in rewritten(narrow, "widen")[0].graph.initializer} == {
        onnx.TensorProto.FLOAT
    }


def test_fp16_ends_keep_their_names():
    changed, count = rewritten(models.plain(), "fp16-io")
    assert count == 2
    assert [one.name for one in changed.graph.output] == [one.name for one in models.plain().graph.output]
    assert outputs(changed)[0].dtype == np.float16
    assert_same(models.plain(), changed, 0.01)


def test_every_tensor_can_be_exposed():
    exposed, count = rewritten(models.plain(), "expose")
    assert (count, len(outputs(exposed))) == (2, 3)


def norm_model():
    net = Net((2, 5, 16), 13)
    return net.model(models.split_norm(net, "x", 16))


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (models.unet, "pad-channels", "8"),
        (models.unet, "narrow", "fp16"),
        (models.unet, "narrow", "bf16"),
        (models.unet, "fp16-io", ""),
        (models.overflow, "expose", ""),
        (norm_model, "join-layer-norms", ""),
        (models.classifier, "select-early", ""),
        (models.classifier, "split-qkv", ""),
        (quantized_block, "quantize-residuals", ""),
    ],
)
def test_real_tensorrt_builds_the_result(cli, tmp_path, make, name, value):
    pytest.importorskip("tensorrt_rtx_bindings")
    model = make()
    assert KINDS[name].apply(model, Rewrite(name, value))
    onnx.save(model, tmp_path / "net.onnx")
    cli("run", tmp_path / "net.onnx", "--build-only", "-o", tmp_path / "out")
    assert (tmp_path / "out" / "model.engine").stat().st_size > 1000


def test_softmax_before_opset_13_is_folded_over_all_later_axes():
    net = Net((2, 3, 4), opset=11)
    model = with_a_shape(
        net.model(net("Add", "x", net("Softmax", net.random.normal(size=(2, 3, 4)), axis=1)))
    )
    folded, _ = rewritten(model, "fold-constants")
    assert operators(folded) == ["Reshape", "Add"]
    assert_same(model, folded)


def test_a_sequence_of_constants_is_left_as_it_is():
    net = Net((2, 4))
    pieces = net("SplitToSequence", net.random.normal(size=(2, 4)), axis=0)
    joined = net("ConcatFromSequence", net("SequenceInsert", pieces, "x"), axis=0)
    model = with_a_shape(net.model(net("Reshape", joined, net.constant([4, 4], np.int64))))
    assert_same(model, rewritten(model, "fold-constants")[0])


def test_sizes_that_were_recorded_before_the_batch_was_freed_are_not_believed():
    model = models.freed_by_hand()
    assert_same(model, rewritten(model, "fold-constants")[0], batch=3)


def test_an_operator_that_is_newer_than_the_opset_is_cast_like_any_other():
    net = Net((2, 16), opset=17)
    model = net.model(net("Relu", net("LayerNormalization", "x", np.ones(16))))
    model.opset_import[0].version = 13
    assert len(KINDS["narrow"].apply(model, Rewrite("narrow", "fp16"))) == 2
    assert operators(model) == ["Cast", "LayerNormalization", "Relu", "Cast"]


def test_widening_reaches_a_dequantizer_that_names_its_type():
    net = Net((2, 4), opset=23)
    weights = net("DequantizeLinear", net.constant(np.ones((2, 4)), np.int8), 0.5, output_dtype=10)
    model = net.model(net("Add", "x", net("Cast", weights, to=1)))
    assert [one.i for node in rewritten(model, "widen")[0].graph.node for one in node.attribute] == [1, 1]


def test_a_residual_is_quantized_to_the_type_that_its_neighbour_names():
    model = quantized_block()
    model.opset_import[0].version = 21
    for node in model.graph.node:
        if node.op_type.endswith("uantizeLinear"):
            del node.input[2]
        if node.op_type == "QuantizeLinear":
            node.attribute.append(onnx.helper.make_attribute("output_dtype", onnx.TensorProto.INT8))
    assert_same(model, rewritten(model, "quantize-residuals")[0], 0.03)  # UINT8 would cut the negative half


@pytest.mark.parametrize("name", ["tensorrt/10.6/deit.onnx.gz", "transformers/vit.onnx.gz"])
def test_the_rewrites_for_a_vit_keep_the_function_of_both_exporters_models(data, tmp_path, name):
    model = onnx.load(with_weights(data / name, tmp_path / "model.onnx"))
    after = model
    for kind in ("patch-matmul", "split-qkv", "select-early"):
        after, count = rewritten(after, kind)
        assert count > 0, kind
    assert_same(model, after, 1e-3)


@pytest.mark.parametrize("batch", [3, "batch"])
def test_a_transformer_keeps_its_sequence_first_from_end_to_end(batch):
    net = Net((batch, 5, 16))
    start = net("Add", "x", net.random.normal(size=(1, 5, 16)))
    model = net.model(net("Relu", models.block(net, start)))
    result, _ = rewritten(model, "sequence-first")
    assert_same(model, result, batch=3)
    products = [node.output[0] for node in result.graph.node if node.op_type == "MatMul"]
    inferred = onnx.shape_inference.infer_shapes(result, data_prop=True).graph.value_info
    sizes = [one.type.tensor_type.shape.dim for one in inferred if one.name in products]
    assert [own[0].dim_value for own in sizes if len(own) == 3] == [5] * 3


def test_a_batch_of_one_has_no_order_to_change():
    net = Net((1, 5, 16))
    assert rewritten(net.model(models.block(net, "x")), "sequence-first")[1] == 0


@pytest.mark.parametrize("name", ["deit", "segformer", "convnext"])
def test_real_exports_keep_their_function_with_the_sequence_first(data, tmp_path, name):
    model = onnx.load(with_weights(data / "tensorrt" / "10.6" / f"{name}.onnx.gz", tmp_path / "model.onnx"))
    assert_same(model, rewritten(model, "sequence-first")[0])
