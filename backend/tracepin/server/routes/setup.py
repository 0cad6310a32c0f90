"""How this server was started: what the panel needs to offer the right choices."""

from fastapi import APIRouter, Request

from tracepin.codebases.kinds import SOURCE_KINDS
from tracepin.domain.model import Model
from tracepin.domain.terminal import printable
from tracepin.report.formats import FORMATS
from tracepin.server.context import TheServer
from tracepin.server.guard import is_at_this_desk
from tracepin.server.routes.demo import demo_trace_id

router = APIRouter(tags=["Server"])


class Setup(Model):
    model: str | None
    # The names of the `--source` folders.
    sources: list[str]
    mapping: str | None
    trace_id: str | None
    demo_trace_id: str
    has_picker: bool
    has_codebase_roots: bool
    codebase_kinds: list[str]
    formats: list[str]


@router.get("/setup")
def setup(server: TheServer, request: Request) -> Setup:
    """The default model, what the command line selected, and how a folder can be chosen."""
    launch, settings = server.launch, server.app.settings
    return Setup(
        model=settings.model,
        sources=[printable(folder.resolve().name) for folder in launch.sources],
        mapping=printable(launch.mapping.name) if launch.mapping else None,
        trace_id=launch.trace_id,
        demo_trace_id=demo_trace_id(),
        has_picker=bool(server.folders.picker) and is_at_this_desk(request, launch.host),
        has_codebase_roots=bool(settings.codebase_roots),
        codebase_kinds=list(SOURCE_KINDS),
        formats=list(FORMATS),
    )
