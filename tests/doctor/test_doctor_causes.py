"""Telling the cause from its consequences, and correcting the user's command."""

# ruff: noqa: E501 - log lines are kept whole

import gzip
import json
import random
import shlex
import subprocess

import pytest
from doctor_messages import ERRORS, MILD

NO_PLUGIN = "[E] Error[1]: Serialization assertion creator failed.Cannot deserialize plugin since corresponding IPluginCreator not found in Plugin Registry"
NO_KERNEL = (
    "[E] Error[10]: Error Code 10: Internal Error (Could not find any implementation for node Conv_3.)"
)
NO_MEMORY = "[E] Error[2]: [virtualMemoryBuffer.cpp::resizePhysical::145] Error Code 2: OutOfMemory (no further information)"
TIGHT_MEMORY = (
    "[W] [TRT] Tactic Device request: 912MB Available: 310MB. Device memory is insufficient to use tactic."
)
TIGHT_WORKSPACE = "[I] [TRT] Some tactics do not have sufficient workspace memory to run."
NO_OUTPUT = "[TRT] [E] 4: [network.cpp::validate::2633] Error Code 4: Internal Error (Network must have at least one output)"
NO_ENGINE = "ERROR: Deserialize engine failed because file path: /hive/bees.engine open error"
NO_TF_LIBRARY = "2020-05-14 02:53:05.08: W tensorflow/dso_loader.cc:55] Could not load dynamic library 'libnvinfer.so.5'; dlerror: libnvinfer.so.5: cannot open shared object file"
LOADED = "0:03:00.1 7 0x1 INFO nvinfer gstnvinfer_impl.cpp:328:notifyLoadModelStatus:<gie> [UID 1]: Load new model:/hive/infer.txt sucessfully"
FILLER = "[03/02/2024-10:00:01] [V] [TRT] Tactic: 0x1f Time: 0.25"


def trtexec(flags, *lines, version="8502", outcome="FAILED"):
    banner = f"TensorRT.trtexec [TensorRT v{version}] # trtexec {flags}"
    return [f"&&&& RUNNING {banner}", *lines, f"&&&& {outcome} {banner}"]


CHAINS = {
    "a failure logged as a warning": (
        [
            "[TRT] [W] CUDA initialization failure with error: 35. Please check",
            "TypeError: pybind11::init(): factory function returned nullptr",
        ],
        ["driver-too-old"],
    ),
    "killed while building": ([TIGHT_MEMORY, "Killed"], ["out-of-memory"]),
    "a word is no kill": (["Killed 3 idle workers"], []),
    "errors at exit": (["[E] 1: Error Code 1: Cuda Runtime (driver shutting down)"], []),
    "PyCUDA's last words": (
        [NO_PLUGIN, "PyCUDA ERROR: The context stack was not empty upon module cleanup."],
        ["missing-plugin"],
    ),
    "an error that ONNX Runtime logs as a warning": (
        ["[W:onnxruntime:Default, tensorrt_execution_provider.h:35 log] [2020-04-01 12:27:24 ERROR] odd"],
        ["unknown-error"],
    ),
    "glog with the year": (["E20240302 10:00:01.000000 1 hive.cc:40] odd"], ["unknown-error"]),
    "a C assertion": (
        ["hive: hive.cpp:32: void load(): Assertion `builder != nullptr' failed."],
        ["unknown-error"],
    ),
    "memory outranks no kernel": ([TIGHT_MEMORY, NO_KERNEL], ["out-of-memory"]),
    "a routine note on the workspace does not": ([TIGHT_WORKSPACE, NO_KERNEL], ["no-implementation"]),
    "a null engine only follows": (
        [
            "ERROR: Deserialize engine failed because file path: a.engine open error",
            "AttributeError: 'NoneType' object has no attribute 'num_bindings'",
        ],
        ["engine-not-found"],
    ),
    "an exception in a profiler": (
        [
            "Traceback (most recent call last):",
            '  File "time.py", line 9, in report_layer_time',
            "    self.times[name] += ms",
            "KeyError: 'conv'",
        ],
        ["profiler-crash"],
    ),
    "a traceback that is cut": (["Traceback (most recent call last):"], ["unknown-error"]),
    "a failed make": (["make[2]: *** [build.make:90: main.o] Error 1"], ["unknown-error"]),
    "old advice on the workspace": (
        [
            "ERROR: could not find any implementation for node fc, try increasing the workspace size",
            "ERROR: tacticOptimizer.cpp (1523) - OutOfMemory Error in computeCosts: 0",
        ],
        ["workspace-too-small"],
    ),
    "that advice when memory ran out": (
        [
            "ERROR: Cuda Error in allocate: 2 (out of memory)",
            "ERROR: could not find any implementation for node fc, try increasing the workspace size",
        ],
        ["out-of-memory"],
    ),
    "the build went on": ([NO_MEMORY, "[I] [TRT] Engine generation completed in 80 seconds."], []),
    "the run passed": (trtexec("--onnx=a.onnx", NO_MEMORY, "[E] odd", outcome="PASSED"), []),
    "a skipped tactic": (
        ["[E] Error[9]: Skipping tactic 0x03 due to exception Cask convolution execution"],
        [],
    ),
    "an unchecked parse": (["Unsupported ONNX data type: UINT8 (2)", NO_OUTPUT], ["unsupported-dtype"]),
    "an unknown parser error": (
        ["In node 4 (importResize): UNSUPPORTED_NODE: Assertion failed: mode != cubic", NO_OUTPUT],
        ["unknown-error"],
    ),
    "a plugin that was found": (
        ["[I] [TRT] No importer registered for op: Hive. Attempting to import as plugin."],
        [],
    ),
    "a look-up while parsing": (
        [
            "[E] [TRT] 3: getPluginCreator could not find plugin: Round version: 1",
            "[E] Failed to parse onnx file",
        ],
        ["unsupported-op"],
    ),
    "a look-up while loading": (
        ["[E] [TRT] 3: getPluginCreator could not find plugin: Hive version: 1", NO_PLUGIN],
        ["missing-plugin"],
    ),
    "a plugin library that failed": (
        ["[E] Could not load plugin library: libhive.so, due to: undefined symbol: f", NO_PLUGIN],
        ["missing-library"],
    ),
    "a refused shape": (
        [
            "[E] 3: Runtime dimension does not satisfy any optimization profile.",
            "[E] 3: condition: allInputDimensionsSpecified(routine)",
        ],
        ["shape-out-of-profile"],
    ),
    "CUDA after a bad access": (
        [
            "[E] 1: Cuda Runtime (an illegal memory access was encountered)",
            "[E] 1: Cask (Cask convolution execution)",
            "RuntimeError: CUDA error: unspecified",
        ],
        ["illegal-memory-access"],
    ),
    "DeepStream's first start": (
        [
            "(gst-plugin-scanner:7): GStreamer-WARNING **: Failed to load plugin 'libnvdsgst_udp.so': librivermax.so.0: cannot open shared object file",
            NO_ENGINE,
            LOADED,
        ],
        [],
    ),
    "DeepStream rebuilds": (
        [
            "ERROR: [TRT]: 1: Version tag does not match",
            "ERROR: [TRT]: 4: Engine deserialization failed.",
            LOADED,
        ],
        [],
    ),
    "its rebuild fails": (
        [NO_ENGINE, NO_KERNEL, "ERROR: failed to build trt engine."],
        ["no-implementation"],
    ),
    "it has nothing to build from": (
        [NO_ENGINE, "ERROR: failed to build network since there is no model file matched."],
        ["engine-not-found"],
    ),
    "a fixed batch": (
        [
            "WARN nvinfer: Backend has maxBatchSize 1 whereas 4 has been requested",
            "ERROR nvinfer: Error in NvDsInferContextImpl::buildModel(): backend context :/b.engine failed to match config params",
        ],
        ["batch-mismatch"],
    ),
    "TensorFlow needed it": (
        [
            NO_TF_LIBRARY,
            "2020-05-14 02:53:05.08: F tensorflow/nvinfer_stub.cc:49] getInferLibVersion symbol not found.",
        ],
        ["missing-library"],
    ),
    "TensorFlow did not": ([NO_TF_LIBRARY, "ValueError: too many bees"], ["unknown-error"]),
    "consequences alone": (
        ["[E] Engine deserialization failed", "Segmentation fault (core dumped)"],
        ["unknown-error"],
    ),
    "a bare failure": (trtexec("--onnx=a.onnx"), ["unknown-error"]),
    "two messages in a line": (
        [
            "generated on an incompatible device, expecting compute 8.6 got compute 7.5, please rebuild.4: Error Code 4: Internal Error (Engine deserialization failed.)"
        ],
        ["device-mismatch"],
    ),
    "one message in two": (
        [
            "[TRT] [E] 6: The engine plan file is generated on an",
            "  incompatible device, expecting compute 8.6 got compute 7.5",
        ],
        ["device-mismatch"],
    ),
    "another case": (["MAGIC TAG DOES NOT MATCH"], ["corrupt-engine"]),
    "a failure, then its cure": (
        trtexec("--loadEngine=a", NO_PLUGIN) + trtexec("--loadEngine=a --plugins=b.so", outcome="PASSED"),
        [],
    ),
    "another model passed": (
        trtexec("--loadEngine=a", NO_PLUGIN) + trtexec("--loadEngine=b", outcome="PASSED"),
        ["missing-plugin"],
    ),
    "just words": (
        [
            "mean error: 0.01",
            "0 errors, 0 failed",
            "[I] errorOnTimingCacheMiss: Disabled",
            "[V] [TRT] Parsing node: ERROR_head [Conv]",
        ],
        [],
    ),
}


@pytest.mark.parametrize(("lines", "errors"), CHAINS.values(), ids=CHAINS)
def test_chain(diagnose, lines, errors):
    assert diagnose(*lines).errors == errors


def test_warnings_follow_the_cause_though_printed_first(diagnose):
    found = diagnose(
        "[W] Using an engine plan file across different models of devices",
        NO_PLUGIN,
        "[E] Got invalid engine!",
    )
    assert found.ids == ["missing-plugin", "device-mismatch"]
    assert "from line 3 on only follow" in found["missing-plugin"]["message"]


def test_a_repeated_line_is_counted(diagnose):
    found = diagnose(*[NO_MEMORY] * 1200)["out-of-memory"]
    assert "1,200" in found["message"]
    assert len(found["evidence"]) == 1


@pytest.mark.parametrize(
    "lines",
    [
        ["Number of TensorRT candidate segments: 0", "Number of TensorRT candidate segments: 2"],
        ["Falling back to ['TensorrtExecutionProvider', 'CPUExecutionProvider'] and retrying."],
        ["The graph consists of 89 Total Operators, of which 81 operators are supported, 91.01% coverage"],
        [
            "Building a new TensorRT engine for TRTEngineOp_0",
            "Building a new TensorRT engine for TRTEngineOp_1",
        ],
    ],
)
def test_a_healthy_framework(diagnose, lines):
    assert diagnose(*lines).ids == []


CORRECTIONS = [
    ("8502", "--loadEngine=a.plan", NO_PLUGIN, "trtexec --loadEngine=a.plan --plugins=/path/to/libplugin.so"),
    (
        "100300",
        "--loadEngine=a.plan",
        NO_PLUGIN,
        "trtexec --loadEngine=a.plan --staticPlugins=/path/to/libplugin.so",
    ),
    (
        "100300",
        "--onnx=a --workspace=512 --explicitBatch --buildOnly",
        "[E] Unknown option: --workspace 512",
        "trtexec --onnx=a --memPoolSize=workspace:512 --skipInference",
    ),
    (
        "8201",
        "--onnx=a --memPoolSize=workspace:512",
        "[E] Unknown option: --memPoolSize workspace:512",
        "trtexec --onnx=a --workspace=512",
    ),
    ("110000", "--onnx=a --fp16", "[E] Unknown option: --fp16", "trtexec --onnx=a"),
    (
        "8601",
        "--onnx=a --save-engine=b",
        "[E] Unknown option: --save-engine b",
        "trtexec --onnx=a --saveEngine=b",
    ),
    (
        "8003",
        "--onnx=a --workspace=4096",
        "[E] Try increasing the workspace size",
        "trtexec --onnx=a --workspace=8192",
    ),
    (
        "8601",
        "--onnx=a --memPoolSize=workspace:512",
        "[E] due to insufficient workspace",
        "trtexec --onnx=a --memPoolSize=workspace:2048",
    ),
    ("8601", "--onnx=a", "[E] due to insufficient workspace", None),  # any limit would lower the default
    ("8601", "--onnx=a --shapes=x:1x3", "[E] Static model does not take explicit shapes", "trtexec --onnx=a"),
    (
        "8601",
        "--onnx=a --useDLACore=2 --allowGPUFallback",
        "[E] Cannot create DLA engine, 2 not available",
        "trtexec --onnx=a",
    ),
    (
        "8601",
        "--loadEngine=a.plan",
        "[E] Version tag does not match",
        "trtexec --onnx=/path/to/model.onnx --saveEngine=a.plan",
    ),
    ("8601", "--loadEngine=a.plan", "[E] Magic tag does not match", "layerscope doctor a.plan"),
    (
        "8601",
        "--onnx=a.onnx",
        "[E] [8] No importer registered for op: Det",
        "layerscope doctor a.onnx --tensorrt 8.6",
    ),
]


@pytest.mark.parametrize(("version", "flags", "line", "wanted"), CORRECTIONS)
def test_corrected_command(diagnose, version, flags, line, wanted):
    assert diagnose(*trtexec(flags, line, version=version)).findings[0]["command"] == wanted


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        (
            "me@box:~$ trtexec --loadEngine='my bees.plan' 2>&1 | tee log",
            ["trtexec", "--loadEngine=my bees.plan", "--plugins=/path/to/libplugin.so"],
        ),
        (
            "[I] RUNNING | Command: polygraphy run a.plan --trt",
            ["polygraphy", "run", "a.plan", "--trt", "--plugins", "/path/to/libplugin.so"],
        ),
        ("$ python3 count.py --fast", ["LD_PRELOAD=/path/to/libplugin.so", "python3", "count.py", "--fast"]),
        (
            "&&&& RUNNING TensorRT.trtexec # trtexec --loadEngine=a;$(b) c'.plan",
            ["trtexec", "--loadEngine=a;$(b) c'.plan", "--plugins=/path/to/libplugin.so"],
        ),
    ],
)
def test_commands_keep_their_words(diagnose, typed, wanted):
    assert shlex.split(diagnose(typed, NO_PLUGIN)["missing-plugin"]["command"]) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "tlt-model-key=s3cr3t",
        "tlt-model-key: 's3cr3t x'",
        '"tltModelKey": "s3cr3t"',
        "tlt-model-key = s3cr3t",
        "HF_TOKEN=s3cr3t",
        "--password s3cr3t",
        "tao-converter -k s3cr3t",
        "rtsp://admin:s3cr3t@camera/1",
        "Authorization: Bearer s3cr3t",
        "hf_s3cr3ts3cr3ts3cr3ts3cr3t",
    ],
)
def test_secrets_are_never_printed(cli, text):
    log = "\n".join(trtexec(f"--loadEngine=a --shapes=key:1x64 {text}", f"{NO_PLUGIN} with {text}"))
    for flags in ([], ["--json"]):
        printed = cli("doctor", "-", *flags, stdin=log, check=1).stdout
        assert "s3cr3t" not in printed
        assert "REDACTED" in printed
        assert "key:1x64" in printed


def test_names_that_only_look_like_secrets_are_kept(cli):
    flags = "--onnx=hf_bert_base_uncased.onnx --shapes=token:8,mask:8x128"
    log = "\n".join(trtexec(flags, f"{NO_PLUGIN} with {flags}"))
    assert flags in cli("doctor", "-", "--json", stdin=log, check=1).stdout


def test_a_terminal_obeys_nothing_in_a_log(cli):
    printed = cli("doctor", "-", stdin="[E] Cannot find plugin: a\x1bcb\x07, version: 1", check=1).stdout
    assert "\x1b" not in printed
    assert "\x07" not in printed


@pytest.mark.parametrize("form", ["plain", "crlf", "gzip", "utf-16"])
def test_a_large_log_gives_what_a_small_one_does(doctor, tmp_path, form):
    """Large logs take another path: only the lines that hold a fragment are read."""
    rows = random.Random(form).sample(ERRORS, 40) + MILD
    lines = []
    for index, (_, message, _) in enumerate(rows):
        lines += [FILLER + " " * (index % 4)] * 300 + [f"[E] {message}" if index < 40 else f"[W] {message}"]
    large = "\n".join(lines)
    forms = {
        "plain": large.encode(),
        "crlf": large.replace("\n", "\r\n").encode(),
        "gzip": gzip.compress(large.encode()),
        "utf-16": large.encode("utf-16"),
    }
    (tmp_path / "large").write_bytes(forms[form])
    small = "\n".join("" if line.startswith(FILLER) else line for line in lines)
    assert doctor(tmp_path / "large").findings == doctor("-", stdin=small).findings


def test_a_message_inside_an_endless_line(diagnose):
    block = 256 * 1024
    for start in (block - 10, 3 * block):
        found = diagnose("x" * start + " Magic tag does not match " + "y" * block)
        assert found.errors == ["corrupt-engine"]
        assert len(found["corrupt-engine"]["evidence"][0]) < 700


def test_a_failure_among_many_runs(diagnose):
    passes = trtexec("--onnx=good", TIGHT_WORKSPACE, outcome="PASSED") * 200
    found = diagnose(*passes, *trtexec("--loadEngine=bad", NO_PLUGIN), *passes)
    assert "--loadEngine=bad" in found["missing-plugin"]["command"]
    assert "400" in found["workspace-too-small"]["message"]


def test_the_times_of_a_huge_log_are_judged(doctor, tmp_path):
    table = [
        "[I] === Profile (100 iterations ) ===",
        "[I]   Layer   Time (ms)   Avg. Time (ms)   Time %",
        "[I] Reformatting CopyNode for Input Tensor 0 to comb   60.00   0.6000   60.0",
        "[I]   comb   40.00   0.4000   40.0",
        "[I]   Total   100.00   1.0000   100.0",
    ]
    for fillers in (0, 320_000):
        (tmp_path / "log").write_text(
            "\n".join(trtexec("--onnx=a", TIGHT_WORKSPACE, *[FILLER] * fillers, *table, outcome="PASSED"))
        )
        found = doctor(tmp_path / "log")
        assert {"reformat-overhead", "workspace-too-small"} <= set(found.warnings)


def test_show_answers_as_doctor_does(cli, diagnose):
    shown = json.loads(cli("show", "-", "--json", stdin=NO_PLUGIN, check=1).stdout)
    assert shown["findings"] == diagnose(NO_PLUGIN).findings


@pytest.mark.parametrize("text", ["buy milk", "Inference time: 12 ms", "All tests passed"])
def test_other_text_is_never_called_healthy(cli, text):
    said = cli("doctor", "-", stdin=text, check=2).stdout
    assert "nothing in it is known" in " ".join(said.split())
    assert "No error found" not in said


def test_a_harmless_line_of_tensorrts_is_known(diagnose):
    assert not diagnose("[E] 1: Error Code 1: Cuda Runtime (driver shutting down)").is_unknown


def test_missing_plugin_in_the_corpus(doctor, corpus):
    alone = doctor(corpus / "forum/missing-plugin.log")
    other_gpu = doctor(corpus / "forum/missing-plugin-and-other-gpu.log")
    assert (alone.ids, other_gpu.ids) == (["missing-plugin"], ["missing-plugin", "device-mismatch"])
    assert other_gpu.warnings == ["device-mismatch"]
    for found in (alone, other_gpu):
        assert "--loadEngine=model_b1_gpu0_fp32.engine --plugins=" in found["missing-plugin"]["command"]


def test_no_error_in_a_successful_log_of_the_corpus(doctor, corpus):
    logs = [
        path
        for pattern in ("*.log*", "*.txt")
        for path in corpus.rglob(pattern)
        if "missing-plugin" not in path.name
    ]
    assert len(logs) >= 16
    assert {path.name: errors for path in logs if (errors := doctor(path).errors)} == {}


def test_a_real_engine_refused_on_hopper(doctor, shared):
    found = doctor(shared / "recorded/tensorrt-rtx-on-hopper.log")
    assert found.ids == found.errors == ["unsupported-gpu"]
    assert "capability 9.0" in found["unsupported-gpu"]["message"]


@pytest.mark.parametrize("order", [1, -1])
def test_output_and_error_output_as_two_files(doctor, write, order):
    banner = "&&&& {} TensorRT.trtexec [TensorRT v8601] # trtexec --loadEngine=a.engine\n"
    output = write(banner.format("RUNNING") + "[I] Loading\n" + banner.format("FAILED"), "out.log")
    errors = write("[E] IPluginCreator not found in Plugin Registry\n[E] Engine set up failed\n", "err.log")
    found = doctor(*[output, errors][::order])
    assert found.ids == ["missing-plugin"]
    assert found["missing-plugin"]["command"].startswith("trtexec --loadEngine=a.engine --staticPlugins=")


@pytest.mark.parametrize(("percent", "found"), [("1.83", []), ("4.2", ["unstable-timing"])])
def test_small_variation_is_no_finding(diagnose, percent, found):
    line = f"[W] * GPU compute time is unstable, with coefficient of variance = {percent}%."
    assert diagnose(line).ids == found


def test_advice_never_repeats_a_flag_of_the_command(diagnose):
    found = diagnose(
        "&&&& RUNNING TensorRT.trtexec [TensorRT v8601] # trtexec --onnx=a --useCudaGraph --useSpinWait --best",
        "[W] * Throughput may be bound by Enqueue Time rather than GPU Compute",
        "[W] * GPU compute time is unstable, with coefficient of variance = 9%.",
        "[W] [TRT] Missing scale and zero-point for tensor a",
    )
    assert len(found.findings) == 3
    assert not [finding for finding in found.findings if "--" in finding["fix"] or finding["command"]]


@pytest.mark.parametrize(("capability", "upgrades"), [("5.3", False), ("8.6", True)])
def test_no_upgrade_is_advised_past_a_devices_last_release(diagnose, capability, upgrades):
    found = diagnose(
        "&&&& RUNNING TensorRT.trtexec [TensorRT v8201] # trtexec --onnx=a",
        "[I] === Device Information ===",
        f"[I] Compute Capability: {capability}",
        "[E] [TRT] Could not find any implementation for node a.",
    )
    assert ("upgrade" in found["no-implementation"]["fix"]) == upgrades


def test_a_timing_cache_that_is_partly_empty_is_no_cause(diagnose):
    found = diagnose(
        "[TRT] [E] 1: [myelinCache.h::deserializeFromBuffer::52] Error Code 1: Myelin (Myelin error from unknown graph)",
        "[TRT] [E] 4: The timing cache will not be used!",
        "[TRT] [E] 4: [memoryComputation.cpp::computeEngineAuxMemorySizes::203] Error Code 4: Internal Error (Profile"
        " kOPT values are not self-consistent. Assertion profile != nullptr failed. need profile)",
    )
    assert found.ids == ["data-dependent-shape"]


PLACED = "[V:onnxruntime:, session_state.cc:1155 VerifyEachNodeIsAssignedToAnEp] Node(s) placed on [{}ExecutionProvider]. Number of nodes: {}"


def test_nodes_that_onnx_runtime_leaves_on_the_cpu(diagnose):
    some = diagnose(PLACED.format("Tensorrt", 2), PLACED.format("CPU", 3))
    assert some.ids == ["low-tensorrt-coverage"]
    assert "3 nodes on the CPU" in some.findings[0]["message"]
    assert diagnose(PLACED.format("CPU", 30)).ids == ["tensorrt-not-used"]
    assert diagnose(PLACED.format("Tensorrt", 1)).ids == []


def test_a_skipped_tactics_error_is_quoted(diagnose):
    skipped = "[W] Skipping tactic 0 due to Myelin error: autotuning: CUDA error 3 allocating 0-byte buffer:"
    assert any(
        "Myelin error" in line for line in diagnose(skipped, NO_KERNEL)["no-implementation"]["evidence"]
    )


def test_a_corrected_command_keeps_its_variables_and_runs_nothing_else(diagnose):
    typed = """$ trtexec --loadEngine=$HOME/a.plan --a="${X}/b c" --b='$HOME' --c=$(id)"""
    command = diagnose(typed, NO_PLUGIN)["missing-plugin"]["command"]
    words = subprocess.check_output(
        ["sh", "-c", f"printf '%s\\n' {command}"], env={"HOME": "/h h", "X": "x"}, text=True
    )
    assert words.split("\n")[1:5] == ["--loadEngine=/h h/a.plan", "--a=x/b c", "--b=$HOME", "--c=$(id)"]


def test_a_log_that_cannot_be_read_is_not_called_clean(cli, write, tmp_path):
    whole = gzip.compress("".join(f"[I] [TRT] step {n}\n" for n in range(9000)).encode())
    assert "No error found" not in cli("doctor", write(whole[:-500], "cut.log.gz"), check=2).stdout
    write(bytes(range(256)), "cut.log.gz")
    write("[W] [TRT] Using default stream in enqueueV3() may lead to performance issues\n", "run.log")
    assert "No error found" not in cli("doctor", tmp_path, check=2).stdout
