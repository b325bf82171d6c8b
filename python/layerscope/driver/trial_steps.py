"""The further steps of `accuracy` and `tune`. src/measure/run/steps.cpp asks them and reads the answers."""

from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Tuple

import numpy

from . import measure, packages, precision, references, samples, suspects
from .array_files import Feed
from .arrays import Array
from .comparison import OutputError, Tally
from .errors import FailedError, RefusedError
from .metrics import MetricResult, Scorer
from .rewrites.graph import Graph
from .rewrites.storage import load_model
from .samples import Feeds
from .session import Session, load_engine
from .steps import Steps
from .suspects import Suspect

_FP16_STEP = 2.0**-11
_MOST_EXCERPTS = 32


class Machine(NamedTuple):
    tensorrt: str
    gpu: Optional[str]
    takes_types_from_model: bool


class Comparison(NamedTuple):
    outputs: List[OutputError]  # empty if the user's saved outputs do not cover all that was run
    samples: int = 0  # the inferences that the errors are of
    range_ends: int = 0  # how many of those ran at the smallest or the largest shape
    unsaved: List[str] = []  # noqa: RUF012 (the outputs that the user's lack)
    metric: Optional[MetricResult] = None


class Race(NamedTuple):
    own_ms: List[float]
    other_ms: List[float]


class TrialSteps(Steps):
    def machine(self, will_quantize: bool) -> Machine:
        if will_quantize:
            packages.require(["onnxruntime"])
            packages.require_release("onnxruntime", "1.18")
        is_typed = precision.is_from_model(self._trt, self._job.settings)
        return Machine(self._trt.__version__, self._gpu.get("gpu"), is_typed)

    def reference(self, path: str, measures_rounding: bool) -> List[OutputError]:
        """Saves this engine's outputs. It can also tell how far they move if the inputs do by FP16's step."""
        session = self._open_session()
        feeds = self._samples(session)
        generator = numpy.random.RandomState(0)
        rounding: Dict[str, Tally] = {}

        def outputs() -> Iterator[Feed]:
            for at, (feed, own) in enumerate(self._run_all(session, feeds)):
                if measures_rounding and at < len(feeds):
                    for name, moved in session.infer(_nudged(feed, generator)).items():
                        rounding.setdefault(name, Tally(name)).add(moved, own[name])
                yield own

        references.save(path, outputs())
        return [tally.result() for tally in rounding.values()]

    def compare(
        self,
        reference: Optional[str],
        saved_outputs: List[str],
        names: List[str],
        was_calibrated: bool,
        is_search: bool,
        only_scores: bool,
    ) -> Comparison:
        """A search is scored on the samples that are set aside, and a verdict on the others.

        With `only_scores`, a search that has a score for every output does not run the others.
        """
        session = self._open_session()
        feeds, ends = self._samples(session), len(session.range_ends())
        built = references.Saved(reference)
        aside = samples.set_aside(self._job, feeds)
        scorer = Scorer(self._job.metric, feeds, session.output_shapes()) if self._job.metric else None
        tallies: Dict[str, Tally] = {}
        calibrated_on, judged = set(), 0
        for at, (feed, every) in enumerate(self._run_all(session, feeds)):
            own = {name: every[name] for name in names or every}
            if at == 0:
                saved = references.of_user(saved_outputs, own, len(feeds))
                unsaved = [name for name in own if saved and name not in saved]
                if not built.names and (unsaved or ends):
                    return Comparison([])
                lost = [name for name in built.names if name not in own]
                if lost:
                    raise FailedError("The engine lacks these outputs: " + ", ".join(lost))
            is_end = at >= len(feeds)
            true = {**built[at], **{name: one[at] for name, one in saved.items() if not is_end}}
            if was_calibrated and at < aside:
                calibrated_on.add(samples.digest(feed))
            is_judged = is_end or not was_calibrated or samples.digest(feed) not in calibrated_on
            judged += is_judged
            for name in true:
                pair = _without_nonfinite(own[name], true[name]) if is_end else (own[name], true[name])
                tallies.setdefault(name, Tally(name)).add(*pair, is_judged)
            if scorer and not is_end:
                scorer.add(at, feed, own, true, counts=(at < aside) == is_search)
                if only_scores and at + 1 == aside and all(map(scorer.reads, true)):
                    break
        errors = [tally.result() for tally in tallies.values()]
        if not scorer:
            return Comparison(errors, judged, ends, unsaved)
        errors = [
            one._replace(same_shape=True) if scorer.may_change_shape(one.name) else one for one in errors
        ]
        return Comparison(errors, judged, ends, unsaved, scorer.result(self._events))

    def survey(self, excerpts: str) -> List[Suspect]:
        """Of an FP32 engine with every tensor exposed. It saves a part of each tensor, for `drift`."""
        peaks: Dict[str, float] = {}

        def note_peaks(tensors: Feed) -> None:
            for name, values in tensors.items():
                peaks[name] = max(peaks.get(name, 0), suspects.peak(values))

        references.save(excerpts, [self._excerpts(note_peaks)])
        return suspects.out_of_range(Graph(load_model(str(self._job.onnx))), peaks)

    def drift(self, excerpts: str, model: str) -> List[Suspect]:
        """Of the faulty engine with every tensor exposed. `model` is the user's, whose nodes are named."""
        narrow, wide = self._excerpts(lambda tensors: None), references.Saved(excerpts)[0]
        return suspects.drifting(Graph(load_model(model, with_weights=False)), narrow, wide)

    def _excerpts(self, see: Callable[[Feed], None]) -> Feed:
        """A part of each tensor of floats, from inferences across the whole. `see` is given all of them."""
        session = self._open_session()
        feeds = self._samples(session)
        stride = -(-len(feeds) // _MOST_EXCERPTS)
        parts: Dict[str, List[Array]] = {}
        for at, (feed, own) in enumerate(self._run_all(session, feeds)):
            tensors = {name: values for name, values in {**feed, **own}.items() if values.dtype.kind == "f"}
            see(tensors)
            if at % stride == 0 or at >= len(feeds):
                for name, values in tensors.items():
                    parts.setdefault(name, []).append(suspects.excerpt(values))
        return {name: numpy.concatenate(own) for name, own in parts.items()}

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

    def _samples(self, session: Session) -> Feeds:
        return session.samples or samples.random(session.data_inputs(), self._job.random_inputs)

    def _run_all(self, session: Session, feeds: Feeds) -> Iterator[Tuple[Feed, Feed]]:
        """The inputs and outputs of each sample, and then of the last at the ends of the range of shapes."""
        self._events.stage("Running the samples")
        for at, feed in enumerate(feeds):
            self._events.progress(at / len(feeds))
            yield feed, session.infer(feed)
        for end in session.range_ends():
            session.resize(end)
            sizes = {name: shape for name, (shape, _) in session.data_inputs().items()}
            feed = samples.resized(feeds[-1], sizes)
            yield feed, session.infer(feed)


def _nudged(feed: Feed, generator: Any) -> Feed:
    def nudge(values: Array) -> Array:
        is_float = values.dtype.kind == "f"
        return values * (1 + generator.uniform(-_FP16_STEP, _FP16_STEP, values.shape)) if is_float else values

    return {name: nudge(values) for name, values in feed.items()}


def _without_nonfinite(own: Array, true: Array) -> Tuple[Array, Array]:
    """A sample that we cut or repeated may give NaN in any precision, as a deviation over one value does."""
    if own.shape != true.shape:
        return own, true
    known = numpy.isfinite(true)
    return numpy.where(known, own, numpy.zeros_like(own)), numpy.where(known, true, numpy.zeros_like(true))
