"""What release 0.1.0 offered and wrote still works. tests/data/released/ was made by that release."""

import gzip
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


def differences(then, now, path=""):
    """What was there must still be. A later release may add keys, and fill in what was null."""
    if isinstance(then, dict):
        return [one for key in then for one in differences(then[key], now[key], f"{path}.{key}")]
    if isinstance(then, list) and len(then) == len(now):
        return [one for pair in zip(then, now) for one in differences(*pair, path)]
    return [] if then is None or then == approx(now) else [(path, then, now)]


@pytest.mark.parametrize("folder", ["h100-tuned", "h100-overflow", "tuned", "batches", "overflow"])
def test_the_trials_that_it_stored_open_whole(released, root, show, folder):
    then = json.loads(gzip.decompress((released / "trials.json.gz").read_bytes()))[folder]
    renamed = (".tuning.trials.accuracy.precision", "best", "int8")  # CHANGELOG.md has this step
    assert set(differences(then, show(root / "tests" / "report" / "data" / folder))) <= {renamed}
