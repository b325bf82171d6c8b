"""What to leave out of a quantisation, for real engines that Model Optimizer made."""

import json
import re
import shlex

import pytest
from engine_making import Engine, findings_of
from pytest import approx
from trtexec_files import write_profile

BLOCKS = [f"/blocks/blocks.{at}" for at in range(3)]
ATTENTION = {f"{block}/attn/{node}" for block in BLOCKS for node in ("MatMul", "MatMul_1")}
FC1 = {f"{block}/mlp/fc1/MatMul" for block in BLOCKS}


@pytest.fixture
def files(shared):
    return lambda stem, kinds="*": sorted((shared / "recorded-10").glob(f"vit32-{stem}.{kinds}"))


def excluded(advice, names):
    """As Model Optimizer would match them."""
    patterns = shlex.split(re.search(r"`--nodes_to_exclude (.*?)`", advice)[1])
    return {name for name in names if any(re.match(pattern, name) for pattern in patterns)}


def nodes_of(profile):
    return [node["name"] for node in profile["model"]["nodes"]]


def test_one_engine_shows_what_to_exclude(show, files):
    profile = show(*files("fp8"))
    found, names = findings_of(profile), nodes_of(profile)
    assert excluded(found["unfused-attention"]["fix"], names) == ATTENTION
    assert "_DequantizeLinear' and 5 more" in found["unfused-attention"]["evidence"][0]
    assert excluded(found["costly-qdq"]["fix"], names) == FC1
    # Against the FP16 engine, each of the three was measured to lose 0.0136 ms.
    assert found["costly-qdq"]["at_stake_ms"] == approx(3 * 0.0136, rel=0.2)
    assert "costly-qdq" not in findings_of(show(*files("int8-spare")))


def test_a_diff_measures_what_each_quantised_node_lost(cli, show, files):
    def compare(before, after):
        return json.loads(cli("diff", "--before", *before, "--after", *after, "--json").stdout)

    diff = compare(files("fp16"), files("fp8"))
    assert excluded(diff["quantization_advice"], nodes_of(show(*files("fp8")))) >= ATTENTION | FC1
    losses = {loss["nodes"][0]: loss["after_ms"] - loss["before_ms"] for loss in diff["quantization_losses"]}
    assert losses[f"{BLOCKS[1]}/attn/MatMul"] == approx(0.18, abs=0.01)
    assert losses[f"{BLOCKS[1]}/mlp/fc1/MatMul"] == approx(0.014, abs=0.002)
    assert not any("fc2" in node or "qkv" in node for node in losses)
    assert compare(files("fp8"), files("fp16"))["quantization_advice"] is None
    assert compare(files("fp8"), files("fp8"))["quantization_losses"] == []


def test_convolutions_that_gain_are_not_blamed(cli, corpus):
    diff = cli("diff", corpus / "a100-resnet18-fp32", corpus / "a100-resnet18-qat-residual", "--json")
    assert [loss["nodes"] for loss in json.loads(diff.stdout)["quantization_losses"]] == [["Gemm_305"]]


def test_a_missing_pair_on_the_residuals_comes_before_excluding(cli, corpus):
    diff = cli("diff", corpus / "a100-resnet18-fp16", corpus / "a100-resnet18-qat", "--json")
    assert "First follow the finding int8-float-output" in json.loads(diff.stdout)["quantization_advice"]


def test_a_lone_quantise_is_charged_to_its_convolution_and_names_stay_text(cli, tmp_path):
    odd = "/a.b[0]/it's $(x)/Conv"
    before = [("/first/Conv", 1), (odd, 0.2), ("/last/Conv", 1)]
    after = [("/first/Conv", 1), ("/QuantizeLinear", 0.3), (f"w + /QuantizeLinear_1 + {odd}", 0.1), before[2]]
    for name, rows in (("a", before), ("b", after)):
        (tmp_path / name).mkdir()
        write_profile(tmp_path / name, rows)
    diff = json.loads(cli("diff", tmp_path / "a", tmp_path / "b", "--json").stdout)
    (loss,) = diff["quantization_losses"]
    assert (loss["before_ms"], loss["after_ms"]) == approx((0.2, 0.4))
    assert excluded(diff["quantization_advice"], [odd, odd + "_1", odd.replace(".", "x")]) == {odd}


def test_the_reformats_for_lone_nodes_are_counted_after_others_were_priced(show, tmp_path):
    engine = Engine().conv(0.5)
    for at, ms in enumerate((0.05, 0.05, 0.6)):
        engine.add(f"/b{at}/QuantizeLinear", "Reformat", 0.2, "int8", Origin="QDQ")
        engine.add(f"/b{at}/w/QuantizeLinear + /b{at}/Conv", "CaskConvolution", ms, "fp16")
    found = findings_of(show(*engine.conv(0.5).write(tmp_path)))
    assert "costly-qdq" in found
    assert "reformat" not in found["unfused-qdq"]["message"]
