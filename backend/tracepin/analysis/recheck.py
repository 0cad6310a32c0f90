"""Checks someone else's result against the trace and the source, trusting nothing in it.

A skill's evidence is made again by our own copy of the skill, never by the SQL in the result.
"""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from tracepin.analysis import verifier
from tracepin.analysis.built_in import draft_claims
from tracepin.analysis.choices import about, read_function, read_section
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.analysis.numbers import numbers_in, quantities_in
from tracepin.analysis.revisions import link_again
from tracepin.analysis.summary import summarize
from tracepin.codebases.access import SourceAccess
from tracepin.domain.analysis import Analysis, JankyFrame, Startup
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput
from tracepin.domain.evidence import Evidence
from tracepin.domain.source import Binding, CodeRef, Location
from tracepin.skills.anchors import Reading, read_as, read_row

_MEASURED = ("ts", "dur", "count", "total_ms", "median_ms", "worst_ms", "size_bytes", "states")


def brought_up_to_date(claimed: Analysis, fresh: Investigation) -> tuple[Analysis, list[str]]:
    """For a result from before the breakdown: evidence from a skill that has since been rewritten
    gives way to today's, whose ids are returned too. Its summary was worked out in another way."""
    if claimed.breakdown:
        return claimed, []
    evidence, replaced = [], []
    for each in claimed.evidence:
        with suppress(BadInput):
            again = _made_again(each, fresh)
            if again.sql != each.sql and (again.columns, again.rows) != (each.columns, each.rows):
                replaced.append(each.id)
                each = again.model_copy(update={"id": each.id})
        evidence.append(each)
    changes = {"evidence": evidence, "summary": ""} if replaced else {}
    return claimed.model_copy(update=changes), replaced


def differences(claimed: Analysis, fresh: Investigation, replaced: Collection[str]) -> list[str]:
    """`fresh` has the trace open, with the result's process and selection."""
    problems = list(_evidence_problems(claimed, fresh))
    problems += _headline_problems(claimed)
    # The built-in analyst gives the same answer every time, so its claims can be made again.
    fresh.asked, fresh.result.mode = claimed.scenes, "auto"
    drafts = draft_claims(fresh) if claimed.breakdown else []
    problems += _breakdown_problems(claimed, fresh.result)
    places = {each.id: _place_of(each, fresh.access) for each in claimed.source_references}
    if fresh.access.scopes:
        problems += [f"{id}: {place}" for id, place in places.items() if isinstance(place, str)]
    for claim in claimed.claims:
        binding = claimed.binding_of(claim)
        if claim.trace_status != "verified":
            if binding and binding.mechanism_status != "unverified":
                problems.append(f"{claim.id}: an unverified claim has a source status.")
            continue
        twin = next((each for each in drafts if _is_made_again(claim, each)), None)
        reading = (
            Reading(twin.claim.anchors[0], twin.reread)
            if twin
            else _read_again(claim, claimed, fresh)
        )
        if reading and claimed.comparison:
            reading.turn_to(claim.anchors[0].activity)
        is_outdated = any(each in replaced for each in claim.evidence_ids)
        unread = _OTHER_RULES if is_outdated else _NO_ANCHOR
        problem = _claim_problem(claim, claimed, reading, twin) if reading else unread
        if not problem and reading and binding and fresh.access.scopes:
            problem = _binding_problem(claim, binding, reading.anchor, places, fresh)
        problems += [f"{claim.id}: {problem}"] if problem else []
    return problems


_NO_ANCHOR = "the trace has no anchor with these times."
_OTHER_RULES = "it cannot be confirmed: the rules that measured it have changed. Run it again."


def _evidence_problems(claimed: Analysis, fresh: Investigation) -> Iterator[str]:
    for evidence in claimed.evidence:
        try:
            again = _made_again(evidence, fresh)
        except BadInput as error:
            yield f"{evidence.id}: it cannot be run again. {error.message}"
            continue
        if len(again.rows) != len(evidence.rows):
            yield f"{evidence.id}: {len(evidence.rows)} rows; the trace gives {len(again.rows)}."
        elif [(c.name, c.type) for c in again.columns] != [
            (c.name, c.type) for c in evidence.columns
        ]:
            yield f"{evidence.id}: its columns are not those that its query gives."
        elif again.rows != evidence.rows:
            theirs, ours = next(
                p for p in zip(evidence.rows, again.rows, strict=True) if p[0] != p[1]
            )
            yield f"{evidence.id}: it has the row {theirs}; the trace gives {ours}."


def _made_again(evidence: Evidence, fresh: Investigation) -> Evidence:
    if not evidence.skill:
        return fresh.recording.query(evidence.sql)
    for table in about(fresh.recording, evidence.process).run(evidence.skill, evidence.parameters):
        if table.table == evidence.table:
            return table
    raise BadInput(f"The skill {evidence.skill} has no table {evidence.table}.")


def _headline_problems(claimed: Analysis) -> Iterator[str]:
    by_id = {each.id: each for each in claimed.evidence if each.skill and each.rows}
    for figure in claimed.figures:
        rows = by_id[figure.evidence_id].records() if figure.evidence_id in by_id else [{}]
        if rows[0].get(figure.name.rpartition(".")[2]) != figure.value:
            yield f"The figure {figure.name} is not what {figure.evidence_id} holds."

    def rows_of(table: str) -> list[Any]:
        return [row for each in by_id.values() if each.table == table for row in each.records()]

    launches = [Startup.model_validate(row) for row in rows_of("startups")]
    if any(startup not in launches for startup in claimed.startups):
        yield "A startup's times are not what the evidence holds."
    frames = [JankyFrame.model_validate(row) for row in rows_of("worst_frames")]
    if any(frame not in frames for frame in claimed.worst_frames):
        yield "A frame's times are not what the evidence holds."
    if claimed.comparison:
        return  # its summary is about other traces too
    # A later release may word the summary otherwise, so only its figures are held against ours.
    ours = {number.shown for number in numbers_in(summarize(claimed, []))}
    cells = list(quantities_in(list(by_id.values())))
    for number in numbers_in(claimed.summary):
        if number.shown not in ours and not any(map(number.is_rounded, cells)):
            yield f"The summary's figure {number.shown} does not follow from the evidence."


def _breakdown_problems(claimed: Analysis, again: Analysis) -> Iterator[str]:
    for root, ours in zip_longest(claimed.breakdown, again.breakdown[: len(claimed.breakdown)]):
        if not ours or (root.total_ms, root.states) != (ours.total_ms, ours.states):
            yield f"The breakdown of `{root.name}` is not what the trace gives."
        elif (root.explained_ms or 0) > (ours.explained_ms or 0) + 1e-3:
            yield f"The findings explain less of `{root.name}` than the result says."


def _is_made_again(claim: Claim, draft: Draft) -> bool:
    if not claim.anchors:
        return False
    theirs, ours = claim.anchors[0], draft.claim.anchors[0]
    fields = (*_MEASURED, "type", "activity", *(["name"] if ours.is_app_label else []))
    return all(getattr(theirs, name) == getattr(ours, name) for name in fields)


def _read_again(claim: Claim, claimed: Analysis, fresh: Investigation) -> Reading | None:
    if not claim.anchors:
        return None
    anchor = claim.anchors[0]

    def candidates() -> Iterator[Reading]:
        with suppress(BadInput):
            if claim.author == "model" and anchor.type == "stack":
                yield read_function(fresh, anchor.name, anchor.on_main_thread)
            elif claim.author == "model":
                recording = about(fresh.recording, anchor.process)
                yield from (read_section(recording, anchor.name, ts) for ts in (None, anchor.ts))
        for evidence in claimed.evidence:
            with suppress(BadInput):
                recording = about(fresh.recording, evidence.process)
                if evidence.skill == "anchor_reading":
                    if any(row.get("ts") == str(anchor.ts) for row in evidence.records()):
                        yield read_as(recording, evidence.parameters)
                elif evidence.skill and not anchor.states:
                    again = _made_again(evidence, fresh)
                    for index in range(len(again.rows)):
                        reading = read_row(recording, again, index)
                        yield Reading(reading.anchor, [again])

    def is_it(reading: Reading) -> bool:
        found = reading.anchor
        is_named_so = found.type != "slices" or anchor.name in (
            found.name,
            fresh.readable(found).name,
        )
        return is_named_so and all(getattr(found, f) == getattr(anchor, f) for f in _MEASURED)

    return next(filter(is_it, candidates()), None)


def _claim_problem(
    claim: Claim, claimed: Analysis, reading: Reading, twin: Draft | None
) -> str | None:
    checked = claim.model_copy()
    verifier.verify_trace(checked, claimed.evidence, reading.evidence, claimed.figures)
    cited = [each for each in claimed.evidence if each.id in claim.evidence_ids and each.skill]
    anchor = reading.anchor
    known = [anchor.total_ms, anchor.size_bytes, *(q.value for q in quantities_in(cited))]
    known += [twin.claim.cost_ms, twin.claim.startup_ms] if twin else []
    for cost in filter(None, (claim.cost_ms, claim.cost_bytes, claim.startup_ms)):
        if not any(math.isclose(cost, value or 0, abs_tol=1e-5) for value in known):
            return f"its cost of {cost} is in none of its evidence."
    return checked.trace_reason


def _place_of(reference: CodeRef, access: SourceAccess) -> Location | str:
    """The same lines in the reader's own copy of the source, or what is wrong with them."""
    problem = f"{reference.file_path} is not in the source."
    for scope in access.scopes:
        with suppress(BadInput):
            source = access.scope_at(scope.codebase_id, reference.revision).load(
                reference.file_path
            )
            problem = f"{reference.file_path} has changed since the analysis."
            if source.content_hash == reference.content_hash:
                problem = f"{reference} does not hold the text that the result shows."
                place = source.location(reference.line_range, reference.symbol)
                ours = access.issue(place)
                shown = [(each.snippet, each.snippet_start_line) for each in (reference, ours)]
                if reference.snippet is None or ours.snippet is None or shown[0] == shown[1]:
                    return place
    return problem


def _binding_problem(
    claim: Claim,
    binding: Binding,
    anchor: Anchor,
    places: dict[str, Location | str],
    fresh: Investigation,
) -> str | None:
    if binding.mechanism_status == "unverified" or not fresh.linker:
        return None

    def of(ids: list[str]) -> list[Location]:
        return [place for id in ids if isinstance(place := places.get(id), Location)]

    sites, causes = of(binding.site_reference_ids), of(binding.cause_reference_ids)
    if len(sites + causes) < len(binding.site_reference_ids + binding.cause_reference_ids):
        return "its code is not as it was."
    if claim.author == "model":
        link = fresh.linker.check_path(anchor, [*sites, *of(binding.call_reference_ids), *causes])
    else:
        revision = next(filter(None, (each.revision for each in sites)), None)
        link = link_again(fresh.linker, fresh.access, anchor, revision)
    for role, theirs, ours in (("site", sites, link.sites), ("cause", causes, link.causes[:3])):
        if list(map(str, theirs)) != list(map(str, ours)):
            return f"linking it again gives the {role} {', '.join(map(str, ours)) or 'nowhere'}."
    status = verifier.bind(claim, link, fresh.access).mechanism_status
    if binding.mechanism_status == "corroborated" and status != "corroborated":
        return f"it is marked corroborated, but linking it again gives {status}."
    return None
