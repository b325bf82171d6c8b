"""The page as a whole, in a real browser. `visit` fails a test on any console message or request."""

import pytest
from report_page import PHONE, numbers, open_tab, state
from report_runs import write_engine, write_kineto_trace

# What each view draws when it has data.
MARKS = {
    "summary": ".hero",
    "layers": ".row .code",
    "model": ".tile",
    "graph": ".node",
    "roofline": ".roofs .point",
    "latency": ".bin",
    "timeline": ".tracks",
    "diff": ".step",
    "regions": ".branch",
    "resources": ".stat, .live",
    "tuning": ".trial",
    "accuracy": ".verdict",
}
ALWAYS = {"summary", "layers", "model", "graph"}
FILLED = {
    "engine": ALWAYS | {"roofline", "latency", "resources"},
    "times only": ALWAYS,
    "onnx": ALWAYS | {"regions"},
    "dla": ALWAYS,
    "trace": ALWAYS | {"latency", "timeline"},
    "diff": ALWAYS | {"latency", "diff", "resources"},
    "unet": ALWAYS | {"roofline", "latency", "timeline", "resources"},
    "aligned": ALWAYS | {"roofline", "latency", "timeline", "regions"},
    "batches": ALWAYS | {"latency", "resources", "tuning", "accuracy"},
    "quantized": ALWAYS | {"latency", "resources", "tuning", "accuracy"},
    "overflow": ALWAYS | {"roofline", "latency", "resources", "accuracy"},
    "sweep": ALWAYS | {"roofline", "latency", "timeline", "regions", "resources"},
    "h100-resources": ALWAYS | {"roofline", "latency", "timeline", "resources"},
    "h100-tuned": ALWAYS | {"roofline", "latency", "timeline", "resources", "tuning", "accuracy"},
}
HOSTILE = "</script><img src=x onerror=alert(1)>"

# For each view: what it draws, what sticks out sideways, and what a mouse can work but no key can reach.
SURVEY = """async ([marks, selection]) => {
  const found = {};
  // Charts learn of a new size in the next frame.
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  for (const [view, mark] of Object.entries(marks)) {
    history.replaceState(null, "", `#view=${view}&${selection}`);
    dispatchEvent(new PopStateEvent("popstate"));
    for (let turn = 0; turn < 12; turn++) await Promise.resolve();
    const all = [...document.querySelectorAll(".app *")];
    const sticksOut = (one) => {
      const frame = one.parentElement.closest(".card, .pane, .app").getBoundingClientRect();
      const {width, right} = one.getBoundingClientRect();
      return width > 0 && right > frame.right + 1;
    };
    const isClipped = (one) => one.parentElement.closest("svg, .name, .tile, .cell-name, select");
    const isOutOfReach = (one) =>
      getComputedStyle(one).cursor === "pointer" && !one.closest("button, summary, [tabindex='0'], .legend");
    const describe = (one) => one.outerHTML.slice(0, 120);
    const text = document.querySelector(".workspace").innerText;
    found[view] = {
      isFilled: Boolean(document.querySelector(`main :is(${mark})`)),
      hasRemedy: Boolean(document.querySelector(".empty .command")),
      faults: [
        ...all.filter((one) => !isClipped(one) && sticksOut(one)).map((one) => `too wide: ${describe(one)}`),
        ...all.filter(isOutOfReach).map((one) => `no key: ${describe(one)}`),
        ...(text.match(/\\b(undefined|null|NaN(?!, Inf))\\b/g) ?? []),
      ],
    };
  }
  return found;
}"""


@pytest.mark.parametrize("run", FILLED)
def test_every_view_fits_can_be_reached_and_draws_or_says_what_would_fill_it(view, run):
    tab = view(run, "summary", scheme="dark")
    for size, selection in [
        (PHONE, "layer=1&trial=1"),
        ({"width": 900, "height": 700}, "layer=1&trial=1"),
        ({"width": 1366, "height": 768}, ""),
    ]:
        tab.set_viewport_size(size)
        found = tab.evaluate(SURVEY, [MARKS, selection])
        assert {name for name in found if found[name]["isFilled"]} == FILLED[run]
        assert {name for name in found if found[name]["hasRemedy"]} == set(MARKS) - FILLED[run]
        assert {name: one["faults"] for name, one in found.items() if one["faults"]} == {}, size


def test_the_keyboard_alone_works_the_charts(view):
    def reach(label):
        for _ in range(60):
            tab.keyboard.press("Tab")
            if tab.evaluate("document.activeElement.ariaLabel ?? ''").startswith(label):
                return
        pytest.fail(f"Tab does not reach {label}")

    tab = view("unet", "summary")
    for title, label, key, field in [
        ("Summary", "In execution order", "ArrowRight", "layer"),
        ("Layers", "Layers", "End", "layer"),
        ("Graph", "Graph", "n", "layer"),
        ("Roofline", "Roofline for", "ArrowRight", "layer"),
        ("Latency", "Latency", "ArrowRight", "inference"),
        ("Timeline", "Timeline", "n", "event"),
        ("Resources", "Memory over", "ArrowRight", "layer"),
    ]:
        tab.keyboard.press("Escape")
        open_tab(tab, title)
        reach(label)
        tab.keyboard.press(key)
        assert field in state(tab), title


def test_the_keyboard_folds_the_graph_and_the_tree(view):
    tab = view("long", "graph", "unfolded=")
    tab.focus(".viewport > svg")
    before = tab.inner_text(".status")
    for _ in range(5):
        if not tab.locator(".node.fold.chosen").count():
            tab.keyboard.press("n")
    tab.keyboard.press("Enter")
    assert tab.inner_text(".status") != before
    tab.keyboard.press("f")
    assert tab.inner_text(".status") == before
    tab = view("aligned", "regions")
    tab.get_by_role("treeitem").first.focus()
    for keys, name in [("Down Right Down", "attn.qkv"), ("Left Left Left Down", "mlp")]:
        for key in keys.split():
            tab.keyboard.press(f"Arrow{key}")
        tab.keyboard.press("Enter")
        assert tab.inner_text(".pane h2") == f"blocks.[0-2].{name}"


def test_only_views_with_something_to_show_have_tabs_and_the_help_names_the_others(view):
    def tabs(label):
        return tab.get_by_role("tablist", name=label).get_by_role("tab").all_inner_texts()

    tab = view("h100-tuned", "graph")
    assert tabs("Sections") == ["Summary", "Engine", "Time", "Hardware", "Changes"]
    assert tabs("Views") == ["Layers", "Model", "Graph"]
    tab.get_by_role("tab", name="Engine").focus()
    for key in ("ArrowRight", "ArrowLeft"):
        tab.keyboard.press(key)
    assert state(tab)["view"] == "graph"
    tab = view("times only", "summary")
    assert (tabs("Sections"), tabs("Views")) == (["Summary", "Engine"], [])
    tab.keyboard.press("?")
    tab.get_by_text("Views that need more files").click()
    assert "--exportTimes" in tab.inner_text(".more-views")


def test_closing_the_pane_gives_the_focus_back(view):
    tab = view("engine", "summary")
    tab.locator(".slowest .rank").nth(2).click()
    tab.get_by_label("Clear the selection").focus()
    tab.keyboard.press("Enter")
    tab.wait_for_selector(".pane", state="detached")
    assert tab.locator(".slowest .rank").nth(2).evaluate("(row) => row === document.activeElement")


@pytest.mark.parametrize(
    ("run", "name", "rows"),
    [("vit", "regions", ".branch"), ("h100-tuned", "tuning", "button.trial"), ("vit", "model", ".tile")],
)
def test_a_tree_is_one_stop_for_tab_and_the_arrows_move_in_it(view, run, name, rows):
    def focused():
        return tab.locator(rows).evaluate_all("(all) => all.indexOf(document.activeElement)")

    tab = view(run, name, ready=rows)
    tab.locator(rows).first.focus()
    for key, place in [("ArrowDown", 1), ("End", tab.locator(rows).count() - 1), ("Home", 0), ("Tab", -1)]:
        tab.keyboard.press(key)
        assert focused() == place, key


def test_a_selection_leaves_the_graph_room_on_a_phone(view):
    tab = view("vit", "graph", "layer=1", size=PHONE, ready=".node")
    graph, frame = tab.locator(".viewport").bounding_box(), tab.locator("main").bounding_box()
    assert graph["height"] > 240 and graph["y"] + graph["height"] <= frame["y"] + frame["height"]


@pytest.mark.usefixtures("only_chromium")
def test_a_finger_scrolls_the_page_over_the_timeline_and_pans_it_sideways(browser, report, runs):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as phone:
        tab = phone.new_page()
        tab.goto(f"{report(*runs['vit']).path.as_uri()}#view=timeline")
        screen = phone.new_cdp_session(tab)

        def swipe(across, down):
            box = tab.locator(".tracks").bounding_box()
            points = [[{"x": 180 + across * step, "y": box["y"] + 150 + down * step}] for step in range(8)]
            for kind, touching in zip(["Start", *["Move"] * 7, "End"], [*points, []]):
                screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touching})

        tab.wait_for_selector(".tracks")
        before = numbers(state(tab)["time"])
        swipe(-15, 0)
        assert numbers(state(tab)["time"])[0] > before[0]
        swipe(0, -15)
        tab.wait_for_function("document.querySelector('main').scrollTop > 40")


def test_help_keeps_the_focus_and_closes(view):
    tab = view("dla", "summary")
    tab.keyboard.press("?")
    assert tab.evaluate("document.activeElement.closest('dialog:modal') !== null")
    tab.keyboard.press("Escape")
    tab.wait_for_selector("dialog", state="detached")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.usefixtures("only_chromium")
def test_the_theme_follows_the_system(view, scheme):
    assert view("dla", "summary", scheme=scheme).get_attribute("html", "data-theme") == scheme


def test_a_name_stays_text(visit, report, tmp_path):
    hostile = write_engine(tmp_path / "engine", stem=HOSTILE)
    trace = write_kineto_trace(tmp_path / "trace.json", 5, kernels=(HOSTILE, "relu"))
    for page in (report(hostile, "--baseline", write_engine(tmp_path / "plain")), report(trace)):
        layer = next(row["id"] for row in page.data["profile"]["layers"] if row["name"].startswith(HOSTILE))
        tab = visit(page.path, f"layer={layer}")
        for number in "12345678":
            tab.keyboard.press(number)
            assert HOSTILE in tab.inner_text(".pane")
            assert tab.locator("img").count() == 0
    open_tab(tab, "Timeline")
    tab.get_by_label("Kernels").first.locator(".rank", has_text="onerror").click()
    assert state(tab)["find"] == HOSTILE
    assert "<" not in tab.url


def test_the_page_holds_the_json_of_show_and_the_licences(report, runs, show):
    page = report(*runs["engine"])
    assert page.data["profile"]["layers"] == show(*runs["engine"])["layers"]
    assert "== preact ==" in page.path.read_text()
