"""The outputs that an engine is held against: another engine's, or those that the user saved."""

from typing import Dict, List, Optional

import numpy

from . import samples
from .arrays import Array
from .errors import RefusedError

Outputs = Dict[str, List[Array]]  # by name, an array for each inference


def save(path: str, outputs: Outputs) -> None:
    """The arrays are stored by number, as a name may not suit a zip file."""
    numbered = {
        f"{index}.{at}": one for index, own in enumerate(outputs.values()) for at, one in enumerate(own)
    }
    count = len(next(iter(outputs.values())))
    with open(path, "wb") as file:
        numpy.savez(file, names=numpy.array(list(outputs)), count=count, **numbered)


def load(path: Optional[str]) -> Outputs:
    if not path:
        return {}
    with numpy.load(path) as file:
        return {
            str(name): [file[f"{index}.{at}"] for at in range(int(file["count"]))]
            for index, name in enumerate(file["names"])
        }


def of_user(files: List[str], outputs: Outputs, count: int) -> Outputs:
    """For the user's `count` samples. It may lack some of the outputs."""
    references = {}
    for name, wholes in samples.by_name(files, list(outputs), "output").items():
        own = outputs[name][:count]
        # Arrays that are one for each inference are taken as they are, so that another shape shows as such.
        if len(wholes) != count or wholes[0].ndim != own[0].ndim or samples.lacks_filling(wholes, own):
            wholes = samples.cut(name, wholes, list(own[0].shape))
        if len(wholes) != count:
            raise RefusedError(f"--reference has {len(wholes)} samples of '{name}', and --inputs has {count}")
        references[name] = wholes
    return references
