"""An engine run as a user's program runs one, with no part of Layerscope's driver."""

import ctypes
import random
import struct
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p

import tensorrt as trt

driver = ctypes.CDLL("libcuda.so.1")


def cuda(function, *arguments):
    status = getattr(driver, function)(*arguments)
    assert status == 0, f"{function}: {status}"


def made(function, *arguments):
    handle = c_void_p()
    cuda(function, byref(handle), *arguments)
    return handle


def elapsed_ms(start, end):
    ms = c_float()
    cuda("cuEventElapsedTime", byref(ms), start, end)
    return ms.value


class BareEngine:
    def __init__(self, path, short_ranges):
        cuda("cuInit", 0)
        cuda("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
        self.stream = made("cuStreamCreate", 1)
        self.runtime = trt.Runtime(trt.Logger(trt.Logger.WARNING))
        with open(path, "rb") as file:
            self.engine = engine = self.runtime.deserialize_cuda_engine(file.read())
        self.context = engine.create_execution_context()
        if short_ranges:
            self.context.nvtx_verbosity = trt.ProfilingVerbosity.LAYER_NAMES_ONLY
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        for name in names:
            is_input = engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            if is_input and -1 in list(engine.get_tensor_shape(name)):
                self.context.set_input_shape(name, engine.get_tensor_profile_shape(name, 0)[1])
        pattern = struct.pack("<1021f", *(random.uniform(-1, 1) for _ in range(1021)))
        for name in names:
            size = 8 * trt.volume(self.context.get_tensor_shape(name))
            address = made("cuMemAlloc_v2", c_size_t(size))
            is_float = engine.get_tensor_dtype(name) == trt.float32
            content = pattern * (size // len(pattern) + 1) if is_float else bytes(size)
            cuda("cuMemcpyHtoD_v2", address, content, c_size_t(size))
            self.context.set_tensor_address(name, address.value)

    def enqueue(self):
        assert self.context.execute_async_v3(self.stream.value)

    def record(self, event):
        cuda("cuEventRecord", event, self.stream)

    def wait(self):
        cuda("cuStreamSynchronize", self.stream)

    def captured(self):
        """A function that launches the inference as a CUDA graph."""
        self.enqueue()
        self.wait()
        cuda("cuStreamBeginCapture_v2", self.stream, 0)
        self.enqueue()
        graph = c_void_p()
        cuda("cuStreamEndCapture", self.stream, byref(graph))
        ready = made("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        return lambda: cuda("cuGraphLaunch", ready, self.stream)
