import json
import os
import signal
import subprocess
import sys
import time

import layerscope
import numpy as np
import onnx
import pytest
import trial_models as models

FEW = ["--skip", "fp16-io,input-layout,optimization-level,int8,aux-streams"]
IO = ["--allow", "io"]
SCENE = {"level 5": "crash", "input reformat": 0.06}


def verdicts(result):
    return [(trial["change"], trial["verdict"]) for trial in result["tuning"]["trials"]]


def builds(machine):
    return (machine.folder / "notes").read_text().count('"built"')


def test_what_helps_is_kept_and_the_folder_opens(trials, machine, cli, check_schema):
    result = trials("tune", models.unet(), "--json", *IO, **SCENE)
    assert verdicts(result) == [
        ("baseline", "kept"),
        ("cuda-graph", "kept"),
        ("fp16", "kept"),
        ("pad-channels", "kept"),
        ("input-layout", "no-gain"),
        ("fp16-io", "no-gain"),
        ("optimization-level", "failed"),
        ("int8", "not-applicable"),
    ]
    tuning = result["tuning"]
    first, best = tuning["trials"][0], tuning["trials"][tuning["best"]]
    assert tuning["speedup"] == pytest.approx(first["gpu_ms"] / best["gpu_ms"], rel=1e-3)
    assert [trial["parent"] for trial in tuning["trials"]] == [None, 0, 1, 2, 3, 3, 3, 3]
    assert [trial["id"] for trial in tuning["trials"] if trial["changes_feeding"]] == [4, 5]
    assert all(trial["accuracy"]["passed"] for trial in tuning["trials"][:6])
    assert "crashed" in tuning["trials"][6]["note"]
    assert "Segmentation fault" in (machine.out / "trials/6/run.log").read_text()

    assert (machine.folder / "net.onnx").read_bytes() == models.unet().SerializeToString()
    assert (machine.out / "model.engine").read_bytes() == (machine.out / "trials/3/model.engine").read_bytes()
    assert not (machine.out / "trials/4/model.engine").exists()
    assert result["reproduce"]["trtexec"].endswith("--fp16 --useCudaGraph")
    shown = json.loads(cli("show", machine.out, "--json").stdout)
    check_schema(shown)
    assert models.rounded(shown["tuning"]) == models.rounded(tuning)
    assert shown["latency"]["gpu_ms"] == pytest.approx(best["gpu_ms"], rel=1e-3)
    assert not [warning for warning in shown["warnings"] if "skipped" in warning]
    assert (
        json.loads(cli("diff", machine.out / "trials/0", machine.out, "--json").stdout)["gate"]["delta_ms"]
        < 0
    )
    cli("report", machine.out, "-o", machine.folder / "report.html")

    # Only the trial that failed is tried again.
    again = trials("tune", models.unet(), "--json", *IO, **{**SCENE, "level 5": None})["tuning"]
    assert models.rounded(again["trials"][:7]) == models.rounded(tuning["trials"][:7])
    assert verdicts({"tuning": again})[7:] == [("optimization-level", "no-gain"), ("int8", "not-applicable")]
    assert (again["best"], again["speedup"], builds(machine)) == (3, pytest.approx(tuning["speedup"]), 2)
    assert "other options" in trials("tune", models.unet(), "--cuda-graph", check=2).stderr


def test_noise_is_not_a_gain(trials):
    scene = {"noise": 0.01, "input reformat": 0.03}
    result = trials("tune", models.plain(), "--json", "--precision", "fp16", "--cuda-graph", *IO, **scene)
    assert result["tuning"]["best"] == 0
    assert [verdict for _, verdict in verdicts(result)].count("no-gain") == 3


def test_an_unlucky_baseline_is_not_a_gain(trials, machine):
    scene = {"unlucky build": 0, "input reformat": 0.03}
    result = trials("tune", models.plain(), "--json", "--precision", "fp16", "--cuda-graph", *IO, **scene)
    beaten = [trial for trial in result["tuning"]["trials"] if "second build" in (trial["note"] or "")]
    assert [(trial["verdict"], round(trial["gain_ms"], 4)) for trial in beaten] == [("no-gain", 0)] * 3
    assert result["tuning"]["best"] == 0
    assert builds(machine) == 2 + 3 + 1  # one second build serves all three
    assert not list(machine.out.rglob(".partial-*"))


def test_a_small_gain_that_is_real_is_kept(trials, machine):
    flags = ["--precision", "fp16", "--cuda-graph", *FEW]
    result = trials("tune", models.plain(channels=6), "--json", *flags, **{"input reformat": 1.5})
    assert verdicts(result) == [("baseline", "kept"), ("pad-channels", "kept")]
    assert result["tuning"]["trials"][1]["gain_ms"] == pytest.approx(0.1, abs=1e-3)
    assert builds(machine) == 3 + 1


def test_a_change_that_could_not_gain_enough_is_not_built(trials, machine):
    flags = ["--precision", "fp16", "--cuda-graph", "--skip", "optimization-level,int8", *IO]
    result = trials("tune", models.plain(), "--json", *flags, **{"input reformat": 0.001})
    assert verdicts(result)[1:] == [("fp16-io", "not-applicable"), ("input-layout", "not-applicable")]
    assert "0.0010 ms at most" in result["tuning"]["trials"][1]["note"]
    assert builds(machine) == 2


@pytest.mark.parametrize("start", [[], ["--precision", "fp16"]])
def test_an_overflow_is_repaired_and_the_script_builds_the_same(trials, machine, start):
    result = trials("tune", models.overflow(), "--json", *FEW, "--skip", "cuda-graph,bf16", *start)
    faulty = [("baseline", "inaccurate")] if start else [("baseline", "kept"), ("fp16", "inaccurate")]
    assert verdicts(result) == [*faulty, ("keep-fp32", "kept")]
    assert (result["accuracy"]["culprits"], result["accuracy"]["outputs"][0]["nonfinite"]) == (
        ["/loud/Conv"],
        0,
    )
    assert (result["tuning"]["speedup"] > 1) == (not start)
    environment = {**os.environ, **machine.environment(computing=True)}
    subprocess.run([sys.executable, "reproduce.py"], cwd=machine.out, env=environment, check=True)
    assert list(machine.notes()["constrained"]) == ["/loud/Conv", "/Abs", "/Add", "/Div"]
    assert machine.notes()["flags"] == ["FP16", "OBEY_PRECISION_CONSTRAINTS"]


def test_int8_is_calibrated_on_the_inputs_and_refused_when_wrong(trials, machine):
    frames = np.random.default_rng(0).normal(size=(3, 3, 8, 8)).astype("f4")
    np.save(machine.folder / "in.npy", frames)
    skipped = "fp16-io,input-layout,optimization-level,cuda-graph"
    result = trials(
        "tune", models.plain(), "--json", "--precision", "fp16", "--inputs", "in.npy", "--skip", skipped
    )
    assert verdicts(result) == [("baseline", "kept"), ("int8", "inaccurate")]
    assert result["tuning"]["trials"][1]["gain_ms"] > 0
    assert "has an error of" in result["tuning"]["trials"][1]["note"]
    assert machine.notes()["calibrated_on"] == [frames[0, 0, 0, 0]]


def test_batches_give_latency_against_throughput(trials):
    model = models.plain(shape=("batch", 3, 8, 8))
    points = trials("tune", model, "--json", "--budget", 0, "--batches", "1,4")["tuning"]["batches"]
    assert [point["batch"] for point in points] == [1, 4]
    assert points[0]["gpu_ms"] < points[1]["gpu_ms"]
    assert points[1]["items_per_s"] == pytest.approx(4000 / max(0.25, points[1]["gpu_ms"]), rel=1e-3)
    assert points[1]["p99_ms"] == pytest.approx(points[1]["gpu_ms"] + 0.375, rel=1e-3)
    assert "first dimension is free" in trials("tune", models.plain(), "--batches", "4", check=2).stderr


def test_ctrl_c_keeps_what_is_done_and_the_command_resumes(trials, machine, command):
    onnx.save(models.plain(), machine.folder / "net.onnx")
    flags = ["--skip", "fp16-io,input-layout,int8,cuda-graph"]
    arguments = machine.arguments(
        *flags, "--random-inputs", "-1:1", model=machine.folder / "net.onnx", python=sys.executable
    )[1:]
    environment = {**os.environ, **machine.environment(computing=True, **{"level 5": "slow"})}
    with subprocess.Popen(
        [command, "tune", *arguments], env=environment, stderr=subprocess.DEVNULL
    ) as tuning:
        while "hanging" not in (machine.folder / "notes").read_text():
            assert tuning.poll() is None
            time.sleep(0.1)
        tuning.send_signal(signal.SIGINT)
    assert tuning.returncode == -signal.SIGINT
    saved = json.loads((machine.out / "trials.json").read_text())
    assert verdicts(saved) == [("baseline", "kept"), ("fp16", "kept"), ("optimization-level", "planned")]
    assert not list(machine.out.rglob(".partial-*"))
    # A budget that ends inside the build leaves it planned too.
    cut = trials(
        "tune", machine.folder / "net.onnx", "--json", "--budget", 0.05, *flags, **{"level 5": "slow"}
    )
    assert verdicts(cut) == verdicts(saved)
    result = trials("tune", machine.folder / "net.onnx", "--json", *flags)
    assert (verdicts(result)[2], builds(machine)) == (
        ("optimization-level", "no-gain"),
        2,
    )  # with the reference


def test_a_folder_with_the_users_files_is_refused(trials, machine):
    machine.out.mkdir()
    (machine.out / "model.onnx").write_text("mine")
    assert "holds other files" in trials("tune", models.plain(), check=2).stderr
    assert [path.name for path in machine.out.iterdir()] == ["model.onnx"]


def planned(*args, **options):
    return {trial["change"]: trial for trial in layerscope.tune(*args, dry_run=True, **options).trials}


def test_a_dry_run_needs_no_weights_and_writes_nothing(cli, shared, tmp_path):
    recorded = shared / "recorded/tensorrt"
    result = json.loads(
        cli(
            "tune", recorded / "unet.onnx", "--dry-run", "--json", "--random-inputs", "0:1", cwd=tmp_path
        ).stdout
    )
    assert verdicts(result)[:4] == [
        (kind, "planned") for kind in ("baseline", "cuda-graph", "fp16", "pad-channels")
    ]
    assert (result["tuning"]["best"], list(tmp_path.iterdir())) == (None, [])
    assert "pad-channels" not in planned(recorded / "unet32.onnx")
    assert "pad-channels" not in planned(recorded / "resnet50.onnx")


def test_a_vit_gets_the_rewrites_for_transformers_and_a_resnet_does_not(shared):
    kinds = {"patch-matmul", "select-early", "split-qkv"}
    assert kinds <= set(planned(shared / "recorded/tensorrt/vit.onnx"))
    assert not kinds & set(planned(shared / "recorded/tensorrt/resnet50.onnx"))


def test_a_profile_prices_the_plan(shared):
    files = [
        shared / "recorded/tensorrt" / name for name in ("unet.onnx", "unet.lsrec.gz", "unet.graph.json")
    ]
    plan = planned(files[0], profile=files[1:])
    assert list(plan)[:2] == ["baseline", "cuda-graph"]
    least, most = plan["pad-channels"]["predicted_range_ms"]
    assert least < 0.111 < most  # as was measured
    assert plan["pad-channels"]["predicted_ms"] == pytest.approx(0.11, abs=0.015)


def test_python_has_both_verbs(machine, monkeypatch):
    onnx.save(models.overflow(), machine.folder / "net.onnx")
    for name, value in machine.environment(computing=True).items():
        monkeypatch.setenv(name, value)
    result = layerscope.accuracy(
        machine.folder / "net.onnx", output=machine.out, random_inputs=(-1, 1), iterations=2, warm_up=0
    )
    assert (result.passed, result.culprits) == (False, ["/loud/Conv"])
    assert result.engine == str(machine.out / "model.engine")
    assert result.profile().total_ms > 0
    assert "Keep 4 nodes in FP32" in str(result)
