"""Passes on the whole packets of a Perfetto trace, and notices where it is cut.

The engine loads half a trace without a word. Only the top-level lengths are walked here, which
costs next to nothing beside the load.
"""

from tracepin.inputs.stream import MIB, Chunks, Reading, inflate
from tracepin.inputs.wire import varint

_PACKET_TAG = 0x0A
_COMPRESSED_PACKETS_TAG = b"\x92\x03"
_MAX_PACKET_BYTES = 256 * MIB  # Perfetto's own limit for one message.


def whole_packets(chunks: Chunks, reading: Reading) -> Chunks:
    found = False
    for chunk in _walk(chunks, reading, nested=False):
        found = found or bool(chunk)
        yield chunk
    if not found:
        raise reading.damaged("is cut short before the end of its first packet")


def _walk(chunks: Chunks, reading: Reading, *, nested: bool) -> Chunks:
    held = bytearray()
    offset = 0
    for chunk in chunks:
        held += chunk
        size, sent, at, damaged = len(held), 0, 0, False
        while at < size:
            if held[at] != _PACKET_TAG:
                damaged = True
                break
            try:
                length, body = held[at + 1], at + 2
                if length > 0x7F:
                    length, body = varint(held, at + 1)
            except IndexError:
                break
            end = body + length
            if end > size:
                damaged = length > _MAX_PACKET_BYTES
                break
            if length > 2 and held[body] == 0x92 and held.startswith(_COMPRESSED_PACKETS_TAG, body):
                # Unpacked here, where it counts against the limit, and faster than the engine can.
                yield bytes(held[sent:at])
                yield from _unpacked(bytes(held[body:end]), reading, nested=nested)
                sent = end
            at = end
        yield bytes(memoryview(held)[sent:at])
        offset += at
        del held[:at]
        if damaged:
            reading.lose(f"The trace is damaged after {offset:,} bytes; the rest was not read.")
            return
    if held:
        reading.lose("The trace is cut short, so the end of the recording is missing.")


def _unpacked(packet: bytes, reading: Reading, *, nested: bool) -> Chunks:
    if nested:
        raise reading.damaged("has compressed packets inside compressed packets")
    length, start = varint(packet + b"\0", len(_COMPRESSED_PACKETS_TAG))
    return _walk(inflate(iter([packet[start : start + length]]), reading), reading, nested=True)
