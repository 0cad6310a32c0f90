"""Knows a file by its first bytes: the formats that we take, and what to say about the rest."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from tracepin.domain.errors import BadInput
from tracepin.inputs import art, hprof, packets, perf_data, perf_report, systrace
from tracepin.inputs.reports import recognition
from tracepin.inputs.reports import trace as report
from tracepin.inputs.stream import CUT_SHORT, Chunks, Reader, Reading, inflate, unzstd

# A file named like this is meant as a trace, so it is reported if it is none.
TRACE_SUFFIXES = {".pftrace", ".perfetto-trace", ".perfetto", ".trace", ".ctrace", ".hprof", ".pb"}
_COMPRESSIONS = {b"\x1f\x8b": inflate, b"\x28\xb5\x2f\xfd": unzstd}


def _as_it_is(chunks: Chunks, _: Reading) -> Chunks:
    return chunks


@dataclass(frozen=True)
class Format:
    name: str
    matches: Callable[[bytes], object]
    read: Reader = _as_it_is
    # Comes before `read`, for a format that has compressed data of its own.
    unpack: Reader = _as_it_is
    # Whether `read` finds several recordings in one file, and takes the user's choice of them.
    has_parts: bool = False


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return lambda head: re.match(pattern, head, re.DOTALL)


def _text_with(pattern: bytes) -> Callable[[bytes], object]:
    return lambda head: _is_text(head) and re.search(pattern, head, re.MULTILINE)


def _is_text(head: bytes) -> bool:
    return not re.search(rb"[\x00-\x08\x0e-\x1a]", head[:512])


def _is_perfetto(head: bytes) -> bool:
    return packets.begins_with_packets(head) and not _is_text(head)


def _read_json(chunks: Chunks, reading: Reading) -> Chunks:
    first = next(chunks).removeprefix(codecs.BOM_UTF8).lstrip()
    end = b""
    for chunk in chain([first], chunks):
        end = end[-64:] + chunk[-64:]
        yield chunk
    # The engine refuses a cut object. A bare list may be left open, but not inside an event.
    if first.startswith(b"[") and not end.rstrip(b", \t\r\n").endswith((b"]", b"}")):
        reading.lose(CUT_SHORT)


_BOM = rb"(?:\xef\xbb\xbf)?"
_PAGE = _BOM + rb"\s*<(?i:!doctype html|html)"
_THREAD_DUMP = (
    rb"^----- (?:dumping pid: |(?:Waiting Channels: )?pid )\d+ at "
    rb'|" (?:daemon )?(?:prio=\d+ )?(?:tid|sysTid)=\d|\): ?tid=\d+ systid='
)

# The first match wins. In an archive, the earlier format is also the one that is analysed.
FORMATS = [
    Format("perfetto", _is_perfetto, unpack=packets.whole_packets),
    Format("simpleperf", _starts(rb"PERFILE2"), perf_data.read),
    Format("simpleperf-report", _starts(rb"SIMPLEPERF\x01"), perf_report.read_protobuf),
    Format("art-method-trace", _starts(rb"\*version\n|SLOW[\xf1-\xff]"), art.read_method_trace),
    Format("hprof", _starts(rb"JAVA PROFILE "), hprof.read),
    Format(
        "atrace-z",
        lambda head: systrace.COMPRESSED.search(head[:4096]),
        systrace.read_text,
        unpack=systrace.unpack,
    ),
    Format(
        "systrace-html",
        _starts(_PAGE + rb".*?(?:Android System Trace|[Ss]ystrace|trace-data|linuxPerfData)"),
        systrace.read_page,
    ),
    # Before atrace: a bugreport or a dropbox entry may quote lines of any kind.
    Format("thread-dump", _text_with(_THREAD_DUMP), report.read, has_parts=True),
    Format("bugreport", _text_with(rb"^== dumpstate: "), report.read, has_parts=True),
    Format("chrome-json", _starts(_BOM + rb'\s*[{\[].*?"(?:traceEvents|ph)"\s*:'), _read_json),
    Format("gecko-json", _starts(_BOM + rb'\s*\{\s*"(?:meta|libs)"\s*:'), _read_json),
    Format("atrace", _text_with(rb"^# tracer: |" + systrace.EVENT.pattern), systrace.read_text),
    Format(
        "perf-script",
        _text_with(rb"\d\.\d{6,9}: +(?:\d+ +)?\S{1,99}: *\r*\n[ \t]+[0-9a-f]+ "),
        perf_report.read_script,
    ),
    # Last, since these take any text that has a stack frame or a log's line in it.
    Format("thread-dump", recognition.is_report, report.read, has_parts=True),
    Format("logcat", recognition.is_log, report.read, has_parts=True),
]

_PULL = "Copy it again with `adb pull`, which keeps every byte."

# What a file that we do not take is, and the next step: (first bytes, code, sentence).
_REFUSED = [
    (
        _BOM + rb"version https://git-lfs",
        "TRACE_LFS_POINTER",
        "is a Git LFS pointer, not the trace itself. Fetch the trace with `git lfs pull`.",
    ),
    (
        rb"\xff\xfe|\xfe\xff",
        "TRACE_MANGLED",
        f"was rewritten as UTF-16 text, as PowerShell's `>` does. {_PULL}",
    ),
    (rb"\*version\r", "TRACE_MANGLED", f"was mangled by a text-mode copy. {_PULL}"),
    (
        _BOM + rb'\s*\{.*"benchmarks"\s*:',
        "NOT_A_TRACE",
        "holds a benchmark's figures. Give one of the `.perfetto-trace` files beside it.",
    ),
    (
        rb"SQLite format 3\0",
        "NOT_A_TRACE",
        "is a SQLite database, such as the `.asdb` that Android Studio's profiler saves for live "
        "telemetry and Java/Kotlin allocations. Tracepin does not read those. In the profiler, "
        "export a system trace, a callstack sample, a method recording or a heap dump instead; "
        "or record with `tracepin record --scene memory`.",
    ),
    *(
        (magic, "TRACE_NEEDS_CONVERTING", f"is {what}. Convert it with `{command}`.")
        for magic, what, command in [
            (rb"\xfd7zXZ\x00", "compressed with xz", "xz -d FILE"),
            (rb"BZh\d1AY", "compressed with bzip2", "bzip2 -d FILE"),
            (rb"7z\xbc\xaf", "a 7-Zip archive", "7z x FILE"),
            (rb"\x17\x08Dtracing", "a trace-cmd recording", "trace-cmd report FILE > trace.txt"),
            (
                _BOM + rb"\s*packet\s*\{",
                "a Perfetto trace in text form",
                "protoc --encode=perfetto.protos.Trace perfetto_trace.proto < FILE > out.pftrace",
            ),
        ]
    ),
    (
        _PAGE,
        "NOT_A_TRACE",
        "is a web page with no trace in it. If it came from a link, download the raw file.",
    ),
    (
        rb"",
        "NOT_A_TRACE",
        "is not a trace. Tracepin takes Perfetto traces, systrace and atrace, Chrome JSON, "
        "simpleperf profiles, ART method traces, hprof heap dumps, and pasted stacks, logs "
        "and leak traces, also in an archive. Record one with `tracepin record`.",
    ),
]


def decompressor_of(head: bytes) -> Reader | None:
    return next((read for magic, read in _COMPRESSIONS.items() if head.startswith(magic)), None)


def archive_kind(head: bytes) -> Literal["zip", "tar"] | None:
    if head.startswith(b"PK\x03\x04"):
        return "zip"
    return "tar" if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257] else None


def identify(head: bytes) -> Format | None:
    return next((each for each in FORMATS if each.matches(head)), None)


def refusal(name: str, head: bytes) -> BadInput:
    """Why a file of no known format is not taken."""
    if not head.strip(b"\xef\xbb\xbf\0 \t\r\n"):
        return BadInput(
            f"{name} is empty. The recording or its copy did not finish: pull or record it again.",
            code="TRACE_EMPTY",
        )
    code, sentence = next(row[1:] for row in _REFUSED if re.match(row[0], head, re.DOTALL))
    return BadInput(f"{name} {sentence}", code=code)


def refuse_if_mangled(name: str, head: bytes) -> None:
    """A text-mode copy may leave the magic number, so this comes before `identify`."""
    if _is_text(head) or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return
    newlines = head.count(b"\n")
    # An archive that stores Windows text uncompressed has only such line ends, too.
    enough = head.startswith((b"\r\n", b"\r\r\n")) or (newlines >= 16 and not archive_kind(head))
    if enough and head.count(b"\r\n") == newlines:
        how = "every newline byte became CRLF, as with `adb shell cat`"
    elif (
        head.count("\ufffd".encode()) >= 16
        and len(head.decode(errors="ignore").encode()) > len(head) - 4
    ):
        how = "bytes that are not UTF-8 were replaced, as with PowerShell's `>`"
    else:
        return
    raise BadInput(f"{name} was mangled by a text-mode copy: {how}. {_PULL}", code="TRACE_MANGLED")
