"""The recordings in a zip or tar: a bugreport, a benchmark's output, or a trace with symbols."""

import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from tracepin.domain.errors import BadInput
from tracepin.inputs.formats import FORMATS, TRACE_SUFFIXES, archive_kind, decompressor_of, identify
from tracepin.inputs.packets import first_fields, whole_packets
from tracepin.inputs.stream import Chunks, Reading, peek, read_file

# Where a bugreport keeps recordings. Its other protos begin just as a Perfetto trace does.
_IN_A_BUGREPORT = ("FS/data/misc/perfetto-traces/", "FS/data/anr/", "bugreport", "dumpstate")
_UNKNOWN = "unknown"
_PREFERRED = ["perfetto", "zip", "tar", *(each.name for each in FORMATS), _UNKNOWN]
_TRACE_CONFIG, _SYMBOLS, _DEOBFUSCATION = 33, 61, 64  # fields of a packet


class Part(NamedTuple):
    """One recording. Its companions are the members that are loaded with it, such as symbols."""

    name: str
    format: str
    companions: tuple[str, ...] = ()


class _Member(NamedTuple):
    size_bytes: int
    modified: tuple[float, ...]
    open: Callable[[], IO[bytes] | None]


@dataclass
class Archive:
    kind: str
    members: dict[str, _Member]
    reading: Reading

    def parts(self) -> list[Part]:
        """The likeliest to be meant first: by format, then the newest dump or the first name."""
        found, fields = [], {}
        for name, head in self._heads():
            if format_name := _format_of(name, head):
                found.append(Part(name, format_name))
                fields[name] = first_fields(head) if format_name == "perfetto" else set()
        if all(part.format == _UNKNOWN for part in found):
            raise BadInput(
                f"{self.reading.name} is a {self.kind} with no trace among its "
                f"{len(self.members)} files. Give the trace itself, or record one with "
                "`tracepin record`.",
                code="NOT_A_TRACE",
            )
        # Tools save the device's log beside what they record.
        found = [part for part in found if part.format != "logcat"] or found
        dumps = [part for part in found if part.format == "thread-dump"]
        dumps.sort(key=lambda part: (self.members[part.name].modified, part.name), reverse=True)
        ordered = [*dumps, *(part for part in found if part.format != "thread-dump")]
        ordered.sort(key=lambda part: _PREFERRED.index(part.format))
        return _with_companions(ordered, fields)

    def read(self, part: Part) -> Chunks:
        for name in (part.name, *part.companions):
            content = self._content(name, self.reading)
            # One that is cut short must not swallow the start of the next.
            yield from whole_packets(content, self.reading) if part.companions else content

    def _heads(self) -> Iterator[tuple[str, bytes]]:
        is_bugreport = "main_entry.txt" in self.members
        for name in sorted(self.members):
            is_hidden = any(each[0] == "." and each != ".." for each in PurePosixPath(name).parts)
            if not is_hidden and (not is_bugreport or name.startswith(_IN_A_BUGREPORT)):
                head = b""
                with suppress(BadInput):
                    head = peek(self._content(name, Reading(name, self.reading.max_mib)))[0]
                yield name, head

    def _content(self, name: str, reading: Reading) -> Chunks:
        member = self.members[name]
        if file := member.open():
            with file:
                head, chunks = peek(read_file(file, member.size_bytes, reading))
                decompress = decompressor_of(head)
                yield from decompress(chunks, reading) if decompress else chunks


@contextmanager
def opened(file: IO[bytes], kind: Literal["zip", "tar"], reading: Reading) -> Iterator[Archive]:
    """Nothing is extracted, so a member's name is only ever a name."""
    file.seek(0)
    try:
        with (_zip_members if kind == "zip" else _tar_members)(file) as members:
            yield Archive(kind, members, reading)
    except (BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError, OSError) as error:
        raise reading.damaged(f"is a {kind} that is cut short or damaged ({error})") from error
    except RuntimeError as error:
        raise BadInput(
            f"{reading.name} is a zip that is encrypted or packed in a rare way. "
            "Unpack it with `unzip FILE`, and give the trace inside.",
            code="TRACE_NEEDS_CONVERTING",
        ) from error


@contextmanager
def _zip_members(file: IO[bytes]) -> Iterator[dict[str, _Member]]:
    def open_member(info: ZipInfo) -> IO[bytes]:
        # Of the other methods, `zipfile` unpacks a whole bomb in one read.
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise RuntimeError("a refused method")  # `opened` says to unpack it first
        return archive.open(info)

    with ZipFile(file) as archive:
        yield {
            info.filename: _Member(info.file_size, info.date_time, partial(open_member, info))
            for info in archive.infolist()
            if not info.filename.endswith("/")
        }


@contextmanager
def _tar_members(file: IO[bytes]) -> Iterator[dict[str, _Member]]:
    with tarfile.open(fileobj=file, mode="r:", errors="replace") as archive:
        yield {
            info.name.removeprefix("./"): _Member(
                info.size, (info.mtime,), partial(archive.extractfile, info)
            )
            for info in archive
            if info.isfile()
        }


def _format_of(name: str, head: bytes) -> str | None:
    if kind := archive_kind(head):
        return None if name.endswith((".apk", ".jar", ".aab", ".aar")) else kind
    if found := identify(head):
        return found.name
    # It is listed, so that its refusal says why it was not counted.
    return None if TRACE_SUFFIXES.isdisjoint(PurePosixPath(name).suffixes) else _UNKNOWN


def _with_companions(parts: list[Part], fields: dict[str, set[int]]) -> list[Part]:
    protos = [part.name for part in parts if part.format == "perfetto"]
    names = [each for each in protos if fields[each] and fields[each] <= {_SYMBOLS, _DEOBFUSCATION}]
    recordings = [each for each in protos if _TRACE_CONFIG in fields[each]]
    if len(recordings) == 1:
        # Beside a single system trace, a proto with no config is what the app recorded of itself.
        names = [each for each in protos if each not in (*recordings, *names)] + names
    if names == protos:
        return parts
    return [
        part._replace(companions=tuple(names)) if part.format == "perfetto" else part
        for part in parts
        if part.name not in names
    ]
