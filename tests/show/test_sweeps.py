"""The sweeps that other tools' logs hold, and `check`."""

import json

import jsonschema
import pytest


def trtexec_run(flags, qps, p99, enqueue=0.01, engine="net.engine", copy=0.0):
    def times(name, ms, most=None):
        return f"[I] {name}: min = {ms} ms, median = {ms} ms, percentile(99%) = {most or ms} ms"

    command = f"TensorRT.trtexec [TensorRT v100600] # trtexec --loadEngine={engine} {flags}"
    lines = [times("Latency", p99 / 2, p99), times("Enqueue Time", enqueue), times("H2D Latency", copy)]
    lines += [times("GPU Compute Time", p99 / 2 - copy)]
    return "\n".join(
        [f"&&&& RUNNING {command}", f"[I] Throughput: {qps} qps", *lines, f"&&&& PASSED {command}\n"]
    )


def column(load, key):
    return [point[key] for point in load["points"]]


@pytest.fixture
def streams(write):
    points = [(4, 1500, 4), (1, 1000, 2), (2, 1490, 3)]
    return write("".join(trtexec_run(f"--infStreams={count}", qps, p99) for count, qps, p99 in points))


@pytest.fixture
def analyzer(data):
    return data / "cases" / "perf-analyzer-sweep.txt"


def test_the_reference_values_of_the_yolo(show, shared, check_schema):
    profile = show(shared / "recorded-10" / "yolo-streams.trtexec.log.gz", "--p99", 1.3)
    check_schema(profile)
    load = profile["load"]
    assert column(load, "streams") == [1, 2, 4, 8]
    assert column(load, "throughput") == [1644.42, 2269.28, 3314.76, 4513.51]
    assert column(load, "p99_ms") == pytest.approx([0.608, 0.895, 1.237, 1.832], abs=0.0005)
    assert (load["best"], load["peak"], load["bottleneck"], load["still_growing"]) == (2, 3, "gpu", True)


def test_of_two_points_that_are_as_fast_the_lighter_is_best(show, streams):
    load = show(streams)["load"]
    assert (column(load, "streams"), load["best"]) == ([1, 2, 4], 1)
    assert show(streams, "--run", 1)["load"] is None


def test_one_thread_that_cannot_keep_up_with_its_streams_is_named(show, write):
    runs = [trtexec_run(f"--streams={count}", 1000, 2 * count, enqueue=0.95) for count in (1, 4)]
    profile = show(write("".join(runs)))
    assert profile["load"]["bottleneck"] == "launches"
    assert profile["findings"][0]["fix"].startswith("Launch it as a CUDA graph: --useCudaGraph")


def test_engines_for_several_batches_are_compared_by_their_items(show, write):
    runs = [
        trtexec_run(f"--shapes=x:{batch}x3x8x8", qps, 2, engine=f"b{batch}.engine")
        for batch, qps in ((1, 900), (8, 200))
    ]
    load = show(write("".join(runs)))["load"]
    assert (column(load, "batch"), column(load, "items_per_second"), load["best"]) == ([1, 8], [900, 1600], 1)
    assert (column(load, "throughput"), column(load, "shapes")) == ([900, 200], [None, None])


def test_other_shapes_have_no_best(show, write):
    load = show(write("".join(trtexec_run(f"--shapes=x:1x{size}", 9000 / size, size) for size in (128, 16))))[
        "load"
    ]
    assert (column(load, "shapes"), load["best"]) == ([{"x": "1x16"}, {"x": "1x128"}], None)


@pytest.mark.parametrize(
    "other",
    [
        trtexec_run("", 900, 2),
        trtexec_run("--streams=2 --useCudaGraph", 900, 2),
        trtexec_run("--streams=2 --noDataTransfers", 900, 2),
        trtexec_run("--streams=2", 900, 2, engine="other.engine"),
    ],
    ids=["the same", "a graph", "no copies", "another engine"],
)
def test_runs_that_differ_in_more_than_the_load_are_no_sweep(show, write, other):
    assert show(write(other + trtexec_run("", 1000, 2)))["load"] is None


def test_perf_analyzer_shows_every_level_and_a_busy_model_as_the_limit(show, cli, analyzer):
    load = show(analyzer)["load"]
    assert column(load, "concurrency") == [1, 4, 7, 10]
    assert column(load, "throughput") == [288.6, 318.4, 318.9, 318.2]
    assert (load["best"], load["bottleneck"]) == (1, "model")
    text = cli("show", analyzer, "--all").stdout
    assert "the model computes 96.2% of the time" in text
    assert "not what is slow" not in text


def test_a_server_that_batches_is_busy_by_its_executions(show, write, analyzer):
    text = analyzer.read_text().replace("Execution count: 57", "Execution count: 11")
    load = show(write(text))["load"]
    assert load["points"][1]["model_share"] == pytest.approx(318.4 * 1131 / 5731 * 0.003021)
    assert load["bottleneck"] == "outside-model"


def test_perf_analyzers_csv_is_put_in_order(show, write):
    titles = "Request Rate,Inferences/Second,Server Queue,Server Compute,p50 latency,p99 latency"
    load = show(write(f"{titles}\n300,250,9,3000,8000,9000\n100,100,9,3000,4000,5000\n"))["load"]
    assert (column(load, "rate"), column(load, "p99_ms")) == ([100, 300], [5, 9])


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--latency", 1, "--p99", 2, "--throughput", 1000], 0),
        (["--latency", 0.99], 1),
        (["--p99", 1.99], 1),
        (["--throughput", 1001], 1),
        (["--latency", 1, "--memory", 9999], 2),
        ([], 2),
    ],
)
def test_a_run_is_held_to_its_budget(cli, write, flags, status):
    cli("check", write(trtexec_run("", 1000, 2, copy=0.25)), *flags, check=status)


def test_a_layer_sum_is_no_latency_and_a_failure_never_passes(cli, write):
    layers = write(
        json.dumps([{"count": 9}, {"name": "conv", "timeMs": 9, "averageMs": 1, "percentage": 100}])
    )
    assert "no figure for --latency" in cli("check", layers, "--latency", 99, check=2).stderr
    killed = trtexec_run("", 1000, 2) + "&&&& RUNNING TensorRT.trtexec # trtexec --loadEngine=net.engine\n"
    cli("check", write(killed), "--latency", 99, check=2)


def test_one_point_of_a_sweep_must_keep_the_whole_budget(cli, streams, root):
    result = json.loads(cli("check", streams, "--p99", 3, "--throughput", 1400, "--json").stdout)
    jsonschema.validate(result, json.loads((root / "schema" / "check.schema.json").read_text()))
    assert (result["point"], [row["value"] for row in result["checks"]]) == ("2 streams", [3, 1490])
    text = cli("check", streams, "--p99", 2, "--throughput", 1400, "--markdown", check=1).stdout
    assert "| FAILED | p99 | 3.000 ms | at most 2.000 ms |" in text


def test_every_shape_must_keep_the_budget(cli, write):
    log = write("".join(trtexec_run(f"--shapes=x:1x{size}", 9, size) for size in (128, 16)))
    assert "x:1x128" in cli("check", log, "--p99", 100, check=1).stdout
    cli("check", log, "--p99", 128)


def test_a_shape_stays_text_in_a_markdown_title(cli, write):
    points = [
        {"shapes": {"x": shape}, "throughput": 5, "modules": [{"name": "m", "mean_ms": ms}]}
        for shape, ms in (("1|<img src=x>", 1), ("2", 2))
    ]
    growth = [{"from": 0, "to": 1, "by": "module", "parts": [{"name": "m", "from_ms": 1, "to_ms": 2}]}]
    saved = write(json.dumps({"format": "layerscope-load", "version": 1, "points": points, "growth": growth}))
    (title,) = [
        line for line in cli(saved, "--markdown", "--all").stdout.splitlines() if line.startswith("| module")
    ]
    assert r"1\|\<img" in title


@pytest.mark.parametrize(("batch", "concurrency", "change"), [(8, 1, "the batch"), (1, 8, "the load")])
def test_a_servers_runs_under_other_loads_are_not_gated(cli, write, batch, concurrency, change):
    def log(batch, concurrency):
        return write(
            f"*** Measurement Settings ***\n  Batch size: {batch}\nRequest concurrency: {concurrency}\n"
            "  Client: \n    Request count: 1000\n    Throughput: 500 infer/sec\n"
            "    Avg latency: 1000 usec (standard deviation 10 usec)\n  Server: \n"
            "    Avg request latency: 900 usec (overhead 10 usec + queue 20 usec + compute input 30 usec"
            " + compute infer 830 usec + compute output 10 usec)\n",
            f"{batch}-{concurrency}.log",
        )

    done = cli("diff", log(1, 1), log(batch, concurrency), "--fail-above", 5, check=2)
    assert f"{change} went from" in done.stdout + done.stderr
