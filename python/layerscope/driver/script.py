"""Writes down a build's calls to TensorRT as it makes them. That text is reproduce.py."""

from typing import Any, List


class Recorded:
    """Stands for one of TensorRT's objects. What is called or set through it is also written to the script.

    Questions go to `plain`, the object itself, as do calls that serve only our own measuring.
    """

    plain: Any
    code: str
    script: "Script"

    def __init__(self, script: "Script", plain: Any, code: str) -> None:
        vars(self).update(script=script, plain=plain, code=code)

    def __getattr__(self, name: str) -> "Recorded":
        return Recorded(self.script, getattr(self.plain, name), f"{self.code}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.plain, name, _plain(value))
        self.script.write(f"{self.code}.{name} = {_code(value)}")

    def __call__(self, *arguments: Any) -> Any:
        self.script.write("{}({})".format(self.code, ", ".join(map(_code, arguments))))
        return self.plain(*map(_plain, arguments))

    def as_bit(self) -> "Recorded":
        """Of a member of an enumeration, for a mask of them."""
        return Recorded(self.script, 1 << int(self.plain), f"1 << int({self.code})")


def _plain(value: Any) -> Any:
    return value.plain if isinstance(value, Recorded) else value


def _code(value: Any) -> str:
    return value.code if isinstance(value, Recorded) else ascii(value)


class Script:
    def __init__(self) -> None:
        self._lines: List[str] = []

    def write(self, code: str) -> None:
        self._lines.append(code)

    def refer(self, plain: Any, code: str) -> Recorded:
        """An object, and the expression that gives it in the script."""
        return Recorded(self, plain, code)

    def assign(self, name: str, function: Recorded, *arguments: Any) -> Recorded:
        """Makes a call, and keeps its result in a variable of the script."""
        result = function(*arguments)
        self._lines[-1] = f"{name} = {self._lines[-1]}"
        return self.refer(result, name)

    def text(self) -> str:
        return "".join(line + "\n" for line in self._lines)
