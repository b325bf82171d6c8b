"""A program's stages in the page."""

import json

from report_page import spot, state


def test_the_stages_come_first_and_lead_to_their_engines_layers(view):
    tab = view("pipeline", "summary")
    card = tab.locator("main section").first
    assert card.get_attribute("aria-label") == "Stages"
    assert card.locator(".slowest-stage th").inner_text().split() == ["preprocess", "pipeline.py:29"]
    card.locator("tr", has_text="infer (engine 1)").get_by_text("Its layers").click()
    assert state(tab).items() >= {"view": "layers", "engine": "1"}.items()


def test_the_timeline_has_a_row_of_stages(view, report, runs):
    data = report(*runs["pipeline"]).data
    (lane,) = data["timeline"]["stage_lanes"]
    assert data["profile"]["stages"][0]["name"] == "preprocess"
    span = [one for one in lane["spans"] if one["stage"] == 0][5]
    tab = view("pipeline", "timeline", f"time={span['start']},{span['end']}")
    tab.mouse.move(*spot(tab, (span["start"] + span["end"]) / 2, "Stages", "stage"))
    assert "pipeline.py:29" in tab.inner_text(".tooltip")


def test_tensorflows_operators_on_the_cpu_are_a_row(visit, report, tmp_path):
    devices = {
        1: "/device:GPU:0/stream:all Compute",
        3: "/job:localhost/replica:0/task:0/device:CPU:0 Compute",
    }
    events = [
        {"name": "process_name", "ph": "M", "pid": pid, "args": {"name": devices[pid]}} for pid in devices
    ]
    for place, (pid, op) in enumerate([(1, "Conv2D"), (3, "ResizeBicubic"), (1, "MatMul")]):
        times = {"pid": pid, "tid": 0, "ts": 1000 * place, "dur": 1000}
        events.append({"ph": "X", "cat": "Op", "name": op, **times, "args": {"name": op.lower(), "op": op}})
    (tmp_path / "timeline.json").write_text(json.dumps({"traceEvents": events}))
    tab = visit(report(tmp_path / "timeline.json").path, "view=timeline&time=0,3000000")
    tab.mouse.move(*spot(tab, 1_500_000, "Host"))
    assert "resizebicubic" in tab.inner_text(".tooltip")
