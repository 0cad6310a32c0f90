"""From the measurements of two builds to a verdict, and to the differences that explain it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from tracepin.compare.differences import Change, changes_between
from tracepin.compare.fixes import follow
from tracepin.compare.measurement import Measurement
from tracepin.compare.starts import START, count_starts
from tracepin.compare.statistics import FALSE_ALARM_RATE, MIN_RUNS, Tolerance, describe, judge
from tracepin.domain.comparison import VERDICTS, ComparedTest, Comparison, Metric
from tracepin.domain.errors import BadInput, NotRecorded

# Each figure more makes a real change in any of them harder to tell from chance.
MAX_METRICS = 3
_MEMORY = "memory.peak_rss_bytes"
_FRAMES = ["frames.p90_ms", "frames.p50_ms", "frames.p99_ms"]
_MAIN_THREAD = "main_thread.main_thread_ms"
_FRAME_COUNT = "frames.frame_count"
# The few frames of a launch have no percentiles worth testing.
_ENOUGH_FRAMES = 50
_WARMER_C = 5


@dataclass
class Runs:
    """Those of one test."""

    name: str | None
    baseline: list[Measurement]
    candidate: list[Measurement]

    @property
    def both(self) -> list[Measurement]:
        return [*self.baseline, *self.candidate]

    def tested(self, name: str) -> list[list[float]]:
        """Each side's values. Starts of one trace are not independent, so it gives their mean.

        Only with too few traces to tell their spread does each start stand for a run.
        """
        sides = (self.baseline, self.candidate)
        if min(map(len, sides)) >= MIN_RUNS:
            return [[run.value(name) for run in side] for side in sides]
        return self.every(name)

    def every(self, name: str) -> list[list[float]]:
        sides = (self.baseline, self.candidate)
        return [[value for run in side for value in run.values(name)] for side in sides]


@dataclass
class Outcome:
    test: ComparedTest
    runs: Runs
    changes: list[Change] = field(default_factory=list)

    @property
    def typical(self) -> int:
        """The candidate run that shows most of what got worse, and else is nearest the middle."""
        values = [run.value(self.test.metrics[0].name) for run in self.runs.candidate]
        return min(
            range(len(values)),
            key=lambda run: (
                sum(max(change.harm, 0) for change in self.changes if not change.costs[run]),
                abs(values[run] - median(values)),
            ),
        )


def decide(
    tests: Sequence[Runs], chosen: Sequence[str], tolerance: Tolerance
) -> tuple[Comparison, list[Outcome]]:
    """`chosen` names the figures to test. The outcomes are in the order of the comparison's."""
    uncounted = [list(count_starts(runs.both)) for runs in tests]
    figures = [_figures(runs) for runs in tests]
    for name in chosen:
        if not any(name in each for each in figures):
            known = ", ".join(sorted({known for each in figures for known in each})) or "none"
            raise NotRecorded(
                f"The figure `{name}` is not in every trace. Give --metric one that is: {known}."
            )
    tested = [[n for n in chosen or _usual(each) if n in each] for each in figures]
    for names, each in zip(tested, figures, strict=True):
        names += [
            n for n in each if START in names and n.startswith(f"{START}.") and n not in names
        ]
    if not any(tested):
        raise NotRecorded(
            "No figure is in every trace: no launch, frames, memory or sections of the app. "
            "Record both builds alike, as `tracepin record` or Macrobenchmark does."
        )

    outcomes, warnings = [], []
    for runs, metrics, names, lacking in zip(tests, figures, tested, uncounted, strict=True):
        about = f"In `{runs.name}`: " if runs.name and tests[1:] else ""
        warnings += [f"{about}{warning}" for warning in (*_warnings(runs, chosen), *lacking)]
        for name in names:
            judge(metrics[name], tolerance, sum(map(len, tested)))
        for name, metric in metrics.items():
            metric.baseline, metric.candidate = runs.every(name)
        if names:
            outcomes.append(_outcome(runs, metrics, names, tolerance))
        else:
            warnings.append(f"{about}There is no figure to test, so it was left out.")
    outcomes.sort(key=lambda outcome: _rank(outcome.test.metrics[0]))
    comparison = Comparison(
        verdict=outcomes[0].test.verdict,
        threshold_percent=tolerance.percent,
        floor_ms=tolerance.floor_ms,
        confidence_percent=100 * (1 - FALSE_ALARM_RATE),
        tests=[outcome.test for outcome in outcomes],
        warnings=warnings,
    )
    return comparison, outcomes


def require_one_app(runs: Runs) -> None:
    apps = {run.trace.process.name: run.trace.name for run in runs.both if run.trace.process}
    if len(apps) > 1:
        seen = ", ".join(f"{app} in {trace}" for app, trace in apps.items())
        raise BadInput(
            f"The traces are about different apps: {seen}. "
            "Give traces of one app, or name it with --process.",
            code="DIFFERENT_APPS",
        )


def _figures(runs: Runs) -> dict[str, Metric]:
    """Those that every run has."""
    return {
        name: describe(name, figure.title, figure.unit, *runs.tested(name))
        for name, figure in runs.baseline[0].figures.items()
        if all(name in run.figures for run in runs.both)
    }


def _usual(figures: dict[str, Metric]) -> list[str]:
    frame_count = figures[_FRAME_COUNT].baseline_mean if _FRAME_COUNT in figures else 0
    frames = [] if START in figures and frame_count < _ENOUGH_FRAMES else _FRAMES
    times = [name for name in (START, *frames) if name in figures] or [_MAIN_THREAD]
    usual = [name for name in (*times[:2], _MEMORY, *times[2:]) if name in figures]
    # A heap or CPU profile has none of those, but figures of its own.
    others = [name for name, metric in figures.items() if metric.unit in ("ms", "bytes")]
    return (usual or others)[:MAX_METRICS]


def _outcome(
    runs: Runs, figures: dict[str, Metric], tested: list[str], tolerance: Tolerance
) -> Outcome:
    shown = [name for name in (START, *sorted(_FRAMES), _MEMORY, _MAIN_THREAD) if name in figures]
    metrics = sorted((figures[name] for name in tested), key=_rank)
    metrics += [figures[name] for name in shown if name not in tested]
    verdict = metrics[0].verdict or "inconclusive"
    gains_first = metrics[0].effect_percent < 0
    changes = (
        []
        if verdict == "no_change"
        else changes_between(runs.baseline, runs.candidate, tolerance, gains_first=gains_first)
    )
    test = ComparedTest(
        name=runs.name,
        verdict=verdict,
        baseline_traces=[run.trace.name for run in runs.baseline],
        candidate_traces=[run.trace.name for run in runs.candidate],
        metrics=metrics,
        differences=[change.difference for change in changes],
        findings=follow(runs.baseline, runs.candidate),
    )
    return Outcome(test, runs, changes)


def _rank(metric: Metric) -> tuple[int, float]:
    size = abs(math.log1p(max(metric.effect_percent, -99.9) / 100))
    return VERDICTS.index(metric.verdict or "no_change"), -size


def _warnings(runs: Runs, chosen: Sequence[str]) -> Iterator[str]:
    sides = (runs.baseline, runs.candidate)
    for what in dict.fromkeys(what for run in runs.both for what in run.conditions):
        old, new = ({r.conditions[what] for r in side if what in r.conditions} for side in sides)
        if len(old | new) > 1:
            before, after = (" and ".join(sorted(side)) or "unknown" for side in (old, new))
            yield f"The {what} differs: {before} in the baseline, {after} in the candidate."
    old_c, new_c = ([r.temperature_c for r in side if r.temperature_c] for side in sides)
    if old_c and new_c and abs(median(new_c) - median(old_c)) >= _WARMER_C:
        yield (
            f"The thermal state differs: {median(old_c):.0f} °C in the baseline, "
            f"{median(new_c):.0f} °C in the candidate."
        )
    for name in chosen or (START, _FRAMES[0], _MEMORY):
        lacking = [run.trace.name for run in runs.both if name not in run.figures]
        if 0 < len(lacking) < len(runs.both):
            yield (
                f"`{name}` is missing from {len(lacking)} of {len(runs.both)} traces, "
                f"such as `{lacking[0]}`, so it was not compared."
            )
    if lossy := [run.trace.name for run in runs.both if run.trace.data_loss]:
        yield f"{len(lossy)} of {len(runs.both)} traces lost data, such as `{lossy[0]}`."
