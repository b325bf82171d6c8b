"""Each finding on a run that has its fault, and on a look-alike that lacks one piece of the evidence."""

import json
import re

import pytest
from engine_making import Engine, findings_of
from onnx_making import save_model
from trace_making import ENQUEUE, TO_DEVICE, Program, network, write_kineto, write_nsys
from trtexec_files import layer_info, log, summary, table, write_profile

CONVS = [(f"Conv_{i} + Relu_{i + 100}", 0.1) for i in range(10)]
PLAIN_FP16 = "maxwell_fp16x2_hcudnn_fp16x2_128x64_relu_small_nn_v1"
NET = network("a")


def amid(*rows):
    return [*CONVS[:5], *rows, *CONVS[5:]]


def residuals(conv):
    return [row for i in range(8) for row in [(conv.format(i, i + 20), 0.1), (f"PWN(Add_{i + 40})", 0.05)]]


def after_each(name, pointwise):
    return [row for i in range(8) for row in [(f"{name}_{i}", 0.1), (f"PWN({pointwise}_{i + 20})", 0.02)]]


def projections(block):
    rows = [(f"/{block}/{role}_proj/MatMul", 0.02) for role in "qkv"]
    return [*rows, ("_gemm_mha_v2_myl0_4", 0.03), (f"/{block}/out_proj/MatMul", 0.02)]


def patches(window):
    engine = Engine(shape=(8, 3, 224, 224)).conv(0.3, maps=768, window=window)
    engine.layers[0]["Stride"] = [16, 16]
    engine.last["Dimensions"][2:] = [14, 14]
    return engine.convs(6, 0.1)


def island(quantize_ms):
    engine = Engine().convs(4).quantize(quantize_ms)
    return engine.conv(0.02, name="w + QuantizeLinear_50 + Conv_51", to="fp16").convs(4)


def norm(middle):
    nodes = ["m = ReduceMean(x)", "d = Sub(x, m)", "s = Mul(d, d)", "v = ReduceMean(s)"]
    nodes += ["g = Add(v, epsilon)", f"r = {middle}(g)", "y = Div(d, r)"]
    body = " ".join(f"[n{at}] {node}" for at, node in enumerate(nodes))
    body = body.replace("ReduceMean", "ReduceMean<axes=[-1]>")
    return lambda folder: [
        save_model(
            folder, f"(float[8,197,768] x) => (float[8,197,768] y) {{ {body} }}", {"epsilon": [1]}, 13
        ),
        write_profile(folder, [(f"n{at}", 0.1) for at in range(len(nodes))]),
    ]


def trtexec(*more, flags="", rows=CONVS, **latency):
    lines = [*summary(**{"gpu": 1, **latency}), *more, *table("8.6", rows)]
    return log(*lines, flags=f"--dumpProfile --separateProfileRun {flags}")


def perf_analyzer(queue_us):
    titles = "Concurrency,Inferences/Second,Client Send,Server Queue,Server Compute Input,"
    titles += "Server Compute Infer,Server Compute Output,p50 latency"
    return f"{titles}\n4,318,50,{queue_us},70,3000,20,12400\n"


def variation(percent):
    return trtexec(f"* GPU compute time is unstable, with coefficient of variance = {percent}%.")


def loop(step, launch_us=4, write=write_nsys):
    def files(folder):
        program = Program()
        host = program.thread(launch_us=launch_us)
        for turn in range(12):
            step(host, turn)
        return [write(program, folder / "trace")]

    return files


def copying(**how):
    return loop(lambda host, _: (host.copy(TO_DEVICE, 150, **how), host.infer(NET)))


def pausing(us):
    def step(host, _):
        with host.range(ENQUEUE, "TensorRT"):
            for at, (layer, [kernel]) in enumerate(NET):
                host.pause(us if at == 5 else 0)
                with host.range(layer, "TensorRT"):
                    host.launch(*kernel)
        host.wait()

    return loop(step)


def staged(*stages, wait=True):
    """The engine takes 0.68 ms, and each stage is a name and its microseconds."""

    def step(host, _):
        host.infer(NET, wait=wait)
        for name, us in stages:
            with host.range(name):
                host.pause(us)

    return loop(step)


def muxing(ms):
    line = "Comp name = {} in_system_timestamp = {} out_system_timestamp = {} component latency= 0\n"
    return line.format("nvstreammux-mux", 1000, 1000 + ms) + line.format("primary_gie", 1000 + ms, 1020 + ms)


def building(at):
    return loop(lambda host, turn: (turn == at and host.build(NET), host.infer(NET)))


def graph_launches(with_nodes):
    graph = [(name, us, at + 1) for at, (_, [(name, us)]) in enumerate(NET)]
    return loop(lambda host, _: (host.launch_graph(graph, with_nodes), host.wait()))


def pytorch(engine_us, other_us):
    def step(host, turn):
        with host.range(f"ProfilerStep#{turn}"):
            for operator, us in (("tensorrt::execute_engine", engine_us), ("aten::conv2d", other_us)):
                with host.range(operator if us else "aten::view"):
                    for kernel in range(4 if us else 0):
                        host.launch(f"{operator[:4]}_kernel_{kernel}", us)
            host.wait()

    return loop(step, write=write_kineto)


def tensorflow(cpu_us):
    def process(pid, name):
        return {"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}}

    def operator(pid, op, start, us):
        place = {"pid": pid, "tid": 0, "ts": start, "dur": us}
        return {"ph": "X", "cat": "Op", "name": op, **place, "args": {"name": op.lower(), "op": op}}

    events = [
        process(1, "/device:GPU:0/stream:all Compute"),
        process(3, "/job:localhost/replica:0/task:0/device:CPU:0 Compute"),
        operator(1, "Conv2D", 1000, 900),
        operator(3, "ResizeBicubic", 1900, cpu_us),
        operator(1, "MatMul", 1900 + cpu_us, 900),
    ]
    return json.dumps({"traceEvents": events}, indent=1)


def dla(reformat_ms):
    return [("{conv1,relu1}", 8 - reformat_ms), ("{conv1,relu1} output reformatter 0", reformat_ms)]


DLA_PIECES = [("{conv1,relu1}", 2), ("{conv1,relu1} output reformatter 0", 0.1), ("resize", 0.2)]
INNER_REFORMAT = ("Reformatting CopyNode for Input Tensor 0 to Conv_5 + Relu_105", 0.3)
TINY = [(f"Conv_{i}", 0.1) for i in range(3)]


def sweep(rates, p99_limit_ms=None):
    """What `run --streams` saves, with a p99 of 2 ms for each stream."""
    points = [
        {"streams": 2**at, "throughput": rate, "p99_ms": 2 * 2**at, "launch_share": 0.1}
        for at, rate in enumerate(rates)
    ]
    return json.dumps(
        {"format": "layerscope-load", "version": 1, "p99_limit_ms": p99_limit_ms, "points": points}
    )


PAIRS = {
    "dla-crossings": ([*DLA_PIECES, ("resize to nvm", 0.3), ("{conv2,relu2}", 2)], DLA_PIECES),
    "unfused-qdq": (amid(("QuantizeLinear_50", 0.2)), [("QuantizeLinear_50", 0.2), *amid(("Conv_51", 0.3))]),
    "costly-qdq": (island(0.03), island(0.01)),
    "unfused-residual-add": (residuals("w{0}.weight + QuantizeLinear_{1} + Conv_{0}"), residuals("Conv_{0}")),
    "int8-float-output": (
        Engine("int8").convs(6).conv(0.05, to="fp32").quantize(0.004).convs(6),
        Engine("int8").convs(6).conv(0.05, to="fp32"),
    ),
    "unfused-attention": (
        amid(("MatMul_50", 0.1), ("Softmax_51", 0.2), ("MatMul_52", 0.1)),
        amid(("MatMul_50", 0.1), ("Softmax_51", 0.2), ("DeformableAttention_TRT_52", 0.1)),
    ),
    "layer-norm-in-pieces": (norm("Sqrt"), norm("Exp")),
    "reformat-overhead": (amid(INNER_REFORMAT), amid(("/reformat_head/Conv", 0.3))),
    "input-conversion": (
        Engine("fp32").reformat(0.04, "fp16").convs(12),
        Engine("fp32").conv(0.04, to="fp16").convs(12),
    ),
    "converting-reformat": (
        Engine().convs(6).reformat(0.02, "int8").convs(6),
        Engine().convs(6).reformat(0.02).convs(6),
    ),
    "shape-work": (amid(("Reshape_50 + Transpose_51", 0.2)), amid(("Reshape_50 + Conv_51", 0.2))),
    "precision-fallback": (
        Engine().convs(8).reformat(0.001, "fp32").conv(0.1),
        Engine("fp32").convs(8).conv(0.1),
    ),
    "unaligned-channels": (
        Engine().convs(2).conv(maps=12).conv(maps=64).convs(2),
        Engine(shape=(8, 3, 224, 224)).conv(0.3, maps=64).convs(2, 0.3).conv(0.3, maps=12),
    ),
    "patch-convolution": (patches(16), patches(3)),
    "tensor-core-miss": (
        Engine().convs(6, 0.4).conv(0.6, kernel=PLAIN_FP16),
        Engine().convs(6, 0.4).conv(0.6, kernel=PLAIN_FP16, groups=64),
    ),
    "fp32-engine": (Engine("fp32").convs(10, 0.4), Engine("fp32").reformat(0.01, "fp16").convs(10, 0.4)),
    "weight-bound": (
        Engine(shape=(1, 8192, 1, 1)).conv(0.09, window=1),
        Engine(shape=(1, 8192, 64, 64)).conv(3, window=1),
    ),
    "unfused-qkv": (projections("self_attn"), projections("encoder_attn")),
    "unfused-activation": (after_each("Conv", "LeakyRelu"), after_each("Resize", "LeakyRelu")),
    "tiny-layers": (
        [*TINY, *((f"NonZero_{i + 9}", 0.004) for i in range(80))],
        [*TINY, *((f"NonZero_{i + 9}", 0.0) for i in range(80))],
    ),
    "generated-kernels": (
        [*CONVS, *((f"__myl_AddMulTanh_myl0_{i}", 0.1) for i in range(9))],
        [*CONVS, *((f"__myl_FcAdd_myl0_{i}", 0.1) for i in range(9))],
    ),
    "hotspot": (
        Engine().convs(10, 0.01).conv(0.5, maps=1024),
        Engine().convs(10, 0.01).conv(0.1, maps=1024),
    ),
    "several-engines": (
        loop(lambda host, _: (host.infer(NET), host.infer(network("b")))),
        loop(lambda host, _: (host.infer(NET), host.infer(NET))),
    ),
    "enqueue-bound": (trtexec(enqueue=0.99), trtexec(gpu=760, enqueue=759)),
    "enqueue-waits": (trtexec(gpu=760, enqueue=759), trtexec(gpu=760, enqueue=1)),
    "queue-bound": (perf_analyzer(9000), perf_analyzer(900)),
    "load-limit": (sweep([900, 910]), sweep([900])),
    "over-latency-limit": (sweep([900, 1500], 1.9), sweep([900, 1500], 2.1)),
    "transfer-bound": (trtexec(h2d=1.1), trtexec(h2d=0.6, d2h=0.6)),
    "pageable-copy": (copying(pageable=True), copying(blocking=True)),
    "synchronous-copy": (copying(blocking=True), copying()),
    "idle-gaps": (pausing(3000), pausing(30)),
    "slowest-stage": (staged(("draw", 3000)), staged()),
    "cpu-preprocessing": (staged(("draw", 3000), ("letterbox", 900)), staged(("draw", 3000), ("log", 900))),
    "cpu-postprocessing": (staged(("draw", 3000), ("nms", 900)), staged(("draw", 3000), ("nms", 90))),
    "wait-every-frame": (staged(("draw", 3000)), staged(("draw", 3000), wait=False)),
    "stages-could-overlap": (staged(("draw", 3000), ("nms", 2000)), staged(("draw", 3000), ("sleep", 2000))),
    "muxer-wait": (muxing(33), muxing(1)),
    "build-in-timed-region": (building(6), building(0)),
    "tensorrt-not-used": (pytorch(0, 100), pytorch(100, 100)),
    "low-tensorrt-coverage": (pytorch(20, 200), pytorch(200, 20)),
    "cpu-operators": (tensorflow(5000), tensorflow(20)),
    "unstable-timing": (variation(12.5), variation(1.4)),
    "profiler-overhead": (trtexec(gpu=0.6), trtexec(gpu=1.6)),
    "iterations-exceed-request": (trtexec(flags="--iterations=50"), trtexec(flags="--iterations=199")),
    "dla-wait": (dla(7.9), dla(0.1)),
    "opaque-foreign-node": (amid(("{ForeignNode[a...b]}", 1)), amid(("PWN(Sigmoid_50, Mul_51)", 1))),
    "names-only-graph": (json.dumps({"Layers": [name for name, _ in CONVS]}), layer_info(CONVS)),
    "graph-without-nodes": (graph_launches(False), graph_launches(True)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_fault_is_found_and_its_look_alike_is_not(show, tmp_path, name):
    def ids(run, folder):
        folder.mkdir()
        if isinstance(run, str):
            return findings_of(show("-", stdin=run))
        if isinstance(run, list):
            return findings_of(show(write_profile(folder, run)))
        result = show(*run.write(folder), "--gpu", "A100") if isinstance(run, Engine) else show(*run(folder))
        assert result["total_ms"] > 0
        return findings_of(result)

    fault, look_alike = PAIRS[name]
    assert name in ids(fault, tmp_path / "fault")
    assert name not in ids(look_alike, tmp_path / "look-alike")


def test_every_finding_has_a_look_alike(root):
    first_cells = re.findall(r"^\| (`.*?`) \|", (root / "docs/findings.md").read_text(), re.M)
    assert set(re.findall(r"[a-z0-9-]+", " ".join(first_cells))) == set(PAIRS)
