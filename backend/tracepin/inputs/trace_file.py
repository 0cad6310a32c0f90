"""A file that a user brings, as the bytes that the engine loads."""

import hashlib
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from io import BufferedReader
from pathlib import Path
from typing import IO

from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.inputs.formats import Format, identify, refusal, refuse_if_mangled
from tracepin.inputs.stream import MIB, Chunks, Reading, gathered, inflate, peek

_READ_BYTES = 256 << 10
_SAMPLE_BYTES = 8 * MIB
_MAX_WRAPPINGS = 4


class TraceFile:
    """Made by `open_trace`. Holds no open file, so it may be kept for a reload."""

    def __init__(self, path: Path, size_bytes: int, limits: Limits) -> None:
        self.path = path
        self.name = path.name
        self.size_bytes = size_bytes
        self.fraction_read = 0.0
        # Sentences on what the file lacks; complete once `chunks` is exhausted.
        self.losses: list[str] = []
        self._max_mib = limits.max_trace_mib
        with self._unwrapped() as (found, _, _):
            self.format = found.name

    @cached_property
    def sha256(self) -> str:
        """Of the file as it was given, wrapping and all."""
        with _open(self.path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def expected_unpacked_bytes(self) -> int:
        """An estimate, from how much the first few MiB grow."""
        with self._unwrapped() as (found, chunks, reading):
            # Of the readers, only these two unpack further.
            if found.name in ("perfetto", "atrace-z"):
                chunks = found.read(chunks, reading)
            sampled = len(next(gathered(chunks, _SAMPLE_BYTES), b""))
            fraction, self.fraction_read = self.fraction_read, 0.0
        return sampled if sampled < _SAMPLE_BYTES else round(sampled / fraction)

    def chunks(self) -> Chunks:
        """Raises BadInput where the file turns out to be too large or beyond use."""
        with self._unwrapped() as (found, chunks, reading):
            yield from gathered(reading.limited(found.read(chunks, reading)))
        self.losses = reading.losses
        self.fraction_read = 1.0

    @contextmanager
    def _unwrapped(self) -> Iterator[tuple[Format, Chunks, Reading]]:
        reading = Reading(self.name, self._max_mib)
        with ExitStack() as stack:
            file = stack.enter_context(_open(self.path))
            chunks: Chunks = iter(partial(file.read, _READ_BYTES), b"")
            for depth in range(_MAX_WRAPPINGS):
                head, chunks = peek(reading.limited(self._watched(chunks, file)))
                refuse_if_mangled(self.name, head)
                if head.startswith(b"\x1f\x8b"):
                    chunks = inflate(chunks, reading)
                elif head.startswith(b"PK\x03\x04"):
                    from tracepin.inputs.archive import read_zip

                    # A zip is read from its end, so one inside another wrapping goes to disk.
                    seekable = stack.enter_context(tempfile.TemporaryFile()) if depth else file
                    if depth:
                        seekable.writelines(chunks)
                    chunks = read_zip(seekable, reading)
                elif found := identify(head):
                    yield found, chunks, reading
                    return
                else:
                    raise refusal(self.name, head)
            raise BadInput(
                f"{self.name} is an archive nested {_MAX_WRAPPINGS} deep. Unpack it first.",
                code="TRACE_NEEDS_CONVERTING",
            )

    def _watched(self, chunks: Chunks, file: IO[bytes]) -> Chunks:
        for chunk in chunks:
            self.fraction_read = min(1.0, file.tell() / max(1, self.size_bytes))
            yield chunk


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
    return TraceFile(path, status.st_size, limits)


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
