"""All that a model is told before its first call. No stored source text is ever in it.

Each row of `SECTIONS` is one key of the first request, and of what an MCP host gets for a whole
analysis. A row that has nothing to say returns None, and costs nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby

from tracepin.agent.breakdown_tools import by_name, outline
from tracepin.agent.desk import Desk, Json, Lines, filled, numbered
from tracepin.agent.knowledge_tools import recalled
from tracepin.compare.summary import summarize as summarize_comparison
from tracepin.domain.analysis import Analysis
from tracepin.domain.anchor import Anchor, Frame
from tracepin.domain.errors import BadInput
from tracepin.domain.source import Binding, CodeRef, LineRange
from tracepin.domain.units import amount

_PACK_BYTES = 6000
_SMALL_FILE_BYTES = 2000
# In the order in which they get room in the context pack.
_ROLES = ("cause", "site", "call", "related")
_MAX_STACKS = 3
_INNERMOST_FRAMES = 3
_APP_FRAMES = 12
# It names files that the selection leaves out.
_FOR_THE_USER_ALONE = "exclusion_matches_nothing"


def briefing(desk: Desk) -> Json:
    return filled({name: section(desk) for name, section in SECTIONS.items()})


def about_the_trace(desk: Desk) -> Json:
    result, focus = desk.investigation.result, desk.investigation.recording.focus
    return filled(
        {
            "process": focus.process,
            "upid": focus.upid,
            "startTs": str(focus.start_ts),
            "endTs": str(focus.end_ts),
            "section": focus.section,
            "notRecorded": result.trace.not_recorded,
            "dataLoss": result.trace.data_loss,
            "failedChecks": failed_checks(result),
            "conditions": [each.text for each in result.conditions],
            "sourceMode": desk.access.mode,
        }
    )


def failed_checks(result: Analysis) -> list[str]:
    return [check.message for check in result.checks if check.code != _FOR_THE_USER_ALONE]


def binding_view(binding: Binding) -> Json:
    roles = {role: getattr(binding, f"{role}_reference_ids") for role in _ROLES}
    status = {"status": binding.mechanism_status, "causeBasis": binding.cause_basis}
    remedies = list(dict.fromkeys(doubt.remedy for doubt in binding.doubts if doubt.remedy))
    return filled({**status, "reason": binding.reason, "wouldSettleIt": remedies, **roles})


def anchor_view(anchor: Anchor) -> Json:
    """What its sentence leaves out. Stacks are innermost first."""
    stacks = [_stack_view(each.frames) for each in anchor.stacks[:_MAX_STACKS]]
    owners = [owner for lock in anchor.locks[:1] for owner in lock.owners]
    return filled(
        {
            "stack": stacks[0] if stacks else None,
            "otherStacks": [each for at, each in enumerate(stacks) if each not in stacks[:at]][1:],
            "lockHolders": {each.name: _stack_view(each.frames) for each in owners},
            "heldBy": anchor.held_by,
        }
    )


def places_of(desk: Desk, bindings: Sequence[Binding]) -> Json:
    return {ref.id: desk.describe(ref) for ref in _references(desk, bindings)}


def context_pack(desk: Desk, bindings: Sequence[Binding]) -> Json:
    """The lines around each place, worst finding first; then small files whole, while they fit."""
    chosen: dict[tuple[str, str], dict[CodeRef, Lines]] = defaultdict(dict)
    left_out, whole = [], set()

    def fits(ref: CodeRef, lines: Lines) -> bool:
        texts = {file: _merged(parts) for file, parts in chosen.items()}
        texts[_file(ref)] = texts.get(_file(ref), {}) | lines
        return sum(len(numbered(each).encode()) for each in texts.values()) <= _PACK_BYTES

    for ref in _references(desk, bindings):
        lines = {} if desk.has(ref) else desk.sendable(ref)
        if lines and fits(ref, lines):
            chosen[_file(ref)][ref] = lines
        elif lines:
            left_out.append(ref.id)
    for file in chosen:
        # The file may have gone, or the run may have issued all the references that it can.
        with suppress(BadInput):
            source = desk.access.scope(file[0]).load(file[1])
            first = next(iter(chosen[file]))
            is_small = len(source.text.encode()) <= _SMALL_FILE_BYTES
            if is_small and fits(first, dict(enumerate(source.lines, 1))):
                ref = desk.access.issue(source.location(LineRange(start=1, end=len(source.lines))))
                if ref.content_hash == first.content_hash and (lines := desk.sendable(ref)):
                    chosen[file] = {ref: lines}
                    whole.add(file)

    shown = []
    for file, parts in chosen.items():
        seen: Lines = {}
        for ref, lines in parts.items():
            desk.deliver(ref, {n: text for n, text in lines.items() if n not in seen})
            seen |= lines
        about = {"referenceIds": [ref.id for ref in parts], "isWholeFile": file in whole or None}
        shown.append(filled({"filePath": file[1], **about, "text": numbered(seen)}))
    return filled({"files": shown, "leftOutForSize": left_out})


def _findings(desk: Desk) -> list[Json]:
    result, found = desk.investigation.result, []
    for claim in result.claims:
        binding = result.binding_of(claim)
        about = {
            "id": claim.id,
            "text": claim.text,
            "evidenceIds": claim.evidence_ids,
            "unverified": claim.trace_reason,
            **(anchor_view(claim.anchors[0]) if claim.anchors else {}),
            "code": binding and binding_view(binding),
        }
        found.append(filled(about))
    return found


def _stack_view(frames: Sequence[Frame]) -> list[str]:
    """The innermost frames, the app's own wherever they stand, and what each of those called."""
    ours = [at for at, frame in enumerate(frames) if frame.origin == "app"][:_APP_FRAMES]
    innermost = range(_INNERMOST_FRAMES if ours else _APP_FRAMES)
    shown, kept = [], {*innermost, *ours, *(at - 1 for at in ours)}
    for is_kept, run in groupby(enumerate(frames), lambda pair: pair[0] in kept):
        spelled = [_frame_view(frame) for _, frame in run]
        shown += spelled if is_kept else [f"… {len(spelled)} more"]
    return shown


def _frame_view(frame: Frame) -> str:
    """Without a method trace's signature, which is long and seldom tells more."""
    where = f" ({frame.file}:{frame.line})" if frame.file and frame.line else ""
    return frame.function.partition(": (")[0] + where


def _breakdown(desk: Desk) -> Json:
    roots = desk.investigation.result.breakdown
    return filled({"tree": outline(roots), "byName": by_name(roots[0]) if roots else None})


def _figures(desk: Desk) -> list[str]:
    return [
        f"{each.title}: {amount(each.value, each.unit)} ({each.evidence_id})"
        for each in desk.investigation.result.figures
    ]


def _earlier_turns(desk: Desk) -> list[Json]:
    def turn(analysis: Analysis) -> Json:
        # Prose may quote source, so it is dropped unless it was written under this very consent.
        answer = analysis.answer
        is_same_consent = answer and answer.authorization_fingerprint == desk.fingerprint
        is_kept = answer and is_same_consent and not answer.is_by_host
        return filled(
            {
                "question": analysis.question,
                "summary": _without_places(analysis),
                "answer": answer.marked_text if answer and is_kept else None,
            }
        )

    return [turn(analysis) for analysis in desk.earlier]


def _without_places(analysis: Analysis) -> str:
    """Its summary. A comparison's names a file, of a codebase that this run may not select."""
    if not analysis.comparison:
        return analysis.summary
    comparison = analysis.comparison.model_copy(deep=True)
    for difference in comparison.tests[0].differences:
        difference.place = None
    return summarize_comparison(comparison)


def _source(desk: Desk) -> Json | None:
    bindings = desk.investigation.result.source_claim_bindings
    return context_pack(desk, bindings) if desk.with_context_pack else None


SECTIONS: dict[str, Callable[[Desk], object]] = {
    "trace": about_the_trace,
    "summary": lambda desk: desk.investigation.summary,
    "figures": _figures,
    "breakdown": _breakdown,
    "findings": _findings,
    "references": lambda desk: places_of(desk, desk.investigation.result.source_claim_bindings),
    "source": _source,
    "teamKnowledge": recalled,
    "earlierTurns": _earlier_turns,
}


def _references(desk: Desk, bindings: Sequence[Binding]) -> list[CodeRef]:
    ids = [
        i for each in bindings for role in _ROLES for i in getattr(each, f"{role}_reference_ids")
    ]
    return list(filter(None, map(desk.access.get, dict.fromkeys(ids))))


def _file(ref: CodeRef) -> tuple[str, str]:
    return ref.codebase_id, ref.file_path


def _merged(parts: dict[CodeRef, Lines]) -> Lines:
    return {number: text for lines in parts.values() for number, text in lines.items()}
