"""scikit-build-core, after fetching the compiler and the libraries that this machine lacks.

LAYERSCOPE_MACHINE (x86_64 or aarch64) asks for a wheel that is portable, so it uses none of the system's.
Run as a program, it prints what a build without isolation must install first.
"""

from __future__ import annotations

import os
import platform
from pathlib import Path
from typing import Any

import compiler
import conda
import libraries
from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

_FETCHED = Path(__file__).resolve().parents[1] / "build" / "fetched"


def _needs_compiler() -> bool:
    return "LAYERSCOPE_MACHINE" in os.environ or not compiler.is_recent()


def _needed_libraries() -> list[libraries.Library]:
    """A fetched compiler has a C library of its own, and so must not see the system's headers."""
    with_tests = "LAYERSCOPE_TESTS=ON" in os.environ.get("SKBUILD_CMAKE_DEFINE", "")
    wanted = libraries.LIBRARIES + [libraries.GOOGLETEST] * with_tests
    return wanted if _needs_compiler() else libraries.missing(wanted)


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    fetches = any(library.pin for library in _needed_libraries())
    return build.get_requires_for_build_wheel(config_settings) + [conda.REQUIREMENT] * fetches


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    machine = os.environ.get("LAYERSCOPE_MACHINE", platform.machine())
    prefixes = libraries.fetch(_needed_libraries(), _FETCHED, machine)
    if _needs_compiler():
        os.environ.update(compiler.fetch(_FETCHED / f"gcc-{machine}", machine))
    os.environ["LAYERSCOPE_LIBRARIES"] = ";".join(map(str, prefixes))
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)


if __name__ == "__main__":
    print(*get_requires_for_build_wheel(), sep="\n")
