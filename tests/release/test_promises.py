"""What release 0.1.0 offered and wrote still works. tests/data/released/ was made by that release."""

import json

import pytest
from interface import describe
from pytest import approx


@pytest.fixture(scope="module")
def released(data):
    return data / "released" / "0.1.0"


@pytest.mark.parametrize("part", ["flags", "json", "python"])
def test_nothing_was_taken_away(released, root, command, part):
    promised = json.loads((released / "interface.json").read_text())[part]
    assert len(promised) > 40
    assert sorted(set(promised) - set(describe(root, command)[part])) == []


@pytest.mark.parametrize(
    "path",
    [
        "recordings/v1-plain.lsrec",
        "recordings/v1-graph.lsrec",
        "recordings/v1-sampled.lsrec.gz",
        "recordings/v1-killed.lsrec.gz",
        "run-folder-v1",
    ],
)
def test_what_it_stored_gives_the_same_times(released, data, times_of, path):
    then = json.loads((released / "times.json").read_text())[path]
    assert times_of(data / path) == [(name, approx(ms, abs=1e-6)) for name, ms in then]
