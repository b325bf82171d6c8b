"""Ways to look at the page and to work it."""

from urllib.parse import parse_qsl, urlsplit

PHONE = {"width": 360, "height": 740}
SECTIONS = {
    **dict.fromkeys(["Layers", "Model", "Graph", "ForeignNode"], "Engine"),
    **dict.fromkeys(["Latency", "Timeline"], "Time"),
    **dict.fromkeys(["Roofline", "Resources"], "Hardware"),
    **dict.fromkeys(["Tuning", "Accuracy", "Diff"], "Changes"),
}
# The page writes its URL at most this often. Timers fire in order, so one that is longer comes after it.
SETTLED = "new Promise((done) => setTimeout(done, 125))"
IS_IN_SIGHT = """(element) => {
  const {left, top, width, height} = element.getBoundingClientRect();
  const frame = element.closest(".table, .viewport, main").getBoundingClientRect();
  const [x, y] = [left + width / 2, top + height / 2];
  return frame.left <= x && x <= frame.right && frame.top <= y && y <= frame.bottom;
}"""


def state(tab):
    tab.evaluate(SETTLED)
    return dict(parse_qsl(urlsplit(tab.evaluate("location.href")).fragment, keep_blank_values=True))


def numbers(text):
    return [float(number) for number in text.split(",")]


def open_tab(tab, title):
    """Through its section, unless it is alone in that."""
    own = tab.get_by_role("tab", name=title, exact=True)
    if not own.count():
        tab.get_by_role("tab", name=SECTIONS[title], exact=True).click()
    own.click()
    tab.wait_for_selector(f"main[aria-label='{title}']")


def show_in(tab, title):
    tab.locator(".pane-links").get_by_role("button", name=title).click()
    tab.wait_for_selector(f"main[aria-label='{title}']")


def facts(tab):
    """The pane's facts, by their labels."""
    labels, values = (tab.locator(f".pane {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(labels, values))


def is_in_sight(locator):
    return locator.evaluate(IS_IN_SIGHT)


def comes_into_sight(locator):
    locator.page.wait_for_function(IS_IN_SIGHT, arg=locator.element_handle())


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def spot(tab, time, lane="GPU", kind="event"):
    """Where a moment of the trace is on the screen, in a row of the timeline."""
    start, end = numbers(state(tab)["time"])
    box = tab.locator(f"[data-track={kind}][data-lane^='{lane}'] rect").first.bounding_box()
    return box["x"] + box["width"] * (time - start) / (end - start), box["y"] + box["height"] / 2
