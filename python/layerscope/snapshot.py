"""What a result is pickled as: the answers of its native object, which cannot travel itself."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable, Tuple

from layerscope import _core

Call = Tuple[Any, ...]  # a method's name and its arguments


class Snapshot:
    """Stands in for the native object. What it holds no answer to, it asks of `reopen()`, if there is one."""

    def __init__(self, native: Any, calls: Iterable[Call], reopen: Callable[[], Any] | None = None) -> None:
        self._answers = {call: getattr(native, call[0])(*call[1:]) for call in calls}
        self._reopen = reopen

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)

        def answer(*arguments: Any) -> Any:
            if (method, *arguments) in self._answers:
                return self._answers[(method, *arguments)]
            return getattr(self.live(), method)(*arguments)

        return answer

    def live(self) -> Any:
        if self._reopen is None:
            raise _core.Error("a pickled result keeps only its usual views. Make it again for this one.")
        native = self._reopen()
        if native.summary() != self._answers[("summary",)]:
            raise _core.Error("this view of a pickled profile needs its files, which have changed.")
        return native
