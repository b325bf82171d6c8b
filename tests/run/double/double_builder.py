"""The half of the TensorRT double that builds, for releases whose libraries cannot be had.

It only notes how the builder was set up. Parsing and building are tested on real TensorRT-RTX.
"""

from double_base import SCENARIO, Bound, enumeration, note
from double_runtime import TENSORS, ICudaEngine

BuilderFlag = enumeration("BuilderFlag", "FP16 INT8 GPU_FALLBACK BF16")
DeviceType = enumeration("DeviceType", "GPU DLA")
LayerType = enumeration("LayerType", "CONVOLUTION QUANTIZE DEQUANTIZE")
NetworkDefinitionCreationFlag = enumeration("NetworkDefinitionCreationFlag", "EXPLICIT_BATCH STRONGLY_TYPED")


class ITensor(Bound):
    name = shape = is_shape_tensor = dynamic_range = None

    def __init__(self, tensor):
        self.name, self.shape = tensor["name"], tuple(tensor["shape"])
        self.is_shape_tensor = bool(tensor.get("holds_shape"))


class ILayer(Bound):
    type = getattr(LayerType, SCENARIO.get("layer_type", "CONVOLUTION"), None)
    num_outputs = 1

    def __init__(self):
        self._output = ITensor(TENSORS[-1])

    def get_output(self, index):
        return self._output


class INetworkDefinition(Bound):
    num_inputs = sum(bool(tensor.get("input")) for tensor in TENSORS)
    num_layers = 1

    def __init__(self, flags):
        self._flags = flags
        self._inputs = [ITensor(tensor) for tensor in TENSORS if tensor.get("input")]
        self._layer = ILayer()

    def get_input(self, index):
        return self._inputs[index]

    def get_layer(self, index):
        return self._layer


class OnnxParser(Bound):
    _constructible = True

    def __init__(self, network, logger):
        pass

    def parse_from_file(self, model):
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


class IBuilderConfig(Bound):
    profiling_verbosity = default_device_type = DLA_core = progress_monitor = None
    max_workspace_size = 0

    def __init__(self):
        self._flags, self._profiles = set(), []

    def set_flag(self, flag):
        self._flags.add(str(flag).partition(".")[2])

    def set_memory_pool_limit(self, pool, pool_size):
        raise NotImplementedError

    def add_optimization_profile(self, profile):
        self._profiles.append(profile._shapes)

    def create_timing_cache(self, serialized_timing_cache):
        return ITimingCache(serialized_timing_cache)

    def set_timing_cache(self, cache, ignore_mismatch):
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
        tensors = [*network._inputs, network._layer._output]
        note(
            network_flags=network._flags,
            input_shapes=[list(tensor.shape) for tensor in network._inputs],
            flags=sorted(config._flags),
            built_for=config._profiles,
            verbosity=str(config.profiling_verbosity),
            workspace=getattr(config, "max_workspace_size", None),
            build_device=str(config.default_device_type),
            ranges={tensor.name: getattr(tensor, "dynamic_range", None) for tensor in tensors},
        )
        return ICudaEngine()


class IPluginRegistry(Bound):
    all_creators = plugin_creator_list = ()

    def load_library(self, plugin_path):
        note(registered=plugin_path)
        return object()
