"""A codebase's optional index, and its code graph."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from tracepin import extras
from tracepin.domain.errors import Busy
from tracepin.domain.events import Event
from tracepin.index.graph import Graph, Symbols
from tracepin.index.indexes import IndexState
from tracepin.server.context import Body, TheServer

router = APIRouter(prefix="/codebases/{codebase_id}", tags=["Index"])


class Reindex(Body):
    vectors: bool | None = Field(
        None, description="True fetches a small local model once. Default: as the index is."
    )


class Decision(Body):
    generation_id: str = Field(description="That of the pending generation.")


@router.get("/index")
def get_index(server: TheServer, codebase_id: str) -> IndexState:
    """It has a state also while the codebase's folder is away."""
    progress = server.builds.get(codebase_id)
    state = server.app.indexes.state(codebase_id)
    state.progress, state.building = progress, state.building or progress is not None
    lack: Literal["installable", "missing"] = "installable" if extras.can_install() else "missing"
    state.packages = "installed" if extras.is_installed("index") else lack
    return state


@router.post("/reindex")
def reindex(server: TheServer, codebase_id: str, asked: Reindex) -> IndexState:
    """Replies when the build has ended. Until then the old index serves."""
    server.app.codebases.scope(codebase_id).consent()  # a missing folder is worth no install

    def report(event: Event) -> None:
        server.builds[codebase_id] = event.data["message"]

    if codebase_id in server.builds:
        raise Busy("This index is being built. Try again when that ends.", code="INDEX_BUSY")
    server.builds[codebase_id] = "Starting"
    try:
        extras.require("index", report)
        return server.app.indexes.reindex(codebase_id, vectors=asked.vectors, emit=report)
    finally:
        server.builds.pop(codebase_id, None)


@router.post("/index/accept")
def accept_generation(server: TheServer, codebase_id: str, asked: Decision) -> IndexState:
    """Lets a pending, truncated index take the place of the complete one."""
    return server.app.indexes.accept(codebase_id, asked.generation_id)


@router.post("/index/reject")
def reject_generation(server: TheServer, codebase_id: str, asked: Decision) -> IndexState:
    """Deletes a pending index, and keeps the active one."""
    return server.app.indexes.reject(codebase_id, asked.generation_id)


@router.get("/symbols")
def get_symbols(
    server: TheServer, codebase_id: str, name: str, limit: Annotated[int, Query(ge=1, le=50)] = 5
) -> Symbols:
    """Definitions with their callers and callees. It needs no index."""
    return Graph([server.app.codebases.scope(codebase_id)]).named(name, limit)
