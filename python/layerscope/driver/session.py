"""An engine loaded on the GPU, with shapes set and buffers bound: ready to run."""

import ctypes
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from . import buffers, memory, shapes
from .bindings import Bindings, check_dla_core
from .cuda import Cuda, Graph
from .errors import FailedError, OutOfMemoryError, RefusedError
from .events import Events
from .job import Job
from .shapes import Shape
from .tensors import Layout, Tensor, tensors_of


class Transfer(NamedTuple):
    host: int
    device: int
    size: int


class _Buffer(NamedTuple):
    host: int
    size: int
    dtype: str
    layout: Layout


def load_engine(bindings: Bindings, job: Job) -> Any:
    """The bindings do not all keep the runtime alive for its engine, so `bindings` does."""
    try:
        runtime = bindings.runtime = bindings.runtime or bindings.trt.Runtime(bindings.logger)
    except TypeError as error:  # how the bindings say that the library gave them no runtime
        raise FailedError("Engine deserialization failed") from error
    if job.dla_core is not None and hasattr(type(runtime), "DLA_core"):
        check_dla_core(job.dla_core, runtime.num_DLA_cores)
        runtime.DLA_core = job.dla_core
    elif job.dla_core:
        raise RefusedError("TensorRT 7's bindings use only DLA core 0; --trtexec can use another")
    if job.allow_host_code and hasattr(type(runtime), "engine_host_code_allowed"):
        runtime.engine_host_code_allowed = True
    with open(str(job.engine), "rb") as file:
        file.seek(job.engine_offset)
        engine = runtime.deserialize_cuda_engine(file.read())
    if engine is None:
        raise FailedError("Engine deserialization failed")
    return engine


class Session:
    def __init__(self, trt: Any, engine: Any, cuda: Cuda, job: Job, events: Events) -> None:
        self.cuda = cuda
        self._trt = trt
        self._job = job
        self._events = events
        self._engine = engine
        self.context = self._new_context()
        self._tensors = tensors_of(trt, engine, self.context)
        self.uploads: Dict[str, Transfer] = {}
        self.downloads: Dict[str, Transfer] = {}
        self._fetched: Dict[str, Tuple[int, int]] = {}  # each address and its size
        self._blocks: Dict[str, Transfer] = {}  # each tensor's memory, which only grows
        self._buffers: Dict[str, _Buffer] = {}
        self._allocator: Any = None
        self._other_batch = ""  # the first input's shape, if that lacks the batch that was asked for

        tensors = self._described = self._tensors.describe()
        inputs = [tensor for tensor in tensors if tensor.is_input]
        self.dynamic_inputs = list(filter(_is_dynamic, inputs))
        shapes.check_names(job, [tensor.name for tensor in inputs])
        self.samples: Any = None  # the user's Feeds
        if job.has_inputs:
            from . import samples

            declared = {tensor.name: tensor.shape for tensor in inputs}
            holders = [tensor.name for tensor in inputs if tensor.holds_shape]
            self._job, self.samples = samples.settle(job, declared, holders)
        self.shapes = self._choose_shapes(inputs)
        self._choose_batch(inputs)
        self._bind()
        if self.samples:
            self._write(self.samples[0])
        self.upload()
        cuda.synchronize()

    def _bind(self) -> None:
        # Output shapes can be asked for only when every input shape and shape value is known.
        self.set_shapes(self.shapes)
        self.uploads, self.downloads, self._buffers = {}, {}, {}
        for tensor in sorted(self._described, key=lambda tensor: not tensor.holds_shape):
            self._allocate(tensor)

    def set_shapes(self, chosen: Dict[str, Shape]) -> None:
        """It allocates nothing, so `resize` must have been given these shapes before."""
        for tensor in self.dynamic_inputs:
            if not self._tensors.set_input(tensor, chosen[tensor.name]):
                raise FailedError("Inference set up failed")

    def allows(self, chosen: Dict[str, Shape]) -> bool:
        """Whether they are in the range of the optimisation profile that is in use."""
        limits = {one.name: self._tensors.limits(one, self._tensors.profile) for one in self.dynamic_inputs}
        return all(
            a <= size <= b
            for name, (low, _, high) in limits.items()
            for a, size, b in zip(low, chosen[name], high)
        )

    def range_ends(self) -> List[Dict[str, Shape]]:
        """The smallest and the largest shapes of an engine that this job built, where they are others."""
        ends = [dict(self.shapes), dict(self.shapes)]
        for tensor in self.dynamic_inputs:
            name, own = tensor.name, self.shapes[tensor.name]
            if tensor.holds_shape:  # older bindings do not tell all of its values
                ends[0][name], ends[1][name] = shapes.bounds(self._job, name, [-1] * len(own), own)
            else:
                ends[0][name], _, ends[1][name] = self._tensors.limits(tensor, 0)
        return [end for end in ends if end != self.shapes]

    def resize(self, chosen: Dict[str, Shape]) -> None:
        self.shapes = chosen
        self._bind()

    def data_inputs(self) -> Dict[str, Tuple[Shape, str]]:
        """The shape and type of each input that holds no shape."""
        inputs = [tensor for tensor in self._described if tensor.is_input and not tensor.holds_shape]
        return {tensor.name: (self.shapes[tensor.name], tensor.dtype) for tensor in inputs}

    def output_shapes(self) -> Dict[str, Shape]:
        """A size that depends on the data is negative."""
        return {
            one.name: list(self._tensors.layout(one).shape) for one in self._described if not one.is_input
        }

    def infer(self, feed: Dict[str, Any]) -> Dict[str, Any]:
        """From arrays to arrays."""
        from . import arrays

        self._write(feed)
        self.upload()
        self.enqueue()
        self.download()
        self.cuda.synchronize()
        outputs = [tensor for tensor in self._described if not tensor.is_input]
        return {one.name: arrays.read(*(self._buffers.get(one.name) or self._fetch(one))) for one in outputs}

    def _write(self, feed: Dict[str, Any]) -> None:
        from . import arrays

        for name, (_, dtype) in self.data_inputs().items():
            if feed[name].dtype.kind == "f" and not arrays.is_float(dtype):
                raise RefusedError(f"input '{name}' takes {dtype}, and --inputs has floats for it")
            arrays.write(feed[name], *self._buffers[name])

    def _fetch(self, tensor: Tensor) -> _Buffer:
        """An output whose size depends on the data."""
        device, shape = self._allocator.result(tensor.name)
        layout = Layout(shape, [], -1, 1)
        size = buffers.size_in_bytes(layout, tensor.dtype)
        host, room = self._fetched.get(tensor.name, (0, -1))
        if room < size:  # pinned memory is never freed, so it serves later inferences too
            host, room = self._fetched[tensor.name] = self.cuda.pinned_memory(2 * size), 2 * size
        if size:
            self.cuda.copy_to_host(host, device, size)
        self.cuda.synchronize()
        return _Buffer(host, size, tensor.dtype, layout)

    def upload(self) -> None:
        for host, device, size in self.uploads.values():
            self.cuda.copy_to_device(device, host, size)

    def download(self) -> None:
        for host, device, size in self.downloads.values():
            self.cuda.copy_to_host(host, device, size)

    def enqueue(self) -> None:
        if not self._tensors.enqueue(self.cuda.stream):
            raise FailedError("FAILED_EXECUTION: std::exception")

    def execute(self) -> None:
        if not self._tensors.execute():
            raise FailedError("FAILED_EXECUTION: std::exception")

    def capture(self) -> Optional[Graph]:
        """The inference as a CUDA graph, or None if it cannot be one."""
        self.enqueue()  # TensorRT finishes setting up in its first enqueue, which no graph can hold
        self.cuda.synchronize()
        if self.sizes_depend_on_data:  # which needs a wait inside
            return None
        return self.cuda.capture(lambda: self._tensors.enqueue(self.cuda.stream))

    def shorten_ranges(self) -> bool:
        """Detailed NVTX ranges slow every enqueue. False if the engine has them and must keep them."""
        verbosity = getattr(self._trt, "ProfilingVerbosity", None)
        detailed = getattr(verbosity, "DETAILED", None)
        if detailed is None or getattr(self._engine, "profiling_verbosity", None) != detailed:
            return True
        if not hasattr(type(self.context), "nvtx_verbosity"):
            return False
        self.context.nvtx_verbosity = self._trt.ProfilingVerbosity.LAYER_NAMES_ONLY
        return True

    def _new_context(self) -> Any:
        strategies = getattr(self._trt, "DynamicShapesKernelSpecializationStrategy", None)
        if strategies is None:
            context = self._engine.create_execution_context()
        else:
            # TensorRT-RTX would otherwise time fallback kernels while it compiles the real ones.
            self._runtime_config = self._engine.create_runtime_config()
            self._runtime_config.dynamic_shapes_kernel_specialization_strategy = strategies.EAGER
            context = self._engine.create_execution_context(self._runtime_config)
        if context is None:
            fault = (
                OutOfMemoryError
                if self.cuda.free_bytes() < memory.context_bytes(self._engine)
                else FailedError
            )
            raise fault("Inference set up failed")
        return context

    def _choose_shapes(self, inputs: List[Tensor]) -> Dict[str, Shape]:
        """Takes the first optimisation profile that fits, and its best shape where none is asked."""
        asked: Dict[str, Optional[Shape]] = {
            tensor.name: self._job.shapes.get(tensor.name)
            if tensor.holds_shape
            else shapes.requested(self._job, tensor.name, tensor.shape, tensor is inputs[0])
            for tensor in inputs
        }
        misfits = []
        for profile in range(self._engine.num_optimization_profiles):
            chosen = {tensor.name: tensor.shape for tensor in inputs}
            for tensor in filter(_is_dynamic, inputs):
                low, best, high = self._tensors.limits(tensor, profile)
                size = shapes.count(tensor.shape) if tensor.holds_shape else len(best)
                wanted = asked[tensor.name] or best
                if len(wanted) < size and not asked[tensor.name]:
                    raise RefusedError(
                        f"the values of input '{tensor.name}' decide shapes inside the engine, and these"
                        " bindings do not tell them all. Replace each ? in: "
                        + shapes.flag(tensor.name, best + [-1] * (size - len(best)))
                    )
                shape = [best[axis] if value < 0 else value for axis, value in enumerate(wanted[:size])]
                if len(wanted) != size or any(not a <= value <= b for a, value, b in zip(low, shape, high)):
                    misfits.append(
                        f"'{tensor.name}' from {shapes.spell(low)} to {shapes.spell(high)}"
                        f" (not {shapes.spell(wanted)})"
                    )
                    break
                chosen[tensor.name] = shape
            else:
                self._tensors.use_profile(profile, self.cuda.stream)
                return chosen
        raise RefusedError(
            "the engine was built for {}. Choose --shapes in that range, or run the ONNX model to"
            " build for another".format(", or ".join(misfits))
        )

    def _choose_batch(self, inputs: List[Tensor]) -> None:
        batch, largest = self._job.batch, self._tensors.implicit_batch
        if largest and batch:
            if batch > largest:
                raise RefusedError(f"the engine was built for a batch of at most {largest}, not {batch}")
            self._tensors.implicit_batch = batch
        elif batch and inputs and self.shapes[inputs[0].name][:1] != [batch]:
            self._other_batch = shapes.spell(self.shapes[inputs[0].name])
            self._events.warn(f"A batch of {batch} was asked for, but the input ran as {self._other_batch}.")

    def require_batch(self) -> None:
        """For a count of items a second, which would otherwise be wrong."""
        if self._other_batch:
            raise RefusedError(
                f"the input is {self._other_batch}, so it cannot take a batch of {self._job.batch}"
            )

    @property
    def sizes_depend_on_data(self) -> bool:
        return self._allocator is not None

    @property
    def implicit_batch(self) -> Optional[int]:
        return self._tensors.implicit_batch

    @property
    def buffer_bytes(self) -> int:
        return sum(block.size for block in self._blocks.values())

    def _block_for(self, tensor: Tensor, size: int) -> Transfer:
        if tensor.name not in self._blocks or self._blocks[tensor.name].size < size:
            host = self.cuda.pinned_memory(size)
            self._blocks[tensor.name] = Transfer(
                host, host if tensor.on_host else self.cuda.device_memory(size), size
            )
            if tensor.is_input:
                buffers.fill(host, size, tensor.dtype)
        return self._blocks[tensor.name]._replace(size=size)

    def _allocate(self, tensor: Tensor) -> None:
        if tensor.holds_shape:
            values = buffers.packed(self.shapes[tensor.name], tensor.dtype)
            block = self._block_for(tensor, len(values))
            ctypes.memmove(block.host, values, block.size)
        else:
            layout = self._tensors.layout(tensor)
            if any(size < 0 for size in layout.shape):
                self._allocate_while_running(tensor)
                return
            size = buffers.size_in_bytes(layout, tensor.dtype) * (self.implicit_batch or 1)
            block = self._block_for(tensor, size)
            self._buffers[tensor.name] = _Buffer(block.host, size, tensor.dtype, layout)
        self._tensors.bind(tensor, block.device)
        if block.size and not tensor.on_host:
            (self.uploads if tensor.is_input else self.downloads)[tensor.name] = block

    def _allocate_while_running(self, tensor: Tensor) -> None:
        if not hasattr(self._trt, "IOutputAllocator"):
            raise FailedError("Inference set up failed")
        self._allocator = self._allocator or buffers.output_allocator(self._trt, self.cuda)
        self.context.set_output_allocator(tensor.name, self._allocator)
        self._events.warn(
            f"The size of output '{tensor.name}' depends on the data,"
            f"{'' if self.samples else ' which is random here,'} and its copy to the host is not timed."
        )


def _is_dynamic(tensor: Tensor) -> bool:
    return tensor.holds_shape or any(size < 0 for size in tensor.shape)
