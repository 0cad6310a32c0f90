"""Uploaded traces. A client names a trace by its id, never by a path."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse

from tracepin.app.request import RunRequest
from tracepin.app.runs import Run
from tracepin.app.uploads import Upload
from tracepin.domain.analysis import Candidate
from tracepin.domain.evidence import Cell
from tracepin.domain.limits import MIB
from tracepin.domain.model import Model
from tracepin.domain.text import decode
from tracepin.inputs.trace_file import open_trace, open_traces
from tracepin.server.context import Body, Deleted, TheServer
from tracepin.server.receiving import BYTES, TAKES_A_FILE, receive

router = APIRouter(prefix="/traces", tags=["Traces"])

_REPORTS = ("thread-dump",)
_BINARY: dict[int | str, dict[str, Any]] = {
    200: {"content": {"application/octet-stream": {"schema": BYTES}}}
}


class TraceList(Model):
    traces: list[Upload]


class PartList(Model):
    parts: list[str]


class ProcessList(Model):
    processes: list[Candidate]


class Report(Model):
    text: str | None


class Query(Body):
    sql: str
    process: str | None = None


class Rows(Model):
    columns: list[str]
    rows: list[list[Cell]]
    truncated: bool


@router.post("", openapi_extra=TAKES_A_FILE)
async def upload_trace(server: TheServer, request: Request) -> Upload:
    """The same bytes always get the same id, and are stored once."""
    uploads = server.app.uploads
    with uploads.arrivals() as folder:
        file, name = await receive(request, folder, server.app.settings)
        return await run_in_threadpool(uploads.add, file, name)


@router.get("")
def list_traces(server: TheServer) -> TraceList:
    return TraceList(traces=server.app.uploads.all())


@router.get("/{trace_id}")
def get_trace(server: TheServer, trace_id: str) -> Upload:
    return server.app.uploads.get(trace_id)


@router.get("/{trace_id}/file", response_class=FileResponse, responses=_BINARY)
def download_trace(server: TheServer, trace_id: str) -> FileResponse:
    uploads = server.app.uploads
    return FileResponse(
        uploads.path(trace_id),
        media_type="application/octet-stream",
        filename=uploads.get(trace_id).name,
    )


@router.get("/{trace_id}/timeline", response_class=StreamingResponse, responses=_BINARY)
def get_timeline(server: TheServer, trace_id: str, part: str | None = None) -> StreamingResponse:
    """The trace as the engine reads it, unpacked and converted, for the Perfetto UI."""
    trace = open_trace(server.app.uploads.path(trace_id), server.app.settings, part)
    return StreamingResponse(trace.chunks(), media_type="application/octet-stream")


@router.get("/{trace_id}/text")
def get_text(server: TheServer, trace_id: str) -> Report:
    """The start of a stack, a dump or the like, which has no timeline. Null for a recording."""
    uploads = server.app.uploads
    if uploads.get(trace_id).format not in _REPORTS:
        return Report(text=None)
    with uploads.path(trace_id).open("rb") as file:
        decoded = decode(file.read(MIB))
    return Report(text=decoded.text if decoded else None)


@router.get("/{trace_id}/parts")
def list_parts(server: TheServer, trace_id: str) -> PartList:
    """What `part` can be, for a file with several traces or dumps."""
    traces = open_traces(server.app.uploads.path(trace_id), server.app.settings)
    return PartList(parts=[each.part for each in traces if each.part])


@router.get("/{trace_id}/processes")
async def list_processes(server: TheServer, trace_id: str, part: str | None = None) -> ProcessList:
    """Those that did any work, likeliest first."""

    def work() -> ProcessList:
        request = RunRequest(trace=server.app.uploads.path(trace_id), part=part)
        with Run(server.app, request).open() as investigation:
            return ProcessList(processes=investigation.result.trace.processes)

    return await server.query_queue.run(work)


@router.put("/{trace_id}/mapping", openapi_extra=TAKES_A_FILE)
async def give_mapping(server: TheServer, trace_id: str, request: Request) -> Upload:
    """The R8 mapping of the trace's build. Every later run on the trace uses it."""
    uploads = server.app.uploads
    with uploads.arrivals() as folder:
        file, name = await receive(request, folder, server.app.settings)
        return await run_in_threadpool(uploads.add_mapping, trace_id, file, name)


@router.delete("/{trace_id}/mapping")
def remove_mapping(server: TheServer, trace_id: str) -> Upload:
    return server.app.uploads.remove_mapping(trace_id)


@router.post("/{trace_id}/query")
async def query_trace(server: TheServer, trace_id: str, query: Query) -> Rows:
    """Runs PerfettoSQL in a throwaway engine. The app_* tables describe the chosen process."""
    trace = await run_in_threadpool(server.app.uploads.path, trace_id)
    found = await server.query_queue.run(
        lambda: server.queries.ask(trace, query.process, query.sql)
    )
    columns = [column.name for column in found.columns]
    return Rows(columns=columns, rows=found.rows, truncated=found.truncated)


@router.delete("/{trace_id}")
def delete_trace(server: TheServer, trace_id: str) -> Deleted:
    """Its analyses stay."""
    server.app.uploads.delete(trace_id)
    server.queries.unload()
    return Deleted(id=trace_id)
