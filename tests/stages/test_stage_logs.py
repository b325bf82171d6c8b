"""The times by stage that other tools print."""

import json

import pytest
from pytest import approx

EPOCH = 1_767_000_000_000
SPEED = "Speed: {}ms preprocess, {}ms inference, {}ms postprocess per image at shape (1, 3, 384, 640)\n"


def times(result, key="mean_ms"):
    return {stage["name"]: stage[key] for stage in result["stages"] if stage["kind"] != "other"}


def component(name, start, end, source=None):
    ids = "" if source is None else f" source_id = {source} pad_index = {source} frame_num = 1      "
    stamps = f"in_system_timestamp = {EPOCH + start:f} out_system_timestamp = {EPOCH + end:f}"
    return f"Comp name = {name}{ids} {stamps}               component latency= {end - start:f}\n"


def deepstream(batches=6, headers=True):
    """Two sources. The engine takes 20 ms of every 20, and each batch queues 30 ms for it."""
    lines = []
    for batch in range(batches):
        at = 20 * batch
        lines += [f"\n************BATCH-NUM = {batch}**************\n"] * headers
        for source in range(2):
            lines.append(component(f"nvv4l2decoder{source}", at, at + 4))
            lines.append(component("nvstreammux-src_bin_muxer", at + 4, at + 6, source))
        lines += [component("primary_gie", at + 6, at + 56), component("nvosd0", at + 57, at + 60)]
    return lines


def test_deepstream_tells_latency_from_throughput_and_waiting_from_working(show, check_schema):
    result = show("-", stdin="".join(deepstream(200)))
    check_schema(result)
    expected = {"nvv4l2decoder": 4, "nvstreammux-src_bin_muxer": 2, "primary_gie": 50, "nvosd0": 3}
    assert times(result) == approx(expected)
    assert times(result, "wait_ms")["primary_gie"] == approx(30, abs=0.2)
    frame = result["frame"]
    assert (frame["unit"], frame["mean_ms"], frame["per_second"]) == ("batch", approx(60), approx(50))
    assert frame["per_second_without_engines"] == approx(250)
    assert "it sets the rate" in result["findings"][0]["message"]
    assert result["layers"] == []


@pytest.mark.parametrize(
    "lines",
    [
        deepstream(headers=False),
        deepstream()[5:-1],
        [f"app-1  | {line.lstrip()}" for line in deepstream()],
        [line.replace(".", ",") for line in deepstream()],
        [*deepstream(), component("nvtiler", -EPOCH, 200)],
    ],
    ids=["no headers", "cut at both ends", "from docker", "decimal commas", "a time of 0"],
)
def test_deepstream_as_it_is_pasted(show, lines):
    result = show("-", stdin="".join(lines))
    assert list(times(result).values()) == approx([4, 2, 50, 3])
    assert result["frame"]["per_second"] == approx(50)


def test_secondary_engines_that_run_side_by_side_count_once(show):
    spans = [("primary_gie", 0, 10), ("secondary_gie_0", 10, 16), ("secondary_gie_1", 10.5, 15)]
    result = show("-", stdin="".join(component(*span) for span in spans))
    assert (result["frame"]["mean_ms"], result["frame"]["per_second"]) == (approx(16), None)
    assert times(result, "lane")["secondary_gie_1"] > 0


def test_ultralytics_leaves_out_its_slow_first_line(show):
    lines = [SPEED.format(9.0, 80.1, 251.0), *[SPEED.format(4.2, 2.3, 1.1)] * 5]
    result = show("-", stdin="\n0: 384x640 2 persons, 2.3ms\n".join(lines))
    assert times(result) == approx({"preprocess": 4.2, "inference": 2.3, "postprocess": 1.1})
    assert "warm-up" in result["warnings"][0]
    assert result["frame"]["per_second_without_engines"] == approx(1000 / 5.3)
    assert (result["findings"][0]["id"], result["findings"][0]["at_stake_ms"]) == (
        "slowest-stage",
        approx(4.2),
    )
    assert result["layers"] == []


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (
            "Speed: 0.4ms pre-process, 6.1ms inference, 1.5ms NMS per image at shape (1, 3, 640, 640)",
            "pre-process inference NMS",
        ),
        (
            "Speed: 0.4ms preprocess, 6.1ms inference, 0.0ms loss, 1.5ms postprocess per image",
            "preprocess inference postprocess",
        ),
    ],
)
def test_other_speed_lines(show, line, names):
    assert times(show("-", stdin=line)) == dict(zip(names.split(), [0.4, 6.1, 1.5]))


def report(model, *rows):
    lines = [f"Timing Report networks/{model}", "-" * 48]
    lines += [
        f"{name:12}  CPU {cpu:9.5f}ms  CUDA {cuda:9.5f}ms" for name, cpu, cuda in [*rows, ("Total", 1, 1)]
    ]
    return "".join(f"[TRT]    {line}\n" for line in lines)


def test_jetson_inference_with_two_networks(show):
    frame = report("a.onnx", ("Network", 9, 8), ("Post-Process", 1, 0.5)) + report(
        "b.onnx", ("Network", 4, 3)
    )
    result = show("-", stdin=frame * 3)
    assert times(result) == {"Network (a.onnx)": 9, "Post-Process (a.onnx)": 1, "Network (b.onnx)": 4}
    assert result["frame"]["count"] == 3


def test_a_jetson_host_that_only_launches_does_not_hide_the_gpus_time(show):
    result = show("-", stdin=report("a.onnx", ("Pre-Process", 0.1, 0.4), ("Network", 1.2, 20)))
    assert times(result) == {"Pre-Process": 0.4, "Network": 20}


def test_edge_llm_gives_a_request_when_it_times_each_token(show):
    stages = [("llm_generation", 200, 2000.0), ("llm_layer", 6400, 1900.0), ("llm_prefill", 4, 240.0)]
    rows = [{"stage_id": name, "total_runs": runs, "total_gpu_time_ms": ms} for name, runs, ms in stages]
    result = show("-", stdin=json.dumps({"stages": rows}))
    assert list(times(result).items()) == [("llm_prefill", 60), ("llm_generation", 500)]


def test_a_programs_own_timers(show):
    result = show("-", stdin="preprocess: 1.2ms\nforward: 5.5ms\nnms: 0.4ms\npostprocess: 0.7ms\n" * 3)
    assert times(result) == approx({"preprocess": 1.2, "forward": 5.5, "nms": 0.4, "postprocess": 0.7})


def test_two_logs_are_compared_and_gated_by_their_frames(cli, write):
    before, after = write(SPEED.format(4.0, 2.0, 1.0), "a.log"), write(SPEED.format(1.0, 2.0, 1.0), "b.log")
    diff = json.loads(cli("diff", before, after, "--json").stdout)
    assert diff["stages"][0] == {"name": "preprocess", "ms": [4, 1]}
    assert (diff["gate"]["measure"], diff["delta_ms"]) == ("frame", -3)
    assert "By stage" in cli("diff", after, before, "--fail-above", 5, check=1).stdout
    assert "different runs" in cli(before, after, check=2).stderr


def test_names_stay_text_in_the_csv_and_survive_an_export(cli, show, write, tmp_path):
    log = write(component("=cmd()", 0, 5) + component("primary_gie", 5, 7))
    assert cli(log, "--csv").stdout.splitlines()[1].startswith("'=cmd(),5,")
    cli("export", log, "--to", "perfetto", "-o", tmp_path / "out.json")
    assert times(show(tmp_path / "out.json")) == times(show(log))


@pytest.mark.parametrize(
    "name", ["summary-edge-llm.log", "report-jetson-inference.txt", "latency-deepstream.log"]
)
def test_remarks_beside_the_rows_and_an_editors_dashes_change_nothing(show, data, name):
    text = (data / "cases" / f"stage-{name}").read_text()
    pasted = "".join(
        f"{line}  <-- slow?\n" if "ms" in line or "latency=" in line else f"{line}\n"
        for line in text.splitlines()
    )
    assert show("-", stdin=pasted.replace(" - ", " \u2013 "))["stages"] == show("-", stdin=text)["stages"]


@pytest.mark.parametrize(
    "stages",
    [
        {"preprocess": 1.2, "inference": 30.0, "postprocess": 2.5},
        {"Preprocess time": 1.2, "Inference time": 30.0, "Postprocess time": 2.5},
        {"preprocess": 2.5, "forward": 5.5, "postprocess": 3.5, "draw": 11.5},
        {"decode": 2.5, "resize": 1.5, "detector": 9.5, "nms": 3.5, "display": 4.5},
    ],
)
@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_a_programs_own_timers_lose_no_stage(show, stages, form):
    rows = [*stages.items(), ("Total time", sum(stages.values()))]
    text = {
        "text": "".join(f"{name}: {ms} ms\n" for name, ms in rows),
        "csv": "name,time_ms\n" + "".join(f"{name},{ms}\n" for name, ms in rows),
        "json": json.dumps(dict(rows)),
    }[form]
    assert list(times(show("-", stdin=text)).values()) == approx(list(stages.values()))


def test_a_models_encoder_is_not_taken_for_the_output(show):
    findings = show("-", stdin="preprocess: 1.5 ms\nencoder: 30.0 ms\npostprocess: 2.5 ms\n")["findings"]
    assert "encoder" in findings[0]["message"]
    assert "Draw" not in findings[0]["fix"]


def test_layers_outlast_a_line_of_stage_times(show):
    layers = "".join(f"/model.{at}/conv/Conv: 0.15 ms\n" for at in range(8))
    result = show("-", stdin=layers + "Inference time: 1.3 ms\n" + SPEED.format(1.0, 2.0, 3.0))
    assert (len(result["layers"]), len(times(result))) == (8, 3)


def test_a_pipelines_rate_survives_an_export(cli, show, write, tmp_path):
    log = write("".join(deepstream(200)))
    cli("export", log, "--to", "perfetto", "-o", tmp_path / "out.json")
    before, after = (
        {**show(one)["frame"], "source": None, "count": None} for one in (log, tmp_path / "out.json")
    )
    assert after == approx(before)


def test_only_a_rate_that_was_measured_can_keep_a_budget(cli):
    cli("check", "-", "--throughput", 1, stdin=SPEED.format(1.0, 2.0, 3.0), check=2)
    assert "batches, measured" in cli("check", "-", "--throughput", 1, stdin="".join(deepstream(200))).stdout
