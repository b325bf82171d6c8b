"""Ranks the nodes by the error that quantising each of them causes."""

import heapq
import time
from typing import Callable, Dict, List, Tuple

from ..events import Events
from .choice import Quantization
from .on_cpu import Subject
from .pairs import Pairs, Use
from .probe import Probe

_SECONDS = 90


def by_halving(count: int, measure: Callable[[range], float], goes_on: Callable[[], bool]) -> List[float]:
    """The harm of each of `count` things. It splits the most harmful stretch first, so that it has found the
    worst of them whenever it must stop. What is then still together shares its harm evenly.
    """
    harms = [0.0] * count
    waiting: List[Tuple[float, int, int]] = [(0.0, 0, count)]
    while waiting:
        _, start, stop = heapq.heappop(waiting)
        middle = (start + stop) // 2
        for half in filter(None, (range(start, middle), range(middle, stop))):
            harm = measure(half)
            harms[half.start : half.stop] = [harm / len(half)] * len(half)
            if len(half) > 1:
                heapq.heappush(waiting, (-harm, half.start, half.stop))
        if not goes_on():
            break
    return harms


def measure_harm(subject: Subject, quantization: Quantization, events: Events) -> Dict[str, float]:
    """Each group's share of all the harm."""
    uses = Pairs(subject.graph, quantization.type, quantization.channels).by_node(quantization.nodes)
    by_group: Dict[str, List[Use]] = {}
    for one in quantization.nodes:
        by_group.setdefault(one.group, []).extend(uses.get(one.node, []))
    groups, start = list(by_group), time.monotonic()
    probe = Probe(subject, set(uses), _SECONDS / (2 * len(groups)))  # which leaves time to try each alone

    def measure(chosen: range) -> float:
        events.progress(min(1, (time.monotonic() - start) / _SECONDS))
        return probe.error_with(use for at in chosen for use in by_group[groups[at]])

    harms = by_halving(len(groups), measure, lambda: time.monotonic() - start < _SECONDS)
    return {group: harm / (sum(harms) or 1) for group, harm in zip(groups, harms)}
