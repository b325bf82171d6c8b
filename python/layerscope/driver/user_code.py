"""A function of the user's own, given as FILE.py:FUNCTION. It runs in this process, with their rights."""

import functools
import importlib.util
import os
import sys
import traceback
from typing import Any

from .errors import RefusedError


@functools.lru_cache(maxsize=None)
def _module(path: str) -> Any:
    name = "_user_" + os.path.splitext(os.path.basename(path))[0]
    specification: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))  # as when it is run as a script
    specification.loader.exec_module(module)
    return module


class UserFunction:
    def __init__(self, text: str) -> None:
        self.text = text
        self._path, _, name = text.rpartition(":")
        self._function = getattr(self.call_guarded("on import", _module, self._path), name, None)
        if not callable(self._function):
            raise RefusedError(f"{self._path} has no function named '{name}'")

    def __call__(self, occasion: str, *arguments: Any) -> Any:
        """`occasion` says in an error what it was called for."""
        return self.call_guarded(occasion, self._function, *arguments)

    def call_guarded(self, occasion: str, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [one for one in frames if os.path.abspath(one.filename) == os.path.abspath(self._path)]
            line = f", at line {own[-1].lineno}" if own else ""
            raise RefusedError(
                f"{self.text} failed {occasion}{line} ({type(error).__name__}: {error})"
            ) from error
