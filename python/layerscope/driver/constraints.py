"""What a build is told beyond shapes and precision: its limits, its I/O formats and its layers' types."""

import fnmatch
from typing import Any, Dict, List

from .job import Job, RefusedError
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


def _lacking(trt: Any, flag: str) -> RefusedError:
    return RefusedError(f"TensorRT {trt.__version__} has nothing for {flag}. Drop it")


def set_limits(trt: Any, config: Any, job: Job) -> None:
    if job.workspace_mib is not None and hasattr(config, "set_memory_pool_limit"):
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, job.workspace_mib << 20)
    elif job.workspace_mib is not None:
        config.max_workspace_size = job.workspace_mib << 20
    for flag, name, value in (
        ("--optimization-level", "builder_optimization_level", job.optimization_level),
        ("--aux-streams", "max_aux_streams", job.aux_streams),
    ):
        if value is not None and not hasattr(config, name):
            raise _lacking(trt, flag)
        if value is not None:
            setattr(config, name, value)
    if not job.tf32 and hasattr(trt.BuilderFlag, "TF32"):
        config.clear_flag(trt.BuilderFlag.TF32)


def _type(trt: Any, word: str) -> Any:
    if not hasattr(trt.DataType, _TYPES[word]):
        raise _lacking(trt, word)
    return getattr(trt.DataType, _TYPES[word])


def set_formats(trt: Any, network: Any, end: str, formats: List[str], is_typed: bool) -> List[str]:
    """Of each "input" or each "output", as LAYOUT or TYPE:LAYOUT. Gives them in full.

    One format for several tensors is for those of them that are floats.
    """
    if not formats:
        return []
    flag, count = f"--{end}-formats", getattr(network, f"num_{end}s")
    tensors = [getattr(network, "get_" + end)(index) for index in range(count)]
    if len(formats) == 1 < count:
        formats = [formats[0] if type_name(tensor.dtype) in _FLOATS else "chw" for tensor in tensors]
    if len(formats) != count:
        raise RefusedError(f"{flag} has {len(formats)} formats. Give one, or one for each of the {count}")
    words = {name: word for word, name in _TYPES.items()}
    given = []
    for tensor, text in zip(tensors, formats):
        word, _, layout = text.rpartition(":")
        if word and tensor.dtype != _type(trt, word):
            if is_typed:
                raise RefusedError(
                    f"a strongly typed build takes the type of '{tensor.name}' from the model, where it is"
                    f" not {word}. Give {flag} a layout alone, or change the model"
                )
            tensor.dtype = _type(trt, word)
        name = "LINEAR" if layout == "chw" else layout.upper()
        if not hasattr(trt.TensorFormat, name):
            raise _lacking(trt, layout)
        tensor.allowed_formats = 1 << int(getattr(trt.TensorFormat, name))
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


def set_layer_precisions(trt: Any, network: Any, config: Any, job: Job, is_typed: bool) -> Dict[str, str]:
    """Gives the type of each layer that was constrained. A later entry overrides an earlier one."""
    if not job.layer_precisions:
        return {}
    if is_typed:
        raise RefusedError(
            "a strongly typed build takes each layer's precision from the model. Drop --layer-precision, and"
            " put Cast nodes in the model, as `layerscope accuracy -o FOLDER` does"
        )
    layers = [network.get_layer(index) for index in range(network.num_layers)]
    by_name = {layer.name: layer for layer in layers}
    producers = {tensor.name: layer for layer in layers for tensor in _outputs(layer)}
    ends = {network.get_output(index).name for index in range(network.num_outputs)}
    constrained = {}
    for pattern, _, word in (entry.rpartition(":") for entry in job.layer_precisions):
        # Before 8.5 the layer of a nameless node is known only by its output.
        output = pattern[len("node_of_") :] if pattern.startswith("node_of_") else ""
        exact = by_name.get(pattern) or producers.get(output)
        wild = pattern.replace("[", "[[]")
        chosen = [exact] if exact else [one for one in layers if fnmatch.fnmatchcase(one.name, wild)]
        if not chosen and not job.task:  # the parser makes no layer of some nodes that `accuracy` names
            raise RefusedError(f"--layer-precision names '{pattern}', and the network has no such layer")
        for layer in _with_helpers(trt, chosen, producers):
            floats = [at for at, tensor in enumerate(_outputs(layer)) if type_name(tensor.dtype) in _FLOATS]
            if floats:
                layer.precision = _type(trt, word)
                constrained[layer.name] = word
            for at in floats:
                if layer.get_output(at).name not in ends:
                    layer.set_output_type(at, _type(trt, word))
    flags = trt.BuilderFlag
    obeying = "OBEY_PRECISION_CONSTRAINTS"
    config.set_flag(getattr(flags, obeying if hasattr(flags, obeying) else "STRICT_TYPES"))
    return constrained
