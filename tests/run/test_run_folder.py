"""`run -o FOLDER` deletes only what it can prove that it wrote."""

import shutil

import pytest


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", [None, "crash"])
@pytest.mark.parametrize(
    "names",
    [
        ["run.log"],
        ["run.log", "model.onnx"],
        ["run.log", "model.engine", "run.json"],
        ["run.log", "failed/a.log"],
    ],
)
def test_a_users_files_with_our_names_are_refused(machine, names, fault):
    for name in names:
        (machine.out / name).parent.mkdir(exist_ok=True)
        (machine.out / name).write_text("mine")
    before = contents(machine.out)
    assert "holds other files" in machine.run(check=2, fault=fault).stderr
    assert contents(machine.out) == before


@pytest.mark.parametrize("name", ["model.engine", "model.onnx", "run.log", "7.lsrec"])
def test_a_file_added_or_changed_after_a_run_is_refused(machine, name):
    machine.run()
    path = machine.out / name
    path.write_bytes(b"x" * (path.stat().st_size if path.exists() else 9))
    before = contents(machine.out)
    assert f"such as '{name}'" in machine.run(check=2).stderr
    assert contents(machine.out) == before


def test_an_input_in_the_folder_is_refused_through_any_link(machine, make_onnx):
    model = make_onnx()
    machine.run(model=model)
    (machine.folder / "to-engine").symlink_to(machine.out / "model.engine")
    (machine.folder / "to-link").symlink_to("out/model.onnx")
    (machine.folder / "to-folder").symlink_to("out")
    before = contents(machine.out)
    for name in ("out/model.engine", "to-engine", "to-link", "to-folder/model.engine"):
        assert "holds the input" in machine.run(model=name, check=2).stderr
    assert contents(machine.out) == before
    machine.run(model=model)  # the folder's link to it is no reason to refuse
    assert (machine.out / "model.onnx").resolve() == model


def test_a_file_that_comes_during_the_run_is_set_aside(machine, compile_library, show):
    source = f"""#include <stdio.h>
    __attribute__((constructor)) static void start(void) {{
      FILE* file = fopen("{machine.out}/graph.json", "w"); fputs("mine", file); fclose(file);
    }}"""
    assert "in the way" in machine.run("--plugins", compile_library("libwriter.so", source)).stderr
    assert (machine.out / "earlier" / "graph.json").read_text() == "mine"
    assert show(machine.out)["total_ms"] == 1.5


def test_a_folder_with_no_receipt_opens_and_is_left_alone(machine, show, data):
    shutil.copytree(data / "run-folder-v1", machine.out)
    before = contents(machine.out)
    assert "holds other files" in machine.run(check=2).stderr
    assert (show(machine.out)["total_ms"], contents(machine.out)) == (1.5, before)
