"""The built-in analyst: it picks claims from the breakdown, and lets the scenes' skills say more
about those, or add their own.

It needs no model, and gives the same answer every time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tracepin.analysis import advice, wording
from tracepin.analysis.breakdown.claims import Breakdown
from tracepin.analysis.conditions import conditions_of
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.analysis.scenes import expected, missing, to_examine
from tracepin.domain.analysis import Figure, JankyFrame, Startup
from tracepin.domain.anchor import Anchor
from tracepin.domain.claim import Claim
from tracepin.domain.errors import NotRecorded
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
    # Where its anchor is a section of the main thread, the column that names it.
    section_column: str | None

    def said(self, template: str | None) -> str | None:
        return template and wording.fill(template, self.evidence, self.index)


def investigate(investigation: Investigation) -> None:
    drafts = draft_claims(investigation)
    if drafts and investigation.access.scopes:
        investigation.emit(progress("Finding the lines"))
    investigation.admit(drafts)
    keep_timeline(investigation)


def draft_claims(investigation: Investigation) -> list[Draft]:
    """Worst first. It also fills in the result's breakdown, figures and conditions."""
    result, recording = investigation.result, investigation.recording
    leads = _examine(investigation)
    drafts: list[Draft] = []
    breakdown = None
    with investigation.carrying_on("The breakdown"):
        breakdown = Breakdown(investigation)
        kinds = {lead.said(lead.rule.kind) for lead in leads}
        drafts += breakdown.drafts(has_render_claim=bool(kinds & {"render_thread", "gpu"}))
    leads.sort(key=lambda lead: (lead.rule.only_adds, investigation.order(lead.claim)))
    for place, lead in enumerate(leads):
        if place < _MAX_CLAIMS or lead.rule.adds:
            with investigation.carrying_on(f"The skill {lead.evidence.skill}"):
                _follow(investigation, lead, drafts)
    investigation.names_app_code = any(_names_app_code(draft.claim) for draft in drafts)
    drafts = sorted(drafts, key=lambda draft: investigation.order(draft.claim))[:_MAX_CLAIMS]
    if breakdown:
        result.breakdown = breakdown.tree(drafts)
    with investigation.carrying_on("Reading the conditions"):
        result.conditions = conditions_of(recording)
    return drafts


def _names_app_code(claim: Claim) -> bool:
    anchor = claim.anchors[0]
    is_phase = anchor.type == "slices" and not anchor.is_app_label and claim.startup_ms > 0
    return not (is_phase or claim.cost_kind == "device")


def _examine(investigation: Investigation) -> list[_Lead]:
    result, recording = investigation.result, investigation.recording
    result.scenes = to_examine(recording, investigation.asked, result.mode)
    leads: list[_Lead] = []
    for scene in result.scenes:
        investigation.emit(progress(f"Examining {scenes()[scene].title}"))
        for skill in recording.catalog.of_scene(scene):
            investigation.stop_if_cancelled()
            with investigation.carrying_on(f"The skill {skill.id}"):
                leads += _run(investigation, skill)
    wanted = result.scenes if result.mode == "full" else expected(recording, investigation.asked)
    with investigation.carrying_on("Checking what was recorded"):
        result.trace.not_recorded = missing(recording, wanted)
    return leads


def _follow(investigation: Investigation, lead: _Lead, drafts: list[Draft]) -> None:
    """It joins the claim about the same time, or else becomes one."""
    row = lead.evidence.records()[lead.index]
    if lead.rule.only_adds and lead.section_column:
        section = row[lead.section_column]
        for draft in drafts:
            anchor = draft.claim.anchors[0]
            # The claim may count fewer of the section's instances than the skill did.
            if draft.section == section and lead.claim.cost_ms <= anchor.whole_ms + 0.01:
                _add_to(draft.claim, lead)
        return
    draft = _draft(investigation, lead)
    if twin := next((each.claim for each in drafts if _same(draft.claim, each.claim)), None):
        _add_to(twin, lead)
    elif not lead.rule.only_adds:
        drafts.append(draft)


def keep_timeline(investigation: Investigation) -> None:
    """What a report needs to draw the slow interval: the launch, or the worst finding's time."""
    result = investigation.result
    for claim in result.claims:
        anchor = claim.anchors[0]
        if anchor.states and anchor.tid is not None:
            launches = [(s.ts, round(s.duration_ms * 1e6)) for s in result.startups]
            around = [(ts, dur) for ts, dur in launches if ts <= anchor.ts <= ts + dur]
            ts, dur = around[0] if around else (anchor.ts - anchor.dur // 2, anchor.dur * 2)
            with investigation.carrying_on("Reading the timeline"):
                investigation.recording.run("timeline", {"tid": anchor.tid, "ts": ts, "dur": dur})
            return


def _run(investigation: Investigation, skill: Skill) -> Iterator[_Lead]:
    try:
        results = investigation.recording.run(skill.id)
    except NotRecorded:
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
                claim = _costed(skill, table, rule, rows[index])
                column = table.anchor.main_section if table.anchor else None
                yield _Lead(claim, rule, evidence, index, column)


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


def _draft(investigation: Investigation, lead: _Lead) -> Draft:
    claim, rule = lead.claim, lead.rule
    reading = read_row(investigation.recording, lead.evidence, lead.index)
    anchor, said = reading.anchor, lead.said
    in_startup = claim.startup_ms > claim.cost_ms / 2
    claim.kind = said(rule.kind) or wording.kind_of(anchor)
    claim.text = said(rule.text) or wording.describe(
        anchor, in_startup=in_startup, awaited=reading.awaited
    )
    claim.suggestion = said(rule.suggestion) or advice.advice_for(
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
        claim.text += f" {lead.said(rule.adds)}"
        claim.kind = lead.said(rule.kind) or claim.kind
        claim.suggestion = lead.said(rule.suggestion) or claim.suggestion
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
