"""A folder from precision_models.py, as other tools' quantisers take it."""

import itertools
import shlex
from pathlib import Path
from typing import Any

import numpy
import onnx
from PIL import Image


def flags_of(folder: Path, *without: str) -> list[str]:
    words = shlex.split((folder / "flags").read_text())
    return [word for pair in zip(words[::2], words[1::2]) if pair[0] not in without for word in pair]


def _images(folder: Path, count: int | None, height: int, width: int) -> Any:
    """From every class in turn, as `tune` takes them."""
    flags = flags_of(folder)
    given = dict(zip(flags[::2], flags[1::2]))
    mean, std = (numpy.array(given[flag].split(","), "f4") for flag in ("--mean", "--std"))
    classes = sorted({path.parent for path in (folder / "images").rglob("*.*")})
    rows = zip(*(sorted(one.iterdir()) for one in classes))
    paths = itertools.islice(itertools.chain.from_iterable(rows), count)
    pixels = [
        Image.open(path).convert("RGB").resize((width, height), Image.Resampling.BILINEAR) for path in paths
    ]
    return ((numpy.array(pixels, "f4") / 255 - mean) / std).transpose(0, 3, 1, 2)


def batches_of(folder: Path, count: int | None = None) -> list[dict[str, Any]]:
    """Of the first `count` samples, or of all. The last one is repeated to fill its batch."""
    first = onnx.load(folder / "model.onnx").graph.input[0]
    batch, *sizes = (size.dim_value for size in first.type.tensor_type.shape.dim)
    is_text = (folder / "tokens.npz").exists()
    whole = (
        dict(numpy.load(folder / "tokens.npz"))
        if is_text
        else {first.name: _images(folder, count, *sizes[1:])}
    )
    starts = range(0, len(whole[first.name][:count]), batch)
    return [
        {name: one.take(range(at, at + batch), 0, mode="clip") for name, one in whole.items()}
        for at in starts
    ]


def model_optimizer(path: Path, kind: str, feeds: list[dict[str, Any]], result: Path, **options: str) -> None:
    from modelopt.onnx.quantization import quantize

    data = {name: numpy.concatenate([feed[name] for feed in feeds]) for name in feeds[0]}
    quantize(
        str(path), kind, calibration_data=data, calibration_eps=["cpu"], output_path=str(result), **options
    )
