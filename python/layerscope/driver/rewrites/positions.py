"""The nodes that treat each position along an axis apart, as most of a transformer treats its tokens."""

from typing import List, Set

from onnx import NodeProto

from .graph import Graph, attribute, from_last, operator_of

_ELEMENTWISE = (
    "Abs Add Cast Clip Div Erf Exp Gelu HardSigmoid HardSwish Identity LeakyRelu Log Max Min Mul Neg Pow"
    " Reciprocal Relu Sigmoid Softplus Sqrt Sub Sum Tanh"
)


def inputs_along(graph: Graph, node: NodeProto, axis: int, data: Set[str]) -> List[int]:
    """Those that have the axis, which is counted from the last. Empty if the node mixes its positions."""
    name, ranks = operator_of(node), [graph.rank_of(one) if one else 0 for one in node.input]
    if len(node.output) != 1 or not ranks or None in ranks:
        return []
    rank = ranks[0] or 0
    if name in _ELEMENTWISE.split():
        return [index for index, one in enumerate(ranks) if (one or 0) >= -axis]
    if name == "MatMul":
        is_apart = axis < -1 and ranks[1] == 2 and node.input[1] not in data
    elif name == "LayerNormalization":
        is_apart = axis < from_last(attribute(node, "axis", -1), rank) and ranks[1:] in ([1], [1, 1])
    elif name == "ReduceMean":
        axes, keeps = graph.axes_of(node), attribute(node, "keepdims", 1) == 1
        is_apart = keeps and bool(axes) and axis not in [from_last(one, rank) for one in axes]
    else:
        is_apart = name in ("QuantizeLinear", "DequantizeLinear") and ranks[1] == 0
    return [0] if is_apart else []
