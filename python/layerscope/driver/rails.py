"""A Jetson's power monitors, where NVML tells nothing."""

import glob
import os
from typing import Dict, List

# Each board has one of these sets. The first two are totals that include the other rails.
_WHOLE_MODULE = (["VDD_IN"], ["POM_5V_IN"], ["VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"])


def _text(path: str) -> str:
    with open(path, encoding="ascii", errors="replace") as file:
        return file.read().strip()


def _find(drivers: str) -> Dict[str, List[str]]:
    """By rail, the files whose product is its power: millivolts and milliamperes, or milliwatts."""
    rails = {}
    for label in sorted(glob.glob(os.path.join(drivers, "ina3221/*/hwmon/hwmon*/in[1-3]_label"))):
        folder, channel = os.path.dirname(label), label[-len("1_label")]
        rails[_text(label)] = [f"{folder}/in{channel}_input", f"{folder}/curr{channel}_input"]
    for label in sorted(glob.glob(os.path.join(drivers, "ina3221x/*/iio:device*/rail_name_[0-2]"))):
        rails[_text(label)] = [f"{os.path.dirname(label)}/in_power{label[-1]}_input"]
    rails.pop("NC", None)
    return rails


class Rails:
    """`names` is empty if there are none. A file that needs root raises PermissionError."""

    def __init__(self, drivers: str = "/sys/bus/i2c/drivers") -> None:
        self._files = _find(drivers)
        wholes = (names for names in _WHOLE_MODULE if set(names) <= set(self._files))
        self.names: List[str] = next(wholes, list(self._files))

    def watts(self) -> float:
        total = 0.0
        for name in self.names:
            power = 1.0
            for path in self._files[name]:
                power *= float(_text(path)) / 1000
            total += power
        return total
