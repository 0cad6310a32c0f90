"""A comparison's tables, in the shape that every format shows them."""

from collections.abc import Iterable
from dataclasses import dataclass

from tracepin.analysis.wording import DOING, quoted
from tracepin.domain.comparison import ComparedTest, Comparison, Difference, Followed, Metric
from tracepin.domain.units import amount, counted, signed

_NO_HISTORY = {"shallow_clone": "The clone is too shallow to tell which commit changed this line."}


@dataclass
class Table:
    header: list[str]
    # Names stand in backticks, as in our sentences.
    rows: list[list[str]]


@dataclass
class Part:
    """One test."""

    test: ComparedTest
    heading: str
    tables: list[Table]


def parts_of(comparison: Comparison | None) -> list[Part]:
    return [_part(comparison, test) for test in comparison.tests] if comparison else []


def about_the_change(comparison: Comparison | None, claim_id: str) -> str | None:
    differences = comparison.tests[0].differences if comparison else []
    found = next((each for each in differences if each.claim_id == claim_id), None)
    return change_of(found, comparison.since) if found and comparison else None


def change_of(difference: Difference, since: str | None) -> str:
    _, before, after, change, *_ = _difference(difference)
    how = f": {_how(difference)}" if _how(difference) else ""
    return f"{change} ({before} to {after}){how}. {_history(difference, since)}".strip()


def _part(comparison: Comparison, test: ComparedTest) -> Part:
    runs = f"{counted(len(test.baseline_traces), 'run')} against {len(test.candidate_traces)}"
    name = quoted(test.name) if test.name else "All traces"
    sides = ["Baseline", "Candidate", "Change"]
    tables = [_table(["Figure", *sides, "Interval", "Verdict"], map(_metric, test.metrics))]
    old = max(len(metric.baseline) for metric in test.metrics)
    new = max(len(metric.candidate) for metric in test.metrics)
    builds = [
        _side("Baseline", comparison.baseline_name, test.baseline_traces, old),
        _side("Candidate", comparison.candidate_name, test.candidate_traces, new),
    ]
    if test.differences:
        header = ["Difference", *sides, "How", "Line"]
        tables.append(_table(header, map(_difference, test.differences)))
    if any(each.fate != "still_there" for each in test.findings):
        header = ["Finding of the baseline", "Kind", *sides[:2], "Now"]
        tables.append(_table(header, map(_followed, test.findings)))
    return Part(
        test,
        f"{name}: {test.verdict.replace('_', ' ')} ({runs})",
        [*tables, _table(["Build", "From", "Counted"], builds)],
    )


def _side(which: str, name: str | None, traces: list[str], starts: int) -> list[str]:
    count = counted(len(traces), "trace") + f", {counted(starts, 'start')}" * (starts > len(traces))
    return [which, quoted(name or traces[0]), count]


def _table(header: list[str], rows: Iterable[list[str]]) -> Table:
    """Without its empty columns."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    header, *cells = map(list, zip(*columns, strict=True))
    return Table(header, cells)


def _metric(metric: Metric) -> list[str]:
    return [
        metric.title,
        amount(metric.baseline_mean, metric.unit),
        amount(metric.candidate_mean, metric.unit),
        metric.effect[0],
        " to ".join(metric.effect[1:]),
        (metric.verdict or "not tested").replace("_", " "),
    ]


def _difference(difference: Difference) -> list[str]:
    return [
        quoted(difference.name),
        amount(difference.baseline, difference.unit),
        amount(difference.candidate, difference.unit),
        signed(difference.change, difference.unit),
        _how(difference),
        quoted(str(difference.place).rpartition("/")[2]) if difference.place else "",
    ]


def _followed(finding: Followed) -> list[str]:
    is_known = finding.fate != "not_measured"
    return [
        quoted(finding.name),
        finding.kind.replace("_", " "),
        amount(finding.baseline, finding.unit),
        amount(finding.candidate, finding.unit) if is_known else "",
        finding.fate.replace("_", " "),
    ]


def _how(difference: Difference) -> str:
    if difference.kind != "section":
        return difference.kind.replace("_", " ")
    activity = difference.activity or "unknown"
    doing = None if activity == "unknown" else DOING[activity]
    moved = f"moved {'to' if difference.change > 0 else 'off'} main"
    where = moved if difference.has_moved else "" if difference.on_main_thread else "on a worker"
    return ", ".join(filter(None, [doing, where]))


def _history(difference: Difference, since: str | None) -> str:
    last = difference.last_change
    if not last:
        return ""
    if last.state == "uncommitted":
        return "The line is not committed yet."
    if not last.commit:
        return _NO_HISTORY.get(last.reason or "", "")
    commit = last.commit
    in_range = {
        None: "",
        True: f" That is after {quoted(since)}.",
        False: f" It has not changed since {quoted(since)}: look at what calls it.",
    }[last.changed_since]
    return (
        f"The line last changed in {commit.id[:10]} {quoted(commit.subject)}, "
        f"by {commit.author} on {commit.committed_at:%Y-%m-%d}.{in_range}"
    )
