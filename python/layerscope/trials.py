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
        self.passed = passed
        """Whether the engine that was checked, or the best one, is within the tolerance."""
        self._document, self._text = document, text

    @property
    def culprits(self) -> list[str]:
        """The nodes that low precision breaks."""
        return list((self.to_dict()["accuracy"] or {}).get("culprits", []))

    @property
    def trials(self) -> list[dict[str, Any]]:
        return list((self.to_dict()["tuning"] or {}).get("trials", []))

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
        return f"<layerscope.Trials: {'passed' if self.passed else 'failed'}, in {self.folder}>"


def _try(
    model: FilePath,
    tuning: Mapping[str, object] | None,
    /,
    *,
    reference: Sequence[FilePath] | Mapping[str, FilePath] | FilePath = (),
    tolerance: float | None = None,
    max_builds: int | None = None,
    **options: Any,
) -> Trials:
    require_at_least(0, tolerance=tolerance)
    require_at_least(1, max_builds=max_builds)
    keywords = {
        **run_keywords(model, **options),
        **(tuning or {"budget": None, "batches": [], "skip": [], "profile": [], "dry_run": False}),
        "self_test": False,
        "reference": encoded_list(reference),
        "tolerance": tolerance,
        "max_builds": max_builds,
    }
    return Trials(*_core.trials(keywords, tuning is not None))


def accuracy(model: FilePath, **options: Any) -> Trials:
    """Checks an ONNX model's engine, and on a failure finds the nodes at fault.

    The keywords are the flags of `layerscope accuracy`.
    """
    return _try(model, None, **options)


def tune(
    model: FilePath,
    *,
    budget: float | None = None,
    skip: Sequence[str] | str = (),
    batches: Sequence[int] = (),
    dry_run: bool = False,
    profile: Sequence[FilePath] | FilePath = (),
    **options: Any,
) -> Trials:
    """Tries the advice on an ONNX model, and keeps the fastest engine that is still right.

    The keywords are the flags of `layerscope tune`; `profile` is its `--from`.
    """
    require_at_least(0, budget=budget)
    require_at_least(1, batches=min(batches, default=None))
    lists = {"skip": encoded_list(skip), "profile": encoded_list(profile), "batches": list(batches)}
    return _try(model, {**lists, "budget": budget, "dry_run": dry_run}, **options)
