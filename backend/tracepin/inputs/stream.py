"""A file's bytes as a stream of chunks, and the steps that every format's reader shares."""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import IO

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import MIB

CHUNK_BYTES = 2 * MIB
HEAD_BYTES = 64 << 10
_USUAL_PACKING = 20  # real traces shrink to between a third and a tenth
_MAX_LISTED = 100
_ZSTD_STEP_BYTES = 256  # which unpack to 8 MiB at most
_MAX_LINE_CHARS = 8192  # bounds the time that a pattern can take
_COLOUR = re.compile(rb"\x1b\[[\d;]*[mK]")  # as in text that was saved from a terminal
CUT_SHORT = "The file is cut short, so the end of the recording is missing."

Chunks = Iterator[bytes]


@dataclass
class Reading:
    """One pass over a file: what is wanted of it, what it may unpack to, and what is missing."""

    name: str
    max_mib: int
    size_bytes: int = 0
    # Of several recordings, the name or number of the one to read, until `choose` has found it.
    wanted_part: str | None = None
    part: str | None = None
    # The names of all of them, if there are several.
    parts: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    fraction_read: float = 0
    # Unpacks the whole file and keeps none of it. Raises if it is too large.
    measure: Callable[[], None] | None = None

    def choose(self, names: Sequence[str]) -> int | None:
        """Which of the file's recordings the user asked for, if any."""
        wanted, self.wanted_part = self.wanted_part, None
        self.parts = self.parts or (list(names) if names[1:] else [])
        if wanted is None:
            return None
        numbers = [str(number) for number in range(1, len(names) + 1)]
        for spellings in (list(names), numbers, [name.rpartition("/")[2] for name in names]):
            if wanted in spellings:
                self.part = names[spellings.index(wanted)]
                return spellings.index(wanted)
        raise BadInput(
            f"{self.name} has no part `{wanted}`. It holds {numbered(names)}.",
            code="PART_NOT_FOUND",
        )

    def lose(self, sentence: str) -> None:
        if sentence not in self.losses:
            self.losses.append(sentence)

    def limited(self, chunks: Chunks) -> Chunks:
        total = 0
        for chunk in chunks:
            total += len(chunk)
            if total > self.max_mib * MIB:
                raise self.too_large()
            # The engine takes a hundred times as long over a bomb as unpacking it does.
            if self.measure and total > MIB and self._may_be_too_large(total):
                measure, self.measure = self.measure, None
                measure()
            yield chunk

    def _may_be_too_large(self, unpacked_bytes: int) -> bool:
        is_on_course = unpacked_bytes > self.max_mib * MIB * self.fraction_read
        return is_on_course or unpacked_bytes > _USUAL_PACKING * self.size_bytes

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


def numbered(names: Sequence[str]) -> str:
    listed = [f"{number}: {name}" for number, name in enumerate(names[:_MAX_LISTED], 1)]
    more = f"; and {len(names) - _MAX_LISTED:,} more" if names[_MAX_LISTED:] else ""
    return "; ".join(listed) + more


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


def unzstd(chunks: Chunks, reading: Reading) -> Chunks:
    """As `inflate`. This library takes no limit on its output, so its input is rationed."""
    import zstandard

    steps = (
        chunk[at : at + _ZSTD_STEP_BYTES]
        for chunk in chunks
        for at in range(0, len(chunk), _ZSTD_STEP_BYTES)
    )
    library = zstandard.ZstdDecompressor()
    frame = library.decompressobj()
    try:
        for packed in steps:
            while packed:
                frame = library.decompressobj() if frame.eof else frame
                yield frame.decompress(packed)
                packed = frame.unused_data
    except zstandard.ZstdError as error:
        raise reading.damaged(f"has damaged compressed data ({error})") from error
    if not frame.eof:
        reading.lose(CUT_SHORT)
