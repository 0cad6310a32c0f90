"""From the files, folders, archives and patterns that a user names to every trace in them."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tracepin.domain.errors import BadInput, TracepinError
from tracepin.domain.limits import MIB, Limits
from tracepin.inputs.formats import TRACE_SUFFIXES
from tracepin.inputs.trace_file import TraceFile, open_traces

_TIME_OF_DAY = re.compile(rb"\d\d:\d\d:\d\d")


@dataclass(frozen=True)
class Trace:
    """A file, or one recording of several in it."""

    path: Path
    part: str | None = None
    format: str = ""
    # Of the file; and of what is read, so that a member and its unpacked copy have the same.
    sha256: str = ""
    digest: str = ""
    # Two reports of one fault can be the same to the byte, if neither says when it was made.
    may_recur: bool = False
    # Text that people paste.
    is_report: bool = False

    def called(self, file_name: str) -> str:
        return f"{file_name}/{self.part}" if self.part else file_name

    def __str__(self) -> str:
        return self.called(str(self.path))


@dataclass
class Found:
    traces: list[Trace] = field(default_factory=list)
    # Each with the trace that it is a copy of.
    copies: dict[Trace, Trace] = field(default_factory=dict)
    # What was meant as a trace and is of no use.
    bad: dict[Trace, TracepinError] = field(default_factory=dict)
    # The rest of the folders' files, each with why it is no trace or report.
    others: dict[Trace, TracepinError] = field(default_factory=dict)


def find_traces(places: Iterable[Path], limits: Limits) -> Found:
    """A folder gives its files at any depth, but for hidden ones. Each is accounted for."""
    found, is_named, firsts = Found(), dict[Path, bool](), dict[str, Trace]()
    for place in places:
        # Windows' shells expand no pattern, and the others have a limit on what they expand.
        matches = [place] if place.exists() else sorted(map(Path, _matches(place)))
        files = {
            file: file == match
            for match in matches
            for file in (_in_folder(match, set()) if match.is_dir() else [match])
        }
        with ThreadPoolExecutor(4) as pool:
            new = [file for file in files if file not in is_named]
            opened = list(pool.map(lambda file: list(_opened(file, limits)), new))
        is_named |= files
        for trace, error in (each for in_a_file in opened for each in in_a_file):
            if error and not (is_named[trace.path] or _is_meant(trace, error)):
                found.others[trace] = error
            elif error:
                found.bad[trace] = error
            elif firsts.setdefault(trace.digest, trace) is trace or trace.may_recur:
                found.traces.append(trace)
            else:
                found.copies[trace] = firsts[trace.digest]
        if files.keys() <= {other.path for other in found.others}:
            what = "There are no traces in" if matches else "There is no file or folder"
            raise BadInput(f"{what} {place}. Check the path.", code="TRACE_MISSING")
    return found


def _matches(pattern: Path) -> list[str]:
    return glob.glob(str(pattern), recursive=True)  # noqa: PTH207 (Path.glob takes no absolute one)


def _in_folder(folder: Path, entered: set[Path]) -> Iterator[Path]:
    """A folder that cannot be listed is given as it is, and opening it then says so."""
    entered.add(folder.resolve())
    try:
        entries = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    except OSError:
        yield folder
        return
    for entry in entries:
        if not os.path.isdir(entry):  # noqa: PTH112 (Path raises where it may not look)
            yield entry
        elif entry.resolve() not in entered:
            yield from _in_folder(entry, entered)


def _opened(file: Path, limits: Limits) -> Iterator[tuple[Trace, TracepinError | None]]:
    try:
        if os.path.isdir(file):  # noqa: PTH112
            raise BadInput(
                f"Cannot list the folder {file.name}. Check its permissions.",
                code="TRACE_UNREADABLE",
            )
        recordings = open_traces(file, limits)
        sha256 = recordings[0].sha256
    except TracepinError as error:
        yield Trace(file), error
        return
    for each in recordings:
        try:
            yield from ((trace, None) for trace in _traces_of(each, sha256))
        except TracepinError as error:
            yield Trace(file, each.part), error


def _traces_of(recording: TraceFile, sha256: str) -> list[Trace]:
    path, part, its_format = recording.path, recording.part, recording.format
    if not recording.is_report:
        return [
            Trace(path, part, its_format, sha256, _digest(recording.chunks()) if part else sha256)
        ]
    # A report's chunks are not its text, and leave out its time.
    if parts := [part] if part else [str(n) for n, _ in enumerate(recording.parts, 1)]:
        digests = (_digest([f"{sha256}{each}".encode(errors="replace")]) for each in parts)
        return [
            Trace(path, each, its_format, sha256, digest, is_report=True)
            for each, digest in zip(parts, digests, strict=True)
        ]
    may_recur = recording.size_bytes < MIB and not _TIME_OF_DAY.search(path.read_bytes())
    return [Trace(path, None, its_format, sha256, sha256, may_recur, is_report=True)]


def _digest(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _is_meant(trace: Trace, error: TracepinError) -> bool:
    """Whether a file of a folder is a trace that went wrong, and not a note or a picture."""
    is_named_so = not TRACE_SUFFIXES.isdisjoint(trace.path.suffixes)
    return is_named_so or bool(trace.part) or error.code in ("TRACE_UNREADABLE", "TRACE_TOO_LARGE")
