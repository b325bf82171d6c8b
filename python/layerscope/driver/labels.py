"""The right answer for each sample, from --labels."""

import csv
import json
import os
import posixpath
from typing import Any, Dict, List, NamedTuple, Sequence, Union

from . import array_files
from .errors import RefusedError

Labels = Union[Sequence[Any], Dict[str, Any]]  # in order, or by the name of each sample's file


class ItemFile(NamedTuple):
    name: str
    rank: int  # its place in a list of labels


def _value(text: str) -> Any:
    try:
        number = float(text)
    except ValueError:
        return text.strip()
    return int(number) if number.is_integer() else number


def _key(name: str) -> str:
    return posixpath.normpath(name.strip().replace("\\", "/"))


def _from_lines(lines: List[str], keys: Dict[str, str]) -> Labels:
    """Each is a label alone, or a file's name and its label. A first line that differs is a header."""
    for delimiter in "\t,; ":
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        named = {row[0]: _value(delimiter.join(row[1:])) for row in rows if len(row) > 1}
        if any(_key(name) in keys or posixpath.basename(_key(name)) in keys for name in named):
            return named
    values = list(map(_value, lines))
    has_header = [isinstance(value, str) for value in values] == [True] + [False] * (len(values) - 1)
    return values[1:] if has_header and len(values) > 1 else values


def _read(path: str, names: List[str], keys: Dict[str, str]) -> Labels:
    if os.path.isdir(path):
        if not names or not all("/" in name for name in names):
            raise RefusedError("--labels FOLDER needs each file of --inputs to lie in a folder of its class")
        classes = sorted(one.name for one in os.scandir(path) if one.is_dir() and one.name[0] != ".")
        numbers = {name: number for number, name in enumerate(classes)}
        return {name: numbers[name.split("/")[0]] for name in names if name.split("/")[0] in numbers}
    if path.lower().endswith((".npy", ".npz")):
        (feed,) = array_files.read(path)
        if len(feed) > 1 or not all(values.ndim for values in feed.values()):
            raise RefusedError(f"{path} must hold one array, with a row for each sample")
        return list(next(iter(feed.values())))
    with open(path, "rb") as file:
        content = file.read()
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        if not path.lower().endswith(".json"):
            return _from_lines([line for line in text.splitlines() if line.strip()], keys)
        labels = json.loads(text)
        if not isinstance(labels, (list, dict)):
            raise ValueError("it is neither a list nor an object")
    except (ValueError, csv.Error, RecursionError) as error:
        raise RefusedError(
            f"{path} cannot be read as labels ({error}). Save one on each line, in UTF-8, or a JSON list"
        ) from error
    return labels


def _keys_of(names: List[str]) -> Dict[str, str]:
    """A file goes by its path or its own name, with or without the suffix, wherever that is unique."""
    files: Dict[str, List[str]] = {}
    for name in set(names):
        own = posixpath.basename(name)
        for key in {own, posixpath.splitext(own)[0], posixpath.splitext(name)[0]}:
            files.setdefault(key, []).append(name)
    return {**{key: all[0] for key, all in files.items() if len(all) == 1}, **dict(zip(names, names))}


def for_samples(path: str, count: int, files: List[ItemFile]) -> List[Any]:
    """In the order in which the samples run. They have no `files` if they are from an array."""
    names = [one.name for one in files]
    keys = _keys_of(names)
    labels = _read(path, names, keys)
    if not isinstance(labels, dict):
        if len(labels) != count:
            raise RefusedError(f"{path} has {len(labels)} labels, and --inputs has {count} samples")
        by_place = dict(zip(sorted(range(count), key=lambda at: files[at].rank if files else at), labels))
        return [by_place[at] for at in range(count)]
    if not names:
        raise RefusedError(f"{path} gives labels by name, but the samples are not files. List them in order")
    by_file = {}
    for given, label in labels.items():
        parts = _key(given).split("/")  # it may have more folders before it than --inputs does
        known = [key for key in ("/".join(parts[at:]) for at in range(len(parts))) if key in keys]
        if known and (len(parts) == 1 or "/" in known[0] or "/" not in keys[known[0]]):
            by_file[keys[known[0]]] = label
    for name in names:
        if name not in by_file:
            raise RefusedError(f"{path} has no label for {name}")
    return [by_file[name] for name in names]
