"""What every route works with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Depends, Request
from pydantic import ConfigDict

from tracepin.app.background import BackgroundRuns
from tracepin.app.context import App
from tracepin.app.queries import Queries
from tracepin.app.queue import Queue
from tracepin.domain.model import Model
from tracepin.server.folders import Folders
from tracepin.server.keys import SignInCode


@dataclass(frozen=True)
class Launch:
    """What the command line said."""

    host: str = "127.0.0.1"
    sources: tuple[Path, ...] = ()
    mapping: Path | None = None
    trace_id: str | None = None
    code: SignInCode | None = None


@dataclass
class Server:
    app: App
    launch: Launch
    folders: Folders
    # For analyses, and all else that loads a trace.
    queue: Queue
    runs: BackgroundRuns
    # SQL has a queue of its own, so that it neither waits for a long run nor holds one up.
    query_queue: Queue
    queries: Queries
    # By codebase: how far each build of an index has come, the installing of its packages included.
    builds: dict[str, str] = field(default_factory=dict)


@contextmanager
def serving(app: App, launch: Launch) -> Iterator[Server]:
    settings = app.settings
    with ExitStack() as stack:
        owner = stack.enter_context(app.run_log.owning())
        queue = Queue("analyses", settings.max_runs, settings.max_waiting)
        query_queue = Queue("queries", settings.max_runs, settings.max_waiting)
        runs, queries = BackgroundRuns(app, queue, owner), Queries(settings)
        for part in (queue, query_queue, runs, queries):
            stack.callback(part.close)
        folders = Folders(settings.codebase_roots, may_pick=settings.folder_picker)
        yield Server(app, launch, folders, queue, runs, query_queue, queries)


async def _server_of(request: Request) -> Server:
    server: Server = request.state.server
    return server


TheServer = Annotated[Server, Depends(_server_of)]


class Body(Model):
    """A misspelt field is an error, rather than a default that nobody chose."""

    # FastAPI warns about a body whose schema is built late.
    model_config = ConfigDict(extra="forbid", defer_build=False)


class Deleted(Model):
    id: str
    deleted: Literal[True] = True
