"""Takes one file out of a form as it arrives."""

import os
from pathlib import Path

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.multipart import File, create_form_parser
from starlette.requests import ClientDisconnect

from tracepin.app.settings import Settings
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB

BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": BYTES}}
# For a route's `openapi_extra`.
TAKES_A_FILE = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
}
_FORM_OVERHEAD_BYTES = 1 << 16


class TooLarge(BadInput):
    code = "TRACE_TOO_LARGE"
    http_status = 413


async def receive(request: Request, folder: Path, settings: Settings) -> tuple[Path, str]:
    """The file and its name. FastAPI's UploadFile would spool a body of any size elsewhere."""
    max_mib = min(settings.max_trace_mib, settings.max_uploads_mib)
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
                    f"The file is larger than {max_mib:,} MiB. Record a shorter trace, or raise "
                    "TRACEPIN_MAX_TRACE_MIB and TRACEPIN_MAX_UPLOADS_MIB."
                )
            await run_in_threadpool(parser.write, chunk)
    except (ValueError, ClientDisconnect):
        files.clear()
    for file in files:
        if file.field_name == b"file" and file.actual_file_name:
            name = (file.file_name or b"").decode(errors="replace")
            return Path(os.fsdecode(file.actual_file_name)), name
    raise BadInput("No whole file arrived. Send it as multipart/form-data, in the field `file`.")
