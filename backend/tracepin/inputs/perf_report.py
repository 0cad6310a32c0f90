"""Turns symbolised profiles into a trace: `simpleperf report-sample --protobuf`, and text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice

from tracepin.inputs.profile import Frame, Profile, main_event
from tracepin.inputs.stream import Chunks, Reading, text_lines
from tracepin.inputs.wire import fields, random_access, sized_records, text

_FIRST_RECORD_AT = 12  # after "SIMPLEPERF" and a version
_SAMPLE, _LOST, _FILE, _THREAD, _META_INFO = 1, 2, 3, 4, 5
_SAMPLES_A_CHUNK = 4096

# "RenderThread  31850/31881 [001] 684943.449406: 250000 cpu-clock:"
_SAMPLE_LINE = re.compile(
    r"\s*(?P<name>\S.{0,255}?)\s+(?:(?P<pid>\d{1,9})/)?(?P<tid>\d{1,9})\s+(?:\[(?P<cpu>\d{1,4})\]\s+)?"
    r"(?P<seconds>\d{1,9})\.(?P<fraction>\d{1,9}):\s+(?:(?P<period>\d{1,12})\s+)?(?P<event>\S+):"
)
# "      74938fb3f0 memcpy+0x10 (/system/lib64/libc.so)"
_FRAME_LINE = re.compile(
    r"\s+([0-9a-f]{1,16}) (.*?)(?:\+0x[0-9a-f]+)? \(([^(]*(?:\(deleted\))?)\)$"
)


def read_protobuf(chunks: Chunks, reading: Reading) -> Chunks:
    """The messages are those of simpleperf's `cmd_report_sample.proto`."""
    with random_access(chunks, reading, "a simpleperf profile") as data:

        def records(wanted: int) -> Iterator[bytes]:
            every = chain.from_iterable(map(fields, sized_records(data, _FIRST_RECORD_AT)))
            return (body for kind, body in every if kind == wanted)

        def texts(message: bytes, wanted: int) -> list[str]:
            return [text(value) for number, value in fields(message) if number == wanted]

        if data[-4:] != bytes(4):
            reading.lose("The profile is cut short: its end and its function names are missing.")
        meta = next(records(_META_INFO), b"")
        events = texts(meta, 1) or ["cpu-clock"]
        threads = {each[1]: each for each in map(dict, map(fields, records(_THREAD)))}
        files = {
            dict(fields(each)).get(1, 0): ("".join(texts(each, 2)), texts(each, 3))
            for each in records(_FILE)
        }

        @cache
        def frame(message: bytes) -> Frame:
            entry = dict(fields(message))
            path, symbols = files.get(entry.get(2, 0), ("unknown", []))
            symbol = entry.get(3, 0)  # -1, for none, arrives as a huge number
            return Frame(symbols[symbol] if symbol < len(symbols) else "", path, entry.get(1, 0))

        profile = Profile(main_event(events), app="".join(texts(meta, 2)))
        for index, message in enumerate(records(_SAMPLE)):
            parts = list(fields(message))
            sample = dict(parts)
            ts, tid = sample[1], sample[2]
            pid = threads.get(tid, {}).get(2, tid)
            for task in (pid, tid):
                profile.name_task(ts, pid, task, text(threads.get(task, {}).get(3, b"")))
            frames = [frame(value) for number, value in parts if number == 3]
            event = events[sample.get(5, 0)]
            profile.sample(ts, pid, tid, frames, event=event, period=sample.get(4, 0))
            if index % _SAMPLES_A_CHUNK == 0:
                yield profile.take()
        profile.lose_samples(sum(dict(fields(each)).get(2, 0) for each in records(_LOST)))
        yield profile.finish(reading)


def read_script(chunks: Chunks, reading: Reading) -> Chunks:
    """The text of `perf script`, or of simpleperf's `report_sample.py`."""
    samples = _script_samples(text_lines(chunks, reading))
    first = list(islice(samples, _SAMPLES_A_CHUNK))
    profile = Profile(main_event([header["event"] for header, _ in first] or ["cpu-clock"]))
    for index, (header, frames) in enumerate(chain(first, samples)):
        ts = int(header["seconds"] + header["fraction"].ljust(9, "0"))
        tid = int(header["tid"])
        pid = int(header["pid"] or tid)
        profile.name_task(ts, pid, tid, header["name"])
        cpu, period = int(header["cpu"] or 0), int(header["period"] or 0)
        profile.sample(ts, pid, tid, frames, event=header["event"], cpu=cpu, period=period)
        if index % _SAMPLES_A_CHUNK == 0:
            yield profile.take()
    yield profile.finish(reading)


def _script_samples(lines: Iterator[str]) -> Iterator[tuple[re.Match[str], list[Frame]]]:
    header: re.Match[str] | None = None
    frames: list[Frame] = []
    script_frame = cache(_script_frame)
    for line in lines:
        if line[:1].isspace() and (frame := script_frame(line)):
            frames.append(frame)
        elif found := _SAMPLE_LINE.match(line):
            if header:
                yield header, frames
            header, frames = found, []
    if header:
        yield header, frames


def _script_frame(line: str) -> Frame | None:
    if not (found := _FRAME_LINE.match(line)):
        return None
    unnamed = found[2] == "[unknown]" or re.search(r"\[\+[0-9a-f]+\]$", found[2])
    return Frame("" if unnamed else found[2], found[3], int(found[1], 16))
