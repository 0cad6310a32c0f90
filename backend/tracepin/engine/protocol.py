"""The trace processor's RPC messages, to and from bytes."""

import math
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tracepin.domain.evidence import Cell

_NULL, _VARINT, _FLOAT, _STRING, _BLOB = range(1, 6)


@dataclass
class Rows:
    columns: list[str] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    truncated: bool = False


@cache
def _rpc_class() -> Any:
    # Not through `perfetto.trace_processor`, whose import brings in pandas where that is installed.
    descriptors = (files("perfetto") / "trace_processor/trace_processor.descriptor").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptors).file:
        for outer in file.message_type:
            for message in (outer, *outer.nested_type):
                for each in message.field:
                    # A trace's strings need not be UTF-8.
                    if each.type == each.TYPE_STRING and not each.default_value:
                        each.type = each.TYPE_BYTES
        pool.Add(file)
    return message_factory.GetMessageClass(
        pool.FindMessageTypeByName("perfetto.protos.TraceProcessorRpc")
    )


def request(method: str, **arguments: Any) -> bytes:
    message: bytes = _rpc_class()(request=f"TPM_{method}", **arguments).SerializeToString()
    return message


def reply(message: bytes) -> Any:
    return _rpc_class().FromString(message)


def text(data: bytes) -> str:
    return data.decode(errors="replace")


def rows_of(batch: Any, width: int) -> list[list[Cell]]:
    sources: dict[int, Any] = {
        _NULL: iter(lambda: None, 0),
        _VARINT: iter(batch.varint_cells),
        # JSON has no infinity.
        _FLOAT: (each if math.isfinite(each) else str(each) for each in batch.float64_cells),
        _STRING: iter(text(batch.string_cells).split("\0")),
        _BLOB: (each.hex() for each in batch.blob_cells),
    }
    cells = [next(sources[kind]) for kind in batch.cells]
    return [cells[start : start + width] for start in range(0, len(cells), width or 1)]
