"""The Python package gives what the commands give."""

import html
import json
import math
import os
import pickle
import signal
import subprocess
import sys

import layerscope
import pytest
from trtexec_files import ROWS, exported_profile, layer_info


@pytest.fixture
def files(write):
    return write(exported_profile(), "profile.json"), write(layer_info(), "layers.json")


def test_to_dict_is_the_json(show, cli, files):
    profile = layerscope.load(*files)
    assert profile.to_dict() == show(*files)
    assert profile.to_dict("module", 2) == show(*files, "--by", "module", "--depth", 2)
    assert str(profile) == cli(*files).stdout


def test_layers_are_objects_and_mappings(files):
    profile = layerscope.load(*map(str, files))
    layer = profile.layers[1]
    assert (layer.name, layer["mean_ms"], layer.sources) == (*ROWS[1], ["/stem/Conv", "/stem/Relu"])
    assert pickle.loads(pickle.dumps(layer)) == layer
    assert [finding.id for finding in profile.findings] == [
        item["id"] for item in profile.to_dict()["findings"]
    ]
    assert sum(group.mean_ms for group in profile.groups("type")) == pytest.approx(profile.total_ms)
    with pytest.raises(AttributeError, match="mean_ms"):
        _ = layer.time


def test_to_pandas(files):
    frame = layerscope.load(*files).to_pandas()
    assert list(zip(frame["name"], frame["mean_ms"])) == ROWS
    assert all(math.isnan(ms) for ms in layerscope.load(files[1]).to_pandas()["mean_ms"])


def test_content_can_be_given_as_bytes():
    assert layerscope.load(b"a: 1.5ms\nb: 0.5ms\n").total_ms == 2


def test_errors_are_the_commands(cli, write):
    path = write("")
    with pytest.raises(layerscope.Error) as raised:
        layerscope.load(path)
    assert cli(path, check=2).stderr == f"layerscope: {raised.value}\n"


@pytest.mark.parametrize("options", [{"run": 0}, {"engine": -1}, {"profile": -1}, {"phase": "lunch"}])
def test_a_bad_keyword_is_named(files, options):
    with pytest.raises(layerscope.Error, match=next(iter(options))):
        layerscope.load(*files, **options)


def test_a_file_name_need_not_be_utf8(write):
    assert layerscope.load(write(exported_profile(), "caf\udce9.json")).iterations == 200
    with pytest.raises(layerscope.Error, match="empty"):
        layerscope.load(write("", "caf\udce9.json"))


def test_diff(cli, files, write):
    slower = write(exported_profile([*ROWS[:-1], (ROWS[-1][0], 0.625)]), "slower.json")
    change = layerscope.diff(files[0], layerscope.load(slower), fail_above=5)
    assert change.to_dict() == json.loads(
        cli("diff", files[0], slower, "--json", "--fail-above", 5, check=1).stdout
    )
    assert (change.tripped, change.delta_ms) == (True, pytest.approx(0.5))
    assert change.groups[0].after == [ROWS[-1][0]]
    assert change.to_pandas()["delta_ms"].sum() == pytest.approx(0.5)
    assert (
        change.to_markdown() == cli("diff", files[0], slower, "--markdown", "--fail-above", 5, check=1).stdout
    )
    assert layerscope.diff(list(files), list(files)).delta_ms == 0


def test_doctor(cli, data):
    path = data / "cases" / "unsupported-op-trt80.log"
    diagnosis = layerscope.doctor(path)
    assert diagnosis.to_dict() == json.loads(cli("doctor", path, "--json", check=1).stdout)
    assert str(diagnosis) == cli("doctor", path, check=1).stdout
    assert diagnosis.cause == diagnosis.findings[0]


def test_a_notebook_shows_the_report(cli, files, tmp_path):
    profile = layerscope.load(*files)
    page = cli("report", *files, "-o", "-").stdout
    assert html.escape(page) in profile._repr_html_()
    profile.save_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == page
    with pytest.raises(layerscope.Error, match="also an input"):
        profile.save_html(files[0])


def test_results_can_be_pickled(files, data):
    profile = layerscope.load(*files)
    copy = pickle.loads(pickle.dumps(profile))
    assert copy.to_csv() == profile.to_csv()
    assert layerscope.diff(copy, profile).delta_ms == 0
    for result in (
        layerscope.diff(profile, profile),
        layerscope.doctor(data / "cases/unsupported-op-trt80.log"),
    ):
        again = pickle.loads(pickle.dumps(result))
        assert (again.to_dict(), str(again)) == (result.to_dict(), str(result))
    files[0].unlink()
    copy = pickle.loads(pickle.dumps(copy))
    assert (copy.to_dict(), str(copy), copy.groups("type")) == (
        profile.to_dict(),
        str(profile),
        profile.groups("type"),
    )


def test_to_pandas_has_plain_columns():
    frame = layerscope.load(b"/layer1/conv/Conv + /layer1/Relu: 1.5ms\n/fc/Gemm: 0.5ms\n").to_pandas()
    assert frame.groupby("module")["mean_ms"].sum().to_dict() == {"fc": 0.5, "layer1.conv": 1.5}
    assert {"sources", "spread", "median_ms", "bound", "output_shape"} <= set(frame.columns)


def test_ctrl_c_ends_a_load(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    program = "import layerscope\ntry: layerscope.load('pipe')\nexcept KeyboardInterrupt: print('stopped')"
    child = subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    with (tmp_path / "pipe").open("w"):
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "stopped\n"
