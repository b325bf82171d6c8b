"""The values that an engine is fed: the user's, fitted to its inputs, or random ones."""

import hashlib
import math
import os
import zlib
from typing import Any, Dict, Iterator, List, Sequence, Tuple

import numpy

from . import array_files, arrays, shapes
from .array_files import Feed
from .arrays import Array
from .errors import RefusedError
from .file_batches import FileBatches
from .job import Job, ValueRange
from .labels import ItemFile
from .shapes import Shape

_RANDOM_SAMPLES = 8
_MOST_SET_ASIDE = 512  # items, which are enough to calibrate on


class Feeds:
    """The inputs of each inference, which are read when they are asked for."""

    def __init__(
        self, parts: Sequence[Any] = (), items: int = 0, item_files: Sequence[ItemFile] = ()
    ) -> None:
        """Each of the `parts` gives some of the inputs, and all are equally long."""
        self._parts = parts
        self.batch = _batch_of(self[0]) if self else 1
        # The last batch may be filled with copies, which are not counted.
        is_filled = 0 <= len(self) * self.batch - items < self.batch
        self.items = items if is_filled else len(self) * self.batch
        self.item_files = list(item_files) if is_filled else []

    def __len__(self) -> int:
        return len(self._parts[0]) if self._parts else 0

    def __getitem__(self, at: int) -> Feed:
        at = range(len(self))[at]
        return {name: values for part in self._parts for name, values in part[at].items()}

    def __iter__(self) -> Iterator[Feed]:
        return map(self.__getitem__, range(len(self)))


def _batch_of(feed: Feed) -> int:
    """The first axis of the largest input, unless that is its only one."""
    largest = max(feed.values(), key=numpy.size, default=numpy.zeros(0))
    return len(largest) if largest.ndim > 1 and largest.size else 1


def _split_name(text: str) -> Tuple[str, str]:
    """Of FILE or NAME:FILE, where either part may hold colons."""
    cuts = [(text[:at], text[at + 1 :]) for at, character in enumerate(text) if character == ":"]
    return next((cut for cut in [("", text), *cuts] if os.path.exists(cut[1])), ("", text))


def by_name(files: List[str], names: Sequence[str], role: str) -> Dict[str, List[Array]]:
    """Each tensor's arrays, in the order of the files. `role` is "input" or "output"."""
    found: Dict[str, List[Array]] = {}
    for given, path in map(_split_name, files):
        for feed in array_files.read(path):
            for name, values in array_files.by_tensor(path, feed, given, names, role).items():
                found.setdefault(name, []).append(values)
    return found


def _are_items(values: Array, wanted: Shape) -> bool:
    """Whether the array is a row of items, of which a batch of fixed size takes several."""
    return bool(wanted) and wanted[0] > 0 and values.ndim > 0 and shapes.fits(values.shape[1:], wanted[1:])


def cut(name: str, wholes: List[Array], wanted: Shape) -> List[Array]:
    """Gives an array for each inference. No item is left out: the last one is repeated to fill its batch."""
    is_row = all(_are_items(one, wanted) and one.shape[1:] == wholes[0].shape[1:] for one in wholes)
    # Less than one batch may as well be an array of the wrong shape.
    if not is_row or sum(map(len, wholes)) < wanted[0]:
        return [one for whole in wholes for one in _unstack(name, whole, wanted)]
    items = wholes[0] if len(wholes) == 1 else numpy.concatenate(wholes)
    batches = [items[at : at + wanted[0]] for at in range(0, len(items), wanted[0])]
    return [*batches[:-1], batches[-1].take(range(wanted[0]), axis=0, mode="clip")]


def lacks_filling(saved: List[Array], full: Array) -> bool:
    """Whether outputs differ in shape only as the last batch was filled with copies of its last item."""
    short = saved[-1]
    if short.ndim == 0 or short.shape[1:] != full.shape[1:] or not 0 < len(short) < len(full):
        return False
    return all(one.shape == full.shape for one in saved[:-1])


def _unstack(name: str, values: Array, wanted: Shape) -> List[Array]:
    """An array is one inference's, or several stacked or in a row, or lacks a batch of one."""
    shape = list(values.shape)
    if shapes.fits(shape, wanted):
        return [values]
    if shape and shapes.fits(shape[1:], wanted):
        return list(values)
    if _are_items(values, wanted) and len(values) >= wanted[0]:
        return cut(name, [values], wanted)
    if shapes.fits([1, *shape], wanted):
        return [values[None]]
    raise RefusedError(
        f"the array for '{name}' is {shapes.spell(shape)}, and the model needs {shapes.spell(wanted)}."
        " Save it in that shape; NHWC images need a transpose"
    )


def _given(job: Job, inputs: Dict[str, Shape]) -> Feeds:
    """`inputs` has the shapes that are settled, negative where still free."""
    found = by_name(job.array_files, list(inputs), "input")
    folders = [FileBatches(files, job.preprocessing, inputs) for files in job.file_sets]
    given = [*found, *(name for folder in folders for name in folder.inputs)]
    missing = [name for name in inputs if name not in given]
    if missing:
        raise RefusedError("--inputs has no values for: " + ", ".join(missing))
    if len(given) > len(inputs):
        twice = max(given, key=given.count)
        raise RefusedError(f"--inputs gives '{twice}' in two ways. Give it only folders, or only arrays")
    pieces = {name: cut(name, wholes, inputs[name]) for name, wholes in found.items()}
    counts = {name: len(own) for name, own in pieces.items()}
    counts.update({name: len(folder) for folder in folders for name in folder.inputs})
    if len(set(counts.values())) > 1 or not all(counts.values()):
        listed = ", ".join(f"{count} for '{name}'" for name, count in counts.items())
        raise RefusedError(
            f"--inputs must give each input as many samples, and at least one, but has {listed}"
        )
    for name, own in pieces.items():
        if len({one.shape for one in own}) > 1:
            raise RefusedError(f"the samples for '{name}' differ in shape. Give those of one shape")
    parts = [[{name: one} for one in own] for name, own in pieces.items()]
    if folders:
        if len({folder.items for folder in folders}) > 1:
            raise RefusedError("the folders of --inputs must hold as many samples as each other")
        return Feeds([*folders, *parts], folders[0].items, folders[0].item_files)
    largest = max(pieces, key=lambda name: pieces[name][0].size)
    item_size = max(1, pieces[largest][0].size // _batch_of({largest: pieces[largest][0]}))
    return Feeds(parts, sum(whole.size for whole in found[largest]) // item_size)


def settle(job: Job, inputs: Dict[str, Shape], hold_shapes: List[str]) -> Tuple[Job, Feeds]:
    """The job with the shapes that the user's samples settle, and those. `inputs` has the declared shapes."""
    first = next(iter(inputs), None)
    wanted = {
        name: shape if name in hold_shapes else shapes.requested(job, name, shape, name == first)
        for name, shape in inputs.items()
    }
    feeds = _given(job, wanted)
    settled = {
        name: [int(size) for size in (values.ravel() if name in hold_shapes else values.shape)]
        for name, values in feeds[0].items()
        if name in hold_shapes or min(inputs[name], default=0) < 0
    }
    return job._replace(shapes={**job.shapes, **settled}), feeds


def digest(feed: Feed) -> bytes:
    whole = hashlib.sha256()
    for values in feed.values():
        whole.update(numpy.ascontiguousarray(values).ravel().view("u1").data)
    return whole.digest()


def set_aside(job: Job, feeds: Feeds) -> int:
    """How many of the first batches serve to calibrate and to search, and so cannot judge.

    Neighbours are often alike, so the samples are cut in one place. A metric needs most of them to judge.
    """
    share = max(1, len(feeds) // (4 if job.metric else 2))
    return min(share, len(feeds) - 1, -(-_MOST_SET_ASIDE // feeds.batch))


def for_calibration(job: Job, feeds: Feeds) -> int:
    """How many batches may calibrate an engine that is to be judged."""
    count = set_aside(job, feeds)
    seen = {digest(feeds[at]) for at in range(count)}
    if not count or all(digest(feeds[at]) in seen for at in range(count, len(feeds))):
        raise RefusedError(
            "INT8 must be judged on samples that did not calibrate it, so --inputs needs at least two batches"
            " that differ. Give more, or --calibration-cache"
        )
    return count


def resized(feed: Feed, inputs: Dict[str, Shape]) -> Feed:
    """A sample that is cut or repeated along each axis, to fill other shapes."""
    fitted = {name: feed[name] for name in inputs}
    for name, shape in inputs.items():
        for axis, size in enumerate(shape):
            fitted[name] = fitted[name].take(range(size), axis=axis, mode="wrap")
    return fitted


def random(inputs: Dict[str, Tuple[Shape, str]], ranges: List[ValueRange]) -> Feeds:
    """The same for every engine of a model. With no range, values are from 0 to 1."""
    by_input = {"": ValueRange("", 0, 1), **{one.input: one for one in ranges}}
    for name in by_input.keys() - inputs.keys() - {""}:
        raise RefusedError(
            f"--random-inputs names '{name}', but the model's inputs are: " + ", ".join(inputs)
        )
    feeds: List[Feed] = [{} for _ in range(_RANDOM_SAMPLES)]
    for name, (shape, dtype) in inputs.items():
        if ranges and name not in by_input and all(one.input for one in ranges):
            raise RefusedError(f"--random-inputs has no range for '{name}'. Add one, as NAME:LOW:HIGH")
        generator = numpy.random.RandomState(zlib.crc32(name.encode()))
        for feed in feeds:
            feed[name] = _drawn(generator, name, shape, dtype, by_input.get(name, by_input[""]))
    return Feeds([feeds])


def _drawn(generator: Any, name: str, shape: Shape, dtype: str, limits: ValueRange) -> Array:
    if arrays.is_float(dtype):
        return numpy.asarray(generator.uniform(limits.low, limits.high, shape), numpy.float32)
    least, most = arrays.limits_of(dtype)
    # Integers are mostly indices and masks, so they are negative only if their own range says so.
    low, high = max(math.ceil(limits.low), least if limits.input else 0), min(math.floor(limits.high), most)
    if low > high:
        raise RefusedError(f"--random-inputs has no whole number that suits '{name}'. Add {name}:LOW:HIGH")
    values = numpy.asarray(generator.randint(low, high + 1, shape, numpy.int64))
    values.flat[:1] = high  # a mask of only zeros gives NaN in any precision
    return values
