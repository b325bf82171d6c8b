import json
import random

import pytest
from onnx_making import nodes_of, save_layer_info, save_model, save_profile, sources_of

CHAIN = """(float[1,8,16,16] x) => (float[1,10] y) {
    [conv1] a = Conv<pads=[1,1,1,1]>(x, w1)
    [bn1] b = BatchNormalization(a, s, s, s, s)
    [relu1] c = Relu(b)
    [conv2] d = Conv<strides=[2,2], group=2>(c, w2)
    [relu2] e = Relu(d)
    [flatten] f = Flatten(e)
    [fc] g = Gemm<transB=1>(f, w3)
    [softmax] y = Softmax(g)
}"""
CHAIN_WEIGHTS = {"w1": [16, 8, 3, 3], "s": [16], "w2": [32, 8, 2, 2], "w3": [10, 2048]}
CHAIN_LAYERS = ["conv1 + relu1", "conv2 + relu2", "fc", "softmax"]


@pytest.fixture
def chain(tmp_path):
    return save_model(tmp_path, CHAIN, CHAIN_WEIGHTS)


def shapes(tensors):
    return [tensor["shape"] for tensor in tensors]


def test_resnet_modules_have_their_times_and_every_node_a_place(show, corpus):
    result = show(corpus / "resnet18-trt10", "--by", "module")
    times = {group["name"]: group["mean_ms"] for group in result["groups"]}
    expected = {"layer1": 0.0623, "layer2": 0.0641, "layer3": 0.0793, "layer4": 0.0990}
    assert {name: times[name] for name in expected} == pytest.approx(expected, abs=6e-5)
    assert result["model"]["counts"] == {"layer": 48, "folded": 1, "unknown": 0}
    assert nodes_of(result)["/Flatten"]["reason"] == "view"


@pytest.mark.parametrize("run", ["resnet18-trt10", "alexnet-trt10"])
def test_names_alone_give_what_the_engine_records(show, corpus, run):
    folder = corpus / run
    detailed = show(folder / "profile.json", folder / "graph.json", folder / "model.onnx")
    names_only = show(folder / "profile.json", folder / "model.onnx")
    assert sources_of(names_only) == sources_of(detailed)
    assert names_only["model"]["counts"] == detailed["model"]["counts"]
    compared = [
        pair for pair in zip(names_only["layers"], detailed["layers"]) if pair[1]["type"] == "Convolution"
    ]
    assert len(compared) >= 5
    for ours, engines in compared:
        assert ours["type"] == "Convolution"
        assert shapes(ours["inputs"]) == shapes(engines["inputs"])
        assert shapes(ours["outputs"]) == shapes(engines["outputs"])
    last = compared[-1][1]["id"]
    links = [
        {(e["from"], e["to"]) for e in result["edges"] if e["to"] <= last}
        for result in (names_only, detailed)
    ]
    assert links[0] == links[1]


def test_another_networks_model_is_refused(cli, corpus):
    done = cli(
        "show",
        corpus / "resnet18-trt10/profile.json",
        corpus / "alexnet-trt10/model.onnx",
        check=2,
    )
    assert "not the model that was profiled" in done.stderr
    assert "/conv1/Conv" in done.stderr


def test_layers_get_types_shapes_and_work(show, tmp_path, chain):
    result = show(save_profile(tmp_path, CHAIN_LAYERS), chain)
    assert [layer["type"] for layer in result["layers"]] == [
        "Convolution",
        "Convolution",
        "MatMul",
        "Softmax",
    ]
    assert shapes(result["layers"][1]["outputs"]) == [[1, 32, 8, 8]]
    assert [(edge["from"], edge["to"]) for edge in result["edges"]] == [
        (0, 1),
        (1, 2),
        (2, 3),
    ]
    nodes = nodes_of(result)
    assert nodes["conv1"]["operations"] == 2 * 16 * 16 * 16 * 8 * 9
    assert nodes["conv2"]["operations"] == 2 * 32 * 8 * 8 * 8 * 4
    assert nodes["fc"]["operations"] == 2 * 10 * 2048
    assert (nodes["bn1"]["status"], nodes["bn1"]["reason"], nodes["bn1"]["layers"]) == (
        "folded",
        "merged",
        [0],
    )
    assert (nodes["conv1"]["basis"], nodes["fc"]["basis"]) == ("estimated", "measured")
    assert nodes["conv1"]["mean_ms"] > 0.95
    assert sum(node["mean_ms"] or 0 for node in nodes.values()) == pytest.approx(result["total_ms"])


@pytest.mark.parametrize(
    "region",
    [
        "{ForeignNode[conv2...fc]}",
        "{ForeignNode[w2...(Unnamed Layer* 9) [ElementWise]]}",
        "{ForeignNode[ONNXTRT_castHelper_3...fc_12]}",
        "{ForeignNode[conv2...fc + (Unnamed Layer* 9) [Shuffle]]}",
    ],
)
def test_a_range_expands_to_its_nodes(show, tmp_path, chain, region):
    result = show(save_profile(tmp_path, ["conv1 + relu1", region, "softmax"]), chain)
    assert sources_of(result)[1] == ["conv2", "relu2", "flatten", "fc"]
    nodes = nodes_of(result)
    assert nodes["relu2"]["reason"] == "range"
    assert nodes["flatten"]["mean_ms"] == 0
    assert nodes["conv2"]["basis"] == "estimated"


def test_a_region_is_opened_up_in_the_terminal(cli, tmp_path, chain):
    text = cli(
        "show", save_profile(tmp_path, ["{ForeignNode[conv1...fc]}", "softmax"]), chain, "--all"
    ).stdout
    assert "8 nodes: 8 in layers, 0 folded away, 0 unknown" in " ".join(text.split())
    assert "Inside {ForeignNode[conv1...fc]} (estimated)" in text


def test_ranges_on_interleaved_branches_keep_their_own_nodes(show, tmp_path):
    body = """(float[4] x) => (float[4] y) {
        [a1] a = Exp(x) [b1] b = Sin(x) [a2] c = Log(a) [b2] d = Cos(b) [a3] e = Neg(c) [b3] f = Abs(d)
        [sum] y = Add(e, f) }"""
    profile = save_profile(tmp_path, ["{ForeignNode[b1...b3]}", "{ForeignNode[a1...a3]}", "sum"])
    assert sources_of(show(profile, save_model(tmp_path, body)))[:2] == [
        ["b1", "b2", "b3"],
        ["a1", "a2", "a3"],
    ]


def test_the_order_of_rows_does_not_change_named_sources(show, tmp_path, chain):
    names = ["conv1 + relu1", "{ForeignNode[conv2...fc]}", "softmax"]
    forward = sources_of(show(save_profile(tmp_path, names), chain))
    assert sources_of(show(save_profile(tmp_path, names[::-1]), chain)) == forward[::-1]


def test_names_that_hold_tensorrts_marks_stay_whole(show, tmp_path):
    generator = random.Random(6)
    marks = [" + ", " || ", ", ", ")", "(", "]", "...", "PWN(", "+", " "]
    names = [f"n{i}{generator.choice(marks)}m{i}{generator.choice(['', ')', ']'])}" for i in range(60)]
    nodes = " ".join(f'["{name}"] t{i + 1} = Relu(t{i})' for i, name in enumerate(names))
    model = save_model(tmp_path, f"(float[4] t0) => (float[4] t60) {{ {nodes} }}")
    groups = [names[i : i + 3] for i in range(0, 60, 3)]
    forms = [
        "{} + {} + {}",
        "PWN(PWN({}, {}), {})",
        "{} + PWN({}, {})",
        "{} || {} + {}",
    ]
    layers = [generator.choice(forms).format(*group) for group in groups]
    assert sources_of(show(save_profile(tmp_path, layers), model)) == groups


def test_weights_and_helpers_are_not_sources(show, tmp_path, chain):
    layers = [
        "w1 + conv1 + relu1",
        "w2",
        "conv2 + s + ONNXTRT_Broadcast_4 + relu2",
        "reshape_before_fc",
        "fc",
        "softmax_clone_1",
    ]
    result = show(save_profile(tmp_path, layers), chain)
    assert sources_of(result) == [
        ["conv1", "relu1"],
        [],
        ["conv2", "relu2"],
        ["fc"],
        ["fc"],
        ["softmax"],
    ]
    assert [layer["type"] for layer in result["layers"]][3:5] == ["Shuffle", "MatMul"]


def test_quantisers_that_no_layer_names_are_merged(show, tmp_path):
    body = """(float[1,4,8,8] x) => (float[1,4,8,8] y) <float s = {0.1}, int8 z = {0}> {
        [q1] a = QuantizeLinear(x, s, z) [dq1] b = DequantizeLinear(a, s, z)
        [qw] c = QuantizeLinear(w, s, z) [dqw] d = DequantizeLinear(c, s, z)
        [conv1] e = Conv(b, d) [relu] f = Relu(e)
        [q2] g = QuantizeLinear(f, s, z) [dq2] h = DequantizeLinear(g, s, z)
        [conv2] y = Conv(h, d) }"""
    profile = save_profile(tmp_path, ["q1_quantize_scale_node", "w + qw + conv1", "conv2"])
    result = show(profile, save_model(tmp_path, body, {"w": [4, 4, 1, 1]}))
    assert sources_of(result) == [["q1"], ["qw", "conv1"], ["conv2"]]
    assert {name for name, node in nodes_of(result).items() if node["reason"] == "merged"} == {
        "dq1",
        "relu",
        "q2",
        "dq2",
    }
    assert [(edge["from"], edge["to"]) for edge in result["edges"]] == [(0, 1), (1, 2)]


def test_a_copy_belongs_to_its_concatenation(show, tmp_path):
    body = """(float[1,4] x) => (float[1,8] y) {
        [exp] a = Exp(x) [sin] b = Sin(a) [cat] c = Concat<axis=1>(a, b) [neg] y = Neg(c) }"""
    result = show(
        save_profile(tmp_path, ["exp", "sin", "a copy", "neg"]),
        save_model(tmp_path, body),
    )
    assert nodes_of(result)["cat"]["layers"] == [2]
    assert {(0, 1), (0, 2), (2, 3)} <= {(edge["from"], edge["to"]) for edge in result["edges"]}


NESTED = """(float[1,8,16,16] x, bool c) => (float[1,8,16,16] y) {
    ["first.call"] a = local.Block<pads=[1,1,1,1]>(x, w)
    [second] b = local.Block<pads=[1,1,1,1]>(a, w)
    d = Sigmoid(b)
    [iff] y = If(c) <then_branch = t() => (float[1,8,16,16] p) { [tt] p = Tanh(d) },
                     else_branch = u() => (float[1,8,16,16] q) { [ee] q = Neg(d) }>
}"""
BLOCK = """<domain: "local", opset_import: ["": 18]>
    Block<pads>(i, k) => (o) { [conv] t = Conv<pads: ints = @pads>(i, k) o = Relu(t) }"""


@pytest.fixture
def nested(tmp_path):
    return save_model(tmp_path, NESTED, {"w": [8, 8, 3, 3]}, functions=BLOCK)


def test_functions_subgraphs_and_unnamed_nodes_by_name(show, tmp_path, nested):
    """The names are those that TensorRT-RTX's parser gives this model's layers."""
    layers = [
        "conv + node_of_o",
        "conv_0 + node_of_o_2",
        "{ForeignNode[node_of_d...iff_OutputLayer]}",
    ]
    result = show(save_profile(tmp_path, layers), nested)
    assert sources_of(result)[:2] == [
        ["first.call/conv", "first.call/node_of_o"],
        ["second/conv", "second/node_of_o"],
    ]
    assert set(sources_of(result)[2]) == {"node_of_d", "tt", "ee", "iff"}
    nodes = nodes_of(result)
    assert (nodes["second"]["reason"], nodes["second"]["layers"]) == ("body", [1])
    assert nodes["tt"]["parent"] == nodes["iff"]["id"]
    assert nodes["second/conv"]["shape"] == nodes["tt"]["shape"] == [1, 8, 16, 16]
    assert result["model"]["counts"]["unknown"] == 0


def test_metadata_tells_two_calls_apart(show, tmp_path, nested):
    listed = "[ONNX Layer: conv | {0} (Block)]\x1f[ONNX Layer: node_of_o | {0} (Block)]"
    layers = [
        {"Name": "a_myl0_0", "Metadata": listed.format("second")},
        {"Name": "b_myl0_1", "Metadata": listed.format("first.call")},
        {
            "Name": "c_myl0_2",
            "Metadata": "[ONNX Layer: tt | t (then_branch) | iff (If)]",
        },
    ]
    result = show(save_layer_info(tmp_path, layers), nested)
    assert [sources[0] for sources in sources_of(result)] == [
        "second/conv",
        "first.call/conv",
        "tt",
    ]


def test_every_fate_has_its_reason(show, tmp_path):
    body = """(float[2,4] x) => (float[2,4] y) {
        [k] k = Constant<value_float=2.0>() [size] s = Shape(x) [dead] u = Exp(x)
        [sin] a = Sin(x) [again] b = Sin(x) [mul] c = Mul(a, k) [view] d = Reshape(b, s)
        [plugin] e = acme.Magic(c, d) [lost] y = Tanh(e) }"""
    nodes = nodes_of(show(save_profile(tmp_path, ["sin", "mul", "plugin"]), save_model(tmp_path, body)))
    reasons = {
        "k": "constant",
        "size": "shape",
        "dead": "unused",
        "again": "duplicate",
        "view": "view",
        "lost": None,
    }
    assert {name: nodes[name]["reason"] for name in reasons} == reasons
    assert nodes["lost"]["status"] == "unknown"
    assert (nodes["plugin"]["operations"], nodes["plugin"]["shape"]) == (None, None)


def test_a_deeper_model_with_the_same_names_is_refused(cli, tmp_path):
    nodes = " ".join(f"[conv{i}] t{i + 1} = Conv(t{i}, w)" for i in range(8))
    model = save_model(
        tmp_path,
        f"(float[1,4,8,8] t0) => (float[1,4,8,8] t8) {{ {nodes} }}",
        {"w": [4, 4, 1, 1]},
    )
    done = cli(
        "show",
        save_profile(tmp_path, ["conv0", "conv1", "conv4", "conv5", "conv7"]),
        model,
        check=2,
    )
    assert "no layer runs 3 of its 8" in done.stderr


def engine_tensors(batch):
    def tensor(name, *sizes):
        return [{"Name": name, "Dimensions": [batch, *sizes], "Format/Datatype": "Half"}]

    return [
        {
            "Name": "conv1 + relu1",
            "Inputs": tensor("x", 8, 16, 16),
            "Outputs": tensor("c", 16, 16, 16),
        },
        {
            "Name": "{ForeignNode[conv2...softmax]}",
            "Inputs": tensor("c", 16, 16, 16),
            "Outputs": tensor("y", 10),
        },
    ]


def test_a_model_of_another_size_is_refused(cli, tmp_path, chain):
    assert (
        "tensors differ in size"
        in cli("show", save_layer_info(tmp_path, engine_tensors(4)), chain, check=2).stderr
    )


def test_a_dynamic_batch_takes_the_engines(show, tmp_path):
    model = save_model(tmp_path, CHAIN.replace("float[1,", "float[N,"), CHAIN_WEIGHTS)
    known = show(save_layer_info(tmp_path, engine_tensors(4)), model)
    assert known["model"]["inputs"][0]["shape"] == [4, 8, 16, 16]
    assert nodes_of(known)["fc"]["operations"] == 4 * 2 * 10 * 2048

    unknown = show(save_profile(tmp_path, CHAIN_LAYERS), model)
    assert (
        nodes_of(unknown)["fc"]["shape"],
        nodes_of(unknown)["fc"]["operations"],
    ) == ([-1, 10], None)
    assert nodes_of(unknown)["conv1"]["mean_ms"] > 0.95
    assert any("'x' is dynamic" in warning for warning in unknown["warnings"])


@pytest.mark.parametrize(
    ("flags", "batch"),
    [("--optShapes=x:8x8x16x16 --shapes='x':2x8x16x16", 2), ("--fp16", 1)],
)
def test_a_dynamic_batch_takes_trtexecs_flags(show, tmp_path, flags, batch):
    model = save_model(tmp_path, CHAIN.replace("float[1,", "float[N,"), CHAIN_WEIGHTS)
    rows = "".join(f"[I]  10.00  1.0000  1.0000  25.0   {name}\n" for name in CHAIN_LAYERS)
    log = tmp_path / "run.log"
    log.write_text(
        f"&&&& RUNNING TensorRT.trtexec [TensorRT v8601] # trtexec --onnx=model.onnx {flags}\n"
        "[I] === Profile (10 iterations ) ===\n[I]    Time(ms)     Avg.(ms)   Median(ms)   Time(%)   Layer\n"
        f"{rows}[I]  40.00  4.0000  4.0000  100.0   Total\n"
    )
    assert nodes_of(show(log, model))["fc"]["shape"] == [batch, 10]


def test_dynamo_exports_keep_their_modules(show, tmp_path, data):
    profile = save_profile(tmp_path, ["node_conv2d", "{ForeignNode[head.bias...node_linear_0]}"])
    nodes = nodes_of(show(profile, data / "onnx/dynamo.onnx"))
    assert nodes["node_conv2d"]["module"] == "stem"
    assert nodes["node_conv2d_2"]["module"] == "blocks/1/conv"
    assert nodes["node_add_15"]["module"] == "blocks/0"


def test_old_exports_take_modules_from_their_weights(show, tmp_path):
    body = '(float[1,4,8,8] x) => (float[] y) { [Conv_0] a = Conv(x, "stem.0.weight") [Relu_1] y = Relu(a) }'
    model = save_model(tmp_path, body, {"stem.0.weight": [4, 4, 1, 1]})
    result = show(save_profile(tmp_path, ["stem.0.weight + Conv_0 + Relu_1"]), model, "--by", "module")
    assert [group["name"] for group in result["groups"]] == ["stem.0"]


@pytest.fixture
def vit_names(data):
    return json.loads((data / "onnx/vit-rtx-names.json").read_text())


def test_a_real_region_holds_the_whole_transformer(show, tmp_path, data, vit_names):
    result = show(save_profile(tmp_path, [vit_names["region"]]), data / "onnx/vit.onnx")
    nodes = result["model"]["nodes"]
    assert result["model"]["counts"]["unknown"] == 0
    assert all(node["layers"] == [0] for node in nodes if node["op"] in ("MatMul", "Gemm", "Softmax", "Conv"))
    assert all(node["reason"] == "shape" for node in nodes if node["op"] == "Shape")


def test_compiled_steps_are_found_without_their_metadata(show, tmp_path, data, vit_names):
    model = data / "onnx/vit.onnx"
    # The engine holds two plans for the whole model, of which a run times one.
    steps = [{"Name": name, "Metadata": metadata} for name, metadata in vit_names["steps"][:36]]
    listed = nodes_of(show(save_layer_info(tmp_path, steps), model))
    inferred = nodes_of(show(save_profile(tmp_path, [step["Name"] for step in steps]), model))
    main = [
        n for n, node in listed.items() if node["op"] in ("MatMul", "Gemm", "Softmax", "LayerNormalization")
    ]
    assert len(main) == 20
    for name in main:
        assert inferred[name]["layers"], name
        assert set(inferred[name]["layers"]) <= set(listed[name]["layers"]), name


def test_a_norm_that_runs_as_several_layers_is_priced_at_all_but_the_slowest(show, tmp_path):
    norm = """(float[8,64] x) => (float[8,64] y) {
        [mean] m = ReduceMean<axes=[-1]>(x)
        [centre] c = Sub(x, m)
        [square] s = Mul(c, c)
        [variance] v = ReduceMean<axes=[-1]>(s)
        [guard] g = Add(v, epsilon)
        [root] r = Sqrt(g)
        [divide] y = Div(c, r)
    }"""
    model = save_model(tmp_path, norm, {"epsilon": [1]}, opset=13)
    names = ["mean", "PWN(centre, square)", "variance", "PWN(PWN(guard, root), divide)"]
    result = show(model, save_profile(tmp_path, names))
    (found,) = [one for one in result["findings"] if one["id"] == "layer-norm-in-pieces"]
    assert found["at_stake_ms"] == pytest.approx(3, abs=0.04)  # less the timer's part


def test_a_view_that_is_listed_under_an_inputs_name_does_not_hide_its_size(show, tmp_path):
    """TensorRT 10 lists BERT's mask so."""
    text = """(float[b,n] x, float[b,n] mask) => (float[b,n] y) {
        [relu] a = Relu(x)
        [masking] y = Mul(a, mask)
    }"""

    def tensor(name, *sizes):
        return {"Name": name, "Dimensions": sizes, "Format/Datatype": "Float"}

    layers = [
        {"Name": "relu", "Inputs": [tensor("x", 8, 128)], "Outputs": [tensor("a", 8, 128)]},
        {"Name": "masking", "Inputs": [tensor("mask", 8, 1, 1, 128)], "Outputs": [tensor("y", 8, 128)]},
    ]
    result = show(save_layer_info(tmp_path, layers), save_model(tmp_path, text, {}))
    assert (shapes(result["model"]["inputs"]), result["warnings"]) == ([[8, 128]] * 2, [])
