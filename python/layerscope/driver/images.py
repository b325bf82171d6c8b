"""Turns an image file into one item of a model's input."""

from typing import Any, NamedTuple, Optional, Sequence, Tuple

import numpy
from PIL import Image, ImageOps

from . import shapes
from .arrays import Array
from .errors import RefusedError
from .job import Preprocessing
from .shapes import Shape

_MODES = {1: "L", 3: "RGB"}  # by the number of channels
_KEPT_BY_A_CROP = 0.875  # 224 of 256, as ImageNet's classifiers are evaluated
_PADDING = 114  # the grey that YOLO is trained with


class _Preset(NamedTuple):
    resize: str
    divisor: int
    mean: Sequence[float] = ()
    std: Sequence[float] = ()


# src/measure/run/input_files.cpp knows their names.
_PRESETS = {
    "imagenet": _Preset("crop", 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "yolo": _Preset("letterbox", 255),
    "unit": _Preset("stretch", 255),
    "raw": _Preset("stretch", 1),
}


def _channel_axis(shape: Shape) -> Optional[int]:
    """Counted from the end."""
    if len(shape) not in (3, 4) or min(shape[-3:]) < 0:
        return None
    return next((axis for axis in (-3, -1) if shape[axis] in _MODES), None)


def _fitted(image: Any, size: Tuple[int, int], how: str) -> Any:
    if how == "letterbox":
        return ImageOps.pad(image, size, Image.Resampling.BILINEAR, (_PADDING,) * len(image.getbands()))
    if how == "crop" and image.size != size:
        return ImageOps.fit(image, size, Image.Resampling.BILINEAR, bleed=(1 - _KEPT_BY_A_CROP) / 2)
    return image.resize(size, Image.Resampling.BILINEAR)


class ImageReader:
    """The size, the number of channels and their place are those of the input."""

    def __init__(self, asked: Preprocessing, name: str, shape: Shape) -> None:
        axis = _channel_axis(shape)
        if axis is None:
            remedy = (
                "Replace each ? in: " + shapes.flag(name, shape)
                if len(shape) in (3, 4) and min(shape[-3:]) < 0
                else "Prepare it with --preprocess FILE.py:FUNCTION"
            )
            raise RefusedError(
                f"input '{name}' is {shapes.spell(shape)}, which no image is known to fit. {remedy}"
            )
        preset = _PRESETS[asked.method]
        self._steps = _Preset(
            asked.resize or preset.resize, preset.divisor, asked.mean or preset.mean, asked.std or preset.std
        )
        self._channels_first, self._bgr = axis == -3, asked.bgr
        height, width = shape[-2:] if self._channels_first else shape[-3:-1]
        self._size, self._mode = (width, height), _MODES[shape[axis]]
        for flag, values in (("--mean", self._steps.mean), ("--std", self._steps.std)):
            if len(values) not in (0, 1, shape[axis]):
                raise RefusedError(
                    f"input '{name}' has {shape[axis]} channels, so it needs one value or as many in {flag},"
                    f" and not {len(values)}"
                )
        # What each byte becomes, by channel. With nothing to do they stay bytes, which any input can take.
        _, divisor, mean, std = self._steps
        table = numpy.tile(numpy.arange(256, dtype="u1")[:, None], shape[axis])
        if divisor != 1 or mean or std:
            table = ((table / divisor - numpy.array(mean or 0)) / numpy.array(std or 1)).astype("f4")
        self._values = table.T.copy()

    def __call__(self, path: str) -> Array:
        pixels = numpy.atleast_3d(_fitted(self._open(path), self._size, self._steps.resize))
        if self._bgr:
            pixels = pixels[..., ::-1]
        planes = [values.take(pixels[..., channel]) for channel, values in enumerate(self._values)]
        return numpy.stack(planes, 0 if self._channels_first else -1)

    def _open(self, path: str) -> Any:
        try:
            with Image.open(path) as image:
                if image.mode.startswith(("I", "F")):
                    raise ValueError("it has over 8 bits a channel, whose range only you know")
                upright: Any = ImageOps.exif_transpose(image)
                return upright.convert(self._mode)
        except Exception as error:  # each decoder has its own ways to say that a file is damaged
            raise RefusedError(
                f"{path} cannot be read as an image ({error}). Remove it, or read it with --preprocess"
                " FILE.py:FUNCTION"
            ) from error
