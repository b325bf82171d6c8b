"""Runs ONNX on the CPU with ONNX Runtime, exactly as it is written."""

import os
from typing import Any

import onnx

_FATAL_ONLY = 4
_IR_VERSION = 8  # that every ONNX Runtime takes. Later ones only add types


class CannotRunError(Exception):
    """ONNX Runtime lacks an operator or a type, or does not take the model."""


class Program:
    def __init__(self, model: onnx.ModelProto, folder: str = "") -> None:
        """`folder` holds its external weights."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = len(os.sched_getaffinity(0)) if folder else 1
        model.ir_version = _IR_VERSION
        source = model.SerializeToString()
        if folder:
            with open(os.path.join(folder, ".on-cpu.onnx"), "wb") as file:
                file.write(source)
            source = file.name
        try:
            self._session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        except Exception as error:  # its exceptions have no common class
            raise CannotRunError(str(error).splitlines()[0]) from error

    def run(self, feed: Any) -> Any:
        try:
            return self._session.run(None, feed)
        except Exception as error:
            raise CannotRunError(str(error).splitlines()[0]) from error
