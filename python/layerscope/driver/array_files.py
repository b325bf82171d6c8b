"""Reads the arrays that users save: .npy, .npz and Polygraphy's JSON. No pickle in them is ever loaded."""

import base64
import io
import json
from typing import Any, Dict, List, Sequence

import numpy

from .arrays import Array
from .errors import RefusedError

# Arrays by name, for one inference or several. A .npy file's has the empty name.
Feed = Dict[str, Array]


def read(path: str) -> List[Feed]:
    """A .npy file is mapped, so that its values are read only as they are used."""
    with open(path, "rb") as file:
        is_binary = file.read(6).startswith((b"\x93NUMPY", b"PK"))
        try:
            if is_binary:
                loaded = numpy.load(path, mmap_mode="r", allow_pickle=False)
                feeds = [{"": numpy.asarray(loaded)} if isinstance(loaded, numpy.ndarray) else dict(loaded)]
            else:
                file.seek(0)
                feeds = _from_polygraphy(json.loads(file.read()))
            if not feeds or not all(one.dtype.kind in "fiub" for feed in feeds for one in feed.values()):
                raise ValueError("it holds no arrays of numbers")
        except Exception as error:  # NumPy, zipfile and json have many ways to say that a file is damaged
            raise _refusal(path, error) from error
    return feeds


def tensor_meant(path: str, stored: str, given: str, names: Sequence[str], role: str) -> str:
    """For a file's only array, which has the name `stored` in it. `given` is what stood before its path."""
    return _known(
        path, given or (names[0] if stored not in names and len(names) == 1 else stored), names, role
    )


def by_tensor(path: str, feed: Feed, given: str, names: Sequence[str], role: str) -> Feed:
    """`names` are those of the model's inputs or outputs, and `role` says which."""
    if len(feed) == 1:
        return {tensor_meant(path, name, given, names, role): values for name, values in feed.items()}
    return {_known(path, name, names, role): values for name, values in feed.items()}


def _known(path: str, name: str, names: Sequence[str], role: str) -> str:
    if name not in names:
        what = f"'{name}'" if name else "an array with no name, so give it as NAME:FILE"
        raise RefusedError(f"{path} holds {what}. The model's {role}s are: " + ", ".join(names))
    return name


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
