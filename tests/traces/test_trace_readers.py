"""Each format, written from its tool's own layout. Those of real tools are in test_trace_references.py."""

import gzip
import json
import os

import pytest
from pytest import approx
from trace_making import SECRET, layer_ms, network, write_database, write_kineto, write_nsys
from trace_results import kernel_totals, times

NET = network("a", layers=3)

NVPROF_SUMMARY = """\
==31== NVPROF is profiling process 31, command: ./infer
top class: 7
==31== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   74.44%  1.5000ms        10  150.00us  140.00us  160.00us  trt_volta_h884cudnn_256x64_v1
                   24.81%  500.00us        10  50.000us  49.000us  51.000us  void pool<float, int=2>(float*)
                    0.74%  15.000us        20     750ns     700ns     928ns  [CUDA memcpy HtoD]
      API calls:  100.00%  1.20000s         4  300.00ms  1.0000us  1.10000s  cudaMalloc
"""
NVPROF_CSV = """\
==31== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,ms,,us,us,us,
"GPU activities",74.44,1.5,10,150,140,160,"trt_volta_h884cudnn_256x64_v1"
"GPU activities",24.81,0.5,10,50,49,51,"void pool<float, int=2>(float*)"
"API calls",100,1200,4,300000,1,1100000,"cudaMalloc"
"""
NSYS_TEXT = """\
Generating SQLite file report.sqlite from report.nsys-rep
Processing [report.sqlite] with [cuda_gpu_kern_sum.py]...

 ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):

 Time (%)  Total Time (ns)  Instances  Avg (ns)   Med (ns)   Min (ns)  Max (ns)  StdDev (ns)   Name
 --------  ---------------  ---------  ---------  ---------  --------  --------  -----------  ------
     75.0        1,500,000         10  150,000.0  150,000.0   140,000   160,000      1,000.0  trt_volta_h884cudnn_256x64_v1
     25.0          500,000         10   50,000.0   50,000.0    49,000    51,000        100.0  void pool<float, int=2>(float*)
"""  # noqa: E501
NSYS_CSV = """\
Time (%),Total Time (us),Instances,Avg (us),Med (us),Min (us),Max (us),StdDev (us),Name
75.0,1500,10,150.0,150.0,140,160,1.0,trt_volta_h884cudnn_256x64_v1
25.0,500,10,50.0,50.0,49,51,0.1,"void pool<float, int=2>(float*)"
"""
SUMMARIES = {
    "nvprof": NVPROF_SUMMARY,
    "nvprof-csv": NVPROF_CSV,
    "nsys": NSYS_TEXT,
    "nsys-german": NSYS_TEXT.replace(", ", "\0").translate(str.maketrans(",.", ".,")).replace("\0", ", "),
    "nsys-csv": NSYS_CSV,
    "nsys-csv-grouped": NSYS_CSV.replace("1500", '"1,500"'),
    "nsys-csv-german": NSYS_CSV.translate(str.maketrans(",.", ";,")).replace("1500", "1.500"),
    "nsys-csv-wide-brackets": NSYS_CSV.replace("(us)", "（us）"),
    "nvprof-csv-capitals": NVPROF_CSV.replace('"Time(%)","Time","Calls"', '"TIME(%)","TIME","CALLS"'),
}


def run_three_times(program, marks="tensorrt"):
    host = program.thread()
    for _ in range(3):
        host.infer(NET, marks)
    return program


@pytest.mark.parametrize("form", SUMMARIES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_summaries(show, write, check_schema, form, encoding):
    result = show(write(SUMMARIES[form].replace("\n", "\r\n").encode(encoding)))
    check_schema(result)
    assert kernel_totals(result) == (20, 2.0)
    assert result["trace"]["tensorrt"]["ran"]
    assert result["trace"]["phases"] == []
    assert result["warnings"]


def test_nvprof_trace(show, write):
    header = "   Start  Duration  Grid Size  Block Size  Regs*  SSMem*  DSMem*  Size  Throughput"
    header += "          Device  Context  Stream  Name"
    rows = [
        f"{300 + run + place / 10:.2f}ms  {us:.3f}us    (4 1 1)   (128 1 1)     32      0B      0B"
        f"     -           -  Tesla V100 (0)        1       7  {kernel} [{10 * run + place}]"
        for run in range(4)
        for place, (_, [(kernel, us)]) in enumerate(NET)
    ]
    result = show(write("\n".join(["==31== Profiling result:", header, *rows, ""])))
    assert result["iterations"] == 4
    assert times(result) == approx({kernel: us / 1000 for _, [(kernel, us)] in NET})


def write_nvprof_database(program, path):
    strings = {"-- null --": 0}
    epoch, thread = 1_700_000_000 * 10**9, 0xF0000001

    def string(text):
        return strings.setdefault(text, len(strings))

    def span(work):
        return {"start": epoch + round(work.start * 1000), "end": epoch + round(work.end * 1000)}

    kernels = [
        span(work)
        | {"deviceId": 0, "streamId": 7, "correlationId": work.correlation, "name": string(work.name)}
        for work in program.work
    ]
    calls = [
        span(call)
        | {"cbid": 307, "processId": 31, "threadId": thread - 2**32, "correlationId": call.correlation}
        for call in program.calls
    ]
    owner = (31).to_bytes(4, "little") + thread.to_bytes(4, "little") + bytes(4)
    markers = [
        {"flags": flags, "timestamp": epoch + us * 1000, "id": id_, "objectId": owner}
        | {"name": string(name) if flags == 2 else 0, "domain": string(domain) if flags == 2 else 0}
        for id_, (_, name, domain, start, end) in enumerate(program.ranges, 1)
        for flags, us in ((2, start), (4, end))
    ]
    tables = {"CONCURRENT_KERNEL": kernels, "DRIVER": calls, "MARKER": markers}
    tables = {f"CUPTI_ACTIVITY_KIND_{name}": rows for name, rows in tables.items()}
    tables["StringTable"] = [{"_id_": id_, "value": text} for text, id_ in strings.items()]
    return write_database(tables, path)


def test_nvprof_database_with_driver_calls_and_a_signed_thread(program, analysed):
    run_three_times(program)
    assert times(analysed(write=write_nvprof_database)) == approx(layer_ms(NET))


def test_a_cut_trace_gives_what_it_holds(program, show, write, tmp_path):
    text = write_kineto(run_three_times(program, "layers"), tmp_path / "whole.json").read_bytes()
    for cut in (text[:-60], gzip.compress(text, compresslevel=0)[:-100]):
        result = show(write(cut, "cut.json"))
        assert kernel_totals(result)[0] == 8
        assert "cut" in " ".join(result["warnings"])


@pytest.mark.parametrize(
    "words",
    [["show", "--json"], ["show"], ["export", "--to", "perfetto", "-o", "-"], ["report", "-o", "-"]],
    ids=" ".join,
)
def test_a_database_is_left_alone_and_its_environment_stays_in_it(program, cli, tmp_path, words):
    path = write_nsys(run_three_times(program), tmp_path / "trace.sqlite")
    before = path.read_bytes()
    assert SECRET.encode() in before
    assert SECRET not in cli(*words, path).stdout
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_an_nsys_report_is_exported_or_the_command_is_given(program, cli, show, write, tmp_path):
    report = write(b"NVIDIA Tegra Profiler Report \0\1\2", "my run.nsys-rep")
    refusal = cli(report, env={"PATH": tmp_path}, check=2).stderr
    assert f"nsys export --type sqlite '{report}'" in " ".join(refusal.split())

    exported = write_nsys(run_three_times(program), tmp_path / "exported")
    write(f'#!/bin/sh\n[ "$1 $4" = "export --output" ] && cp {exported} "$5"\n', "nsys").chmod(0o755)
    assert times(show(report, env={"PATH": f"{tmp_path}:{os.defpath}"})) == approx(layer_ms(NET))


def test_a_profile_that_onnxruntime_wrote(show, root, tmp_path, check_schema):
    import numpy
    import onnx
    import onnxruntime

    text = '<ir_version: 8, opset_import: ["": 17]> net (float[64,64] x) => (float[64,64] y)'
    model = onnx.parser.parse_model(text + "{ [product] a = MatMul(x, x) [scores] y = Softmax(a) }")
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    for _ in range(6):
        session.run(None, {"x": numpy.ones((64, 64), numpy.float32)})
    path = session.end_profiling()
    with open(path) as file:
        product_us = [event["dur"] for event in json.load(file) if event["name"] == "product_kernel_time"]

    result = show(path)
    check_schema(result)
    assert [(row["name"], row["device"]) for row in result["layers"]] == [
        ("product", "cpu"),
        ("scores", "cpu"),
    ]
    assert sum(phase["inferences"] for phase in result["trace"]["phases"]) == 6
    assert min(product_us) <= round(times(result)["product"] * 1000) <= max(product_us)
    assert result["trace"]["tensorrt"]["ran"] is False


def test_work_that_ends_before_it_starts_is_left_out(program, analysed):
    run_three_times(program)
    program.work[0].end = program.work[0].start - 1
    assert "Left out 1 event with missing or impossible times." in analysed()["warnings"]


@pytest.mark.parametrize("write_trace", [write_nsys, write_kineto])
def test_a_kernel_with_no_name_gets_one(program, analysed, write_trace):
    thread = program.thread()
    for _ in range(5):
        thread.infer([("a", [("first", 50)]), ("b", [("", 70)])], marks="none")
    assert times(analysed(write=write_trace)) == approx({"first": 0.05, "(unnamed kernel)": 0.07})


def test_a_recording_of_copies_alone_names_its_row(show, root):
    assert list(times(show(root / "fuzz/regressions/copies-alone.lsrec"))) == ["(copy)"]
