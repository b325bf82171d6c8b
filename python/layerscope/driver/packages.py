"""What a job needs in the user's interpreter besides TensorRT."""

import importlib.util
import shlex
import sys
from typing import List

from .errors import RefusedError

_IN_PIP = {"PIL": "pillow"}


def require(packages: List[str]) -> None:
    missing = " ".join(_IN_PIP.get(name, name) for name in packages if importlib.util.find_spec(name) is None)
    if missing:
        raise RefusedError(
            f"this needs more than TensorRT in {sys.executable}. Run: {shlex.quote(sys.executable)} -m pip"
            f" install {missing}"
        )
    if "onnx" in packages:
        require_release("onnx", "1.14")


def require_release(package: str, least: str) -> None:
    version = importlib.import_module(package).__version__
    if [int(part) for part in version.split(".")[:2]] < [int(part) for part in least.split(".")]:
        raise RefusedError(
            f"this needs {package} {least} or later, and {sys.executable} has {version}. Upgrade it"
        )
