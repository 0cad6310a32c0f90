"""The sentences at the top of a comparison."""

from tracepin.analysis.wording import quoted
from tracepin.domain.comparison import ComparedTest, Comparison, Fate, Metric
from tracepin.domain.units import amount, counted, signed

_FATES: dict[Fate, str] = {
    "gone": "is gone",
    "smaller": "fell from {before} to {after}, but is not gone",
    "still_there": "is still there",
    "larger": "grew from {before} to {after}",
    "moved": "is gone by that name, but as much time is now spent under others",
    "not_measured": "cannot be followed: the candidate's traces recorded less, or R8 renamed it",
}


def summarize(comparison: Comparison) -> str:
    test = comparison.tests[0]
    metric = test.metrics[0]
    verdict = comparison.verdict.replace("_", " ").capitalize()
    where = f" in {quoted(test.name)}" if comparison.tests[1:] else ""
    if comparison.verdict == "no_change" and where:
        return f"No change in any of {len(comparison.tests)} tests."
    alike = sum(other.verdict == test.verdict for other in comparison.tests[1:])
    others = f" and {counted(alike, 'other test')}" if alike else ""
    sentences = [
        f"{verdict}{where}{others}.",
        _effect(metric, comparison.confidence_percent),
        _advice(test),
        _largest(test),
        _fates(test),
    ]
    return " ".join(filter(None, sentences))


def _effect(metric: Metric, confidence_percent: float) -> str:
    before, after = (amount(v, metric.unit) for v in (metric.baseline_mean, metric.candidate_mean))
    effect, *ends = metric.effect
    if ends:
        effect += f"; {' to '.join(ends)} with {confidence_percent:g}% confidence"
    return f"{metric.title} went from {before} to {after} ({effect})."


def _advice(test: ComparedTest) -> str | None:
    if test.verdict != "inconclusive":
        return None
    needed = max(metric.runs_needed or 0 for metric in test.metrics)
    return (
        f"{counted(len(test.baseline_traces), 'run')} against {len(test.candidate_traces)} "
        f"cannot tell that from noise: about {needed} a side would do."
    )


def _fates(test: ComparedTest) -> str | None:
    """Of the worst finding, and of any that is gone: a fix is seldom aimed at another."""
    gone = [quoted(each.name) for each in test.findings[1:] if each.fate == "gone"]
    if not test.findings or (test.verdict == "regression" and test.findings[0].fate != "gone"):
        return f"Gone from the baseline: {', '.join(gone[:3])}." if gone else None
    worst = test.findings[0]
    before, after = (amount(each, worst.unit) for each in (worst.baseline, worst.candidate))
    fate = _FATES[worst.fate].format(before=before, after=after)
    others = f" Of its other findings, these are gone: {', '.join(gone[:3])}." * bool(gone)
    return f"The baseline's worst finding, {quoted(worst.name)}, {fate}.{others}"


def _largest(test: ComparedTest) -> str | None:
    if not test.differences:
        return None
    first = test.differences[0]
    place = f", at {quoted(str(first.place))} ({first.mechanism_status})" if first.place else ""
    return (
        f"The largest difference is {quoted(first.name)}, "
        f"{signed(first.change, first.unit)}{place}."
    )
