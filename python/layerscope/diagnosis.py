"""`doctor` and what it returns."""

from __future__ import annotations

import json
import os
from typing import Any

from layerscope import _core
from layerscope.profile import FilePath
from layerscope.records import Finding
from layerscope.snapshot import Snapshot


class Diagnosis:
    """What `layerscope doctor` found, the root cause first."""

    def __init__(self, native: _core.Checkup) -> None:
        self._native = native
        self.findings = [Finding(finding) for finding in self.to_dict()["findings"]]

    def __reduce__(self) -> tuple[Any, ...]:
        return Diagnosis, (Snapshot(self._native, [("json",), ("text",)]),)

    @property
    def cause(self) -> Finding | None:
        """The error to fix first, if there is one."""
        return next((finding for finding in self.findings if finding.severity == "error"), None)

    def to_dict(self) -> dict[str, Any]:
        """The same as `layerscope doctor --json`."""
        members: dict[str, Any] = json.loads(self._native.json())
        return members

    def __str__(self) -> str:
        return self._native.text()

    def __repr__(self) -> str:
        return (
            f"<layerscope.Diagnosis: {', '.join(finding.id for finding in self.findings) or 'no findings'}>"
        )


def doctor(*files: FilePath, tensorrt: str | None = None, dla: bool = False) -> Diagnosis:
    """Diagnoses logs, engines, models and DeepStream configs or, with no file, this machine.

    The keywords are the flags of `layerscope doctor`.
    """
    return Diagnosis(_core.doctor([os.fsencode(file) for file in files], tensorrt or "", dla))
