"""What became of the baseline's findings in the candidate."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from tracepin.compare.matching import common_names
from tracepin.compare.measurement import SECTION, Cost, Finding, Measurement
from tracepin.compare.statistics import stands_out
from tracepin.domain.comparison import Fate, Followed

_MAX_FOLLOWED = 10
# What may be left of a finding that is gone, and how far one must fall or rise to have changed.
_REMNANT = 0.1
_CHANGE = 0.2
# Work that comes back under other names for this share of what went has only moved.
_MOVED = 0.5


def follow(baseline: Sequence[Measurement], candidate: Sequence[Measurement]) -> list[Followed]:
    """Those that most of the baseline's runs have, worst first."""
    runs = [*baseline, *candidate]
    names = common_names({each.name for each in (*run.costs, *run.named)} for run in runs)
    seen: dict[tuple[object, ...], dict[int, Finding]] = defaultdict(dict)
    for number, run in enumerate(baseline):
        for each in run.findings:
            seen[_key(each.cost, names), each.kind].setdefault(number, each)
    usual = [[*each.values()] for each in seen.values() if 2 * len(each) > len(baseline)]
    usual.sort(key=lambda found: -median(each.harm for each in found))
    return [_followed(found[0], baseline, candidate, names) for found in usual[:_MAX_FOLLOWED]]


def _followed(
    finding: Finding,
    baseline: Sequence[Measurement],
    candidate: Sequence[Measurement],
    names: dict[str, str],
) -> Followed:
    key = _key(finding.cost, names)

    def totals(runs: Sequence[Measurement], activity: str | None = None) -> list[float]:
        return [
            sum(
                next((ms for doing, ms in cost.states.items() if doing == activity), 0)
                if activity
                else cost.amount
                for cost in (run.costs if finding.cost.kind == SECTION else run.named)
                if _key(cost, names) == key
            )
            for run in runs
        ]

    before, after = totals(baseline), totals(candidate)
    if finding.activity in finding.cost.states:
        # A wait is followed apart from the section's other work, unless another took its place.
        waits = totals(baseline, finding.activity)
        rest, before = median(before) - median(waits), waits
        pairs = zip(totals(candidate, finding.activity), after, strict=True)
        after = [max(wait, total - rest) for wait, total in pairs]
    found_in = sum(
        any(_key(each.cost, names) == key and each.kind == finding.kind for each in run.findings)
        for run in candidate
    )
    fate = _fate(before, after, found_in)
    if fate in ("gone", "smaller") and not all(
        _could_show(finding, baseline, r) for r in candidate
    ):
        fate = "not_measured"
    elif fate == "gone" and _has_moved(finding, median(before), baseline, candidate, names):
        fate = "moved"
    return Followed(
        name=names[finding.cost.name],
        kind=finding.kind,
        unit=finding.cost.unit,
        baseline=round(median(before), 6),
        candidate=round(median(after), 6),
        candidate_runs=found_in,
        fate=fate,
    )


def _fate(before: list[float], after: list[float], found_in: int) -> Fate:
    old, new = median(before), median(after)
    if not found_in and max(after) <= _REMNANT * old:
        return "gone"
    if abs(new - old) <= _CHANGE * old or not stands_out(before, after):
        return "still_there"
    return "smaller" if new < old else "larger"


def _could_show(finding: Finding, baseline: Sequence[Measurement], run: Measurement) -> bool:
    """Absence proves nothing in a run that recorded less, lost more, or names things otherwise."""
    lacked = {each for old in baseline for each in old.trace.not_recorded}
    has_lost = run.trace.data_loss and not all(old.trace.data_loss for old in baseline)
    if set(run.trace.not_recorded) - lacked or has_lost or run.failures or finding.is_obfuscated:
        return False
    if finding.cost.kind == SECTION:
        return any(cost.kind == SECTION for cost in run.costs)
    # It may only have been crowded out of the list.
    is_crowded = len(run.findings) >= _MAX_FOLLOWED
    return not is_crowded or min(each.harm for each in run.findings) < _REMNANT * finding.harm


def _has_moved(
    finding: Finding,
    amount: float,
    baseline: Sequence[Measurement],
    candidate: Sequence[Measurement],
    names: dict[str, str],
) -> bool:
    """Whether the same threads now spend it under other names, as after a renaming."""
    gone, activity = finding.cost, finding.activity

    def elsewhere(run: Measurement) -> float:
        of_findings = (each.cost for each in run.findings if each.cost.kind != SECTION)
        sections = (cost for cost in run.costs if cost.kind == SECTION)
        return sum(
            cost.states.get(activity, 0) if activity and cost.states else cost.amount
            for cost in (*sections, *of_findings)
            if (cost.on_main_thread, cost.unit) == (gone.on_main_thread, gone.unit)
            and _key(cost, names) != _key(gone, names)
        )

    return median(map(elsewhere, candidate)) - median(map(elsewhere, baseline)) > _MOVED * amount


def _key(cost: Cost, names: dict[str, str]) -> tuple[object, ...]:
    return cost.kind, names[cost.name], cost.on_main_thread
