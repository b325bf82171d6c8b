"""The INT8 scales of a model that has no Q/DQ nodes."""

import struct
from typing import Dict, Optional

from .cuda import Cuda
from .errors import RefusedError
from .events import Events
from .job import Job, as_path
from .script import Recorded
from .shape_profile import ShapeProfile

_INT8_MAX = 127
_PLACEHOLDER_RANGE = 4.0
_TENSORS_BY_NAME = """\
tensors = {tensor.name: tensor for tensor in map(network.get_input, range(network.num_inputs))}
for layer in map(network.get_layer, range(network.num_layers)):
    tensors.update((tensor.name, tensor) for tensor in map(layer.get_output, range(layer.num_outputs)))"""


def supply(
    trt: Recorded,
    network: Recorded,
    config: Recorded,
    profile: ShapeProfile,
    job: Job,
    is_judged: bool,
    cuda: Optional[Cuda],
    events: Events,
) -> str:
    """Gives where they are from."""
    if job.settings.calibration_cache:
        _set_ranges(network, _read_calibration_cache(as_path(job.settings.calibration_cache)))
        return "cache"
    if profile.samples and cuda:
        from . import calibration, samples

        feeds = profile.samples
        count = samples.for_calibration(job, feeds) if is_judged else len(feeds)
        path = job.path("calibration.cache")
        scaler = calibration.calibrator(trt.plain, network.plain, feeds, count, cuda, path, events)
        config.script.write(calibration.READER)
        config.int8_calibrator = config.script.refer(scaler, "calibrator")
        config.set_calibration_profile(profile.recorded)
        return "calibration"
    if is_judged:
        raise RefusedError(
            "the model has no INT8 scales, and an engine without them gives wrong outputs. Give --inputs to"
            " calibrate on, or --calibration-cache"
        )
    # Speed depends on which tensors have a scale, and not on its value.
    events.warn(
        "The model has no INT8 scales, so placeholders were used. The times are those of an INT8 engine, but"
        " its outputs are wrong, so it was not saved. Give --inputs to calibrate on."
    )
    _set_ranges(network, None)
    return "placeholders"


def _set_ranges(network: Recorded, ranges: Optional[Dict[str, float]]) -> None:
    plain, script = network.plain, network.script
    tensors = list(map(plain.get_input, range(plain.num_inputs)))
    for layer in map(plain.get_layer, range(plain.num_layers)):
        tensors += map(layer.get_output, range(layer.num_outputs))
    script.write(_TENSORS_BY_NAME)
    for tensor in tensors:
        limit = _PLACEHOLDER_RANGE if ranges is None else ranges.get(tensor.name)
        if limit:
            script.refer(tensor, f"tensors[{tensor.name!a}]").dynamic_range = (-limit, limit)


def _read_calibration_cache(path: str) -> Dict[str, float]:
    """After a title, each line is `tensor: SCALE`, a float32 in hexadecimal."""
    ranges = {}
    with open(path, encoding="utf-8", errors="replace") as file:
        for line in file:
            name, _, bits = line.strip().rpartition(": ")
            try:
                (scale,) = struct.unpack(">f", bytes.fromhex(bits.zfill(8)))
            except (ValueError, struct.error):
                continue
            if name:
                ranges[name] = scale * _INT8_MAX
    if not ranges:
        raise RefusedError(f"{path} holds no INT8 scales, so it is not a calibration cache")
    return ranges
