"""What real TensorRT left on a real GPU, so that the suite's main results are checked without one."""

import pytest
from pytest import approx

NODES = ["/stem/Conv", "/stem/Relu", "/pool/MaxPool", "/head/Conv"]


@pytest.fixture(params=["8.5", "8.6"])
def saved(request, data):
    return data / "tensorrt" / request.param


def nodes(profile):
    return [source for layer in profile["layers"] for source in layer["sources"]]


def fixes(profile):
    return " ".join(finding["fix"] for finding in profile["findings"])


@pytest.mark.parametrize("name", ["run", "run-graph"])
def test_a_run(show, saved, name):
    profile = show(saved / name)
    assert (nodes(profile), profile["iterations"], profile["warnings"]) == (NODES, 20, [])
    assert profile["run"]["tensorrt"].startswith(saved.name)
    assert profile["total_ms"] == approx(profile["latency"]["spread"]["gpu"]["median_ms"], rel=0.1)
    assert not {"idle-gaps", "enqueue-bound"} & {finding["id"] for finding in profile["findings"]}


def test_no_graph_is_advised_for_a_shape_that_depends_on_the_data(show, saved):
    profile = show(saved / "nonzero")
    assert (profile["iterations"], "/NonZero" in nodes(profile)) == (30, True)
    assert "cannot be a CUDA graph" in fixes(profile)
    assert "--cuda-graph" not in fixes(profile)


def test_trtexec_is_known_by_its_recording(show, saved):
    profile = show(saved / "trtexec")
    latency = profile["latency"]
    assert nodes(profile) == NODES
    assert latency["host_ms"] >= 0.95 * (latency["h2d_ms"] + latency["gpu_ms"] + latency["d2h_ms"])
    assert " --inputIOFormats" in fixes(profile)


@pytest.mark.parametrize(("name", "count"), [("python-profiler.json", 20), ("cpp-profiler.json", 100)])
def test_the_profilers(show, saved, name, count):
    profile = show(saved / name)
    assert (nodes(profile), profile["iterations"], profile["warnings"]) == (NODES, count, [])


def test_the_sample(show, root):
    profile = show(root / "samples" / "unet", "--by", "module")
    assert (profile["warnings"], profile["model"]["counts"]["unknown"]) == ([], 0)
    assert {"enc1", "dec1"} < {group["name"] for group in profile["groups"]}
