"""All three kinds of knowledge, and which of it bears on a run's findings."""

from collections.abc import Sequence

from tracepin.codebases.registry import Registry
from tracepin.domain.analysis import Analysis
from tracepin.domain.claim import Claim
from tracepin.domain.knowledge import Knowledge, Note, Recalled
from tracepin.domain.source import CodeRef
from tracepin.knowledge.documents import Documents
from tracepin.knowledge.lessons import Lessons, matching
from tracepin.knowledge.notes import Notes
from tracepin.store.database import Store

_PASSAGES_A_FINDING = 2


class Library:
    def __init__(self, store: Store, codebases: Registry) -> None:
        self.documents = Documents(store, codebases.limits)
        self.notes = Notes(store, codebases)
        self.lessons = Lessons(store)

    def recall(self, analysis: Analysis, source_ids: Sequence[str]) -> Knowledge:
        selected = analysis.source_use_decision.selected_codebase_ids
        notes = [n for n in self.notes.all(selected) if n.approved and n.state != "retracted"]
        lessons = [each for each in self.lessons.all() if each.approved]
        recalled, searched, outdated = [], 0, 0
        for claim in analysis.claims:
            places = _places(analysis, claim)
            found = self.documents.mentioning(
                source_ids, _names(claim, places), _PASSAGES_A_FINDING
            )
            searched, outdated = found.passages_searched, outdated + found.outdated
            covering = [note for note in notes if any(_covers(note, place) for place in places)]
            fitting = matching(lessons, claim)
            recalled.append(
                Recalled(
                    claim_id=claim.id, notes=covering, lessons=fitting, passages=found.passages
                )
            )
        if source_ids:
            found = self.documents.search(source_ids, analysis.question or "", _PASSAGES_A_FINDING)
            searched, outdated = found.passages_searched, outdated + found.outdated
            shown = [passage for each in recalled for passage in each.passages]
            recalled.append(Recalled(passages=[p for p in found.passages if p not in shown]))

        def population(kind: str, total: int, more: str = "") -> list[str]:
            applying = {each.model_dump_json() for one in recalled for each in getattr(one, kind)}
            return [f"{len(applying)} of {total} {kind} apply{more}."] if total else []

        changed = "; some have changed since they were indexed, and were left out" * bool(outdated)
        return Knowledge(
            knowledge_source_ids=list(source_ids),
            recalled=[each for each in recalled if each.notes or each.lessons or each.passages],
            populations=[
                *population("notes", len(notes)),
                *population("lessons", len(lessons)),
                *population("passages", searched, changed),
            ],
        )


def _places(analysis: Analysis, claim: Claim) -> list[CodeRef]:
    binding = analysis.binding_of(claim)
    if not binding:
        return []
    return analysis.references([*binding.site_reference_ids, *binding.cause_reference_ids])


def _covers(note: Note, place: CodeRef) -> bool:
    is_in_file = (note.codebase_id, note.file_path) == (place.codebase_id, place.file_path)
    ours, theirs = note.line_range, place.line_range
    return is_in_file and ours.start <= theirs.end and theirs.start <= ours.end


def _names(claim: Claim, places: Sequence[CodeRef]) -> list[str]:
    """What a document about this finding would mention: its section, its symbols, their classes."""
    names = [anchor.label.replace("<n>", " ") for anchor in claim.anchors]
    names += [
        call.method for anchor in claim.anchors for call in anchor.binder_calls if call.method
    ]
    names += [place.symbol for place in places[-1:] if place.symbol]
    return [*names, *(name.rpartition(".")[0] for name in names)]
