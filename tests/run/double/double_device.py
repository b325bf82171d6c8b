"""The TensorRT double's view of cuda_double.c and, when it is being recorded, of the fake CUPTI."""

import ctypes
import os

import double_nvtx

_cuda = ctypes.CDLL("libcuda.so.1")
_cuda.double_block_size.restype = ctypes.c_size_t
_cupti = None
if "CUDA_INJECTION64_PATH" in os.environ:
    _cupti = ctypes.CDLL(os.environ["LAYERSCOPE_CUPTI"])
    _cupti.fake_start()


def run(layers, stream):
    _cuda.double_work(ctypes.c_double(sum(ms for _, ms in layers)), ctypes.c_void_p(stream))
    if _cupti:
        double_nvtx.enqueue(
            layers, lambda index, ms: _cupti.fake_launch(b"kernel_%d" % index, int(ms * 1000))
        )


def capturing(stream):
    return bool(_cuda.double_capturing(ctypes.c_void_p(stream)))


def graph_launches():
    return _cuda.double_graph_launches()


def block_size(address):
    return _cuda.double_block_size(ctypes.c_void_p(address))
