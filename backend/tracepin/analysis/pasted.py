"""The summary of a pasted report. It has no timeline, so there is no share of it to explain."""

from collections.abc import Sequence

from tracepin.analysis.wording import quoted
from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.units import counted

_INSTANT = "It is one instant, so it does not tell for how long."
# By the skill and table that the first claim comes from.
_SUMMARIES = {
    "dumped_main_thread.blocked": f"The dump shows the main thread waiting for a lock. {_INSTANT}",
    "dumped_main_thread.busy": f"The dump shows the main thread {{doing}}. {_INSTANT}",
    "dumped_main_thread.idle": "The main thread was idle, so the dump cannot show the cause.",
    "dumped_main_thread.workers": "{about_main}. It shows {thread} {doing}.",
    "dumped_main_thread.missing": "The report has no stack of the main thread.",
    "dumped_locks.stuck": "The dump shows background threads {how}.",
    "logged_stacks.violations": "{checker} reports violations at {places}.",
    "logged_stacks.contention": "The log shows long waits for a lock, at {places}.",
    "logged_stacks.exceptions": "The report is of a failure, and shows nothing about speed.",
    "leak_traces.leaks": "LeakCanary reports {leaks}.",
}
_DEADLOCK = "The dump shows the main thread in a deadlock."


def summary_of_report(result: Analysis, claims: Sequence[Claim]) -> str | None:
    """None unless the first claim comes from a pasted report."""
    cited = claims[0].evidence_ids[:1] if claims else []
    evidence = next((each for each in result.evidence if each.id in cited), None)
    template = evidence and _SUMMARIES.get(f"{evidence.skill}.{evidence.table}")
    if not (evidence and template):
        return None
    if claims[0].kind == "deadlock" and claims[0].on_main_thread:
        return _DEADLOCK
    rows = evidence.records()
    row = next(
        (each for each in rows if each.get("function") == claims[0].anchors[0].name), rows[0]
    )
    counts = {"places": counted(len(rows), "place"), "leaks": counted(len(rows), "leak")}
    return template.format_map({**row, **counts, "thread": quoted(claims[0].anchors[0].thread)})
