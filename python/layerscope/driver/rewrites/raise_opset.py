"""Brings a model to a later opset, as Q/DQ nodes may need."""

from typing import List

import onnx
from onnx import helper, version_converter

from .graph import label, operator_of, opset, schema_of, without_weights

# Opset 19 only gave operators more types and options.
_LAST_TO_CHANGE_NODES = 18
_SET_ASIDE = "layerscope.aside"


def _convert(model: onnx.ModelProto, version: int) -> None:
    bare = without_weights(model)
    bare.opset_import.append(helper.make_opsetid(_SET_ASIDE, 1))
    for node in bare.graph.node:
        node.name = label(node)
        # The converter stops at a plugin, or at an operator that is newer than the model's opset.
        schema = schema_of(operator_of(node), opset(model))
        if operator_of(node) and (schema is None or schema.since_version > opset(model)):
            node.domain = _SET_ASIDE
    converted = version_converter.convert_version(bare, version).graph
    for node in converted.node:
        node.domain = "" if node.domain == _SET_ASIDE else node.domain
    known = {tensor.name for tensor in model.graph.initializer}
    model.graph.initializer.extend(tensor for tensor in converted.initializer if tensor.name not in known)
    del model.graph.node[:]
    model.graph.node.extend(converted.node)


def raise_opset(model: onnx.ModelProto, version: int) -> List[str]:
    if opset(model) >= version:
        return []
    if opset(model) < _LAST_TO_CHANGE_NODES:
        _convert(model, min(version, _LAST_TO_CHANGE_NODES))
    for one in model.opset_import:
        one.version = version if one.domain in ("", "ai.onnx") else one.version
    model.ir_version = max(
        model.ir_version, helper.find_min_ir_version_for([helper.make_opsetid("", version)])
    )
    return [label(node) for node in model.graph.node]
