"""atrace text, bare, compressed or inside a systrace page, as the engine likes it."""

import re
from itertools import chain

from tracepin.inputs.stream import CUT_SHORT, Chunks, Reading, inflate, peek, whole_lines

# "  RenderThread-2711  ( 2656) [000] ...1  2191.823113: tracing_mark_write: B|2656|draw"
EVENT = re.compile(rb"-\d+ +(?:\( *[-\d]+\) +)?\[\d+\] +(?:\S{4,5} +)?\d+\.\d+: ")
COMPRESSED = re.compile(rb"TRACE:\r*\n(?=\x78[\x01\x5e\x9c\xda])")
_LOST = re.compile(rb"(?m)^CPU:(\d+) \[LOST (?:\d+ )?EVENTS\]\n")
_NEXT_TIME = rb"(?=.{0,200}?\] +(?:\S{4,5} +)?(\d+\.\d+): )"
_LOSS_COUNTER = rb"<idle>-0 (-----) [\1] ...1 \2: tracing_mark_write: C|0|Lost events on CPU \1|1\n"

# The engine knows text by its first bytes, and many files have no header, or adb's chatter.
_HEADER = b"# tracer: nop\n"
_NEW_PAGE_DATA = b'<script class="trace-data"'
_OLD_PAGE_DATA = b"var linuxPerfData"
_NO_EVENTS = "a systrace with no events"


def read_text(chunks: Chunks, reading: Reading) -> Chunks:
    blocks = (_with_losses(block, reading) for block in whole_lines(chunks, reading))
    for block in blocks:
        _note_overrun(block, reading)
        if event := EVENT.search(block):
            yield _HEADER + block[block.rfind(b"\n", 0, event.start()) + 1 :]
            yield from blocks
            return
    raise reading.empty(_NO_EVENTS)


def unpack(chunks: Chunks, reading: Reading) -> Chunks:
    first = next(peek(chunks)[1])
    return inflate(chain([COMPRESSED.split(first, maxsplit=1)[1]], chunks), reading)


def read_page(chunks: Chunks, reading: Reading) -> Chunks:
    blocks = whole_lines(chunks, reading)
    # The viewer's own script comes first, and may mention either mark, but not to open a line.
    start = re.compile(rb"^\s{0,16}(%b|%b)" % (_NEW_PAGE_DATA, _OLD_PAGE_DATA), re.MULTILINE)
    for block in blocks:
        if found := start.search(block):
            data = chain([block[found.start(1) :]], blocks)
            if found[1] == _OLD_PAGE_DATA:
                return read_text(_old_page(data, reading), reading)
            return _new_page(data, reading)
    raise reading.empty(_NO_EVENTS)


def _new_page(blocks: Chunks, reading: Reading) -> Chunks:
    """Kept as a page, since the engine reads process names from a section of their own."""
    yield b"<!DOCTYPE html>\n"
    has_events = closed = False
    for block in blocks:
        _note_overrun(block, reading)
        event = None if has_events else EVENT.search(block)
        has_events = has_events or bool(event)
        closed = closed or (has_events and b"</script>" in block[event.end() if event else 0 :])
        yield _with_losses(block, reading)
    if not has_events:
        raise reading.empty(_NO_EVENTS)
    if not closed:
        reading.lose(CUT_SHORT)


def _old_page(blocks: Chunks, reading: Reading) -> Chunks:
    r"""The text is one JavaScript string, in which each line ends with `\n\`."""
    for block in blocks:
        text, *after = re.split(rb'(?m)(?:^|\\n)";?[ \t]*$', block, maxsplit=1)
        # Some pages end with a made-up event at time 0, which would stretch the trace to the boot.
        yield re.sub(rb"dummy-0000 .*", b"", text.replace(b"\\n\\\n", b"\n"))
        if after:
            return
    reading.lose(CUT_SHORT)


def _note_overrun(block: bytes, reading: Reading) -> None:
    counts = re.search(rb"# entries-in-buffer/entries-written: (\d{1,12})/(\d{1,12})", block)
    if counts and (lost := int(counts[2]) - int(counts[1])) > 0:
        reading.lose(f"The kernel's buffer overran: the first {lost:,} events were overwritten.")


def _with_losses(block: bytes, reading: Reading) -> bytes:
    """The engine skips the kernel's note of a loss, so it becomes a counter at the next event."""
    if not (b" [LOST " in block and _LOST.search(block)):
        return block
    reading.lose("The kernel lost events, so sections and thread states have gaps.")
    return re.sub(_LOST.pattern + _NEXT_TIME, _LOSS_COUNTER, block)
