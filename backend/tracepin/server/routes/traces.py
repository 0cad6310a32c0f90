"""Uploaded traces. A client names a trace by its id, never by a path."""

import os
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from python_multipart.multipart import File, create_form_parser
from starlette.requests import ClientDisconnect

from tracepin.app.uploads import Upload
from tracepin.domain.errors import BadInput
from tracepin.domain.evidence import Cell
from tracepin.domain.limits import MIB
from tracepin.domain.model import Model
from tracepin.server.context import Body, Deleted, TheServer

router = APIRouter(prefix="/traces", tags=["Traces"])

_BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BYTES}}
_FORM_OVERHEAD_BYTES = 1 << 16


class TooLarge(BadInput):
    code = "TRACE_TOO_LARGE"
    http_status = 413


class TraceList(Model):
    traces: list[Upload]


class Query(Body):
    sql: str
    process: str | None = None


class Rows(Model):
    columns: list[str]
    rows: list[list[Cell]]
    truncated: bool


@router.post(
    "",
    openapi_extra={
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
    },
)
async def upload_trace(server: TheServer, request: Request) -> Upload:
    """The same bytes always get the same id, and are stored once."""
    settings, uploads = server.app.settings, server.app.uploads
    with uploads.arrivals() as folder:
        max_mib = min(settings.max_trace_mib, settings.max_uploads_mib)
        file, name = await _receive(request, folder, max_mib)
        return await run_in_threadpool(uploads.add, file, name)


@router.get("")
def list_traces(server: TheServer) -> TraceList:
    return TraceList(traces=server.app.uploads.all())


@router.get("/{trace_id}")
def get_trace(server: TheServer, trace_id: str) -> Upload:
    return server.app.uploads.get(trace_id)


@router.get(
    "/{trace_id}/file",
    response_class=FileResponse,
    responses={200: {"content": {"application/octet-stream": {"schema": _BYTES}}}},
)
def download_trace(server: TheServer, trace_id: str) -> FileResponse:
    uploads = server.app.uploads
    return FileResponse(
        uploads.path(trace_id),
        media_type="application/octet-stream",
        filename=uploads.get(trace_id).name,
    )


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


async def _receive(request: Request, folder: Path, max_mib: int) -> tuple[Path, str]:
    """FastAPI's own UploadFile would spool the whole body elsewhere first, whatever its size."""
    files: list[File] = []
    config = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, "MAX_MEMORY_FILE_SIZE": 0}
    received_bytes = 0

    def keep(file: File) -> None:
        if file.in_memory:  # an empty one
            file.flush_to_disk()
        file.close()
        files.append(file)

    try:
        content_type = request.headers.get("content-type", "").encode("latin-1")
        parser = create_form_parser({"Content-Type": content_type}, None, keep, config)
        async for chunk in request.stream():
            received_bytes += len(chunk)
            if received_bytes > max_mib * MIB + _FORM_OVERHEAD_BYTES:
                raise TooLarge(
                    f"The trace is larger than {max_mib:,} MiB. Record a shorter one, or raise "
                    "TRACEPIN_MAX_TRACE_MIB and TRACEPIN_MAX_UPLOADS_MIB."
                )
            await run_in_threadpool(parser.write, chunk)
    except (ValueError, ClientDisconnect):
        files.clear()
    for file in files:
        if file.field_name == b"file" and file.actual_file_name:
            name = (file.file_name or b"").decode(errors="replace")
            return Path(os.fsdecode(file.actual_file_name)), name
    raise BadInput(
        "No whole file arrived. Send the trace as multipart/form-data, in the field `file`."
    )
