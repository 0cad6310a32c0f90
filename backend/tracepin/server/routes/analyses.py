"""Analyses: start one, listen to it, and read its result in any format."""

import asyncio
import json
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from sse_starlette import EventSourceResponse

from tracepin.app.request import RunRequest
from tracepin.app.run_log import LoggedRun, last_event
from tracepin.app.runs import Run
from tracepin.app.uploads import upload_id
from tracepin.domain.analysis import Analysis, Selection, Status
from tracepin.domain.errors import BadInput, Conflict
from tracepin.domain.model import Model
from tracepin.report.formats import FORMATS, render
from tracepin.server.asking import Question
from tracepin.server.context import Deleted, Server, TheServer

router = APIRouter(prefix="/analyses", tags=["Analyses"])

Progress = Literal["queued", "running", Status]
_FILE_ENDINGS = {"text": "txt", "markdown": "md"}
# How often a listener looks for news: in memory, or in the database for another server's run.
_OURS_EVERY_S, _OTHERS_EVERY_S = 0.05, 0.5


class NewAnalysis(Question):
    trace_id: str


class FollowUp(Question):
    restart_if_consent_changed: bool = Field(
        False, description="Start a new conversation if a selection, grant or mode has changed."
    )


class Started(Model):
    id: str
    trace_id: str
    parent_id: str | None


class AnalysisState(Analysis):
    """The result; or, while the run is under way, what it has so far."""

    status: Progress  # type: ignore[assignment]
    trace_id: str


class AnalysisEntry(Model):
    id: str
    created_at: datetime
    status: Progress
    trace_id: str
    trace_name: str
    summary: str
    question: str | None
    parent_id: str | None
    selection: Selection
    is_comparison: bool = False


class AnalysisList(Model):
    analyses: list[AnalysisEntry]


@router.post("")
def start_analysis(server: TheServer, asked: NewAnalysis) -> Started:
    """Replies at once. The run goes on with or without a listener. 429 when the queue is full."""
    return _start(server, asked.trace_id, asked.request_on(server, asked.trace_id))


@router.get("")
def list_analyses(
    server: TheServer, limit: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> AnalysisList:
    """Newest first, with those of the command line."""
    server.runs.recover()
    live = [_state(run.so_far, run) for run in server.app.run_log.under_way() if run.so_far]
    entries = [{**vars(each), "trace_name": each.trace.name} for each in live]
    entries += [
        {**vars(each), "trace_id": upload_id(each.trace_sha256)}
        for each in server.app.analyses.history(limit)
    ]
    once = {entry["id"]: AnalysisEntry.model_validate(entry) for entry in entries}.values()
    return AnalysisList(analyses=sorted(once, key=lambda e: e.created_at, reverse=True)[:limit])


@router.get("/{analysis_id}")
def get_analysis(server: TheServer, analysis_id: str) -> AnalysisState:
    if server.runs.version(analysis_id) is None:
        server.runs.recover(analysis_id)
    run = server.app.run_log.get(analysis_id)
    return _state((run and run.so_far) or server.app.analyses.get(analysis_id), run)


@router.get(
    "/{analysis_id}/events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}},
)
def stream_events(
    server: TheServer,
    analysis_id: str,
    last_event_id: Annotated[int, Header(ge=0, lt=1 << 62)] = 0,
) -> Response:
    """Server-sent events, numbered from 1: `progress`, `tool_call`, `claim` and `text`, and last
    `analysis_completed`, `analysis_failed` or `analysis_cancelled`. Then the stream closes."""
    analysis = get_analysis(server, analysis_id)
    if server.app.run_log.get(analysis_id):
        return EventSourceResponse(_events(server, analysis_id, last_event_id), sep="\n")
    # Of a run on the command line, only the result is stored.
    last = last_event(analysis)
    only = {"id": "1", "event": last.type, "data": json.dumps(last.data)}
    return EventSourceResponse(iter([] if last_event_id else [only]), sep="\n")


@router.get(
    "/{analysis_id}/report",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in FORMATS.values()}}},
)
def get_report(
    server: TheServer,
    analysis_id: str,
    output_format: Annotated[
        str, Query(alias="format", json_schema_extra={"enum": [*FORMATS]})
    ] = "json",
    redact_source: Annotated[bool, Query(alias="redactSource")] = False,
) -> Response:
    """The same bytes as `tracepin show ID --format FORMAT --output FILE`."""
    if output_format not in FORMATS:
        raise BadInput(f"The format must be one of {', '.join(FORMATS)}.")
    analysis = ended(server, analysis_id)
    if redact_source:
        analysis = analysis.without_source()
    name = f"tracepin-{analysis.id}.{_FILE_ENDINGS.get(output_format, output_format)}"
    headers = {
        "Content-Disposition": f'inline; filename="{name}"',
        "X-Content-Type-Options": "nosniff",
        # An origin of its own, so that a report can reach neither the API nor the panel's key.
        "Content-Security-Policy": "sandbox allow-scripts",
    }
    text = f"{render(analysis, output_format)}\n"
    return Response(text, headers=headers, media_type=FORMATS[output_format])


@router.post("/{analysis_id}/follow-up")
def follow_up(server: TheServer, analysis_id: str, asked: FollowUp) -> Started:
    """A further question on the same trace. It inherits no source, consent or model.

    It keeps the `process`, `selection` and `part` of the last, unless it has that field itself."""
    parent = ended(server, analysis_id)
    trace_id = upload_id(parent.trace.sha256)
    request = asked.request_on(server, trace_id)
    consent = Run(server.app, request).select_source().decision().authorization_fingerprint
    is_same = consent == parent.source_use_decision.authorization_fingerprint
    if is_same or not asked.restart_if_consent_changed:
        request.parent_id = parent.id
    return _start(server, trace_id, request)


@router.post("/{analysis_id}/cancel")
def cancel_analysis(server: TheServer, analysis_id: str) -> AnalysisState:
    """It keeps what it had found. A run that has ended stays as it is."""
    server.runs.cancel(analysis_id)
    return get_analysis(server, analysis_id)


@router.delete("/{analysis_id}")
def delete_analysis(server: TheServer, analysis_id: str) -> Deleted:
    """With its events and the source snippets in it. A run under way is cancelled first."""
    server.runs.cancel(analysis_id)
    server.app.analyses.delete(ended(server, analysis_id).id)
    return Deleted(id=analysis_id)


def _start(server: Server, trace_id: str, request: RunRequest) -> Started:
    run_id = server.runs.start(request, server.app.uploads.get(trace_id))
    return Started(id=run_id, trace_id=trace_id, parent_id=request.parent_id)


def _state(analysis: Analysis, run: LoggedRun | None) -> AnalysisState:
    fields = {**vars(analysis), "trace_id": upload_id(analysis.trace.sha256)}
    if run and run.so_far:
        fields["status"] = "running" if run.has_started else "queued"
    return AnalysisState.model_validate(fields)


def ended(server: Server, analysis_id: str) -> Analysis:
    if get_analysis(server, analysis_id).status in ("queued", "running"):
        raise Conflict(
            f"{analysis_id} is still under way. Wait for the last of its events.",
            code="ANALYSIS_UNDER_WAY",
        )
    return server.app.analyses.get(analysis_id)


async def _events(server: Server, run_id: str, after: int) -> AsyncIterator[dict[str, str]]:
    """Every event comes from the database, so that listening live and resuming are one path."""
    log = server.app.run_log
    while True:
        version = server.runs.version(run_id)
        events, is_under_way = await run_in_threadpool(log.events, run_id, after)
        for event in events:
            after = event.number
            yield {"id": str(event.number), "event": event.type, "data": event.data}
        if not is_under_way:
            return
        if version is None:
            await asyncio.sleep(_OTHERS_EVERY_S)
            await run_in_threadpool(server.runs.recover, run_id)
        while version is not None and server.runs.version(run_id) == version:
            await asyncio.sleep(_OURS_EVERY_S)
