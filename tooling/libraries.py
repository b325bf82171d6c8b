"""Finds which libraries the system lacks, and fetches them with no root: libraries.py FOLDER MACHINE."""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import compiler
import conda


class Library(NamedTuple):
    header: str
    package: str  # apt's
    pin: str = ""  # conda-forge's, for the headers of which older systems have no fit release
    too_old: str = "0"  # a condition for the preprocessor


# conda-forge has no static builds of those without a pin, so they are the distribution's own.
LIBRARIES = [
    Library("fmt/core.h", "libfmt-dev", "fmt==11.2.0", "FMT_VERSION < 90000"),
    Library("CLI/Version.hpp", "libcli11-dev", "cli11==2.5.0", "CLI11_VERSION_MAJOR < 2"),
    Library("rapidjson/rapidjson.h", "rapidjson-dev", "rapidjson==1.1.0.post20250205"),
    Library("utf8/cpp11.h", "libutfcpp-dev", "utfcpp==4.0.8"),
    Library("protozero/version.hpp", "libprotozero-dev"),
    Library("sqlite3.h", "libsqlite3-dev"),
    Library("zlib.h", "zlib1g-dev"),
    Library("utf8proc.h", "libutf8proc-dev"),
    Library("ini.h", "libinih-dev"),
    Library("yaml.h", "libyaml-dev"),
]
GOOGLETEST = Library("gtest/gtest-death-test.h", "libgtest-dev")


def missing(libraries: list[Library]) -> list[Library]:
    return [
        one
        for one in libraries
        if not compiler.accepts(f"#include <{one.header}>\n#if {one.too_old}\n#error\n#endif")
    ]


def _unpack_from_apt(packages: list[str], folder: Path, machine: str) -> None:
    """With package lists of its own, so that the system's apt stays as it is."""
    if not shutil.which("apt-get"):
        raise SystemExit("Install your system's equivalents of: " + " ".join(packages))
    print("Fetching with apt:", *packages, file=sys.stderr)
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[machine]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "partial").mkdir()
        settings = {"Architecture": architecture, "Architectures": architecture}
        apt = ["apt-get", "-qq", *(f"-oAPT::{key}={value}" for key, value in settings.items())]
        apt += [f"-oDir::State::Lists={work}", f"-oDir::Cache={work}"]
        subprocess.run([*apt, "update"], capture_output=True)  # a stranger's source may fail, and not matter
        subprocess.run([*apt, "download", *packages], cwd=work, check=True)
        for archive in work.glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", archive, work / "root"], check=True)
        shutil.copytree(work / "root/usr/include", folder / "include", dirs_exist_ok=True)
        (folder / "lib").mkdir(exist_ok=True)
        for library in (work / "root").rglob("*.a"):
            shutil.copy(library, folder / "lib")


def fetch(libraries: list[Library], folder: Path, machine: str = platform.machine()) -> list[Path]:
    """Gives the prefixes in which CMake finds them."""
    pins = [one.pin for one in libraries if one.pin]
    packages = [one.package for one in libraries if not one.pin]
    if pins:
        conda.install(folder / "headers", pins)
    stamp = folder / machine / "installed"
    if packages and not (stamp.exists() and stamp.read_text().split() == packages):
        _unpack_from_apt(packages, stamp.parent, machine)
        stamp.write_text(" ".join(packages))
    return [prefix for prefix, used in ((stamp.parent, packages), (folder / "headers", pins)) if used]


if __name__ == "__main__":
    print(*fetch(LIBRARIES, Path(sys.argv[1]).resolve(), sys.argv[2]), sep=";")
