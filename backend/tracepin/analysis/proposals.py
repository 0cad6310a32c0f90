"""A claim as a model proposes it. Its kind and cost are never the model's to say."""

import re
import unicodedata
from contextlib import suppress
from typing import Annotated

from pydantic import Field, WithJsonSchema

from tracepin.analysis import wording
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.codebases.access import SourceAccess, snippet_range
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput
from tracepin.domain.model import Model
from tracepin.domain.source import LineRange
from tracepin.skills.anchors import Reading, read_interval, read_row, read_slices
from tracepin.skills.recording import Recording

# A host written in JavaScript would round a timestamp that is a number.
_Timestamp = Annotated[int, Field(ge=0, lt=2**62), WithJsonSchema({"type": "string"})]
_LINE_OF = re.compile(r"(r\d+):([1-9]\d{0,8})")


class AnchorChoice(Model):
    """A slice by name; or a row of a skill's evidence; or a stretch of one thread's time."""

    name: str | None = Field(None, description="A slice's name, on a thread of the app.")
    ts: _Timestamp | None = Field(None, description="Its start, to mean one instance and not all.")
    evidence_id: str | None = Field(None, description="Or: a skill's evidence, with `row`.")
    row: int | None = Field(None, description="Counted from 0.")
    utid: int | None = Field(None, description="Or: a thread, with `ts` and `dur`.")
    dur: int | None = None


class Proposal(Model):
    text: str
    evidence_ids: list[str]
    anchor: AnchorChoice
    reference_ids: list[str] = Field(default_factory=list)
    suggestion: str = ""


def read_choice(recording: Recording, choice: AnchorChoice) -> Reading:
    # Strict models fill the arguments that they mean to leave out with "" or 0.
    if choice.name:
        return read_slices(recording, choice.name, choice.ts or None)
    if choice.evidence_id:
        evidence = recording.evidence_by_id(choice.evidence_id)
        reading = read_row(recording, evidence, choice.row or 0)
        row = evidence.model_copy(update={"rows": [evidence.rows[choice.row or 0]]})
        return Reading(reading.anchor, [*reading.evidence, row], reading.awaited)
    if choice.utid and choice.ts and choice.dur:
        return read_interval(recording, choice.utid, choice.ts, choice.dur)
    raise BadInput("An anchor needs `name`, or `evidenceId` and `row`, or `utid`, `ts` and `dur`.")


def draft_of(investigation: Investigation, proposal: Proposal) -> Draft:
    claim = Claim(
        kind="unknown",
        # An invisible character could split a figure in two.
        text="".join(each for each in proposal.text if unicodedata.category(each) != "Cf"),
        suggestion=proposal.suggestion,
        evidence_ids=proposal.evidence_ids,
        author="model",
    )
    cited = [_narrowed(investigation.access, each) for each in proposal.reference_ids]
    try:
        reading = read_choice(investigation.recording, proposal.anchor)
    except BadInput as error:
        claim.trace_reason = error.message
        return Draft(claim, [], cited)
    anchor = investigation.readable(reading.anchor)
    claim.anchors, claim.on_main_thread = [anchor], anchor.on_main_thread
    claim.kind = wording.kind_of(anchor) if anchor.states else anchor.type
    claim.cost_ms, claim.cost_bytes = anchor.total_ms, anchor.size_bytes
    if anchor.size_bytes is not None:
        claim.cost_kind = "memory"
    elif not anchor.on_main_thread:
        claim.cost_kind = "thread_time"
    return Draft(claim, reading.evidence, cited)


def _narrowed(access: SourceAccess, cited: str) -> str:
    """`r4:31` is a line that was shown with r4. It saves a model the call to read that line."""
    found = _LINE_OF.fullmatch(cited)
    ref = access.get(found[1]) if found else None
    if found and ref and snippet_range(ref).covers(int(found[2])):
        with suppress(BadInput):
            line = {"line_range": LineRange.at(int(found[2])), "symbol": None}
            return access.issue(ref.model_copy(update=line)).id
    return cited
