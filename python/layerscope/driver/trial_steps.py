"""The further steps of `accuracy` and `tune`. src/measure/run/steps.cpp asks them and reads the answers."""

from typing import Dict, Iterator, List, NamedTuple, Optional

import numpy

from . import comparison, measure, precision, references, samples, suspects
from .array_files import Feed
from .arrays import Array
from .comparison import OutputError
from .errors import FailedError, RefusedError
from .references import Outputs
from .rewrites.graph import Graph
from .rewrites.storage import load_model
from .session import Session, load_engine
from .steps import Steps
from .suspects import Suspect

_FP16_STEP = 2.0**-11


class Machine(NamedTuple):
    tensorrt: str
    gpu: Optional[str]
    takes_types_from_model: bool


class Comparison(NamedTuple):
    outputs: List[OutputError]  # empty if the user's saved outputs do not cover all that was run
    samples: int = 0  # the inferences that the errors are of
    range_ends: int = 0  # how many of those ran at the smallest or the largest shape
    unsaved: List[str] = []  # noqa: RUF012 (the outputs that the user's lack)


class Race(NamedTuple):
    own_ms: List[float]
    other_ms: List[float]


class TrialSteps(Steps):
    def machine(self) -> Machine:
        is_typed = precision.is_from_model(self._trt, self._job.settings)
        return Machine(self._trt.__version__, self._gpu.get("gpu"), is_typed)

    def reference(self, path: str, measures_rounding: bool) -> List[OutputError]:
        """Saves this engine's outputs. It can also tell how far they move if the inputs do by FP16's step."""
        session = self._open_session()
        feeds = self._samples(session)
        nudged = _by_name(self._run_each(session, _nudged(feeds))) if measures_rounding else {}
        outputs = _by_name(self._run_all(session, feeds))
        references.save(path, outputs)
        return [comparison.compare(name, own, outputs[name][: len(own)]) for name, own in nudged.items()]

    def compare(
        self, reference: Optional[str], saved_outputs: List[str], names: List[str], was_calibrated: bool
    ) -> Comparison:
        session = self._open_session()
        feeds = self._samples(session)
        outputs = _by_name(
            {name: one[name] for name in names or one} for one in self._run_all(session, feeds)
        )
        count = len(next(iter(outputs.values())))
        saved = references.of_user(saved_outputs, outputs, len(feeds))
        unsaved = [name for name in outputs if saved and name not in saved]
        true = references.load(reference)
        if not true and (unsaved or count > len(feeds)):
            return Comparison([])
        lost = [name for name in true if name not in outputs]
        if lost:
            raise FailedError("The engine lacks these outputs: " + ", ".join(lost))
        for name, own in saved.items():
            true[name] = own + true.get(name, [])[len(feeds) :]
        ends = list(range(len(feeds), count))
        for name in true:
            for at in ends:
                _ignore_nonfinite(outputs[name][at], true[name][at])
        judged = (samples.held_out(feeds) if was_calibrated else list(range(len(feeds)))) + ends
        errors = [comparison.compare(name, outputs[name], own, judged) for name, own in true.items()]
        return Comparison(errors, len(judged), len(ends), unsaved)

    def survey(self, excerpts: str) -> List[Suspect]:
        """Of an FP32 engine with every tensor exposed. It saves a part of each tensor, for `drift`."""
        session = self._open_session()
        feeds = self._samples(session)
        peaks: Dict[str, float] = {}
        parts: Outputs = {}
        for feed in self._run_all(session, feeds, with_inputs=True):
            for name, values in feed.items():
                if values.dtype.kind == "f":
                    peaks[name] = max(peaks.get(name, 0), suspects.peak(values))
                    parts.setdefault(name, []).append(suspects.excerpt(values))
        references.save(excerpts, {name: [numpy.concatenate(own)] for name, own in parts.items()})
        return suspects.out_of_range(Graph(load_model(str(self._job.onnx))), peaks)

    def drift(self, excerpts: str, model: str) -> List[Suspect]:
        """Of the faulty engine with every tensor exposed. `model` is the user's, whose nodes are named."""
        session = self._open_session()
        parts: Outputs = {}
        for feed in self._run_all(session, self._samples(session)):
            for name, values in feed.items():
                parts.setdefault(name, []).append(suspects.excerpt(values))
        narrow = {name: numpy.concatenate(own) for name, own in parts.items()}
        wide = {name: own[0] for name, own in references.load(excerpts).items()}
        return suspects.drifting(Graph(load_model(model, with_weights=False)), narrow, wide)

    def race(self, engine: str, cuda_graph: bool, needs_cuda_graph: bool) -> Race:
        """Times this engine and another in turns."""
        assert self._cuda is not None
        events = self._events
        events.stage("Loading both engines")
        runners = []
        for job in (self._job, self._job._replace(engine=engine, cuda_graph=cuda_graph)):
            session = Session(self._trt, load_engine(self._bindings, job), self._cuda, job, events)
            session.shorten_ranges()
            graph = session.capture() if job.cuda_graph else None
            if job.cuda_graph and graph is None and needs_cuda_graph:
                raise RefusedError("the engine cannot be captured as a CUDA graph")
            runners.append((session, graph or session.enqueue))
        events.stage("Comparing their speed")
        return Race(*measure.in_turns(runners, self._job, events))

    def _samples(self, session: Session) -> List[Feed]:
        return session.samples or samples.random(session.data_inputs(), self._job.random_inputs)

    def _run_each(self, session: Session, feeds: List[Feed], with_inputs: bool = False) -> Iterator[Feed]:
        for index, feed in enumerate(feeds):
            self._events.progress(index / len(feeds))
            yield {**(feed if with_inputs else {}), **session.infer(feed)}

    def _run_all(self, session: Session, feeds: List[Feed], with_inputs: bool = False) -> Iterator[Feed]:
        """Each sample, and then the last one at the smallest and the largest shapes."""
        self._events.stage("Running the samples")
        yield from self._run_each(session, feeds, with_inputs)
        for end in session.range_ends():
            session.resize(end)
            sizes = {name: shape for name, (shape, _) in session.data_inputs().items()}
            yield from self._run_each(session, [samples.resized(feeds[-1], sizes)], with_inputs)


def _by_name(feeds: Iterator[Feed]) -> Outputs:
    outputs: Outputs = {}
    for feed in feeds:
        for name, values in feed.items():
            outputs.setdefault(name, []).append(values)
    return outputs


def _nudged(feeds: List[Feed]) -> List[Feed]:
    generator = numpy.random.RandomState(0)

    def nudge(values: Array) -> Array:
        is_float = values.dtype.kind == "f"
        return values * (1 + generator.uniform(-_FP16_STEP, _FP16_STEP, values.shape)) if is_float else values

    return [{name: nudge(values) for name, values in feed.items()} for feed in feeds]


def _ignore_nonfinite(own: Array, true: Array) -> None:
    """A sample that we cut or repeated may give NaN in any precision, as a deviation over one value does."""
    if own.shape == true.shape:
        unknown = ~numpy.isfinite(true)
        own[unknown] = true[unknown] = 0
