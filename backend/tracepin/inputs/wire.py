"""The few binary encodings that profiles are made of."""

import mmap
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tracepin.inputs.stream import Chunks, Reading

_FIXED_SIZES = {1: 8, 5: 4}  # by protobuf's wire type


@contextmanager
def random_access(chunks: Chunks, reading: Reading, what: str) -> Iterator[mmap.mmap]:
    """For a format whose symbols come after its samples. A parser's failure inside is damage."""
    with tempfile.TemporaryFile() as file:
        file.writelines(chunks)
        file.flush()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                yield data
            except (struct.error, LookupError, ValueError, TypeError, OverflowError) as error:
                raise reading.damaged(f"is {what} that is damaged") from error


def varint(data: bytes | bytearray, at: int) -> tuple[int, int]:
    """The number at `at`, and where it ends. IndexError if the data ends first."""
    value = shift = 0
    while data[at] & 0x80 and shift < 63:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """A protobuf message for which we have no class, as (field number, int or bytes)."""
    at = 0
    while at < len(message):
        tag, at = varint(message, at)
        if tag & 7 in _FIXED_SIZES:
            at += _FIXED_SIZES[tag & 7]
            continue
        value, at = varint(message, at)
        if tag & 7:
            yield tag >> 3, message[at : at + value]
            at += value
        else:
            yield tag >> 3, value


def sized_records(data: bytes | mmap.mmap, at: int = 0) -> Iterator[bytes]:
    """Records that each follow a 32-bit size, as far as they are whole."""
    while at + 4 <= len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        if end > len(data):
            return
        yield data[at + 4 : end]
        at = end


def text(data: bytes) -> str:
    return str(data, "utf-8", "replace")


def c_string(data: bytes) -> str:
    return text(data.partition(b"\0")[0])
