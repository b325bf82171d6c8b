"""What each figure on the page should be, worked out from `--json` alone.

The page's own data only says what a figure is about: which layers a fold covers, which module a row is.
"""

import functools
import re
import statistics
from decimal import Decimal

from pytest import approx

PREFIXES = {"µ": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
NUMBER = re.compile(r"≈?(<?)([+−-]?[\d,.]+(?:e[+-]?\d+)?) ?(%|[µmkMGTP]?(?:B|op|J)$)?")


def reads_as(text, value):
    """Whether the text is that value, to the digits that it has."""
    if value is None:
        return text in ("", "–")
    below, digits, unit = NUMBER.match(text).groups()
    scale = 0.01 if unit == "%" else PREFIXES[re.sub("B|op|J", "", unit or "")]
    shown = Decimal(digits.replace("−", "-").replace(",", ""))
    if below:
        return abs(value) < float(shown) * scale
    half_digit = 0.5 * 10.0 ** shown.as_tuple().exponent
    if shown == 0 and text.endswith("ms"):
        half_digit = 0.00005
    return abs(float(shown) - value / scale) <= half_digit * (1 + 1e-6)


def member(value, keys):
    for key in keys:
        value = value[int(key)] if isinstance(value, list) else value[key]
    return value


class Truth:
    def __init__(self, page_data, show, diff=None):
        """`show(*flags)` gives the run's JSON, and `diff()` that of its comparison."""
        self.page, self.show, self.diff = page_data, functools.cache(show), diff and functools.cache(diff)
        self.json = self.show("--by", "module")
        self.layers = self.json["layers"]

    def expected(self, path):
        """The figure's value, and its basis where the JSON has one."""
        root, *keys = path.split(".")
        owner = getattr(self, f"of_{root}")(keys[:-1], member(self.page[root], keys[:-1]))
        value = member(owner, keys[-1:])
        basis = owner.get("basis") if keys[-1] == "mean_ms" else None
        return len(value) if isinstance(value, list) else value, basis

    def timed(self, mean_ms, **others):
        total = self.json["total_ms"]
        return others | {
            "mean_ms": mean_ms,
            "share": mean_ms / total if total and mean_ms is not None else None,
        }

    def sum_of(self, rows):
        times = [row["mean_ms"] for row in rows if row["mean_ms"] is not None]
        return self.timed(sum(times) if times else None, count=len(rows), layers=rows)

    def rows_of(self, group):
        divided = {layer for layer, _ in group["steps"]}
        steps = [self.layers[layer]["steps"][step] for layer, step in group["steps"]]
        return steps + [self.layers[layer] for layer in group["layers"] if layer not in divided]

    def same_group(self, own, told):
        assert (own["name"], own["layers"]) == (told["name"], told["layers"])
        return told | self.timed(told["mean_ms"])

    def part_of(self, own, told, part):
        """No JSON has a layer's part of a group, but the parts must add up to the group."""
        parts = {one["layer"]: one["mean_ms"] for one in own["partial"] if one["step"] is None}
        whole = sum(parts.get(layer, self.layers[layer]["mean_ms"] or 0) for layer in told["layers"])
        assert whole == approx(told["mean_ms"])
        row = self.layers[part["layer"]]
        if part["step"] is not None:
            given = {one["step"]: one["mean_ms"] for one in own["partial"] if one["layer"] == row["id"]}
            steps = [step for layer, step in own["steps"] if layer == row["id"]]
            total = sum(given.get(step, row["steps"][step]["mean_ms"]) for step in set(steps))
            assert total == approx(given.get(None, row["mean_ms"]))
            row = row["steps"][part["step"]]
        assert part["mean_ms"] <= row["mean_ms"] * (1 + 1e-9)
        return self.timed(part["mean_ms"])

    def of_profile(self, keys, _):
        return member(self.json, keys)

    def of_headline(self, _, own):
        latency = self.json["latency"]
        by_label = {"GPU latency": latency["gpu_ms"], "Latency": latency["host_ms"]}
        if latency["untraced"] and latency["untraced"]["latency"]:
            by_label["Latency with no tracing"] = latency["untraced"]["latency"]["mean_ms"]
        return {"mean_ms": by_label.get(own["label"].split(",")[0], self.json["total_ms"])}

    def of_rest(self, *_):
        return self.sum_of([layer for layer in self.layers if layer["id"] not in self.page["slowest"]])

    def of_reformats(self, *_):
        return self.sum_of([layer for layer in self.layers if layer["role"] == "reformat"])

    def of_groupings(self, keys, own):
        if keys[0] == "reformat":
            return self.sum_of(self.rows_of(own))
        if keys[0] == "part":
            # The JSON lacks these, but they divide the whole. Another test holds them to the terminal's.
            parts = self.page["groupings"]["part"]
            assert sum(one["mean_ms"] or 0 for one in parts) == approx(self.json["total_ms"])
            return own | self.timed(own["mean_ms"])
        group, told = (
            member(self.page["groupings"], keys[:2]),
            self.show("--by", keys[0])["groups"][int(keys[1])],
        )
        return self.part_of(group, told, own) if "partial" in keys else self.same_group(own, told)

    def of_modules(self, keys, own):
        place, modules = int(keys[0]), self.json["modules"]
        if "partial" in keys:
            return self.part_of(self.page["modules"][place], modules[place], own)
        if "own" not in keys:
            return self.same_group(own, modules[place])
        children = sum(module["mean_ms"] or 0 for module in modules if module["parent"] == place)
        return self.timed(modules[place]["mean_ms"] - children)

    def of_folds(self, _, own):
        named = [module for module in self.json["modules"] if module["name"] == own["label"]]
        stretch = self.sum_of(self.layers[own["first"] : own["last"] + 1])
        assert not named or named[0]["mean_ms"] == approx(stretch["mean_ms"]), own["label"]
        return stretch

    def of_regions(self, keys, own):
        if keys[0] == "evidence":
            assert {row["placed_by"] for row in self.rows_of(own)} == {own["placed_by"]}
            return self.sum_of(self.rows_of(own))
        modules = (self.show("--by", "module", "--fold") if keys[0] == "folded" else self.json)["modules"]
        place, module = int(keys[1]), member(self.page["regions"], keys[:2])
        told = self.same_group(module, modules[place])
        if "kernels" not in keys:
            return told | {"each_ms": told["mean_ms"] and told["mean_ms"] / told["repeats"]}
        inside = [*module["kernels"], *(child for child in modules if child["parent"] == place)]
        assert sum(one["mean_ms"] or 0 for one in inside) == approx(told["mean_ms"] or 0)
        rows = self.sum_of(self.rows_of(own))
        return rows | self.timed(own["mean_ms"]) if own["is_divided"] else rows

    def of_findings(self, keys, own):
        saving = self.json["findings"][int(keys[0])]["at_stake_ms"]
        return self.timed(saving, count=len(self.rows_of(own)))

    def of_sizes(self, keys, own):
        """The JSON has shapes and types but no sizes, so these are held only against each other."""
        sizes = self.page["sizes"][keys[0]]
        assert sizes["bytes"] == approx(sum(one["bytes"] for one in sizes["layers"]))
        return {"bytes": own["bytes"], "share": sizes["bytes"] and own["bytes"] / sizes["bytes"]}

    def of_timings(self, keys, _):
        times = self.json["trace"]["engines"][int(keys[0])]["ledger"]
        return {key: ms / times["wall_ms"] for key, ms in times.items()}

    def spread_of(self, series):
        if series["engine"] is None:
            return self.json["latency"]["spread"][series["measure"]]
        if series["gpu"] is not None:
            return series["spread"]
        if series["measure"] == "layers":
            return {"mean_ms": self.json["engines"][series["engine"]]["total_ms"]}
        (timing,) = (one for one in self.json["trace"]["engines"] if one["engine"] == series["engine"])
        return timing[series["measure"]]

    def of_series(self, keys, own):
        """The JSON has no single inferences, but they must have its spread."""
        series = self.page["series"][int(keys[0])]
        told, samples = self.spread_of(series), series["ms"]
        if series["engine"] is not None and series["gpu"] is None:
            assert series["count"] == self.json["engines"][series["engine"]]["iterations"]
        if len(samples) == series["count"]:
            found = {"mean_ms": statistics.fmean(samples), "min_ms": min(samples), "max_ms": max(samples)}
            for key, value in found.items():
                assert told.get(key) is None or value == approx(told[key], rel=1e-4), (series["measure"], key)
        if "outliers" in keys:
            assert own["ms"] == samples[series["inferences"].index(own["inference"])]
            return own | {"excess_ms": own["ms"] - series["spread"]["median_ms"]}
        return own | told if "spread" in keys else own

    def of_timeline(self, _, own):
        series = next(
            one
            for one in self.page["series"]
            if (one["engine"], one["measure"]) == (own["engine"], "latency")
            and one["gpu"] in (None, own["gpu"])
        )
        self.of_series([self.page["series"].index(series)], series)
        return own | {"latency_ms": series["ms"][series["inferences"].index(own["id"])]}

    def of_diff(self, keys, own):
        told = self.diff()
        if not keys:
            before, after = told["gate"]["before_ms"], told["gate"]["after_ms"]
            outside = after - before - told["delta_ms"]
            return told | {"speedup": before / after, "slowdown": after / before, "outside_ms": outside}
        if not keys[0].endswith("_steps"):
            return member(told, keys)
        changes = told[keys[0].replace("_steps", "s")]
        if own["index"] >= 0:
            return changes[own["index"]]
        shown = sum(
            changes[step["index"]]["delta_ms"] for step in self.page["diff"][keys[0]] if step["index"] >= 0
        )
        return {"delta_ms": told["delta_ms"] - shown}
