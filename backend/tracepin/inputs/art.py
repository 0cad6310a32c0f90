"""ART's method traces. The engine reads them, but is silent on what they lack."""

import re
from itertools import chain

from tracepin.domain.errors import BadInput
from tracepin.inputs.stream import CUT_SHORT, Chunks, Reading, peek

_NEWEST_METHOD_TRACE = 3
# It holds the version, and the size of a record.
_DATA_HEADER = re.compile(rb"\n\*end\nSLOW(.).{11}(.).{15}", re.DOTALL)
_ONE_CLOCK = re.compile(rb"\nclock=(wall|thread-cpu)\n")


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
    has_one_clock = head[16:17] == b"\x0a" if streamed else _ONE_CLOCK.search(head)
    if version == _NEWEST_METHOD_TRACE and has_one_clock:
        # Newer engines take such records only under version 2, whose layout is the same.
        version, first, at = 2, next(chunks), 4 if streamed else 9
        chunks = chain([first[:at] + bytes([first[at] - 1]) + first[at + 1 :]], chunks)
    return chunks if streamed else _whole_records(chunks, version, reading)


def _whole_records(chunks: Chunks, version: int, reading: Reading) -> Chunks:
    """The engine refuses the whole file for half a record at its end."""
    held, record_size = b"", 0
    for chunk in chunks:
        held += chunk
        if not record_size and (header := _DATA_HEADER.search(held)):
            record_size = {1: 9, 2: 10}.get(version) or max(1, header[2][0])
            yield held[: header.start(1)] + bytes([version]) + held[header.end(1) : header.end()]
            held = held[header.end() :]
        # Before the records, enough is kept back to find a header that spans two chunks.
        whole = max(0, len(held) - (len(held) % record_size if record_size else 64))
        yield held[:whole]
        held = held[whole:]
    if not record_size:
        raise reading.damaged("is cut short before its first call")
    if held:
        reading.lose(CUT_SHORT)
