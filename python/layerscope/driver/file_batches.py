"""A folder's files as batches, each of which is read only when it is asked for."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Dict

import numpy

from . import array_files, packages, shapes
from .array_files import Feed
from .errors import RefusedError
from .job import FileSet, Preprocessing
from .labels import ItemFile
from .shapes import Shape
from .user_code import UserFunction

_MOST_DECODERS = 8  # each holds an image at its full size


def _returned_arrays(function: UserFunction, path: str) -> Feed:
    def as_arrays(result: Any) -> Feed:
        named = result if hasattr(result, "keys") else {"": result}
        feed = {name: numpy.asarray(values) for name, values in named.items()}
        if not feed or not all(values.dtype.kind in "fiub" for values in feed.values()):
            raise TypeError("it must return an array of numbers, or a dict of them by input")
        return feed

    return dict(function.call_guarded(f"on {path}", as_arrays, function(f"on {path}", path)))


def _only_feed(path: str) -> Feed:
    feeds = array_files.read(path)
    if len(feeds) > 1:
        raise RefusedError(f"{path} holds several inferences. Give it to --inputs by its own name")
    return feeds[0]


def _reader(files: FileSet, asked: Preprocessing, inputs: Dict[str, Shape]) -> Callable[[str], Feed]:
    if files.kind == "function":
        return functools.partial(_returned_arrays, UserFunction(asked.method))
    if files.kind == "arrays":
        return _only_feed
    packages.require(["PIL"])
    from .images import ImageReader

    name = array_files.tensor_meant(files.paths[0], "", files.input, list(inputs), "input")
    read = ImageReader(asked, name, inputs[name])
    return lambda path: {name: read(path)}


class FileBatches:
    """Every file holds as many items as the first. The last item is repeated to fill its batch."""

    def __init__(self, files: FileSet, asked: Preprocessing, inputs: Dict[str, Shape]) -> None:
        self._files, self._inputs = files, inputs
        self._read = _reader(files, asked, inputs)
        # Decoding takes far longer than the engine does. The user's own function may not bear threads.
        decoders = min(_MOST_DECODERS, os.cpu_count() or 1)
        self._map: Any = ThreadPoolExecutor(decoders).map if files.kind == "images" else map
        first = self._named(0)
        self._latest = {0: first}  # by file, as its items may reach into the next batch
        self._shapes = {name: values.shape for name, values in first.items()}
        self.inputs = list(first)
        rows = {len(values) if values.ndim else 0 for values in first.values()}
        batches = {inputs[name][0] if inputs[name] else 0 for name in self.inputs}
        # Inputs that share no batch can only be given a whole inference at a time.
        self._is_whole = len(rows) > 1 or len(batches) > 1 or 0 in rows
        self._rows = 1 if self._is_whole else rows.pop()
        self._batch = self._rows if self._is_whole or min(batches) < 0 else batches.pop()
        self.items = self._rows * len(files.paths)
        self.item_files = [ItemFile(*one) for one in zip(files.names, files.ranks) for _ in range(self._rows)]
        for name, values in first.items():
            if self._is_whole and not shapes.fits(values.shape, inputs[name]):
                raise self._misfit(files.paths[0], name, values.shape)

    def __len__(self) -> int:
        return -(-self.items // self._batch)

    def __getitem__(self, at: int) -> Feed:
        items = [min(item, self.items - 1) for item in range(at * self._batch, (at + 1) * self._batch)]
        files = range(items[0] // self._rows, items[-1] // self._rows + 1)
        self._latest = {file: self._latest[file] for file in files if file in self._latest}
        unread = [file for file in files if file not in self._latest]
        self._latest.update(zip(unread, self._map(self._like_the_first, unread)))
        if self._is_whole:
            return self._latest[at]
        places = [(self._latest[item // self._rows], item % self._rows) for item in items]
        return {name: numpy.stack([feed[name][row] for feed, row in places]) for name in self.inputs}

    def _like_the_first(self, at: int) -> Feed:
        feed = self._named(at)
        if {name: values.shape for name, values in feed.items()} != self._shapes:
            raise RefusedError(
                f"{self._files.paths[at]} gives other arrays or shapes than {self._files.paths[0]}. Pad or"
                " cut them to one shape, as with --preprocess FILE.py:FUNCTION"
            )
        return feed

    def _named(self, at: int) -> Feed:
        """By input, and each with a first axis for the batch."""
        path = self._files.paths[at]
        feed = array_files.by_tensor(path, self._read(path), self._files.input, list(self._inputs), "input")
        for name, values in feed.items():
            wanted = self._inputs[name]
            if wanted and shapes.fits(values.shape, wanted[1:]):
                feed[name] = values[None]
            elif values.ndim != len(wanted) or not shapes.fits(values.shape[1:], wanted[1:]):
                raise self._misfit(path, name, values.shape)
        return feed

    def _misfit(self, path: str, name: str, shape: Shape) -> RefusedError:
        wanted = shapes.spell(self._inputs[name])
        return RefusedError(f"{path} gives {shapes.spell(shape)} for '{name}', and the model needs {wanted}")
