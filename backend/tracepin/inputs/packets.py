"""Passes on the whole packets of a Perfetto trace, and notices where it is cut.

The engine loads half a trace without a word. Only the top-level lengths are walked here, which
costs next to nothing beside the load.
"""

from contextlib import suppress
from itertools import islice

from tracepin.domain.limits import MIB
from tracepin.inputs.stream import CUT_SHORT, Chunks, Reading, gathered, inflate, unzstd
from tracepin.inputs.wire import fields, varint

_PACKET_TAG = 0x0A
# By their tags: `compressed_packets` and `zstd_compressed_packets`.
_UNPACKERS = {b"\x92\x03": inflate, b"\xaa\x08": unzstd}
_TAGS, _TAG_STARTS = tuple(_UNPACKERS), {tag[0] for tag in _UNPACKERS}
_MAX_PACKET_BYTES = 256 * MIB  # Perfetto's own limit for one message.


def whole_packets(chunks: Chunks, reading: Reading) -> Chunks:
    found = False
    for chunk in _walk(chunks, reading, nested=False):
        found = found or bool(chunk)
        yield chunk
    if not found:
        raise reading.damaged("is cut short before the end of its first packet")


def begins_with_packets(head: bytes) -> bool:
    """Other protos begin with field 1 too, but soon go on to another."""
    at = 0
    with suppress(IndexError):
        for _ in range(4):
            if head[at] != _PACKET_TAG:
                return False
            at = sum(varint(head, at + 1))
    return at > 0


def first_fields(head: bytes) -> set[int]:
    """The numbers of the fields in the first packets; none if `head` is no Perfetto trace."""
    numbers: set[int] = set()
    if begins_with_packets(head):
        with suppress(IndexError, TypeError):
            for _, packet in islice(fields(head), 16):
                numbers.update(number for number, _ in fields(packet))
    return numbers


def _walk(chunks: Chunks, reading: Reading, *, nested: bool) -> Chunks:
    held = bytearray()
    offset = 0
    for chunk in gathered(chunks, MIB // 4):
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
            if length > 2 and held[body] in _TAG_STARTS and held.startswith(_TAGS, body):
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
        reading.lose(CUT_SHORT)


def _unpacked(packet: bytes, reading: Reading, *, nested: bool) -> Chunks:
    if nested:
        raise reading.damaged("has compressed packets inside compressed packets")
    length, start = varint(packet + b"\0", 2)
    unpacked = _UNPACKERS[packet[:2]](iter([packet[start : start + length]]), reading)
    return _walk(unpacked, reading, nested=True)
