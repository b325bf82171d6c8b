"""The inside of a ForeignNode, on recordings of real TensorRT."""

import json
import random
import re
import shutil
import sys
from pathlib import Path

import layerscope
import pytest
from onnx_making import save_model, save_profile

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "bench"))
from alignment_truth import score, steps_of, without_inner_ranges  # noqa: E402

RUNS = ROOT / "tests/data/transformers"


def files(name):
    return RUNS / name, RUNS / f"{name.split('-')[0]}.onnx.gz"


def finding(result, name):
    return next(finding for finding in result["findings"] if finding["id"] == name)


def times(result):
    return {group["name"]: group["mean_ms"] for group in result["groups"]}


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_vit_has_its_reference_times(show, shared, write, has_ranges):
    folder = shared / "recorded/tensorrt"
    recording = folder / "vit.lsrec.gz"
    if not has_ranges:
        recording = write(without_inner_ranges(recording), "vit.lsrec")
    result = show(recording, folder / "vit.onnx", "--depth", 3)
    steps = steps_of(result)
    assert len(steps) == 38
    assert all(step["sources"] for step in steps)
    assert any(step["range"] for step in steps) == has_ranges
    for block in range(3):
        assert times(result)[f"blocks.{block}.attn"] == pytest.approx(0.0437, rel=0.1)
        assert times(result)[f"blocks.{block}.mlp"] == pytest.approx(0.0488, rel=0.1)


@pytest.mark.parametrize("family", ["bert", "gpt2", "llama", "swin", "detr", "torch_encoder", "whisper"])
def test_alignment_alone_finds_what_the_ranges_name(show, write, family):
    folder, model = files(family)
    (recording,) = folder.glob("*.lsrec.gz")
    aligned = show(write(without_inner_ranges(recording), "bare.lsrec"), folder / "graph.json", model)
    assert {step["placed_by"] for step in steps_of(aligned)} <= {"alignment", "neighbour", None}
    assert score(show(folder, model), aligned, parts_of_blocks=True).right >= 0.95


@pytest.mark.parametrize("by", ["module", "source", "type", "precision", "kernel", "tactic"])
@pytest.mark.parametrize("name", ["vit", "llama", "bert-graph"])
def test_groups_add_up(show, check_schema, name, by):
    result = show(*files(name), "--by", by)
    check_schema(result)
    assert sum(times(result).values()) == pytest.approx(result["total_ms"])


def test_kernels_are_classed_by_what_they_compute(show):
    by_type = times(show(RUNS / "vit", "--by", "type"))
    assert by_type["Softmax"] == pytest.approx(3 * 0.0156, rel=0.01)
    assert by_type["Activation"] == pytest.approx(3 * 0.0092, rel=0.01)
    assert by_type["Normalization"] > 0.03


def test_without_the_model_nameless_kernels_are_in_no_module(show):
    result = show(RUNS / "bert", "--by", "module")
    assert times(result)["(unplaced kernels)"] > 0
    assert "unplaced-kernels" in [note["id"] for note in result["notes"]]


def test_repeated_blocks_fold(show, cli):
    whole, folded = times(show(*files("vit"), "--depth", 3)), show(*files("vit"), "--fold")
    mlp = next(group for group in folded["groups"] if group["name"] == "blocks.[0-2].mlp")
    assert mlp["repeats"] == 3
    assert mlp["mean_ms"] == pytest.approx(sum(whole[f"blocks.{block}.mlp"] for block in range(3)))
    assert mlp["flops"] == pytest.approx(3 * 2 * 2 * 8 * 197 * 768 * 3072, rel=0.01)
    assert layerscope.load(*files("vit")).to_dict(fold=True) == folded
    assert "--by module" in cli("show", RUNS / "vit", "--fold", "--by", "type", check=2).stderr


def test_with_no_sizes_only_like_neighbours_fold(show, tmp_path):
    names = [f"/net/net.{block}/{part}/Conv" for block in (0, 1, 3) for part in ("a", "b")]
    names += ["/net/net.2/c/Conv", "/fc1/Gemm", "/fc2/Gemm"]
    assert set(times(show(save_profile(tmp_path, names), "--fold"))) == {
        "net.[0-1].a", "net.[0-1].b", "net.2.c", "net.3.a", "net.3.b", "fc1", "fc2",
    }  # fmt: skip


def test_kernels_that_do_not_fit_the_model_are_not_placed(show, tmp_path):
    body = "(float[8,8] x) => (float[8,8] y) { [fc] t = MatMul(x, w)\n[act] y = Relu(t) }"
    rows = [f"__myl_{words}_myl0_{i}" for i, words in enumerate(["Fc", "MaxSubExpSum", "Fc", "Erf"] * 3)]
    result = show(save_profile(tmp_path, rows), save_model(tmp_path, body, {"w": [8, 8]}))
    assert any("do not line up" in warning for warning in result["warnings"])
    assert not any(layer["sources"] for layer in result["layers"])


def test_guesses_are_counted(show):
    model = show(*files("vit"))["model"]
    assert model["guessed"] == model["counts"]["layer"] - 1  # only the convolution is named


@pytest.mark.parametrize(
    ("name", "blocks", "reason"),
    [
        ("vit", 3, "this TensorRT"),
        ("torch_encoder", 3, "head size, 100"),
        ("detr", 4, "a Where node follows the softmax"),
        ("swin", 4, "more than one mask"),
    ],
)
def test_each_unfused_attention_has_a_reason(show, name, blocks, reason):
    found = finding(show(*files(name)), "unfused-attention")
    assert len(found["evidence"]) == blocks
    assert reason in found["message"]
    assert found["at_stake_ms"] > 0


def test_fused_attention_is_not_reported(show):
    assert "unfused-attention" not in [finding["id"] for finding in show(*files("bert"))["findings"]]


def test_transposes_are_priced_and_norms_that_the_compiler_fused_are_not(show):
    assert finding(show(*files("bert")), "layer-norm-in-pieces")["at_stake_ms"] is None
    assert finding(show(*files("vit")), "shape-work")["at_stake_ms"] == pytest.approx(0.0419, abs=1e-4)


def test_wide_products_in_a_narrow_region_are_reported(show, write):
    def without_fp16_in_some(data):
        return data.replace(b"sm80_xmma_gemm_f16f16_f16f16_f16_nn", b"sm80_xmma_gemm_f32f32_tf32f32_f3_nn")

    (recording,) = (RUNS / "vit").glob("*.lsrec.gz")
    changed = write(without_fp16_in_some(without_inner_ranges(recording)), "vit.lsrec")
    found = finding(show(changed, files("vit")[1]), "precision-fallback")
    assert "3 matrix multiplications" in found["message"]
    assert "MatMul in blocks.1.attn.proj" in found["evidence"][0]


def test_a_region_that_is_all_fp32_is_reported(show):
    assert finding(show(*files("llama")), "fp32-engine")["at_stake_ms"] > 0


def test_reformats_around_like_layers_count_together(show, corpus):
    fix = finding(show(corpus / "detr"), "reformat-overhead")["fix"]
    assert "0.1917 ms around 29 Normalization layers" in fix


def test_a_total_alone_gives_no_ranking(show, cli):
    assert "ranking of its parts is unknown" in cli("show", *files("bert-iprofiler"), "--fold").stdout
    assert finding(show(*files("bert-iprofiler")), "opaque-foreign-node")["command"].startswith(
        "layerscope run"
    )


def test_a_diff_across_releases_is_by_kernel_and_module(cli, shared):
    newer = [shared / "recorded/tensorrt" / name for name in ("vit.lsrec.gz", "vit.onnx")]
    result = json.loads(cli("diff", "--before", *files("vit"), "--after", *newer, "--json").stdout)
    for key in ("groups", "kernel_groups"):
        assert sum(group["delta_ms"] for group in result[key]) == pytest.approx(result["delta_ms"])
    fused = [group for group in result["kernel_groups"] if group["name"].startswith("Attention in ")]
    assert [(group["cause"], len(group["before"]), len(group["after"])) for group in fused] == [
        ("fusion", 3, 1)
    ] * 3
    assert result["modules"][0]["name"] == "blocks.[0-2].attn"


@pytest.mark.parametrize("seed", range(12))
def test_any_damaged_sequence_of_kernels_gives_a_valid_result(show, tmp_path, seed):
    chance = random.Random(seed)
    folder, model = files(chance.choice(["vit", "llama", "swin"]))
    names = [
        step["name"]
        for step in steps_of(show(folder))
        if step["name"].startswith("__myl_") or chance.random() < 0.9
    ]
    for _ in range(seed):
        names.insert(chance.randrange(len(names)), names.pop(chance.randrange(len(names))))
    rows = [f"{name if name.startswith('__myl_') else '__myl_Fc'}_myl0_{n}" for n, name in enumerate(names)]
    result = show(save_profile(tmp_path, rows), model, "--fold")
    assert sum(times(result).values()) == pytest.approx(len(rows))
    assert all(layer["placed_by"] in ("alignment", "neighbour", None) for layer in result["layers"])


def test_with_no_model_a_regions_first_node_does_not_take_its_time(show):
    result = show(RUNS / "vit", "--by", "module")
    assert times(result)["patch_embed.proj"] / result["total_ms"] == pytest.approx(0.17, abs=0.015)


def test_an_engine_that_is_one_region_has_no_estimate_of_live_memory(show):
    assert show(RUNS / "llama")["memory"]["live"] is None


def test_yolos_convolutions_of_different_sizes_do_not_fold(show, shared):
    run = [shared / f"recorded-10/yolo.{kind}.gz" for kind in ("lsrec", "graph.json", "onnx")]
    assert not [name for name in times(show(*run, "--fold")) if name.startswith("model.[0")]


def test_a_kernel_may_name_nodes_that_the_model_lacks(show, root, tmp_path):
    folder = shutil.copytree(root / "samples" / "vit", tmp_path / "vit")
    graph = folder / "graph.json"
    graph.write_text(re.sub(r"(ONNX Layer: /blocks/blocks.1/mlp/[\w/]+)", r"\1_new", graph.read_text()))
    assert show(folder)["total_ms"] == show(root / "samples" / "vit")["total_ms"]
