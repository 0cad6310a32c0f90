"""A claim as a model proposes it. Its kind, its cost and its first sentence are ours."""

import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from tracepin.analysis import statements, wording
from tracepin.analysis.choices import AnchorChoice, read_choice
from tracepin.analysis.investigation import Draft, Investigation
from tracepin.codebases.access import SourceAccess, snippet_range
from tracepin.domain.anchor import Activity
from tracepin.domain.claim import Claim, Statement
from tracepin.domain.errors import BadInput
from tracepin.domain.model import Model
from tracepin.domain.source import LineRange

_Words = Annotated[str, Field(max_length=2000)]
_LINE_OF = re.compile(r"(r\d+):([1-9]\d{0,8})")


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
    claim.anchors = [each.anchor for each in readings]
    anchor = claim.anchors[0]
    claim.text = statements.led_by(readings[0].sentence, stated)
    claim.kind = wording.kind_of(anchor) if anchor.states else anchor.type
    claim.cost_ms, claim.cost_bytes = anchor.total_ms, anchor.size_bytes
    is_the_apps = anchor.process == investigation.recording.focus.process
    claim.on_main_thread = anchor.on_main_thread and is_the_apps
    if anchor.size_bytes is not None:
        claim.cost_kind = "memory"
    elif not claim.on_main_thread:
        claim.cost_kind = "thread_time"
    return Draft(claim, [each for reading in readings for each in reading.evidence], cited)


def _narrowed(access: SourceAccess, cited: str) -> str:
    """`r4:31` is a line that was shown with r4. It saves a model the call to read that line."""
    found = _LINE_OF.fullmatch(cited)
    ref = access.get(found[1]) if found else None
    if found and ref and snippet_range(ref).covers(int(found[2])):
        with suppress(BadInput):
            line = {"line_range": LineRange.at(int(found[2])), "symbol": None}
            return access.issue(ref.model_copy(update=line)).id
    return cited
