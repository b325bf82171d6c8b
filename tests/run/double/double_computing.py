"""Engines of the TensorRT double that compute, for `accuracy` and `tune`.

onnx's reference evaluator runs each node, and its result is rounded as the build allows. Times come from
a made-up price list. So it shows what is decided from given errors and times, and nothing about TensorRT.
"""

import ctypes
import errno
import hashlib
import json
import os
import pickle
import random
import signal
import time
from pathlib import Path

import double_runtime as runtime
import numpy as np
import onnx
from double_base import SCENARIO, note
from onnx.reference import ReferenceEvaluator

_NAMES = {1: "FLOAT", 10: "HALF", 3: "INT8", 6: "INT32", 7: "INT64", 17: "FP8"}
_NUMPY = {"FLOAT": "f4", "HALF": "f2", "INT32": "i4", "INT64": "i8"}
_MAGIC = b"ptrt" + bytes(28)
_CONVOLUTION_MS = {"fp32": 0.4, "fp16": 0.2, "int8": 0.1, "fp8": 0.12}
_LAUNCH_MS = SCENARIO.get("launch_ms", 0.02)


def _label(node):
    return node.name or "node_of_" + node.output[0]


def _load(path):
    """Like TensorRT's parser, it follows links to weights and takes no notice of recorded shapes."""
    model = onnx.load(os.fsdecode(path), load_external_data=False)
    for tensor in model.graph.initializer:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            place = onnx.external_data_helper.ExternalDataInfo(tensor)
            content = (Path(os.fsdecode(path)).parent / place.location).read_bytes()
            tensor.raw_data = content[place.offset or 0 :][: place.length]
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")
    del model.graph.value_info[:]
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def parse(path, network, tensor_class, layer_class, layer_types):
    model = network._model = _load(path)
    graph = model.graph
    tensors = {}
    for value in (*graph.input, *graph.value_info, *graph.output):
        kind = value.type.tensor_type
        shape = [size.dim_value or -1 for size in kind.shape.dim]
        tensors[value.name] = tensor_class(
            {"name": value.name, "shape": shape, "dtype": _NAMES[kind.elem_type]}
        )

    def known(names):
        return [tensors[name] for name in names if name in tensors]

    layers = [layer_class(_label(node), known(node.input), known(node.output)) for node in graph.node]
    for layer, node in zip(layers, graph.node):
        if node.op_type == "QuantizeLinear":
            layer.type = layer_types.QUANTIZE
    network._fill(known(one.name for one in graph.input), known(one.name for one in graph.output), layers)


def _calibrate(network, config):
    calibrator, seen = config.int8_calibrator, []
    assert calibrator.get_batch_size() == 1
    while calibrator.read_calibration_cache() is None:
        addresses = calibrator.get_batch([tensor.name for tensor in network._inputs])
        if addresses is None:
            calibrator.write_calibration_cache(memoryview(b"TRT-8600-EntropyCalibration2\nx: 3c010a14\n"))
            break
        seen.append(ctypes.c_float.from_address(addresses[0]).value)
    note(calibrated_on=seen)


def _luck(plan, level, has_cache):
    """A timing cache hands one build's bad choice of kernels on to the next build of the same."""
    notes = Path(SCENARIO["notes"])
    mark = notes.with_name(".unlucky-" + hashlib.sha1(repr((plan, level)).encode()).hexdigest())
    if notes.read_text().count('"built"') == SCENARIO.get("unlucky build"):
        mark.touch()
    return 1.05 if has_cache and mark.exists() else 1


def build(network, config):
    level = getattr(config, "builder_optimization_level", None)
    if level == 5 and SCENARIO.get("level 5") == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if level == 5 and SCENARIO.get("level 5") == "slow":
        note(hanging=os.getpid())
        time.sleep(600)
    if level == 5 and SCENARIO.get("level 5") == "full disk":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if network._flags & 2 and SCENARIO.get("strong typing") == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(SCENARIO.get("build_s", 0))
    is_quantized = any(node.op_type == "QuantizeLinear" for node in network._model.graph.node)
    flags = config._flags - {"INT8"} if is_quantized else config._flags
    if getattr(config, "int8_calibrator", None):
        _calibrate(network, config)
    obeys = "OBEY_PRECISION_CONSTRAINTS" in config._flags
    ends = [(tensor, tensor in network._inputs) for tensor in network._inputs + network._outputs]
    plan = {
        "model": network._model.SerializeToString(),
        "precision": "int8" if "INT8" in flags else "fp16" if "FP16" in flags else "fp32",
        "kept": [layer.name for layer in network._layers if obeys and layer._output_types],
        "profile": config._profiles[0],
        "tensors": [
            {
                "name": tensor.name,
                "input": is_input,
                "shape": list(tensor.shape),
                "dtype": str(tensor.dtype).partition(".")[2],
                "hwc8": tensor.allowed_formats == 1 << 2,
            }
            for tensor, is_input in ends
        ],
    }
    plan["luck"] = _luck(plan, level, config._has_cache)
    note(built=plan["precision"])
    return ICudaEngine(plan)


def load(content):
    return ICudaEngine(pickle.loads(content[len(_MAGIC) :]))


def _rounded(values, precision):
    if values.dtype != np.float32 or precision == "fp32":
        return values
    if precision == "int8" and values.any():
        step = np.abs(values).max() / 7  # coarse, so that it fails
        return np.round(values / step) * step
    return values.astype(np.float16).astype(np.float32)


class ICudaEngine(runtime.ICudaEngine):
    def __init__(self, plan):
        self._plan, self._model = plan, onnx.load_from_string(plan["model"])
        self._tensors = {tensor["name"]: tensor for tensor in plan["tensors"]}
        self._weights = {one.name: onnx.numpy_helper.to_array(one) for one in self._model.graph.initializer}
        self._producers = {node.output[0]: node for node in self._model.graph.node}
        self._layers = [
            (self._name(node), self._price(node) * plan["luck"])
            for node in self._model.graph.node
            if node.op_type != "DequantizeLinear"
            and not (node.op_type == "QuantizeLinear" and node.input[0] in self._weights)
        ]
        if "input reformat" in SCENARIO:
            name = "Reformatting CopyNode for Input Tensor 0 to " + self._layers[0][0]
            self._layers.insert(0, (name, SCENARIO["input reformat"]))
        self.num_io_tensors = self.num_bindings = len(self._tensors)
        self.num_layers = len(self._layers)

    def _precision(self, node):
        return "fp32" if _label(node) in self._plan["kept"] else self._plan["precision"]

    def _weights_quantizer(self, node):
        before = self._producers.get(node.input[1]) if node.op_type in ("Conv", "MatMul") else None
        return (
            self._producers.get(before.input[0]) if before and before.op_type == "DequantizeLinear" else None
        )

    def _name(self, node):
        quantizer = self._weights_quantizer(node)
        return f"{_label(quantizer)} + {_label(node)}" if quantizer else _label(node)

    def _price(self, node):
        if node.name in SCENARIO.get("ms in 16 and 8 bits", {}):
            return SCENARIO["ms in 16 and 8 bits"][node.name][bool(self._weights_quantizer(node))]
        if node.op_type != "Conv":
            return 0 if node.op_type == "Cast" else 0.01
        quantizer = self._weights_quantizer(node)
        if quantizer and node.name in SCENARIO.get("slow in 8 bits", []):
            return 0.5
        if quantizer:
            zero = self._weights[quantizer.input[-1]]
            return _CONVOLUTION_MS["fp8" if "float8" in zero.dtype.name else "int8"]
        weights = self._weights.get(node.input[1], np.zeros(8))
        precision = "fp16" if weights.dtype == np.float16 else self._precision(node)
        return _CONVOLUTION_MS[precision] * (1.5 if weights.shape[0] % 8 else 1)

    def _compute(self, feeds):
        values = {**self._weights, **feeds}
        opsets = {one.domain: one.version for one in self._model.opset_import}
        for node in self._model.graph.node:
            precision = self._precision(node)
            with np.errstate(all="ignore"):
                given = {name: _rounded(values[name], precision) for name in node.input if name}
                results = ReferenceEvaluator(node, opsets=opsets).run(None, given)
                values.update({name: _rounded(one, precision) for name, one in zip(node.output, results)})
        return values

    def serialize(self):
        return _MAGIC + pickle.dumps(self._plan)

    def create_execution_context(self, runtime_config=None):
        return IExecutionContext(self)

    def create_engine_inspector(self):
        return EngineInspector(self._layers)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_mode(self, name):
        return runtime.TensorIOMode.INPUT if self._tensors[name]["input"] else runtime.TensorIOMode.OUTPUT

    def get_tensor_location(self, name):
        return runtime.TensorLocation.DEVICE

    def get_tensor_dtype(self, name):
        return getattr(runtime.DataType, self._tensors[name]["dtype"])

    def get_tensor_shape(self, name):
        return tuple(self._tensors[name]["shape"])

    def get_tensor_profile_shape(self, name, profile_index):
        return self._plan["profile"][name]

    def get_tensor_vectorized_dim(self, name, profile_index=0):
        return 1 if self._tensors[name]["hwc8"] else -1

    def get_tensor_components_per_element(self, name, profile_index=0):
        return 8 if self._tensors[name]["hwc8"] else -1


class EngineInspector(runtime.EngineInspector):
    def __init__(self, layers):
        self._layers = layers

    def get_engine_information(self, format):
        return json.dumps({"Layers": [name for name, _ in self._layers], "Bindings": []})


class IExecutionContext(runtime.IExecutionContext):
    _last_inputs = None

    def set_input_shape(self, name, shape):
        low, _, high = self._engine._plan["profile"][name]
        self._shapes[name] = list(shape)
        return all(a <= size <= b for a, size, b in zip(low, shape, high))

    def get_tensor_shape(self, name):
        batch = next(iter(self._shapes.values()), [1])[0]
        return tuple(batch if size < 0 else size for size in self._engine._tensors[name]["shape"])

    def get_tensor_strides(self, name):
        shape = self.get_tensor_shape(name)
        if self._engine._tensors[name]["hwc8"]:
            packs = -(-shape[1] // 8)
            return (packs * shape[2] * shape[3], 1, packs * shape[3], packs)
        return tuple(int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))

    def _view(self, name, address):
        tensor, shape = self._engine._tensors[name], self.get_tensor_shape(name)
        stored = (shape[0], *shape[2:], -(-shape[1] // 8) * 8) if tensor["hwc8"] else shape
        dtype = np.dtype(_NUMPY[tensor["dtype"]])
        size = int(np.prod(stored)) * dtype.itemsize
        assert runtime.device.block_size(address) >= size, "an illegal memory access was encountered"
        values = np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(stored)
        return np.moveaxis(values[..., : shape[1]], -1, 1) if tensor["hwc8"] else values

    def _run(self, addresses, stream, batch=None):
        engine = self._engine
        views = {name: self._view(name, address) for name, address in addresses.items()}
        declared = {
            one.name: _NUMPY[_NAMES[one.type.tensor_type.elem_type]] for one in engine._model.graph.input
        }
        feeds = {name: views[name].astype(dtype) for name, dtype in declared.items()}
        if self._last_inputs != [one.tobytes() for one in feeds.values()]:
            self._last_inputs = [one.tobytes() for one in feeds.values()]
            note(first_input=float(next(iter(feeds.values())).flat[0]))
            values = engine._compute(feeds)
            for name in views.keys() - feeds.keys():
                with np.errstate(all="ignore"):
                    views[name][...] = values[name]
                if engine._plan["precision"] != "fp32" and len(views[name]) == SCENARIO.get("wrong at batch"):
                    views[name][...] = 0
        capturing = runtime.device.capturing(stream)
        self._timers_captured = self._timers_captured or (capturing and self.profiler is not None)
        self._timers_set = not capturing and self.profiler is not None
        scale = len(next(iter(feeds.values()))) ** 0.5 * (
            1 + SCENARIO.get("noise", 0) * random.uniform(-1, 1)
        )
        gaps = 0 if capturing else _LAUNCH_MS * sum(ms > 0 for _, ms in engine._layers)
        runtime.device.run([(name, ms * scale) for name, ms in engine._layers] + [("", gaps)], stream)
        return True

    def _report(self):
        for name, ms in self._engine._layers:
            self.profiler.report_layer_time(name, ms)
