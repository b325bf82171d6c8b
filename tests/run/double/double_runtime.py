"""The half of the TensorRT double that executes. It is strict where the real one would misbehave."""

import ctypes
import functools
import json
import operator
import os
import signal
import time
import weakref

from double_base import RELEASE, SCENARIO, Bound, Member, enumeration, note, offers

if RELEASE == "every name":
    device = None
elif SCENARIO.get("real_gpu"):
    import double_gpu as device
else:
    import double_device as device

DataType = enumeration("DataType", "FLOAT HALF INT8 INT32 INT64 BF16 FP8")
TensorIOMode = enumeration("TensorIOMode", "NONE INPUT OUTPUT")
TensorLocation = enumeration("TensorLocation", "DEVICE HOST")
ProfilingVerbosity = enumeration("ProfilingVerbosity", "LAYER_NAMES_ONLY NONE DETAILED VERBOSE")
LayerInformationFormat = enumeration("LayerInformationFormat", "ONELINE JSON")
DynamicShapesKernelSpecializationStrategy = enumeration(
    "DynamicShapesKernelSpecializationStrategy", "LAZY EAGER"
)

LAYERS = SCENARIO.get("layers", [["conv1 + relu1", 1.0], ["pool", 0.5]])
TENSORS = SCENARIO.get(
    "tensors",
    [{"name": "x", "input": True, "shape": [1, 3, 8, 8]}, {"name": "y", "shape": [1, 10]}],
)
PROFILES = SCENARIO.get("profiles", [{}])  # each: input name to its min, opt and max
_BY_NAME = {tensor["name"]: tensor for tensor in TENSORS}
_BYTES = {"FLOAT": 4, "HALF": 2, "INT8": 1, "INT32": 4, "INT64": 8}
_DATA_DEPENDENT = -2


def _bound_tensor(index):
    return TENSORS[index % len(TENSORS)]


def _dtype(tensor):
    return getattr(DataType, tensor.get("dtype", "FLOAT"))


def _public_shape(shape):
    return tuple(max(size, -1) for size in shape)


class ILogger(Bound):
    def log(self, severity, message):
        raise NotImplementedError


class Logger(ILogger):
    _constructible = True
    INFO = Member(3)
    INFO.label = "Severity.INFO"

    def __init__(self, min_severity=2):
        pass

    def log(self, severity, message):
        print("[TensorRT] " + ("ERROR: " if severity == 1 else "INFO: ") + message, flush=True)


class IProfiler(Bound):
    def __init__(self):
        if not offers("IProfiler.report_layer_time") and not isinstance(self, Profiler):
            raise TypeError("IProfiler: No constructor defined!")

    def report_layer_time(self, layer_name, ms):
        raise NotImplementedError


class Profiler(IProfiler):
    def report_layer_time(self, layer_name, ms):
        os.write(1, f"{layer_name}: {ms:g}ms\n".encode())


class IOutputAllocator(Bound):
    """A subclass defines reallocate_output and notify_shape."""


class IRuntimeConfig(Bound):
    dynamic_shapes_kernel_specialization_strategy = 0


class EngineInspector(Bound):
    execution_context = None

    def get_engine_information(self, format):
        tensor = {"Location": "Device", "Dimensions": [1, 8], "Format/Datatype": "Half"}
        layers = [
            {
                "Name": name,
                "LayerType": "CaskConvolution" if "conv" in name else "CaskPooling",
                "Inputs": [dict(tensor, Name=f"t{index}")],
                "Outputs": [dict(tensor, Name=f"t{index + 1}")],
            }
            for index, (name, _) in enumerate(LAYERS)
        ]
        return json.dumps({"Layers": layers, "Bindings": ["t0", f"t{len(LAYERS)}"]})


class IExecutionContext(Bound):
    enqueue_emits_profile = True
    nvtx_verbosity = None

    def __init__(self, engine):
        self._engine = engine
        self._profiler = lambda: None
        self._profile = 0
        self._shapes, self._addresses, self._allocators = {}, {}, {}
        self._runs = self._launches_seen = 0
        self._timers_set = self._timers_captured = False

    @property
    def engine(self):
        return self._engine

    @property
    def profiler(self):
        return self._profiler()

    @profiler.setter
    def profiler(self, profiler):
        # Only the C++ object's raw pointer is kept, without the bindings' keep-alive, so that a
        # profiler which does not own its lifetime crashes here.
        assert isinstance(profiler, IProfiler)
        context = weakref.ref(self)
        self._profiler = weakref.ref(profiler, lambda _: context() and os.abort())

    def set_optimization_profile_async(self, profile_index, stream_handle):
        self._profile = profile_index
        return True

    def set_input_shape(self, name, shape):
        return self._set_shape(name, shape)

    def set_binding_shape(self, binding, shape):
        return self._set_shape(self._own_binding(binding)["name"], shape)

    def set_shape_input(self, binding, shape):
        return self._set_shape(self._own_binding(binding)["name"], shape)

    def get_tensor_shape(self, name):
        return _public_shape(self._shape(_BY_NAME[name]))

    def get_binding_shape(self, binding):
        return _public_shape(self._shape(self._own_binding(binding)))

    def get_tensor_strides(self, name):
        return self._strides(_BY_NAME[name])

    def get_strides(self, binding):
        return self._strides(self._own_binding(binding))

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return True

    def get_tensor_address(self, name):
        return self._addresses.get(name, 0)

    def set_output_allocator(self, name, output_allocator):
        self._allocators[name] = output_allocator
        return True

    def execute(self, batch_size=1, bindings=()):
        return self._run(self._by_name(bindings), None, batch_size)

    def execute_async(self, batch_size=1, bindings=(), stream_handle=0, input_consumed=None):
        return self._run(self._by_name(bindings), stream_handle, batch_size)

    def execute_v2(self, bindings):
        return self._run(self._by_name(bindings), None)

    def execute_async_v2(self, bindings, stream_handle, input_consumed=None):
        return self._run(self._by_name(bindings), stream_handle)

    def execute_async_v3(self, stream_handle):
        return self._run(self._addresses, stream_handle)

    def report_to_profiler(self):
        launched = self._timers_captured and device.graph_launches() > self._launches_seen
        if not (self._timers_set or launched):
            return False
        self._timers_set, self._launches_seen = False, device.graph_launches()
        self._report()
        return True

    def _own_binding(self, binding):
        assert binding // len(TENSORS) == self._profile, "a binding of another profile"
        return _bound_tensor(binding)

    def _by_name(self, bindings):
        start = self._profile * len(TENSORS) if len(bindings) > len(TENSORS) else 0
        return {tensor["name"]: address for tensor, address in zip(TENSORS, bindings[start:])}

    def _set_shape(self, name, shape):
        low, _, high = PROFILES[self._profile][name]
        self._shapes[name] = list(shape)
        return all(a <= size <= b for a, size, b in zip(low, shape, high))

    def _shape(self, tensor):
        if tensor.get("input") and not tensor.get("holds_shape"):
            return self._shapes.get(tensor["name"], tensor["shape"])
        batch = self._shapes.get(TENSORS[0]["name"], [-1])[0]
        return [batch if size == -1 else size for size in tensor["shape"]]

    def _strides(self, tensor):
        shape, strides = self._shape(tensor), [1]
        for axis in range(len(shape) - 1, 0, -1):
            length = tensor.get("vector", 1) if axis == 1 else 1
            strides.insert(0, strides[0] * -(-shape[axis] // length))
        return tensor.get("strides", strides)

    def _check_memory(self, tensor, address, batch):
        name, shape = tensor["name"], self._shape(tensor)
        if _DATA_DEPENDENT in shape:
            address, size = self._allocators[name].reallocate_output(name, 0, 4096, 256), 4096
            self._allocators[name].notify_shape(name, (1, 1024))
        else:
            assert min(shape) >= 0, "Not all shapes are specified"
            size = shape[0] * self._strides(tensor)[0] * tensor.get("vector", 1)
            size *= batch * _BYTES[tensor.get("dtype", "FLOAT")]
        assert device.block_size(address) >= size, "an illegal memory access was encountered"
        if tensor.get("holds_shape") and offers("IExecutionContext.set_input_shape"):
            kind = ctypes.c_int64 if tensor["dtype"] == "INT64" else ctypes.c_int32
            self._shapes[name] = list((kind * shape[0]).from_address(address))

    def _run(self, addresses, stream, batch=None):
        assert (batch is None) == ("implicit_batch" not in SCENARIO), "the wrong kind of batch"
        fault = SCENARIO.get("fault")
        if fault == "crash" or (fault == "crash when profiled" and self.profiler):
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.profiler and SCENARIO.get("crash when profiled at") in self._shapes.values():
            os.kill(os.getpid(), signal.SIGSEGV)
        if fault == "raise":
            raise AttributeError("'tensorrt.tensorrt.IExecutionContext' object has no attribute 'run'")
        if fault == "hang":
            note(hanging=os.getpid())
            time.sleep(600)
        if not SCENARIO.get("unbound"):
            for tensor in TENSORS:
                self._check_memory(tensor, addresses.get(tensor["name"], 0), batch or 1)
        if not self._runs:
            note(shapes=self._shapes, profile=self._profile, batch=batch)
            note(nvtx=str(getattr(self, "nvtx_verbosity", None)))
        emits = stream is None or getattr(self, "enqueue_emits_profile", True)
        if stream is not None and device.capturing(stream):
            if fault == "no capture" or not self._runs or (self.profiler and emits):
                return False
            self._timers_captured = self.profiler is not None
        elif self.profiler and emits:
            self._report()
        else:
            self._timers_set = self.profiler is not None
        self._runs += 1
        if SCENARIO.get("notes_every_shape"):
            note(step=self._shapes)
        device.run(self._layers(), stream)
        return True

    def _layers(self):
        """`grows` gives a layer more time for each element of an input, as [name, input, ms]."""
        more = {
            name: ms * functools.reduce(operator.mul, self._shape(_BY_NAME[tensor]))
            for name, tensor, ms in SCENARIO.get("grows", [])
        }
        return [(name, ms + more.get(name, 0)) for name, ms in LAYERS]

    def _report(self):
        for name, ms in self._layers():
            self.profiler.report_layer_time(name, ms + SCENARIO.get("profiler_cost", 0))


class ICudaEngine(Bound):
    num_layers = SCENARIO.get("num_layers", len(LAYERS))
    num_optimization_profiles = len(PROFILES)
    num_bindings = len(TENSORS) * len(PROFILES)
    num_io_tensors = len(TENSORS)
    num_aux_streams = 0
    device_memory_size = device_memory_size_v2 = 3000000
    profiling_verbosity = getattr(ProfilingVerbosity, SCENARIO.get("verbosity", "LAYER_NAMES_ONLY"), None)
    has_implicit_batch_dimension = "implicit_batch" in SCENARIO
    max_batch_size = SCENARIO.get("implicit_batch", 1)

    def create_execution_context(self, runtime_config=None):
        note(eager=int(getattr(runtime_config, "dynamic_shapes_kernel_specialization_strategy", 0)))
        return IExecutionContext(self)

    def create_runtime_config(self):
        return IRuntimeConfig()

    def create_engine_inspector(self):
        return EngineInspector()

    def serialize(self):
        return b"ptrt" + bytes(28)

    def get_tensor_name(self, index):
        return TENSORS[index]["name"]

    def get_binding_index(self, name):
        return list(_BY_NAME).index(name)

    def get_binding_name(self, index):
        return _bound_tensor(index)["name"]

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if _BY_NAME[name].get("input") else TensorIOMode.OUTPUT

    def binding_is_input(self, index):
        return bool(_bound_tensor(index).get("input"))

    def get_tensor_location(self, name):
        return TensorLocation.HOST if _BY_NAME[name].get("holds_shape") else TensorLocation.DEVICE

    def get_location(self, index):
        on_host = _bound_tensor(index).get("holds_shape")
        return TensorLocation.HOST if on_host else TensorLocation.DEVICE

    def is_shape_inference_io(self, name):
        return bool(_BY_NAME[name].get("holds_shape"))

    def is_shape_binding(self, binding):
        return bool(_bound_tensor(binding).get("holds_shape"))

    def get_tensor_dtype(self, name):
        return _dtype(_BY_NAME[name])

    def get_binding_dtype(self, index):
        return _dtype(_bound_tensor(index))

    def get_tensor_shape(self, name):
        return _public_shape(_BY_NAME[name]["shape"])

    def get_binding_shape(self, index):
        return _public_shape(_bound_tensor(index)["shape"])

    def get_tensor_profile_shape(self, name, profile_index):
        return PROFILES[profile_index][name]

    def get_tensor_profile_values(self, profile_index, name):
        return PROFILES[profile_index][name]

    def get_profile_shape(self, profile_index, binding):
        return PROFILES[profile_index][_bound_tensor(binding)["name"]]

    def get_profile_shape_input(self, profile_index, binding):
        name = binding if isinstance(binding, str) else _bound_tensor(binding)["name"]
        # The real ones take the number of dimensions for the number of values.
        return [values[: len(_BY_NAME[name]["shape"])] for values in PROFILES[profile_index][name]]

    def get_tensor_vectorized_dim(self, name, profile_index=0):
        return 1 if "vector" in _BY_NAME[name] else -1

    def get_binding_vectorized_dim(self, index):
        return 1 if "vector" in _bound_tensor(index) else -1

    def get_tensor_components_per_element(self, name, profile_index=0):
        return _BY_NAME[name].get("vector", -1)

    def get_binding_components_per_element(self, index):
        return _bound_tensor(index).get("vector", -1)


class Runtime(Bound):
    _constructible = True
    DLA_core = -1
    num_DLA_cores = SCENARIO.get("dla_cores", 0)
    engine_host_code_allowed = False

    def __init__(self, logger):
        self._logger = logger

    def deserialize_cuda_engine(self, serialized_engine):
        if SCENARIO.get("computing"):
            import double_computing

            return double_computing.load(bytes(serialized_engine))
        errors = SCENARIO.get("load_errors", [])
        if bytes(serialized_engine)[1:4] != b"trt":
            errors = ["Serialization assertion magicTagRead == kMAGIC_TAG failed.Magic tag does not match"]
        if "needs_symbol" in SCENARIO and not hasattr(ctypes.CDLL(None), SCENARIO["needs_symbol"]):
            errors = [
                "getPluginCreator could not find plugin YoloLayer_TRT version 1",
                "Cannot deserialize plugin since corresponding IPluginCreator not found in Plugin Registry",
            ]
        for message in errors:
            self._logger.log(1, message)
        note(
            dla_core=getattr(self, "DLA_core", None),
            host_code=getattr(self, "engine_host_code_allowed", None),
        )
        return None if errors else ICudaEngine()
