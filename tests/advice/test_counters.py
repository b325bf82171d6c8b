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


BARE = [([], f"kernel{n}", [f"{10 * n}.00", *KERNELS[1][2][1:]]) for n in range(1, 5)]
SET_UP = [([], "fill", KERNELS[0][2])]
MIXED = [BARE[at] for at in (0, 0, 1, 2, 1, 3, 2, 3)]


@pytest.mark.parametrize(("kernels", "count"), [(SET_UP + BARE * 5, 5), (MIXED, 2), (SET_UP + MIXED, 2)])
def test_inferences_are_told_apart_with_no_ranges(show, write, kernels, count):
    profile = show(write(ncu_csv(True, kernels)))
    assert (profile["iterations"], len(profile["layers"]), profile["total_ms"]) == (count, 4, approx(0.1))


@pytest.mark.parametrize("raw", [False, True])
def test_a_capture_that_failed_is_not_whole(show, write, raw):
    profile = show(write(ncu_csv(raw) + "==ERROR== LaunchFailed\n"))
    assert profile["partial"]
    assert any("LaunchFailed" in warning for warning in profile["warnings"])
    assert not show(write(ncu_csv(raw)))["partial"]


def test_a_file_cut_between_a_kernels_metrics_is_not_whole(show, write):
    assert show(write("".join(ncu_csv(False).splitlines(keepends=True)[:-2])))["partial"]


def test_a_last_kernel_with_less_advice_is_whole(show, write):
    rows = ncu_csv(False, KERNELS[:2]).splitlines()
    advice = rows[6].rsplit(",", 3)[0] + ',"","",""'
    profile = show(write("\n".join([*rows[:4], advice, *rows[4:], ""])))
    assert (profile["partial"], len(profile["layers"])) == (False, 2)


def test_nanoseconds_have_no_fractions(show, write):
    kernels = [(["a"], "k", ["23.136", "1", "0", "50", "40", "8"])]
    assert show(write(ncu_csv(True, kernels).replace("usecond", "ns")))["total_ms"] == approx(0.023136)


@pytest.mark.parametrize("column", ["Kernel Name", "Metric Name", "Metric Value"])
def test_sorting_the_rows_changes_nothing(times_of, write, column):
    text = ncu_csv(False, KERNELS * 3)
    titles, *rows = csv.reader(text.splitlines()[2:])
    saved = io.StringIO()
    csv.writer(saved).writerows([titles, *sorted(rows, key=lambda row: row[titles.index(column)])])
    assert times_of(write(saved.getvalue(), "sorted.csv")) == times_of(write(text))


def test_counters_reach_every_kernel_on_tensorrt_10(show, root, data):
    profile = show(root / "samples/vit", data / "tensorrt/10.6/vit.counters.csv.gz")
    rows = [row for layer in profile["layers"] for row in layer["steps"] or [layer]]
    assert [bool(row["counters"] and row["work"]["verdict"]) for row in rows] == [True] * 31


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
