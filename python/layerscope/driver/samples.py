"""The values that an engine is fed: the user's, fitted to its inputs, or random ones."""

import os
import zlib
from typing import Dict, List, Sequence, Tuple

import numpy

from . import array_files, arrays, shapes
from .array_files import Feed
from .arrays import Array
from .job import Job, RefusedError
from .shapes import Shape

_RANDOM_SAMPLES = 2


def _split_name(text: str) -> Tuple[str, str]:
    """Of FILE or NAME:FILE, where either part may hold colons."""
    cuts = [(text[:at], text[at + 1 :]) for at, character in enumerate(text) if character == ":"]
    return next((cut for cut in [("", text), *cuts] if os.path.exists(cut[1])), ("", text))


def by_name(files: List[str], names: Sequence[str], role: str) -> Dict[str, List[Array]]:
    """Each tensor's arrays, in the order of the files. `role` is "input" or "output"."""
    found: Dict[str, List[Array]] = {}
    for given, path in map(_split_name, files):
        for feed in array_files.read(path):
            for name, values in feed.items():
                is_alone = len(feed) == 1 and name not in names
                meant = (
                    given if given and len(feed) == 1 else names[0] if is_alone and len(names) == 1 else name
                )
                if meant not in names:
                    what = f"'{meant}'" if meant else "an array with no name, so give it as NAME:FILE"
                    raise RefusedError(f"{path} holds {what}. The model's {role}s are: " + ", ".join(names))
                found.setdefault(meant, []).append(values)
    return found


def _fits(shape: Sequence[int], wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(size < 0 or size == own for own, size in zip(shape, wanted))


def cut(name: str, values: Array, wanted: Shape) -> List[Array]:
    """An array is one inference's, or several stacked or in a row, or lacks a batch of one."""
    shape = list(values.shape)
    if _fits(shape, wanted):
        return [values]
    if shape and _fits(shape[1:], wanted):
        return list(values)
    if shape and wanted and _fits(shape[1:], wanted[1:]) and 0 < wanted[0] <= shape[0]:
        return [values[at : at + wanted[0]] for at in range(0, shape[0] - wanted[0] + 1, wanted[0])]
    if _fits([1, *shape], wanted):
        return [values[None]]
    raise RefusedError(
        f"the array for '{name}' is {shapes.spell(shape)}, and the model needs {shapes.spell(wanted)}."
        " Save it in that shape; NHWC images need a transpose"
    )


def given(job: Job, inputs: Dict[str, Shape]) -> List[Feed]:
    """One feed for each inference. `inputs` has the shapes that are settled, negative where still free."""
    found = by_name(job.input_files, list(inputs), "input")
    missing = [name for name in inputs if name not in found]
    if missing:
        raise RefusedError("--inputs has no values for: " + ", ".join(missing))
    pieces = {
        name: [one for whole in found[name] for one in cut(name, whole, inputs[name])] for name in inputs
    }
    counts = {name: len(own) for name, own in pieces.items()}
    if len(set(counts.values())) > 1 or not all(counts.values()):
        listed = ", ".join(f"{count} for '{name}'" for name, count in counts.items())
        raise RefusedError(
            f"--inputs must give each input as many samples, and at least one, but has {listed}"
        )
    for name, own in pieces.items():
        if len({one.shape for one in own}) > 1:
            raise RefusedError(f"the samples for '{name}' differ in shape. Give those of one shape")
    return [dict(zip(pieces, feed)) for feed in zip(*pieces.values())]


def random(inputs: Dict[str, Tuple[Shape, str]]) -> List[Feed]:
    """The same for every engine of a model. Integers are 0 or 1, which suits both indices and masks."""
    feeds: List[Feed] = [{} for _ in range(_RANDOM_SAMPLES)]
    for name, (shape, dtype) in inputs.items():
        generator = numpy.random.RandomState(zlib.crc32(name.encode()))
        for feed in feeds:
            if arrays.is_float(dtype):
                feed[name] = numpy.asarray(generator.uniform(-1, 1, shape), numpy.float32)
            else:
                feed[name] = numpy.asarray(generator.randint(0, 256 if dtype == "UINT8" else 2, shape))
                feed[name].flat[:1] = 1  # a mask of only zeros gives NaN in any precision
    return feeds
