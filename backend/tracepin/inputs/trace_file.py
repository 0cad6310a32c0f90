"""A file that a user brings, as the bytes that the engine loads."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from io import BufferedReader
from pathlib import Path

from tracepin.domain.errors import BadInput, Conflict
from tracepin.domain.limits import MIB, Limits
from tracepin.inputs.formats import (
    GZIP_MAGIC,
    ZIP_MAGIC,
    Format,
    identify,
    refusal,
    refuse_if_mangled,
)
from tracepin.inputs.stream import Chunks, Reading, gathered, inflate, peek, read_file

_SAMPLE_BYTES = 8 * MIB
_MAX_WRAPPINGS = 4


class TraceFile:
    """Made by `open_trace`. Holds no open file, so it may be kept for a reload."""

    def __init__(self, path: Path, status: os.stat_result, limits: Limits) -> None:
        self.path = path
        self.name = path.name
        self.size_bytes = status.st_size
        self._modified_ns = status.st_mtime_ns
        # Sentences on what the file lacks; complete once `chunks` is exhausted.
        self.losses: list[str] = []
        self._new_reading = partial(Reading, self.name, limits.max_trace_mib)
        self._reading = self._new_reading()
        with self._unwrapped(self._new_reading()) as (found, _):
            self.format = found.name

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
            if found.unpacks:
                chunks = found.read(chunks, reading)
            sampled = len(next(gathered(chunks, _SAMPLE_BYTES), b""))
        return sampled if sampled < _SAMPLE_BYTES else round(sampled / reading.fraction_read)

    def chunks(self) -> Chunks:
        """Raises BadInput where the file turns out to be too large or beyond use."""
        reading = self._reading = self._new_reading()
        with self._unwrapped(reading) as (found, chunks):
            yield from gathered(reading.limited(found.read(chunks, reading)))
        self.losses = reading.losses
        reading.fraction_read = 1.0

    @contextmanager
    def _unchanged(self) -> Iterator[BufferedReader]:
        """Answers about a new recording at the same path must not be kept under the old hash."""
        with _open(self.path) as file:
            yield file
            status = os.fstat(file.fileno())
        if (status.st_size, status.st_mtime_ns) != (self.size_bytes, self._modified_ns):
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
                if head.startswith(GZIP_MAGIC):
                    chunks = inflate(chunks, reading)
                elif head.startswith(ZIP_MAGIC):
                    from tracepin.inputs.archive import read_zip

                    # A zip is read from its end, so one inside another wrapping goes to disk.
                    seekable = stack.enter_context(tempfile.TemporaryFile()) if depth else file
                    if depth:
                        seekable.writelines(chunks)
                    chunks = read_zip(seekable, reading)
                elif found := identify(head):
                    yield found, chunks
                    return
                else:
                    raise refusal(self.name, head)
            raise BadInput(
                f"{self.name} is an archive nested {_MAX_WRAPPINGS} deep. Unpack it first.",
                code="TRACE_NEEDS_CONVERTING",
            )


def open_trace(path: Path, limits: Limits) -> TraceFile:
    """Reads only the first bytes. Raises BadInput for a file that is plainly of no use."""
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
            f"{path.name} is a pipe or a device, not a regular file. Save the trace to a file.",
            code="TRACE_NOT_A_FILE",
        )
    if status.st_size > limits.max_trace_mib * MIB:
        raise Reading(path.name, limits.max_trace_mib).too_large()
    return TraceFile(path, status, limits)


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
