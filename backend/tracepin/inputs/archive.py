"""Chooses what to analyse in a zip: a bugreport, Macrobenchmark's output, or a zipped trace."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from tracepin.domain.errors import BadInput
from tracepin.inputs.formats import FORMATS, GZIP_MAGIC, ZIP_MAGIC, identify
from tracepin.inputs.packets import first_fields, whole_packets
from tracepin.inputs.stream import Chunks, Reading, inflate, peek, read_file

# Where a bugreport keeps recordings. Its other protos begin just as a Perfetto trace does.
_IN_A_BUGREPORT = ("FS/data/misc/perfetto-traces/", "FS/data/anr/", "bugreport", "dumpstate")
_PREFERRED = ["perfetto", "zip", *(each.name for each in FORMATS)]
_TRACE_CONFIG, _SYMBOLS, _DEOBFUSCATION = 33, 61, 64  # fields of a packet


class _Member(NamedTuple):
    info: ZipInfo
    format: str
    packet_fields: set[int]


def read_zip(file: IO[bytes], reading: Reading) -> Chunks:
    with _zip_errors(reading), ZipFile(file) as archive:
        members = list(_recordings(archive, reading))
        if not members:
            raise BadInput(
                f"{reading.name} is a zip with no trace among its {len(archive.infolist())} files. "
                "Give the trace itself, or record one with `tracepin record`.",
                code="NOT_A_TRACE",
            )
        chosen = _choose(members)
        if others := [each.info.filename for each in members if each not in chosen]:
            reading.lose(
                f"Of the zip, {chosen[0].info.filename} was read, but not {others[0]}"
                + (f" and {len(others) - 1} more" if others[1:] else "")
                + ". Unzip it to analyse another."
            )
        for member in chosen:
            content = _content(archive, member.info, reading)
            # A part that is cut short must not swallow the start of the next.
            yield from whole_packets(content, reading) if chosen[1:] else content


def _recordings(archive: ZipFile, reading: Reading) -> Iterator[_Member]:
    is_bugreport = "main_entry.txt" in archive.namelist()
    for info in sorted(archive.infolist(), key=lambda info: info.filename):
        if is_bugreport and not info.filename.startswith(_IN_A_BUGREPORT):
            continue
        head = b""
        with suppress(BadInput):
            head = peek(_content(archive, info, Reading(reading.name, reading.max_mib)))[0]
        if found := identify(head):
            yield _Member(info, found.name, first_fields(head))
        elif head.startswith(ZIP_MAGIC) and not info.filename.endswith((".apk", ".jar", ".aab")):
            yield _Member(info, "zip", set())


def _choose(members: list[_Member]) -> list[_Member]:
    """One recording, and after it the parts that belong to it."""
    best = min((each.format for each in members), key=_PREFERRED.index)
    members = [each for each in members if each.format == best]
    if best == "thread-dump":
        return [max(members, key=lambda each: (each.info.date_time, each.info.filename))]
    recordings = [each for each in members if _TRACE_CONFIG in each.packet_fields]
    main = (recordings or [each for each in members if not _only_names(each)] or members)[0]
    # Beside a single system trace, a proto with no config is what the app recorded of itself.
    parts = [each for each in members if len(recordings) == 1 or _only_names(each)]
    return [main, *(each for each in parts if each is not main)]


def _only_names(member: _Member) -> bool:
    return bool(member.packet_fields) and member.packet_fields <= {_SYMBOLS, _DEOBFUSCATION}


def _content(archive: ZipFile, info: ZipInfo, reading: Reading) -> Chunks:
    # Of the other methods, `zipfile` unpacks a whole bomb in one read.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise RuntimeError("a refused method")  # `_zip_errors` says to unpack it first
    with archive.open(info) as file:
        head, chunks = peek(read_file(file, info.file_size, reading))
        yield from inflate(chunks, reading) if head.startswith(GZIP_MAGIC) else chunks


@contextmanager
def _zip_errors(reading: Reading) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, OSError) as error:
        raise reading.damaged(f"is a zip that is cut short or damaged ({error})") from error
    except RuntimeError as error:
        raise BadInput(
            f"{reading.name} is a zip that is encrypted or packed in a rare way. "
            "Unpack it with `unzip FILE`, and give the trace inside.",
            code="TRACE_NEEDS_CONVERTING",
        ) from error
