"""What `run` tells the builder, and the inputs that it feeds."""

import base64
import io
import json
import random

import numpy as np
import pytest
import trial_models as models
from layerscope.driver import array_files, arrays, samples
from layerscope.driver.errors import RefusedError
from layerscope.driver.tensors import Layout

DYNAMIC = [{"name": "x", "input": True, "shape": [-1, 3, 8, 8]}, {"name": "y", "shape": [-1, 10]}]
SETTINGS = [
    *("--workspace", "64", "--optimization-level", "4", "--aux-streams", "2", "--no-tf32"),
    *("--shapes", "x:4x3x8x8", "--min-shapes", "x:1x3x8x8", "--max-shapes", "x:16x3x8x8"),
]


@pytest.mark.parametrize("release", ["8.6", "8.6.1", "10.0", "10.16"])
def test_the_builder_gets_each_setting(machine, make_onnx, release):
    flags = ["--precision", "fp16", "--layer-precision", "conv*:fp32", "--input-formats", "FP16:hwc8"]
    model = make_onnx(("n", 3, 8, 8))
    machine.run(*SETTINGS, *flags, "--build-only", model=model, release=release, tensors=DYNAMIC)
    notes = machine.notes()
    assert (notes["pool_limit"], notes["level"], notes["aux_streams"], notes["cleared"]) == (
        64 << 20,
        4,
        2,
        ["TF32"],
    )
    assert notes["built_for"] == [{"x": [[1, 3, 8, 8], [4, 3, 8, 8], [16, 3, 8, 8]]}]
    assert notes["formats"]["x"] == ["DataType.HALF", 4]
    assert notes["flags"] == ["FP16", "OBEY_PRECISION_CONSTRAINTS"]
    assert json.loads((machine.out / "run.json").read_text())["build"]["settings"]["layer_precision"] == [
        "conv1:fp32"
    ]


def test_real_tensorrt_takes_them(cli, make_onnx, tmp_path):
    pytest.importorskip("tensorrt_rtx_bindings")
    arguments = ["run", make_onnx(("n", 3, 8, 8)), "--build-only", "-o", tmp_path / "out"]
    cli(*arguments, *SETTINGS, "--input-formats", "chw", "--strongly-typed")
    assert "from the model" in cli(*arguments, "--input-formats", "fp16:chw", check=2).stderr
    assert "Cast nodes" in cli(*arguments, "--layer-precision", "conv1:fp32", check=2).stderr


@pytest.mark.parametrize(
    ("flags", "release", "words"),
    [
        (["--optimization-level", "5"], "8.5", "has nothing for --optimization-level"),
        (["--optimization-level", "6"], "8.6", "from 0 to 5"),
        (["--layer-precision", "conv1"], "8.6", "NAME:TYPE"),
        (["--layer-precision", "conv9:fp32"], "8.6", "no such layer"),
        (["--input-formats", "fp16:nhwc"], "8.6", "is no format"),
        (["--input-formats", "fp16:chw,fp16:chw"], "8.6", "one for each of the 1"),
        (["--max-shapes", "x:2x3x8x8"], "8.6", "vary only a ?"),
        (["--inputs", "absent.npy"], "8.6", "no such file"),
    ],
)
def test_what_cannot_be_built_is_refused(machine, make_onnx, flags, release, words):
    assert words in machine.run(*flags, model=make_onnx(), release=release, check=2).stderr


def test_settings_of_a_build_are_refused_for_an_engine(machine):
    assert "--workspace applies to a build" in machine.run("--workspace", "64", check=2).stderr


def as_polygraphy_saves(values):
    content = io.BytesIO()
    np.save(content, values)
    return {"array": base64.b64encode(content.getvalue()).decode(), "polygraphy_class": "ndarray"}


@pytest.mark.parametrize("form", ["x:in.npy", "in.npz", "in.json"])
def test_real_inputs_are_fed_and_settle_the_shape(trials, machine, form):
    frames = np.full((5, 3, 8, 8), 0.75)
    np.save(machine.folder / "in.npy", frames)
    np.savez_compressed(machine.folder / "in.npz", x=frames)
    (machine.folder / "in.json").write_text(json.dumps([{"x": as_polygraphy_saves(frames)}]), "utf-16")
    trials("run", models.plain(shape=("n", 3, 8, 8)), "--inputs", form)
    assert machine.notes()["first_input"] == 0.75
    assert json.loads((machine.out / "run.json").read_text())["run"]["shapes"] == {"x": "5x3x8x8"}


def test_inputs_of_another_shape_are_refused(trials, machine):
    np.save(machine.folder / "in.npy", np.zeros((1, 8, 8, 3)))
    error = trials("run", models.plain(), "--inputs", "in.npy", check=2).stderr
    assert "is 1x8x8x3, and the model needs 1x3x8x8" in error


def test_a_vectorised_layout_puts_each_element_in_its_place():
    values = np.arange(2 * 5 * 3 * 2, dtype="f4").reshape(2, 5, 3, 2)
    memory, layout = np.ones((2, 2, 3, 2, 4), "f2"), Layout([2, 5, 3, 2], [12, 6, 2, 1], 1, 4)
    arrays.write(values, memory.ctypes.data, memory.nbytes, "HALF", layout)
    padded = np.pad(values, [(0, 0), (0, 3), (0, 0), (0, 0)])
    assert (memory == padded.reshape(2, 2, 4, 3, 2).transpose(0, 1, 3, 4, 2)).all()
    assert (arrays.read(memory.ctypes.data, memory.nbytes, "HALF", layout) == values).all()


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "in.npy", np.array([{}], object), allow_pickle=True)
    with pytest.raises(RefusedError, match="cannot be read as arrays"):
        array_files.read(str(tmp_path / "in.npy"))


@pytest.mark.filterwarnings("ignore")
def test_damaged_files_are_read_or_refused(tmp_path):
    values, pick, refused = np.ones((2, 3), "f4"), random.Random(0), 0
    np.save(tmp_path / "a.npy", values)
    np.savez_compressed(tmp_path / "a.npz", x=values)
    (tmp_path / "a.json").write_text(json.dumps([{"x": as_polygraphy_saves(values)}]))
    for seed in [path.read_bytes() for path in sorted(tmp_path.iterdir())] * 500:
        content = bytearray(seed)
        at = pick.randrange(len(content))
        content[at : at + pick.choice([1, 1, 5, 999])] = pick.randbytes(pick.choice([0, 1, 1, 4]))
        (tmp_path / "damaged").write_bytes(content)
        try:
            array_files.read(str(tmp_path / "damaged"))
        except RefusedError:
            refused += 1
    assert refused > 500


def test_every_item_is_in_a_batch_however_the_files_divide_them():
    pick = np.random.default_rng(0)
    for _ in range(200):
        batch = int(pick.integers(1, 6))
        items = np.arange(pick.integers(batch, 20), dtype="f4")[:, None]
        ends = sorted(set(pick.integers(1, len(items) + 1, 3)) - {len(items)})
        batches = samples.cut("x", np.split(items, ends), [batch, 1])
        assert {one.shape for one in batches} == {(batch, 1)}
        fed = np.concatenate(batches).ravel().tolist()
        assert fed == [*range(len(items)), *[len(items) - 1] * (-len(items) % batch)]
