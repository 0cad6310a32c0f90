"""The bundled demo, for someone who has no trace at hand."""

from fastapi import APIRouter

from tracepin.app.request import RunRequest, SourceRequest
from tracepin.bundled import bundled
from tracepin.server.context import TheServer
from tracepin.server.routes.analyses import Started

router = APIRouter(tags=["Analyses"])


@router.post("/demo")
def start_demo(server: TheServer) -> Started:
    """As `tracepin demo`: a generated trace, and the small app that it describes."""
    uploads = server.app.uploads
    trace = uploads.copy(bundled("traces") / "demo-startup.pftrace")
    source = SourceRequest(folders=[bundled("codebases") / "demo-shop"])
    request = RunRequest(trace=uploads.path(trace.id), source=source)
    return Started(id=server.runs.start(request, trace), trace_id=trace.id, parent_id=None)
