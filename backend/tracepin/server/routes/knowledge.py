"""Documents, notes and lessons."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from tracepin.domain.knowledge import Lesson, Note
from tracepin.domain.model import Model
from tracepin.knowledge.documents import Collection, Found
from tracepin.server.context import Body, Deleted, TheServer
from tracepin.server.folders import FolderChoice
from tracepin.server.routes.analyses import get_analysis
from tracepin.server.routes.codebases import NewRoot

router = APIRouter(tags=["Knowledge"])


class NewCollection(FolderChoice, Body):
    name: str | None = None
    exclude_globs: list[str] = Field(default_factory=list)
    send_to_provider: bool = False


class CollectionConsent(Body):
    send_to_provider: bool


class DocumentSearch(Body):
    text: str


class NewNote(Body):
    codebase_id: str
    at: str = Field(description="PATH:LINE or PATH:FIRST-LAST.")
    text: str
    accepts: bool = False
    analysis_id: str | None = Field(
        None, description="`at` is a place as this analysis showed it. 409 if that code changed."
    )


class Retraction(Body):
    reason: str


class NewLesson(Body):
    before_id: str
    after_id: str
    fix: str


class CollectionList(Model):
    knowledge_sources: list[Collection]


class NoteList(Model):
    notes: list[Note]


class LessonList(Model):
    lessons: list[Lesson]


@router.post("/knowledge")
def add_documents(server: TheServer, asked: NewCollection) -> Collection:
    """Registers a folder and indexes it. No run sees it until one selects it."""
    with server.folders.claim(asked, use_up=True) as folder:
        return server.app.library.documents.add(
            folder,
            name=asked.name,
            exclude_globs=asked.exclude_globs,
            send_to_provider=asked.send_to_provider,
        )


@router.get("/knowledge")
def list_documents(server: TheServer) -> CollectionList:
    return CollectionList(knowledge_sources=server.app.library.documents.all())


@router.post("/knowledge/{source_id}/search")
def search_documents(server: TheServer, source_id: str, asked: DocumentSearch) -> Found:
    return server.app.library.documents.search([source_id], asked.text)


@router.post("/knowledge/{source_id}/reindex")
def reindex_documents(server: TheServer, source_id: str) -> Collection:
    return server.app.library.documents.reindex(source_id)


@router.post("/knowledge/{source_id}/consent")
def consent_to_documents(server: TheServer, source_id: str, asked: CollectionConsent) -> Collection:
    return server.app.library.documents.consent(source_id, send_to_provider=asked.send_to_provider)


@router.patch("/knowledge/{source_id}/root")
def move_documents(server: TheServer, source_id: str, asked: NewRoot) -> Collection:
    """Says where the folder is now, and indexes it again. Its grant is revoked."""
    with server.folders.claim(asked, use_up=True) as folder:
        return server.app.library.documents.move(source_id, folder)


@router.delete("/knowledge/{source_id}")
def delete_documents(server: TheServer, source_id: str) -> Deleted:
    server.app.library.documents.delete(source_id)
    return Deleted(id=source_id)


@router.post("/notes")
def add_note(server: TheServer, asked: NewNote) -> Note:
    shown_in = get_analysis(server, asked.analysis_id) if asked.analysis_id else None
    return server.app.library.notes.add(
        asked.codebase_id, asked.at, asked.text, accepts=asked.accepts, shown_in=shown_in
    )


@router.get("/notes")
def list_notes(
    server: TheServer, codebase_id: Annotated[str | None, Query(alias="codebaseId")] = None
) -> NoteList:
    """Each is checked against its code."""
    return NoteList(notes=server.app.library.notes.all([codebase_id] if codebase_id else None))


@router.post("/notes/{note_id}/approve")
def approve_note(server: TheServer, note_id: str) -> Note:
    return server.app.library.notes.approve(note_id)


@router.post("/notes/{note_id}/retract")
def retract_note(server: TheServer, note_id: str, asked: Retraction) -> Note:
    return server.app.library.notes.retract(note_id, asked.reason)


@router.post("/lessons")
def draft_lesson(server: TheServer, asked: NewLesson) -> Lesson:
    """It is shown nowhere until it is approved."""
    before, after = map(server.app.analyses.get, (asked.before_id, asked.after_id))
    return server.app.library.lessons.draft(before, after, asked.fix)


@router.get("/lessons")
def list_lessons(server: TheServer) -> LessonList:
    return LessonList(lessons=server.app.library.lessons.all())


@router.post("/lessons/{lesson_id}/approve")
def approve_lesson(server: TheServer, lesson_id: str) -> Lesson:
    return server.app.library.lessons.approve(lesson_id)


@router.delete("/lessons/{lesson_id}")
def delete_lesson(server: TheServer, lesson_id: str) -> Deleted:
    server.app.library.lessons.delete(lesson_id)
    return Deleted(id=lesson_id)
