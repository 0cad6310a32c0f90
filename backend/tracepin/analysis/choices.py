"""Reads the anchor that a model points at, and says in our own words what it did."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, cast

from pydantic import ConfigDict, Field, WithJsonSchema

from tracepin.analysis import wording
from tracepin.analysis.breakdown.parts import Key, divide
from tracepin.analysis.breakdown.readings import read_part
from tracepin.analysis.breakdown.roots import account_for
from tracepin.analysis.breakdown.tracks import Span, as_json
from tracepin.analysis.investigation import Investigation
from tracepin.analysis.process import Processes
from tracepin.analysis.prose.names import is_same_name
from tracepin.analysis.prose.subjects import is_in_startup, name_of
from tracepin.domain.anchor import Anchor
from tracepin.domain.breakdown import find
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput, NotFound
from tracepin.domain.evidence import Evidence
from tracepin.domain.model import Model
from tracepin.domain.units import ms, size
from tracepin.skills.anchors import Reading, read_as, read_interval, read_row, read_slices
from tracepin.skills.recording import Recording

# A host written in JavaScript would round a timestamp that is a number.
_Timestamp = Annotated[int, Field(ge=0, lt=2**62), WithJsonSchema({"type": "string"})]
_NAMES_OFFERED = 5
# They are written into the evidence's SQL.
_MOST_SPANS = 5000
# On the main thread, if it ran there; the longest first.
_INSTANCES = """
WITH found AS (
  SELECT t.*, r.is_main FROM app_tree t CROSS JOIN app_threads r USING (utid)
  WHERE $name IN (t.name, t.section) AND ($ts IS NULL OR t.ts = $ts) AND t.dur > 0
)
SELECT utid, ts, ts + dur, id = owner_id FROM found
WHERE is_main = (SELECT max(is_main) FROM found) ORDER BY dur DESC"""
_SLICES_LIKE = """
SELECT s.name, coalesce(p.name, p.pid), p.upid = $upid AS is_ours
FROM slice s JOIN thread_track k ON k.id = s.track_id JOIN thread USING (utid)
JOIN process p USING (upid)
WHERE instr(s.name, $name)
GROUP BY s.name, p.upid ORDER BY is_ours DESC, length(s.name), sum(s.dur) DESC LIMIT 50"""


class AnchorChoice(Model):
    model_config = ConfigDict(extra="forbid")

    node_id: str | None = Field(None, description="A node of the breakdown.")
    name: str | None = Field(None, description="Or: a slice's, function's or finding's name.")
    ts: _Timestamp | None = Field(None, description="Its start, to mean one instance and not all.")
    evidence_id: str | None = Field(None, description="Or: a skill's evidence, with `row`.")
    row: int | None = Field(None, description="Counted from 0.")
    utid: int | None = Field(None, description="Or: a thread, with `ts` and `dur`.")
    dur: int | None = None
    process: str | None = Field(None, description="Name or pid, if it is not the app.")


@dataclass
class Chosen:
    anchor: Anchor
    # What our own queries gave for it.
    evidence: list[Evidence]
    sentence: str


def read_choice(investigation: Investigation, choice: AnchorChoice) -> Chosen:
    # Strict models fill the arguments that they mean to leave out with "" or 0.
    if choice.node_id:
        return _read_node(investigation, choice.node_id)
    recording = about(investigation.recording, choice.process)
    if choice.name:
        return _read_named(investigation, recording, choice.name, choice.ts or None)
    if choice.evidence_id:
        evidence = recording.evidence_by_id(choice.evidence_id)
        reading = read_row(about(recording, evidence.process), evidence, choice.row or 0)
        row = evidence.model_copy(update={"rows": [evidence.rows[choice.row or 0]]})
        return _told(investigation, replace(reading, evidence=[*reading.evidence, row]))
    if choice.utid and choice.ts and choice.dur:
        return _told(investigation, read_interval(recording, choice.utid, choice.ts, choice.dur))
    raise BadInput(
        "An anchor needs `nodeId`, or `name`, or `evidenceId` and `row`, or `utid`, `ts` and `dur`."
    )


def about(recording: Recording, process: str | None) -> Recording:
    """The same trace, read for that process."""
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


def read_function(investigation: Investigation, name: str, on_main: bool | None = None) -> Reading:
    """A sampled or traced function with all that it calls: on the main thread, if it ran there."""
    recording = investigation.recording
    account = account_for(investigation)
    branches = (each for root in account.roots for each in root.walk())
    spelled = list({each.name.text for each in branches if each.name.kind == "function"})
    readable = dict(zip(spelled, investigation.readable_names(spelled), strict=True))
    fitting = [each for each in spelled if readable[each] == name]
    fitting = fitting or sorted(each for each in spelled if is_same_name(readable[each], name))
    if fitting[1:]:
        listed = ", ".join(wording.quoted(readable[each]) for each in fitting[:_NAMES_OFFERED])
        raise BadInput(f"Several functions are called {wording.quoted(name)}: {listed}.")
    for is_main in (True, False) if on_main is None else (on_main,):
        for key in (Key("function", each, is_main) for each in fitting):
            division = divide(account, {key})
            if part := division.parts.get(key):
                return read_part(recording, account, division, part, [key], felt_only=False)
    raise NotFound(f"{recording.focus.process} has no time in {wording.quoted(name)}.")


def read_section(recording: Recording, name: str, ts: int | None = None) -> Reading:
    """A slice of a library or the platform is measured too, though its time is its caller's."""
    found = recording.rows(_INSTANCES, {"name": name, "ts": ts})
    if not found.rows or found.rows[0][-1]:
        return read_slices(recording, name, ts)
    spans: list[Span] = []
    for utid, start, end in sorted(tuple(map(int, row[:3])) for row in cast("Any", found.rows)):
        if not (spans and spans[-1].utid == utid and start < spans[-1].end):
            spans.append(Span(utid, start, end))
    if found.truncated or len(spans) > _MOST_SPANS:
        raise BadInput(f"{wording.quoted(name)} ran too often to be read as one. Add `ts`.")
    reading = read_as(recording, {"spans": as_json(spans)})
    anchor = reading.anchor
    anchor.type, anchor.name, anchor.label = "slices", name, name
    anchor.children = [each for each in anchor.children if each.name != name]
    return reading


def _read_node(investigation: Investigation, node_id: str) -> Chosen:
    result = investigation.result
    if not (node := find(result.breakdown, node_id)):
        raise NotFound(f"The breakdown has no node `{node_id}`.")
    if node.kind == "section":
        recording = about(investigation.recording, node.process)
        with suppress(NotFound):
            if node.count == 1:
                return _told(investigation, read_section(recording, node.name, node.ts))
        return _told(investigation, read_section(recording, node.name))
    if node.kind == "function":
        main = investigation.recording.rows("SELECT tid FROM app_threads WHERE is_main").rows
        on_main = any(tid == node.tid for [tid] in main)
        return _told(investigation, read_function(investigation, node.name, on_main))
    if finding := next((each for each in result.claims if each.id == node.claim_id), None):
        return _as_found(investigation, finding)
    raise BadInput(f"{node_id} is no section or function. Choose one below it, with open_node.")


def _read_named(
    investigation: Investigation, recording: Recording, name: str, ts: int | None
) -> Chosen:
    """A name may lack its package. Of one that is not there, it says what is."""
    try:
        return _told(investigation, read_section(recording, name, ts))
    except NotFound as error:
        absent = error.message
    if recording is investigation.recording and not ts:
        with suppress(NotFound):
            return _told(investigation, read_function(investigation, name))
        for claim in investigation.result.claims:
            is_ours = claim.author == "built_in" and claim.trace_status == "verified"
            if is_ours and is_same_name(name_of(claim.anchors[0]), name):
                return _as_found(investigation, claim)
    near = recording.rows(_SLICES_LIKE, {"name": name}).rows
    ours = [str(each) for each, _, is_ours in near if is_ours and is_same_name(str(each), name)]
    if len(ours) == 1:
        return _told(investigation, read_section(recording, ours[0], ts))
    listed = ", ".join(
        wording.quoted(str(each)) + f" with `process` {process}" * (not is_ours)
        for each, process, is_ours in near[:_NAMES_OFFERED]
    )
    raise NotFound(absent + f" The trace has {listed}." * bool(near))


def _as_found(investigation: Investigation, finding: Claim) -> Chosen:
    evidence = list(map(investigation.recording.evidence_by_id, finding.evidence_ids))
    return Chosen(finding.anchors[0].model_copy(deep=True), evidence, finding.text)


def _told(investigation: Investigation, reading: Reading) -> Chosen:
    anchor = investigation.readable(reading.anchor)
    in_startup = is_in_startup(anchor, investigation.result)
    if anchor.type in ("slices", "interval"):
        text = wording.describe(anchor, in_startup=in_startup, awaited=reading.awaited)
    elif reading.evidence[0].skill == "function_reading":
        row = reading.evidence[0].records()[0]
        text = wording.describe_calls(anchor, row, [], in_startup=in_startup, has_findings=False)
    else:
        cost = size(anchor.size_bytes) if anchor.size_bytes else ms(anchor.total_ms)
        has_cost = bool(anchor.size_bytes or anchor.total_ms)
        text = f"The trace has {wording.quoted(anchor.name)}{f', with {cost}' * has_cost}."
    if anchor.process != investigation.recording.focus.process:
        text = f"In {wording.quoted(anchor.process)}: {text}"
    return Chosen(anchor, reading.evidence, text)
