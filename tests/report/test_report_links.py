"""A link is the state: Reload and Back restore what was on the screen."""

import pytest
from report_page import middle, open_tab, state

# All that tells one state of a view from another.
PICTURE = """() => [
  document.querySelector(".workspace").innerText,
  [...document.querySelectorAll("select, input")].map((control) => control.value),
  [...document.querySelectorAll("[aria-pressed=true], .chosen")].map((chosen) => chosen.textContent),
  document.querySelector(".camera")?.getAttribute("transform").match(/[-\\d.]+/g)
    .map((n, at) => (+n).toFixed(at < 2 ? 0 : 2)),
]"""


def click(name):
    return lambda tab: tab.get_by_role("button", name=name).first.click()


def choose(label, option):
    return lambda tab: tab.get_by_label(label, exact=True).select_option(label=option)


def press(selector):
    return lambda tab: tab.locator(selector).first.click()


# Each choice is a step for Back.
CHOICES = {
    "layers": (
        "engine",
        [
            choose("Filter by type", "Convolution"),
            choose("Group", "By module"),
            press(".row.group"),
            press(".heading .cell-name button"),
        ],
    ),
    "model": ("engine", [click("body,"), press(".rank")]),
    "graph": ("long", [click("Unfold all"), click("Fold all")]),
    "latency": ("spike", [click("Sum of layers"), press(".rank")]),
    "timeline": ("spike", [click("Slowest"), click("Show the whole trace")]),
    "regions": ("aligned", [click("Each block"), press(".branch[aria-expanded=false]")]),
    "tuning": ("tuned", [click("pad-channels")]),
}


def picture(tab):
    state(tab)
    return tab.evaluate(PICTURE)


def reloaded(tab):
    state(tab)
    tab.reload()
    tab.wait_for_selector("main")
    return picture(tab)


@pytest.mark.parametrize("name", CHOICES)
def test_reload_and_back_restore_each_choice(view, name):
    run, choices = CHOICES[name]
    tab = view(run, name)
    pictures = [picture(tab)]
    for choice in choices:
        choice(tab)
        assert picture(tab) != pictures[-1]
        pictures.append(tab.evaluate(PICTURE))
    assert reloaded(tab) == pictures.pop()
    while pictures:
        tab.go_back()
        assert picture(tab) == pictures.pop()


@pytest.mark.parametrize(
    ("run", "name", "chart"), [("long", "graph", ".viewport"), ("spike", "timeline", ".tracks")]
)
def test_a_zoom_and_a_search_outlast_a_reload_and_another_view(view, run, name, chart):
    tab = view(run, name)
    tab.get_by_role("searchbox").fill("relu & 100% #1")
    opening = picture(tab)
    tab.mouse.click(*middle(tab.get_by_label("Zoom in")))
    tab.locator(f"{chart}[tabindex], {chart} [tabindex]").focus()
    tab.keyboard.press("ArrowRight")
    moved = picture(tab), state(tab)
    assert moved[0] != opening
    assert (reloaded(tab), state(tab)) == moved
    open_tab(tab, "Summary")
    tab.go_back()
    assert (picture(tab), state(tab)) == moved


def test_one_selection_follows_across_views_and_a_reload(view):
    tab = view("engine", "layers", ready=".row .code")
    tab.locator(".row .code").first.click()
    assert "tensor16x8x16" in tab.inner_text(".pane")
    tab.keyboard.press("4")
    tab.wait_for_selector(".node.chosen")
    assert state(tab).items() >= {"view": "graph", "layer": "1"}.items()
    tab.reload()
    assert "/stem/Conv" in tab.inner_text(".pane")
    tab.keyboard.press("Escape")
    tab.wait_for_selector(".pane", state="detached")


def test_a_link_to_what_the_report_lacks_still_opens(view):
    lacking = "layer=999&step=9&group=constructor:0&event=99999999&node=5&module=777"
    lacking += "&series=50&inference=9999&trial=3"
    unsound = "time=5,1&camera=0,0,0&measure=x,y&unfolded=0-999999999&by=__proto__&sort=up&type=<b>&engine=9"
    tab = view("spike", "timeline", f"{lacking}&{unsound}")
    for title in ("Layers", "Model", "Graph", "Latency", "Timeline"):
        open_tab(tab, title)
        assert tab.locator(".pane").count() == 0
