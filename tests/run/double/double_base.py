"""What the parts of the TensorRT double share: the scenario, and what each real release accepts."""

import functools
import inspect
import json
import os

SCENARIO = json.loads(os.environ.get("TENSORRT_DOUBLE", "{}"))
RELEASE = SCENARIO.get("release", "10.16")
DECLARED = []

# Taken from the real bindings by ../bindings.py.
with open(os.path.join(os.path.dirname(__file__), "signatures.json")) as _file:
    _SIGNATURES = json.load(_file)

_PLAIN_KINDS = {
    "any": object,
    "str": (str, bytes),
    "int": int,
    "float": (int, float),
    "bool": bool,
    "list": (list, tuple),
    "buffer": (bytes, bytearray, memoryview),
}


def uses(name):
    return [use for use, releases in _SIGNATURES[name].items() if RELEASE in releases.split()]


def offers(name):
    return RELEASE == "every name" or bool(uses(name))


def _is_a(value, kind):
    if isinstance(value, Member):
        return kind in ("any", value.label.partition(".")[0])
    if kind in _PLAIN_KINDS:
        return isinstance(value, _PLAIN_KINDS[kind])
    return value is None or kind in [cls.__name__ for cls in type(value).__mro__]


def _check_call(name, arguments):
    for use in uses(name):
        kinds = use.strip("()").replace(",", " ").split()
        if use[0] == "(" and len(kinds) == len(arguments) and all(map(_is_a, arguments, kinds)):
            return
    raise TypeError(f"{name}(): incompatible function arguments: {arguments}, in TensorRT {RELEASE}")


def checked(function, name=None):
    """Lets through only the calls that the real function takes. None may name its arguments."""
    is_method = name is not None
    DECLARED.append(name or function.__name__)

    @functools.wraps(function)
    def call(*arguments):
        if not _is_double(inspect.currentframe().f_back):
            _check_call(name or function.__name__, arguments[is_method:])
        return function(*arguments)

    return call


def _is_double(frame):
    return frame.f_globals["__name__"].startswith("double_")


class Bound:
    """Has only the members that the real class has in this release, and takes only what they take."""

    def __init_subclass__(cls):
        if not cls.__module__.startswith("double_"):
            return
        DECLARED.append(cls.__name__)
        for member, value in list(vars(cls).items()):
            name = cls.__name__ + "." + member
            if member.startswith("_") and not (member == "__init__" and vars(cls).get("_constructible")):
                continue
            if inspect.isfunction(value):
                setattr(cls, member, checked(value, name))
            else:
                DECLARED.append(name)
            if member != "__init__" and not offers(name):
                delattr(cls, member)

    def __setattr__(self, member, value):
        owner = type(self)
        is_guarded = owner.__module__.startswith(("double_", "tensorrt")) and not member.startswith("_")
        if is_guarded and not _is_double(inspect.currentframe().f_back):
            name = owner.__name__ + "." + member
            if not hasattr(owner, member):
                raise AttributeError(f"'{owner.__name__}' object has no attribute '{member}'")
            if not any(use[0] == "=" and _is_a(value, use[1:]) for use in uses(name)):
                raise TypeError(f"{name} cannot be set to {value!r} in TensorRT {RELEASE}")
        object.__setattr__(self, member, value)


class Member(int):
    def __str__(self):
        return self.label


def enumeration(name, members):
    values = {}
    for number, member in enumerate(members.split()):
        values[member] = Member(number)
        values[member].label = name + "." + member
    return type(name, (Bound,), {**values, "__module__": __name__})


def note(**facts):
    """Tells the test what the double was asked to do."""
    if "notes" in SCENARIO:
        with open(SCENARIO["notes"], "a") as file:
            file.write(json.dumps(facts) + "\n")
