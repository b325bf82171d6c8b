"""The types and layouts that a build must give its inputs, outputs and layers."""

import fnmatch
from typing import Any, Dict, List

from .errors import RefusedError
from .script import Recorded
from .settings import lacking
from .tensors import type_name

# trtexec's words.
_TYPES = {
    "fp32": "FLOAT",
    "fp16": "HALF",
    "bf16": "BF16",
    "int8": "INT8",
    "uint8": "UINT8",
    "int32": "INT32",
    "int64": "INT64",
    "bool": "BOOL",
}
_FLOATS = ("FLOAT", "HALF", "BF16")
# The parser's names for the tensors between the layers that it makes of one node.
_HELPER_PREFIXES = ("(Unnamed Layer", "ONNXTRT_")


def _type(trt: Recorded, word: str) -> Recorded:
    if not hasattr(trt.DataType, _TYPES[word]):
        raise lacking(trt.plain, word)
    member: Recorded = getattr(trt.DataType, _TYPES[word])
    return member


def set_formats(trt: Recorded, network: Recorded, end: str, formats: List[str], is_typed: bool) -> List[str]:
    """Of each "input" or each "output", as LAYOUT or TYPE:LAYOUT. Gives them in full.

    One format for several tensors is for those of them that are floats.
    """
    if not formats:
        return []
    flag, count = f"--{end}-formats", getattr(network.plain, f"num_{end}s")
    tensors = [getattr(network.plain, "get_" + end)(index) for index in range(count)]
    if len(formats) == 1 < count:
        formats = [formats[0] if type_name(tensor.dtype) in _FLOATS else "chw" for tensor in tensors]
    if len(formats) != count:
        raise RefusedError(f"{flag} has {len(formats)} formats. Give one, or one for each of the {count}")
    words = {name: word for word, name in _TYPES.items()}
    given = []
    for index, (tensor, text) in enumerate(zip(tensors, formats)):
        recorded = network.script.refer(tensor, f"network.get_{end}({index})")
        word, _, layout = text.rpartition(":")
        if word and tensor.dtype != _type(trt, word).plain:
            if is_typed:
                raise RefusedError(
                    f"a strongly typed build takes the type of '{tensor.name}' from the model, where it is"
                    f" not {word}. Give {flag} a layout alone, or change the model"
                )
            recorded.dtype = _type(trt, word)
        name = "LINEAR" if layout == "chw" else layout.upper()
        if not hasattr(trt.TensorFormat, name):
            raise lacking(trt.plain, layout)
        recorded.allowed_formats = getattr(trt.TensorFormat, name).as_bit()
        word = word or words.get(type_name(tensor.dtype), "")
        given.append(f"{word}:{layout}" if word else layout)
    return given


def _outputs(layer: Any) -> List[Any]:
    return [layer.get_output(index) for index in range(layer.num_outputs)]


def _with_helpers(trt: Any, chosen: List[Any], producers: Dict[str, Any]) -> List[Any]:
    """A node's constants and broadcasts are layers too, and would otherwise narrow what it reads."""
    layers = {layer.name: layer for layer in chosen}
    for layer in chosen:  # which grows
        for tensor in filter(None, (layer.get_input(index) for index in range(layer.num_inputs))):
            before = producers.get(tensor.name)
            if before is None or before.name in layers:
                continue
            if tensor.name.startswith(_HELPER_PREFIXES) or before.type == trt.LayerType.CONSTANT:
                layers[before.name] = before
                chosen.append(before)
    return chosen


def _layers_named(pattern: str, by_name: Dict[str, Any], producers: Dict[str, Any]) -> List[Any]:
    # Before 8.5 the layer of a nameless node is known only by its output.
    output = pattern[len("node_of_") :] if pattern.startswith("node_of_") else ""
    exact = by_name.get(pattern) or producers.get(output)
    wild = pattern.replace("[", "[[]")
    return [exact] if exact else [one for name, one in by_name.items() if fnmatch.fnmatchcase(name, wild)]


def set_layer_precisions(
    trt: Recorded, network: Recorded, config: Recorded, asked: List[str], keep_fp32: List[str], is_typed: bool
) -> List[str]:
    """Gives NAME:TYPE for each layer that was constrained. A later entry overrides an earlier one."""
    if is_typed and asked:
        raise RefusedError(
            "a strongly typed build takes each layer's precision from the model. Drop --layer-precision, and"
            " put Cast nodes in the model, as `layerscope accuracy -o FOLDER` does"
        )
    if is_typed or not (asked or keep_fp32):  # the Casts in a typed model have kept those nodes wide
        return []
    plain, script = network.plain, network.script
    by_name = {layer.name: layer for layer in map(plain.get_layer, range(plain.num_layers))}
    script.write(
        "layers = {layer.name: layer for layer in map(network.get_layer, range(network.num_layers))}"
    )
    producers = {tensor.name: layer for layer in by_name.values() for tensor in _outputs(layer)}
    ends = {plain.get_output(index).name for index in range(plain.num_outputs)}
    constrained = {}
    for entry in [*asked, *(node + ":fp32" for node in keep_fp32)]:
        pattern, _, word = entry.rpartition(":")
        chosen = _layers_named(pattern, by_name, producers)
        if not chosen and entry in asked:  # the parser makes no layer of some nodes that `accuracy` names
            raise RefusedError(f"--layer-precision names '{pattern}', and the network has no such layer")
        for layer in _with_helpers(trt.plain, chosen, producers):
            recorded = script.refer(layer, f"layers[{layer.name!a}]")
            floats = [at for at, tensor in enumerate(_outputs(layer)) if type_name(tensor.dtype) in _FLOATS]
            if floats:
                recorded.precision = _type(trt, word)
                constrained[layer.name] = word
            for at in floats:
                if layer.get_output(at).name not in ends:
                    recorded.set_output_type(at, _type(trt, word))
    flags = trt.BuilderFlag
    obeying = "OBEY_PRECISION_CONSTRAINTS"
    config.set_flag(getattr(flags, obeying if hasattr(flags, obeying) else "STRICT_TYPES"))
    return [f"{name}:{word}" for name, word in constrained.items()]
