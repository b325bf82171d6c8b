"""The model in FP32 on the CPU, where any tensor can be read and any node quantised with no build."""

import os
from typing import Callable, Iterable, Iterator, List

import numpy
import onnx
from onnx import TensorProto, helper

from .. import samples
from ..array_files import Feed
from ..job import Job
from ..rewrites.graph import Graph, forget_sizes, true_inputs
from ..rewrites.storage import load_model, read_model, save_model


class Subject:
    def __init__(self, model: onnx.ModelProto, feeds: Callable[[], Iterable[Feed]], folder: str) -> None:
        """The weights go from `model` into a file in `folder`, which every program then shares."""
        path = os.path.join(folder, ".fp32.onnx")
        save_model(model, path, apart=True)
        self.outline = read_model(path)
        self.graph = Graph(load_model(path))
        self.feeds, self.folder = feeds, folder


def set_aside(model: onnx.ModelProto, job: Job) -> Iterator[Feed]:
    """The samples that may calibrate and search, in the types of the model's inputs."""
    inputs = {one.name: one.type.tensor_type for one in true_inputs(model.graph)}
    declared = {name: [size.dim_value or -1 for size in one.shape.dim] for name, one in inputs.items()}
    _, feeds = samples.settle(job, declared, [])
    for at in range(samples.for_calibration(job, feeds)):
        yield {
            name: numpy.asarray(values, helper.tensor_dtype_to_np_dtype(inputs[name].elem_type))
            for name, values in feeds[at].items()
        }


def with_outputs(model: onnx.ModelProto, tensors: List[str]) -> onnx.ModelProto:
    """A copy without what comes after them, such as a plugin that only TensorRT has."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    del copy.graph.output[:]
    copy.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in tensors)
    Graph(copy).finish()
    forget_sizes(copy.graph)
    return copy
