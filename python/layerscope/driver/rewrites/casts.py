"""Precision as the model's own types, which is the only kind that a strongly typed build knows."""

from typing import Dict, List, Tuple

import numpy
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .graph import Graph, bodies, graphs_in, label, operator_of, opset, schema_of

_TYPES = {"fp16": TensorProto.FLOAT16, "bf16": TensorProto.BFLOAT16}
_LARGEST_FP16 = 65504
_TYPE_ATTRIBUTES = {
    *("to", "dtype", "output_dtype", "output_datatype"),
    *("precision", "softmax_precision", "stash_type"),
}
# Their floats are scales, counts or bits, or are given a type by something other than their inputs.
_LEFT_WIDE = {
    "BitCast",
    "QuantizeLinear",
    "DequantizeLinear",
    "Range",
    "OneHot",
    "RandomNormalLike",
    "RandomUniformLike",
}


def _cast(source: str, target: str, kind: int) -> NodeProto:
    return helper.make_node("Cast", [source], [target], name=target + "_cast", to=kind)


def _narrowable(graph: Graph, node: NodeProto) -> Tuple[List[int], List[int]]:
    """The FP32 inputs that the operator's schema lets be narrower, and the outputs that follow them."""
    name = operator_of(node)
    schema = schema_of(name, opset(graph.model))
    if schema is None or name in _LEFT_WIDE or bodies(node):
        return [], []
    free = {
        one.type_param_str for one in schema.type_constraints if "tensor(float16)" in one.allowed_type_strs
    }
    inputs = [schema.inputs[min(at, len(schema.inputs) - 1)].type_str for at in range(len(node.input))]
    outputs = [schema.outputs[min(at, len(schema.outputs) - 1)].type_str for at in range(len(node.output))]
    given = [(tensor, kind) for tensor, kind in zip(node.input, inputs) if tensor]
    chosen = {kind for tensor, kind in given if kind in free and graph.type_of(tensor) == TensorProto.FLOAT}
    if name == "Resize":  # its region stays as exact as its scales
        chosen &= {inputs[0]}
    return (
        [at for at, kind in enumerate(inputs) if kind in chosen and node.input[at]],
        [at for at, kind in enumerate(outputs) if kind in chosen and node.output[at]],
    )


def narrow(model: onnx.ModelProto, precision: str, keep: List[str]) -> List[str]:
    """Every node but those in `keep` computes in `precision`. Inputs and outputs keep their types."""
    graph, kind, kept = Graph(model), _TYPES[precision], set(keep)
    data = graph.data()  # arithmetic on shapes must stay exact
    if precision == "bf16":  # TensorRT-RTX 1.7 fails to build one in BF16
        kept |= {label(node) for node in graph.nodes if operator_of(node) == "ConvTranspose"}
    twins: Dict[str, str] = {}
    nodes: List[NodeProto] = []

    def twin_of(name: str) -> str:
        if name not in twins:
            twins[name] = graph.new_name(f"{name}_{precision}")
            values = graph.constant(name) if precision == "fp16" else None
            if values is None:
                nodes.append(_cast(name, twins[name], kind))
            else:  # masks hold FP32's lowest number, which must not become an infinity
                limited = numpy.where(numpy.isinf(values), values, values.clip(-_LARGEST_FP16, _LARGEST_FP16))
                graph.store(twins[name], limited.astype(numpy.float16))
        return twins[name]

    changed = []
    for node in graph.nodes:
        is_wanted = label(node) not in kept and data.intersection(node.input)
        inputs, outputs = _narrowable(graph, node) if is_wanted else ([], [])
        if inputs:
            node.name = label(node)  # a nameless node would take its new output's name
            changed.append(node.name)
        for at in inputs:
            node.input[at] = twin_of(node.input[at])
        nodes.append(node)
        for at in outputs:
            name = node.output[at]
            node.output[at] = twins[name] = graph.new_name(f"{name}_{precision}")
            nodes.append(_cast(twins[name], name, TensorProto.FLOAT))
    graph.finish(nodes)
    return changed


def narrow_io(model: onnx.ModelProto) -> List[str]:
    """The FP32 inputs and outputs become FP16, under the same names."""
    graph = Graph(model)
    inputs = {one.name for one in graph.inputs}
    inner: Dict[str, str] = {}
    first, last = [], []
    for end in (*graph.inputs, *model.graph.output):
        name = end.name
        # An input that is also an output, or that a loop's body reads, is known there by its name.
        is_shared = name in graph.fixed if name in inputs else name not in graph.producer
        if graph.type_of(name) != TensorProto.FLOAT or is_shared or name in graph.inside:
            continue
        inner[name] = graph.new_name(name + "_fp32")
        end.type.tensor_type.elem_type = TensorProto.FLOAT16
        if name in inputs:
            first.append(_cast(name, inner[name], TensorProto.FLOAT))
        else:
            last.append(_cast(inner[name], name, TensorProto.FLOAT16))
    for node in graph.nodes:
        if inner.keys() & set(node.output):
            node.name = label(node)
        for names in (node.input, node.output):
            names[:] = [inner.get(name, name) for name in names]
    graph.finish([*first, *graph.nodes, *last])
    return [label(node) for node in (*first, *last)]


def widen(model: onnx.ModelProto) -> List[str]:
    """All that is FP16 or BF16 becomes FP32, for a reference. Gives the tensors and nodes that were."""
    changed = []
    for graph in graphs_in(model.graph):
        changed += [tensor.name for tensor in graph.initializer if _widen_tensor(tensor)]
        for value in (*graph.input, *graph.value_info, *graph.output):
            if value.type.tensor_type.elem_type in _TYPES.values():
                value.type.tensor_type.elem_type = TensorProto.FLOAT
                changed.append(value.name)
        for node in graph.node:
            changed += [label(node) for one in node.attribute if _widen_attribute(one)]
    return changed


def _widen_attribute(attribute: onnx.AttributeProto) -> bool:
    if attribute.name in _TYPE_ATTRIBUTES and attribute.i in _TYPES.values():
        attribute.i = TensorProto.FLOAT
        return True
    return attribute.HasField("t") and _widen_tensor(attribute.t)


def _widen_tensor(tensor: TensorProto) -> bool:
    if tensor.data_type not in _TYPES.values():
        return False
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(numpy.float32), tensor.name))
    return True
