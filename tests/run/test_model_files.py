"""A rewritten model is read and written whole, and held against the original before it is built."""

import ast
import graphlib
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import trial_models as models
from layerscope import driver
from layerscope.driver.errors import RefusedError
from layerscope.driver.events import Events
from layerscope.driver.rewrites import KINDS, Kind, Rewrite, files, storage
from layerscope.driver.shape_profile import ShapeProfile, ShapeRange
from onnx import helper
from test_rewrites import assert_same, operators


@pytest.fixture
def rewrite(tmp_path):
    """Writes and checks the copy as a build does, and gives it with the warnings."""

    def run(model, *rewrites, ranges=()):
        onnx.save(model, tmp_path / "given.onnx")
        job = SimpleNamespace(
            onnx=tmp_path / "given.onnx", random_inputs=[], path=lambda name: str(tmp_path / name)
        )
        with open(os.devnull, "wb") as nowhere:
            events = Events(nowhere.fileno())
            written = files.write_rewritten(job, [Rewrite(*one) for one in rewrites], events)
            written.check(job, ShapeProfile(None, list(ranges), []), events)
        return onnx.load(written.path), events.warnings

    return run


def as_a_function(model):
    graph = model.graph
    inputs, outputs = ["x", *(one.name for one in graph.initializer)], [one.name for one in graph.output]
    model.functions.append(
        helper.make_function("own", "Block", inputs, outputs, graph.node, model.opset_import)
    )
    model.opset_import.append(helper.make_opsetid("own", 1))
    del graph.node[:]
    graph.node.append(helper.make_node("Block", inputs, outputs, "/block", domain="own"))
    return model


def norms():
    net = models.Net((2, 5, 2048), 13)
    return net.model(models.split_norm(net, "x", 2048))


def test_norms_are_joined_inside_a_local_function(rewrite):
    joined, warnings = rewrite(as_a_function(norms()), ("join-layer-norms", ""))
    assert (operators(joined), warnings) == (["LayerNormalization"], [])
    assert_same(norms(), joined)


def test_a_local_function_is_widened(rewrite):
    net = models.Net()
    model = as_a_function(net.model(net("Cast", net("Relu", net("Cast", "x", to=10)), to=1)))
    wide, _ = rewrite(model, ("widen", ""))
    assert [one.i for node in wide.graph.node for one in node.attribute] == [1, 1]


def test_weights_that_protobuf_cannot_hold_go_into_a_file_beside_it(rewrite, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_LARGEST_PROTOBUF", 4096)
    joined, warnings = rewrite(norms(), ("join-layer-norms", ""), ("fp16-io", ""))
    assert ((tmp_path / "model.onnx").stat().st_size < 4096, warnings) == (True, [])
    assert_same(norms(), joined, 0.01)


def test_weights_outside_the_models_folder_are_not_read(tmp_path):
    model = models.plain()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "../secret")
    model.graph.initializer[0].ClearField("raw_data")
    (tmp_path / "net.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(RefusedError, match="outside its own folder"):
        storage.load_model(str(tmp_path / "net.onnx"))


def test_a_rewrite_that_is_wrong_only_at_the_largest_shape_is_not_built(rewrite, monkeypatch):
    def fix_the_batch(model, _):
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, -1]), "one"))
        model.graph.node[-1].CopyFrom(helper.make_node("Reshape", ["x", "one"], model.graph.node[-1].output))
        return ["last"]

    monkeypatch.setitem(KINDS, "faulty", Kind(fix_the_batch, True))
    net = models.Net(("batch", 4))
    model = net.model(net("Flatten", "x"))
    rewrite(model, ("faulty", ""), ranges=[ShapeRange("x", False, [1, 4], [1, 4], [1, 4])])
    with pytest.raises(RefusedError, match=r"the rewrite changes .* at x:3x4"):
        rewrite(model, ("faulty", ""), ranges=[ShapeRange("x", False, [1, 4], [1, 4], [3, 4])])


def test_a_rewrite_that_changes_the_values_is_not_built(rewrite, monkeypatch):
    def swap(model, _):
        model.graph.node[1].op_type = "Elu"
        return ["activation"]

    monkeypatch.setitem(KINDS, "faulty", Kind(swap, True))
    with pytest.raises(RefusedError, match="the rewrite changes"):
        rewrite(models.plain(), ("faulty", ""))


def test_a_model_with_a_plugin_is_rewritten_with_a_warning(rewrite):
    model = models.plain(channels=6)
    model.graph.node.append(helper.make_node("Hive", [model.graph.output[0].name], ["y"], domain="bees"))
    model.graph.output[0].name = "y"
    model.opset_import.append(helper.make_opsetid("bees", 1))
    (warning,) = rewrite(model, ("pad-channels", "8"))[1]
    assert "checked only as an engine" in warning


def test_the_drivers_modules_do_not_import_each_other_in_a_circle():
    root, needs = Path(driver.__file__).parent, {}
    for path in root.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                named = [base / f"{one.name}.py" for one in node.names]
                found = [one if one.exists() else base / "__init__.py" for one in named]
                needs.setdefault(path, set()).update(
                    one if one.exists() else base.with_suffix(".py") for one in found
                )
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 40
