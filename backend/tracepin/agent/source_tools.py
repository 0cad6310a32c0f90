"""The tools that lead from the trace to source. Text comes only through the desk."""

from typing import Annotated

from pydantic import Field

from tracepin.agent.briefing import anchor_view, binding_view, context_pack, places_of
from tracepin.agent.desk import Desk, Json, filled
from tracepin.analysis.choices import AnchorChoice, read_choice
from tracepin.domain.claim import Claim

_MAX_HIT_CHARS = 240
_WITHHELD = "The user has not allowed this text to be sent. Its id can still be cited."


def locate_anchor(desk: Desk, anchor: AnchorChoice) -> Json:
    """Measures one thing in the trace, and finds its code if there is source."""
    investigation = desk.investigation
    reading = read_choice(investigation, anchor)
    claim = Claim(kind="", text="", anchors=[reading.anchor], trace_status="verified")
    bindings = list(filter(None, [investigation.link(claim)]))
    return {
        "text": reading.sentence,
        **anchor_view(reading.anchor),
        "evidenceIds": [each.id for each in reading.evidence],
        "code": binding_view(bindings[0]) if bindings else None,
        "references": places_of(desk, bindings),
        "source": context_pack(desk, bindings),
    }


def search_codebase(
    desk: Desk,
    query: Annotated[str, Field(min_length=1)],
    path_prefix: Annotated[str | None, Field(description="A folder, from the root.")] = None,
    codebase_id: str | None = None,
) -> Json:
    """Finds lines that hold this exact text, best an identifier."""
    result = desk.access.search(
        query,
        codebase_id=codebase_id,
        path_prefix=path_prefix,
        occurs_in_trace=desk.occurs_in_trace,
    )
    hits = []
    for ref in filter(None, (desk.access.get(hit.reference_id) for hit in result.hits)):
        number = ref.line_range.start
        line = desk.sendable(ref).get(number, "").strip()
        if len(line) <= _MAX_HIT_CHARS:
            text = line and desk.deliver(ref, {number: line})
        else:
            text = "This line is long. Read it if it matters."
        hits.append(filled({"referenceId": ref.id, "at": desk.describe(ref), "text": text}))
    return {
        "hits": hits,
        "hitCount": len(hits),
        "filesSearched": result.files_searched,
        "coverageComplete": result.coverage_complete,
        "incompleteReasons": result.incomplete_reasons,
    }


def read_codebase_file(
    desk: Desk,
    file_path: str,
    start_line: Annotated[int, Field(ge=0)] = 1,
    end_line: Annotated[int | None, Field(ge=0)] = None,
    codebase_id: str | None = None,
) -> Json:
    """Lines of a file, by its relative path."""
    excerpt = desk.access.read(
        file_path, start_line or 1, end_line or None, codebase_id=codebase_id
    )
    ref = desk.access.get(excerpt.reference_id)
    assert ref
    about = {
        "referenceId": ref.id,
        "at": desk.describe(ref),
        "totalLines": excerpt.total_lines,
        "nextLine": ref.line_range.end + 1 if excerpt.truncated else None,
    }
    lines = desk.lines_of(ref)
    if not lines:
        return {**about, "withheld": _WITHHELD}
    if desk.can_point_at(ref):
        return {**about, "alreadyDelivered": "You have these lines above, and they are unchanged."}
    return {**about, "text": desk.deliver(ref, lines)}
