"""Reads the arrays that users save: .npy, .npz and Polygraphy's JSON. No pickle in them is ever loaded."""

import base64
import io
import json
from typing import Any, Dict, List

import numpy

from .arrays import Array
from .errors import RefusedError

# Arrays by name, for one inference or several. A .npy file's has the empty name.
Feed = Dict[str, Array]


def read(path: str) -> List[Feed]:
    with open(path, "rb") as file:
        content = file.read()
    try:
        if content.startswith((b"\x93NUMPY", b"PK")):
            loaded = numpy.load(io.BytesIO(content), allow_pickle=False)
            feeds = [{"": loaded} if isinstance(loaded, numpy.ndarray) else dict(loaded)]
        else:
            feeds = _from_polygraphy(json.loads(content))
        if not feeds or not all(one.dtype.kind in "fiub" for feed in feeds for one in feed.values()):
            raise ValueError("it holds no arrays of numbers")
    except Exception as error:  # NumPy, zipfile and json each have many ways to say that a file is damaged
        raise _refusal(path, error) from error
    return feeds


def _refusal(path: str, error: Exception) -> RefusedError:
    return RefusedError(
        f"{path} cannot be read as arrays ({error}). Save them with numpy.savez(FILE, NAME=array), numpy.save"
        " or Polygraphy's --save-inputs or --save-outputs"
    )


def _from_polygraphy(document: Any) -> List[Feed]:
    """Inputs are a list of feeds. Outputs are a list of runners, each with its results; the first counts."""
    if isinstance(document, dict) and "lst" in document:
        document = [result["outputs"] for result in document["lst"][0][1]]
    feeds = document if isinstance(document, list) else [document]
    return [{name: _decode(value) for name, value in feed.items()} for feed in feeds]


def _decode(value: Any) -> Array:
    if not isinstance(value, dict):
        return numpy.asarray(value)
    if "values" in value:
        return _decode(value["values"])
    if "array" not in value:
        raise ValueError("it holds PyTorch tensors, which are pickles")
    return numpy.load(io.BytesIO(base64.b64decode(value["array"])), allow_pickle=False)
