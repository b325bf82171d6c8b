"""The outputs that an engine is held against: another engine's, or those that the user saved."""

import zipfile
from typing import Any, Dict, Iterable, List, Optional

import numpy

from . import samples
from .array_files import Feed
from .arrays import Array
from .errors import RefusedError


def save(path: str, inferences: Iterable[Feed]) -> None:
    """They are written as they come. The arrays are stored by number, as a name may not suit a zip file."""
    with zipfile.ZipFile(path, "w") as archive:

        def write(key: str, values: Array) -> None:
            with archive.open(key + ".npy", "w", force_zip64=True) as file:
                numpy.save(file, values, allow_pickle=False)

        for at, outputs in enumerate(inferences):
            if at == 0:
                write("names", numpy.array(list(outputs), str))
            for index, values in enumerate(outputs.values()):
                write(f"{index}.{at}", values)


class Saved:
    """Reads what `save` wrote, an inference at a time. With no file, each has no outputs."""

    def __init__(self, path: Optional[str]) -> None:
        self._archive: Any = zipfile.ZipFile(path) if path else None
        self.names: List[str] = list(map(str, self._read("names"))) if path else []

    def _read(self, key: str) -> Array:
        with self._archive.open(key + ".npy") as file:
            return numpy.lib.format.read_array(file)

    def __getitem__(self, at: int) -> Feed:
        return {name: self._read(f"{index}.{at}") for index, name in enumerate(self.names)}


def of_user(files: List[str], like: Feed, count: int) -> Dict[str, List[Array]]:
    """For each of the user's `count` inferences, whose outputs are `like` these. It may lack some of them."""
    references = {}
    for name, wholes in samples.by_name(files, list(like), "output").items():
        own = like[name]
        # Arrays that are one for each inference are taken as they are, so that another shape shows as such.
        if len(wholes) != count or wholes[0].ndim != own.ndim or samples.lacks_filling(wholes, own):
            wholes = samples.cut(name, wholes, list(own.shape))
        if len(wholes) != count:
            raise RefusedError(f"--reference has {len(wholes)} samples of '{name}', and --inputs has {count}")
        references[name] = wholes
    return references
