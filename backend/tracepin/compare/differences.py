"""Which sections and findings account for a change.

A section's time leaves out that of the sections inside it, so a change shows in the deepest
section that holds it, and in none around that one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from tracepin.compare.matching import common_names
from tracepin.compare.measurement import SECTION, Cost, Measurement
from tracepin.compare.statistics import Tolerance, stands_out
from tracepin.domain.anchor import Activity
from tracepin.domain.comparison import Difference

_MAX_DIFFERENCES = 10
# A change that is this small beside the largest explains nothing.
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class _Key:
    kind: str
    name: str
    on_main_thread: bool


@dataclass
class Change:
    difference: Difference
    # To the app's user; negative for a gain.
    harm: float
    # What it is made of in each candidate run.
    costs: list[list[Cost]]


def changes_between(
    baseline: Sequence[Measurement],
    candidate: Sequence[Measurement],
    tolerance: Tolerance,
    *,
    gains_first: bool = False,
) -> list[Change]:
    runs = [*baseline, *candidate]
    names = common_names({cost.name for cost in run.costs} for run in runs)
    by_run: dict[_Key, list[list[Cost]]] = defaultdict(lambda: [[] for _ in runs])
    for number, run in enumerate(runs):
        for cost in run.costs:
            by_run[_Key(cost.kind, names[cost.name], cost.on_main_thread)][number].append(cost)

    changes = {
        key: change
        for key, costs in by_run.items()
        if (change := _change(key, costs[: len(baseline)], costs[len(baseline) :], tolerance))
    }
    for key in [key for key in changes if key.kind == SECTION and key.on_main_thread]:
        here, elsewhere = changes[key].difference, replace(key, on_main_thread=False)
        if elsewhere in changes and changes[elsewhere].difference.change / here.change < -0.5:
            here.has_moved = True
            del changes[elsewhere]

    largest = max((abs(change.harm) for change in changes.values()), default=0)
    notable = [change for change in changes.values() if abs(change.harm) >= _NEGLIGIBLE * largest]
    notable.sort(key=lambda c: ((c.harm > 0) == gains_first, -abs(c.harm), c.difference.name))
    return notable[:_MAX_DIFFERENCES]


def _change(
    key: _Key, before: list[list[Cost]], after: list[list[Cost]], tolerance: Tolerance
) -> Change | None:
    old, new = ([sum(cost.amount for cost in run) for run in side] for side in (before, after))
    costs = [cost for run in (*before, *after) for cost in run]
    change, unit = median(new) - median(old), costs[0].unit
    ignored = max(median(old) * tolerance.percent / 100, tolerance.floor_ms * (unit == "ms"))
    if not change or abs(change) < ignored or not stands_out(old, new):
        return None

    states = {
        doing: round(_typical(after, doing) - _typical(before, doing), 6)
        for doing in dict.fromkeys(doing for cost in costs for doing in cost.states)
    }
    difference = Difference(
        **vars(key),
        unit=unit,
        baseline=median(old),
        candidate=median(new),
        change=round(change, 6),
        activity=max(states, key=lambda doing: states[doing] * change, default=None),
        states={doing: ms for doing, ms in states.items() if abs(ms) >= 0.01},
    )
    return Change(difference, change * costs[0].harm, after)


def _typical(runs: list[list[Cost]], doing: Activity) -> float:
    return median(sum(cost.states.get(doing, 0) for cost in run) for run in runs)
