"""A program as a user writes one, with no part of Layerscope's driver: application.py ENGINE MODE [COUNT].

plain, graph    run inferences, with a pause between them
latency         print the median GPU time of a bare loop, plain and as a CUDA graph
profile         save layerscope.Profiler's times as profile.json
"""

import ctypes
import json
import random
import statistics
import struct
import sys
import time
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p

import tensorrt as trt

path, mode, count = sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 20
driver = ctypes.CDLL("libcuda.so.1")


def cuda(function, *arguments):
    status = getattr(driver, function)(*arguments)
    assert status == 0, f"{function}: {status}"


def made(function, *arguments):
    handle = c_void_p()
    cuda(function, byref(handle), *arguments)
    return handle


cuda("cuInit", 0)
cuda("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
stream = made("cuStreamCreate", 1)
runtime = trt.Runtime(trt.Logger(trt.Logger.WARNING))
with open(path, "rb") as file:
    engine = runtime.deserialize_cuda_engine(file.read())
context = engine.create_execution_context()
if mode == "latency":
    context.nvtx_verbosity = trt.ProfilingVerbosity.LAYER_NAMES_ONLY
names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
for name in names:
    if engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT and -1 in list(engine.get_tensor_shape(name)):
        context.set_input_shape(name, engine.get_tensor_profile_shape(name, 0)[1])
pattern = struct.pack("<1021f", *(random.uniform(-1, 1) for _ in range(1021)))
for name in names:
    size = 8 * trt.volume(context.get_tensor_shape(name))
    address = made("cuMemAlloc_v2", c_size_t(size))
    is_float = engine.get_tensor_dtype(name) == trt.float32
    cuda(
        "cuMemcpyHtoD_v2",
        address,
        pattern * (size // len(pattern) + 1) if is_float else bytes(size),
        c_size_t(size),
    )
    context.set_tensor_address(name, address.value)


def enqueue():
    assert context.execute_async_v3(stream.value)


def captured():
    enqueue()
    cuda("cuStreamSynchronize", stream)
    cuda("cuStreamBeginCapture_v2", stream, 0)
    enqueue()
    graph = c_void_p()
    cuda("cuStreamEndCapture", stream, byref(graph))
    ready = made("cuGraphInstantiateWithFlags", graph, c_uint64(0))
    return lambda: cuda("cuGraphLaunch", ready, stream)


def serve(launch):
    for _ in range(count):
        launch()
        cuda("cuStreamSynchronize", stream)
        time.sleep(0.002)


def median_ms(launch):
    events = [made("cuEventCreate", 0) for _ in range(count + 1)]
    for _ in range(count // 2):
        launch()
    for event in events:
        launch()
        cuda("cuEventRecord", event, stream)
    cuda("cuStreamSynchronize", stream)
    times = [c_float() for _ in range(count)]
    for ms, start, end in zip(times, events, events[1:]):
        cuda("cuEventElapsedTime", byref(ms), start, end)
    return statistics.median(ms.value for ms in times)


if mode == "latency":
    print(json.dumps({"plain": median_ms(enqueue), "graph": median_ms(captured())}))
elif mode == "profile":
    import layerscope

    enqueue()
    with layerscope.Profiler(context) as profiler:
        serve(enqueue)
    profiler.save("profile.json")
else:
    serve(captured() if mode == "graph" else enqueue)
