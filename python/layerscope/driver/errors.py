"""The ways in which a step ends early. main.py gives each its outcome."""


class RefusedError(Exception):
    """The job cannot be done as asked. The message is for the user and says what to change."""


class UnfitPythonError(Exception):
    """This interpreter lacks what the step needs, and another one may have it."""


class BrokenBindingsError(UnfitPythonError):
    """This interpreter has TensorRT, but cannot load it."""


class FailedError(Exception):
    """TensorRT or CUDA failed. The cause is in the log, above this message."""


class OutOfMemoryError(FailedError):
    """The GPU has no room for it."""
