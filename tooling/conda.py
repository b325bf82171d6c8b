"""Installs packages of conda-forge in a folder, with no root and no conda: conda.py FOLDER SPEC..."""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
from pathlib import Path

REQUIREMENT = "py-rattler>=0.25"


def install(folder: Path, specs: list[str]) -> None:
    stamp = folder / "installed"
    if stamp.exists() and stamp.read_text().split() == specs:
        return
    print("Fetching from conda-forge:", *specs, file=sys.stderr)
    subprocess.run([sys.executable, __file__, str(folder), *specs], check=True)
    stamp.write_text(" ".join(specs))


async def _solve_and_install(folder: str, *specs: str) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_solve_and_install(*sys.argv[1:]))
    os._exit(0)  # rattler's threads crash an interpreter that shuts down as usual
