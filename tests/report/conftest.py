import base64
import functools
import json
import os
import re
import shutil
import zlib
from pathlib import Path

import pytest
from report_runs import DLA_TABLE, write_engine, write_kineto_trace
from trtexec_files import write_profile

SAVED = Path(__file__).parent / "data"
IN_FIREFOX = os.environ.get("LAYERSCOPE_BROWSER") == "firefox"
LAPTOP = {"width": 1366, "height": 768}


class Report:
    def __init__(self, path):
        self.path = path

    @functools.cached_property
    def data(self):
        packed = re.search(r'id="data">([^<]*)', self.path.read_text())[1]
        return json.loads(zlib.decompress(base64.b64decode(packed)))


@pytest.fixture(scope="session")
def report(cli, tmp_path_factory):
    """Writes the report for these arguments, once."""
    written = {}

    def write(*args):
        if args not in written:
            path = tmp_path_factory.mktemp("report") / "report.html"
            cli("report", *args, "-o", path)
            written[args] = Report(path)
        return written[args]

    return write


@pytest.fixture(scope="session")
def runs(root, data, tmp_path_factory):
    """The arguments for each kind of input."""
    folder = tmp_path_factory.mktemp("runs")
    (folder / "dla.log").write_text(DLA_TABLE)
    steps = json.loads((data / "onnx" / "vit-rtx-names.json").read_text())["steps"]
    vit = folder / "vit"
    write_profile(vit, [(name, 0.01 + place / 100) for place, (name, _) in enumerate(steps)], medians=True)
    layers = [
        {"Name": name, "LayerType": "kgen", "Inputs": [], "Outputs": [], "Metadata": nodes}
        for name, nodes in steps
    ]
    (vit / "layers.json").write_text(json.dumps({"Layers": layers, "Bindings": []}))
    engine = (write_engine(folder / "fp16"), "--gpu", "RTX 3090")
    transformers = data / "transformers"
    return {
        **{name: (SAVED / name,) for name in ("tuned", "batches", "overflow", "quantized")},
        **{name: (SAVED / name,) for name in ("h100-tuned", "h100-overflow", "h100-resources")},
        "rests": (data / "recordings" / "v1-rests.lsrec.gz",),
        "pipeline": (root / "samples" / "pipeline.lsrec.gz",),
        "vit": (root / "samples" / "vit",),
        "sweep": (root / "samples" / "yolo",),
        "unet": (root / "samples" / "unet",),
        "aligned": (transformers / "vit", transformers / "vit.onnx.gz"),
        "blind": (transformers / "bert-iprofiler", transformers / "bert.onnx.gz"),
        "spike": (write_kineto_trace(folder / "spike.json", 40, slow=25),),
        "engine": engine,
        "times only": (folder / "fp16" / "profile.json",),
        "no times": (folder / "fp16" / "layers.json",),
        "long": (write_engine(folder / "long", blocks=40),),
        "onnx": (vit, data / "onnx" / "vit.onnx"),
        "dla": (folder / "dla.log",),
        "trace": (root / "samples" / "resnet50-eager.sqlite.gz",),
        "diff": (write_engine(folder / "int8", precision="int8", slowdown=0.5), "--baseline", engine[0]),
    }


@pytest.fixture(scope="package")
def browser():
    """The system's Chromium, or with LAYERSCOPE_BROWSER=firefox its Firefox, which must then be there."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not IN_FIREFOX:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        if IN_FIREFOX:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=shutil.which("firefox"))
        else:
            yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def only_chromium():
    if IN_FIREFOX:
        pytest.skip("Playwright cannot give Firefox a double click, a touch, a theme or the clipboard")


@pytest.fixture(scope="package")
def tab(browser):
    page = browser.new_page()
    page.set_default_timeout(15_000)
    return page


@pytest.fixture
def visit(tab):
    """Opens a report from file://. The test then fails on any console message, dialog or request."""
    faults, opened = [], []
    listeners = {
        "console": lambda message: faults.append(f"console: {message.text}"),
        "pageerror": lambda error: faults.append(f"error: {error}"),
        "dialog": lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()),
        "request": lambda request: request.url in opened or faults.append(f"request: {request.url}"),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def go(path, fragment="", size=LAPTOP, scheme="light", ready="main"):
        opened.append(path.as_uri())
        tab.goto("about:blank")
        tab.set_viewport_size(size)
        tab.emulate_media(color_scheme=scheme)
        tab.goto(f"{path.as_uri()}#{fragment}")
        tab.wait_for_selector(ready)
        return tab

    yield go
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def view(visit, report, runs):
    def go(run, name, selection="", **options):
        return visit(report(*runs[run]).path, f"view={name}&{selection}", **options)

    return go
