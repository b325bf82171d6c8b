"""Runs an engine from FP32 "input" to FP32 "output": infer.py ENGINE IN.npy OUT.npy."""

import sys
from ctypes import c_size_t, c_void_p

import numpy as np
from bare_engine import BareEngine, cuda, made

path, given, taken = sys.argv[1:]
bare, values = BareEngine(path, short_ranges=False), np.load(given)
assert bare.context.set_input_shape("input", values.shape)
result = np.empty(tuple(bare.context.get_tensor_shape("output")), "f4")
source, target = (made("cuMemAlloc_v2", c_size_t(one.nbytes)) for one in (values, result))
bare.context.set_tensor_address("input", source.value)
bare.context.set_tensor_address("output", target.value)
cuda("cuMemcpyHtoD_v2", source, c_void_p(values.ctypes.data), c_size_t(values.nbytes))
cuda("cuCtxSynchronize")
assert bare.context.execute_async_v3(bare.stream.value)
cuda("cuCtxSynchronize")
cuda("cuMemcpyDtoH_v2", c_void_p(result.ctypes.data), target, c_size_t(result.nbytes))
np.save(taken, result)
