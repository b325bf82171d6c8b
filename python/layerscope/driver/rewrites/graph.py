"""A model's top-level graph, indexed for rewriting."""

import collections
import functools
import operator
from typing import Any, Dict, Iterable, Iterator, List, Optional, Set

import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

Array = Any  # NumPy's own annotations need a newer Python than the driver's

_SMALL_ELEMENTS = 1024  # shape inference reads only constants such as shapes, axes and scales
_PLAIN_CONSTANTS = {
    "value_float": TensorProto.FLOAT,
    "value_floats": TensorProto.FLOAT,
    "value_int": TensorProto.INT64,
    "value_ints": TensorProto.INT64,
}


def label(node: NodeProto) -> str:
    """TensorRT's name for a node."""
    return str(node.name or "node_of_" + node.output[0])


def operator_of(node: NodeProto) -> str:
    """Empty for a plugin or a local function."""
    return str(node.op_type) if node.domain in ("", "ai.onnx") else ""


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    return next((helper.get_attribute_value(one) for one in node.attribute if one.name == name), default)


def from_last(axis: int, rank: int) -> int:
    return axis - rank if axis >= 0 else axis


def opset(model: onnx.ModelProto) -> int:
    return int(next((one.version for one in model.opset_import if one.domain in ("", "ai.onnx")), 1))


def bodies(node: NodeProto) -> List[onnx.GraphProto]:
    return [one.g for one in node.attribute if one.HasField("g")]


def read_inside(node: NodeProto) -> Iterator[str]:
    for body in bodies(node):
        yield from (output.name for output in body.output)
        for inner in body.node:
            yield from inner.input
            yield from read_inside(inner)


def _value_of(node: NodeProto) -> Optional[TensorProto]:
    name, value = node.attribute[0].name, helper.get_attribute_value(node.attribute[0])
    if name in _PLAIN_CONSTANTS:
        dims = [len(value)] if isinstance(value, list) else []
        return helper.make_tensor("", _PLAIN_CONSTANTS[name], dims, value if dims else [value])
    return value if name == "value" else None


class Graph:
    """The index is of the model as it was. `finish` writes `nodes` back."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self.nodes: List[NodeProto] = list(model.graph.node)
        self.producer: Dict[str, NodeProto] = {name: node for node in self.nodes for name in node.output}
        self.readers: Dict[str, List[NodeProto]] = collections.defaultdict(list)
        self.inside: Set[str] = {name for node in self.nodes for name in read_inside(node)}
        # What the caller or a loop's body sees, and so must keep its name, type and shape.
        self.fixed = self.inside | {output.name for output in model.graph.output}
        self._stored: Dict[str, TensorProto] = {tensor.name: tensor for tensor in model.graph.initializer}
        for node in self.nodes:
            for name in dict.fromkeys(node.input):
                self.readers[name].append(node)
            if operator_of(node) == "Constant":
                value = _value_of(node)
            else:  # exporters share equal weights through Identity
                value = self._stored.get(node.input[0]) if operator_of(node) == "Identity" else None
            if value is not None:
                self._stored[node.output[0]] = value
        self.inputs = [one for one in model.graph.input if one.name not in self._stored]
        self._types = self._infer()
        self._names = {*self.producer, *self.readers, *self._stored, *self.fixed}

    def is_constant(self, name: str) -> bool:
        return name in self._stored

    def constant(self, name: str) -> Optional[Array]:
        return numpy_helper.to_array(self._stored[name]) if name in self._stored else None

    def type_of(self, name: str) -> int:
        """0 if unknown."""
        if name in self._stored:
            return int(self._stored[name].data_type)
        return int(self._types[name].elem_type) if name in self._types else 0

    def shape_of(self, name: str) -> Optional[List[int]]:
        """Negative where a size is free or unknown."""
        if name in self._stored:
            return list(self._stored[name].dims)
        if name not in self._types or not self._types[name].HasField("shape"):
            return None
        return [size.dim_value if size.HasField("dim_value") else -1 for size in self._types[name].shape.dim]

    def axes_of(self, node: NodeProto) -> List[int]:
        """From the attribute, or the input that later opsets have. Empty if not given, or not constant."""
        axes = self.constant(node.input[1]) if len(node.input) > 1 else attribute(node, "axes")
        return [] if axes is None else [int(axis) for axis in axes]

    def data(self) -> Set[str]:
        """The tensors that depend on the inputs' values, and not only on their shapes."""
        data = {one.name for one in self.inputs}
        for node in self.nodes:
            if operator_of(node) not in ("Shape", "Size") and (bodies(node) or data.intersection(node.input)):
                data.update(filter(None, node.output))
        return data

    def sole_reader(self, name: str, operators: str) -> Optional[NodeProto]:
        readers = self.readers[name]
        is_sole = len(readers) == 1 and name not in self.fixed
        return readers[0] if is_sole and operator_of(readers[0]) in operators.split() else None

    def new_name(self, wanted: str) -> str:
        while wanted in self._names:
            wanted += "_"
        self._names.add(wanted)
        return wanted

    def store(self, name: str, values: Array) -> str:
        self._stored[name] = numpy_helper.from_array(values, name)
        self.model.graph.initializer.append(self._stored[name])
        return name

    def new_constant(self, origin: NodeProto, values: Array) -> str:
        return self.store(self.new_name(label(origin) + "_constant"), values)

    def new_node(self, op_type: str, origin: NodeProto, *inputs: str, **attributes: Any) -> NodeProto:
        """Named after `origin`, so that its time stays under that module. `finish` must be given it."""
        name = self.new_name(f"{label(origin)}_{op_type}")
        return helper.make_node(op_type, inputs, [name], name, **attributes)

    def finish(self, nodes: Optional[Iterable[NodeProto]] = None) -> None:
        """Drops what no output needs, and the recorded shapes, which may no longer hold."""
        graph = self.model.graph
        needed = {output.name for output in graph.output}
        kept = []
        for node in reversed(list(self.nodes if nodes is None else nodes)):
            if needed.intersection(node.output):
                needed.update(filter(None, node.input), read_inside(node))
                kept.append(NodeProto.FromString(node.SerializeToString()))
        del graph.node[:]
        graph.node.extend(reversed(kept))
        for field, keeps in ((graph.initializer, needed), (graph.input, {one.name for one in self.inputs})):
            for index in reversed(range(len(field))):
                if field[index].name not in keeps:
                    del field[index]
        del graph.value_info[:]
        # Before version 4, every initializer had to be an input too.
        self.model.ir_version = max(self.model.ir_version, 4)

    def _infer(self) -> Dict[str, Any]:
        """On a copy with no weights, as protobuf cannot pass on more than 2 GB."""
        graph = self.model.graph
        inputs, small = list(self.inputs), []
        for tensor in graph.initializer:
            if functools.reduce(operator.mul, tensor.dims, 1) <= _SMALL_ELEMENTS:
                small.append(tensor)
            else:
                inputs.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        bare = helper.make_model(
            helper.make_graph(graph.node, "bare", inputs, graph.output, small, value_info=graph.value_info),
            opset_imports=self.model.opset_import,
            ir_version=max(self.model.ir_version, 4),
        )
        bare.functions.extend(self.model.functions)
        for one in bare.opset_import:
            # Reshape's inference follows a computed shape only from opset 14, which reads 13's nodes alike.
            if not one.domain and one.version == 13:
                one.version = 14
        known = onnx.shape_inference.infer_shapes(bare, data_prop=True).graph
        return {one.name: one.type.tensor_type for one in (*known.input, *known.value_info, *known.output)}
