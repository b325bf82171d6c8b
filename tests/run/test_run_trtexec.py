"""`run` with no Python bindings. The stand-in accepts only the flags that each release's help lists."""

import json
import sys

import onnx
import pytest
import trial_models as models

COMMON = "loadEngine onnx saveEngine shapes warmUp iterations duration"
COMMON += " dumpProfile exportProfile exportTimes verbose inputIOFormats outputIOFormats"
# Those that `run` may use, from each release's sampleOptions.cpp.
FLAGS = {
    "7.0": "plugins explicitBatch workspace fp16 int8 useCudaGraph buildOnly batch",
    "8.2": "plugins workspace fp16 int8 useCudaGraph buildOnly batch separateProfileRun exportLayerInfo"
    " profilingVerbosity",
    "10.0": "staticPlugins memPoolSize fp16 int8 useCudaGraph skipInference separateProfileRun"
    " exportLayerInfo profilingVerbosity dynamicPlugins stronglyTyped calib",
    "11.1": "staticPlugins memPoolSize useCudaGraph noCudaGraph skipInference separateProfileRun"
    " exportLayerInfo profilingVerbosity includeDataTransfers dynamicPlugins",
}
GRAMMARS = {
    "7.0": 'IOfmt ::= type:fmt\ntype ::= "fp32"|"fp16"|"int32"|"int8"',
    "8.2": 'IOfmt ::= type:fmt\ntype ::= "fp32"|"fp16"|"int32"|"int8"',
    "10.0": 'IOfmt ::= type:fmt\ntype ::= "fp32"|"fp16"|"bf16"|"int32"|"int64"|"int8"|"uint8"|"bool"',
    "11.1": 'IOfmt ::= ("chw"|"chw2"|"hwc8")',
}
STAND_IN = """\
#!{python}
import json, sys
known = {known!r}
given = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])
if "help" in given:
    print("\\n".join("  --" + flag + "=<value>   Unlike --fp16, this is a flag" for flag in known))
    print({grammar!r})
    sys.exit()
json.dump(given, open({record!r}, "w"))
for flag in set(given) - set(known):
    sys.exit("[E] Unknown option: --" + flag)
if {error!r}:
    sys.exit({error!r})
if "loadEngine" in given and not open(given["loadEngine"], "rb").read().startswith(b"ftrt"):
    sys.exit("[E] Magic tag does not match")
print({says!r})
if "exportProfile" not in given:
    sys.exit()
rows = [{{"count": 10}}, {{"name": "conv1", "timeMs": 20, "averageMs": 2, "percentage": 100}}]
json.dump(rows, open(given["exportProfile"], "w"))
"""


@pytest.fixture
def trtexec(tmp_path):
    def install(release, error="", says=""):
        path = tmp_path / "bin" / "trtexec"
        path.parent.mkdir()
        known = f"{COMMON} {FLAGS[release]}".split()
        record = str(tmp_path / "given.json")
        path.write_text(
            STAND_IN.format(
                python=sys.executable,
                known=known,
                record=record,
                error=error,
                says=says,
                grammar=GRAMMARS[release],
            )
        )
        path.chmod(0o755)
        return path

    return install


@pytest.mark.parametrize(
    ("release", "wanted"),
    [
        ("7.0", {"plugins", "explicitBatch", "workspace"}),
        ("8.2", {"plugins", "workspace", "separateProfileRun", "exportLayerInfo", "profilingVerbosity"}),
        ("10.0", {"staticPlugins", "separateProfileRun", "exportLayerInfo", "profilingVerbosity"}),
        (
            "11.1",
            {"staticPlugins", "noCudaGraph", "includeDataTransfers", "exportLayerInfo", "profilingVerbosity"},
        ),
    ],
)
def test_flags_follow_the_release(cli, show, trtexec, make_onnx, tmp_path, release, wanted):
    flags = ["--plugins", "libyolo.so", "--shapes", "x:0:1x3x8x8", "--iterations", "10"]
    cli("run", make_onnx(), "--trtexec", trtexec(release), *flags, "-o", tmp_path / "out")
    given = json.loads((tmp_path / "given.json").read_text())
    assert set(given) - set(COMMON.split()) == wanted
    assert (given["shapes"], given["iterations"], given["duration"]) == ("'x:0':1x3x8x8", "10", "0")
    assert show(tmp_path / "out")["total_ms"] == 2


def test_a_trtexec_with_no_precision_flags_gets_casts(cli, trtexec, make_onnx, tmp_path):
    arguments = ["run", make_onnx(), "--trtexec", trtexec("11.1"), "-o", tmp_path / "out", "--precision"]
    cli(*arguments, "fp16")
    given = json.loads((tmp_path / "given.json").read_text())
    assert ("fp16" in given, given["onnx"].endswith("/model.onnx")) == (False, True)
    assert [node.op_type for node in onnx.load(tmp_path / "out" / "model.onnx").graph.node].count("Cast") == 2
    assert "no --int8" in cli(*arguments, "int8", check=2).stderr


def test_it_is_the_fallback_and_its_failures_are_diagnosed(cli, trtexec, tmp_path):
    program = trtexec("8.2", "[E] [TRT] corresponding IPluginCreator not found in Plugin Registry")
    for name in ("tensorrt", "tensorrt_rtx", "tensorrt_rtx_bindings"):
        (tmp_path / f"{name}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    engine = tmp_path / "net.engine"
    engine.write_bytes(b"ftrt" + bytes(28))
    done = cli("run", engine, env={"PATH": program.parent, "PYTHONPATH": tmp_path}, check=1, cwd=tmp_path)
    assert "No Python bindings" in done.stderr
    assert "missing-plugin" in done.stderr


@pytest.mark.parametrize(
    ("release", "says", "wanted"),
    [
        ("8.2", "", {"batch": "4"}),
        ("8.2", "[E] [TRT] Note: Batch size was: 4, but engine max batch size was: 1", {}),
        ("8.2", "[V] Using enqueueV3.", {}),
        (
            "8.2",
            "[W] Dynamic dimensions required for input: in:0, but no shapes were provided."
            " Automatically overriding shape to: 1x3x8x8",
            {"shapes": "'in:0':4x3x8x8"},
        ),
        (
            "10.0",
            "[W] Shape missing for input with dynamic shape: xAutomatically setting shape to: 1x3x8x8",
            {"shapes": "x:4x3x8x8"},
        ),
    ],
)
def test_a_batch_is_given_in_the_way_that_the_engine_takes(
    cli, trtexec, write, tmp_path, release, says, wanted
):
    engine = write(b"ftrt" + bytes(28), "net.engine")
    done = cli("run", engine, "--trtexec", trtexec(release, says=says), "--batch", 4, cwd=tmp_path)
    given = json.loads((tmp_path / "given.json").read_text())
    assert {flag: given[flag] for flag in ("batch", "shapes") if flag in given} == wanted
    assert ("cannot be given a batch of 4" in done.stderr) == (not wanted)


def test_an_exporters_prefix_is_stripped(cli, show, trtexec, write, tmp_path):
    engine = write(b"\x02\0\0\0{}ftrt" + bytes(28), "net.engine")
    cli("run", engine, "--trtexec", trtexec("10.0"), "-o", tmp_path / "out")
    assert show(tmp_path / "out")["total_ms"] == 2


OFFERS = "void getCreators(void) {}"
REGISTERS = "void getPluginRegistry(void); void add(void) { getPluginRegistry(); }"


@pytest.mark.parametrize(
    ("release", "source", "wanted"),
    [
        ("10.0", OFFERS, {"dynamicPlugins"}),
        ("11.1", "void getPluginCreators(void) {}", {"dynamicPlugins"}),
        ("10.0", REGISTERS, {"staticPlugins"}),
        ("10.0", "void getCreatorsOfArt(void) {}", {"staticPlugins"}),
        ("10.0", OFFERS + REGISTERS, {"staticPlugins", "dynamicPlugins"}),
        ("8.2", OFFERS, {"plugins"}),
    ],
)
def test_a_plugin_library_is_given_in_the_way_that_registers_it(
    cli, trtexec, make_onnx, compile_library, tmp_path, release, source, wanted
):
    library = compile_library("libhive.so", source)
    program = trtexec(release)
    for name in (library, library.name):
        env = {"LD_LIBRARY_PATH": library.parent}
        cli("run", make_onnx(), "--trtexec", program, "--plugins", name, env=env, cwd=tmp_path)
        given = json.loads((tmp_path / "given.json").read_text())
        assert {flag for flag, value in given.items() if value == str(name)} == wanted


@pytest.fixture
def run_with_formats(cli, trtexec, tmp_path):
    """On a model whose inputs have the given ONNX types, and whose outputs are a float and an INT64."""
    onnx = pytest.importorskip("onnx")
    helper = onnx.helper

    def tensor(name, kind):
        return helper.make_tensor_value_info(name, getattr(onnx.TensorProto, kind), [1, 8, 4, 4])

    def run(release, kinds, *flags, check=0):
        inputs = [tensor(f"in{at}", kind) for at, kind in enumerate(kinds.split())]
        nodes = [helper.make_node("Relu", ["in0"], ["y"]), helper.make_node("ArgMax", ["in0"], ["best"])]
        graph = helper.make_graph(
            nodes, "net", inputs, [tensor("y", kinds.split()[0]), tensor("best", "INT64")]
        )
        onnx.save(helper.make_model(graph, ir_version=8), tmp_path / "net.onnx")
        done = cli("run", "net.onnx", "--trtexec", trtexec(release), *flags, check=check, cwd=tmp_path)
        return done.stderr if check else json.loads((tmp_path / "given.json").read_text())

    return run


@pytest.mark.parametrize(
    ("release", "kinds", "asked", "inputs", "outputs"),
    [
        ("10.0", "FLOAT INT64 BOOL", "fp16:hwc8", "fp16:hwc8,int64:chw,bool:chw", "fp16:hwc8,int64:chw"),
        ("8.2", "FLOAT INT64", "fp16", "fp16:chw,int32:chw", "fp16:chw,int32:chw"),
        ("10.0", "FLOAT16", "hwc8", "fp16:hwc8", "fp16:hwc8,int64:chw"),
        ("11.1", "FLOAT16 INT32", "fp16:hwc8", "hwc8,chw", "hwc8,chw"),
    ],
)
def test_formats_leave_integers_and_unnamed_types_alone(
    run_with_formats, release, kinds, asked, inputs, outputs
):
    given = run_with_formats(release, kinds, "--input-formats", asked, "--output-formats", asked)
    assert (given["inputIOFormats"], given["outputIOFormats"]) == (inputs, outputs)


@pytest.mark.parametrize(
    ("release", "kinds", "flags", "message"),
    [
        ("11.1", "FLOAT", ["fp16:chw"], "where it is not fp16"),
        ("10.0", "FLOAT", ["fp16:chw", "--strongly-typed"], "where it is not fp16"),
        ("8.2", "FLOAT BOOL", ["fp16:chw"], "would change the type of 'in1'"),
        ("10.0", "FLOAT FLOAT FLOAT", ["chw,chw"], "one for each of the 3"),
    ],
)
def test_formats_that_trtexec_would_not_honour_are_refused(run_with_formats, release, kinds, flags, message):
    assert message in " ".join(run_with_formats(release, kinds, "--input-formats", *flags, check=2).split())


def test_a_reproduction_registers_a_library_that_waits_to_be_asked(trials, compile_library):
    library = compile_library("libhive.so", OFFERS)
    reproduce = trials("accuracy", models.overflow(), "--json", "--plugins", library, check=1)["reproduce"]
    assert f"--dynamicPlugins={library}" in reproduce["trtexec"]
    assert "--staticPlugins" not in reproduce["trtexec"]
    assert f"load_library('{library}')" in reproduce["python"]


def test_int8_with_no_scales_is_timed_but_not_saved(cli, trtexec, make_onnx, write, tmp_path):
    arguments = [
        "run",
        make_onnx(),
        "--trtexec",
        trtexec("10.0"),
        "--precision",
        "int8",
        "-o",
        tmp_path / "out",
    ]
    assert "is not saved" in cli(*arguments).stderr
    assert "saveEngine" not in json.loads((tmp_path / "given.json").read_text())
    # trtexec takes only a cache that bears the name of its own calibrator.
    cli(*arguments, "--calibration-cache", write("TRT-8601-MinMaxCalibration\nx: 3c010a14\n"))
    given = json.loads((tmp_path / "given.json").read_text())
    assert ("saveEngine" in given, given["calib"].endswith("/calibration.cache")) == (True, True)
    assert (tmp_path / "out/calibration.cache").read_text() == "TRT-8601-EntropyCalibration2\nx: 3c010a14\n"
