"""What programs can depend on: flags, JSON keys and Python names.

`interface.py CHECKOUT COMMAND` prints those of a release, to be saved in tests/data/released/.
"""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path


def flags(command):
    def help_of(*words):
        return subprocess.run([command, *words, "--help"], capture_output=True, text=True, check=True).stdout

    return [
        f"{name} {flag}"
        for name in re.findall(r"^  ([a-z]+)  ", help_of(), re.M)
        for line in re.findall(r"^  (-\S+)", help_of(name), re.M)
        for flag in line.split(",")
    ]


def json_keys(checkout):
    def walk(node, path, file):
        if "$ref" in node:
            name, _, pointer = node["$ref"].partition("#")
            file = file.parent / name if name else file
            node = json.loads(file.read_text())
            for part in pointer.split("/")[1:]:
                node = node[part]
        for key, member in node.get("properties", {}).items():
            yield f"{path}.{key}"
            yield from walk(member, f"{path}.{key}", file)
        for part in [
            node.get("items"),
            *node.get("allOf", []),
            *node.get("anyOf", []),
            *node.get("oneOf", []),
        ]:
            if isinstance(part, dict):
                yield from walk(part, path, file)

    files = sorted((checkout / "schema").glob("*.schema.json"))
    return [
        key for file in files for key in walk(json.loads(file.read_text()), file.name.split(".")[0], file)
    ]


def python_names(checkout):
    """Each argument with its place, unless it can only be named."""

    def walk(body, path):
        for node in body:
            name = getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "_")
            if name.startswith("_") and not name.endswith("__"):
                continue
            yield f"{path}.{name}"
            if isinstance(node, ast.ClassDef):
                yield from walk(node.body, f"{path}.{name}")
            elif isinstance(node, ast.FunctionDef):
                yield from (f"{path}.{name}({at}: {one.arg})" for at, one in enumerate(node.args.args))
                yield from (f"{path}.{name}({one.arg}=)" for one in node.args.kwonlyargs)

    files = sorted((checkout / "python/layerscope").glob("[a-z]*.py"))
    return [name for file in files for name in walk(ast.parse(file.read_text()).body, file.stem)]


def describe(checkout, command):
    return {"flags": flags(command), "json": json_keys(checkout), "python": python_names(checkout)}


if __name__ == "__main__":
    print(json.dumps(describe(Path(sys.argv[1]), sys.argv[2]), indent=0))
