"""Turns what got worse into claims about one candidate run, and finds their lines and commits."""

from collections.abc import Sequence

from tracepin.analysis import advice, wording
from tracepin.analysis.built_in import keep_timeline
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.analysis.scenes import expected, missing
from tracepin.codebases.git import last_change
from tracepin.compare.measurement import SECTION
from tracepin.compare.verdict import Outcome
from tracepin.domain.anchor import Activity
from tracepin.domain.claim import Claim
from tracepin.domain.comparison import Difference
from tracepin.domain.source import Location
from tracepin.skills.anchors import read_row


def blame(
    investigation: Investigation, drafts: Sequence[Draft], outcome: Outcome, since: str | None
) -> None:
    """`investigation` is of the outcome's typical run, and `drafts` are the built-in analyst's."""
    # Every scene was examined for its figures, but nobody asked for a profile that is missing.
    recording = investigation.recording
    investigation.result.trace.not_recorded = missing(recording, expected(recording, []))
    blamed = []
    for change in outcome.changes if outcome.test.verdict != "improvement" else []:
        costs = change.costs[outcome.typical]
        if change.harm > 0 and costs:
            cost = max(costs, key=lambda cost: cost.amount)
            if cost.kind == SECTION:
                draft = _section_draft(investigation, cost.index, change.difference.activity)
            else:
                draft = drafts[cost.index]
            blamed.append((change.difference, draft))
    investigation.admit([draft for _, draft in blamed])
    keep_timeline(investigation)
    for difference, draft in blamed:
        _locate(investigation, difference, draft.claim, since)


def _section_draft(investigation: Investigation, index: int, grown: Activity | None) -> Draft:
    [times] = investigation.recording.run("section_times")
    reading = read_row(investigation.recording, times, index)
    anchor, startup_ms = reading.anchor, float(times.records()[index]["startup_ms"] or 0)
    in_startup = startup_ms > anchor.total_ms / 2
    text = wording.describe(anchor, in_startup=in_startup, awaited=reading.awaited)
    # A new short sleep in a section that mostly computes: the linker is to look for the sleep.
    reading.turn_to(grown)
    claim = Claim(
        kind=wording.kind_of(anchor),
        scene="main_thread",
        text=text,
        cost_ms=anchor.total_ms,
        cost_kind="delay" if anchor.on_main_thread else "thread_time",
        startup_ms=startup_ms,
        on_main_thread=anchor.on_main_thread,
        evidence_ids=[each.id for each in (times, *reading.evidence)],
        anchors=[investigation.readable(each) for each in (anchor, reading.awaited) if each],
        suggestion=advice.advice_for(anchor),
    )
    return Draft(claim, reading.evidence)


def _locate(
    investigation: Investigation, difference: Difference, claim: Claim, since: str | None
) -> None:
    difference.claim_id = claim.id
    binding = investigation.result.binding_of(claim)
    if not binding:
        return
    difference.mechanism_status = binding.mechanism_status
    ids = [*binding.cause_reference_ids, *binding.site_reference_ids]
    if reference := investigation.access.get(ids[0]) if ids else None:
        difference.place = Location(
            **{name: getattr(reference, name) for name in Location.model_fields}
        )
    # Whoever last touched a section's label is no suspect.
    if (
        reference
        and binding.cause_reference_ids
        and not (reference.today and reference.today.has_changed)
    ):
        scope = investigation.access.scope(reference.codebase_id)
        line = reference.today.line if reference.today else reference.line_range.start
        difference.last_change = last_change(scope, reference.file_path, line, since)
