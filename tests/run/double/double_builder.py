"""The half of the TensorRT double that builds, for releases whose libraries cannot be had.

It notes how the builder was set up, and unless the scenario is "computing" does no more.
Parsing and building are tested on real TensorRT-RTX.
"""

from double_base import SCENARIO, Bound, enumeration, note
from double_runtime import TENSORS, DataType, ICudaEngine

BuilderFlag = enumeration(
    "BuilderFlag", "FP16 INT8 FP8 GPU_FALLBACK BF16 TF32 OBEY_PRECISION_CONSTRAINTS STRICT_TYPES"
)
MemoryPoolType = enumeration("MemoryPoolType", "WORKSPACE")
TensorFormat = enumeration("TensorFormat", "LINEAR CHW2 HWC8 CHW4")
DeviceType = enumeration("DeviceType", "GPU DLA")
LayerType = enumeration("LayerType", "CONVOLUTION QUANTIZE DEQUANTIZE CONSTANT")
NetworkDefinitionCreationFlag = enumeration("NetworkDefinitionCreationFlag", "EXPLICIT_BATCH STRONGLY_TYPED")


class ITensor(Bound):
    name = shape = is_shape_tensor = dynamic_range = dtype = allowed_formats = None

    def __init__(self, tensor):
        self.dtype = getattr(DataType, tensor.get("dtype", "FLOAT"))
        self.name, self.shape = tensor["name"], tuple(tensor["shape"])
        self.is_shape_tensor = bool(tensor.get("holds_shape"))


class ILayer(Bound):
    type = getattr(LayerType, SCENARIO.get("layer_type", "CONVOLUTION"), None)
    name = precision = None
    num_inputs = num_outputs = 1

    def __init__(self, name, inputs, outputs):
        self.name, self._inputs, self._outputs, self._output_types = name, inputs, outputs, {}
        self.num_inputs, self.num_outputs = len(inputs), len(outputs)

    def get_input(self, index):
        return self._inputs[index]

    def get_output(self, index):
        return self._outputs[index]

    def set_output_type(self, index, dtype):
        self._output_types[index] = dtype


class INetworkDefinition(Bound):
    num_inputs = num_outputs = num_layers = None

    def __init__(self, flags):
        self._flags, self._model = flags, None
        inputs = [ITensor(tensor) for tensor in TENSORS if tensor.get("input")]
        outputs = [ITensor(TENSORS[-1])]
        self._fill(inputs, outputs, [ILayer("conv1", inputs, outputs)])

    def _fill(self, inputs, outputs, layers):
        self._inputs, self._outputs, self._layers = inputs, outputs, layers
        self.num_inputs, self.num_outputs, self.num_layers = len(inputs), len(outputs), len(layers)

    def get_input(self, index):
        return self._inputs[index]

    def get_output(self, index):
        return self._outputs[index]

    def get_layer(self, index):
        return self._layers[index]


class OnnxParser(Bound):
    _constructible = True

    def __init__(self, network, logger):
        self._network = network

    def parse_from_file(self, model):
        if SCENARIO.get("computing"):
            import double_computing

            double_computing.parse(model, self._network, ITensor, ILayer, LayerType)
        return True


class IOptimizationProfile(Bound):
    def __init__(self):
        self._shapes = {}

    def set_shape(self, input, min, opt, max):
        self._shapes[input] = [min, opt, max]

    def set_shape_input(self, input, min, opt, max):
        self._shapes[input] = [min, opt, max]


class ITimingCache(Bound):
    def __init__(self, content):
        self._content = content

    def serialize(self):
        return self._content + b"timed;"


class IProgressMonitor(Bound):
    def phase_start(self, phase_name, parent_phase, num_steps):
        raise NotImplementedError

    def step_complete(self, phase_name, step):
        raise NotImplementedError

    def phase_finish(self, phase_name):
        raise NotImplementedError


class IInt8Calibrator(Bound):
    pass


class IInt8EntropyCalibrator2(IInt8Calibrator):
    """A subclass defines get_batch_size, get_batch, read_calibration_cache and write_calibration_cache."""


class IBuilderConfig(Bound):
    builder_optimization_level = max_aux_streams = int8_calibrator = None
    profiling_verbosity = default_device_type = DLA_core = progress_monitor = None
    max_workspace_size = 0
    _has_cache = False

    def __init__(self):
        self._flags, self._profiles, self._cleared, self._workspace = set(), [], set(), None

    def set_flag(self, flag):
        self._flags.add(str(flag).partition(".")[2])

    def clear_flag(self, flag):
        self._cleared.add(str(flag).partition(".")[2])

    def set_memory_pool_limit(self, pool, pool_size):
        self._workspace = pool_size

    def set_calibration_profile(self, profile):
        return True

    def add_optimization_profile(self, profile):
        self._profiles.append(profile._shapes)

    def create_timing_cache(self, serialized_timing_cache):
        return ITimingCache(serialized_timing_cache)

    def set_timing_cache(self, cache, ignore_mismatch):
        self._has_cache = True
        return not cache._content.replace(b"timed;", b"")


class Builder(Bound):
    _constructible = True
    num_DLA_cores = SCENARIO.get("dla_cores", 0)

    def __init__(self, logger):
        pass

    def create_network(self, flags=0):
        return INetworkDefinition(flags)

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_engine(self, network, config):
        return self._build(network, config)

    def build_serialized_network(self, network, config):
        return self._build(network, config).serialize()

    def _build(self, network, config):
        tensors = [*network._inputs, *network._outputs]
        note(
            network_flags=network._flags,
            input_shapes=[list(tensor.shape) for tensor in network._inputs],
            flags=sorted(config._flags),
            built_for=config._profiles,
            verbosity=str(config.profiling_verbosity),
            workspace=getattr(config, "max_workspace_size", None),
            pool_limit=config._workspace,
            cleared=sorted(config._cleared),
            level=getattr(config, "builder_optimization_level", None),
            aux_streams=getattr(config, "max_aux_streams", None),
            formats={tensor.name: [str(tensor.dtype), tensor.allowed_formats] for tensor in tensors},
            constrained={one.name: str(one.precision) for one in network._layers if one._output_types},
            build_device=str(config.default_device_type),
            ranges={tensor.name: getattr(tensor, "dynamic_range", None) for tensor in tensors},
        )
        if network._model:
            import double_computing

            return double_computing.build(network, config)
        return ICudaEngine()


class IPluginRegistry(Bound):
    all_creators = plugin_creator_list = ()

    def load_library(self, plugin_path):
        note(registered=plugin_path)
        return object()
