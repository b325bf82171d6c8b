"""Each known message, in each wrapper."""

# ruff: noqa: E501 - log lines are kept whole

import re

import pytest
from doctor_messages import ERRORS, MILD

# As an error, and as a warning.
WRAPPERS = {
    "none": ("{}", "{}"),
    "trtexec": ("[03/02/2024-10:00:01] [E] Error[4]: {}", "[03/02/2024-10:00:01] [W] [TRT] {}"),
    "python": ("[03/02/2024-10:00:01] [TRT] [E] {}", "[TensorRT] WARNING: {}"),
    "polygraphy": ("\x1b[38;5;9m[E] {}\x1b[0m", "[W] {}"),
    "deepstream": ("ERROR: ../nvdsinfer/nvdsinfer_func_utils.cpp:33 [TRT]: {}", "WARNING: [TRT]: {}"),
    "triton": (
        "hive-1  | E0302 10:00:01.000000 1 logging.cc:40] {}",
        "W0302 10:00:01.000000 1 logging.cc:43] {}",
    ),
    "tf-trt": (
        "2024-03-02 10:00:01.1: E tensorflow/compiler/tf2tensorrt/utils/trt_logger.cc:40] DefaultLogger {}",
        "2024-03-02 10:00:01.1: W tensorflow/compiler/tf2tensorrt/utils/trt_logger.cc:36] DefaultLogger {}",
    ),
    "torch": (
        "[Torch-TensorRT TensorRT Conversion Context] - ERROR - {}",
        "WARNING:torch_tensorrt [TensorRT Conversion Context]:{}",
    ),
    "onnxruntime": (
        "2024-03-02 10:00:01.1 [E:onnxruntime:Default, tensorrt_execution_provider.h:84 log] [2024-03-02 10:00:01   ERROR] {}",
        "2024-03-02 10:00:01.1 [W:onnxruntime:Default, tensorrt_execution_provider.h:86 log] [2024-03-02 10:00:01 WARNING] {}",
    ),
    "quoted": (
        "> 2024-03-02T10:00:01.0000000Z [2024-03-02 10:00:01.281] [error] {}\r",
        "> [hive] [warning] {}\r",
    ),
}


OTHER_HOSTS = set(WRAPPERS) - {"none", "trtexec", "quoted"}


def is_trtexecs(advice):
    return advice.startswith("--") or advice == "CUDA graph"


def said(finding):
    return f"{finding['message']} {finding['fix']} {finding['command']}"


@pytest.mark.parametrize(("wanted", "message", "detail"), ERRORS, ids=[row[0] for row in ERRORS])
def test_error(diagnose, wanted, message, detail):
    for name, (wrapper, _) in WRAPPERS.items():
        found = diagnose("starting", wrapper.format(message))
        assert found.errors == [wanted], name
        assert detail in said(found[wanted]) or (is_trtexecs(detail) and name in OTHER_HOSTS), name
        assert found[wanted]["evidence"][0].startswith("line 2: "), name


@pytest.mark.parametrize(("wanted", "message", "detail"), MILD, ids=[row[0] for row in MILD])
def test_warning_is_no_error(diagnose, wanted, message, detail):
    for name, (_, wrapper) in WRAPPERS.items():
        found = diagnose(wrapper.format(message))
        assert (found.ids, found.errors) == ([wanted], []), name
        assert detail in said(found[wanted]) or (is_trtexecs(detail) and name in OTHER_HOSTS), name


def test_every_id_is_tried_and_documented(root):
    def ids_in(path, pattern):
        return set(re.findall(pattern, (root / path).read_text(), re.MULTILINE))

    catalogue = ids_in("src/analyze/doctor/catalogue.cpp", r'^ +\{"([a-z0-9-]+)",') - {
        "legacy-op",
        "unsupported-node",
        "unknown-cause",
    }
    assert catalogue == {row[0] for row in ERRORS + MILD} | {"unfinished-build"}  # a case, as no line says it
    assert (
        ids_in("src/read/doctor/signs.cpp", r'^ +\{"([a-z0-9-]+)",') - {"legacy-op", "unsupported-node"}
        <= catalogue
    )
    checks = set()
    for name in ("deepstream", "batching", "machine", "engine"):
        checks |= ids_in(f"src/analyze/doctor/check_{name}.cpp", r'(?:report\(\s*|\.id = )"([a-z-]+)"')
    assert ids_in("docs/doctor.md", r"^\| `([a-z][a-z0-9-]+)` \|") == catalogue | checks


@pytest.mark.parametrize(
    ("host", "plugins", "workspace"),
    [
        ("trtexec", "--plugins=LIB", "--memPoolSize"),
        ("python", "ctypes.CDLL", "set_memory_pool_limit"),
        ("deepstream", "custom-lib-path", "workspace-size"),
        ("triton", "LD_PRELOAD", "trtexec --memPoolSize"),
        ("onnxruntime", "trt_extra_plugin_lib_paths", "trt_max_workspace_size"),
        ("tf-trt", "", "max_workspace_size_bytes"),
    ],
)
def test_advice_is_in_the_hosts_own_terms(diagnose, host, plugins, workspace):
    error, warning = WRAPPERS[host]
    found = diagnose(
        error.format("IPluginCreator not found in Plugin Registry"),
        warning.format("Some tactics do not have sufficient workspace memory to run"),
    )
    assert plugins in found["missing-plugin"]["fix"]
    assert workspace in found["workspace-too-small"]["fix"]
    if host in ("python", "onnxruntime"):
        assert "--" not in found["missing-plugin"]["fix"] + found["workspace-too-small"]["fix"]


@pytest.mark.parametrize(("release", "has_limit"), [("8.5.2", True), ("10.16.0", False)])
def test_deepstream_ignores_its_workspace_from_tensorrt_10(diagnose, release, has_limit):
    lack = WRAPPERS["deepstream"][0].format("Try increasing the workspace size")
    fix = diagnose(f"TensorRT version: {release}", lack)["workspace-too-small"]["fix"]
    assert ("Raise the limit" in fix, "No limit was set" in fix) == (has_limit, not has_limit)
    assert "DeepStream ignores it" in diagnose(lack)["workspace-too-small"]["fix"]


@pytest.mark.parametrize(
    ("host", "way"), [("trtexec", "--dynamicPlugins=LIB"), ("python", "load_library(LIB)"), ("triton", "")]
)
def test_a_library_that_only_exports_its_creators(diagnose, host, way):
    found = diagnose(WRAPPERS[host][0].format("IPluginCreator not found in Plugin Registry"))
    assert way in found["missing-plugin"]["fix"]
    assert ("getCreators" in found["missing-plugin"]["fix"]) == bool(way)
