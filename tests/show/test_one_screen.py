"""The default view: one screen that hides no doubt. Also its Markdown, and steps as rows."""

import csv
import io
import re
from pathlib import Path

import layerscope
import pytest
from pytest import approx
from trtexec_files import exported_profile, log, summary, table

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
VIT = ROOT / "samples/vit"


def runs_in(folder, *patterns):
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


RUNS = [
    *runs_in(ROOT, "samples/unet", "samples/vit", "samples/yolo", "samples/*.gz", "samples/invented/*"),
    *runs_in(ROOT / "tests/data", "transformers/*/", "tensorrt/*/*/", "recordings/*", "traces/*.json.gz"),
    *runs_in(SHARED / "corpus", "a100*", "alexnet*", "detr", "mobilenet*", "nano*", "r*", "dla/*.log"),
    *runs_in(SHARED, "recorded-10/*.lsrec.gz", "recorded-10/*.onnx.gz"),
]


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_a_real_run_fits_with_its_fixes_and_its_doubts(request, cli, show, run):
    if SHARED in run.parents:
        request.getfixturevalue("shared")
    text = cli(run, env={"COLUMNS": 200}).stdout
    lines = text.splitlines()
    assert len(lines) < 30  # `record` adds one
    assert max(map(len, lines)) <= 100
    assert sum(line.startswith("Latency") for line in lines) <= 1
    assert lines[-1].startswith("More:")
    changes = text.partition("What to change\n")[2].partition("\n\n")[0].splitlines()
    fixes = [line for line in changes if line.startswith("    Fix:")]
    assert len(fixes) <= 3
    assert all(fix.endswith(".") for fix in fixes)
    assert not [line for line in changes if line.endswith("...")]
    assert not re.search(r"^ +~?0\.0000 ", text, re.M)
    for warning in show(run)["warnings"]:
        assert words(warning)[:60] in words(text)


def test_a_transformer_is_shown_by_module_at_once(cli):
    lines = cli(VIT).stdout.splitlines()
    assert lines[4].startswith("By module")
    assert "blocks.[0-2].mlp" in lines[6]
    assert not [line for line in lines if line.startswith(("Did TensorRT run?", "Phases", "Good to know"))]


def test_the_rest_is_there_when_asked_for(cli):
    assert "Good to know" in cli(VIT, "--all").stdout
    assert cli(VIT, "--top", 0).stdout.count(" in blocks.") > 20
    assert "By type" in cli(VIT, "--by", "type").stdout
    assert layerscope.load(VIT).to_text(all=True) != layerscope.load(VIT).to_text()


def test_a_trace_with_a_build_and_no_tensorrt_says_both(cli):
    text = cli(ROOT / "samples/resnet50-eager.sqlite.gz").stdout
    assert "Did TensorRT run? No." in text
    assert re.search(r"^Phases .*build", text, re.M)


def test_doubts_that_do_not_fit_are_counted(cli, write):
    record = {"format": "layerscope-profile", "version": 1, "latency": {"gpu_ms": [1.0] * 9}}
    record["warnings"] = [f"Doubt number {number}." for number in range(60)]
    text = cli(write(str(record).replace("'", '"'))).stdout
    assert text.count("Doubt number") + int(re.search(r"And (\d+) more doubts", text)[1]) == 60
    assert text.count("\n") < 30


def test_what_needs_no_change_is_not_among_the_changes(cli, write):
    routine = "Your ONNX model has been generated with INT64 weights, while TensorRT does not natively support INT64."  # noqa: E501
    path = write(log(routine, *summary(), *table("8.6")))
    assert "int64-weights" not in cli(path).stdout
    assert "int64-weights" in cli(path, "--all").stdout


@pytest.mark.parametrize("run", RUNS[::3], ids=lambda run: f"{run.parent.name}/{run.name}")
def test_no_info_is_worth_more_than_a_warning(show, run):
    stakes = {"info": [0], "warning": [float("inf")], "error": []}
    for finding in show(run)["findings"]:
        if finding["at_stake_ms"]:
            stakes[finding["severity"]].append(finding["at_stake_ms"])
    assert max(stakes["info"]) < min(stakes["warning"])


def test_markdown_has_the_table_and_the_changes(cli):
    text = cli(VIT, "--markdown").stdout
    assert re.search(r"^\| 0\.1437 \| 42\.7% \| `blocks\.\[0-2\]\.mlp` \|", text, re.M)
    assert "patch-convolution" in text
    assert layerscope.load(VIT).to_text(markdown=True).split("More")[0] == text.split("More")[0]


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_names_stay_text_in_markdown(cli, write, flags):
    name = "<img src=x>|[a](http://b) @all"
    rows = [(name, 5), *((f"Conv_{number}", 0.1) for number in range(12))]
    text = cli(write(exported_profile(rows)), "--markdown", *flags).stdout
    assert "`<img src=x>\\|[a](http://b) @all`" in text
    outside_code = re.sub(r"`[^`\n]*`", "", text)
    assert not re.search(r"(?<!\\)(<img|\[a\]|@all)", outside_code)


def test_steps_are_rows_in_their_regions_place(cli):
    def rows(*flags):
        return list(csv.DictReader(io.StringIO(cli(VIT, "--csv", *flags).stdout)))

    layers, steps = rows(), rows("--steps")
    assert (len(layers), len(steps)) == (3, 31)
    total = layerscope.load(VIT).total_ms
    assert sum(float(row["mean_ms"]) for row in steps) == approx(total, rel=1e-4)
    frame = layerscope.load(VIT).to_pandas(steps=True)
    assert list(frame["title"]) == [row["title"] for row in steps]
    assert frame["mean_ms"].sum() == approx(total)
    assert "--steps" in cli(VIT, "--csv").stderr
