"""Nsight Compute's CSV, and the verdicts that come of it."""

import csv
import gzip
import io

import pytest
from pytest import approx

DEC1 = "/dec1/dec1.0/Conv + PWN(/dec1/dec1.1/LeakyRelu)"
TITLES = [
    "ID",
    "Process ID",
    "Process Name",
    "Host Name",
    "thread Domain:Push/Pop_Range:PL_Type",
    "Kernel Name",
]
METRICS = {
    "gpu__time_duration.sum": "usecond",
    "dram__bytes_op_read.sum": "Kbyte",
    "dram__bytes_op_write.sum": "byte",
    "sm__throughput.avg.pct_of_peak_sustained_elapsed": "%",
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": "%",
    "launch__waves_per_multiprocessor": "",
}
KERNELS = [
    (["a:b"], "big", ["1,200.50", "5,312", "1,000", "90.00", "20.00", "8.00"]),
    (['say "x"'], "first", ["30.00", "1.50", "0", "10.00", "80.00", "8.00"]),
    (['say "x"'], "second", ["10.00", "0.50", "0", "50.00", "40.00", "8.00"]),
    (
        ["{ForeignNode[p...q]}", "myelinGraphExecute", "p"],
        "__myl_Add",
        ["20.00", "n/a", "n/a", "9.00", "5.00", "0.10"],
    ),
]


def ranges(names):
    entries = [f'"TensorRT:{name}:none:none:RGB:0xffd2691e:REGISTERED:{name}"' for name in names]
    return "31  " + "  ".join(entries)


def ncu_csv(raw, kernels=KERNELS, number=str, **dialect):
    rows = [TITLES + list(METRICS), [""] * 6 + list(METRICS.values())]
    rows = rows if raw else [[*TITLES, "Section Name", "Metric Name", "Metric Unit", "Metric Value"]]
    for at, (names, kernel, values) in enumerate(kernels):
        start = [at, 7, "app", "host", names and ranges(["ExecutionContext::enqueue", *names]), kernel]
        values = [number(value) for value in values]
        rows += [start + values] if raw else [[*start, "", *m, v] for m, v in zip(METRICS.items(), values)]
    text = io.StringIO()
    csv.writer(text, **{"quoting": csv.QUOTE_ALL, **dialect}).writerows(rows)
    return "==PROF== Connected to process 7\nthe program's own line\n" + text.getvalue()


def german(value):
    return value.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "form", [{}, {"number": german}, {"number": german, "delimiter": ";", "quoting": csv.QUOTE_MINIMAL}]
)
def test_both_layouts_in_any_locale(show, write, check_schema, raw, form):
    profile = show(write(ncu_csv(raw, KERNELS * 2, **form)))
    check_schema(profile)
    big, pair, region = profile["layers"]
    assert (profile["iterations"], profile["run"]["method"]) == (2, "ncu")
    assert (big["name"], big["mean_ms"]) == ("a:b", approx(1.2005))
    assert (big["counters"]["dram_read_bytes"], big["work"]["bytes"]) == (5_312_000, 5_313_000)
    assert (pair["name"], pair["counters"]["dram_read_bytes"]) == ('say "x"', 2000)
    assert pair["counters"]["sm_share"] == approx(0.2)  # by the kernels' times
    assert region["counters"]["dram_read_bytes"] is None
    assert [step["range"] for step in region["steps"]] == ["p"]
    assert [layer["work"]["verdict"] for layer in profile["layers"]] == [
        "bound by arithmetic",
        "bound by memory",
        "too small to fill the GPU",
    ]


def test_a_region_with_an_untimed_kernel_has_no_time_nor_have_its_steps(show, write):
    names, _, values = KERNELS[-1]
    region = show(write(ncu_csv(True, [*KERNELS, (names, "__myl_Mul", ["n/a", *values[1:]])])))["layers"][-1]
    assert [row["mean_ms"] for row in (region, *region["steps"])] == [None] * 3
    assert [step["counters"]["sm_share"] for step in region["steps"]] == approx([0.09, 0.09])


def test_columns_go_by_their_titles(times_of, write):
    rows = [row[::-1] for row in csv.reader(ncu_csv(False).splitlines()[2:])]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    assert times_of(write(text.getvalue(), "reversed.csv")) == times_of(write(ncu_csv(False)))


def test_a_row_that_is_cut_gives_no_number(show, write):
    profile = show(write(ncu_csv(True, KERNELS[:2])[:-20]))
    assert [layer["name"] for layer in profile["layers"]] == ["a:b"]
    assert any("cut short" in warning for warning in profile["warnings"])


@pytest.fixture(scope="module")
def recorded(shared):
    return shared / "recorded/tensorrt"


def named(profile, name):
    return next(layer for layer in profile["layers"] if layer["name"] == name)


@pytest.mark.parametrize("others", [[], ["graph.json"], ["profile.json"], ["lsrec.gz", "graph.json", "onnx"]])
def test_the_real_unet(show, recorded, check_schema, others):
    files = [recorded / f"unet.{ending}" for ending in others]
    profile = show(recorded / "unet.ncu.csv.gz", *files)
    check_schema(profile)
    layer = named(profile, DEC1)
    assert (layer["counters"]["dram_read_bytes"], layer["counters"]["tensor_share"]) == (
        29_565_696,
        approx(0.2497),
    )
    assert (layer["work"]["basis"], layer["work"]["bytes"]) == ("measured", 29_565_696 + 3_991_040)
    assert sum(layer["counters"] is not None for layer in profile["layers"]) == 27
    assert not profile["partial"]
    timed = others not in ([], ["graph.json"])
    assert layer["mean_ms"] == approx(named(show(*files), DEC1)["mean_ms"] if timed else 0.052544)
    assert profile["latency"]["gpu_ms"] is None or "lsrec.gz" in others


def test_counters_of_another_engine_are_refused(cli, recorded):
    done = cli("show", recorded / "unet.ncu.csv.gz", recorded / "resnet50.lsrec.gz", check=2)
    assert "different runs" in done.stderr


def test_counters_without_ranges_say_what_to_add(show, recorded, write):
    text = gzip.decompress((recorded / "unet.ncu.csv.gz").read_bytes()).decode()
    profile = show(write(text.replace("Push/Pop", "Other")), recorded / "unet.lsrec.gz")
    assert all(layer["counters"] is None for layer in profile["layers"])
    assert any("--nvtx" in warning for warning in profile["warnings"])
