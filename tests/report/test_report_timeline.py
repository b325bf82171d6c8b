"""The timeline, worked as a user would."""

import gzip
import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect
from pytest import approx
from report_page import PHONE, facts, is_in_sight, numbers, open_tab, show_in, spot, state
from report_runs import write_nsys_trace

# In the run "spike", an inference starts every 720 µs. Its four launches are 30 µs apart, and each kernel
# runs for 20 µs from 6 µs after its launch.
PERIOD = 720_000


def kernel_of(inference, place):
    start = inference * PERIOD + place * 30_000 + 6_000
    return start, start + 20_000


def shows(tab, start, end):
    """Whether that stretch is in sight, and fills a good part of the width."""
    left, right = numbers(state(tab)["time"])
    return left <= start and end <= right and end - start > (right - left) / 12


def events_of(page):
    """Each piece of work with its times, as the page's data has them."""
    for lane in (lane for lane in page.data["timeline"]["lanes"] if lane["work"]):
        start = 0
        for at, step in enumerate(lane["start_steps"]):
            start += step
            yield {key: column[at] for key, column in lane["work"].items()} | {
                "start": start,
                "end": start + lane["durations"][at],
                "name": page.data["timeline"]["names"][lane["names"][at]],
            }


def test_a_kernel_gives_its_details_and_a_line_to_its_launch(view):
    tab = view("spike", "timeline", "inference=3")
    start, end = kernel_of(3, 2)
    tab.mouse.click(*spot(tab, (start + end) / 2))
    assert tab.inner_text(".pane h2") == "pool"
    assert (
        facts(tab).items()
        >= {
            "Duration": "20 µs, measured",
            "Starts at": "2.226000 ms",
            "Stream": "GPU 0, stream 7",
            "Inference": "3",
            "Layer": "pool",
            "Launched by": "cudaLaunchKernel at 2.220000 ms",
        }.items()
    )
    ends = tab.locator(".launch-line").evaluate(
        "(line) => [0, line.getTotalLength()]"
        ".map((at) => line.getPointAtLength(at).matrixTransform(line.getScreenCTM()))"
        ".map(({x, y}) => [x, y])"
    )
    assert ends[0] == approx(spot(tab, start - 6_000, "CUDA calls"), abs=12)
    assert ends[1] == approx(spot(tab, start), abs=17)
    tab.locator(".pane").get_by_role("button", name="cudaLaunchKernel").click()
    assert facts(tab)["Launched"] == "pool"


def test_a_real_kernel_is_as_nsight_systems_recorded_it(shared, visit, report, tmp_path):
    trace = shared / "recorded" / "tensorrt" / "vit.sqlite.gz"
    (tmp_path / "vit.sqlite").write_bytes(gzip.decompress(trace.read_bytes()))
    with closing(sqlite3.connect(tmp_path / "vit.sqlite")) as database:
        name, duration, stream, call, wait = database.execute(
            """SELECT names.value, kernel.end - kernel.start, streamId, calls.value,
                 kernel.start - launch.start
               FROM CUPTI_ACTIVITY_KIND_KERNEL kernel
               JOIN CUPTI_ACTIVITY_KIND_RUNTIME launch USING (correlationId)
               JOIN StringIds names ON names.id = demangledName
               JOIN StringIds calls ON calls.id = launch.nameId
               WHERE names.value LIKE '%mha%' ORDER BY kernel.start DESC"""
        ).fetchone()
    tab = visit(report(trace).path, "view=timeline&time=0,1000&find=mha")
    tab.get_by_label("Previous match").click()
    told = facts(tab)
    assert tab.inner_text(".pane h2") == name
    assert told["Duration"] == f"{duration / 1000:.4g} µs, measured"
    assert (told["Stream"], told["Module"]) == (f"GPU 0, stream {stream}", "blocks.2.attn")
    assert told["Layer"].startswith("Compiled region")
    launch, _, launched_ms, _ = told["Launched by"].split()
    assert call.startswith(launch)
    assert (float(told["Starts at"].split()[0]) - float(launched_ms)) * 1e6 == approx(wait, abs=0.1)


def test_a_long_name_is_given_whole(visit, report, tmp_path):
    name = "void gemm<" + ", ".join(f"Tile<{size}>" for size in range(200)) + ">()"
    tab = visit(report(write_nsys_trace(tmp_path / "trace.sqlite", 20, name)).path, "view=timeline&find=gemm")
    tab.get_by_label("Next match").click()
    assert tab.inner_text(".pane h2") == name


@pytest.mark.parametrize("options", [{}, {"size": PHONE}], ids=["laptop", "phone"])
@pytest.mark.usefixtures("only_chromium")
def test_a_double_click_selects_and_fits_what_was_under_it(view, options):
    tab = view("spike", "timeline", f"time={3 * PERIOD},{3 * PERIOD + 120_000}", **options)
    start, end = kernel_of(3, 3)
    tab.mouse.dblclick(*spot(tab, end - 2_000), delay=40)
    assert tab.inner_text(".pane h2") == "gemm"
    assert numbers(state(tab)["time"]) == [start - 2_000, end + 2_000]
    assert is_in_sight(tab.locator("[data-track=event][data-lane^=GPU] rect"))


def test_a_drag_measures_from_edge_to_edge(view):
    tab = view("spike", "timeline", f"time={3 * PERIOD},{3 * PERIOD + 120_000}")
    (start, _), (_, end) = kernel_of(3, 0), kernel_of(3, 2)
    before, (x, y), (to, _) = state(tab), spot(tab, start), spot(tab, end)
    tab.mouse.move(x + 2, y)
    tab.mouse.down()
    tab.mouse.move(to - 2, y, steps=3)
    tab.mouse.up()
    assert tab.text_content(".ruler text") == "80 µs"
    assert state(tab) == before | {"measure": f"{start},{end}"}
    tab.get_by_role("button", name="Zoom to it").click()
    assert numbers(state(tab)["time"]) == [start - 1_600, end + 1_600]


def test_the_wheel_zooms_at_the_pointer_and_a_drag_with_shift_pans(view):
    tab = view("spike", "timeline", f"time={3 * PERIOD},{3 * PERIOD + 120_000}")
    start, _ = kernel_of(3, 2)
    x, y = spot(tab, start)
    tab.mouse.move(x, y)
    tab.mouse.wheel(0, -500)
    expect(tab).not_to_have_url(re.compile(f"time={3 * PERIOD},"))
    left, right = numbers(state(tab)["time"])
    assert (right - left, spot(tab, start)[0]) == approx((60_000, x), abs=2)
    tab.keyboard.down("Shift")
    tab.mouse.down()
    tab.mouse.move(x - 200, y, steps=3)
    tab.mouse.up()
    tab.keyboard.up("Shift")
    assert spot(tab, start)[0] == approx(x - 200, abs=2)
    assert not {"measure", "event"} & set(state(tab))


def test_a_search_goes_from_match_to_match(view):
    tab = view("spike", "timeline", "inference=38")
    tab.keyboard.press("/")
    tab.keyboard.type("RELU")
    assert tab.inner_text(".found") == "40 found"
    for key, inference in [("Enter", 38), ("Enter", 39), ("Enter", 0), ("Shift+Enter", 39)]:
        tab.keyboard.press(key)
        assert (tab.inner_text(".found"), facts(tab)["Inference"]) == (
            f"{inference + 1} of 40",
            str(inference),
        )
        assert shows(tab, *kernel_of(inference, 1))


def test_a_search_finds_a_modules_kernels_inside_a_foreign_node(view, runs, show):
    modules = {module["name"]: module for module in show(*runs["aligned"], "--by", "module")["modules"]}
    tab = view("aligned", "timeline", "find=blocks.1.mlp.fc2")
    tab.get_by_label("Next match").click()
    assert facts(tab)["Module"] == "blocks.1.mlp.fc2"
    assert facts(tab)["Step's mean"] == f"{modules['blocks.1.mlp.fc2']['mean_ms']:.4f} ms"


def test_jumps_to_an_inference_a_phase_and_the_slowest(view, runs, show):
    tab = view("spike", "timeline")
    tab.get_by_role("button", name="Slowest").click()
    assert shows(tab, 25 * PERIOD, 25 * PERIOD + 496_000)
    assert facts(tab)["Latency"] == "0.4960 ms"
    tab.get_by_label("Next inference").click()
    assert shows(tab, 26 * PERIOD, kernel_of(26, 3)[1])
    tab.get_by_role("spinbutton").select_text()
    tab.keyboard.type("7")
    tab.keyboard.press("Enter")
    assert shows(tab, 7 * PERIOD, kernel_of(7, 3)[1])
    phases = show(*runs["spike"])["trace"]["phases"]
    tab.get_by_label("Go to a phase").select_option(index=len(phases))
    assert shows(tab, phases[-1]["start_ms"] * 1e6, phases[-1]["end_ms"] * 1e6)


def test_the_keys_select_measure_and_zoom(view):
    tab = view("spike", "timeline", "inference=3")
    tab.focus(".tracks")
    for key in "nmnnm":
        tab.keyboard.press(key)
    assert (tab.inner_text(".pane h2"), tab.text_content(".ruler text")) == ("pool", "80 µs")
    tab.keyboard.press("Enter")
    assert numbers(state(tab)["time"])[0] == kernel_of(3, 2)[0] - 2_000
    tab.keyboard.press("ArrowUp")
    assert tab.inner_text(".pane h2") == "cudaLaunchKernel"


def test_show_in_timeline_and_in_layers_bring_the_layer_into_sight(view, report, runs):
    page = report(*runs["trace"])
    layer = min(
        (one for one in page.data["profile"]["layers"] if one["mean_ms"]), key=lambda one: one["mean_ms"]
    )
    tab = view("trace", "summary", f"layer={layer['id']}&time=0,1000&filter=nothing+like+it&by=type")
    show_in(tab, "Timeline")
    own = [event for event in events_of(page) if event["layers"] == layer["id"]]
    assert any(
        shows(tab, event["start"], event["end"])
        for event in own
        if event["inferences"] == page.data["timeline"]["typical"]
    )
    assert is_in_sight(tab.locator("[data-track=layer] rect").first)
    show_in(tab, "Layers")
    assert tab.inner_text(".row.chosen .cell-order") == str(layer["id"])
    assert is_in_sight(tab.locator(".row.chosen"))


def test_an_inference_chosen_in_latency_is_shown(view):
    tab = view("spike", "latency", "time=0,1000")
    tab.get_by_label("Outliers").locator(".rank").first.click()
    tab.get_by_role("status").get_by_role("button", name="Show in Timeline").click()
    assert shows(tab, 25 * PERIOD, 25 * PERIOD + 496_000)


def test_engines_and_gpus_are_told_apart(corpus, visit, report, show):
    trace = corpus / "traces" / "nsys-two-gpus.sqlite.gz"
    tab = visit(report(trace).path, "view=timeline&time=0,1e12")
    lanes = tab.locator(".lane").all_text_contents()
    assert len(set(lanes)) == len(lanes)
    assert {lane.split(",")[0] for lane in lanes} >= {"GPU 0", "GPU 1"}
    titles = tab.locator(".subtitle").all_inner_texts()
    assert len(set(titles)) == len(show(trace)["trace"]["engines"]) > 1
    assert all(re.match(r"Engine \d on GPU.*: \S", title) for title in titles)
    open_tab(tab, "Latency")
    assert tab.get_by_label("Which engine").locator("option").count() == 2 * len(titles)


def test_every_kernel_of_a_long_build_can_be_reached_and_a_frame_draws_few(shared, visit, report):
    tab = visit(report(shared / "recorded" / "tensorrt" / "unet-build.lsrec.gz").path, "view=timeline")
    tab.evaluate(
        """() => {
          const {fillRect} = CanvasRenderingContext2D.prototype;
          window.drawn = 0;
          CanvasRenderingContext2D.prototype.fillRect = function (...box) {
            window.drawn++;
            fillRect.apply(this, box);
          };
        }"""
    )
    tab.get_by_label("Show the whole trace").click()
    assert 1_000 < tab.evaluate("window.drawn") < 20_000
    assert tab.locator("section[aria-label=Timeline] .notice").count() == 0
    tab.get_by_label("Search the timeline").fill("cuLaunchKernel")
    assert int(tab.inner_text(".found").split()[0].replace(",", "")) > 348_000


def test_a_longer_trace_says_what_it_aggregated(visit, report, tmp_path):
    page = report(write_nsys_trace(tmp_path / "trace.sqlite", 130_000))
    assert page.path.stat().st_size < 10e6
    assert "1,040,000 events" in visit(page.path, "view=timeline").inner_text(".notice")
