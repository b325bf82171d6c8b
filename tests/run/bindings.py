"""Keeps double/signatures.json true: what each release's real bindings accept, for every name of the double.

The double refuses any other call, so the tests of `run` hold each of the driver's calls against these.

    bindings.py WHEELS                    compares with the real wheels, downloading them to that folder
    bindings.py WHEELS --update           rewrites the file instead
    bindings.py WHEELS --source CLONE     also the releases that have no wheel, from NVIDIA/TensorRT's sources

It needs Python 3.10, the newest that all the wheels have, and a C compiler. It needs no GPU.
"""

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

DOUBLE = Path(__file__).parent / "double"
TABLE = DOUBLE / "signatures.json"

WHEELS = {
    "8.4": "nvidia-tensorrt==8.4.1.5",
    "8.5": "tensorrt==8.5.3.1",
    "8.6": "tensorrt==8.6.0",
    "8.6.1": "tensorrt-bindings==8.6.1",
    "10.0": "tensorrt-cu12-bindings==10.0.1",
    "10.16": "tensorrt-cu12-bindings==10.16.1.11",
    "11.1": "tensorrt-cu12-bindings==11.1.0.106",
    "lean": "tensorrt-lean-cu12-bindings==11.4.0.106",
    "rtx": "tensorrt-rtx-cu13-bindings==1.7.1.116",
}
# The Python sources first appear in a monthly tag, not on the 7.2 branch.
SOURCES = {"7.2": "21.06", "8.0": "release/8.0", "8.2": "release/8.2"}
RELEASES = [*SOURCES, *WHEELS]

_KINDS = {
    "SupportsInt": "int",
    "SupportsFloat": "float",
    "Buffer": "buffer",
    "Dims": "list",
    "tuple": "list",
    "capsule": "any",
    "CapsuleType": "any",
    "object": "any",
}


def split_arguments(text):
    """At the commas that lie outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "[(<{") - (character in "])>}")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def kind_of(annotation):
    name = re.match(r"[\w.]+", annotation).group().rpartition(".")[2]
    return "list" if name in ("List", "Sequence") else _KINDS.get(name, name)


def calls(kinds, defaults):
    return [f"({', '.join(kinds[:count])})" for count in range(len(kinds) - defaults, len(kinds) + 1)]


def calls_in_docstring(module, text):
    """pybind11 spells in C++ a type that it has not met yet. If it never does, every call fails."""

    def python_name(match):
        return next((name for name in (match[1], match[1][1:]) if hasattr(module, name)), match[0])

    found = []
    text = re.sub(r"(?:\w+::)+(\w+)", python_name, text or "")
    for arguments, result in re.findall(r"^(?:\d+\. )?\w*\((.*)\) -> (.*)$", text, re.MULTILINE):
        given = [part for part in split_arguments(arguments) if not part.startswith("self:")]
        if "nvinfer1::" not in arguments + result:
            kinds = [kind_of(part.partition(": ")[2]) for part in given]
            found += calls(kinds, sum(" = " in part for part in given))
    return found


def uses_in_module(module, name):
    """How a name can be used: "present", "=TYPE" if it can be set, and "(TYPE, ...)" for each call."""
    found = module
    for part in name.split("."):
        if not hasattr(found, part):
            return []
        found = getattr(found, part)
    if isinstance(found, property):
        setters = calls_in_docstring(module, found.fset.__doc__) if found.fset else []
        return ["present", *("=" + call.strip("()").rpartition(", ")[2] for call in setters)]
    is_function = callable(found) and not isinstance(found, type)
    return ["present", *(calls_in_docstring(module, found.__doc__) if is_function else [])]


def uses_in_source(text, name):
    """The sources give the arguments' names and defaults, but not their types."""
    owner, _, member = name.partition(".")
    blocks = re.split(r"py::(?:class|enum)_<", text)[1:]
    # Some of the loggers' members are declared after the enumeration that is nested in them.
    continues = owner == "Logger" or (owner == "ILogger" and "baseLoggerBinding.def" in text)
    owners = {owner, "Severity"} if continues else {owner}
    own = [block for block in blocks if re.search(r'"(\w+)"', block).group(1) in owners]
    if not member and owner[0].isupper():
        return ["present"] if any(re.search(r'"(\w+)"', block).group(1) == owner for block in own) else []
    start = r"\s*py::init" if member == "__init__" else rf'\s*"{member or owner}"'
    uses = []
    scope = "".join(own) if member else text
    for definition in re.split(r"(?=\.(?:def\w*|value)\()", scope):
        how = re.match(rf"\.(def\w*|value)\({start}", definition)
        if how and how.group(1) == "def":
            named = re.findall(
                r'"\w+"_a(\s*=)?', definition.partition(";\n")[0] if not member else definition
            )
            uses += ["present", *calls(["any"] * len(named), sum(map(bool, named)))]
        elif how:
            uses += ["present", *(["=any"] if how.group(1) in ("def_property", "def_readwrite") else [])]
    return uses


def declared_names():
    code = "import json, tensorrt; print(json.dumps(tensorrt.DECLARED))"
    scenario = json.dumps({"release": "every name"})
    environment = {**os.environ, "PYTHONPATH": str(DOUBLE), "TENSORRT_DOUBLE": scenario}
    return json.loads(subprocess.check_output([sys.executable, "-B", "-c", code], env=environment))


def unpacked_module(requirement, folder):
    """Keeps only the bindings themselves: the libraries beside them are most of a gigabyte."""
    target = folder / requirement.replace("==", "-")
    if not list(target.glob("*.so")):
        with tempfile.TemporaryDirectory() as download:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-cache-dir"]
            subprocess.run([*pip, "--only-binary=:all:", "--dest", download, requirement], check=True)
            with zipfile.ZipFile(next(Path(download).iterdir())) as wheel:
                name = next(name for name in wheel.namelist() if re.search(r"/tensorrt\w*\.so$", name))
                target.mkdir(parents=True, exist_ok=True)
                (target / Path(name).name).write_bytes(wheel.read(name))
    return next(target.glob("*.so"))


def read_wheel(path, names):
    """Importing calls nothing in TensorRT's libraries, so empty ones stand in for them."""
    needed = re.findall(
        r"\[(lib(?:nv|tensorrt)\S+)\]", subprocess.check_output(["readelf", "-d", path], text=True)
    )
    undefined = subprocess.check_output(["nm", "-D", "--undefined-only", path], text=True)
    symbols = re.findall(r" U ((?:create|get|init|_ZN\d+nv)\w+)$", undefined, re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        for library in needed:
            source = "".join(f"void {symbol}(void) {{}}" for symbol in symbols)
            command = ["cc", "-shared", "-x", "c", "-", "-o", f"{folder}/{library}"]
            subprocess.run(command, input=source, text=True, check=True)
        command = [sys.executable, __file__, "--import", path]
        environment = {**os.environ, "LD_LIBRARY_PATH": folder}
        return json.loads(subprocess.check_output(command, input=json.dumps(names).encode(), env=environment))


def describe_module(path):
    spec = importlib.util.spec_from_file_location(Path(path).stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    print(json.dumps({name: uses_in_module(module, name) for name in json.load(sys.stdin)}))


def read_source(clone, revision, names):
    git = ["git", "-C", clone]
    paths = subprocess.check_output([*git, "ls-tree", "-r", "--name-only", revision, "python/src"], text=True)
    sources = [f"{revision}:{path}" for path in paths.split() if path.endswith(".cpp")]
    text = subprocess.check_output([*git, "show", *sources], text=True)
    return {name: uses_in_source(text, name) for name in names}


def facts_in(table):
    return {
        (name, use, release) for name, uses in table.items() for use in uses for release in uses[use].split()
    }


def differences(table, real):
    """`real` gives each name's uses, for some of the releases."""
    stated = {fact for fact in facts_in(table) if fact[2] in real}
    true = {(name, use, release) for release in real for name, uses in real[release].items() for use in uses}
    return sorted(stated - true), sorted(true - stated)


def table_of(facts, names):
    table = {name: {} for name in sorted(names)}
    for name, use, release in sorted(facts, key=lambda fact: (fact[1], RELEASES.index(fact[2]))):
        if name in table:
            table[name][use] = f"{table[name].get(use, '')} {release}".strip()
    return table


def main():
    if sys.argv[1:2] == ["--import"]:
        return describe_module(sys.argv[2])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheels", type=Path)
    parser.add_argument("--update", action="store_true")
    parser.add_argument("--source")
    options = parser.parse_args()

    names, table = declared_names(), json.loads(TABLE.read_text())
    real = {key: read_wheel(unpacked_module(wheel, options.wheels), names) for key, wheel in WHEELS.items()}
    if options.source:
        real.update({key: read_source(options.source, revision, names) for key, revision in SOURCES.items()})
    false, missing = differences(table, real)
    if options.update:
        table = table_of(facts_in(table) - set(false) | set(missing), names)
        rows = [f"  {json.dumps(name)}: {json.dumps(uses)}" for name, uses in table.items()]
        TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
        return 0
    for verb, facts in (("does not have", false), ("also has", missing)):
        for name, use, release in facts:
            print(f"TensorRT {release} {verb} {name} {use}")
    print(f"{len(names)} names in {len(real)} releases: {len(false) + len(missing)} differences")
    return bool(false or missing)


if __name__ == "__main__":
    sys.exit(main())
