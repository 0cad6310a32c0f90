"""A claim as a model proposes it. Its kind, its cost and its first sentence are ours."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, WithJsonSchema

from tracepin.analysis import statements, wording
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.analysis.process import Processes
from tracepin.analysis.prose.names import is_same_name
from tracepin.analysis.prose.subjects import is_in_startup
from tracepin.codebases.access import SourceAccess, snippet_range
from tracepin.domain.anchor import Activity, Anchor
from tracepin.domain.breakdown import find
from tracepin.domain.claim import Claim, Statement
from tracepin.domain.errors import BadInput, NotFound
from tracepin.domain.model import Model
from tracepin.domain.source import LineRange
from tracepin.domain.units import ms
from tracepin.skills.anchors import Reading, read_interval, read_row, read_slices
from tracepin.skills.recording import Recording

# A host written in JavaScript would round a timestamp that is a number.
_Timestamp = Annotated[int, Field(ge=0, lt=2**62), WithJsonSchema({"type": "string"})]
_Words = Annotated[str, Field(max_length=2000)]
_NAMES_OFFERED = 5
_MUCH_MORE = 1.2
_SLICES_LIKE = """
SELECT s.name, coalesce(p.name, p.pid), p.upid = $upid AS is_ours
FROM slice s JOIN thread_track k ON k.id = s.track_id JOIN thread USING (utid)
JOIN process p USING (upid)
WHERE instr(s.name, $name)
GROUP BY s.name, p.upid ORDER BY is_ours DESC, length(s.name), sum(s.dur) DESC LIMIT 50"""
_LINE_OF = re.compile(r"(r\d+):([1-9]\d{0,8})")


class AnchorChoice(Model):
    model_config = ConfigDict(extra="forbid")

    node_id: str | None = Field(None, description="A node of the breakdown.")
    name: str | None = Field(None, description="Or: a slice's name.")
    ts: _Timestamp | None = Field(None, description="Its start, to mean one instance and not all.")
    evidence_id: str | None = Field(None, description="Or: a skill's evidence, with `row`.")
    row: int | None = Field(None, description="Counted from 0.")
    utid: int | None = Field(None, description="Or: a thread, with `ts` and `dur`.")
    dur: int | None = None
    process: str | None = Field(None, description="Name or pid, if it is not the app.")


class Proposal(Model):
    model_config = ConfigDict(extra="forbid")

    text: _Words
    anchor: AnchorChoice
    thread: Literal["main", "background", "unknown"] = "unknown"
    state: Activity = Field("unknown", description="What the thread mostly did.")
    phase: Literal["startup", "scrolling", "frames", "freeze", "input", "unknown"] = Field(
        "unknown", description="`frames` are the janky ones. Else `unknown`."
    )
    other_anchors: list[AnchorChoice] = Field(default_factory=list, max_length=9)
    evidence_ids: list[str] = Field(default_factory=list, max_length=50)
    reference_ids: list[str] = Field(default_factory=list, max_length=50)
    suggestion: _Words = ""


def read_choice(investigation: Investigation, choice: AnchorChoice) -> Reading:
    # Strict models fill the arguments that they mean to leave out with "" or 0.
    if choice.node_id:
        return _read_node(investigation, choice.node_id)
    recording = _about(investigation.recording, choice.process)
    if choice.name:
        return _read_named(recording, choice.name, choice.ts or None)
    if choice.evidence_id:
        evidence = recording.evidence_by_id(choice.evidence_id)
        reading = read_row(_about(recording, evidence.process), evidence, choice.row or 0)
        row = evidence.model_copy(update={"rows": [evidence.rows[choice.row or 0]]})
        return Reading(reading.anchor, [*reading.evidence, row], reading.awaited)
    if choice.utid and choice.ts and choice.dur:
        return read_interval(recording, choice.utid, choice.ts, choice.dur)
    raise BadInput(
        "An anchor needs `nodeId`, or `name`, or `evidenceId` and `row`, or `utid`, `ts` and `dur`."
    )


def sentence_for(investigation: Investigation, anchor: Anchor, awaited: Anchor | None) -> str:
    in_startup = is_in_startup(anchor, investigation.result)
    text = wording.describe(anchor, in_startup=in_startup, awaited=awaited)
    if anchor.whole_ms > _MUCH_MORE * anchor.total_ms:
        text += f" With all that runs inside it, it took {ms(anchor.whole_ms)}."
    if anchor.process == investigation.recording.focus.process:
        return text
    return f"In {wording.quoted(anchor.process)}: {text}"


def draft_of(investigation: Investigation, proposal: Proposal) -> Draft:
    stated = Statement.model_validate(
        # An invisible character could split a figure in two.
        {"text": "".join(each for each in proposal.text if unicodedata.category(each) != "Cf")}
        | {k: v for k in ("thread", "state", "phase") if (v := getattr(proposal, k)) != "unknown"}
    )
    claim = Claim(
        kind="unknown",
        text=stated.text,
        stated=stated,
        suggestion=proposal.suggestion,
        evidence_ids=proposal.evidence_ids,
        author="model",
    )
    cited = [_narrowed(investigation.access, each) for each in proposal.reference_ids] or None
    try:
        readings = [
            read_choice(investigation, c) for c in (proposal.anchor, *proposal.other_anchors)
        ]
    except BadInput as error:
        claim.trace_reason = error.message
        return Draft(claim, [], cited)
    claim.anchors = [investigation.readable(each.anchor) for each in readings]
    anchor = claim.anchors[0]
    claim.text = statements.led_by(sentence_for(investigation, anchor, readings[0].awaited), stated)
    claim.kind = wording.kind_of(anchor) if anchor.states else anchor.type
    claim.cost_ms, claim.cost_bytes = anchor.total_ms, anchor.size_bytes
    is_the_apps = anchor.process == investigation.recording.focus.process
    claim.on_main_thread = anchor.on_main_thread and is_the_apps
    if anchor.size_bytes is not None:
        claim.cost_kind = "memory"
    elif not claim.on_main_thread:
        claim.cost_kind = "thread_time"
    return Draft(claim, [each for reading in readings for each in reading.evidence], cited)


def _read_named(recording: Recording, name: str, ts: int | None) -> Reading:
    """A name may lack its package. Of one that is not there, it says what is."""
    try:
        return read_slices(recording, name, ts)
    except NotFound as error:
        near = recording.rows(_SLICES_LIKE, {"name": name}).rows
        ours = [str(each) for each, _, is_ours in near if is_ours and is_same_name(str(each), name)]
        if len(ours) == 1 and ours[0] != name:
            return read_slices(recording, ours[0], ts)
        listed = ", ".join(
            wording.quoted(str(each)) + f" with `process` {process}" * (not is_ours)
            for each, process, is_ours in near[:_NAMES_OFFERED]
        )
        raise NotFound(error.message + f" The trace has {listed}." * bool(near)) from error


def _read_node(investigation: Investigation, node_id: str) -> Reading:
    node = find(investigation.result.breakdown, node_id)
    if not node:
        raise NotFound(f"The breakdown has no node `{node_id}`.")
    return read_slices(_about(investigation.recording, node.process), node.name)


def _about(recording: Recording, process: str | None) -> Recording:
    if not process or process == recording.focus.process:
        return recording
    found = Processes(recording.look_up("processes")[0], None).named(process)
    if found.upid == recording.focus.upid:
        return recording
    # The app's selection of a section or a thread means nothing there.
    focus = replace(recording.focus, section=None, only_tid=None, selected=None)
    is_one = not found.other_pids
    return recording.about(
        replace(focus, upid=found.upid, process=found.name, is_one_process=is_one)
    )


def _narrowed(access: SourceAccess, cited: str) -> str:
    """`r4:31` is a line that was shown with r4. It saves a model the call to read that line."""
    found = _LINE_OF.fullmatch(cited)
    ref = access.get(found[1]) if found else None
    if found and ref and snippet_range(ref).covers(int(found[2])):
        with suppress(BadInput):
            line = {"line_range": LineRange.at(int(found[2])), "symbol": None}
            return access.issue(ref.model_copy(update=line)).id
    return cited
