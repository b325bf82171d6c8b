"""`accuracy`, `tune` and what they return."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from layerscope import _core
from layerscope.measuring import encoded_list, run_keywords
from layerscope.profile import FilePath, Profile, load, require_at_least


class Trials:
    """The engines that were built and checked."""

    def __init__(self, folder: bytes, document: str, text: str, passed: bool) -> None:
        self.folder = os.fsdecode(folder) or None
        """None for a dry run."""
        self._document, self._text = document, text
        self.passed = passed if self.to_dict()["accuracy"] or not passed else None
        """Whether the engine that was checked, or the best one, passed. None if there was no check."""

    @property
    def culprits(self) -> list[str]:
        """The nodes that low precision breaks."""
        return list((self.to_dict()["accuracy"] or {}).get("culprits", []))

    @property
    def metric(self) -> dict[str, Any] | None:
        """The score of the engine that was checked, or of the best one. None without `metric` or `labels`."""
        score: dict[str, Any] | None = (self.to_dict()["accuracy"] or {}).get("metric")
        return score

    @property
    def trials(self) -> list[dict[str, Any]]:
        return list((self.to_dict()["tuning"] or {}).get("trials", []))

    @property
    def front(self) -> list[dict[str, Any]]:
        """With `precisions`, the trials whose engines are worth choosing among, the fastest first."""
        return [self.trials[at] for at in (self.to_dict()["tuning"] or {}).get("front", [])]

    @property
    def engine(self) -> str | None:
        """The path of the engine that was measured: the best, or the repaired one."""
        return (
            os.path.join(self.folder, "model.engine") if self.folder and self.to_dict()["reproduce"] else None
        )

    def profile(self, **options: Any) -> Profile:
        """Of that engine. The keywords are those of `layerscope.load`."""
        if self.engine is None:
            raise _core.Error("No engine was kept.")
        return load(os.path.dirname(self.engine), **options)

    def to_dict(self) -> dict[str, Any]:
        """The same as the command's `--json`."""
        members: dict[str, Any] = json.loads(self._document)
        return members

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        verdict = {True: "passed", False: "failed", None: "not checked"}[self.passed]
        return f"<layerscope.Trials: {verdict}, in {self.folder}>"


def _ranges(given: Sequence[float] | Mapping[str, Sequence[float]] | None) -> list[bytes]:
    if isinstance(given, Mapping):
        return encoded_list({name: f"{low}:{high}" for name, (low, high) in given.items()})
    return [] if given is None else encoded_list("{}:{}".format(*given))


def _try(
    model: FilePath,
    tuning: Mapping[str, object] | None,
    /,
    *,
    reference: Sequence[FilePath] | Mapping[str, FilePath] | FilePath = (),
    random_inputs: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    tolerance: float | None = None,
    metric: str | None = None,
    labels: FilePath | None = None,
    max_drop: float | None = None,
    max_builds: int | None = None,
    **options: Any,
) -> Trials:
    for name in {"streams", "sweep", "p99", *([] if tuning else ["batches"])}.intersection(options):
        raise TypeError(f"unexpected keyword argument {name!r}")
    require_at_least(0, tolerance=tolerance)
    require_at_least(1, max_builds=max_builds)
    keywords = {
        **run_keywords(model, **options),
        **(
            tuning
            or {
                "budget": None,
                "precisions": [],
                "skip": [],
                "allow": [],
                "profile": [],
                "dry_run": False,
            }
        ),
        "self_test": False,
        "reference": encoded_list(reference),
        "random_inputs": _ranges(random_inputs),
        "tolerance": tolerance,
        "metric": os.fsencode(metric or ""),
        "labels": os.fsencode(labels or ""),
        "max_drop": max_drop,
        "max_builds": max_builds,
    }
    return Trials(*_core.trials(keywords, tuning is not None))


def accuracy(model: FilePath, **options: Any) -> Trials:
    """Checks an ONNX model's engine, and on a failure finds the nodes at fault.

    The keywords are the flags of `layerscope accuracy`; `random_inputs` is (LOW, HIGH), or maps an
    input's name to that.
    """
    return _try(model, None, **options)


def tune(
    model: FilePath,
    *,
    budget: float | None = None,
    precisions: Sequence[str] | str = (),
    skip: Sequence[str] | str = (),
    allow: Sequence[str] | str = (),
    batches: Sequence[int] = (),
    dry_run: bool = False,
    profile: Sequence[FilePath] | FilePath = (),
    **options: Any,
) -> Trials:
    """Tries the advice on an ONNX model, and keeps the fastest engine that is still right.

    The keywords are the flags of `layerscope tune`; `profile` is its `--from`.
    """
    require_at_least(0, budget=budget)
    lists = {
        "precisions": encoded_list(precisions),
        "skip": encoded_list(skip),
        "allow": encoded_list(allow),
        "profile": encoded_list(profile),
    }
    return _try(model, {**lists, "budget": budget, "dry_run": dry_run}, batches=batches, **options)
