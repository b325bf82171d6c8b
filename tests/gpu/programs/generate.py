"""A bare generating loop for gpu_models.decoder: generate.py ENGINE TOKENS PROMPT_LENGTH...

It prints, for each prompt, the milliseconds to its first token and the tokens a second after that.
"""

import ctypes
import json
import sys
import time
from ctypes import c_size_t, c_void_p

import numpy as np
from bare_engine import BareEngine, cuda, made

ROOM = 1 << 26

bare = BareEngine(sys.argv[1], short_ranges=True)
engine, context = bare.engine, bare.context
names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
device = {name: made("cuMemAlloc_v2", c_size_t(ROOM)).value for name in names}
caches = [(name, name.replace("past_key_values", "present")) for name in names if name.startswith("past")]
_, heads, _, depth = engine.get_tensor_shape(caches[0][0])
words = engine.get_tensor_shape("logits")[-1]


def pinned(count, kind):
    address = made("cuMemAllocHost_v2", c_size_t(4 * count)).value
    return np.frombuffer((ctypes.c_char * (4 * count)).from_address(address), kind)


staged = {name: pinned(1 << 14, "i4") for name in ("input_ids", "attention_mask", "position_ids")}
staged["attention_mask"][:] = 1
scores = pinned(words, "f4")
for name, address in device.items():
    context.set_tensor_address(name, address)


def step(tokens, past):
    count = len(tokens)
    staged["input_ids"][:count], staged["position_ids"][:count] = tokens, np.arange(past, past + count)
    for name, values in staged.items():
        length = past + count if name == "attention_mask" else count
        context.set_input_shape(name, (1, length))
        source = c_void_p(values.ctypes.data)
        cuda("cuMemcpyHtoDAsync_v2", c_void_p(device[name]), source, c_size_t(4 * length), bare.stream)
    for old, new in caches:
        device[old], device[new] = device[new], device[old]
        context.set_input_shape(old, (1, heads, past, depth))
        context.set_tensor_address(old, device[old])
        context.set_tensor_address(new, device[new])
    bare.enqueue()
    last = c_void_p(device["logits"] + 4 * words * (count - 1))
    cuda("cuMemcpyDtoHAsync_v2", c_void_p(scores.ctypes.data), last, c_size_t(4 * words), bare.stream)
    bare.wait()
    return int(scores.argmax())


def generate(length, count):
    start = time.perf_counter()
    token = step(np.arange(length), 0)
    first = time.perf_counter()
    for at in range(count):
        token = step([token], length + at)
    return {"first_ms": 1000 * (first - start), "per_second": count / (time.perf_counter() - first)}


print(json.dumps([generate(int(length), int(sys.argv[2])) for length in sys.argv[3:]]))
