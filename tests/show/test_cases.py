"""Inputs as users paste them, each with its expected result."""

import json
from pathlib import Path

import pytest

OWN = Path(__file__).parent.parent / "data" / "cases"
BESIDE = OWN.parents[3] / "shared" / "cases"
CASES = {path.name: path for folder in (BESIDE, OWN) for path in sorted(folder.glob("*.expect.json"))}


@pytest.mark.parametrize("expectation", CASES.values(), ids=list(CASES))
def test_case(cli, expectation):
    expected = json.loads(expectation.read_text())
    (path,) = set(expectation.parent.glob(expectation.name.replace(".expect.json", ".*"))) - {expectation}
    if "refusal" in expected:
        assert expected["refusal"] in cli(expected["command"], path, check=2).stderr
        return
    result = json.loads(cli(expected["command"], path, "--json", check=None).stdout)

    found = [finding["id"] for finding in result["findings"]]
    assert set(expected.get("findings", [])) <= set(found)
    assert not set(expected.get("absent_findings", [])) & set(found)
    if "first_finding" in expected:
        assert found[0] == expected["first_finding"]
    if "first_mentions" in expected:
        assert expected["first_mentions"] in json.dumps(result["findings"][0], ensure_ascii=False)
    if expected["command"] != "show":
        return
    layers = result["layers"]
    assert len(layers) == expected.get("layer_count", len(layers))
    for key in {"total_ms", "iterations"} & set(expected):
        assert result[key] == pytest.approx(expected[key], abs=1e-4)
    if "top_stage" in expected:
        top = max(result["stages"], key=lambda stage: stage["mean_ms"])
        assert expected["top_stage"] in top["name"]
        assert top["mean_ms"] == pytest.approx(expected.get("top_stage_ms", top["mean_ms"]), abs=1e-4)
    if "top_layer" in expected:
        assert max(layers, key=lambda layer: layer["mean_ms"])["name"] == expected["top_layer"]
    for name, members in expected.get("layers", {}).items():
        layer = next(layer for layer in layers if layer["name"] == name)
        for key, value in members.items():
            assert layer[key] == (pytest.approx(value, abs=1e-4) if isinstance(value, float) else value)
