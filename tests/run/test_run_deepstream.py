import pytest

NVINFER = """\
# A detector
[property]
gpu-id=0
net-scale-factor=0.0039215697906911373
onnx-file=../net.onnx
model-engine-file=../net.engine
tlt-model-key=SECRET-KEY
batch-size=1
batch-size = 4 # the later one wins
network-mode=2

[class-attrs-all]
batch-size=9
"""
YAML = """\
%YAML 1.2
---
property:
  onnx-file: "../net.onnx"
  labelfile-path:
  model-engine-file : ../net.engine  # built on the device
  tlt-model-key: SECRET-KEY
  batch-size: 4
  network-mode: 2
class-attrs-all:
  batch-size: 9
"""
APPLICATION = """\
[source0]
uri=rtsp://user:SECRET-KEY@camera/stream
[secondary-gie0]
enable=1
config-file=infer.txt
batch-size=3
[primary-gie]
enable=1
config-file=infer.txt
batch-size=2
[secondary-gie1]
enable=0
config-file=absent.txt
"""
DYNAMIC = {
    "tensors": [{"name": "x", "input": True, "shape": [-1, 3, -1, -1]}, {"name": "y", "shape": [-1, 10]}],
    "profiles": [{"x": [[1, 3, 8, 8], [1, 3, 8, 8], [4, 3, 16, 16]]}],
}


@pytest.fixture
def config(machine):
    def write(text, name="infer.txt", encoding="utf-8"):
        path = machine.folder / "configs" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def batch_run(machine):
    return machine.notes()["shapes"]["x"][0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(NVINFER, "utf-8"), (YAML, "utf-8"), (NVINFER.replace("\n", "\r\n"), "utf-16")],
    ids=["key file", "yaml", "windows"],
)
def test_engine_and_batch_come_from_the_config(machine, config, text, encoding):
    done = machine.run(model=config(text, encoding=encoding), **DYNAMIC)
    assert batch_run(machine) == 4
    saved = b"".join(path.read_bytes() for path in machine.out.glob("*"))
    assert "SECRET" not in done.stdout + done.stderr + saved.decode()


def test_paths_start_at_the_configs_real_folder(machine, config, compile_library):
    library = compile_library("libyolo.so", "void yolo(void) {}")
    real = config(NVINFER.replace("gpu-id=0", "custom-lib-path=libyolo.so"))
    library.rename(real.with_name("libyolo.so"))
    link = machine.folder / "link.txt"
    link.symlink_to(real)
    machine.run(model=link, needs_symbol="yolo", **DYNAMIC)


def test_the_application_overrides_nvinfer(machine, config, show):
    config(NVINFER)
    application = config(APPLICATION, "app.txt")
    machine.run(model=application, **DYNAMIC)
    assert batch_run(machine) == 2
    assert any("--gie picks another: secondary-gie0." in text for text in show(machine.out)["warnings"])
    machine.run("--gie", "secondary-gie0", model=application, **DYNAMIC)
    assert batch_run(machine) == 3
    assert (
        "absent.txt, does not exist"
        in machine.run("--gie", "secondary-gie1", model=application, check=2).stderr
    )
    assert (
        "one of: secondary-gie0, primary-gie" in machine.run("--gie", "x", model=application, check=2).stderr
    )


def test_the_engine_that_deepstream_built_is_found(machine, config, make_onnx, show):
    make_onnx()
    machine.engine.rename(machine.folder / "net.onnx_b4_gpu0_fp16.engine")
    machine.run(model=config(NVINFER), **DYNAMIC)
    assert "flags" not in machine.notes()  # nothing was built
    assert any("Point model-engine-file at it" in text for text in show(machine.out)["warnings"])


def test_a_build_follows_the_config(machine, config, make_onnx):
    make_onnx()
    config("TRT-8601-EntropyCalibration2\nx: 3c000000\n", "scales.cache")
    settings = (
        "network-mode=1\nint8-calib-file=scales.cache\ninfer-dims=3;16;12\nenable-dla=1\nuse-dla-core=1"
    )
    machine.run(
        "--rebuild", model=config(NVINFER.replace("network-mode=2", settings)), dla_cores=2, **DYNAMIC
    )
    notes = machine.notes()
    assert notes["built_for"] == [{"x": [[4, 3, 16, 12]] * 3}]  # the DLA takes one shape
    assert (notes["flags"], notes["dla_core"]) == (["GPU_FALLBACK", "INT8"], 1)
    assert notes["ranges"] == {"x": [-127 / 128, 127 / 128], "y": None}


@pytest.fixture
def rebuild(machine, config, make_onnx):
    def build(settings, shape=(-1, 3, 8, 8), **scenario):
        make_onnx()
        tensors = [{"name": "x", "input": True, "shape": shape}, {"name": "y", "shape": [-1, 10]}]
        model = config(NVINFER.replace("network-mode=2", settings))
        return machine.run("--rebuild", "--build-only", model=model, tensors=tensors, **scenario)

    return build


@pytest.mark.parametrize("settings", ["network-mode=1", "network-mode=3\nint8-calib-file=gone.cache"])
def test_int8_without_a_calibration_file_is_fp16(machine, rebuild, settings):
    assert "built for FP16" in rebuild(settings).stdout
    assert (machine.notes()["flags"], machine.notes()["ranges"]) == (["FP16"], {"x": None, "y": None})


def test_strong_typing(machine, rebuild):
    rebuild("network-mode=2\nstrongly-typed=1")
    assert (machine.notes()["network_flags"], machine.notes()["flags"]) == (2, [])
    assert "which TensorRT 8.6.0 lacks" in rebuild("strongly-typed=1", release="8.6", check=2).stderr


def test_infer_dims_follow_the_input_order(machine, rebuild):
    rebuild("infer-dims=3;16;12\nnetwork-input-order=1", shape=(-1, -1, -1, 3))
    assert machine.notes()["built_for"] == [{"x": [[1, 16, 12, 3], [4, 16, 12, 3], [4, 16, 12, 3]]}]


def test_a_fixed_batch_is_freed(machine, rebuild):
    rebuild("network-mode=0", shape=(1, 3, 8, 8))
    assert machine.notes()["input_shapes"] == [[-1, 3, 8, 8]]
    assert machine.notes()["built_for"] == [{"x": [[1, 3, 8, 8], [4, 3, 8, 8], [4, 3, 8, 8]]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[property]\nmodel-engine-file=gone.engine\n", "line 2: model-engine-file is"),
        ("[property]\n\nonnx-file=gone.onnx\n", "line 3: onnx-file is"),
        ("[property]\nnetwork-mode=0\n", "neither model-engine-file nor onnx-file"),
        (NVINFER.replace("gpu-id=0", "custom-lib-path=gone.so"), "line 3: custom-lib-path is"),
        (NVINFER.replace("gpu-id=0", "gpu-id=first"), "line 3: gpu-id is 'first'"),
        (NVINFER.replace("gpu-id=0", "gpu-id=0 tlt-model-key=SECRET-KEY"), "line 3: gpu-id is ''"),
        (NVINFER.replace("gpu-id=0", "infer-dims=3x8x8"), "Write it as 3;640;640"),
        ("[primary-gie]\nplugin-type=1\nconfig-file=infer.txt\n", "Triton"),
        ("[primary-gie]\nconfig-file=infer.txt\n", "has no [property] group"),
    ],
)
def test_configs_that_cannot_run_say_why(machine, config, text, message):
    assert message in machine.run(model=config(text), check=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("property:\n  network-mode: 1\n bad: [\n", "line 3: this is not valid YAML"),
        ("property:\n  network-mode: " + "[" * 100_000, "nested too deep"),
    ],
    ids=["misplaced", "deep"],
)
def test_broken_yaml_is_refused_with_its_place(cli, write, text, message):
    assert message in cli("doctor", write(text, "infer.yml"), check=2).stderr


def test_yaml_pasted_among_other_words(cli, write):
    text = "My config:\n```yaml\n    property:\n    \tmodel-engine-file: 'a b.engine'  # mine\n```\nWhy?\n"
    said = cli("doctor", write(text, "infer.yml"), "--json", check=1).stdout
    assert "line 4: model-engine-file=a b.engine" in said
