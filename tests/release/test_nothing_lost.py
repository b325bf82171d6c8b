"""A failure leaves no half-written output, and no output replaces an input."""

import os
import resource
import signal
import subprocess

import pytest
from trtexec_files import exported_profile, layer_info

WRITERS = {
    "report": ["report"],
    "svg": ["export", "--to", "svg"],
    "dot": ["export", "--to", "dot"],
    "perfetto": ["export", "--to", "perfetto"],
}


@pytest.fixture
def inputs(write):
    return [write(exported_profile(), "profile.json"), write(layer_info(), "layers.json")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def on_a_full_disk(*args):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    return subprocess.run(args, capture_output=True, text=True, preexec_fn=fill)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_keeps_the_old_file(command, inputs, write, tmp_path, writer):
    output = write("the good file", "output")
    before = contents(tmp_path)
    done = on_a_full_disk(command, *WRITERS[writer], *inputs, "-o", output)
    assert done.returncode == 2
    assert "output: cannot write" in done.stderr
    assert contents(tmp_path) == before


def test_a_full_disk_keeps_the_old_folder(cli, command, inputs, tmp_path):
    arguments = ["export", *inputs, "--to", "trex", "-o", tmp_path / "trex"]
    cli(*arguments)
    inputs[0].write_text(exported_profile(iterations=7))
    before = contents(tmp_path)
    assert on_a_full_disk(command, *arguments).returncode == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("alias", [None, os.symlink, os.link])
def test_no_output_replaces_an_input(cli, inputs, tmp_path, writer, alias):
    output = tmp_path / "alias" if alias else inputs[0]
    if alias:
        alias(inputs[0], output)
    before = contents(tmp_path)
    for given in (inputs, [tmp_path]):
        assert "also an input" in cli(*WRITERS[writer], *given, "-o", output, check=2).stderr
    assert contents(tmp_path) == before


def test_a_closed_pipe_is_quiet_and_no_success(command, inputs):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([command, "show", *inputs], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_full_standard_output_is_an_error(command, inputs):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([command, "show", *inputs], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "standard output: cannot write" in done.stderr


def test_ctrl_c_leaves_no_temporary_file(command, write, tmp_path):
    output = write("the good file", "report.html")
    before = contents(tmp_path)
    with subprocess.Popen(
        [command, "report", "-", "-o", output],
        stdin=subprocess.PIPE,
        env={"TMPDIR": str(tmp_path)},
    ) as child:
        while len(list(tmp_path.iterdir())) == 1:  # a long pipe is kept in a temporary file
            child.stdin.write(b"conv: 1.5ms\n" * 100_000)
            child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == -signal.SIGINT
    assert contents(tmp_path) == before
