"""INT8 scales from the user's samples. TensorRT 11 and TensorRT-RTX have no calibrator."""

from typing import Any, Dict, List, Optional, Tuple

from . import arrays, buffers
from .cuda import Cuda
from .events import Events
from .samples import Feeds
from .saved import write_atomically
from .tensors import Layout, type_name

# The calibrator of a script, which has the scales that the samples gave in place of the samples.
READER = """

class Calibrator(trt.IInt8EntropyCalibrator2):
    def get_batch_size(self):
        return 1

    def get_batch(self, names):
        return None

    def read_calibration_cache(self):
        with open('calibration.cache', 'rb') as file:
            return file.read()

    def write_calibration_cache(self, cache):
        pass


calibrator = Calibrator()"""


def calibrator(
    trt: Any, network: Any, feeds: Feeds, count: int, cuda: Cuda, path: str, events: Events
) -> Any:
    """It reads the first `count` of the feeds, and leaves its cache at `path`."""
    memory: Dict[str, Tuple[int, int, int, str, Layout]] = {}
    for tensor in (network.get_input(index) for index in range(network.num_inputs)):
        layout = Layout(list(feeds[0][tensor.name].shape), [], -1, 1)
        dtype = type_name(tensor.dtype)
        dtype = "FLOAT" if arrays.is_float(dtype) or dtype == "INT8" else dtype  # it calibrates in FP32
        size = buffers.size_in_bytes(layout, dtype)
        memory[tensor.name] = (cuda.pinned_memory(size), cuda.device_memory(size), size, dtype, layout)
    for at in range(count):  # TensorRT would swallow the error of a file that cannot be read
        events.alive()
        feeds[at]
    waiting = list(reversed(range(count)))

    class Calibrator(trt.IInt8EntropyCalibrator2):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.IInt8EntropyCalibrator2.__init__(self)

        def get_batch_size(self) -> int:
            return 1  # the batch is in the shapes

        def get_batch(self, names: List[str]) -> Optional[List[int]]:
            if not waiting:
                return None
            events.alive()
            feed = feeds[waiting.pop()]
            for name, (host, device, size, dtype, layout) in memory.items():
                arrays.write(feed[name], host, size, dtype, layout)
                cuda.copy_to_device(device, host, size)
            cuda.synchronize()
            return [memory[name][1] for name in names]

        def read_calibration_cache(self) -> None:
            return None

        def write_calibration_cache(self, cache: Any) -> None:
            write_atomically(path, cache)

    return Calibrator()
