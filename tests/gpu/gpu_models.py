"""Small ONNX models, with nodes named as PyTorch's exporter names them, and weights for real exports."""

import gzip

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SMALL_NODES = ["/stem/Conv", "/stem/Relu", "/pool/MaxPool", "/head/Conv"]


def weights(name, *shape):
    return numpy_helper.from_array(np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32), name)


def save(path, nodes, shape, stored, output_type=TensorProto.FLOAT, domains=()):
    given = helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)
    taken = helper.make_tensor_value_info("output", output_type, None)
    opsets = [helper.make_opsetid("", 13), *(helper.make_opsetid(domain, 1) for domain in domains)]
    graph = helper.make_graph(nodes, "net", [given], [taken], stored)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path)
    return path


def with_weights(bare, path):
    """A real export whose weights were removed, with random ones."""
    model = onnx.load_from_string(gzip.decompress(bare.read_bytes()))
    random = np.random.default_rng(0)
    constants = [attribute.t for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *constants]:
        if tensor.data_location != TensorProto.EXTERNAL:
            continue
        values = 0.02 * random.standard_normal(tuple(tensor.dims), np.float32)
        values = abs(values) + 1e-3 if "scale" in tensor.name else values
        dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
        tensor.CopyFrom(numpy_helper.from_array(values.astype(dtype), tensor.name))
    onnx.save(model, path)
    return path


def small_network(path):
    nodes = [
        helper.make_node("Conv", ["input", "stem.weight"], ["a"], SMALL_NODES[0], pads=[1] * 4),
        helper.make_node("Relu", ["a"], ["b"], SMALL_NODES[1]),
        helper.make_node("MaxPool", ["b"], ["c"], SMALL_NODES[2], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Conv", ["c", "head.weight"], ["output"], SMALL_NODES[3], pads=[1] * 4),
    ]
    return save(
        path,
        nodes,
        [8, 32, 256, 256],
        [weights("stem.weight", 64, 32, 3, 3), weights("head.weight", 8, 64, 3, 3)],
    )


def _chain(channels, names, gains):
    nodes, stored, tensor = [], [], "input"
    for before, after, name, gain in zip(channels, channels[1:], names, gains):
        values = np.random.default_rng(0).normal(0, gain / (3 * before**0.5), (after, before, 3, 3))
        stored.append(numpy_helper.from_array(values.astype(np.float32), f"{name}.weight"))
        nodes.append(
            helper.make_node("Conv", [tensor, f"{name}.weight"], [name], f"/{name}/Conv", pads=[1] * 4)
        )
        tensor = f"{name}.relu"
        nodes.append(helper.make_node("Relu", [name], [tensor], f"/{name}/Relu"))
    return nodes, stored


def unaligned(path):
    nodes, stored = _chain([3, 30, 30, 3], ["stem", "body", "head"], [1, 1, 1])
    nodes[-1].output[0] = "output"
    return save(path, nodes, [4, 3, 256, 256], stored)


def overflow(path):
    """The output of `loud` passes FP16's largest number, and is then divided by itself."""
    nodes, stored = _chain([3, 32, 32], ["stem", "loud"], [1000, 1000])
    stored.append(numpy_helper.from_array(np.float32(1e5), "offset"))
    nodes += [
        helper.make_node("Add", ["loud.relu", "offset"], ["sum"], "/Add"),
        helper.make_node("Div", ["loud.relu", "sum"], ["output"], "/Div"),
    ]
    return save(path, nodes, [4, 3, 128, 128], stored)


def free_batch(path):
    nodes, stored = _chain([32, 32], ["only"], [1])
    nodes[-1].output[0] = "output"
    return save(path, nodes, ["batch", 32, 64, 64], stored)


def pooling(path, shape):
    return save(
        path,
        [helper.make_node("MaxPool", ["input"], ["output"], "/pool/MaxPool", kernel_shape=[2, 2])],
        shape,
        [],
    )


def nonzero(path):
    limit = numpy_helper.from_array(np.float32(0.5), "limit")
    nodes = [
        helper.make_node("Greater", ["input", "limit"], ["mask"], "/Greater"),
        helper.make_node("NonZero", ["mask"], ["output"], "/NonZero"),
    ]
    return save(path, nodes, [1, 8, 64, 64], [limit], TensorProto.INT64)


def with_plugin(path):
    nodes = [
        helper.make_node("MaxPool", ["input"], ["a"], "/pool/MaxPool", kernel_shape=[2, 2]),
        helper.make_node("CopyPlugin", ["a"], ["output"], "/copy/CopyPlugin", domain="test"),
    ]
    return save(path, nodes, [1, 8, 512, 512], [], domains=["test"])


def decoder(path, blocks=4, heads=8, width=512, words=4096):
    """A language model with a KV cache, whose inputs are named as Optimum names them."""
    random, nodes, weights = np.random.default_rng(0), [], []

    def constant(values, kind="i8"):
        weights.append(numpy_helper.from_array(np.asarray(values, kind), f"w{len(weights)}"))
        return weights[-1].name

    def add(scope, operator, *inputs, result=None, **attributes):
        name = f"/{scope}/{operator}_{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [result or name], name, **attributes))
        return result or name

    def table(*sizes):
        return constant(random.normal(0, sizes[0] ** -0.5, sizes), "f4")

    def norm(scope, x):
        return add(scope, "LayerNormalization", x, constant(np.ones(width), "f4"))

    def by_head(scope, x):
        parts = add(
            scope, "Reshape", add(scope, "MatMul", x, table(width, width)), constant([0, 0, heads, -1])
        )
        return add(scope, "Transpose", parts, perm=[0, 2, 1, 3])

    def value(name, *sizes, kind=TensorProto.FLOAT):
        return helper.make_tensor_value_info(name, kind, sizes)

    sizes = {"input_ids": "tokens", "attention_mask": "all", "position_ids": "tokens"}
    inputs = [value(name, 1, size, kind=TensorProto.INT32) for name, size in sizes.items()]
    outputs = [value("logits", 1, "tokens", words)]
    parts = [add("embed", "Gather", table(words, width), name) for name in ("input_ids", "position_ids")]
    x = add("embed", "Add", *parts)
    hidden = add(
        "mask", "Sub", add("mask", "Cast", "attention_mask", to=TensorProto.FLOAT), constant(1, "f4")
    )
    bias = add("mask", "Mul", hidden, constant(1000, "f4"))
    for block in range(blocks):
        scope, cache = f"layers.{block}/attn", {}
        normed = norm(scope, x)
        for kind in ("key", "value"):
            inputs.append(value(f"past_key_values.{block}.{kind}", 1, heads, "past", width // heads))
            outputs.append(value(f"present.{block}.{kind}", 1, heads, "all", width // heads))
            cache[kind] = add(
                scope, "Concat", inputs[-1].name, by_head(scope, normed), result=outputs[-1].name, axis=2
            )
        keys = add(scope, "Transpose", cache["key"], perm=[0, 1, 3, 2])
        scores = add(
            scope, "Softmax", add(scope, "Add", add(scope, "MatMul", by_head(scope, normed), keys), bias)
        )
        mixed = add(scope, "Transpose", add(scope, "MatMul", scores, cache["value"]), perm=[0, 2, 1, 3])
        joined = add(scope, "Reshape", mixed, constant([0, 0, width]))
        x = add(scope, "Add", x, add(scope, "MatMul", joined, table(width, width)))
        scope = f"layers.{block}/mlp"
        wide = add(scope, "Relu", add(scope, "MatMul", norm(scope, x), table(width, 4 * width)))
        x = add(scope, "Add", x, add(scope, "MatMul", wide, table(4 * width, width)))
    add("head", "MatMul", norm("head", x), table(width, words), result="logits")
    graph = helper.make_graph(nodes, "decoder", inputs, outputs, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path
