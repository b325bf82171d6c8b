"""Figures and words that stand together agree, and each says what it is."""

import json
import re

from pytest import approx
from report_page import is_in_sight
from trace_making import Program, network, write_nsys


def number_in(tab, selector):
    return float(re.search(r"[\d.]+", tab.inner_text(selector))[0])


def test_the_speed_up_is_the_ratio_of_the_times_beside_it(view):
    tab = view("h100-tuned", "tuning")
    baseline, best = (number_in(tab, f".hero-top .stat:nth-child({place}) b") for place in (1, 2))
    assert baseline / best == approx(number_in(tab, ".headline b"), abs=0.005)


def test_a_trial_that_was_not_kept_says_why_and_int8_is_called_that(view):
    tab = view("h100-tuned", "tuning", "trial=5")
    assert tab.inner_text(".trial.chosen .verdict") == "Gain too small"
    assert "1.9% faster than its parent" in tab.inner_text(".trial-detail")
    assert tab.inner_text(".trial:has-text('input-layout') .verdict") == "Slower"
    tab.get_by_role("button", name="int8").click()
    assert "INT8 against FP32" in tab.inner_text(".trial-detail")


def test_a_repaired_engine_is_not_said_to_fail(view):
    text = view("h100-overflow", "summary").inner_text(".hero")
    assert "with 4 nodes in FP32, it passes the check" in text and "did not pass" not in text


def test_a_reformats_copy_is_named_after_the_reformat(view):
    tensors = view("h100-resources", "resources").get_by_label("Tensors alive at the peak")
    assert tensors.locator(".name").first.inner_text() == "Output of Reformat before dec1.0"


def test_a_layer_that_memory_holds_back_says_which_memory(view, report, runs):
    layers = report(*runs["h100-resources"]).data["profile"]["layers"]
    bound = {
        one["work"]["verdict"]: one for one in layers if one["work"] and one["work"]["bound"] == "memory"
    }
    assert set(bound) == {"bound by memory (DRAM)", "bound by memory (L2 or L1)"}
    for verdict, layer in bound.items():
        assert verdict in view("h100-resources", "layers", f"layer={layer['id']}").inner_text(".pane .limit")


def test_the_kernels_of_a_build_are_said_to_be_counted(view, visit, report, tmp_path):
    program = Program()
    thread = program.thread()
    thread.build(network("a"))
    for _ in range(12):
        thread.infer(network("a"))
    tab = visit(report(write_nsys(program, tmp_path / "built.sqlite")).path, "view=timeline")
    assert "the builder tried" in tab.inner_text("section[aria-label=Kernels]")
    assert "builder" not in view("spike", "timeline").inner_text("section[aria-label=Kernels]")


def test_every_outlier_is_listed(visit, report, tmp_path):
    times = [{"startEnqMs": 1000 + run, "computeMs": 3 if run % 10 == 0 else 1} for run in range(410)]
    (tmp_path / "times.json").write_text(json.dumps(times))
    outliers = visit(report(tmp_path / "times.json").path, "view=latency").get_by_label("Outliers")
    outliers.get_by_role("button", name="more").click()
    assert outliers.locator(".rank").count() == 41


def test_the_roofline_names_its_slowest_layers_and_draws_them_on_top(view, report, runs):
    layers = report(*runs["sweep"]).data["profile"]["layers"]
    roof = view("sweep", "roofline", ready=".point").locator(".roofs section").first
    rows = roof.locator(".point").evaluate_all("(all) => all.map((one) => one.dataset.row.split(','))")
    times = [(layers[int(a)]["steps"][int(b)] if b else layers[int(a)])["mean_ms"] for a, b in rows]
    assert len(times) > 30 and times == sorted(times)
    assert roof.locator(".point-name").count() == 5


def test_no_name_of_a_tile_is_cut_twice_or_to_a_stub(corpus, visit, report):
    tab = visit(report(corpus / "detr").path, "view=model", ready=".tile")
    names = tab.locator(".tile b").evaluate_all(
        "(all) => all.map((one) => [one.textContent, one.scrollWidth > one.clientWidth])"
    )
    assert len(names) > 30
    assert [name for name, is_cut in names if is_cut or ("…" in name and len(name) < 6)] == []


def test_the_tree_of_a_foreign_node_opens_on_modules_under_its_key(view):
    tab = view("vit", "regions")
    assert tab.locator(".branch.kernel:not([aria-level='2'])").count() == 0
    assert {"attn", "mlp"} <= set(tab.locator(".branch .name").all_inner_texts())
    key = tab.get_by_text("Solid bars are measured")
    assert is_in_sight(key) and key.bounding_box()["y"] < tab.locator(".tree").bounding_box()["y"]


def test_a_sweep_opens_on_its_best_point_and_its_limit(view):
    card = view("sweep", "summary").locator(".sheet > .card").first
    assert "3,961" in card.inner_text() and "count: 8" in card.inner_text()
    assert card.locator(".limit-line").count() == 1


def test_a_transformers_summary_has_the_modules_of_the_terminal(view, cli, runs):
    text = cli(*runs["vit"]).stdout
    rows = view("vit", "summary").get_by_label("Slowest modules").locator(".rank").all()
    assert rows[0].locator(".name").inner_text() == "blocks.[0-2].mlp"
    for row in rows:
        name, time = (row.locator(part).inner_text() for part in (".name", ".time"))
        assert re.search(rf"{time.strip('≈ ms')} .* {re.escape(name)} ", text), name
