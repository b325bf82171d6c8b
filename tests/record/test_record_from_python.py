"""The package's `record`, which is the command's."""

import sys
from concurrent.futures import ThreadPoolExecutor

import layerscope
import pytest


@pytest.fixture
def guest(guest_environment, monkeypatch):
    for name, value in guest_environment.items():
        monkeypatch.setenv(name, value)
    return lambda source: [sys.executable, "-c", "from guest import *\n" + source]


def test_programs_are_recorded_from_any_thread(guest, tmp_path):
    def inferences(count):
        recording = layerscope.record(guest(f"infer(start_gpu(), {count})"), output=tmp_path / str(count))
        return recording.status, sum(
            phase["inferences"] for phase in recording.profile().to_dict()["trace"]["phases"]
        )

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(inferences, [5, 8])) == [(0, 5), (0, 8)]


def test_a_failure_has_its_status_and_cause(guest, folder):
    failure = "[TRT] [E] Network has dynamic or shape inputs, but no optimization profile has been defined."
    recording = layerscope.record(guest(f"sys.exit({failure!r})"), output=folder)
    assert (recording.status, recording.folder, recording.diagnosis.cause.id) == (1, None, "missing-profile")
    with pytest.raises(layerscope.Error, match="Nothing was recorded"):
        recording.profile()
    with pytest.raises(layerscope.Error, match="Cannot run"):
        layerscope.record(["/no/such/program"], output=folder)
