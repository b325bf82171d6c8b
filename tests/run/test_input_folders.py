"""Folders of images and arrays, and labels, as people have them."""

import random
import tracemalloc

import numpy as np
import pytest
import trial_models as models
from layerscope.driver import labels
from layerscope.driver.errors import RefusedError
from layerscope.driver.file_batches import FileBatches
from layerscope.driver.job import FileSet, Preprocessing
from PIL import Image
from pytest import approx


def batches(paths, shape, method="", kind="images", resize="", mean=(), std=(), bgr=False):
    files = FileSet("", kind, list(map(str, paths)), [path.name for path in paths], range(len(paths)))
    inputs = shape if isinstance(shape, dict) else {"x": shape}
    return FileBatches(files, Preprocessing(method, resize, mean, std, bgr), inputs)


@pytest.fixture
def photo(tmp_path):
    """It is twice as wide as high, with blue at both sides of an orange square."""
    pixels = np.full((32, 64, 3), (0, 0, 255), np.uint8)
    pixels[:, 16:48] = (255, 102, 0)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def test_each_preset(photo):
    def read(method, **steps):
        return batches([photo], [1, 3, 16, 16], method, **steps)[0]["x"][0]

    orange = [(1 - 0.485) / 0.229, (0.4 - 0.456) / 0.224, -0.406 / 0.225]
    assert approx(np.tile(orange, (256, 1)), abs=1e-5) == read("imagenet").reshape(3, -1).T
    assert read("yolo")[:, :4] == approx(114 / 255)
    assert (read("yolo")[:, 8, 8], read("yolo")[:, 8, 0]) == (approx([1, 0.4, 0]), approx([0, 0, 1]))
    assert read("unit")[:, 0, 0] == approx([0, 0, 1])
    assert read("raw", bgr=True)[:, 0, 8].tolist() == [0, 102, 255]
    assert read("raw", resize="crop", mean=[2, 2, 0], std=[2])[:, 0, 0] == approx([126.5, 50, 0])


@pytest.mark.parametrize("shape", [[1, 8, 16, 3], [1, 1, 8, 16], [3, 8, 16], [-1, 3, 8, 16]])
def test_the_size_and_the_layout_are_the_inputs(photo, shape):
    assert batches([photo], shape, "unit")[0]["x"].shape == tuple(map(abs, shape))


def test_images_as_cameras_and_editors_save_them(photo, tmp_path):
    image = Image.open(photo)
    turned = Image.Exif()
    turned[0x0112] = 6
    image.rotate(90, expand=True).save(tmp_path / "phone.jpg", exif=turned, quality=100, subsampling=0)
    image.convert("RGBA").save(tmp_path / "alpha.png")
    image.quantize().save(tmp_path / "palette.png")
    paths = [photo, *(tmp_path / name for name in ("phone.jpg", "alpha.png", "palette.png"))]
    first, *others = batches(paths, [4, 3, 32, 64], "unit")[0]["x"]
    assert all(one == approx(first, abs=0.02) for one in others)


def test_what_cannot_be_read_is_named(photo, tmp_path):
    (tmp_path / "cut.png").write_bytes(photo.read_bytes()[:70])
    Image.fromarray(np.full((8, 8), 4000, np.uint16)).save(tmp_path / "deep.png")
    for name in ("cut.png", "deep.png"):
        with pytest.raises(RefusedError, match=name + " cannot be read as an image"):
            batches([photo, tmp_path / name], [2, 3, 8, 8], "unit")[0]
    with pytest.raises(RefusedError, match=r"--shapes 'x:1x3x\?x\?'"):
        batches([photo], [1, 3, -1, -1], "unit")


@pytest.mark.parametrize("each", [(5,), (1, 5), (3, 5)])
def test_arrays_are_batched_in_order_whatever_each_file_holds(tmp_path, each):
    paths = [tmp_path / f"{at}.npz" for at in range(5)]
    whole = np.arange(5 * np.prod(each)).reshape(-1, 5)
    for path, part in zip(paths, np.split(whole, 5)):
        np.savez(path, ids=part.reshape(each), mask=-part.reshape(each))
    read = batches(paths, {"ids": [2, -1], "mask": [2, -1]}, kind="arrays")
    assert np.concatenate([read[at]["mask"] for at in range(len(read))]).tolist() == [
        *(-whole).tolist(),
        (-whole[-1]).tolist(),
    ]
    np.savez(paths[-1], ids=np.zeros(6), mask=np.zeros(6))
    with pytest.raises(RefusedError, match=r"4\.npz gives other arrays or shapes"):
        [read[at] for at in range(len(read))]


def test_a_folder_is_not_held_in_memory(photo):
    tracemalloc.start()
    read = batches([photo] * 200, [2, 3, 128, 128], "unit")
    size = sum(read[at]["x"].nbytes for at in range(len(read)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10


FILES = [labels.ItemFile(*one) for one in (("dog/b 1.png", 2), ("cat/a.png", 0), ("cat/c.png", 1))]
LABEL_FILES = {
    "lines.txt": "7\n8\n9\n",
    "header.csv": "\ufefflabel\r\n7\r\n8\r\n9\r\n\r\n",
    "floats.txt": "7.000e+00\n8.000e+00\n9.000e+00",
    "names.csv": 'file,label\nc.png,8\n"b 1.png",9\na.png,7\nmore.png,1\n',
    "excel.csv": "file;label\ncat\\a.png;7\ncat\\c.png;8\ndog\\b 1.png;9\n",
    "stems.tsv": "a\t7\nc\t8\nb 1\t9\n",
    "paths.txt": './val/cat/a.png 7\n./val/cat/c.png  8\n"./val/dog/b 1.png" 9\n',
    "list.json": "[7, 8, 9]",
    "names.json": '{"cat/a.png": 7, "c.png": 8, "b 1": 9}',
}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_labels_in_each_form(tmp_path, name):
    for encoding in ("utf-8", "utf-16"):
        text = LABEL_FILES[name] if encoding == "utf-8" else LABEL_FILES[name].lstrip("\ufeff")
        (tmp_path / name).write_bytes(text.encode(encoding))
        assert labels.for_samples(str(tmp_path / name), 3, FILES) == [9, 7, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [("7\n8\n", "has 2 labels, and --inputs has 3"), ("a,1\nc,2", "no label for dog/b 1")],
)
def test_labels_that_do_not_cover_the_samples(tmp_path, text, message):
    (tmp_path / "labels.txt").write_text(text)
    with pytest.raises(RefusedError, match=message):
        labels.for_samples(str(tmp_path / "labels.txt"), 3, FILES)


def test_damaged_labels_are_read_or_refused(tmp_path):
    generator = random.Random(0)
    for _ in range(1000):
        name = generator.choice(list(LABEL_FILES))
        content = bytearray(LABEL_FILES[name].encode())
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(content) + 1)
            content[at : at + generator.randint(0, 3)] = generator.choices(b'\0\n\xff",;/ .e9[{', k=2)
        (tmp_path / name).write_bytes(content)
        try:
            assert len(labels.for_samples(str(tmp_path / name), 3, FILES)) == 3
        except RefusedError as refusal:
            assert name in str(refusal)


def test_a_function_reads_any_kind_of_file(trials, machine):
    (machine.folder / "clips").mkdir()
    for at in range(4):
        (machine.folder / "clips" / f"{at}.wav").write_text(str(at + 1))
    (machine.folder / "clips" / "README.md").write_text("notes")
    (machine.folder / "read.py").write_text(
        "import numpy\ndef clip(path):\n    return numpy.full((3, 8, 8), float(open(path).read()))\n"
    )
    arguments = [models.plain(), "--inputs", "clips", "--preprocess", "read.py:clip", "--precision", "int8"]
    assert "read.py:clip is code, and runs as you" in trials("run", *arguments).stderr
    assert machine.notes()["calibrated_on"] == [1, 2, 3, 4]
    (machine.folder / "clips" / "2.wav").write_text("noise")
    assert "on clips/2.wav, at line 3 (ValueError" in " ".join(
        trials("run", *arguments, check=2).stderr.split()
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--inputs", "."], "Add --preprocess imagenet"),
        (["--inputs", "empty"], "holds no images"),
        (["--inputs", ".", "--preprocess", "resnet"], "is none of imagenet"),
        (["--inputs", ".", "--preprocess", "unit", "--mean", "[123.7, 116.3, 103.5]"], "--preprocess raw"),
        (["--inputs", ".", "--preprocess", "mine.py"], "name the function too"),
        (["--preprocess", "unit"], "needs a folder of images"),
    ],
)
def test_mistakes_are_refused_before_any_build(cli, make_onnx, photo, tmp_path, flags, message):
    (tmp_path / "empty").mkdir()
    assert message in cli("run", make_onnx(), *flags, check=2, cwd=tmp_path).stderr
