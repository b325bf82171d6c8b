"""Writes and opens the report: for 3,600 layers beside TREx, for a million kernels, and for a build."""

from __future__ import annotations

import argparse
import json
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from long_trace import ROOT, write_long_trace
from measure import layerscope_command, measure
from playwright.sync_api import Browser, sync_playwright
from trex_peer import add_engine_option, add_trex_option, chained, first_table

LAYERS = 3_600
KERNELS = 1_000_000
BUILD = ROOT.parent / "shared" / "recorded" / "tensorrt" / "unet-build.lsrec.gz"

# A step is a script, and what is on the page when it is done.
Step = tuple[str, str]
OPEN_TAB = "[...document.querySelectorAll('button')].find((button) => button.textContent === '{}').click()"
# Gives the time of each frame in ms: of its script alone, and from one frame to the next.
GESTURE = """async ([across, down, frames]) => {
  const canvas = document.querySelector(".tracks");
  const {left, top, width} = canvas.getBoundingClientRect();
  const [scripts, intervals] = [[], []];
  for (let last = await new Promise(requestAnimationFrame); intervals.length < frames; ) {
    const start = performance.now();
    const where = {clientX: left + 0.3 * width, clientY: top + 60, cancelable: true};
    canvas.dispatchEvent(new WheelEvent("wheel", {...where, deltaX: across, deltaY: down}));
    for (let turn = 0; turn < 9; turn++) await Promise.resolve();
    scripts.push(performance.now() - start);
    const now = await new Promise(requestAnimationFrame);
    intervals.push(now - last);
    last = now;
  }
  return [scripts, intervals];
}"""
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def seconds_to(browser: Browser, page: Path, steps: list[Step], runs: int) -> list[float]:
    """From opening the file in a new tab until the summary, then each step, has been painted."""
    times = []
    for _ in range(runs):
        with browser.new_page(viewport={"width": 1366, "height": 768}) as tab:
            start = time.perf_counter()
            tab.goto(page.as_uri())
            marks = []
            for script, result in [("0", ".rank"), *steps]:
                tab.evaluate(script)
                tab.wait_for_selector(result, state="attached")
                tab.evaluate(PAINTED)
                marks.append(time.perf_counter() - start)
            times.append(marks)
    return [statistics.median(column) for column in zip(*times)]


def against(is_met: bool, target: str) -> str:
    return f"({'meets' if is_met else 'MISSES'} the target: {target})"


def long_engine(browser: Browser, folder: Path, options: argparse.Namespace) -> None:
    graph, profile = chained(options.engine, LAYERS, folder)
    layers = len(json.loads(graph.read_text())["Layers"])
    page = folder / "engine.html"
    ours = measure(
        [layerscope_command(), "report", graph, profile, "--gpu", "A100", "-o", page], options.runs
    )
    print(f"{layers:,} layers\nlayerscope report {ours}")
    if options.trex_python:
        trex = measure(first_table(options.trex_python, graph, profile), options.runs)
        print(f"trex summary      {trex}")
        print(f"TREx's first table takes {trex.against(ours)}", against(trex.wall_s >= 3 * ours.wall_s, "3x"))
    megabytes = page.stat().st_size / 1e6
    print(f"The page is {megabytes:.2f} MB", against(megabytes < 3, "3 MB"))
    steps = [
        (OPEN_TAB.format("Layers"), ".row .code"),
        (OPEN_TAB.format("Graph"), ".node"),
        (OPEN_TAB.format("Unfold all"), f"text={layers:,} nodes"),
    ]
    summary, table, folded, unfolded = seconds_to(browser, page, steps, options.runs)
    print(
        f"From opening it: summary {summary:.2f} s, then table {table:.2f} s, then graph {folded:.2f} s,",
        f"then every layer unfolded {unfolded:.2f} s",
        against(unfolded < 2, "2 s"),
    )


def long_trace(browser: Browser, folder: Path) -> None:
    trace, page = folder / "trace.sqlite", folder / "trace.html"
    write_long_trace(trace, KERNELS)
    with closing(sqlite3.connect(trace)) as database:
        (kernels,) = database.execute("SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL").fetchone()
    cost = measure([layerscope_command(), "report", trace, "-o", page], 1)
    print(f"\n{kernels:,} kernels\nlayerscope report {cost}")
    megabytes = page.stat().st_size / 1e6
    print(f"The page is {megabytes:.2f} MB", against(megabytes < 10, "10 MB"))
    summary, timeline = seconds_to(browser, page, [(OPEN_TAB.format("Timeline"), ".tracks")], 3)
    print(f"From opening it: summary {summary:.2f} s, then timeline {timeline:.2f} s")
    with browser.new_page() as tab:
        tab.goto(f"{page.as_uri()}#view=timeline")
        print(f"It says: {tab.inner_text('.notice')}")


def timeline_frames(browser: Browser, folder: Path, recording: Path) -> None:
    page = folder / "build.html"
    cost = measure([layerscope_command(), "report", recording, "-o", page], 1)
    print(f"\n{recording.name}\nlayerscope report {cost}\nThe page is {page.stat().st_size / 1e6:.2f} MB")
    summary, timeline = seconds_to(browser, page, [(OPEN_TAB.format("Timeline"), ".tracks")], 3)
    print(f"From opening it: summary {summary:.2f} s, then timeline {timeline:.2f} s")
    gestures = {"Zooming in": (0, -50, 180), "Zooming out": (0, 50, 150), "Panning": (8, 0, 180)}
    for search in ("", "xmma"):
        with browser.new_page(viewport={"width": 1366, "height": 768}) as tab:
            tab.goto(f"{page.as_uri()}#view=timeline&time=0,1e15&find={search}")
            tab.wait_for_selector(".tracks")
            for name, gesture in gestures.items():
                scripts, intervals = tab.evaluate(GESTURE, gesture)
                print(
                    f"{name}{', with a search' * bool(search)}: a frame every {percentiles(intervals)},",
                    f"of which script {percentiles(scripts)}",
                )


def percentiles(times_ms: list[float]) -> str:
    return f"{statistics.median(times_ms):.1f} ms (p95 {statistics.quantiles(times_ms, n=20)[-1]:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_option(parser, "--engine", "a100-resnet18-fp16")
    add_trex_option(parser)
    parser.add_argument("--recording", type=Path, default=BUILD, help="a long one, for the timeline's frames")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium:
        sys.exit("Chromium is needed: apt-get install chromium")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        long_engine(browser, Path(folder), options)
        long_trace(browser, Path(folder))
        if options.recording.exists():
            timeline_frames(browser, Path(folder), options.recording)


if __name__ == "__main__":
    main()
