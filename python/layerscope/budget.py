"""`check`, and its result."""

from __future__ import annotations

import json
from typing import Any

from layerscope import _core
from layerscope.profile import FilePath, Profile, load, require_at_least


class Check:
    """A run held to a budget. It is true if the run passed."""

    def __init__(self, document: str, text: str, markdown: str) -> None:
        self._document, self._text, self._markdown = document, text, markdown

    @property
    def passed(self) -> bool:
        return bool(self.to_dict()["passed"])

    def to_dict(self) -> dict[str, Any]:
        """The same as `layerscope check --json`."""
        members: dict[str, Any] = json.loads(self._document)
        return members

    def to_markdown(self) -> str:
        return self._markdown

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<layerscope.Check: {'passed' if self else 'failed'}>"


def check(
    run: Profile | FilePath,
    *,
    latency: float | None = None,
    p99: float | None = None,
    throughput: float | None = None,
    memory: float | None = None,
) -> Check:
    """The keywords are the flags of `layerscope check`. A figure that the run lacks raises `Error`."""
    require_at_least(0, latency=latency, p99=p99, throughput=throughput, memory=memory)
    profile = run if isinstance(run, Profile) else load(run)
    return Check(*_core.check(profile._live(), latency, p99, throughput, memory))
