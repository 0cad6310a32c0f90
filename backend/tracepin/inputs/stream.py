"""A file's bytes as a stream of chunks, and the steps that every format's reader shares."""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB

CHUNK_BYTES = 2 * MIB
HEAD_BYTES = 64 << 10
_MAX_LINE_CHARS = 8192  # bounds the time that a pattern can take
_COLOUR = re.compile(rb"\x1b\[[\d;]*[mK]")  # as in text that was saved from a terminal
CUT_SHORT = "The file is cut short, so the end of the recording is missing."

Chunks = Iterator[bytes]


@dataclass
class Reading:
    """One pass over a file: what it may unpack to, and what was found to be missing."""

    name: str
    max_mib: int
    losses: list[str] = field(default_factory=list)
    fraction_read: float = 0

    def lose(self, sentence: str) -> None:
        if sentence not in self.losses:
            self.losses.append(sentence)

    def limited(self, chunks: Chunks) -> Chunks:
        total = 0
        for chunk in chunks:
            total += len(chunk)
            if total > self.max_mib * MIB:
                raise self.too_large()
            yield chunk

    def too_large(self) -> BadInput:
        return BadInput(
            f"{self.name} holds more than {self.max_mib} MiB once unpacked. "
            "Record a shorter trace, or raise TRACEPIN_MAX_TRACE_MIB.",
            code="TRACE_TOO_LARGE",
        )

    def empty(self, what: str) -> BadInput:
        return BadInput(
            f"{self.name} is {what} in it. Record again with `tracepin record`.", code="TRACE_EMPTY"
        )

    def damaged(self, cause: str) -> BadInput:
        return BadInput(
            f"{self.name} {cause}. Copy it again with `adb pull`, or record again.",
            code="TRACE_DAMAGED",
        )


Reader = Callable[[Chunks, Reading], Chunks]


def read_file(file: IO[bytes], size_bytes: int, reading: Reading) -> Chunks:
    while chunk := file.read(HEAD_BYTES):
        reading.fraction_read = min(1.0, file.tell() / max(1, size_bytes))
        yield chunk


def peek(chunks: Chunks, size: int = HEAD_BYTES) -> tuple[bytes, Chunks]:
    """The first bytes, and the whole stream again, with at least those in its first chunk."""
    first = next(gathered(chunks, size), b"")
    return first[:size], chain([first], chunks)


def gathered(chunks: Chunks, size: int = CHUNK_BYTES) -> Chunks:
    """Joins small chunks until each but the last has at least `size` bytes."""
    held: list[bytes] = []
    total = 0
    for chunk in chunks:
        held.append(chunk)
        total += len(chunk)
        if total >= size:
            yield b"".join(held)
            held, total = [], 0
    if total:
        yield b"".join(held)


def whole_lines(chunks: Chunks, reading: Reading) -> Chunks:
    """Text in blocks of whole lines, with no BOM, blank lines or white space at a line's end."""
    rest = b""
    for index, chunk in enumerate(chain(gathered(chunks, HEAD_BYTES), [b"\n"])):
        text = rest + (chunk if index else chunk.removeprefix(BOM_UTF8))
        *lines, rest = text.replace(b"\r", b"\n").split(b"\n")
        if len(rest) > 16 * MIB:
            raise reading.damaged("has a line of more than 16 MiB")
        yield b"\n".join([*filter(None, map(bytes.rstrip, lines)), b""])


def text_lines(chunks: Chunks, reading: Reading) -> Iterator[str]:
    for block in whole_lines(chunks, reading):
        for line in _COLOUR.sub(b"", block).decode("utf-8", "replace").split("\n")[:-1]:
            yield line[:_MAX_LINE_CHARS]


def inflate(chunks: Chunks, reading: Reading) -> Chunks:
    """Unpacks gzip or zlib a chunk at a time, so that a bomb is never held in memory."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        for packed in chunks:
            while packed:
                if inflater.eof:
                    # `cat a.gz b.gz` is one gzip file; anything else after the end is padding.
                    if not b"\x1f\x8b".startswith(packed[:2]):
                        return
                    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
                yield inflater.decompress(packed, MIB)
                packed = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error as error:
        # A checksum fails only at the end, so none of what came before can be trusted.
        raise reading.damaged(f"has damaged compressed data ({error})") from error
    if not inflater.eof:
        reading.lose(CUT_SHORT)
