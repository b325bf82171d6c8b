"""A detector and a classifier in one loop: pipeline.py DETECTOR CLASSIFIER FRAMES [threads] [calls].

It prints its own mean milliseconds for each stage. With `threads`, another thread prepares the frames. With
`calls`, the boxes are filtered in plain Python.
"""

import json
import queue
import statistics
import sys
import threading
import time
from collections import defaultdict
from ctypes import c_size_t, c_void_p

import numpy as np
from bare_engine import BareEngine, cuda

detector, classifier = (BareEngine(path, short_ranges=True) for path in sys.argv[1:3])
frames, is_threaded, makes_many_calls = int(sys.argv[3]), "threads" in sys.argv, "calls" in sys.argv
picture = np.random.randint(0, 255, (1080, 1920, 3), np.uint8)
times = defaultdict(list)


def normalise(image):
    return np.ascontiguousarray((image.astype(np.float32) / 255 - 0.5).transpose(2, 0, 1))


def preprocess():
    return normalise(picture[:900, :1200])


def infer(engine, pixels):
    name = engine.engine.get_tensor_name(0)
    size = min(pixels.nbytes, 2 * int(np.prod(engine.context.get_tensor_shape(name))))
    address = c_void_p(engine.context.get_tensor_address(name))
    cuda("cuMemcpyHtoD_v2", address, c_void_p(pixels.ctypes.data), c_size_t(size))
    engine.enqueue()
    engine.wait()


def suppress_boxes():
    kept = []
    if makes_many_calls:
        for box in range(600):
            kept += [box] * all(abs(box - other) > 9 for other in kept)
        return kept
    boxes = np.linspace(0, 600, 8400)
    while boxes.size:
        kept.append(boxes[0])
        boxes = boxes[np.abs(boxes - boxes[0]) > 4]
    return kept


def prepare_frames(ready):
    for _ in range(frames):
        start = time.perf_counter()
        pixels = preprocess()
        times["preprocess"].append(time.perf_counter() - start)
        ready.put(pixels)


def main():
    ready = queue.Queue(2)
    if is_threaded:
        threading.Thread(target=prepare_frames, args=(ready,)).start()
    for _ in range(frames):
        marks = [time.perf_counter()]
        pixels = ready.get() if is_threaded else preprocess()
        marks.append(time.perf_counter())
        infer(detector, pixels)
        marks.append(time.perf_counter())
        suppress_boxes()
        marks.append(time.perf_counter())
        infer(classifier, pixels)
        marks.append(time.perf_counter())
        names = ("get" if is_threaded else "preprocess", "detector", "suppress_boxes", "classifier")
        for at, name in enumerate(names):
            times[name].append(marks[at + 1] - marks[at])
    print(json.dumps({name: 1e3 * statistics.mean(each[3:]) for name, each in times.items()}))


main()
