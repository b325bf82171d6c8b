"""Real TensorRT 10.6 on an H200, against values worked out from the raw records apart from Layerscope."""

import json

import pytest
from trace_results import rows_of

KINDS = {
    "trace": "lsrec",
    "layers": "graph.json",
    "model": "onnx",
    "profile": "profile.json",
    "log": "trtexec.log",
}
# Kernels, their sum, trtexec's layer sum, and the latency as a graph.
ENGINES = {
    "vit": (27, 0.3028, 0.3802, 0.2915),
    "yolo": (161, 0.6090, 1.0361, 0.6058),
    "vit32-fp16": (27, 0.8218, 0.9120, 0.8528),
    "vit32-fp8": (51, 1.3303, 1.5389, 1.2687),
    "vit32-int8-spare": (None, None, None, 0.7444),
}
RECORDED = [stem for stem, values in ENGINES.items() if values[0]]


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "recorded-10"


@pytest.fixture(scope="module")
def files(folder):
    return lambda stem, *kinds: [folder / f"{stem}.{KINDS[kind]}.gz" for kind in kinds]


def kernels_of(rows):
    return [kernel for row in rows for kernel in row["kernels"] if not kernel["is_copy"]]


def microseconds(profile):
    return {row["title"]: 1000 * row["mean_ms"] for row in rows_of(profile)}


def finding(profile, name):
    return next((one for one in profile["findings"] if one["id"] == name), None)


@pytest.mark.parametrize("stem", RECORDED)
def test_a_trace_joins_its_layer_information(show, files, check_schema, stem):
    profile = show(*files(stem, "trace", "layers", "model"))
    check_schema(profile)
    kernels = kernels_of(rows_of(profile))
    assert (sum(kernel["calls"] for kernel in kernels), profile["warnings"]) == (
        pytest.approx(ENGINES[stem][0]),
        [],
    )
    # The reference counts the first inference too, which is warm-up here.
    assert sum(kernel["mean_ms"] for kernel in kernels) == pytest.approx(ENGINES[stem][1], rel=1e-3)
    steps = [step for layer in profile["layers"] for step in layer["steps"]]
    assert steps
    assert {step["placed_by"] for step in steps} <= {"metadata", "name"}
    assert not [title for title in microseconds(profile) if "myl" in title or "ForeignNode" in title]


@pytest.mark.parametrize("stem", ENGINES)
def test_trtexecs_own_profile(show, files, stem):
    profile = show(*files(stem, "profile", "log", "layers", "model"))
    assert profile["latency"]["spread"]["gpu"]["median_ms"] == pytest.approx(ENGINES[stem][3], abs=1e-4)
    assert ENGINES[stem][2] in (None, pytest.approx(profile["total_ms"], abs=1e-4))
    assert profile["warnings"] == []
    assert not [node["name"] for node in profile["model"]["nodes"] if node["status"] == "unknown"]


@pytest.mark.parametrize("stem", RECORDED)
def test_names_alone_raise_no_alarm(show, files, stem):
    assert not [text for text in show(*files(stem, "profile", "model"))["warnings"] if "no kernel" in text]


def test_the_rows_are_the_kernels_in_order(show, files):
    listed = [
        row["name"] for row in show(*files("vit", "layers"))["layers"] if row["layer_type"] != "shape_call"
    ]
    rows = rows_of(show(*files("vit", "trace", "layers")))
    assert [row.get("listed_as") or row["name"] for row in rows] == listed


@pytest.mark.parametrize("trace", ["vit.lsrec.gz", "vit-cuda-graph.lsrec.gz", "vit.sqlite.gz"])
def test_the_vits_modules(show, files, folder, trace):
    profile = show(folder / trace, *files("vit", "layers", "model"), "--by", "module", "--depth", 3)
    close = {"abs": 0.06} if trace == "vit.lsrec.gz" else {"rel": 0.06}  # the others are other runs
    expected = {
        "MatMul in blocks.1.attn.qkv": 13.9,
        "Attention in blocks.1.attn": 10.0,
        "MatMul in blocks.1.attn.proj": 8.1,
        "MatMul + GELU in blocks.0.mlp.fc1": 20.8,
        "MatMul in blocks.0.mlp.fc2": 18.5,
    }
    assert {title: microseconds(profile)[title] for title in expected} == pytest.approx(expected, **close)
    modules = {group["name"]: 1000 * group["mean_ms"] for group in profile["groups"]}
    assert [modules["blocks.1.attn"], modules["blocks.0.mlp"]] == pytest.approx([32.0, 39.3], **close)
    assert profile["warnings"] == []


@pytest.mark.parametrize("times", [["trace", "layers"], ["profile", "layers"], ["profile"], ["layers"]])
def test_counters_reach_every_kernel(show, files, folder, times):
    profile = show(folder / "vit.ncu.csv.gz", *files("vit", *times))
    assert sum(bool(row["counters"]) for row in rows_of(profile)) == ENGINES["vit"][0]


def test_another_engines_layers_are_refused(cli, files):
    done = cli("show", *files("vit", "trace"), *files("vit32-fp16", "layers"), check=2)
    assert "different runs" in done.stderr


def test_the_terminal_shows_titles(cli, files):
    text = cli("show", *files("vit32-fp8", "trace", "layers", "model"), "--top", 15).stdout
    assert "GELU in blocks.0.mlp " in text
    assert "__myl" not in text


def test_a_title_needs_no_model(show, files):
    assert rows_of(show(*files("vit", "trace", "layers")))[2]["title"] == "LayerNorm in blocks.0.norm1"


def attention_of_a_block(profile):
    return [row for row in rows_of(profile) if row["title"].endswith(" in blocks.1.attn")]


def test_quantizers_take_attention_apart(show, files):
    fused, apart = (show(*files(stem, "profile", "layers", "model")) for stem in ("vit32-fp16", "vit32-fp8"))
    for stem, layers, ms in (("vit32-fp16", 1, 0.034), ("vit32-fp8", 7, 0.239)):
        traced, timed = (
            attention_of_a_block(show(*files(stem, times, "layers", "model")))
            for times in ("trace", "profile")
        )
        assert (len(traced), len(timed)) == (layers, layers)
        # The reference names no timer. It lies between the kernels' own time and IProfiler's.
        own, with_timer = (sum(row["mean_ms"] for row in rows) for rows in (traced, timed))
        assert own < ms < with_timer < 1.1 * ms
    found = finding(apart, "unfused-attention")
    assert "Q/DQ nodes inside it" in found["message"]
    assert "sizes and mask" not in json.dumps(found)
    # Fused, it would gain 0.6 ms. A third of that is the timer's and the fused kernel's own.
    assert 0.4 < found["at_stake_ms"] < 3 * (0.239 - 0.034)
    assert not finding(fused, "unfused-attention")
    assert not finding(show(*files("vit32-int8-spare", "profile", "layers", "model")), "unfused-attention")


def test_fp8_is_not_int8(show, files):
    profile = show(*files("vit32-fp8", "trace", "layers", "model"))
    assert {row["precision"] for row in rows_of(profile) if row["type"] == "MatMul"} == {"fp8"}
    assert "INT8" not in json.dumps(profile["findings"])
    assert {"signal", "wait"} <= {row["layer_type"] for row in show(*files("vit32-fp8", "layers"))["layers"]}


def test_the_dynamo_exporters_relative_scopes(show, folder):
    modules = {node["module"] for node in show(folder / "yolo-dynamo.onnx.gz")["model"]["nodes"]}
    assert {"model/2/cv2/act", "model/2/cv2/conv"} <= modules
    assert not {"act", "conv"} & modules


def test_diff_pairs_the_kernels_of_8_and_10(cli, data, files):
    before = [data / "transformers" / "vit", data / "transformers" / "vit.onnx.gz"]
    after = files("vit", "trace", "layers", "model")
    diff = json.loads(cli("diff", "--before", *before, "--after", *after, "--json").stdout)
    groups = {group["name"]: group for group in diff["kernel_groups"]}
    for title, kernels in (("Attention in blocks.1.attn", 3), ("MatMul + GELU in blocks.0.mlp.fc1", 2)):
        assert (groups[title]["cause"], len(groups[title]["before"]), len(groups[title]["after"])) == (
            "fusion",
            kernels,
            1,
        )
    assert sum(group["delta_ms"] for group in diff["kernel_groups"]) == pytest.approx(diff["delta_ms"])
