"""Registered codebases: all that `tracepin codebase` can do."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from tracepin.codebases.access import Excerpt
from tracepin.codebases.audit import Audit
from tracepin.codebases.records import Codebase, Deleted, Preview, Registration
from tracepin.codebases.search import SearchResult
from tracepin.codebases.selection import browse
from tracepin.domain.errors import BadInput, Forbidden
from tracepin.domain.model import Model
from tracepin.server.context import Body, TheServer
from tracepin.server.folders import FolderChoice, Pick
from tracepin.server.guard import is_at_this_desk

router = APIRouter(prefix="/codebases", tags=["Codebases"])


class NewCodebase(Registration, FolderChoice, Body):
    pass


class NewRoot(FolderChoice, Body):
    pass


class CodebaseList(Model):
    codebases: list[Codebase]


class NewSelection(Body):
    path_filters: list[str] | None = None
    exclude_globs: list[str] | None = None


class NewConsent(Body):
    """One or the other."""

    send_to_provider: bool | None = Field(
        None, description="True allows sending all that is selected now. False revokes."
    )
    new_languages: bool = Field(False, description="Adds newly supported languages to the grant.")


class Browse(Body):
    code_aware_mode: Literal["local", "metadata_only", "provider_send"] = Field(
        "local", description="Shows what a run in this mode would get. Nothing is sent."
    )


class Search(Browse):
    text: str
    path_prefix: str | None = None


class Read(Browse):
    file_path: str
    start_line: int = Field(1, ge=1)
    end_line: int | None = Field(None, ge=1)


@router.get("")
def list_codebases(server: TheServer) -> CodebaseList:
    return CodebaseList(codebases=server.app.codebases.all())


@router.post("")
def register_codebase(server: TheServer, asked: NewCodebase) -> Codebase:
    """No run sees it until one selects it."""
    with server.folders.claim(asked, use_up=True) as folder:
        return server.app.codebases.register(folder, asked)


@router.post("/preview")
def preview_codebase(server: TheServer, asked: NewCodebase) -> Preview:
    """What registering would take in. Nothing is stored."""
    with server.folders.claim(asked, use_up=False) as folder:
        return server.app.codebases.preview(folder, asked)


@router.post("/pick")
def pick_folder(server: TheServer, request: Request) -> Pick:
    """Shows the system's folder picker. Only the panel on the server's own machine may ask."""
    if not is_at_this_desk(request, server.launch.host):
        raise Forbidden(
            "The folder picker opens only for the panel, on a server that listens on loopback. "
            "Give a rootPath under TRACEPIN_CODEBASE_ROOTS instead.",
            code="PICKER_NOT_LOCAL",
        )
    return server.folders.pick()


@router.get("/audit")
def audit_all_codebases(
    server: TheServer,
    run_id: Annotated[str | None, Query(alias="runId")] = None,
    limit: Annotated[int, Query(ge=1)] = 200,
) -> Audit:
    return server.app.codebases.audit(run_id=run_id, limit=limit)


@router.get("/{codebase_id}")
def get_codebase(server: TheServer, codebase_id: str) -> Codebase:
    return server.app.codebases.get(codebase_id)


@router.patch("/{codebase_id}/root")
def move_codebase(server: TheServer, codebase_id: str, asked: NewRoot) -> Codebase:
    """Says where its folder is now. Its notes and audit stay, and its grant is revoked."""
    with server.folders.claim(asked, use_up=True) as folder:
        return server.app.codebases.move(codebase_id, folder)


@router.patch("/{codebase_id}/selection")
def change_selection(server: TheServer, codebase_id: str, asked: NewSelection) -> Codebase:
    """Replaces each list that is given. This never widens the grant."""
    return server.app.codebases.select(codebase_id, asked.path_filters, asked.exclude_globs)


@router.patch("/{codebase_id}/consent")
def change_consent(server: TheServer, codebase_id: str, asked: NewConsent) -> Codebase:
    """Gives, renews or revokes the grant to send text to a model."""
    registry = server.app.codebases
    if asked.new_languages == (asked.send_to_provider is not None):
        raise BadInput("Give either sendToProvider or newLanguages.")
    if asked.new_languages:
        return registry.grant_new_languages(codebase_id)
    return registry.grant(codebase_id) if asked.send_to_provider else registry.revoke(codebase_id)


@router.post("/{codebase_id}/search")
def search_codebase(server: TheServer, codebase_id: str, asked: Search) -> SearchResult:
    """Finds text, exactly as written."""
    access = browse(server.app.codebases, codebase_id, asked.code_aware_mode)
    return access.search(asked.text, path_prefix=asked.path_prefix)


@router.post("/{codebase_id}/read")
def read_file(server: TheServer, codebase_id: str, asked: Read) -> Excerpt:
    """Lines of a file, with its secrets redacted."""
    access = browse(server.app.codebases, codebase_id, asked.code_aware_mode)
    return access.read(asked.file_path, asked.start_line, asked.end_line)


@router.get("/{codebase_id}/audit")
def audit_codebase(
    server: TheServer, codebase_id: str, limit: Annotated[int, Query(ge=1)] = 200
) -> Audit:
    """Changes of consent, and which lines each run located, read and sent."""
    return server.app.codebases.audit(codebase_id, limit=limit)


@router.delete("/{codebase_id}")
def delete_codebase(server: TheServer, codebase_id: str) -> Deleted:
    """Forgets it, with its grant, index, notes and audit. The folder is not touched."""
    return server.app.delete_codebase(codebase_id)
