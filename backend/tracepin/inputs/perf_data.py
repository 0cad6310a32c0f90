"""Turns simpleperf's `perf.data` into a trace.

The engine reads this format too, but leaves an app's Java frames unnamed and refuses
`--trace-offcpu`. The layout is that of Linux's `perf_event.h`, with sections of simpleperf's own.
"""

import mmap
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tracepin.domain.errors import BadInput
from tracepin.inputs.perf_symbols import (
    AddressSpace,
    Mapping,
    Module,
    read_modules,
    without_interpreter,
)
from tracepin.inputs.profile import Frame, Profile, main_event
from tracepin.inputs.stream import Chunks, Reading
from tracepin.inputs.wire import c_string, random_access, text

_HEADER = struct.Struct("<8xQQQQQQ16x32s")
_MMAP, _LOST, _COMM, _FORK, _SAMPLE, _MMAP2, _COMPRESSED = 1, 2, 3, 7, 9, 10, 81
_SIMPLEPERF_RECORDS, _EVENT_IDS = 32768, 32774
_META_INFO = 129
_JIT_PROTECTION = 0x4000
_FIRST_CONTEXT_MARK = 2**64 - 4095  # in a call chain, these separate kernel from user frames
_READ, _CALLCHAIN = 0x10, 0x20
# The bit of `sample_type` for each word that a sample may begin with, in their order.
_WORDS = [
    (0x10000, "id"),
    (0x1, "ip"),
    (0x2, "task"),
    (0x4, "time"),
    (0x8, "address"),
    (0x40, "id"),
    (0x200, "stream"),
    (0x80, "cpu"),
    (0x100, "period"),
]
_EVENT_NAMES = {(0, 0): "cpu-cycles", (1, 0): "cpu-clock", (1, 1): "task-clock"}


class _Event(NamedTuple):
    name: str
    frequency_hz: int
    sample_type: int
    read_format: int
    words: list[str]
    ids: list[int]


def read(chunks: Chunks, reading: Reading) -> Chunks:
    with random_access(chunks, reading, "a simpleperf profile") as data:
        header_size, attr_size, attrs_at, attrs_size, start, size, bits = _HEADER.unpack_from(data)
        if header_size != _HEADER.size:
            raise _needs_converting(reading, "was written to a pipe")
        features = _features(data, start + size, int.from_bytes(bits, "little")) if size else None
        if features is None:
            reading.lose("The profile is cut short: its end and its function names are missing.")
        words = (features or {}).get(_META_INFO, b"").split(b"\0")
        meta = dict(zip(map(text, words[::2]), map(text, words[1::2]), strict=False))
        events = [
            _event(data, at, attr_size, meta)
            for at in range(attrs_at, attrs_at + attrs_size, attr_size)
        ]
        recording = _Recording(events, read_modules(features or {}), meta.get("app_package_name"))
        for index, (kind, body) in enumerate(_records(data, start, size or len(data), reading)):
            if kind == _COMPRESSED:
                raise _needs_converting(reading, "was recorded with `-z`")
            recording.add(kind, body)
            if index % 4096 == 0:
                yield recording.profile.take()
        yield recording.profile.finish(reading)


def _features(data: mmap.mmap, at: int, bits: int) -> dict[int, bytes] | None:
    """None if the file ends before they do."""
    features = {}
    for index, feature in enumerate(bit for bit in range(256) if bits >> bit & 1):
        if at + 16 * (index + 1) > len(data):
            return None
        offset, size = struct.unpack_from("<QQ", data, at + 16 * index)
        if offset + size > len(data):
            return None
        features[feature] = data[offset : offset + size]
    return features


def _event(data: mmap.mmap, at: int, attr_size: int, meta: dict[str, str]) -> _Event:
    kind, config, rate, sample_type, read_format, flags = struct.unpack_from("<I4x5Q", data, at)
    ids_at, ids_size = struct.unpack_from("<QQ", data, at + attr_size - 16)
    # Lines of `name,type,config`.
    names = dict(line.split(",", 1)[::-1] for line in meta.get("event_type_info", "").split())
    return _Event(
        names.get(f"{kind},{config}") or _EVENT_NAMES.get((kind, config), f"event {kind}:{config}"),
        rate if flags & 0x400 else 0,
        sample_type,
        read_format,
        [word for bit, word in _WORDS if sample_type & bit],
        [each for (each,) in struct.iter_unpack("<Q", data[ids_at : ids_at + ids_size])],
    )


def _records(data: mmap.mmap, at: int, size: int, reading: Reading) -> Iterator[tuple[int, bytes]]:
    end = min(at + size, len(data))
    while at + 8 <= end:
        kind, high, length = struct.unpack_from("<IHH", data, at)
        if kind > _SIMPLEPERF_RECORDS:
            length |= high << 16
        if length < 8 or at + length > end:
            if end < len(data) or length < 8:
                reading.lose(f"The profile is damaged after {at:,} bytes; the rest was not read.")
            return
        yield kind, data[at + 8 : at + length]
        at += length


class _Recording:
    """Replays the records in order, since an address means what was mapped there at the time."""

    def __init__(self, events: list[_Event], modules: dict[str, Module], app: str | None) -> None:
        name = main_event([event.name for event in events])
        frequency_hz = next(event.frequency_hz for event in events if event.name == name)
        self.profile = Profile(name, app=app, frequency_hz=frequency_hz)
        self._events = events
        self._event_by_id = {each: event for event in events for each in event.ids}
        self._modules = modules
        self._kernel = AddressSpace()
        self._spaces: dict[int, AddressSpace] = defaultdict(AddressSpace, {-1: self._kernel})
        self._names: dict[int, str] = {}

    def add(self, kind: int, body: bytes) -> None:
        if kind == _SAMPLE:
            self._sample(body)
        elif kind in (_MMAP, _MMAP2):
            self._map(kind, body)
        elif kind == _COMM:
            self._names[struct.unpack_from("<4xi", body)[0]] = c_string(body[8:])
        elif kind == _FORK:
            pid, parent_pid, tid, parent_tid = struct.unpack_from("<4i", body)
            self._names[tid] = self._names.get(parent_tid, "")
            if pid != parent_pid:
                self._spaces[pid] = self._spaces[parent_pid].copy()
        elif kind == _LOST:
            self.profile.lose_samples(struct.unpack_from("<8xQ", body)[0])
        elif kind == _EVENT_IDS:
            for index, event_id in struct.iter_unpack("<QQ", body[8:]):
                self._event_by_id[event_id] = self._events[index]

    def _map(self, kind: int, body: bytes) -> None:
        pid, start, length, file_offset = struct.unpack_from("<i4xQQQ", body)
        is_jit = kind == _MMAP2 and bool(struct.unpack_from("<I", body, 56)[0] & _JIT_PROTECTION)
        path = c_string(body[64 if kind == _MMAP2 else 32 :])
        if path.startswith("[kernel.kallsyms]"):  # followed by the name of its first symbol
            path = "[kernel.kallsyms]"
        module = self._modules.get(path) or Module(path)
        self._spaces[pid].add(Mapping(start, start + length, start, file_offset, module, is_jit))

    def _sample(self, body: bytes) -> None:
        # All events of a file keep their id in the same place.
        event = self._event_by_id.get(_words(self._events[0], body).get("id", 0), self._events[0])
        words = _words(event, body)
        pid, tid, ts = words["task"] & 0x7FFFFFFF, words["task"] >> 32 & 0x7FFFFFFF, words["time"]
        space = self._spaces[pid]
        frames = [
            space.frame(ip) or self._kernel.frame(ip) or Frame("", "unknown", ip)
            for ip in _call_chain(event, body) or [words["ip"]]
        ]
        self.profile.name_task(ts, pid, pid, self._names.get(pid))
        self.profile.name_task(ts, pid, tid, self._names.get(tid))
        self.profile.sample(
            ts,
            pid,
            tid,
            without_interpreter(frames),
            event=event.name,
            cpu=words.get("cpu", 0) & 0xFFF,
            period=words.get("period", 0),
        )


def _words(event: _Event, body: bytes) -> dict[str, int]:
    return dict(zip(event.words, struct.unpack_from(f"<{len(event.words)}Q", body), strict=True))


def _call_chain(event: _Event, body: bytes) -> list[int]:
    if not event.sample_type & _CALLCHAIN:
        return []
    at = 8 * len(event.words)
    if event.sample_type & _READ:
        # Counter values: two optional times, then for each counter its value, id and losses.
        times, each = (event.read_format & 3).bit_count(), 1 + (event.read_format & 20).bit_count()
        grouped = event.read_format & 8
        at += 8 * (times + (1 + struct.unpack_from("<Q", body, at)[0] * each if grouped else each))
    (count,) = struct.unpack_from("<Q", body, at)
    return [ip for ip in struct.unpack_from(f"<{count}Q", body, at + 8) if ip < _FIRST_CONTEXT_MARK]


def _needs_converting(reading: Reading, why: str) -> BadInput:
    return BadInput(
        f"{reading.name} is a perf.data file that {why}. Convert it with "
        "`simpleperf report-sample --protobuf --show-callchain -i FILE -o profile.trace`.",
        code="TRACE_NEEDS_CONVERTING",
    )
