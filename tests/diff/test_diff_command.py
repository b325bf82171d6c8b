import json
import re

import markdown_it
import pytest
from diff_runs import write_run

TENSOR_CORES = "ampere_h16816cudnn_256x64_ldg8_relu_exp_small_nhwc_tn_v1"


def conv(dtype="Half", tactic=TENSOR_CORES, batch=1):
    def tensors(name):
        return [{"Name": name, "Dimensions": [batch, 8, 8, 8], "Format/Datatype": dtype}]

    ends = {"Inputs": tensors("x"), "Outputs": tensors("y")}
    return [{"Name": "conv", "LayerType": "CaskConvolution", "TacticName": tactic, **ends}]


@pytest.fixture
def runs(tmp_path):
    def write(*each_runs_rows):
        return [write_run(tmp_path / f"run{at}", rows) for at, rows in enumerate(each_runs_rows)]

    return write


def with_latencies(folder, samples):
    records = [
        {"startEnqMs": 1000 + 10 * at, "computeMs": ms, "h2dMs": 0, "d2hMs": 0, "latencyMs": ms}
        for at, ms in enumerate(samples)
    ]
    (folder / "times.json").write_text(json.dumps(records))
    return folder


@pytest.mark.parametrize(
    ("after", "ms", "cause", "detail"),
    [
        (conv("Float", "ampere_scudnn_128x64_relu_small_nn_v1"), 2, "precision", "FP16 to FP32"),
        (conv(tactic="maxwell_fp16x2_hcudnn_fp16x2_128x64"), 2, "tactic", "now off Tensor Cores"),
        (conv(batch=2), 2, "shape", "1x8x8x8 to 2x8x8x8"),
        (conv(tactic="turing_h1688cudnn_128x128"), 1.01, "noise", "another kernel"),
        (conv(), 2, "unexplained", ""),
    ],
)
def test_a_change_is_given_its_cause(diff, tmp_path, after, ms, cause, detail):
    a, b = write_run(tmp_path / "a", [("conv", 1)], conv()), write_run(tmp_path / "b", [("conv", ms)], after)
    (group,) = diff(a, b)["groups"]
    assert group["cause"] == cause
    assert detail in (group["detail"] or "")


def test_three_layers_become_one_and_a_reformat_is_added(diff, runs):
    reformat = "Reformatting CopyNode for Input Tensor 0 to fc"
    before = [("conv", 1), ("relu", 0.5), ("pool", 0.5), ("fc", 1)]
    after = [("conv + relu + pool", 1), (reformat, 0.25), ("fc", 1)]
    groups = diff(*runs(before, after))["groups"]
    assert [(group["before"], group["after"], group["delta_ms"], group["cause"]) for group in groups] == [
        (["conv", "relu", "pool"], ["conv + relu + pool"], -1, "fusion"),
        ([], [reformat], 0.25, "reformat"),
        (["fc"], ["fc"], 0, "unchanged"),
    ]


def test_names_that_repeat_pair_by_occurrence(diff, runs):
    groups = diff(*runs([("step", 1), ("step", 2)], [("step", 1), ("step", 5)]))["groups"]
    assert [(group["before_ms"], group["after_ms"]) for group in groups] == [(2, 5), (1, 1)]


@pytest.mark.parametrize(
    ("ms", "limit", "status"), [(1.06, 5, 1), (1.05, 5, 0), (0.5, 0, 0), (1.06, "5%", 1)]
)
def test_the_gate_trips_above_its_limit(cli, runs, ms, limit, status):
    done = cli("diff", *runs([("conv", 1)], [("conv", ms)]), "--fail-above", limit, check=status)
    assert ("Gate failed" if status else "Gate passed") in done.stdout


def test_the_gate_takes_latency_only_where_both_runs_have_it(diff, runs):
    a, b = runs([("conv", 1)], [("conv", 1.3)])
    with_latencies(a, [1] * 50)
    assert diff(a, b, "--fail-above", 5, check=1)["gate"]["measure"] == "layer_sum"
    with_latencies(b, [1.01] * 50)
    assert diff(a, b, "--fail-above", 5)["gate"]["measure"] == "gpu_latency"


def test_a_change_inside_the_spread_passes_with_a_warning(diff, runs):
    a, b = runs([("conv", 1)], [("conv", 1.1)])
    result = diff(
        with_latencies(a, [0.8, 1, 1.2] * 20), with_latencies(b, [0.9, 1.1, 1.3] * 20), "--fail-above", 5
    )
    assert any("inside the runs' own spread" in warning for warning in result["warnings"])


def test_sides_can_be_lists_of_files(diff, tmp_path):
    a, b = write_run(tmp_path / "a", [("conv", 1)], conv()), write_run(tmp_path / "b", [("conv", 2)], conv())
    assert diff("--before", *a.iterdir(), "--after", *b.iterdir())["groups"] == diff(a, b)["groups"]


def test_what_was_assumed_of_a_run_is_said(diff, data):
    log = data / "cases/two-runs-terminal-copy-trt72.log"
    assert len([warning for warning in diff(log, log)["warnings"] if "holds 2 runs" in warning]) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a"], "needs two runs"),
        (["--before", "a"], "both sides the same way"),
        (["a", "a/graph.json", "--fail-above", "5"], "no times in common"),
        (["a", "a", "--json", "--markdown"], "not both"),
        (["a", "a", "--fail-above", "nan"], "--fail-above"),
        (["a", "absent"], "absent"),
    ],
)
def test_bad_usage_is_refused(cli, tmp_path, words, message):
    write_run(tmp_path / "a", [("conv", 1)], conv())
    done = cli("diff", *words, cwd=tmp_path, check=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_the_rows_left_out_are_one_row(cli, runs):
    rows = [(f"conv{i}", 1) for i in range(20)]
    text = cli("diff", *runs(rows, [(name, 2) for name, _ in rows]), "--top", 3).stdout
    assert re.search(r"\+17\.00 .*\(17 other groups\)", text)


HOSTILE = [
    "a || b",
    "<img src=x onerror=y>",
    "`tick` @someone #1",
    "[link](x)\n# title",
    "back\\|slash\\",
    "\x1b[2J",
]


def test_names_stay_text_in_markdown_and_the_terminal(cli, runs):
    a, b = runs([(name, 1) for name in HOSTILE], [(name, 2) for name in HOSTILE])
    b = b.rename(b.with_name("<b>*x*|"))
    assert "\x1b" not in cli("diff", a, b).stdout
    tokens = markdown_it.MarkdownIt().enable("table").parse(cli("diff", a, b, "--markdown").stdout)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    spans = {child.content for child in inline if child.type == "code_inline"}
    assert set(HOSTILE[:3]) <= spans
    assert len(spans) == len(HOSTILE) + 2


def test_markdown_fits_a_comment(cli, runs):
    rows = [(f"conv{i}" + " + é" * 3000, 1) for i in range(30)]
    assert len(cli("diff", *runs(rows, [(name, 2) for name, _ in rows]), "--markdown").stdout) < 10_000
