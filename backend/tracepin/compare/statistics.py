"""Decides whether a figure changed: Welch's t interval on logarithms, with Bonferroni's correction.

Times are skewed and their noise grows with them; their logarithms are nearly normal. A rank test
would assume less, but at five runs a side its smallest p-value (1/126) is above the level that each
of three figures must reach. benchmarks/compare_power.py measures how this does.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from tracepin.domain.comparison import Metric, Verdict

# The chance of any false verdict in one comparison, shared among all the figures that it tests.
FALSE_ALARM_RATE = 0.02
# A missed regression costs more than a missed improvement, so it gets this much of that chance.
_FOR_REGRESSIONS = 0.75
# With fewer, the spread cannot be told.
MIN_RUNS = 3
# `no_change` is said only if the usual 95% interval rules out a change of this size.
_MUST_SEE = 0.2
# For advice on the number of runs: a quiet device's spread, the fewest worth recording, and the
# chance to see a change.
_USUAL_SPREAD = 0.05
_USUAL_RUNS = 5
_POWER = 0.9
_MAX_RUNS = 1000


@dataclass(frozen=True)
class Tolerance:
    """A change below either of these is ignored."""

    percent: float = 5
    floor_ms: float = 1

    def share_of(self, baseline: float, unit: str) -> float:
        floor = self.floor_ms / baseline if unit == "ms" and baseline else 0
        return max(self.percent / 100, floor)


def describe(
    name: str, title: str, unit: str, baseline: list[float], candidate: list[float]
) -> Metric:
    offset = _offset(baseline + candidate)
    before, after = (fmean(_logs(side, offset)) for side in (baseline, candidate))
    return Metric(
        name=name,
        title=title,
        unit=unit,
        baseline=baseline,
        candidate=candidate,
        baseline_mean=round(math.exp(before) - offset, 6),
        candidate_mean=round(math.exp(after) - offset, 6),
        effect_percent=_percent(after - before),
    )


def judge(metric: Metric, tolerance: Tolerance, figures_tested: int) -> None:
    """Sets the metric's interval and verdict."""
    from scipy.stats import ttest_ind

    offset = _offset(metric.baseline + metric.candidate)
    before, after = _logs(metric.baseline, offset), _logs(metric.candidate, offset)
    level = FALSE_ALARM_RATE / figures_tested
    ignored = tolerance.share_of(metric.baseline_mean, metric.unit)
    must_see = math.log1p(max(_MUST_SEE, 2 * ignored))
    effect, runs = fmean(after) - fmean(before), min(len(before), len(after))
    matters = abs(math.expm1(effect)) >= ignored

    verdict: Verdict = "inconclusive"
    spread = _USUAL_SPREAD
    if runs >= MIN_RUNS:
        spread = math.sqrt((variance(before) + variance(after)) / 2)
        # SciPy warns of runs that are all equal, and rightly gives them an interval of no width.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            welch = ttest_ind(after, before, equal_var=False)
            low = welch.confidence_interval(1 - 2 * level * _FOR_REGRESSIONS).low
            high = welch.confidence_interval(1 - 2 * level * (1 - _FOR_REGRESSIONS)).high
            # Every figure must pass for `no_change`, so this one needs no correction.
            usual = welch.confidence_interval(0.95)
        metric.interval_percent = (_percent(low), _percent(high))
        is_suspect = matters and usual.low > 0
        if matters and (low > 0 or high < 0):
            verdict = "regression" if effect > 0 else "improvement"
        elif max(-usual.low, usual.high) < must_see and not is_suspect:
            verdict = "no_change"
    metric.verdict = verdict
    if verdict == "inconclusive":
        wanted = min(abs(effect), must_see) if matters and runs >= MIN_RUNS else must_see
        metric.runs_needed = _runs_to_see(wanted, spread, level, max(runs + 1, _USUAL_RUNS))


def stands_out(baseline: Sequence[float], candidate: Sequence[float]) -> bool:
    """By three standard errors, as far as there are runs to tell. It only filters a list."""
    error = math.sqrt(sum(variance(side) / len(side) for side in (baseline, candidate) if side[1:]))
    return abs(fmean(candidate) - fmean(baseline)) > 3 * error


def _runs_to_see(effect: float, spread: float, level: float, at_least: int) -> int:
    import numpy as np
    from scipy.stats import t

    runs = np.arange(at_least, max(at_least, _MAX_RUNS) + 1)
    errors = t.isf(level * _FOR_REGRESSIONS, 2 * runs - 2) + t.ppf(_POWER, 2 * runs - 2)
    enough = runs[errors * spread * np.sqrt(2 / runs) <= effect]
    return int(enough[0] if enough.size else runs[-1])


def _offset(values: Sequence[float]) -> float:
    """A count can be 0, which has no logarithm."""
    return 0 if min(values) > 0 else 1 - min(values)


def _logs(values: Sequence[float], offset: float) -> list[float]:
    return [math.log(value + offset) for value in values]


def _percent(log_ratio: float) -> float:
    return round(100 * math.expm1(min(log_ratio, 50)), 3)
