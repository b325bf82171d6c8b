"""Real TensorRT 8.5 and 8.6 on an H200, against values worked out from the raw records."""

import gzip
import shutil

import pytest
from pytest import approx


@pytest.fixture(scope="module")
def recorded(shared):
    return shared / "recorded" / "tensorrt"


def ids(profile):
    return [finding["id"] for finding in profile["findings"]]


def kernels_per_inference(profile):
    kernels = [kernel for layer in profile["layers"] for kernel in layer["kernels"] if not kernel["is_copy"]]
    return sum(kernel["calls"] for kernel in kernels), sum(kernel["mean_ms"] for kernel in kernels)


def phases(profile):
    return [phase["kind"] for phase in profile["trace"]["phases"]]


def inferences(profile):
    return sum(phase["inferences"] for phase in profile["trace"]["phases"])


@pytest.mark.parametrize(
    ("name", "kernels", "kernel_ms", "layer_ms", "gpu_ms"),
    [
        ("resnet50", 58, 0.5035, 0.7006, 0.5959),
        ("unet", 27, 0.4666, 0.5421, 0.5291),
        ("unet32", 20, 0.3663, 0.4237, 0.4085),
    ],
)
def test_engines_on_8_5(show, recorded, name, kernels, kernel_ms, layer_ms, gpu_ms):
    traced = show(*(recorded / f"{name}.{ending}" for ending in ("lsrec.gz", "graph.json", "onnx")))
    assert kernels_per_inference(traced) == approx((kernels, kernel_ms), abs=5e-5)
    assert (len(traced["engines"]), inferences(traced)) == (1, 30)
    # The program sleeps between inferences, and only tracing makes its launches slower than the GPU.
    assert not {"enqueue-bound", "idle-gaps"} & set(ids(traced))
    assert not [finding for finding in traced["findings"] if "IOFormats" in finding["fix"]]

    logged = show(
        *(recorded / f"{name}.{ending}" for ending in ("trtexec.log", "profile.json", "graph.json"))
    )
    assert (logged["total_ms"], logged["latency"]["spread"]["gpu"]["median_ms"]) == approx(
        (layer_ms, gpu_ms), abs=5e-5
    )
    assert "unstable-timing" not in ids(logged)


def test_one_build_is_one_phase(show, recorded):
    profile = show(recorded / "unet-build.lsrec.gz")
    assert phases(profile) == ["setup", "build", "warmup", "steady"]
    assert [phase["inferences"] for phase in profile["trace"]["phases"]] == [0, 0, 1, 1]
    assert (len(profile["engines"]), kernels_per_inference(profile)[0]) == (1, 27)
    build = profile["trace"]["phases"][1]
    assert build["kernels"] == approx(349_000, rel=0.01)
    # Its two inferences overlap: the latency is that of copy in, compute and copy out, not the period.
    latency = profile["latency"]
    assert latency["host_ms"] == approx(latency["h2d_ms"] + latency["gpu_ms"] + latency["d2h_ms"], rel=0.03)


def test_one_engine_at_three_batches(show, recorded):
    profile = show(recorded / "resnet50-three-batches.lsrec.gz")
    assert (len(profile["engines"]), inferences(profile)) == (1, 30)
    shapes = profile["trace"]["shapes"]
    assert [shape["copied_bytes"] for shape in shapes] == [batch * 3 * 224 * 224 * 4 for batch in (1, 4, 8)]
    assert [shape["shown"] for shape in shapes] == [False, False, True]
    assert profile["total_ms"] == approx(
        show(recorded / "resnet50.lsrec.gz")["total_ms"], rel=0.01
    )  # batch 8
    chosen = show(recorded / "resnet50-three-batches.lsrec.gz", "--shape-id", 1)
    assert (chosen["iterations"], chosen["total_ms"]) == (10, approx(shapes[1]["total_ms"]))
    assert shapes[0]["total_ms"] < shapes[1]["total_ms"] < shapes[2]["total_ms"]


@pytest.mark.parametrize(("name", "total_ms"), [("vit.lsrec.gz", 0.3877), ("vit.sqlite.gz", 0.3969)])
def test_loading_an_engine_is_no_build(show, recorded, name, total_ms):
    profile = show(recorded / name)
    assert "build" not in phases(profile)
    assert (inferences(profile), kernels_per_inference(profile)) == (30, approx((40, total_ms), abs=5e-5))
    assert sum(kernel["calls"] for kernel in profile["trace"]["kernels"]) == 30 * 40
    assert all(layer["name"] for layer in profile["layers"])
    assert profile["layers"][2]["name"].startswith("{ForeignNode")


def test_the_case_of_an_engine_load(show, shared):
    profile = show(shared / "cases" / "engine-load-trt8-trace.sqlite.gz")
    assert profile["total_ms"] == approx(1.2)
    assert not {"build-in-timed-region", "shape-work"} & set(ids(profile))


def test_tftrt_gains_nothing_because_of_two_operators_on_the_cpu(show, recorded):
    profile = show(recorded / "tftrt-timeline.json")
    use = profile["trace"]["tensorrt"]
    assert (use["ran"], use["engines"], profile["warnings"]) == (True, 2, [])
    assert kernels_per_inference(profile) == approx((16, 0.311))
    first = profile["findings"][0]
    assert (first["id"], first["at_stake_ms"]) == ("low-tensorrt-coverage", approx(31.38))
    assert ["ResizeBicubic" in line for line in first["evidence"]] == [True, True]

    native = show(recorded / "tensorflow-timeline.json")
    assert (native["trace"]["tensorrt"]["ran"], ids(native)[0]) == (False, "cpu-operators")


def test_tftrt_builds_in_its_first_call_and_does_not_fall_back(show, recorded):
    profile = show(recorded / "tftrt-build.lsrec.gz", "--by", "module")
    assert (phases(profile), profile["iterations"]) == (["setup", "build", "steady"], 3)
    assert kernels_per_inference(profile) == approx((12, 0.1039), abs=5e-5)
    use = profile["trace"]["tensorrt"]
    assert (use["integration"], "fell back" in " ".join(use["evidence"])) == ("TF-TRT", False)
    assert {"stem", "block0", "block1"} < {group["name"] for group in profile["groups"]}
    assert "block0/a/Conv2D" in [source for layer in profile["layers"] for source in layer["sources"]]
    assert not [finding for finding in profile["findings"] if " --" in finding["fix"]]


def test_an_xplane_alone_packed_and_in_its_folder(show, cli, recorded, tmp_path):
    source = recorded / "tftrt.xplane.pb"
    profile = show(source)
    assert (profile["iterations"], len(profile["layers"]), profile["trace"]["tensorrt"]["ran"]) == (
        10,
        1,
        True,
    )
    assert kernels_per_inference(profile) == approx((12, 0.1033), abs=5e-5)
    assert profile["latency"]["host_ms"] < 1

    for date in ("2026_01_02_03_04_05", "2026_12_25_15_00_00"):
        run = tmp_path / "logs" / "plugins" / "profile" / date
        run.mkdir(parents=True)
    shutil.copy(source, run / "vm.xplane.pb")
    (run / "vm.kernel_stats.pb").write_bytes(b"\x0a\x00")
    (tmp_path / "packed").write_bytes(gzip.compress(source.read_bytes()))
    for path in (tmp_path / "logs", run, tmp_path / "packed"):
        assert show(path)["layers"] == profile["layers"]
    (tmp_path / "cut").write_bytes(source.read_bytes()[:9000])
    assert "cut short" in cli("show", tmp_path / "cut", check=2).stderr


def test_onnx_runtime_has_two_engines(show, recorded):
    assert show(recorded / "onnxruntime-profile.json.gz")["trace"]["tensorrt"]["engines"] == 2
    traced = show(recorded / "onnxruntime.lsrec.gz")
    assert (len(traced["engines"]), inferences(traced), "build" in phases(traced)) == (2, 2 * 12, False)
    assert kernels_per_inference(traced)[0] == 7


def test_a_sound_engine_of_8_5(cli, recorded, write):
    engine = recorded / "small-8.5.engine"
    assert "8.5 or older" in cli("doctor", engine).stdout
    assert "truncated" in cli("doctor", write(engine.read_bytes()[:-1], "cut.engine"), check=1).stdout
