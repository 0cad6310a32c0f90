"""The built-in analyst: it runs the scenes' skills, and turns their rows into claims.

It needs no model, and gives the same answer every time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.analysis import wording
from tracepin.analysis.breakdown.nodes import nodes_of
from tracepin.analysis.breakdown.roots import account_for
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.analysis.scenes import expected, missing, to_examine
from tracepin.domain.analysis import Figure, JankyFrame, Startup
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim
from tracepin.domain.errors import Cancelled, NotRecorded, TracepinError
from tracepin.domain.events import progress
from tracepin.domain.evidence import Evidence
from tracepin.skills.anchors import read_row
from tracepin.skills.catalog import scenes
from tracepin.skills.recording import Record
from tracepin.skills.skill import ClaimRule, Skill, Table

# Past this, a list of findings stops being read. The rest stay in the evidence.
_MAX_CLAIMS = 10


@dataclass
class _Lead:
    """A row that is to become a claim, before its anchor has been read."""

    claim: Claim
    rule: ClaimRule
    evidence: Evidence
    index: int


def investigate(investigation: Investigation) -> None:
    roots = account_for(investigation.recording).roots
    nodes = nodes_of(roots, ())
    investigation.result.breakdown = [nodes[root] for root in roots]
    drafts = draft_claims(investigation)
    if drafts and investigation.access.scopes:
        investigation.emit(progress("Finding the lines"))
    investigation.admit(drafts)
    keep_timeline(investigation)


def draft_claims(investigation: Investigation) -> list[Draft]:
    """Worst first. It also fills in the result's figures."""
    result, recording = investigation.result, investigation.recording
    result.scenes = to_examine(recording, investigation.asked, result.mode)
    leads: list[_Lead] = []
    for scene in result.scenes:
        investigation.emit(progress(f"Examining {scenes()[scene].title}"))
        for skill in recording.catalog.of_scene(scene):
            investigation.stop_if_cancelled()
            leads += _run(investigation, skill)
    wanted = result.scenes if result.mode == "full" else expected(recording, investigation.asked)
    result.trace.not_recorded = missing(recording, wanted)

    drafts: list[Draft] = []
    leads.sort(key=lambda lead: (lead.rule.only_adds, investigation.order(lead.claim)))
    for lead in leads:
        has_room = len(drafts) < _MAX_CLAIMS and not lead.rule.only_adds
        if not (draft := _draft(investigation, lead) if has_room or lead.rule.adds else None):
            continue
        twins = [d.claim for d in drafts if _same(draft.claim, d.claim)]
        if twins:
            _add_to(twins[0], lead)
        elif has_room:
            drafts.append(draft)
    return sorted(drafts, key=lambda draft: investigation.order(draft.claim))


def keep_timeline(investigation: Investigation) -> None:
    """What a report needs to draw the slow interval: the launch, or the worst finding's time."""
    result = investigation.result
    for claim in result.claims:
        anchor = claim.anchors[0]
        if anchor.states and anchor.tid is not None:
            launches = [(s.ts, round(s.duration_ms * 1e6)) for s in result.startups]
            around = [(ts, dur) for ts, dur in launches if ts <= anchor.ts <= ts + dur]
            ts, dur = around[0] if around else (anchor.ts - anchor.dur // 2, anchor.dur * 2)
            investigation.recording.run("timeline", {"tid": anchor.tid, "ts": ts, "dur": dur})
            return


def _run(investigation: Investigation, skill: Skill) -> Iterator[_Lead]:
    try:
        results = investigation.recording.run(skill.id)
    except NotRecorded:
        return
    except TracepinError as error:
        _carry_on_after(investigation, skill.id, error)
        return
    investigation.skills_run.append(skill.id)
    result = investigation.result
    for table, evidence in zip(skill.tables, results, strict=True):
        rows: list[Record] = evidence.records()
        if table.name == "startups":
            result.startups = sorted(map(Startup.model_validate, rows), key=lambda each: each.ts)
        if table.name == "worst_frames":
            result.worst_frames = list(map(JankyFrame.model_validate, rows))
        result.figures += _figures(skill, table, evidence, rows[0]) if rows else []
        if rule := table.claim:
            found = [i for i, row in enumerate(rows) if not rule.when or row[rule.when]]
            for index in found[: rule.limit]:
                yield _Lead(_costed(skill, table, rule, rows[index]), rule, evidence, index)


def _carry_on_after(
    investigation: Investigation, skill_id: str | None, error: TracepinError
) -> None:
    if isinstance(error, Cancelled):
        raise error
    investigation.result.status = "partial"
    investigation.fail_check("skill_failed", f"The skill {skill_id} failed. {error.message}")


def _figures(skill: Skill, table: Table, evidence: Evidence, row: Record) -> Iterator[Figure]:
    for column, title in table.figures.items():
        kind = table.columns[column][0]
        if isinstance(row[column], int | float):
            yield Figure(
                name=f"{skill.scene}.{column}",
                scene=skill.scene or "",
                title=title.format_map(row),
                value=row[column],
                unit=kind if kind in ("ms", "bytes", "percent") else "count",
                evidence_id=evidence.id,
            )


def _costed(skill: Skill, table: Table, rule: ClaimRule, row: Record) -> Claim:
    claim = Claim(kind="", text="", scene=skill.scene, cost_kind=rule.cost_kind)
    if table.columns[rule.cost][0] == "bytes":
        claim.cost_bytes, claim.cost_kind = row[rule.cost] or 0, "memory"
    else:
        claim.cost_ms = row[rule.cost] or 0
    claim.startup_ms = row.get("startup_ms") or 0
    on_main = table.anchor and table.anchor.on_main
    if claim.cost_kind == "delay" and on_main and not row[on_main]:
        claim.cost_kind = "thread_time"
    claim.cost_kind = row.get("cost_kind") or claim.cost_kind
    claim.on_main_thread = claim.cost_kind == "delay"  # until the anchor tells
    return claim


def _draft(investigation: Investigation, lead: _Lead) -> Draft | None:
    claim, rule = lead.claim, lead.rule
    try:
        reading = read_row(investigation.recording, lead.evidence, lead.index)
    except TracepinError as error:
        _carry_on_after(investigation, lead.evidence.skill, error)
        return None
    anchor = reading.anchor

    def said(template: str | None) -> str | None:
        return template and wording.fill(template, lead.evidence, lead.index)

    in_startup = claim.startup_ms > claim.cost_ms / 2
    claim.kind = said(rule.kind) or wording.kind_of(anchor)
    claim.text = said(rule.text) or wording.describe(
        anchor, in_startup=in_startup, awaited=reading.awaited
    )
    claim.suggestion = said(rule.suggestion) or wording.advice_for(
        anchor, is_profiled=investigation.recording.has("samples")
    )
    claim.on_main_thread = anchor.on_main_thread
    anchors = [each for each in (anchor, reading.awaited) if each]
    claim.anchors = [investigation.readable(each) for each in anchors]
    claim.text = _with_readable_names(investigation, claim, anchors)
    claim.evidence_ids = [each.id for each in (lead.evidence, *reading.evidence)]
    return Draft(claim, reading.evidence)


def _add_to(claim: Claim, lead: _Lead) -> None:
    """What a skill knows about time that another has claimed already."""
    rule = lead.rule
    if rule.adds:
        claim.text += " " + wording.fill(rule.adds, lead.evidence, lead.index)
        claim.kind = lead.claim.kind if rule.kind else claim.kind
        claim.suggestion = lead.claim.suggestion if rule.suggestion else claim.suggestion
        claim.evidence_ids.append(lead.evidence.id)


def _with_readable_names(investigation: Investigation, claim: Claim, raw: list[Anchor]) -> str:
    """Two threads' frames may share an obfuscated name, so each anchor's is used once, in turn."""
    quoted = claim.text.split("`")
    classes = raw[0].model_copy(update={"other_names": quoted[1::2], "is_app_label": False})
    renamed = [(old.name, new.name) for old, new in zip(raw, claim.anchors, strict=True)]
    for at, as_class in enumerate(investigation.readable(classes).other_names):
        name = quoted[2 * at + 1]
        if pair := next((pair for pair in renamed if pair[0] == name), None):
            renamed.remove(pair)
        if pair or not raw[0].is_app_label:
            quoted[2 * at + 1] = (pair[1] if pair else as_class).replace("`", "'")
    return "`".join(quoted)


def _same(claim: Claim, rival: Claim) -> bool:
    """Two skills may notice one thing. The claim that costs more stands for both."""
    if (claim.scene == "memory") != (rival.scene == "memory"):
        return False  # A section's delay is one cost, and what it allocates is another.
    one, other = claim.anchors[0], rival.anchors[0]
    fields: Sequence[str] = ("type", "label", "on_main_thread", "stack_unit")
    if one.type != "slices":
        fields = (*fields, "ts", "tid", "stacks", "held_by")
    elif one.count == other.count == 1:
        fields = (*fields, "ts")
    else:
        fields = (*fields, "name")
    return all(getattr(one, name) == getattr(other, name) for name in fields)
