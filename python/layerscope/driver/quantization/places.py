"""The nodes that TensorRT can run faster in 8 bits, without taking a fusion apart."""

from typing import Dict, List, NamedTuple, Optional, Set, Tuple

from onnx import NodeProto, TensorProto

from ..rewrites.graph import Graph, attribute, label, operator_of

PRODUCTS = ("Conv", "ConvTranspose", "Gemm", "MatMul")
_VECTOR = 16  # Tensor Cores read 8-bit channels in rows of this many
_LARGEST_FP8_WINDOW = 32
_PATCH_SIDE = 4


class Place(NamedTuple):
    node: NodeProto
    group: str
    weight_axis: Optional[int]  # of its output channels, which get a scale each; None if it has no weights
    # The Add that TensorRT fuses into the convolution if its other input is quantised too, and that input.
    residual: Optional[Tuple[NodeProto, int]]
    obstacle: str

    def residual_tensor(self) -> str:
        return str(self.residual[0].input[self.residual[1]]) if self.residual else ""


def _convolution_obstacle(node: NodeProto, sizes: List[int], kind: str) -> str:
    window, groups = sizes[2:], attribute(node, "group", 1)
    if sizes[1] * groups < _VECTOR and min(window) >= _PATCH_SIDE and attribute(node, "strides") == window:
        return "a patch embedding has too few channels for 8 bits"
    if operator_of(node) == "ConvTranspose" and (groups > 1 or kind == "fp8"):
        return "TensorRT has no such transposed convolution in " + kind.upper()
    if kind == "int8":
        return ""
    area = window[0] * window[-1]
    if groups > 1 or len(window) != 2 or area > _LARGEST_FP8_WINDOW:
        return "TensorRT has no such convolution in FP8"
    return f"FP8 needs channels in multiples of {_VECTOR}" if sizes[0] % _VECTOR or sizes[1] % _VECTOR else ""


def _obstacle(graph: Graph, node: NodeProto, data: Set[str], kind: str) -> str:
    if node.input[0] not in data:
        return "its weights are its first input, and not its second"
    if node.input[1] in data:
        return "it multiplies two activations, as attention does, and Q/DQ nodes would split that fusion"
    sizes = graph.shape_of(node.input[1]) or []
    if not graph.is_constant(node.input[1]):
        return "its weights are computed by other nodes"
    if graph.type_of(node.input[1]) not in (TensorProto.FLOAT, TensorProto.FLOAT16):
        return "its weights are neither FP32 nor FP16"
    if operator_of(node).startswith("Conv"):
        return _convolution_obstacle(node, sizes, kind)
    if len(sizes) != 2 or min(sizes) < _VECTOR:
        return "its matrix is too narrow for Tensor Cores"
    is_uneven = kind == "fp8" and any(size % _VECTOR for size in sizes)
    return f"FP8 needs sizes in multiples of {_VECTOR}" if is_uneven else ""


def _weight_axis(node: NodeProto) -> int:
    return 0 if operator_of(node) == "Conv" or attribute(node, "transB", 0) else 1


def _after_activation(graph: Graph, result: str, data: Set[str]) -> str:
    """A convolution's result as its own kernel can write it. SiLU is exported as a Sigmoid and a Mul."""
    # A frozen batch norm, as detectors have, is exported as a Mul and an Add.
    for operators in ("BatchNormalization", "Mul", "Add", "Relu LeakyRelu Clip HardSwish"):
        reader = graph.sole_reader(result, operators)
        if reader and len(data.intersection(reader.input)) == 1:
            result = reader.output[0]
    readers = graph.readers[result]
    if [operator_of(one) for one in readers] != ["Sigmoid", "Mul"]:
        return result
    sigmoid, product = readers
    return str(product.output[0]) if sigmoid.output[0] in product.input else result


def _residual_of(graph: Graph, node: NodeProto, data: Set[str]) -> Optional[Tuple[NodeProto, int]]:
    result = _after_activation(graph, node.output[0], data)
    add = graph.sole_reader(result, "Add") if operator_of(node) == "Conv" else None
    if add is None:
        return None
    other = 1 - list(add.input).index(result)
    is_like = graph.shape_of(add.input[other]) == graph.shape_of(result)
    return (add, other) if is_like and add.input[other] in data and add.input[other] != result else None


def _pool_after(graph: Graph, place: Place, data: Set[str]) -> Optional[NodeProto]:
    """The pooling of a last residual block. TensorRT fuses that block only if it writes 8 bits too."""
    result = _after_activation(graph, place.residual[0].output[0], data) if place.residual else ""
    return graph.sole_reader(result, "GlobalAveragePool AveragePool ReduceMean") if result else None


def find_places(graph: Graph, kind: str) -> List[Place]:
    """Each product of the inputs and any pooling that goes with it, in order. `kind` is int8 or fp8."""
    data = graph.data()
    places: List[Place] = []
    leaders: Dict[str, str] = {}
    fused_adds: Set[str] = set()
    for node in graph.nodes:
        if operator_of(node) not in PRODUCTS or not data.intersection(node.input):
            continue
        obstacle = _obstacle(graph, node, data, kind)
        residual = None if obstacle else _residual_of(graph, node, data)
        # Where both branches end in a convolution, only one of them can take in the sum.
        if residual and label(residual[0]) in fused_adds:
            residual = None
        fused_adds.update([label(residual[0])] if residual else [])
        # Attention's three projections of one tensor become one multiplication.
        is_merged = not obstacle and not operator_of(node).startswith("Conv")
        group = leaders.setdefault(node.input[0], label(node)) if is_merged else label(node)
        places.append(Place(node, group, _weight_axis(node), residual, obstacle))
        pool = _pool_after(graph, places[-1], data)
        places += [Place(pool, group, None, None, "")] if pool else []
    return places
