"""Chooses what to analyse in a zip: a bugreport, Macrobenchmark's output, or a zipped trace."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from tracepin.domain.errors import BadInput
from tracepin.inputs.formats import FORMATS, Format, identify
from tracepin.inputs.stream import HEAD_BYTES, Chunks, Reading, inflate, peek

MAGIC = b"PK\x03\x04"


def read_zip(file: IO[bytes], reading: Reading) -> Chunks:
    with _zip_errors(reading), zipfile.ZipFile(file) as archive:
        members = [
            (found, member)
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if (found := _format_of(archive, member, reading))
        ]
        if not members:
            raise BadInput(
                f"{reading.name} is a zip with no trace among its {len(archive.infolist())} files. "
                "Give the trace itself, or record one with `tracepin record`.",
                code="NOT_A_TRACE",
            )
        found, chosen = min(members, key=lambda each: FORMATS.index(each[0]))
        if others := [member.filename for _, member in members if member is not chosen]:
            reading.lose(
                f"Only {chosen.filename} in the zip was read, not {', '.join(others[:3])}. "
                "Unzip it to analyse those."
            )
        yield from _content(archive, chosen, reading)


def _format_of(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, reading: Reading
) -> Format | None:
    return identify(peek(_content(archive, member, Reading(reading.name, reading.max_mib)))[0])


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo, reading: Reading) -> Chunks:
    with archive.open(member) as file:
        head, chunks = peek(iter(lambda: file.read(HEAD_BYTES), b""))
        yield from inflate(chunks, reading) if head.startswith(b"\x1f\x8b") else chunks


@contextmanager
def _zip_errors(reading: Reading) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise reading.damaged(f"is a zip that is cut short or damaged ({error})") from error
    except RuntimeError as error:
        raise BadInput(
            f"{reading.name} is a zip that is encrypted or packed in a rare way. "
            "Unpack it with `unzip FILE`, and give the trace inside.",
            code="TRACE_NEEDS_CONVERTING",
        ) from error
