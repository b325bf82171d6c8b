"""Layer times from inside a Python program. Runs on Python 3.6, with no compiled module."""

import contextlib
import os
from typing import TYPE_CHECKING, Any, Optional, Union

from .driver import inspector, saved, sink
from .driver.collect import Collector, LayerTimes

if TYPE_CHECKING:
    from . import Profile

__all__ = ["Profiler"]


class Profiler:
    """Times each layer of every inference that a TensorRT execution context runs.

        with layerscope.Profiler(context) as p:
            context.execute_async_v3(stream)
        print(p)

    Collecting starts at once and stops at `close`, or at the end of the `with` block. The results
    outlive the context, and the two may be deleted in any order.

    For a CUDA graph, pass `cuda_graph=True`, capture the graph inside the block, and call `report`
    after each launch.
    """

    def __init__(self, context: Any, *, cuda_graph: bool = False) -> None:
        self._connection: Optional[sink.Connection] = None
        self._trt = sink.bindings_of(context)
        self._context = context
        self._cuda_graph = cuda_graph
        self._has_inspector = hasattr(self._trt, "EngineInspector")
        self._layer_information: Optional[str] = None
        self._collector = Collector(inspector.layers_per_inference(context.engine))
        self._connection = sink.connect(self._trt, context, self._collector, cuda_graph)

    def __enter__(self) -> "Profiler":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        connection = getattr(self, "_connection", None)
        if connection is not None:
            connection.mute()

    def __str__(self) -> str:
        return saved.table(self._layer_times())

    def report(self) -> None:
        """Collects the times of the launch just made, with `cuda_graph=True`. Waits for the GPU."""
        if self._connection is None:
            raise RuntimeError("this Profiler is closed")
        if self._cuda_graph and not self._context.report_to_profiler():
            raise RuntimeError(
                "TensorRT had no times to report: capture the graph while the Profiler is open,"
                " and call report() after a launch, never during capture"
            )
        self._connection.drain()
        if self._cuda_graph:
            self._collector.end_inference()

    def close(self) -> None:
        """Stops collecting, and gives the context back its earlier profiler if it had one."""
        if self._connection is not None:
            self._inspect()
            connection, self._connection, self._context = self._connection, None, None
            connection.close()

    def profile(self) -> "Profile":
        """The full analysis, as `layerscope.load` gives it. Needs the compiled module."""
        from . import load

        return load(self._encoded())

    def save(self, path: "Union[str, os.PathLike[str]]") -> None:
        """Writes a JSON file that `layerscope show` opens on any machine."""
        saved.write_atomically(os.fspath(path), self._encoded())

    def _inspect(self) -> None:
        if self._context is not None and self._has_inspector:
            # The times are worth keeping even if the bindings cannot describe the layers.
            with contextlib.suppress(Exception):
                self._layer_information = inspector.layer_information(
                    self._trt, self._context.engine, self._context
                )

    def _layer_times(self) -> LayerTimes:
        if self._connection is not None:
            self._connection.drain()
        return self._collector.layer_times()

    def _encoded(self) -> bytes:
        times = self._layer_times()
        if not times.inferences:
            raise RuntimeError(
                "no layer times were reported: run an inference on this context while the Profiler"
                " is open; for a CUDA graph, pass cuda_graph=True and call report()"
            )
        self._inspect()
        document = saved.new_document(
            {
                "tensorrt": getattr(self._trt, "__version__", None),
                "layer_timer": "iprofiler",
                "cuda_graph": self._cuda_graph,
            }
        )
        saved.add_layer_times(document, times)
        if self._layer_information:
            document["layer_information"] = self._layer_information
        return saved.encode(document)
