"""Small ONNX models, with nodes named as PyTorch's exporter names them."""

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
