"""The bundled demo, for someone who has no trace at hand."""

import hashlib
from functools import cache

from fastapi import APIRouter

from tracepin.app.uploads import Upload, upload_id
from tracepin.bundled import bundled
from tracepin.server.context import TheServer

router = APIRouter(tags=["Traces"])

DEMO_SOURCE = bundled("codebases") / "demo-shop"
_DEMO_TRACE = bundled("traces") / "demo-startup.pftrace"


@cache
def demo_trace_id() -> str:
    return upload_id(hashlib.sha256(_DEMO_TRACE.read_bytes()).hexdigest())


@router.post("/demo")
def upload_demo(server: TheServer) -> Upload:
    """Adds the generated trace of `tracepin demo`. For it, `useServerSources` selects its app."""
    return server.app.uploads.copy(_DEMO_TRACE)
