"""One truth: every figure in every view is the one that `--json` gives."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from pytest import approx
from report_page import open_tab
from report_runs import shared_runs
from report_truth import Truth, reads_as

READ_FIGURES = (Path(__file__).parent / "read_figures.js").read_text()
GROUPINGS = ("module", "source", "type", "precision", "tactic", "kernel")
TALL = {"width": 1500, "height": 1500}
SHARED = shared_runs()
REAL = ["h100-tuned", "h100-overflow", "h100-resources", "rests", "pipeline", "sweep"]


def states_of(data):
    """Each view and its modes, and each kind of selection."""
    profile, timeline = data["profile"], data["timeline"]
    states = ["summary", "layers", "model", "graph", "graph&unfolded=", "roofline", "resources", "diff"]
    states += [f"layers&by={by}&open=0" for by in GROUPINGS]
    states += [f"layers&type={quote(group['name'])}" for group in data["groupings"]["type"][:1]]
    states += [
        f"latency&series={place}&inference={one['inferences'][0]}" for place, one in enumerate(data["series"])
    ]
    states += [f"tuning&trial={trial['id']}" for trial in (profile["tuning"] or {}).get("trials", [])]
    states += ["accuracy"] * bool(profile["accuracy"]) + ["graph&onnx=true&node=0"] * bool(profile["model"])
    states += ["regions&expanded=0-9999", "regions&each=true&group=unfolded:0"] * bool(data["regions"])
    if timeline:
        states.append(f"timeline&inference={timeline['slowest']}")
        states.append(f"timeline&event={sum(len(lane['names']) for lane in timeline['lanes']) - 2}")
    slowest = [f"layer={layer}" for layer in data["slowest"][:1]]
    selections = [
        *slowest,
        *(f"{layer}&step=0" for layer in slowest),
        "group=tree:0",
        "group=fold:0",
        "group=finding:0",
    ]
    return [f"view={state}" for state in states + [f"diff&{one}" for one in [*selections, "group=diff:0"]]]


def check_figures(tab, data, truth):
    shown = tab.evaluate(READ_FIGURES, states_of(data))
    assert shown["strays"] == []
    wrong = []
    for path, text, is_derived in shown["figures"]:
        value, basis = truth.expected(path)
        is_marked = basis is None or (text.startswith("≈"), is_derived) == (
            basis == "estimated",
            basis == "derived",
        )
        if not (reads_as(text, value) and is_marked):
            wrong.append((path, text, value, basis))
    assert wrong == []
    paths = {path for path, *_ in shown["figures"]}
    assert paths >= {"headline.mean_ms", *(f"profile.layers.{layer['id']}.mean_ms" for layer in truth.layers)}


def check_findings(data):
    """What a finding selects is as many layers as one of its counts, or as all of them together."""
    for finding, about in zip(data["profile"]["findings"], data["findings"]):
        nouns = r"(?:[\w/-]+ ){0,2}(?:layer|reformat|activation|kernel|foreign node|row)s?\b(?! norm)"
        counts = [
            int(count.replace(",", ""))
            for count in re.findall(rf"(?<![\d.])(\d[\d,]*) {nouns}", finding["message"])
        ]
        if counts and about["count"]:
            assert about["count"] in (*counts, sum(counts)), finding["message"]


@pytest.mark.parametrize("name", SHARED or ["corpus"])
def test_the_corpus_and_the_recordings(name, shared, cli, show, visit, report):
    files = [shared / path for path in SHARED[name]]
    if name.endswith(("missing-plugin.log", "other-gpu.log", "on-hopper.log")):
        assert cli("report", *files, "-o", "/dev/null", check=2).stderr
        return
    page = report(*files)
    check_figures(
        visit(page.path, size=TALL), page.data, Truth(page.data, lambda *flags: show(*files, *flags))
    )
    check_findings(page.data)


@pytest.mark.parametrize(
    "run",
    ["engine", "no times", "dla", "aligned", "blind", "tuned", "batches", "overflow", "quantized", *REAL],
)
def test_runs_of_other_kinds(run, runs, show, visit, report):
    page = report(*runs[run])
    check_figures(
        visit(page.path, size=TALL), page.data, Truth(page.data, lambda *flags: show(*runs[run], *flags))
    )
    check_findings(page.data)


def test_a_comparison(corpus, cli, show, visit, report):
    before, after = corpus / "a100-resnet18-qat", corpus / "a100-resnet18-qat-residual"
    page = report(after, "--baseline", before)
    truth = Truth(
        page.data,
        lambda *flags: show(after, *flags),
        lambda: json.loads(cli("diff", before, after, "--json").stdout),
    )
    check_figures(visit(page.path, size=TALL), page.data, truth)


def test_a_wrong_figure_would_be_noticed():
    assert reads_as("≈0.1235 ms", 0.12346) and not reads_as("0.1235 ms", 0.12356)
    assert reads_as("23.0%", 0.2304) and not reads_as("4.1%", 0.2304)
    assert reads_as("33.6 MB", 33.6e6) and not reads_as("33.6 kB", 33.6e6)
    assert reads_as("–", None) and not reads_as("0 ms", None)


def test_a_module_whose_layers_are_scattered_has_one_share(corpus, visit, report, show):
    modules = show(corpus / "detr", "--by", "module")["modules"]
    place = next(place for place, module in enumerate(modules) if module["name"] == "model.model.decoder")
    tab = visit(report(corpus / "detr").path)
    assert "model.model.decoder · 23.0%" in tab.text_content(".strip")
    open_tab(tab, "Model")
    assert "23.0%" in tab.locator(f".tile:has([data-of='modules.{place}.mean_ms'])").inner_text()
    open_tab(tab, "Graph")
    titles = tab.locator(".node.fold .line:first-of-type").all_text_contents()
    assert any(title.startswith("Layers ") for title in titles)
    assert not {"model.model", "model.model.decoder"} & set(titles)


def test_a_search_for_a_module_gives_the_time_that_the_command_gives(corpus, visit, report, show):
    modules = [one for one in show(corpus / "detr", "--by", "module")["modules"] if one["mean_ms"]]
    tab = visit(report(corpus / "detr").path, "view=layers", ready=".row .code")
    shown = tab.evaluate(
        """async (names) => {
          const times = [], box = document.querySelector("input[type=search]");
          for (box.value of names) {
            box.dispatchEvent(new Event("input"));
            for (let turn = 0; turn < 9; turn++) await Promise.resolve();
            times.push(document.querySelector(".status .time").textContent);
          }
          return times;
        }""",
        [module["name"] for module in modules],
    )
    assert len(modules) > 300
    assert [one["name"] for one, text in zip(modules, shown) if not reads_as(text, one["mean_ms"])] == []


def test_the_filter_by_type_has_the_groups_of_the_model_view(corpus, visit, report, show):
    groups = {group["name"]: group for group in show(corpus / "detr", "--by", "type")["groups"]}
    tab = visit(report(corpus / "detr").path, "view=layers", ready=".row .code")
    for name in ("Shuffle", "Convolution", "MatMul"):
        tab.get_by_label("Filter by type").select_option(label=name)
        assert tab.inner_text(".status").startswith(f"{len(groups[name]['layers'])} of ")
        assert reads_as(tab.inner_text(".status .time"), groups[name]["mean_ms"])


def test_other_matches_are_counted_and_never_added_up(view, runs, show):
    whole = show(*runs["engine"], "--by", "type")["groups"][0]
    tab = view("engine", "layers", "by=type&filter=Relu")
    assert (tab.inner_text(".status"), tab.locator(".status .time").count()) == ("10 of 14 layers", 0)
    assert "13 layers, of which 9 match" in tab.inner_text(".row.group")
    assert reads_as(tab.inner_text(".row.group .time"), whole["mean_ms"])


def test_a_filtered_group_counts_only_a_shared_layers_part(view, runs, show):
    groups = {group["name"]: group for group in show(*runs["engine"], "--by", "source")["groups"]}
    tab = view("engine", "layers", "by=source&filter=/body/2/a/&open=0-99")
    times = [float(text.strip("≈ ms")) for text in tab.locator(".row:not(.group) .time").all_inner_texts()]
    assert times == approx([groups[f"/body/2/a/{op}"]["mean_ms"] for op in ("Conv", "Relu")], abs=5e-5)


@pytest.mark.parametrize(("run", "title"), [("detr", "Tiny layers"), ("aligned", "Shape work")])
def test_a_finding_selects_as_many_layers_as_it_counts(request, run, title, runs, visit, report):
    files = runs.get(run) or [request.getfixturevalue("corpus") / run]
    tab = visit(report(*files).path)
    finding = tab.locator(".finding", has_text=title)
    count = re.search(r"(\d+) layers take", finding.inner_text())[1]
    finding.get_by_role("button", name=f"Select {count} layers").click()
    listed = tab.locator(".pane").get_by_label(f"{count} layers")
    while listed.locator(".ranking > .link").count():
        listed.locator(".ranking > .link").click()
    assert listed.locator(".rank").count() == int(count)


def test_the_cause_of_a_slow_inference_is_told(view, runs, show):
    profile = show(*runs["spike"])
    slow = profile["trace"]["engines"][0]["slowest"][0]
    tab = view("spike", "latency")
    cause = tab.locator(".cause").first.inner_text()
    assert cause.endswith(f"{slow['cause_ms']:.4f} ms in {profile['layers'][slow['layer']]['title']}")
    open_tab(tab, "Timeline")
    tab.get_by_role("button", name="Slowest").click()
    assert tab.inner_text(".pane .cause") == cause
