import functools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
os.environ["LAYERSCOPE_VALIDATE"] = "1"
# A shell's background job ignores Ctrl-C, and so would every program that a test means to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests" / "data"


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if os.environ.get("LAYERSCOPE_NO_CORPUS") or not (folder / "corpus").is_dir():
        pytest.skip("the corpus of other people's files is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def corpus(shared):
    return shared / "corpus"


@pytest.fixture(scope="session")
def command():
    found = os.environ.get("LAYERSCOPE_COMMAND") or shutil.which(
        "layerscope", path=Path(sys.executable).parent
    )
    assert found, "layerscope is not installed beside this Python: use scripts/test"
    return Path(found)


@pytest.fixture(scope="session")
def cli(command):
    """Runs the command. `check` is the exit status wanted, or None for any."""

    def run(*args, stdin=None, env=None, check=0, cwd=None, timeout=300):
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "NO_COLOR")}
        done = subprocess.run(
            [command, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
            env={**inherited, **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True,
            cwd=cwd,
            timeout=timeout,
        )
        done.stdout = done.stdout.decode(errors="replace")
        done.stderr = done.stderr.decode(errors="replace")
        assert check is None or done.returncode == check, (
            f"exit {done.returncode}\n{done.stderr}{done.stdout[:2000]}"
        )
        return done

    return run


@pytest.fixture(scope="session")
def show(cli):
    def run(*args, **options):
        return json.loads(cli("show", *args, "--json", **options).stdout)

    return run


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes in the test's own folder, and gives the path."""

    def save(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def times_of(show):
    """Each layer's name and time, rounded so that files of different precision compare equal."""

    def read(*args, **options):
        return [(layer["name"], round(layer["mean_ms"], 6)) for layer in show(*args, **options)["layers"]]

    return read


@pytest.fixture(scope="session")
def check_schema():
    """Checks the result of `show --json`."""

    # Imported here, so that the GPU tests need no more than pytest.
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    def retrieve(uri):
        return Resource.from_contents(json.loads((ROOT / "schema" / uri).read_text()), DRAFT202012)

    schema = retrieve("profile.schema.json").contents
    return Draft202012Validator(schema, registry=Registry(retrieve=functools.cache(retrieve))).validate
