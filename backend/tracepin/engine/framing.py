"""Messages on the engine's pipes: a tag byte, a varint length, then that many bytes."""

from typing import IO

# Field 1 of a TraceProcessorRpcStream.
MESSAGE = 0x0A
# Ours, for the embedded host alone: answer this message in a fork, then discard the fork.
THROWAWAY = 0x12
# The embedded host's exit status when it reaches its memory cap.
OUT_OF_MEMORY = 75


def header(tag: int, length: int) -> bytes:
    written = bytearray([tag])
    while length > 0x7F:
        written.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*written, length])


def read_frame(stream: IO[bytes]) -> tuple[int, bytes]:
    """Raises EOFError once the other side has gone."""
    tag = _read(stream, 1)[0]
    length = shift = 0
    while True:
        byte = _read(stream, 1)[0]
        length |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return tag, _read(stream, length)


def _read(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
