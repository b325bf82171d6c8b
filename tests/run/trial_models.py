"""Small ONNX models for the rewrites, `accuracy` and `tune`."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Net:
    """Each call adds a node, and gives its output's name."""

    def __init__(self, shape=(1, 3, 8, 8), opset=17, seed=0):
        self.shape, self.opset, self.random = shape, opset, np.random.default_rng(seed)
        self.nodes, self.weights = [], []

    def constant(self, values, dtype=np.float32):
        name = f"c{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def __call__(self, operator, *inputs, name=None, **attributes):
        name = name or f"/{operator}_{len(self.nodes)}"
        names = [one if isinstance(one, str) else self.constant(one) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [name + "_output"], name, **attributes))
        return name + "_output"

    def conv(self, x, before, after, gain=1, size=3, group=1, name=None):
        spread = gain / np.sqrt(before // group * size * size)
        weights = self.random.normal(0, spread, (after, before // group, size, size))
        bias = self.random.normal(0, 0.1, after)
        return self("Conv", x, weights, bias, name=name, pads=[size // 2] * 4, group=group)

    def model(self, *outputs):
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        start = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)
        graph = helper.make_graph(self.nodes, "net", [start], ends, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=8)
        model = onnx.shape_inference.infer_shapes(model)
        del model.graph.value_info[:]
        return model


def plain(channels=8, shape=(1, 3, 8, 8)):
    net = Net(shape)
    return net.model(net.conv(net("Relu", net.conv("x", 3, channels)), channels, 8))


def unet(c=6):
    net = Net((1, 3, 16, 16))
    a = net("LeakyRelu", net.conv("x", 3, c))
    b = net("Relu", net.conv(net("MaxPool", a, kernel_shape=[2, 2], strides=[2, 2]), c, 2 * c))
    weights = net.random.normal(0, 0.3, (2 * c, c, 2, 2))
    up = net("ConvTranspose", b, weights, net.random.normal(0, 0.1, c), strides=[2, 2])
    return net.model(net.conv(net("Relu", net.conv(net("Concat", up, a, axis=1), 2 * c, c)), c, 3, size=1))


def overflow():
    """The output of `loud` passes FP16's largest number."""
    net = Net()
    x = net(
        "Relu", net.conv(net("Relu", net.conv("x", 3, 8, name="/stem/Conv")), 8, 8, 1000, name="/gain/Conv")
    )
    x = net.conv(x, 8, 8, 1000, name="/loud/Conv")
    x = net("Div", x, net("Add", net("Abs", x, name="/Abs"), 1e5, name="/Add"), name="/Div")
    return net.model(net.conv(x, 8, 8, name="/head/Conv"))


def underflow():
    net = Net()
    x = net("Mul", net("Mul", net.conv("x", 3, 8), 1e-4), 1e-4, name="/quiet/Mul")
    return net.model(net("Mul", net("Mul", x, 1e4), 1e4))


def cancellation():
    """All its values are in range, and FP16 has no digits left for x beside 3,000."""
    net = Net()
    x = net("Add", net("Relu", net.conv("x", 3, 8)), 3000, name="/offset/Add")
    return net.model(net.conv(net("Sub", x, 3000, name="/centre/Sub"), 8, 8))


def split_norm(net, x, width, affine=True):
    centred = net("Sub", x, net("ReduceMean", x, axes=[-1], name=f"/norm{len(net.nodes)}/ReduceMean"))
    variance = net("ReduceMean", net("Pow", centred, 2), axes=[-1])
    y = net("Div", centred, net("Sqrt", net("Add", variance, 1e-5)))
    return (
        net("Add", net("Mul", y, net.random.normal(1, 0.2, width)), net.random.normal(0, 1, width))
        if affine
        else y
    )


def rounded(document):
    """A number that was saved and read again may differ in its last bit."""
    return json.loads(json.dumps(document), parse_float=lambda text: float(f"{float(text):.9g}"))


def attention(net, x, by="Split", with_bias=True):
    """Two heads over 16 channels, with the merged projection that timm exports."""

    def integers(values):
        return net.constant(values, np.int64)

    merged = net("MatMul", x, net.random.normal(0, 0.25, (16, 48)), name="/qkv/MatMul")
    if with_bias:
        merged = net("Add", net.random.normal(size=48), merged)
    shape = net("Concat", net("Gather", net("Shape", x), integers([0, 1])), integers([3, 2, 8]), axis=0)
    parts = net("Transpose", net("Reshape", merged, shape), perm=[2, 0, 3, 1, 4], name="/qkv/Transpose")
    if by == "Split":
        net.nodes.append(helper.make_node("Split", [parts], ["q", "k", "v"], "/qkv/Split"))
        query, key, value = (net("Squeeze", one, integers([0])) for one in "qkv")
    elif by == "Slice":  # as the dynamo exporter has it
        slices = [net("Slice", parts, *(integers([one]) for one in (at, at + 1, 0))) for at in range(3)]
        query, key, value = (net("Squeeze", one, integers([0])) for one in slices)
    else:
        query, key, value = (net("Gather", parts, integers(index)) for index in (0, 1, -1))
    scores = net("Softmax", net("MatMul", query, net("Transpose", key, perm=[0, 1, 3, 2])), axis=-1)
    heads = net("Transpose", net("MatMul", scores, value), perm=[0, 2, 1, 3])
    return net("Reshape", heads, integers([0, 0, 16]))


def block(net, x):
    x = net("Add", x, attention(net, x))
    hidden = net("Relu", net("MatMul", split_norm(net, x, 16), net.random.normal(0, 0.25, (16, 32))))
    return net("Add", x, net("MatMul", hidden, net.random.normal(0, 0.25, (32, 16))))


def classifier():
    net = Net((3, 5, 16))
    return net.model(net("Gather", block(net, "x"), net.constant(0, np.int64), axis=1))


def freed_by_hand():
    """It was exported for a batch of 1. Then only its input and its output were given a free one."""
    net = Net((1, 3, 8, 8))
    y = net("Relu", net.conv("x", 3, 8))
    sizes = [net("Gather", net("Shape", y), net.constant([axis], np.int64)) for axis in (0, 1)]
    flat = net("Reshape", y, net("Concat", *sizes, net.constant([-1], np.int64), axis=0))
    model = onnx.shape_inference.infer_shapes(net.model(net("Relu", flat)), data_prop=True)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    model.graph.output[0].CopyFrom(
        helper.make_tensor_value_info(model.graph.output[0].name, TensorProto.FLOAT, ["batch", 8, 64])
    )
    return model


def for_pixels():
    """It is sound for values from -1 to 1, and overflows in FP16 for those from 0 to 255."""
    net = Net()
    x = net.conv(net("Relu", net.conv("x", 3, 8, 30)), 8, 8, 100, name="/loud/Conv")
    return net.model(net.conv(net("Div", x, net("Add", net("Abs", x), 1e3)), 8, 8))
