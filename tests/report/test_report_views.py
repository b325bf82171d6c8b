"""What each view has to show."""

import itertools
import re
import shutil

import pytest
from pytest import approx
from report_page import facts, is_in_sight, middle, open_tab, show_in, state
from report_runs import SLOW_INFERENCE

# Firefox's getBoundingClientRect would add the halo around a text.
BOXES = """(all) => all.map((one) => {
  const {x, y, width, height} = one.getBBox(), {e, f} = one.getScreenCTM();
  return {left: e + x, right: e + x + width, top: f + y, bottom: f + y + height};
})"""
TREE = "(rows) => rows.map((row) => [+row.ariaLevel, row.querySelector('.name').textContent])"


@pytest.fixture
def counted(shared):
    folder = shared / "recorded" / "tensorrt"
    return [folder / f"unet.{ending}" for ending in ("lsrec.gz", "graph.json", "onnx", "ncu.csv.gz")]


def test_the_first_screen_has_the_latency_the_slowest_layer_and_a_priced_fix(view):
    tab = view("engine", "summary")
    for text in ("GPU latency", "Convolution in stem", "Potential saving", "--inputIOFormats"):
        assert is_in_sight(tab.get_by_text(text).first), text


def test_layers_with_no_times_are_listed_and_drawn(view):
    tab = view("no times", "layers", ready=".row .code")
    assert "0 ms" not in tab.inner_text("main")
    open_tab(tab, "Graph")
    tab.wait_for_selector(".node")


def test_the_table_is_sorted_by_time_and_can_be_searched(view):
    tab = view("engine", "layers", ready=".row .code")
    assert tab.locator(".row .code").first.inner_text() == "Convolution in stem"
    tab.keyboard.press("/")
    tab.keyboard.type("/body/2/")
    assert tab.locator(".row .code").count() == 3


@pytest.mark.parametrize("name", ["layers", "graph"])
def test_a_search_finds_every_name_as_it_is_shown(view, name):
    tab = view("unet", "summary")
    shown = tab.locator(".slowest .name.code, .strip .inside").all_text_contents()
    open_tab(tab, "Model")
    shown += [text for text in tab.locator(".tile b").all_inner_texts() if not text.startswith("(")]
    open_tab(tab, "Layers")
    tab.set_viewport_size({"width": 500, "height": 1200})
    shown += tab.locator(".row .code").all_inner_texts()
    assert any(text.startswith("Reformat before") for text in shown)
    open_tab(tab, name.capitalize())
    missed = tab.evaluate(
        """async (names) => {
          const missed = [], box = document.querySelector("input[type=search]");
          for (box.value of names) {
            box.dispatchEvent(new Event("input"));
            for (let turn = 0; turn < 9; turn++) await Promise.resolve();
            if (!document.querySelector(".row .code, .node.found")) missed.push(box.value);
          }
          return missed;
        }""",
        sorted(set(shown)),
    )
    assert missed == []


def test_a_match_in_the_graph_is_centred(view):
    tab = view("long", "graph", ready=".node")
    tab.get_by_label("Search the graph").fill("/body/31/")
    assert middle(tab.locator(".node.found .body").last) == approx(middle(tab.locator(".viewport")), abs=3)
    for key, found in [("Enter", "a"), ("Enter", "b"), ("Shift+Enter", "a"), ("Shift+Enter", "c")]:
        tab.keyboard.press(key)
        assert tab.inner_text(".pane h2").endswith(f" in body.31.{found}")
        state(tab)
        assert middle(tab.locator(".node.chosen .body")) == approx(middle(tab.locator(".viewport")), abs=3)


@pytest.mark.usefixtures("only_chromium")
def test_repeated_blocks_are_folded_until_asked_for(view):
    tab = view("long", "graph", ready=".node")
    folded = int(tab.inner_text(".status").split()[0])
    assert folded < 20
    tab.locator(".node.fold", has_text="more like").dblclick(delay=40)
    assert int(tab.inner_text(".status").split()[0]) > folded
    tab.get_by_text("Unfold all").click()
    tab.get_by_text("122 nodes").wait_for()


def test_an_outlier_can_be_selected_and_the_warm_up_is_left_out(view):
    tab = view("engine", "latency", ready=".bin")
    assert tab.inner_text(".stat:has-text('Inferences') b") == "77"
    tab.locator(".rank").first.click()
    assert state(tab)["inference"] == str(SLOW_INFERENCE)


def test_derived_and_estimated_times_are_drawn_apart(view):
    assert view("dla", "layers", ready=".row .code").locator(".row .time.derived").count() == 2
    assert view("onnx", "model", ready=".tile").locator(".tile.estimated").count() > 0
    assert view("engine", "layers", ready=".row .code").locator(".time.derived, .time.estimated").count() == 0


@pytest.mark.parametrize("width", [1366, 360])
@pytest.mark.parametrize("run", ["a100-resnet18-qat", "rtx3090-resnet50-fp16"])
def test_each_point_is_under_its_own_roof_and_no_labels_collide(corpus, visit, report, run, width):
    page = report(corpus / run)
    layers = page.data["profile"]["layers"]
    tab = visit(page.path, "view=roofline", size={"width": width, "height": 768})
    roofs = tab.locator(".roofs section").all()
    assert len(roofs) > 1
    for roof in roofs:
        place = roof.locator(".peak tspan").get_attribute("data-of").split(".")[-2]
        peak = page.data["profile"]["roofline"]["ceilings"][int(place)]["operations_per_s"]
        rows = roof.locator(".point").evaluate_all(
            "(points) => points.map((point) => parseInt(point.dataset.row))"
        )
        assert {layers[row]["work"]["peak_operations_per_s"] for row in rows} == {peak}
    assert tab.locator(".point-name").count() > 0
    for a, b in itertools.combinations(
        tab.locator(".point-name, .peak, .roofline .tick").evaluate_all(BOXES), 2
    ):
        assert (
            a["right"] <= b["left"]
            or b["right"] <= a["left"]
            or a["bottom"] <= b["top"]
            or b["bottom"] <= a["top"]
        )


def test_a_foreign_node_opens_into_modules_then_kernels_with_its_blocks_folded(view):
    tab = view("aligned", "regions", "expanded=0-999")
    rows = tab.get_by_role("treeitem").evaluate_all(TREE)
    assert rows[:3] == [[1, "blocks.[0-2]"], [2, "attn"], [3, "qkv"]]
    assert rows[3] == [4, "MatMul"]
    assert tab.locator(".branch:has-text('attn') .repeats").first.inner_text() == "3 × 0.0930 ms"
    tab.get_by_role("treeitem").nth(3).click()
    assert tab.locator(".pane .rank").count() == 3
    tab.get_by_role("button", name="Each block").click()
    assert {"0", "1", "2"} <= {
        name for level, name in tab.get_by_role("treeitem").evaluate_all(TREE) if level == 2
    }


def test_a_step_is_selected_on_its_own_and_shown_in_its_module(view, runs, show):
    region = next(layer for layer in show(*runs["aligned"])["layers"] if layer["steps"])
    tab = view("aligned", "layers", f"layer={region['id']}")
    tab.get_by_label("Steps").locator(".rank").nth(2).click()
    assert tab.inner_text(".pane h2") == region["steps"][2]["title"]
    assert tab.inner_text(".pane .own-name") == region["steps"][2]["name"]
    assert facts(tab)["Placed by"].startswith(region["steps"][2]["placed_by"])
    show_in(tab, "ForeignNode")
    assert is_in_sight(tab.locator(".branch.kernel.chosen").first)


def test_guesses_are_drawn_apart_from_measurements(view, shared, visit, report):
    folder = shared / "recorded" / "tensorrt"
    tab = visit(report(folder / "vit.lsrec.gz", folder / "vit.onnx").path, "view=regions&expanded=0-999")
    named = tab.locator(".branch.kernel", has_text="Attention").first
    assert (named.locator(".evidence").inner_text(), named.locator(".derived, .estimated").count()) == (
        "range",
        0,
    )
    hatched = tab.locator(".strip .guess").count()
    tab = view("aligned", "regions", "expanded=0-999")
    assert tab.locator(".strip .guess").count() > 30 > hatched
    assert tab.locator(".branch.kernel:has(.evidence.inferred) :is(.time.measured, i.measured)").count() == 0
    tab = view("blind", "regions")
    assert "only each region's total" in tab.inner_text(".notice")
    assert tab.locator(".branch.module .time.estimated").count() > 0
    assert tab.locator(".branch.module:not([aria-level='1']) .time.measured").count() == 0


def test_trials_are_a_tree_with_gain_interval_error_and_verdict(view, runs, show):
    tuning = show(*runs["batches"])["tuning"]
    tab = view("batches", "tuning")
    depths = {None: -1}
    for trial in tuning["trials"]:
        depths[trial["id"]] = depths[trial["parent"]] + 1
        row = tab.locator("button.trial", has=tab.get_by_text(trial["change"], exact=True))
        assert int(row.get_attribute("data-depth")) == depths[trial["id"]]
        shown = row.locator(".verdict").inner_text().lower().replace(" ", "-")
        assert trial["verdict"] == ("no-gain" if shown in ("slower", "gain-too-small") else shown)
        assert ("Best" in row.inner_text()) == (trial["id"] == tuning["best"])
        if trial["gain_ms"] is not None:
            assert row.locator(".with-interval u").count() == 1
            figures = row.locator("[data-of]").evaluate_all(
                "(all) => all.map((one) => one.dataset.of.split('.').pop())"
            )
            assert {"gain_ms", "margin_ms", "error"} <= set(figures)
    points = [middle(point) for point in tab.locator(".dot").all()]
    assert len(points) == len(tuning["batches"]) == 5
    assert points == sorted(points) == sorted(points, key=lambda point: -point[1])


def test_quantised_engines_are_points_that_show_their_modules_types(view, runs, show):
    tuning = show(*runs["quantized"])["tuning"]
    tab = view("quantized", "tuning")
    circles = tab.locator(".engine-point:not(.beaten) circle")
    points = sorted(middle(one) for one in circles.all())
    assert len(points) == len(tuning["front"]) == 5
    assert points == sorted(points, key=lambda point: point[1])  # the faster, the more is lost
    limit = middle(tab.locator(".limit-line"))[1]
    assert [y > limit for _, y in points] == [
        tuning["trials"][at]["accuracy"]["passed"] for at in tuning["front"]
    ]
    assert tab.locator(".product.accuracy").count() == 3
    tab.locator(".engine-point circle[data-tip^='Trial 3']").click()
    tab.wait_for_function("document.querySelectorAll('.product.accuracy').length == 1")
    assert "/layer2/layer2.1/conv2/Conv: it does 99.1% of the harm" in tab.inner_text(".given-back")

    tab = view("quantized", "model")
    for module, kind in (("layer2.1.conv2", "fp16"), ("layer2.1.conv1", "int8")):
        assert f"var(--{kind})" in tab.locator(f".tile[aria-label^='{module},']").get_attribute("style")


@pytest.mark.usefixtures("only_chromium")
def test_a_failed_trial_says_why_and_the_best_can_be_copied(view, runs, show):
    tab = view("tuned", "tuning")
    tab.get_by_role("button", name="optimization-level").click()
    assert "crashed" in tab.inner_text(".trial-detail")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for title, text in zip(("Layerscope", "trtexec", "Python"), show(*runs["tuned"])["reproduce"].values()):
        tab.get_by_label(f"Copy for {title}").click()
        tab.get_by_label(f"Copy for {title}").get_by_text("Copied").wait_for()
        assert tab.evaluate("navigator.clipboard.readText()") == text


def test_the_nodes_at_fault_are_on_the_graph(view, runs, show):
    fix = show(*runs["overflow"])["accuracy"]["fix"]
    tab = view("overflow", "summary")
    tab.get_by_role("button", name="This is the repaired engine").click()
    assert "Overflows: it reaches 769,440" in tab.get_by_label("At fault").inner_text()
    assert is_in_sight(tab.locator(".node.culprit"))
    for title in ("Accuracy", "Graph"):
        open_tab(tab, title)
        assert tab.locator(".node.culprit .line").all_text_contents() == ["/loud/Conv"]
        assert tab.locator(".node.kept .line").all_text_contents() == fix["keep_fp32"][1:]
    open_tab(tab, "Accuracy")
    tab.locator(".node.culprit").click()
    assert facts(tab)["Fix"] == "Keep it in FP32"


def test_counters_are_on_the_roofline_and_in_a_layers_details(counted, visit, report):
    tab = visit(report(*counted).path, "view=roofline")
    assert tab.locator(".roofs .point.measured").count() > 10
    row = tab.locator(".counters tr", has_text="LeakyReLU in dec1.0").first
    assert row.locator("[data-label='Tensor Cores']").inner_text().strip() == "25%"
    row.get_by_role("button").click()
    assert (facts(tab)["Read from DRAM"], facts(tab)["Tensor Cores"].strip()) == ("29.6 MB", "25%")
    assert re.match(r"\d+% of the GPU's limit: bound by", tab.inner_text(".limit"))


def test_memory_is_drawn_over_an_inference(view, runs, show):
    live = show(*runs["unet"])["memory"]["live"]
    tab = view("unet", "resources")
    chart, (x, _) = tab.locator("path.live").bounding_box(), middle(tab.get_by_text("Peak ≈"))
    tab.mouse.click(x, chart["y"] + 5)
    assert state(tab)["layer"] == str(live["peak_layer"])
    assert tab.locator(".live-chosen").bounding_box()["y"] == approx(chart["y"], abs=3)
    assert tab.get_by_label("Tensors alive at the peak").locator(".rank").count() == len(live["tensors"])


def test_energy_is_measured_and_a_layers_part_estimated(view):
    energy = view("h100-resources", "resources").get_by_label("Energy")
    assert energy.locator(".stat b").all_inner_texts() == ["273 mJ", "548.2 W", "124.7 W"]
    assert "≈32" in energy.locator(".rank", has_text="LeakyReLU in dec1.0").first.inner_text()


def test_the_rooflines_labels_tell_layers_apart(view):
    labels = view("h100-resources", "roofline").locator(".point-name").all_text_contents()
    assert len(set(labels)) == len(labels) > 1


def test_a_rest_of_the_recorder_is_no_idle_gpu(view, report, runs):
    (pause,) = report(*runs["rests"]).data["timeline"]["pauses"]
    tab = view("rests", "timeline")
    tab.goto(tab.url.split("#")[0] + f"#view=timeline&time={pause['start']},{pause['end']}")
    tab.locator("[data-track=phase] rect").nth(1).hover(force=True)
    tab.get_by_text("The recorder was off").wait_for()


def test_a_saving_outside_the_layers_is_no_share_of_them(shared, visit, report):
    tab = visit(report(shared / "recorded" / "tensorrt" / "resnet50-three-batches.lsrec.gz").path)
    price = tab.locator(".finding", has_text="Transfer bound").locator(".price").inner_text()
    assert price.endswith("ms end to end")


def test_the_title_is_the_files_own_name_or_else_their_folder(report, runs, tmp_path):
    folder = runs["engine"][0]
    assert report(folder / "profile.json", folder / "layers.json").data["title"] == "fp16"
    named = [shutil.copy(folder / name, tmp_path / f"net.{name}") for name in ("profile.json", "layers.json")]
    assert report(*named).data["title"].startswith("net.")
    (tmp_path / "service").mkdir()
    shutil.copy(*runs["rests"], tmp_path / "service" / "8563.lsrec.gz")
    assert report(tmp_path / "service").data["title"] == "service"


def test_a_regions_kernels_are_rows_of_the_table_under_it(view, runs, show):
    steps = show(*runs["vit"])["layers"][2]["steps"]
    tab = view("vit", "layers", ready=".row .code")
    assert (
        tab.locator(".row.nested .code").first.inner_text()
        == max(steps, key=lambda one: one["mean_ms"])["title"]
    )
    tab.get_by_label("Search layers").fill("blocks.1.mlp")
    assert all("blocks.1.mlp" in title for title in tab.locator(".row.nested .code").all_inner_texts())
    tab.locator(".row.nested").first.click()
    assert "blocks.1.mlp" in steps[int(state(tab)["step"])]["title"]
    assert tab.locator(".row.chosen").count() == 1
