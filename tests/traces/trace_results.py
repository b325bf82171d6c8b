"""Short readings of `show --json`."""

import math

from pytest import approx

LEDGER_PARTS = ("kernels", "copies", "operators", "other_work", "launch", "gaps", "sync", "host")


def phases(result):
    return [phase["kind"] for phase in result["trace"]["phases"] if phase["kind"] != "setup"]


def times(result, engine=None):
    return {row["name"]: row["mean_ms"] for row in result["layers"] if engine in (None, row["engine"])}


def rows_of(result):
    """Those that took time, with a compiled region's steps in its place."""
    return [row for layer in result["layers"] for row in layer["steps"] or [layer] if row["mean_ms"]]


def slowest(result):
    return max(result["layers"], key=lambda layer: layer["mean_ms"])


def engines(result):
    """(inferences, total ms) of each reported engine, cheapest first."""
    found = [(e["iterations"], round(e["total_ms"], 6)) for e in result["engines"] if e["total_ms"]]
    return sorted(found, key=lambda engine: engine[1])


def kernel_totals(result):
    kernels = result["trace"]["kernels"]
    return sum(k["calls"] for k in kernels), round(sum(k["sum_ms"] for k in kernels), 4)


def findings(result):
    return {finding["id"]: finding for finding in result["findings"]}


def ledger(result, engine=0):
    found = result["trace"]["engines"][engine]["ledger"]
    assert math.fsum(found[f"{part}_ms"] for part in LEDGER_PARTS) == approx(found["wall_ms"])
    assert min(found.values()) >= 0
    return found
