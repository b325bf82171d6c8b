"""A model's top-level graph, indexed for rewriting."""

import collections
import functools
import operator
from typing import Any, Dict, Iterable, Iterator, List, Optional, Sequence, Set, Union

import numpy
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..arrays import Array

_SMALL_ELEMENTS = 1024  # shape inference reads only constants such as shapes, axes and scales
_NEWER_DOMAIN = "layerscope.newer"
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


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """It, and the bodies of its loops and branches at any depth."""
    yield graph
    for node in graph.node:
        for body in bodies(node):
            yield from graphs_in(body)


def true_inputs(graph: onnx.GraphProto) -> List[onnx.ValueInfoProto]:
    stored = {tensor.name for tensor in graph.initializer}
    return [one for one in graph.input if one.name not in stored]


def absent_tensor(name: str, shape: Sequence[int], kind: int) -> TensorProto:
    """Stands for weights that were not loaded."""
    return TensorProto(name=name, dims=shape, data_type=kind, data_location=TensorProto.EXTERNAL)


def is_large(tensor: TensorProto) -> bool:
    return bool(functools.reduce(operator.mul, tensor.dims, 1) > _SMALL_ELEMENTS)


def forget_sizes(graph: onnx.GraphProto) -> None:
    """Of all but the inputs. A file's recorded sizes are stale once someone has freed its batch by hand."""
    for own in graphs_in(graph):
        for value in (*own.value_info, *own.output, *(own.input if own is not graph else [])):
            for size in value.type.tensor_type.shape.dim:
                size.Clear()


def without_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy for onnx's own passes, which cannot be given more than 2 GB. Large weights become inputs."""
    graph = model.graph
    inputs, small = true_inputs(graph), []
    for tensor in graph.initializer:
        if is_large(tensor) or tensor.data_location == TensorProto.EXTERNAL:
            inputs.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        else:
            small.append(tensor)
    bare = helper.make_model(
        helper.make_graph(graph.node, "bare", inputs, graph.output, small, value_info=graph.value_info),
        opset_imports=model.opset_import,
        ir_version=max(model.ir_version, 8),
        functions=model.functions,
    )
    forget_sizes(bare.graph)
    return bare


@functools.lru_cache(maxsize=None)
def schema_of(name: str, version: int) -> Optional[onnx.defs.OpSchema]:
    """TensorRT also takes an operator that is newer than the model's opset, which then has its first form."""
    forms = [one for one in onnx.defs.get_all_schemas_with_history() if one.name == name and not one.domain]
    forms.sort(key=lambda form: form.since_version)
    return next(
        (form for form in reversed(forms) if form.since_version <= version), forms[0] if forms else None
    )


def _wrap_newer_operators(model: onnx.ModelProto) -> None:
    """Shape inference stops at such a node, but not at a function that holds it and has a later opset."""
    version = opset(model)
    model.opset_import.append(helper.make_opsetid(_NEWER_DOMAIN, 1))
    for node in model.graph.node:
        schema = schema_of(operator_of(node), version)
        if schema is None or schema.since_version <= version:
            continue
        inputs = [f"input{at}" for at in range(len(node.input))]
        outputs = [f"output{at}" for at in range(len(node.output))]
        inner = helper.make_node(node.op_type, [one and own for one, own in zip(node.input, inputs)], outputs)
        inner.attribute.extend(node.attribute)
        node.domain, node.op_type = _NEWER_DOMAIN, f"{node.op_type}{len(model.functions)}"
        del node.attribute[:]
        opsets = [helper.make_opsetid("", schema.since_version)]
        model.functions.append(
            helper.make_function(node.domain, node.op_type, inputs, outputs, [inner], opsets)
        )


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


class TensorSets:
    """Tensors that must be changed alike."""

    def __init__(self) -> None:
        self._parent: Dict[str, str] = {}

    def join(self, names: Sequence[str]) -> None:
        for name in names[1:]:
            self._parent[self.leader_of(name)] = self.leader_of(names[0])

    def leader_of(self, name: str) -> str:
        while self._parent.setdefault(name, name) != name:
            self._parent[name] = self._parent[self._parent[name]]
            name = self._parent[name]
        return name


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
        self.inputs = true_inputs(model.graph)
        self._lacks_weights = any(one.data_location == TensorProto.EXTERNAL for one in self._stored.values())
        self._types = self._infer()
        self._names = {*self.producer, *self.readers, *self._stored, *self.fixed}

    def is_constant(self, name: str) -> bool:
        return name in self._stored

    def constant(self, name: str) -> Optional[Array]:
        """Zeros, if the model was loaded without this tensor's values."""
        tensor = self._stored.get(name)
        if tensor is not None and tensor.data_location == TensorProto.EXTERNAL:
            return numpy.zeros(tuple(tensor.dims), helper.tensor_dtype_to_np_dtype(tensor.data_type))
        return None if tensor is None else numpy_helper.to_array(tensor)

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

    def rank_of(self, name: str) -> Optional[int]:
        shape = self.shape_of(name)
        return None if shape is None else len(shape)

    def channels_of(self, name: str) -> int:
        """Of an image or a sequence, as a convolution takes it. Negative for anything else."""
        shape = self.shape_of(name) or []
        return shape[1] if len(shape) >= 3 else -1

    def sizes_of(self, name: str) -> List[Union[int, str]]:
        """A free size is its name, so that two can be told to be equal. It is empty if it has none."""
        dims = self._types[name].shape.dim if name in self._types else []
        return [size.dim_value if size.HasField("dim_value") else size.dim_param for size in dims]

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
        if self._lacks_weights and values.size > _SMALL_ELEMENTS:
            tensor = absent_tensor(name, values.shape, helper.np_dtype_to_tensor_dtype(values.dtype))
        else:
            tensor = numpy_helper.from_array(values, name)
        self.model.graph.initializer.append(tensor)
        self._stored[name] = self.model.graph.initializer[-1]
        return name

    def new_constant(self, origin: NodeProto, values: Array) -> str:
        return self.store(self.new_name(label(origin) + "_constant"), values)

    def new_node(self, op_type: str, origin: NodeProto, *inputs: str, **attributes: Any) -> NodeProto:
        """Named after `origin`, so that its time stays under that module. `finish` must be given it."""
        name = self.new_name(f"{label(origin)}_{op_type}")
        node = helper.make_node(op_type, inputs, [name], name, **attributes)
        if hasattr(origin, "metadata_props"):  # where the dynamo exporter records the module, from onnx 1.16
            node.metadata_props.extend(origin.metadata_props)
        return node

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
        # The types of what a plugin writes are known from nowhere else.
        plugged = {name for node in kept if not operator_of(node) for name in node.output}
        for index in reversed(range(len(graph.value_info))):
            if graph.value_info[index].name not in plugged:
                del graph.value_info[index]
        # Before version 4, every initializer had to be an input too.
        self.model.ir_version = max(self.model.ir_version, 4)

    def _infer(self) -> Dict[str, Any]:
        bare = without_weights(self.model)
        for one in bare.opset_import:
            # Reshape's inference follows a computed shape only from opset 14, which reads 13's nodes alike.
            if not one.domain and one.version == 13:
                one.version = 14
        _wrap_newer_operators(bare)
        known = onnx.shape_inference.infer_shapes(bare, data_prop=True).graph
        return {one.name: one.type.tensor_type for one in (*known.input, *known.value_info, *known.output)}
