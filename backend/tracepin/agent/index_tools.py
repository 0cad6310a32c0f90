"""The tools of the index, the code graph and patches. Only `lookup_code` ever gives text."""

from typing import Annotated

from pydantic import Field

from tracepin.agent.desk import Desk, Json, filled
from tracepin.domain.analysis import MCP_HOST
from tracepin.domain.errors import BadInput
from tracepin.index import patches
from tracepin.index.graph import Definition, Edge, Graph, Symbols
from tracepin.index.lookups import Lookup

_MAX_HITS = 8
_MAX_TEXT_BYTES = 6000
_MAX_DEFINITIONS = 3
_MAX_EDGES = 10
_CARRY_ON = "A symbol, a file's name or `File.kt:31` needs no index, and nor does search_codebase."


def lookup_code(desk: Desk, query: str, codebase_id: str | None = None) -> Json:
    """Finds code by symbol, file name or `File.kt:31`; by words if indexed. Gives chunkIds."""
    found = desk.lookups.find(query, _MAX_HITS, codebase_id)
    hits: list[Json] = []
    room_bytes = _MAX_TEXT_BYTES
    for place, matched_by in found.places:
        chunk_id, ref = desk.lookups.issue(place)
        hit = {"chunkId": chunk_id, "referenceId": ref.id, "at": desk.describe(ref)}
        lines = desk.lines_of(ref)
        size_bytes = sum(len(text.encode()) for text in lines.values())
        if lines and (size_bytes <= room_bytes or not hits):
            hit["text"] = desk.deliver(ref, lines)
            room_bytes -= size_bytes
        hits.append({**hit, "matchedBy": matched_by})
    return {**_outcome(found), "hits": hits, "hitCount": len(hits)}


def query_code_graph(desk: Desk, query: str, codebase_id: str | None = None) -> Json:
    """The symbols that fit a name (or words, if indexed), with callers and callees. No text."""
    found = desk.lookups.find(query, _MAX_HITS, codebase_id)
    if not (found.freshness or found.places):
        return _outcome(found)
    places = [place for place, _ in found.places if place.symbol][:_MAX_DEFINITIONS]
    return _outcome(found) | _symbols_view(desk, Graph(desk.access.scopes).at(places))


def inspect_code_symbol(desk: Desk, symbol: str, codebase_id: str | None = None) -> Json:
    """A class's or function's definition, callers, callees and tests. Read an edge to trust it."""
    scopes = [desk.access.scope(codebase_id)] if codebase_id else desk.access.scopes
    try:
        found = Graph(scopes).named(symbol, _MAX_DEFINITIONS)
    except BadInput as error:
        return {"success": False, "unsupportedReason": error.code.lower(), "notes": [error.message]}
    return {"success": True, "freshness": "current", **_symbols_view(desk, found)}


def propose_patch(
    desk: Desk,
    idea: str,
    edits: Annotated[tuple[patches.Edit, ...], Field(max_length=20)] = (),
    claim_id: str | None = None,
) -> Json:
    """Offers the user a fix, as edits to chunks from lookup_code. Repeat an idea to replace it."""
    patch = patches.propose(desk.lookups, desk.investigation.result, idea, edits, claim_id)
    told: Json = {"patchId": patch.id, "state": patch.state, "reason": patch.reason}
    told["tellTheUser"] = f"This patch {patch.heading}." if patch.diff else None
    # Only a host can apply it.
    if patch.diff and desk.model == MCP_HOST:
        told["diff"] = desk.deliver_diff(patch.diff, patches.shown_by(desk.lookups, edits))
    return {**told, "unresolvedNames": patch.unresolved_names}


def _outcome(found: Lookup) -> Json:
    if found.places and not found.freshness:
        return {"success": True, "freshness": "current"}
    return {
        "success": found.freshness is not None,
        "freshness": found.freshness,
        "unsupportedReason": found.unsupported_reason,
        "notes": [*found.notes, _CARRY_ON] if found.notes else None,
    }


def _symbols_view(desk: Desk, found: Symbols) -> Json:
    return {
        "verificationRequired": found.verification_required,
        "definitions": [_definition_view(desk, each) for each in found.definitions],
        "definitionCount": found.definition_count,
        "gaps": found.gaps,
    }


def _definition_view(desk: Desk, found: Definition) -> Json:
    def listed(edges: list[Edge]) -> list[str]:
        shown = [desk.describe(e.location) + " (perhaps)" * (not e.is_resolved) for e in edges]
        more = len(shown) - _MAX_EDGES
        return shown[:_MAX_EDGES] + [f"and {more} more"] * (more > 0)

    # A label is source text, unless the trace has shown it already.
    labels = [
        filled({"line": each.line, "name": each.text * desk.occurs_in_trace(each.text)})
        for each in found.labels[:_MAX_EDGES]
    ]
    return filled(
        {
            "referenceId": desk.access.issue(found.location).id,
            "at": desk.describe(found.location),
            "kind": found.kind,
            "traceLabels": labels,
            "callers": listed(found.callers),
            "callees": listed(found.callees),
            "overrides": listed(found.overrides),
            "overriddenBy": listed(found.overridden_by),
            "tests": listed(found.tests),
        }
    )
