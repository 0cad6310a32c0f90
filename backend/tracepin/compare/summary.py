"""The sentences at the top of a comparison."""

from tracepin.analysis.wording import quoted
from tracepin.domain.comparison import ComparedTest, Comparison, Metric
from tracepin.domain.units import amount, counted, signed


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


def _largest(test: ComparedTest) -> str | None:
    if not test.differences:
        return None
    first = test.differences[0]
    place = f", at {quoted(str(first.place))} ({first.mechanism_status})" if first.place else ""
    return (
        f"The largest difference is {quoted(first.name)}, "
        f"{signed(first.change, first.unit)}{place}."
    )
