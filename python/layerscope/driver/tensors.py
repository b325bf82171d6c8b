"""An engine's inputs and outputs, by name (from TensorRT 8.5) or by binding index (up to 9)."""

import abc
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from .shapes import Shape


class Tensor(NamedTuple):
    name: str
    is_input: bool
    dtype: str  # the name of its DataType, such as "HALF"
    shape: Shape  # negative where dynamic
    on_host: bool
    holds_shape: bool  # an input whose values decide shapes


class Layout(NamedTuple):
    shape: Shape
    strides: Shape  # in vectors; empty if the bindings do not say
    vector_dimension: int  # negative if the format has no vectors
    vector_length: int


class Tensors(abc.ABC):
    """One context's view of its engine's tensors."""

    def __init__(self, trt: Any, engine: Any, context: Any) -> None:
        self._trt = trt
        self._engine = engine
        self._context = context
        self.profile = 0
        self.implicit_batch: Optional[int] = None

    def use_profile(self, profile: int, stream: int) -> None:
        self.profile = profile
        if profile and hasattr(self._context, "set_optimization_profile_async"):
            self._context.set_optimization_profile_async(profile, stream)
        elif profile:
            self._context.active_optimization_profile = profile

    @abc.abstractmethod
    def describe(self) -> List[Tensor]: ...

    @abc.abstractmethod
    def limits(self, tensor: Tensor, profile: int) -> List[Shape]:
        """An input's smallest, best and largest shape, or values if it holds a shape.

        Before TensorRT 10 the bindings give only as many values as the tensor has dimensions.
        """

    @abc.abstractmethod
    def set_input(self, tensor: Tensor, shape: Shape) -> bool: ...

    @abc.abstractmethod
    def layout(self, tensor: Tensor) -> Layout: ...

    @abc.abstractmethod
    def bind(self, tensor: Tensor, address: int) -> None: ...

    @abc.abstractmethod
    def enqueue(self, stream: int) -> bool: ...

    @abc.abstractmethod
    def execute(self) -> bool:
        """Runs one inference and waits for it."""


def type_name(dtype: Any) -> str:
    return str(dtype).rpartition(".")[2]


def _vectors_of_binding(engine: Any, index: int) -> Tuple[int, int]:
    return engine.get_binding_vectorized_dim(index), engine.get_binding_components_per_element(index)


class _ByName(Tensors):
    def describe(self) -> List[Tensor]:
        trt, engine = self._trt, self._engine
        tensors = []
        for name in self._names():
            is_input = engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            on_host = engine.get_tensor_location(name) == trt.TensorLocation.HOST
            holds_shape = is_input and on_host and engine.is_shape_inference_io(name)
            dtype = type_name(engine.get_tensor_dtype(name))
            shape = list(engine.get_tensor_shape(name))
            tensors.append(Tensor(name, is_input, dtype, shape, on_host, holds_shape))
        return tensors

    def limits(self, tensor: Tensor, profile: int) -> List[Shape]:
        engine = self._engine
        if not tensor.holds_shape:
            limits = engine.get_tensor_profile_shape(tensor.name, profile)
        elif not hasattr(engine, "get_tensor_profile_values"):
            limits = engine.get_profile_shape_input(profile, tensor.name)
        else:  # the bindings take these in the opposite order to the one that they document
            limits = engine.get_tensor_profile_values(profile, tensor.name)
        return [list(limit) for limit in limits]

    def set_input(self, tensor: Tensor, shape: Shape) -> bool:
        return tensor.holds_shape or bool(self._context.set_input_shape(tensor.name, shape))

    def layout(self, tensor: Tensor) -> Layout:
        name = tensor.name
        shape = list(self._context.get_tensor_shape(name))
        if any(size < 0 for size in shape):
            return Layout(shape, [], -1, 1)
        engine, strides = self._engine, list(self._context.get_tensor_strides(name))
        if hasattr(engine, "get_binding_index"):  # before 8.6.1 only an index can name the profile
            index = engine.get_binding_index(name) + self.profile * engine.num_io_tensors
            return Layout(shape, strides, *_vectors_of_binding(engine, index))
        return Layout(
            shape,
            strides,
            engine.get_tensor_vectorized_dim(name, self.profile),
            engine.get_tensor_components_per_element(name, self.profile),
        )

    def bind(self, tensor: Tensor, address: int) -> None:
        self._context.set_tensor_address(tensor.name, address)

    def enqueue(self, stream: int) -> bool:
        return bool(self._context.execute_async_v3(stream))

    def execute(self) -> bool:
        addresses = [self._context.get_tensor_address(name) for name in self._names()]
        return bool(self._context.execute_v2(addresses))

    def _names(self) -> List[str]:
        return [self._engine.get_tensor_name(i) for i in range(self._engine.num_io_tensors)]


class _ByIndex(Tensors):
    """Each optimisation profile has its own run of binding indices."""

    def __init__(self, trt: Any, engine: Any, context: Any) -> None:
        super().__init__(trt, engine, context)
        count = engine.num_bindings // engine.num_optimization_profiles
        self._indices: Dict[str, int] = {engine.get_binding_name(i): i for i in range(count)}
        self._addresses = [0] * engine.num_bindings
        if engine.has_implicit_batch_dimension:
            self.implicit_batch = engine.max_batch_size

    def describe(self) -> List[Tensor]:
        engine = self._engine
        tensors = []
        for name, index in self._indices.items():
            is_input = engine.binding_is_input(index)
            on_host = engine.get_location(index) == self._trt.TensorLocation.HOST
            holds_shape = is_input and engine.is_shape_binding(index)
            dtype = type_name(engine.get_binding_dtype(index))
            shape = list(engine.get_binding_shape(index))
            tensors.append(Tensor(name, is_input, dtype, shape, on_host, holds_shape))
        return tensors

    def limits(self, tensor: Tensor, profile: int) -> List[Shape]:
        engine = self._engine
        query = engine.get_profile_shape_input if tensor.holds_shape else engine.get_profile_shape
        return [list(limit) for limit in query(profile, self._index(tensor, profile))]

    def set_input(self, tensor: Tensor, shape: Shape) -> bool:
        context = self._context
        setter = context.set_shape_input if tensor.holds_shape else context.set_binding_shape
        return bool(setter(self._index(tensor, self.profile), shape))

    def layout(self, tensor: Tensor) -> Layout:
        index = self._index(tensor, self.profile)
        has_strides = hasattr(self._context, "get_strides")
        return Layout(
            list(self._context.get_binding_shape(index)),
            list(self._context.get_strides(index)) if has_strides else [],
            *_vectors_of_binding(self._engine, index),
        )

    def bind(self, tensor: Tensor, address: int) -> None:
        self._addresses[self._index(tensor, self.profile)] = address

    def enqueue(self, stream: int) -> bool:
        if self.implicit_batch:
            return bool(self._context.execute_async(self.implicit_batch, self._addresses, stream))
        return bool(self._context.execute_async_v2(self._addresses, stream))

    def execute(self) -> bool:
        if self.implicit_batch:
            return bool(self._context.execute(self.implicit_batch, self._addresses))
        return bool(self._context.execute_v2(self._addresses))

    def _index(self, tensor: Tensor, profile: int) -> int:
        return profile * len(self._indices) + self._indices[tensor.name]


def tensors_of(trt: Any, engine: Any, context: Any) -> Tensors:
    by_index = hasattr(type(engine), "num_bindings") and (
        engine.has_implicit_batch_dimension or not hasattr(type(engine), "num_io_tensors")
    )
    return _ByIndex(trt, engine, context) if by_index else _ByName(trt, engine, context)
