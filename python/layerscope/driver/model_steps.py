"""The steps that work on the ONNX model alone, and so need no TensorRT."""

from typing import Any, Callable, Dict, List

from . import packages
from .errors import RefusedError, UnfitPythonError
from .events import Events
from .job import Job


def _require(events: Events, *names: str) -> None:
    events.stage("Reading the ONNX model")
    try:
        packages.require(["numpy", "onnx", *names])
    except RefusedError as lack:
        raise UnfitPythonError(str(lack)) from lack


def cast(job: Job, events: Events) -> None:
    """For a trtexec that has no precision flags. It leaves model.onnx, unless there was nothing to cast."""
    _require(events)
    from .rewrites import files, precision_rewrite

    files.write_rewritten(job, [precision_rewrite(str(job.settings.precision), [])], events)


def places(job: Job, events: Events, done: List[Dict[str, Any]], wanted: List[Dict[str, Any]]) -> List[Any]:
    """Where each of the `wanted` rewrites would change the model, after those that are `done`."""
    _require(events, "onnxruntime")
    from .rewrites import Rewrite, files

    earlier, later = ([Rewrite(**one) for one in rewrites] for rewrites in (done, wanted))
    return files.find_places(str(job.onnx), earlier, later, events)


def _quantizing(step: str) -> Callable[..., Any]:
    def run(job: Job, events: Events, **request: Any) -> Any:
        from .quantization import steps

        return getattr(steps, step)(job, events, **request)

    return run


STEPS: Dict[str, Callable[..., Any]] = {
    "cast": cast,
    "places": places,
    "channels": _quantizing("channels"),
    "calibrate": _quantizing("calibrate"),
    "harm": _quantizing("harm"),
}
