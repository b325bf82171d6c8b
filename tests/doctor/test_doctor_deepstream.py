import json
import shlex
import struct

import pytest

ENGINE = "bees.onnx_b2_gpu0_fp16.engine"
SETTINGS = {
    "onnx-file": "bees.onnx",
    "model-engine-file": ENGINE,
    "batch-size": 2,
    "network-mode": 2,
    "labelfile-path": "labels.txt",
    "custom-lib-path": "lib hive.so",
    "tlt-model-key": "s3cr3t",
}


@pytest.fixture
def config(tmp_path):
    """Writes a sound config and its files, less the `absent` ones and with some settings changed."""

    def write(changes=None, absent=()):
        for name in {"bees.onnx", ENGINE, "labels.txt", "lib hive.so"} - set(absent):
            (tmp_path / name).write_bytes(struct.pack("<4sIQQ4B", b"ftrt", 0, 2, 28, 10, 3, 0, 26))
        lines = [f"{key}={value}" for key, value in {**SETTINGS, **(changes or {})}.items()]
        (tmp_path / "infer.txt").write_text("\n".join(["[property]", *lines]))
        return tmp_path / "infer.txt"

    return write


def test_a_sound_config_gets_only_advice(doctor, config, tmp_path):
    found = doctor(config())
    assert (found.errors, found.warnings) == ([], [])
    plugins = f"--plugins={tmp_path}/lib hive.so"
    assert plugins in shlex.split(found["plugin-library"]["command"])
    wanted = {
        plugins,
        "--profilingVerbosity=detailed",
        "--fp16",
        f"--saveEngine={tmp_path / ENGINE}.detailed",
    }
    assert wanted <= set(shlex.split(found["detailed-engine"]["command"]))


@pytest.mark.parametrize(
    ("changes", "absent", "errors", "warnings"),
    [
        ({}, ["lib hive.so"], ["missing-library"], []),
        ({}, ["labels.txt"], ["missing-file"], []),
        ({}, ["bees.onnx"], [], ["missing-file"]),
        ({}, [ENGINE], [], ["engine-not-found"]),
        ({}, [ENGINE, "bees.onnx"], ["missing-file", "engine-not-found"], []),
        ({"batch-size": 4}, [], [], ["batch-mismatch"]),
        ({"batch-size": 4}, ["bees.onnx"], ["batch-mismatch"], ["missing-file"]),
        ({"network-mode": 0}, [], [], ["precision-mismatch"]),
        ({"network-mode": 0, "strongly-typed": 1}, [], [], []),
        ({"network-mode": 1}, [], [], ["precision-fallback"]),
        ({"network-mode": 1, "int8-calib-file": "labels.txt"}, [], [], ["precision-mismatch"]),
        ({"model-engine-file": "infer.txt"}, [], ["corrupt-engine"], []),
    ],
)
def test_faults(doctor, cli, config, changes, absent, errors, warnings):
    path = config(changes, absent)
    found = doctor(path)
    assert (found.errors, found.warnings) == (errors, warnings)
    assert "s3cr3t" not in found.raw + cli("doctor", path, check=None).stdout


def test_an_engine_that_is_rebuilt_at_every_start(doctor, config):
    found = doctor(config({"model-engine-file": "efficientnet_b0.engine"}))
    assert found.warnings == ["engine-not-found"]
    assert "every start" in found["engine-not-found"]["message"]
    assert ENGINE in found["engine-not-found"]["fix"]


def test_the_applications_batch_wins(doctor, config, tmp_path):
    config()
    (tmp_path / "app.txt").write_text(
        "[primary-gie]\nconfig-file=infer.txt\nbatch-size=8\n[secondary-gie0]\nconfig-file=absent.txt\n[secondary-gie1]\nenable=0\nconfig-file=gone.txt\n"
    )
    found = doctor(tmp_path / "app.txt")
    assert found.errors == ["missing-file"]
    assert found["batch-mismatch"]["evidence"][1].endswith("app.txt, line 3: batch-size=8")


def test_the_config_names_the_library_that_a_log_lacks(doctor, config, tmp_path):
    log = "$ trtexec --loadEngine=a.engine\n[E] IPluginCreator not found in Plugin Registry\n"
    found = doctor("-", config(), stdin=log)
    assert shlex.split(found.findings[0]["command"])[-1] == f"--plugins={tmp_path}/lib hive.so"


@pytest.mark.parametrize(
    ("changes", "flags"),
    [
        ({"network-mode": 1}, {"--fp16"}),
        ({"network-mode": 3, "int8-calib-file": "labels.txt"}, {"--int8", "--fp16", "--calib"}),
        ({"network-mode": 2, "strongly-typed": 1}, {"--stronglyTyped"}),
    ],
)
def test_the_advised_build_is_the_one_that_deepstream_makes(doctor, config, changes, flags):
    words = shlex.split(doctor(config(changes))["detailed-engine"]["command"])
    assert {word.partition("=")[0] for word in words} & {
        "--int8",
        "--fp16",
        "--calib",
        "--stronglyTyped",
    } == flags


def test_an_int8_engine_built_elsewhere_is_left_alone(doctor, config, tmp_path):
    path = config({"network-mode": 1, "model-engine-file": "qat_int8.engine"})
    (tmp_path / ENGINE).rename(tmp_path / "qat_int8.engine")
    found = doctor(path)
    assert (found.warnings, found["detailed-engine"]["command"]) == ([], None)


def app_config(sources, muxer, engine_batch, source="type=4\nuri=rtsp://admin:hunter2@camera/1"):
    text = "".join(f"[source{number}]\nenable=1\n{source}\n" for number in range(sources))
    text += "[source99]\nenable=0\ntype=4\n[streammux]\n" + muxer
    return text + f"\n[primary-gie]\nenable=1\nconfig-file=infer.txt\nbatch-size={engine_batch}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (app_config(8, "batch-size=8\nbatched-push-timeout=40000", 8), {}),
        (
            app_config(8, "batch-size=1\nbatched-push-timeout=40000", 1),
            {"source-batch-mismatch": "8 sources"},
        ),
        (app_config(8, "batch-size=8\nbatched-push-timeout=40000", 1), {"source-batch-mismatch": "takes 1"}),
        (app_config(1, "batch-size=1", 1, "type=3\nnum-sources=8"), {"source-batch-mismatch": "8 sources"}),
        (app_config(2, "batch-size=8\nbatched-push-timeout=40000", 8), {"source-batch-mismatch": "waits"}),
        (app_config(2, "batch-size=8", 8, "type=2"), {}),
        (app_config(8, "batch-size=8\nbatched-push-timeout=4000000", 8), {"muxer-timeout": "4,000 ms"}),
        (app_config(8, "batch-size=8", 8), {"muxer-timeout": "without end"}),
        (app_config(1, "batch-size=1\nbatched-push-timeout=4000000", 1), {}),
        (
            "[source-list]\nlist=rtsp://a:hunter2@a;rtsp://b;rtsp://c;\n" + app_config(0, "batch-size=1", 1),
            {"source-batch-mismatch": "3 sources"},
        ),
    ],
)
def test_sources_the_muxer_and_the_engine_must_agree_on_a_batch(cli, config, write, text, expected):
    config()
    done = cli("doctor", write(text, "app.txt"), "--json", check=None)
    found = {finding["id"]: finding["message"] for finding in json.loads(done.stdout)["findings"]}
    assert set(found) & {"source-batch-mismatch", "muxer-timeout"} == set(expected)
    assert all(words in found[name] for name, words in expected.items())
    assert "hunter2" not in done.stdout + done.stderr
