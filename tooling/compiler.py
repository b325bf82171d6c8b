"""Whether the system's compiler will do, and the one that is fetched if not."""

from __future__ import annotations

import os
import platform
import shlex
import subprocess
from pathlib import Path

import conda

GLIBC = "2.28"  # what the fetched compiler builds for
_GCC = "14.3.0"
_RECENT = """
#include <ranges>
#if _GLIBCXX_RELEASE < 12 || (defined(__clang__) && __clang_major__ < 16)
#error
#endif
"""


def accepts(source: str) -> bool:
    """Whether the system's C++ preprocessor does."""
    command = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++20", "-E", "-x", "c++", "-"]
    try:
        return subprocess.run(command, input=source.encode(), capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def is_recent() -> bool:
    return accepts(_RECENT)


def fetch(folder: Path, machine: str = platform.machine()) -> dict[str, str]:
    """Gives the environment variables that choose it."""
    subdir = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[machine]
    conda.install(folder, [f"gxx_impl_{subdir}=={_GCC}", f"sysroot_{subdir}=={GLIBC}"])
    tools = folder / "bin" / f"{machine}-conda-linux-gnu"
    return {"CC": f"{tools}-gcc", "CXX": f"{tools}-g++"}
