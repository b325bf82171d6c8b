"""Reads and writes ONNX files, whatever their size and wherever their weights are."""

import os
from typing import Iterator

import onnx
from onnx import TensorProto, external_data_helper

from ..errors import RefusedError
from .graph import absent_tensor, graphs_in, is_large, operator_of

_LARGEST_PROTOBUF = (2 << 30) - (64 << 20)  # with room for the graph beside the weights


def _tensors(model: onnx.ModelProto) -> Iterator[TensorProto]:
    for graph in graphs_in(model.graph):
        yield from graph.initializer
        yield from (one.t for node in graph.node for one in node.attribute if one.HasField("t"))


def _inline(model: onnx.ModelProto) -> onnx.ModelProto:
    try:
        from onnx import inliner
    except ImportError as error:
        raise RefusedError("the model has local functions, which need onnx 1.15 or later") from error
    try:
        return inliner.inline_local_functions(model, convert_version=True)
    except RuntimeError as error:
        raise RefusedError(f"onnx cannot inline the model's local functions: {error}") from error


def _hoist_large_constants(graph: onnx.GraphProto) -> None:
    """As initializers they can be left out of the copies that must stay under protobuf's 2 GB."""
    outputs = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        if (
            operator_of(node) == "Constant"
            and is_large(node.attribute[0].t)
            and node.output[0] not in outputs
        ):
            node.attribute[0].t.name = node.output[0]
            graph.initializer.append(node.attribute[0].t)
            del graph.node[index]


def _weights_file(model_path: str, tensor: TensorProto) -> str:
    location = os.path.normpath(external_data_helper.ExternalDataInfo(tensor).location)
    if os.path.isabs(location) or location.split(os.sep)[0] == os.pardir:
        raise RefusedError(f"{model_path} has weights outside its own folder, in {location}")
    return os.path.join(os.path.dirname(model_path), location)


def _read_weights(path: str, tensor: TensorProto) -> None:
    """As TensorRT does. onnx's own reader refuses links, of which Hugging Face's cache is made."""
    place = external_data_helper.ExternalDataInfo(tensor)
    with open(path, "rb") as file:
        file.seek(place.offset or 0)
        tensor.raw_data = content = file.read(place.length or -1)
    if len(content) < (place.length or 0):
        raise RefusedError(f"{path} is cut short: it ends inside the weights '{tensor.name}'")
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


def read_model(path: str) -> onnx.ModelProto:
    """As the file has it, whatever its ending. External weights stay where they are."""
    return onnx.load(path, format="protobuf", load_external_data=False)


def load_model(path: str, with_weights: bool = True) -> onnx.ModelProto:
    """Local functions are inlined, so that their nodes are like any other.

    Without weights, large tensors and those whose file is absent stay external, and read as zeros.
    """
    model = read_model(path)
    model = _inline(model) if model.functions else model
    _hoist_large_constants(model.graph)
    model.ir_version = max(model.ir_version, 4)  # before it, every initializer had to be an input too
    for tensor in _tensors(model):
        if not with_weights and is_large(tensor):
            tensor.CopyFrom(absent_tensor(tensor.name, tensor.dims, tensor.data_type))
        elif tensor.data_location == TensorProto.EXTERNAL:
            file = _weights_file(path, tensor)
            if with_weights or os.path.exists(file):
                _read_weights(file, tensor)
    return model


def has_functions(path: str) -> bool:
    return bool(read_model(path).functions)


def save_model(model: onnx.ModelProto, path: str, apart: bool = False) -> None:
    """If protobuf cannot hold the weights, or with `apart`, they go into PATH.data and out of `model`."""
    large = [tensor for tensor in _tensors(model) if is_large(tensor) and tensor.HasField("raw_data")]
    others = sum(tensor.ByteSize() for tensor in _tensors(model) if not tensor.HasField("raw_data"))
    if apart or others + sum(len(tensor.raw_data) for tensor in large) > _LARGEST_PROTOBUF:
        with open(path + ".data", "wb") as file:
            for tensor in large:
                offset, length = file.tell(), file.write(tensor.raw_data)
                external_data_helper.set_external_data(tensor, os.path.basename(file.name), offset, length)
                tensor.ClearField("raw_data")
    with open(path, "wb") as file:
        file.write(model.SerializeToString())
