"""Ultralytics' `predict` on a 1080p frame, with YOLO11n: detector.py ENGINE FRAMES [gpu-resize].

It prints Ultralytics' own mean milliseconds for each stage, and the frame's. With `gpu-resize`, the frame is
resized and normalised on the GPU, as Layerscope advises.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=tempfile.gettempdir())

import numpy as np
import torch
import torchvision  # noqa: F401 (Ultralytics uses its NMS once it is loaded)
from ultralytics import YOLO

SIDE, HEIGHT, WIDTH = 640, 1080, 1920
WARM_UP_FRAMES = 10


class Detector:
    def __init__(self, engine: str) -> None:
        # Ultralytics keeps a model's description before the engine's bytes.
        names = dict(enumerate(map(str, range(80))))
        facts = {
            "task": "detect",
            "stride": 32,
            "batch": 1,
            "channels": 3,
            "imgsz": [SIDE] * 2,
            "names": names,
        }
        header = json.dumps(facts).encode()
        self.frame = np.random.default_rng(0).integers(0, 255, (HEIGHT, WIDTH, 3), np.uint8)
        with tempfile.NamedTemporaryFile(suffix=".engine") as file:
            file.write(len(header).to_bytes(4, "little") + header + Path(engine).read_bytes())
            file.flush()
            self.model = YOLO(file.name, task="detect")
            # The weights are random, so the threshold is whatever lets a dozen boxes pass.
            best = self.model(self.frame, conf=1e-6, max_det=12, verbose=False)[0]
        self.threshold = float(best.boxes.conf[-1])

    def resize_on_gpu(self) -> None:
        pinned = torch.empty(self.frame.shape, dtype=torch.uint8).pin_memory()
        rows = SIDE * HEIGHT // WIDTH

        def preprocess(images: list[Any]) -> Any:
            np.copyto(pinned.numpy(), images[0])
            pixels = pinned.cuda(non_blocking=True).permute(2, 0, 1).flip(0)[None].float()
            small = torch.nn.functional.interpolate(pixels, (rows, SIDE), mode="bilinear")
            margin = (SIDE - rows) // 2
            return (torch.nn.functional.pad(small, (0, 0, margin, margin), value=114) / 255).contiguous()

        self.model.predictor.preprocess = preprocess

    def detect(self) -> dict[str, float]:
        start = time.perf_counter()
        speed = self.model(self.frame, conf=self.threshold, verbose=False)[0].speed
        return {**speed, "frame": (time.perf_counter() - start) * 1e3}


def main(engine: str, frames: str, *changes: str) -> None:
    detector = Detector(engine)
    if "gpu-resize" in changes:
        detector.resize_on_gpu()
    times = [detector.detect() for _ in range(int(frames))][WARM_UP_FRAMES:]
    print(json.dumps({name: statistics.mean(each[name] for each in times) for name in times[0]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
