"""The child process of `run`, `accuracy` and `tune`: STEP REQUEST_FILE EVENT_DESCRIPTOR.

A step is a function. The request's members are its arguments, and what it returns is the reply's answer.
"""

import faulthandler
import json
import os
import signal
import traceback
import warnings
from typing import Any, Dict

from . import bindings, model_steps, packages
from .errors import BrokenBindingsError, FailedError, RefusedError, UnfitPythonError
from .events import Events
from .job import Job, read_job
from .steps import Steps


def _answer(step: str, job: Job, request: Dict[str, Any], events: Events) -> Any:
    if step in model_steps.STEPS:
        return model_steps.STEPS[step](job, events, **request)
    events.stage("Importing TensorRT")
    trt = bindings.find(job)
    if hasattr(Steps, step):
        packages.require(["numpy"] if job.has_inputs else [])
        return getattr(Steps(trt, job, events), step)(**request)
    packages.require(["numpy", "onnx"])
    from .trial_steps import TrialSteps

    return getattr(TrialSteps(trt, job, events), step)(**request)


def main(step: str, request_file: str, descriptor: str) -> int:
    # The log of a crash or, on the parent's signal, of a hang shows which call it was in.
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    warnings.simplefilter("ignore", DeprecationWarning)
    os.set_inheritable(int(descriptor), False)
    events = Events(int(descriptor))
    with open(request_file, encoding="utf-8") as file:
        document = json.load(file)
    try:
        answer = _answer(step, read_job(document["job"]), document["request"], events)
    except BrokenBindingsError as fault:
        events.reply("broken-bindings", str(fault))
    except UnfitPythonError as absence:
        events.reply("unfit-python", str(absence))
    except RefusedError as refusal:
        events.reply("refused", str(refusal))
    except OSError as error:
        events.reply("machine-fault", str(error))
    except MemoryError:
        events.reply("machine-fault", "this machine has too little free memory for the model")
    except FailedError as failure:
        events.reply("failed")
        bindings.log("E", str(failure))
    except Exception as error:
        summary = f"{type(error).__name__}: {error}".splitlines()[0]
        events.reply("own-fault", summary)
        bindings.log("E", "Layerscope's own code failed: " + summary)
        traceback.print_exc()
    else:
        events.reply("done", answer=answer)
        return 0
    return 1
