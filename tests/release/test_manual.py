"""Runs every ```console block of the manual, and checks its links and its list of flags."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def squeezed(text):
    return " ".join(text.split())


def name_of(page):
    return page.name


@pytest.fixture
def checkout(tmp_path):
    for folder in ("samples", "tests/data", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=name_of)
def test_commands_print_what_the_page_shows(command, checkout, page):
    """A command that fails is followed by `; echo $?`, or its page shows what it prints."""
    path = os.pathsep.join([str(command.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    for block in blocks(page, "console"):
        for line, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", line],
                cwd=checkout,
                env={**os.environ, "PATH": path, "COLUMNS": "100"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            assert done.returncode == 0 or (shown and done.returncode in (1, 2)), f"{line}\n{done.stdout}"
            rest = squeezed(done.stdout)
            for part in filter(None, map(squeezed, re.split(r"…|\n", shown))):
                assert part in rest, f"{line}\n{done.stdout}"
                rest = rest.partition(part)[2]


def test_the_python_page_runs(checkout):
    code = "".join(blocks(ROOT / "docs" / "python.md", "python"))
    assert "layerscope.load" in code
    subprocess.run([sys.executable, "-c", code], cwd=checkout, check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


OPTION_PAGES = {
    **dict.fromkeys(["show", "diff", "doctor", "report", "export"], ("commands",)),
    "run": ["run"],
    "record": ["record"],
    "check": ["check", "commands"],
    "accuracy": ["accuracy", "run"],
    "tune": ["tune", "accuracy", "run"],
}


@pytest.mark.parametrize("name", OPTION_PAGES)
def test_the_reference_has_every_flag(cli, name):
    flags = set(re.findall(r"^  (?:-\w,)?(--[a-z0-9-]+)", cli(name, "--help").stdout, re.M)) - {"--help"}
    assert flags
    text = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in OPTION_PAGES[name])
    assert flags <= set(re.findall(r"--[a-z0-9-]+", text))
