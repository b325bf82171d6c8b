"""Prints TensorRT's version and the path of its library."""

import json

import tensorrt

with open("/proc/self/maps") as maps:
    library = next(line.split(None, 5)[5].strip() for line in maps if "/libnvinfer.so" in line)
print(json.dumps([tensorrt.__version__, library]))
