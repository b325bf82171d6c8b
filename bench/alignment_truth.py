"""TensorRT 8.6 names each compiled kernel's nodes in a range. Without those, a recording tests alignment."""

from __future__ import annotations

import gzip
import re
import struct
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREAD, STRING, PUSH, POP = 1, 2, 3, 4  # docs/recording-format.md
HEADER_BYTES = 16


def without_inner_ranges(recording: Path) -> bytes:
    data = gzip.decompress(recording.read_bytes())
    kept, at, log = [data[:HEADER_BYTES]], HEADER_BYTES, 0
    strings: dict[tuple[int, int], bytes] = {}
    stacks: dict[int, list[bool]] = defaultdict(list)  # whether a range is, or is in, a region
    while at < len(data):
        (tag,) = struct.unpack_from("<I", data, at)
        record = data[at : at + 4 + (tag >> 8)]
        at += len(record)
        inner = False
        if tag & 0xFF == THREAD:
            (log,) = struct.unpack_from("<I", record, 4)
        elif tag & 0xFF == STRING:
            strings[log, struct.unpack_from("<I", record, 4)[0]] = record[8:]
        elif tag & 0xFF in (PUSH, POP):
            stack = stacks[log]
            if tag & 0xFF == POP and stack:
                stack.pop()
            inner = bool(stack) and stack[-1]
            if tag & 0xFF == PUSH:
                name = strings.get((log, struct.unpack_from("<I", record, 16)[0]), b"")
                stack.append(inner or name.startswith(b"{ForeignNode["))
        if not inner:
            kept.append(record)
    return b"".join(kept)


def steps_of(profile: dict[str, Any]) -> list[dict[str, Any]]:
    return [step for layer in profile["layers"] for step in layer["steps"]]


def main_source(step: dict[str, Any]) -> str | None:
    shares = step["source_shares"]
    return step["sources"][shares.index(max(shares))] if shares else None


@dataclass
class Score:
    """Shares of the compiled kernels' time."""

    right: float = 0
    between_names: float = 0


def score(with_ranges: dict[str, Any], aligned: dict[str, Any], parts_of_blocks: bool = False) -> Score:
    """A kernel is right if its costliest aligned node is in a module that its range names. Some ranges name
    no node, or not the norm that is most of the kernel. There the truth is the placement between the named
    kernels on either side, and the time also counts under `between_names`. With `parts_of_blocks`, modules
    count down to one below the last numbered one: `layers.3/self_attn`, not its `q_proj`."""
    modules = {
        node["name"].replace(".", "_"): node["module"] or node["name"].rpartition("/")[0]
        for node in with_ranges["model"]["nodes"]
    }

    def module_of(name: str | None) -> str | None:
        text = (name or "").replace(".", "_")
        while text and text not in modules:
            text = text.rpartition("_")[0]  # a suffix of TensorRT's
        module: str | None = modules.get(text)
        part = re.match(r".*\d/[^/]*", module or "") if parts_of_blocks else None
        return part[0] if part else module

    result = Score()
    total_ms = sum(step["mean_ms"] for step in steps_of(aligned))
    for truth, step in zip(steps_of(with_ranges), steps_of(aligned)):
        text = re.sub(r"shuffle_(output|input_\d)_|\$\$myelin\$\$", "", truth["range"] or "")
        named = {module_of(name) for name in re.split(r"[+^]| _ ", text)} - {None}
        found = module_of(main_source(step))
        is_unnamed = not named or "[Normalization]" in text
        if found in named:
            result.right += step["mean_ms"] / total_ms
        elif found is not None and is_unnamed and found == module_of(main_source(truth)):
            result.right += step["mean_ms"] / total_ms
            result.between_names += step["mean_ms"] / total_ms
    return result
