"""Sweeps of `run`. The load loop is the real one; the GPU is a mock whose times are known exactly."""

import json

import pytest
from layerscope.driver.load import per_second

FREE_BATCH = {
    "tensors": [{"name": "x", "input": True, "shape": [-1, 4]}, {"name": "y", "shape": [-1, 10]}],
    "profiles": [{"x": [[1, 4], [1, 4], [8, 4]]}],
    "grows": [["pool", "x", 0.025]],
}
MODULES = [["/layers.0/attn/MatMul", 1.0], ["/layers.0/mlp/MatMul", 0.5]]


def decoder(least_past=0):
    sizes = {"input_ids": [1, -1], "attention_mask": [1, -1], "past_key_values.0.key": [1, 2, -1, 4]}
    tensors = [{"name": name, "input": True, "shape": shape} for name, shape in sizes.items()]
    ranges = {
        "input_ids": [[1, 1], [1, 1], [1, 64]],
        "attention_mask": [[1, 1], [1, 1], [1, 200]],
        "past_key_values.0.key": [[1, 2, least_past, 4], [1, 2, 8, 4], [1, 2, 100, 4]],
    }
    return {
        "tensors": [*tensors, {"name": "logits", "shape": [1, 1, 10]}],
        "profiles": [ranges],
        "layers": MODULES,
        "grows": [[MODULES[0][0], "attention_mask", 0.01], [MODULES[1][0], "input_ids", 0.02]],
    }


@pytest.fixture
def swept(machine, show, check_schema):
    def run(*flags, room=2, env=None, **options):
        machine.run(*flags, env={"CUDA_DOUBLE_ROOM": room, **(env or {})}, **options)
        profile = show(machine.out)
        check_schema(profile)
        return profile["load"]

    return run


def column(load, key):
    return [point[key] for point in load["points"]]


@pytest.mark.parametrize("launch", [[], ["--cuda-graph"]])
def test_streams_add_throughput_until_the_gpu_is_full(swept, machine, cli, launch):
    load = swept("--streams", "4,1,2", "--p99", 3, *launch)
    assert column(load, "streams") == [1, 2, 4]
    assert column(load, "throughput") == pytest.approx([1000 / 1.5, 2000 / 1.5, 2000 / 1.5])
    assert column(load, "p99_ms") == column(load, "p50_ms") == [1.875, 1.875, 3.375]
    assert column(load, "within_limit") == [True, True, False]
    assert (load["best"], load["bottleneck"], load["still_growing"]) == (1, "gpu", False)
    assert column(load, "memory_bytes") == [32 + count * (3000000 + 768 + 40) for count in (1, 2, 4)]
    text = cli("show", machine.out).stdout
    assert "1,333 inferences a second at 2 streams" in text
    assert "instance_group [{ count: 2, kind: KIND_GPU }]" in text
    assert ("graphs: true" in text) == bool(launch)
    assert "Throughput stops rising at 2 streams, because the GPU is full." in text


def test_copies_that_fill_the_bus_are_named(swept):
    assert swept("--streams", "1,2", layers=[["conv", 0.125]])["bottleneck"] == "copies"


@pytest.mark.parametrize("length", [["--iterations", 3], ["--iterations", 60], []])
def test_streams_that_take_turns_on_the_bus_are_no_faster_than_one(swept, length):
    flags = ["--streams", "1,4", "--cuda-graph", "--warm-up", 20, *length]
    load = swept(*flags, room=4, env={"CUDA_DOUBLE_ONE_BUS": 1}, layers=[["conv", 0.125]])
    assert column(load, "throughput") == pytest.approx([1000 / 0.25] * 2)
    assert (load["best"], load["bottleneck"], load["still_growing"]) == (0, "copies", False)


@pytest.mark.parametrize("streams", [1, 2, 5, 16])
@pytest.mark.parametrize("each", [3, 4, 25])
def test_the_rate_is_the_same_however_the_streams_share_the_gpu(streams, each):
    """In each, the GPU ends an inference every 2 ms on average."""

    def rate(end_of):
        return per_second([[2.0 * end_of(stream, at) for at in range(each)] for stream in range(streams)])

    assert rate(lambda stream, at: at * streams + stream / 1000) == pytest.approx(500)  # side by side
    for turn in (1, 2, 5, each):
        in_turns = rate(lambda stream, at, turn=turn: (at // turn * streams + stream) * turn + at % turn)
        assert in_turns == pytest.approx(500), turn


def test_a_point_that_does_not_fit_is_a_row(swept):
    load = swept("--streams", "1,2,4,8", room=8, env={"CUDA_DOUBLE_BLOCKS": 12})
    assert column(load, "lacks_memory") == [False, False, True, True]
    assert column(load, "throughput")[2:] == [None, None]
    assert (load["best"], load["bottleneck"]) == (1, "memory")


def test_batches_count_items_and_the_folder_is_the_best_points(swept, machine, show, cli):
    load = swept("--streams", "1,2", "--batches", "1,4,8,16", "--p99", 2.5, room=1, **FREE_BATCH)
    best = load["points"][load["best"]]
    assert (best["streams"], best["batch"], best["items_per_second"]) == (1, 4, pytest.approx(4000 / 1.9))
    assert "built for 'x' from 1x4 to 8x4" in load["points"][-1]["note"]
    assert show(machine.out)["latency"]["gpu_ms"] == pytest.approx(1.9)
    assert [(part["from_ms"], part["to_ms"]) for part in load["growth"][0]["parts"]] == [(0.6, 1.3)]
    triton, deepstream = (one["text"] for one in load["settings"])
    assert "max_batch_size: 4\ndynamic_batching {}" in triton
    assert deepstream == "[streammux]\nbatch-size=4\n[primary-gie]\nbatch-size=4\n"
    assert show(machine.out, "--p99", 1)["findings"][0]["id"] == "over-latency-limit"
    assert len(cli("show", machine.out).stdout.splitlines()) <= 29


def test_a_point_whose_layers_cannot_be_timed_is_not_the_best(swept, machine, show):
    load = swept("--batches", "1,8", **FREE_BATCH, **{"crash when profiled at": [8, 4]})
    assert (load["best"], show(machine.out)["latency"]["gpu_ms"]) == (0, pytest.approx(1.6))
    assert "crashed" in load["points"][1]["note"]


def test_a_fixed_batch_is_not_counted_as_another(machine, make_onnx):
    assert "cannot take a batch of 4" in machine.run("--batches", 4, check=2).stderr
    assert "first dimension is free" in machine.run("--batches", 4, model=make_onnx(), check=2).stderr


def test_a_model_gets_an_engine_for_each_batch(trials, machine, make_onnx, show):
    trials("run", make_onnx(("batch", 3, 8, 8)), "--batches", "1,4")
    profile = show(machine.out)
    assert column(profile["load"], "batch") == [1, 4]
    (built,) = json.loads((machine.out / "run.json").read_text())["build"]["ranges"]
    assert (built["low"][0], built["high"][0]) == (
        1,
        profile["load"]["points"][profile["load"]["best"]]["batch"],
    )
    assert (machine.out / "model.engine").exists()


def test_a_model_gets_one_engine_for_every_shape(trials, machine, make_onnx, show):
    trials("run", make_onnx(("batch", 3, 8, 8)), "--sweep", "x:5x3x8x8,x:2x3x8x8")
    load = show(machine.out)["load"]
    assert (column(load, "shapes"), load["best"]) == ([{"x": "2x3x8x8"}, {"x": "5x3x8x8"}], None)
    (built,) = json.loads((machine.out / "run.json").read_text())["build"]["ranges"]
    assert (built["low"], built["high"]) == ([2, 3, 8, 8], [5, 3, 8, 8])


def test_a_mask_follows_its_tokens(swept):
    scenario = decoder()
    del scenario["tensors"][2]
    load = swept("--sweep", "input_ids:1x8", "input_ids:1x32", **scenario)
    assert column(load, "gpu_ms") == pytest.approx([1.5 + 0.03 * 8, 1.5 + 0.03 * 32])


@pytest.mark.parametrize("least_past", [0, 1])
def test_a_decoder_has_its_prefill_and_its_decoding_apart(swept, machine, cli, least_past):
    flags = ["--sweep", "input_ids:1x8", "--sweep", "input_ids:1x64"]
    load = swept(*flags, notes_every_shape=True, **decoder(least_past))
    assert list(zip(column(load, "phase"), column(load, "context"))) == [
        (phase, context) for phase in ("prefill", "decode") for context in (8, 64)
    ]
    assert column(load, "items_per_inference") == [8, 64, 1, 1]
    notes = map(json.loads, (machine.folder / "notes").read_text().splitlines())
    steps = {
        tuple(shape[-2 if len(shape) == 4 else -1] for shape in one["step"].values())
        for one in notes
        if "step" in one
    }
    assert {(64, 64 + least_past, least_past), (1, 65, 64), (1, 68, 67)} <= steps
    assert all(mask == tokens + past for tokens, mask, past in steps)
    prefill, decode = ([part["name"] for part in one["parts"]] for one in load["growth"])
    assert (prefill, decode) == (["layers.0.mlp", "layers.0.attn"], ["layers.0.attn"])
    assert "ms to the first token, then" in cli("show", machine.out).stdout


def test_before_tensorrt_10_each_stream_of_a_dynamic_engine_has_its_own(swept):
    memory = column(swept("--streams", "1,2", release="8.5", **FREE_BATCH), "memory_bytes")
    assert memory[1] == 2 * memory[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--streams", "0"], "no whole number"),
        (["--streams", "999"], "at most 256"),
        (["--streams", "2", "--counters"], "--counters does not go with"),
        (["--sweep", "x:1x3x8x9"], "Only a size shown as ?"),
        (["--sweep", "z:1"], "the model's inputs are: x"),
    ],
)
def test_a_sweep_that_cannot_be_is_refused(machine, flags, message):
    assert message in machine.run(*flags, check=2).stderr


def test_a_crash_under_load_is_diagnosed_and_keeps_the_earlier_result(machine, show):
    machine.run("--streams", 1)
    assert "crashed" in machine.run("--streams", 2, fault="crash", check=1).stderr
    assert column(show(machine.out)["load"], "streams") == [1]
    machine.run()
    assert show(machine.out)["load"] is None


TRITON = """\
name: "net"  # max_batch_size: 64
platform: 'tensorrt_plan'
max_batch_size : 4
input [ { name: "x" data_type: TYPE_FP32 dims: [ 4 ] } ]
instance_group [{ count: 2, kind: KIND_GPU gpus: [0, 1] }, {kind: KIND_CPU count: 9}, { gpus: 1 }]
optimization { cuda: { graphs: true } }
"""


@pytest.fixture
def triton(machine):
    def write(text):
        for version, content in (("2", b"stale"), ("10", machine.engine.read_bytes())):
            (machine.folder / "net" / version).mkdir(parents=True)
            (machine.folder / "net" / version / "model.plan").write_bytes(content)
        (machine.folder / "net" / "config.pbtxt").write_bytes(text.encode())
        return machine.folder / "net" / "config.pbtxt"

    return write


@pytest.mark.parametrize("text", [TRITON, "\ufeff" + TRITON.replace("\n", "\r\n")])
def test_tritons_config_is_the_set_up_to_measure(swept, triton, text):
    load = swept(model=triton(text), **FREE_BATCH)
    assert (column(load, "streams"), column(load, "batch")) == ([3], [4])
    assert "graphs: true" in load["settings"][0]["text"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (": 4\n", ": ${batch}\n", "line 3: this is a template"),
        ("true } }", "true }", "it ends inside a field"),
        ("'tensorrt_plan'", "'ensemble'", "its model is for 'ensemble'"),
        ("count: 2", "count: two", "'two' is not a whole number"),
    ],
)
def test_a_fault_in_tritons_config_is_placed(machine, triton, old, new, message):
    assert message in machine.run(model=triton(TRITON.replace(old, new)), check=2).stderr


def test_what_tritons_config_rules_out_is_said_of_it(machine, triton):
    assert (
        "a Triton config is measured under load"
        in machine.run("--energy", model=triton(TRITON), check=2).stderr
    )


def test_python_has_sweeps_and_budgets(machine, python, monkeypatch):
    import layerscope

    for name, value in machine.environment(**FREE_BATCH).items():
        monkeypatch.setenv(name, value)
    options = {"python": python, "iterations": 4, "warm_up": 0, "output": machine.out}
    profile = layerscope.run(machine.engine, streams=[1], batches=[1, 8], p99=9, **options)
    assert (profile.load.best.batch, list(profile.load.to_pandas()["batch"])) == (8, [1, 8])
    assert layerscope.load(machine.out, p99=2).load.best.batch == 1
    assert layerscope.check(profile, throughput=3000)
    assert not layerscope.check(machine.out, throughput=3000, p99=2)
    shapes = layerscope.run(machine.engine, sweep=[{"x": (2, 4)}, {"x": (3, 4)}], **options).load.points
    assert [point.shapes for point in shapes] == [{"x": "2x4"}, {"x": "3x4"}]
