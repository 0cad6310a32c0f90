"""Holds the durations that the source writes against those that the trace shows."""

import math

from tracepin.domain.anchor import Anchor
from tracepin.linking.names import Names
from tracepin.linking.paths import always_runs, call_of, times
from tracepin.linking.step import Step
from tracepin.linking.values import ceiling, unit_ms


def _waits_ms(anchor: Anchor) -> list[float]:
    """How long single waits took: the longest, the usual, and an instance's in all."""
    # A selected range may hold only a part of one wait.
    all_ms = max(anchor.states.get(anchor.activity, anchor.total_ms), anchor.longest_wait_ms)
    each_ms = all_ms / max(anchor.count, 1)
    return [ms for ms in (anchor.longest_wait_ms, anchor.median_wait_ms, each_ms) if ms]


def lasts(anchor: Anchor, step: Step, *, longest_only: bool = False) -> bool:
    """Whether a duration in the source is one that the trace shows. Timers fire a little late."""
    seen_ms = _waits_ms(anchor)[: 1 if longest_only else None]
    return any(
        written * 0.95 - 0.5 <= seen <= written * 1.05 + 3 or (anchor.is_open and seen < written)
        for written in step.durations_ms
        for seen in seen_ms
    )


def duration_doubts(names: Names, anchor: Anchor, visits: list[Step]) -> list[str]:
    """Holds the durations written at one statement, on every way to it, against the trace."""
    seen_ms, call = _waits_ms(anchor), call_of(visits[0])
    if seen_ms and call and anchor.activity == "sleep" and call.name == "sleep":
        if not call.arguments:
            return ["This sleep takes no duration, so it is not the platform's."]
        bounds_ms = [ceiling(names, call.arguments[0], step.place) or math.inf for step in visits]
        if not unit_ms(call.receiver) and seen_ms[0] > max(bounds_ms) * 1.05 + 3:
            return [f"The thread slept {seen_ms[0]:.0f} ms at a time, longer than this one can."]
    if not seen_ms or not all(step.durations_ms for step in visits):
        return []
    if anchor.activity != "sleep":
        is_late = seen_ms[0] > max(ms for step in visits for ms in step.durations_ms) * 1.05 + 3
        return [f"A wait took {seen_ms[0]:.0f} ms, longer than its timeout here."] * is_late
    if not any(lasts(anchor, step) for step in visits):
        return [f"The thread slept {seen_ms[0]:.0f} ms at a time, not as long as this source says."]
    counts = {step: times(names, step) for step in visits}
    if None in counts.values():
        return []
    most_ms = sum((max(s.durations_ms) * 1.05 + 3) * (n or 0) for s, n in counts.items())
    if seen_ms[-1] > 1.25 * most_ms:
        return [f"The thread slept {seen_ms[-1]:.0f} ms in all, more than this statement can."]
    sure = {step: n or 0 for step, n in counts.items() if always_runs(step)}
    least_ms = sum(min(step.durations_ms) * n for step, n in sure.items())
    if seen_ms[-1] < 0.6 * least_ms and not anchor.is_open:
        return [f"The thread slept {seen_ms[-1]:.0f} ms in all, less than this source would."]
    return []
