"""Imports every module. Run it with the oldest Python: linters miss a `tuple[int]` outside a hint."""

import importlib
import pkgutil
import sys
from pathlib import Path
from unittest import mock

folder = Path(__file__).resolve().parents[2] / "python"
sys.path.insert(0, str(folder))
sys.dont_write_bytecode = True
for absent in ("layerscope._core", "numpy", "PIL", "onnx", "onnx.reference", "onnx.version_converter"):
    sys.modules[absent] = mock.MagicMock()
for module in pkgutil.walk_packages([str(folder)]):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
