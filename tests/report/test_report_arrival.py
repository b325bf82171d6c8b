"""A link, a search or a choice brings the thing that it names into sight."""

import itertools

import pytest
from report_page import comes_into_sight, is_in_sight, numbers, open_tab, show_in, state
from report_runs import write_nsys_trace
from trace_making import Program, network, write_nsys

SHORT = {"width": 1366, "height": 520}


@pytest.fixture
def traced(visit, report, tmp_path):
    def go(program, fragment):
        page = report(write_nsys(program, tmp_path / "trace.sqlite"))
        return visit(page.path, fragment), page.data

    return go


def shows(tab, stretch):
    """Whether the timeline has all of it in sight, and not as a sliver."""
    start, end = numbers(state(tab)["time"])
    return start <= stretch["start"] and stretch["end"] <= end < start + 3 * (
        stretch["end"] - stretch["start"]
    )


def inference_in(data, wanted):
    return next(one for one in data["timeline"]["inferences"] if one["id"] == wanted)


@pytest.mark.parametrize("how", ["another view", "reload"])
def test_the_graph_still_follows_a_search_and_a_selection_after_it_was_left(view, how):
    tab = view("long", "graph", "unfolded=0-999", ready=".node")
    for move, target in [
        (lambda: tab.get_by_label("Search the graph").fill("/body/31/c"), ".node.found"),
        (lambda: tab.keyboard.press("j"), ".node.chosen"),
    ]:
        state(tab)
        if how == "reload":
            tab.reload()
        else:
            open_tab(tab, "Summary")
            open_tab(tab, "Graph")
        tab.wait_for_selector(".node")
        move()
        comes_into_sight(tab.locator(target).first)


def test_an_old_search_does_not_override_the_layer_to_show(view):
    tab = view("long", "graph", "search=/body/38/", ready=".node")
    open_tab(tab, "Layers")
    tab.locator(".row .code").first.click()
    open_tab(tab, "Graph")
    comes_into_sight(tab.locator(".node.chosen"))
    open_tab(tab, "Layers")
    show_in(tab, "Graph")
    comes_into_sight(tab.locator(".node.chosen"))
    assert "search" not in state(tab)


def test_a_layer_under_the_last_roof_is_shown_in_the_roofline(view):
    tab = view("sweep", "roofline", size=SHORT, ready=".point")
    point = tab.locator(".roofs section").last.locator(".point").last
    assert not is_in_sight(point)
    tab = view("sweep", "layers", f"layer={point.get_attribute('data-row').split(',')[0]}", size=SHORT)
    show_in(tab, "Roofline")
    comes_into_sight(tab.locator(".point.chosen").first)


def test_a_kernel_from_the_strip_is_shown_in_the_tree(view):
    tab = view("vit", "regions", "expanded=", size=SHORT, ready=".strip rect")
    tab.locator(".strip rect[fill^=var]").nth(8).click(force=True)
    comes_into_sight(tab.locator(".branch.kernel.chosen").first)


@pytest.mark.parametrize("by_link", [True, False])
def test_a_chosen_inference_replaces_an_earlier_kernel(view, report, runs, by_link):
    tab = view("spike", "timeline")
    tab.locator(".tracks").focus()
    tab.keyboard.press("n")
    assert "event" in state(tab)
    open_tab(tab, "Latency")
    tab.get_by_label("Outliers").locator(".rank").first.click()
    if by_link:
        tab.get_by_role("status").get_by_role("button", name="Show in Timeline").click()
    else:
        open_tab(tab, "Timeline")
    assert shows(tab, inference_in(report(*runs["spike"]).data, 25))
    assert tab.inner_text(".pane-head").startswith("Inference 25")


def test_the_link_beside_a_gap_shows_the_gap(traced):
    program, layers = Program(), network("a", layers=4)
    thread = program.thread()
    for run in range(20):
        with thread.range("ExecutionContext::enqueue", "TensorRT"):
            for name, [(kernel, us)] in layers:
                thread.pause(4700 if (run, name) == (12, "a2") else 0)
                with thread.range(name, "TensorRT"):
                    thread.launch(kernel, us)
        thread.wait()
    tab, _ = traced(program, "view=latency")
    tab.locator(".entry", has_text="idle before").first.get_by_role("button").click()
    start, end = numbers(state(tab)["measure"])
    assert end - start > 4.5e6 and shows(tab, {"start": start, "end": end})


def test_every_point_of_a_very_long_trace_leads_to_its_own_inference(visit, report, tmp_path):
    page = report(write_nsys_trace(tmp_path / "long.sqlite", 21_000))
    drawn = {one["id"] for one in page.data["timeline"]["inferences"]}
    points = page.data["series"][0]["inferences"]
    assert len(drawn) < 21_000 and set(points) <= drawn
    odd = next(point for point in points if point % 2)
    tab = visit(page.path, f"view=latency&inference={odd}")
    tab.get_by_role("status").get_by_role("button", name="Show in Timeline").click()
    assert shows(tab, inference_in(page.data, odd))


def test_latency_follows_an_inference_to_its_engine(view, report, runs):
    data = report(*runs["pipeline"]).data
    other = next(one for one in data["series"] if one["engine"] == 1)["inferences"][3]
    tab = view("pipeline", "timeline", "series=0")
    tab.get_by_role("spinbutton").press_sequentially(str(other))
    tab.keyboard.press("Enter")
    open_tab(tab, "Latency")
    assert f"Inference {other} took" in tab.inner_text("main")


def test_an_inference_that_was_not_traced_selects_none_in_the_timeline(view):
    tab = view("vit", "latency")
    tab.get_by_role("button", name="With copies").click()
    tab.locator(".series svg").click()
    assert "sample" in state(tab) and "inference" not in state(tab)


def test_inferences_that_overlap_have_rows_of_their_own(traced):
    program = Program()
    first, second = program.thread(1, stream=7), program.thread(2, stream=8)
    for _ in range(12):
        second.now = first.now + 480
        for thread in (first, second):
            thread.infer(network("a"))
        first.now = second.now + 50
    tab, data = traced(program, "view=timeline&time=0,99999999")
    pairs = itertools.pairwise(data["timeline"]["inferences"])
    assert any(0 < one["end"] - later["start"] < (one["end"] - one["start"]) / 2 for one, later in pairs)
    assert tab.locator("[data-track=inference]").count() == 2


def test_two_gpus_have_latencies_of_their_own_side_by_side(traced):
    program = Program()
    for device, us in enumerate((50, 100)):
        thread = program.thread(1 + device, device=device, stream=7 + device)
        for _ in range(12):
            thread.infer(network("a", us=us))
    tab, _ = traced(program, "view=latency")
    rows = tab.get_by_label("By GPU").locator(".rank")
    fast, slow = (float(row.locator(".time").first.inner_text().split()[0]) for row in rows.all())
    assert (fast, slow) == pytest.approx((0.68, 1.08), abs=0.02)
    rows.last.click()
    assert tab.inner_text(".stat:has-text('Min') b").startswith("1.08")
