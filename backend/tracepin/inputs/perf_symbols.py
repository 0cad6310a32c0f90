"""Names an address in a simpleperf recording, from the symbols that the file itself carries."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tracepin.inputs.profile import Frame
from tracepin.inputs.wire import c_string, fields, sized_records, text

_BUILD_IDS, _FILES, _FILES_AS_PROTO = 2, 128, 132  # feature sections
_KERNEL, _KERNEL_MODULE, _ELF, _DEX, _SYMBOL_MAP = range(5)
_UNKNOWN_OFFSET = 2**64 - 1


@dataclass
class Module:
    path: str
    kind: int = _DEX  # with no symbols, an address is its offset in the file, as in a dex
    min_address: int = 0
    min_address_offset: int = _UNKNOWN_OFFSET
    symbols: list[tuple[int, int, str]] = field(default_factory=list)  # start, length, name
    build_id: bytes = b""


class Mapping(NamedTuple):
    start: int
    end: int
    base: int  # where the mapping began, before any other was laid over it
    file_offset: int
    module: Module
    is_jit: bool

    def frame(self, ip: int) -> Frame:
        address, symbols = self._address_in_module(ip) % 2**64, self.module.symbols
        index = bisect_left(symbols, (address + 1,)) - 1
        named = index >= 0 and address < symbols[index][0] + symbols[index][1]
        # Each compiled method is a file of its own, such as `perf.data_jit_app_cache:100-916`.
        path = "[JIT app cache]" if self.is_jit else self.module.path
        return Frame(symbols[index][2] if named else "", path, address, self.module.build_id)

    def _address_in_module(self, ip: int) -> int:
        module, offset = self.module, ip - self.base
        if self.is_jit or module.kind in (_KERNEL, _SYMBOL_MAP):
            return ip
        if module.kind == _DEX:
            return offset + self.file_offset
        if module.min_address_offset == _UNKNOWN_OFFSET:
            return offset + module.min_address
        if module.kind == _ELF:
            offset += self.file_offset
        return offset - module.min_address_offset + module.min_address


class AddressSpace:
    def __init__(self, mappings: list[Mapping] | None = None) -> None:
        self._mappings = mappings or []  # sorted, and never overlapping
        self._frames: dict[int, Frame] = {}

    def copy(self) -> "AddressSpace":
        return AddressSpace(self._mappings.copy())

    def add(self, new: Mapping) -> None:
        low = bisect_right(self._mappings, new.start, key=lambda each: each.end)
        high = bisect_left(self._mappings, new.end, key=lambda each: each.start)
        covered = self._mappings[low:high]
        before = [each._replace(end=new.start) for each in covered[:1] if each.start < new.start]
        after = [each._replace(start=new.end) for each in covered[-1:] if each.end > new.end]
        self._mappings[low:high] = [*before, new, *after]
        if covered:
            self._frames.clear()

    def frame(self, ip: int) -> Frame | None:
        if not (frame := self._frames.get(ip)):
            index = bisect_right(self._mappings, ip, key=lambda each: each.start) - 1
            if index >= 0 and ip < self._mappings[index].end:
                frame = self._frames[ip] = self._mappings[index].frame(ip)
        return frame


def read_modules(features: dict[int, bytes]) -> dict[str, Module]:
    modules = {
        module.path: module
        for feature, parse in ((_FILES, _module), (_FILES_AS_PROTO, _module_from_proto))
        for module in map(parse, sized_records(features.get(feature, b"")))
    }
    for module in modules.values():
        module.symbols.sort()
    for path, build_id in _build_ids(features.get(_BUILD_IDS, b"")):
        modules.setdefault(path, Module(path)).build_id = build_id
    return modules


def _module(record: bytes) -> Module:
    at = record.index(0) + 1
    kind, min_address, count = struct.unpack_from("<IQI", record, at)
    module = Module(c_string(record), kind, min_address)
    at += 16
    for _ in range(count):
        start, length = struct.unpack_from("<QI", record, at)
        end = record.index(0, at + 12)
        module.symbols.append((start, length, text(record[at + 12 : end])))
        at = end + 1
    if kind in (_ELF, _KERNEL_MODULE) and at < len(record):
        (module.min_address_offset,) = struct.unpack_from("<Q", record, at)
    return module


def _module_from_proto(record: bytes) -> Module:
    """simpleperf's `FileFeature` message."""
    module = Module("", _KERNEL)
    for number, value in fields(record):
        if number == 1:
            module.path = text(value)
        elif number == 2:
            module.kind = value
        elif number == 3:
            module.min_address = value
        elif number == 4:
            symbol = dict(fields(value))
            module.symbols.append((symbol.get(1, 0), symbol.get(2, 0), text(symbol.get(3, b""))))
        elif number in (6, 7):
            module.min_address_offset = dict(fields(value)).get(1, 0)
    return module


def _build_ids(section: bytes) -> Iterator[tuple[str, bytes]]:
    at = 0
    while at < len(section):
        size, padded = struct.unpack_from("<6xH4x20s", section, at)
        # Padded with zeros to 20 bytes; the real lengths are 8, 16 and 20.
        length = next(each for each in (8, 16, 20) if not any(padded[each:]))
        yield c_string(section[at + 36 : at + size]), padded[:length]
        at += max(size, 36)


def without_interpreter(frames: list[Frame]) -> list[Frame]:
    """Drops ART's frames next to Java's, as simpleperf does, so a method's time is its own."""
    kept: list[Frame] = []
    runtime: list[Frame] = []
    after_java = False
    for frame in frames:
        if frame.module.endswith("/libart.so") or frame.function == "art_jni_trampoline":
            runtime.append(frame)
            continue
        is_java = frame.module.endswith((".dex", ".vdex", ".jar", ".apk", "[JIT app cache]"))
        if runtime and not (is_java or after_java):
            kept += runtime
        kept.append(frame)
        runtime, after_java = [], is_java
    return kept if after_java else kept + runtime
