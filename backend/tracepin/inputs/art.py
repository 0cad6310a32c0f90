"""ART's method traces. The engine reads them, but is silent on what they lack."""

import re

from tracepin.domain.errors import BadInput
from tracepin.inputs.stream import CUT_SHORT, Chunks, Reading, peek

_NEWEST_METHOD_TRACE = 3
_DATA_HEADER = re.compile(rb"\n\*end\nSLOW.{12}(.).{15}", re.DOTALL)  # holds the size of a record


def read_method_trace(chunks: Chunks, reading: Reading) -> Chunks:
    """Text that lists threads and methods, then records of one size; streamed, they are mixed."""
    head, chunks = peek(chunks)
    streamed = head.startswith(b"SLOW")
    version = int.from_bytes(head[4:5] if streamed else head[9:10]) & 0x0F
    if version > _NEWEST_METHOD_TRACE:
        raise BadInput(
            f"{reading.name} is an ART method trace of version {version}, which the engine cannot "
            "read. Record with `adb shell am profile start PACKAGE /data/local/tmp/app.trace`, "
            "or with `tracepin record --scene cpu`.",
            code="TRACE_NEEDS_CONVERTING",
        )
    if b"\ndata-file-overflow=true\n" in head:
        reading.lose("ART's buffer filled up, so the calls after that were not recorded.")
    return chunks if streamed else _whole_records(chunks, version, reading)


def _whole_records(chunks: Chunks, version: int, reading: Reading) -> Chunks:
    """The engine refuses the whole file for half a record at its end."""
    held, record_size = b"", 0
    for chunk in chunks:
        held += chunk
        if not record_size and (header := _DATA_HEADER.search(held)):
            record_size = {1: 9, 2: 10}.get(version) or max(1, header[1][0])
            yield held[: header.end()]
            held = held[header.end() :]
        # Before the records, enough is kept back to find a header that spans two chunks.
        whole = max(0, len(held) - (len(held) % record_size if record_size else 64))
        yield held[:whole]
        held = held[whole:]
    if not record_size:
        raise reading.damaged("is cut short before its first call")
    if held:
        reading.lose(CUT_SHORT)
