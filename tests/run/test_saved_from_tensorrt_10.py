"""Folders that `run` saved with TensorRT 10.6 on an H200."""

import pytest
from pytest import approx
from trace_results import rows_of

BLOCKS = {"deit": "blocks.3.mlp", "convnext": "stages.2.blocks.1.mlp", "segformer": "stages.2.blocks.0.mlp"}


@pytest.fixture(scope="module")
def folder(data):
    return data / "tensorrt/10.6"


@pytest.mark.parametrize("name", BLOCKS)
def test_kernels_are_timed_placed_and_titled(show, check_schema, folder, name):
    profile = show(folder / name, folder / f"{name}.onnx.gz")
    check_schema(profile)
    assert (profile["run"]["method"], profile["warnings"]) == ("cupti", [])
    steps = [step for layer in profile["layers"] for step in layer["steps"]]
    placed = sum(step["mean_ms"] for step in steps if step["placed_by"] in ("metadata", "name"))
    assert placed > 0.95 * sum(step["mean_ms"] for step in steps)
    titles = [row["title"] for row in rows_of(profile)]
    assert not [title for title in titles if "myl" in title or "node_" in title]
    assert [title for title in titles if "GELU" in title and BLOCKS[name] in title]


def test_the_timers_cost_is_no_saving(show, folder):
    by_kernels, by_timer = (show(folder / run, folder / "deit.onnx.gz") for run in ("deit", "deit-iprofiler"))
    first_ms = by_kernels["layers"][0]["mean_ms"]
    assert by_timer["layers"][0]["mean_ms"] > 2 * first_ms
    assert all(found["at_stake_ms"] <= first_ms for found in by_timer["findings"] if found["layers"] == [0])


def test_a_cuda_graph_is_advised_once_at_the_price_of_the_gaps(show, folder):
    found = show(folder / "segformer", folder / "segformer.onnx.gz")["findings"]
    (advice,) = [one for one in found if "--cuda-graph" in one["fix"]]
    assert (advice["id"], advice["at_stake_ms"]) == ("enqueue-bound", approx(0.115, abs=0.001))
