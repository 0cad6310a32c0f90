"""What the team knows, as far as a model may see it. It may suggest; only the user approves."""

from collections.abc import Iterable

from tracepin.agent.desk import Desk, Json, filled
from tracepin.domain.errors import NotFound
from tracepin.domain.knowledge import Note, Passage
from tracepin.domain.source import Location
from tracepin.store.analyses import Analyses

_MAX_LISTED = 10


def recalled(desk: Desk) -> list[Json]:
    """For the first request: what bears on each finding, and on the question."""
    knowledge = desk.library.recall(desk.investigation.conclude(), desk.knowledge_source_ids)
    views = (
        (
            each.claim_id or "question",
            {
                "notes": _notes(desk, each.notes),
                "lessons": list(map(str, each.lessons)),
                "documents": _passages(desk, each.passages),
            },
        )
        for each in knowledge.recalled
    )
    return [{"about": about, **filled(view)} for about, view in views if filled(view)]


def lookup_knowledge(desk: Desk, query: str | None = None) -> Json:
    """The team's notes on code and lessons from fixes; with `query`, also its documents."""
    library = desk.library
    notes = library.notes.all([scope.codebase_id for scope in desk.access.scopes])
    shown = _notes(desk, notes)[-_MAX_LISTED:]
    lessons = [f"{each.signals}: {each}" for each in library.lessons.all() if each.approved]
    # Even a count of matches would tell something of documents that have no grant.
    granted = library.documents.granted(desk.knowledge_source_ids)
    found = library.documents.search(granted, query or "", limit=3)
    documents = _passages(desk, found.passages)
    return {
        "notes": shown,
        "lessons": lessons[-_MAX_LISTED:],
        "documents": documents,
        "population": f"{len(shown)} of {len(notes)} notes and {len(lessons[-_MAX_LISTED:])} of "
        f"{len(lessons)} lessons are shown. {len(documents)} of {found.passages_searched} "
        "passages match, are unchanged and may be sent. "
        f"{len(granted)} of {len(desk.knowledge_source_ids)} document folders may be sent.",
    }


def suggest_note(desk: Desk, reference_id: str, text: str) -> Json:
    """Suggests a lasting remark on the referenced code, for the user to approve."""
    ref = desk.access.get(reference_id)
    if not ref:
        raise NotFound(f"No reference {reference_id} was issued in this run.")
    at = f"{ref}-{ref.line_range.end}"
    note = desk.library.notes.add(ref.codebase_id, at, text, approved=False)
    return {"noteId": note.id, "tellTheUser": f"tracepin note approve {note.id}"}


def suggest_lesson(desk: Desk, before_id: str, after_id: str, fix: str) -> Json:
    """Drafts a lesson from the analyses before and after a fix, for the user to approve."""
    before, after = map(Analyses(desk.store).get, (before_id, after_id))
    lesson = desk.library.lessons.draft(before, after, fix, author="model")
    return {"lesson": str(lesson), "tellTheUser": f"tracepin lesson approve {lesson.id}"}


def _notes(desk: Desk, notes: Iterable[Note]) -> list[str]:
    def may_go(note: Note) -> bool:
        place = Location.model_validate({**vars(note), "content_hash": ""})
        return note.approved and note.state == "current" and desk.access.delivers_text(place)

    return [f"{n.file_path}:{n.line_range.start} {n.text}" for n in notes if may_go(n)]


def _passages(desk: Desk, passages: Iterable[Passage]) -> list[Json]:
    texts = ((each, desk.library.documents.sendable_text(each)) for each in passages)
    return [{"cite": each.citation, "text": desk.quote(text)} for each, text in texts if text]
