"""A follow-up is a new run on a stored analysis's trace. It inherits the focus, and no consent."""

from pathlib import Path

from tracepin.app.context import App
from tracepin.app.request import RunRequest
from tracepin.domain.analysis import Analysis
from tracepin.domain.errors import NotFound

_MAX_TURNS = 5


def trace_of(app: App, analysis_id: str) -> Path:
    path = app.analyses.trace_path(analysis_id)
    if not (path and path.exists()):
        raise NotFound(
            f"The trace of {analysis_id} is no longer where it was. Name it with --trace.",
            code="TRACE_GONE",
        )
    return path


def turns_before(app: App, request: RunRequest) -> list[Analysis]:
    """Oldest first. One that was deleted ends the chain."""
    turns = [app.analyses.get(request.parent_id)] if request.parent_id else []
    while turns and turns[0].parent_id and len(turns) < _MAX_TURNS:
        try:
            turns.insert(0, app.analyses.get(turns[0].parent_id))
        except NotFound:
            break
    return turns


def with_focus_of(parent: Analysis, request: RunRequest) -> RunRequest:
    process = parent.trace.process
    # A process that never ran has no pid, and cannot be asked for by name.
    pid = str(process.pid) if process and process.pid else None
    # A field that is given empty clears what the parent had.
    given = request.model_fields_set
    has_own = "selection" in given or request.time_range
    focus = {
        "trace_name": request.trace_name or parent.trace.name,
        "part": request.part or parent.trace.part,
        "process": request.process if "process" in given else pid,
        "selection": request.selection if has_own else parent.selection,
    }
    return request.model_copy(update=focus)
