"""A file that a user brings, as the bytes that the engine loads."""

import hashlib
import os
import stat
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, Self

from tracepin.domain.errors import BadInput, Conflict
from tracepin.domain.limits import MIB, Limits
from tracepin.inputs.formats import (
    FORMATS,
    Format,
    archive_kind,
    decompressor_of,
    identify,
    refusal,
    refuse_if_mangled,
)
from tracepin.inputs.stream import Chunks, Reading, gathered, numbered, peek, read_file

if TYPE_CHECKING:
    from tracepin.inputs.archive import Part

_SAMPLE_BYTES = 8 * MIB
_MAX_WRAPPINGS = 4


class TraceFile:
    """Made by `open_trace`. Holds no open file, so it may be kept for a reload."""

    def __init__(
        self,
        path: Path,
        status: os.stat_result,
        limits: Limits,
        part: str | None = None,
        listings: "dict[int, list[Part]] | None" = None,
    ) -> None:
        self.path = path
        self.name = path.name
        # Of several recordings in the file, the one that was asked for.
        self.part = part
        self.format = ""
        self.size_bytes = status.st_size
        # Sentences on what the file lacks; complete once `chunks` is exhausted.
        self.losses: list[str] = []
        self._status, self._limits = status, limits
        # What each archive holds, by how deep it is wrapped. It takes a look at every member.
        self._listings = listings or {}
        self._reading = self._new_reading()

    @property
    def fraction_read(self) -> float:
        """How far the latest call of `chunks` has come."""
        return self._reading.fraction_read

    @cached_property
    def sha256(self) -> str:
        """Of the file as it was given, wrapping and all."""
        with self._unchanged() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def expected_unpacked_bytes(self) -> int:
        """An estimate, from how much the first few MiB grow."""
        reading = self._new_reading()
        with self._unwrapped(reading) as (found, chunks):
            sampled = len(next(gathered(found.unpack(chunks, reading), _SAMPLE_BYTES), b""))
        return sampled if sampled < _SAMPLE_BYTES else round(sampled / reading.fraction_read)

    @property
    def is_report(self) -> bool:
        """Whether it is text with stacks in it, which has no timeline to show."""
        return any(each.has_parts for each in FORMATS if each.name == self.format)

    @cached_property
    def parts(self) -> list[str]:
        """The names of the file's recordings or dumps, if it has several. `part` counts from 1."""
        reading = self._new_reading()
        with self._unwrapped(reading) as (found, chunks):
            if found.has_parts and not reading.parts:
                next(found.read(chunks, reading), None)
        return reading.parts

    def chunks(self) -> Chunks:
        """Raises BadInput where the file turns out to be too large or beyond use."""
        reading = self._reading = self._new_reading()
        reading.measure = self._measure
        with self._unwrapped(reading) as (found, chunks):
            unpacked = reading.limited(found.unpack(chunks, reading))
            yield from gathered(reading.limited(found.read(unpacked, reading)))
        self.losses = reading.losses
        reading.fraction_read = 1.0

    def _new_reading(self) -> Reading:
        return Reading(self.name, self._limits.max_trace_mib, self.size_bytes, self.part)

    def _identified(self) -> Self:
        reading = self._new_reading()
        with self._unwrapped(reading) as (found, _):
            self.format = found.name
        if reading.part:
            self.part, self.name = reading.part, f"{self.path.name}/{reading.part}"
        elif not found.has_parts:
            reading.choose([self.name])
            self.part = None
        return self

    def _each_part(self) -> "list[TraceFile]":
        several = {depth: parts for depth, parts in self._listings.items() if parts[1:]}
        if not several:
            return [self]
        depth, found = min(several), []
        outer = {at: parts for at, parts in self._listings.items() if at <= depth}
        for part in several[depth]:
            trace = TraceFile(self.path, self._status, self._limits, part.name, dict(outer))
            trace.name, trace.format = f"{self.path.name}/{part.name}", part.format
            found.append(trace)
        return found

    def _measure(self) -> None:
        # The wrappings alone come first, since they unpack far faster than packets are walked.
        for is_whole in (False, True):
            reading = self._new_reading()
            with self._unwrapped(reading) as (found, chunks):
                unpacked = found.unpack(chunks, reading) if is_whole else chunks
                if not is_whole or unpacked is not chunks:
                    deque(reading.limited(unpacked), maxlen=0)

    @contextmanager
    def _unchanged(self) -> Iterator[BufferedReader]:
        """Answers about a new recording at the same path must not be kept under the old hash."""
        with _open(self.path) as file:
            yield file
            status = os.fstat(file.fileno())
        if (status.st_size, status.st_mtime_ns) != (self.size_bytes, self._status.st_mtime_ns):
            raise Conflict(
                f"{self.name} changed while it was in use. Once it is whole, open it again.",
                code="TRACE_CHANGED",
            )

    @contextmanager
    def _unwrapped(self, reading: Reading) -> Iterator[tuple[Format, Chunks]]:
        with ExitStack() as stack:
            file = stack.enter_context(self._unchanged())
            chunks = read_file(file, self.size_bytes, reading)
            for depth in range(_MAX_WRAPPINGS):
                head, chunks = peek(reading.limited(chunks))
                refuse_if_mangled(self.name, head)
                if decompress := decompressor_of(head):
                    chunks = decompress(chunks, reading)
                elif kind := archive_kind(head):
                    # An archive is not read in order, so one inside another wrapping goes to disk.
                    seekable = stack.enter_context(tempfile.TemporaryFile()) if depth else file
                    if depth:
                        seekable.writelines(chunks)
                    chunks = self._chosen(seekable, kind, depth, reading)
                elif found := identify(head):
                    yield found, chunks
                    return
                else:
                    raise refusal(self.name, head)
            raise BadInput(
                f"{self.name} is an archive nested {_MAX_WRAPPINGS} deep. Unpack it first.",
                code="TRACE_NEEDS_CONVERTING",
            )

    def _chosen(
        self, file: IO[bytes], kind: Literal["zip", "tar"], depth: int, reading: Reading
    ) -> Chunks:
        from tracepin.inputs.archive import opened

        with opened(file, kind, reading) as archive:
            parts = self._listings[depth] = self._listings.get(depth) or archive.parts()
            names = [part.name for part in parts]
            chosen = reading.choose(names) if names[1:] else 0
            if chosen is None:
                reading.lose(
                    f"The {kind} holds {len(names)} recordings, and only the first was read. "
                    f"Choose another with --part: {numbered(names)}."
                )
            yield from archive.read(parts[chosen or 0])


def open_trace(path: Path, limits: Limits, part: str | None = None) -> TraceFile:
    """Reads only the first bytes. Raises BadInput for a file that is plainly of no use.

    `part` is the name or the number of one recording, of a file that holds several.
    """
    return TraceFile(path, _status(path, limits), limits, part)._identified()


def open_traces(path: Path, limits: Limits) -> list[TraceFile]:
    """Every recording of an archive, or else the file itself. One of no use raises when read."""
    return open_trace(path, limits)._each_part()


def _status(path: Path, limits: Limits) -> os.stat_result:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error
    if stat.S_ISDIR(status.st_mode):
        raise BadInput(
            f"{path.name or path} is a folder. Give one trace file; source goes after --source.",
            code="TRACE_IS_FOLDER",
        )
    if not stat.S_ISREG(status.st_mode):
        raise BadInput(
            f"{path.name} is a pipe or a device, not a regular file. Save it to a file, "
            "or give `-` to read it from standard input.",
            code="TRACE_NOT_A_FILE",
        )
    if status.st_size > limits.max_trace_mib * MIB:
        raise Reading(path.name, limits.max_trace_mib).too_large()
    return status


def _open(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: OSError | ValueError) -> BadInput:
    if isinstance(error, FileNotFoundError | NotADirectoryError | ValueError):
        return BadInput(f"There is no file {path}. Check the path.", code="TRACE_MISSING")
    return BadInput(
        f"Cannot read {path.name}: {error.strerror}. Check its permissions.",
        code="TRACE_UNREADABLE",
    )
