"""Finds stack frames wherever they stand, and takes threads and dumps from what surrounds them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from tracepin.domain.limits import MIB
from tracepin.inputs.profile import Frame
from tracepin.inputs.reports import ends, exports, facts, frames, headers, lines
from tracepin.inputs.reports.leaks import LeakLines, starts_leak
from tracepin.inputs.reports.lines import Line, Writer
from tracepin.inputs.reports.report import Dump, Process, Report, Thread
from tracepin.inputs.stream import Chunks, Reading, gathered

# A report is held in memory. What a log repeats is counted, and held once.
_MAX_FRAMES = 1_000_000
_MAX_EXCEPTIONS = 100
_MAX_OPEN_WRITERS = 1000
_MAX_JSON_BYTES = 64 * MIB

_PROCESS = re.compile(r"-{3,} (?:Waiting Channels: )?pid (\d{1,9})\b(?: at ([\d: -]{19}))?")
_FREE_MEMORY = re.compile(r"Free memory until OOME (\d{1,6})([BKMG])")
_FIRST_NATIVE = re.compile(r"#0+ +pc")
# A sentence alone parts no stack, since Play Console puts its hints between frames.
_PARTING = re.compile(rf"[:：]$|^#+ |^{lines.FENCE}$")
_MAX_LINES_IN_A_GAP = 4


def read_report(chunks: Chunks, reading: Reading) -> Report:
    reader = _Reader()
    for line in lines.unwrapped(_outside_other_sections(_raw_lines(chunks, reading))):
        reader.feed(line)
        if reader.frame_count > _MAX_FRAMES:
            reading.lose(f"Only the first {_MAX_FRAMES:,} stack frames were read.")
            break
    return reader.finish()


def _raw_lines(chunks: Chunks, reading: Reading) -> Iterable[str]:
    blocks = lines.text_of(gathered(chunks, MIB))
    held = [next(blocks, "")]
    if exports.START.match(held[0].removeprefix("\ufeff")):
        while len(held) * MIB < _MAX_JSON_BYTES and (block := next(blocks, None)):
            held.append(block)
        if exported := exports.lines_of("".join(held).removeprefix("\ufeff")):
            held = ["\n".join(exported)]
    return lines.split(chain(held, blocks), reading)


def _outside_other_sections(raw_lines: Iterable[str]) -> Iterator[str]:
    """A bugreport's logs are full of the stacks of every app on the device."""
    is_bugreport, wanted = False, True
    for line in raw_lines:
        is_bugreport = is_bugreport or line.startswith(("== dumpstate", "------ VM TRACES"))
        if is_bugreport and line.startswith(("------ ", "== dumpstate")):
            wanted = line.startswith("------ VM TRACES")
        if wanted:
            yield line


class _Reader:
    """Hands each line to the open text of whoever wrote it, and keeps the dumps that they end."""

    def __init__(self) -> None:
        self.report = Report()
        self.frame_count = 0
        self._open: dict[Writer, _Text] = {}
        self._dumps: list[tuple[int, Dump]] = []
        self._logged: dict[object, Dump] = {}
        self._exception_count = 0
        self.line_number = 0

    def feed(self, line: Line) -> None:
        self.line_number += 1
        if (text := self._open.get(line.writer)) is None:
            if len(self._open) >= _MAX_OPEN_WRITERS:
                self._open.pop(next(iter(self._open))).close()
            text = self._open[line.writer] = _Text(self, line.writer)
        text.feed(line.text)

    def keep(self, dump: Dump, line_number: int) -> None:
        stacks = tuple((each.is_main, *each.frames) for each in dump.threads())
        if dump.kind != "dump":
            key = (dump.kind, dump.subject, dump.processes[0].pid, stacks)
            if first := self._logged.get(key):
                first.durations_ms += dump.durations_ms
            self._exception_count += dump.kind == "exception" and not first
            if first or (dump.kind == "exception" and self._exception_count > _MAX_EXCEPTIONS):
                self.frame_count -= sum(len(each) - 1 for each in stacks)
                return
            self._logged[key] = dump
        self._dumps.append((line_number, dump))

    def finish(self) -> Report:
        for text in self._open.values():
            text.close()
        self.report.dumps = [dump for _, dump in sorted(self._dumps, key=lambda each: each[0])]
        return self.report


@dataclass
class _Gap:
    """What stood between the last frame and now."""

    parts_stacks: bool = False
    line_count: int = 0
    last_line: str = ""


class _Text:
    """The lines of one writer."""

    def __init__(self, reader: _Reader, writer: Writer) -> None:
        self._reader, self._writer = reader, writer
        self._dump: Dump | None = None
        self._began_at = 0
        self._thread: Thread | None = None
        self._art_tids: set[int] = set()
        self._has_main = False
        self._outer_frames: list[Frame] = []  # of the exception that the open stack caused
        self._leak: LeakLines | None = None
        self._gap = _Gap()
        self._after_first_native = False

    def feed(self, text: str) -> None:
        if self._leak and self._leak.takes(text):
            return
        self._end_leak()
        in_stack = bool(self._thread) and not self._gap.last_line
        if contention := headers.read_contention(text):
            self._begin(contention)
            self.close()
        elif frame := frames.read_frame(text, in_stack=in_stack):
            # For some years, Play Console numbered every native frame 0.
            is_first = bool(_FIRST_NATIVE.search(text))
            self._add_frame(frame, is_first=is_first and not self._after_first_native)
            self._after_first_native = is_first
        elif self._thread and text[0] in "-|" and headers.add_detail(self._thread, text):
            pass
        elif thread := headers.read_header(text):
            self._add_header(thread)
        elif self._thread and self._continues(self._thread, text):
            pass
        elif starts_leak(text):
            self._leak = LeakLines()
            self._leak.takes(text)
        elif not self._begins_something(text):
            facts.note_fact(self._reader.report, text, self._gap.last_line)
            self._pass_over(text)

    def close(self) -> None:
        self._end_leak()
        dump, self._dump, self._thread = self._dump, None, None
        self._art_tids, self._has_main, self._outer_frames = set(), False, []
        if dump and dump.threads():
            self._reader.keep(dump, self._began_at)

    def _end_leak(self) -> None:
        if self._leak:
            leak, self._leak = self._leak.leak(), None
            if leak:
                self._reader.report.leaks.append(leak)
                self._reader.frame_count += len(leak.path)

    def _begin(self, dump: Dump) -> Dump:
        self.close()
        writer = self._writer
        self._dump, self._began_at, self._gap = dump, self._reader.line_number, _Gap()
        dump.is_logged = writer.tag is not None
        if dump.kind != "dump":
            dump.processes[0].pid = writer.pid
        elif dump.subject:  # The app logged its own freeze.
            dump.processes[0].name = self._reader.report.names_by_pid.get(writer.pid or 0)
        if writer.pid and writer.package:
            self._reader.report.names_by_pid[writer.pid] = writer.package
        if dump.kind == "contention":
            dump.threads()[0].is_main = self._is_written_by_main()
            # Since Android 9, ART's tag is the end of the process's name.
            if writer.pid and re.search(r"\.|system_server", writer.tag or ""):
                self._reader.report.names_by_pid.setdefault(writer.pid, writer.tag or "")
        return dump

    def _is_written_by_main(self) -> bool | None:
        return self._writer.pid == self._writer.tid if self._writer.tid else None

    def _of_threads(self) -> Dump:
        """The open dump, or a new one if that is a single logged stack."""
        return self._dump if self._dump and self._dump.kind == "dump" else self._begin(Dump())

    def _begins_something(self, text: str) -> bool:
        dump = self._dump
        if text.startswith("------ VM TRACES"):
            self._begin(Dump(is_about_first="LAST ANR" in text, is_bare=False))
        elif text.startswith("Subject: "):
            if not (dump and dump.kind == "dump" and not dump.threads()):
                dump = self._begin(Dump(is_bare=False))
            dump.subject = text.removeprefix("Subject: ")
        elif found := _PROCESS.match(text):
            self._begin_process(Process(int(found[1]), time=found[2]))
        elif found := re.match(r"Cmd ?line: (\S+)", text):
            process = self._of_threads().processes[-1]
            process.name = process.name or (found[1] if found[1][0] not in "[<" else None)
        elif found := re.match(r"DALVIK THREADS \((\d{1,9})\)", text):
            self._of_threads().processes[-1].announced_threads = int(found[1])
        elif dump and (found := _FREE_MEMORY.match(text)):
            dump.processes[-1].free_bytes = int(found[1]) << 10 * "BKMG".index(found[2])
        elif re.match(r"pid: \d+, tid: \d+.*>>> ", text):
            self._begin(Dump("exception", "A native crash", is_bare=False, durations_ms=[0]))
        elif dump and dump.kind != "dump" and (headers.is_cause(text) or "via Binder call" in text):
            # The innermost cause is the one that tells.
            if threads := dump.processes[-1].threads:
                self._outer_frames = threads.pop().frames
                self._reader.frame_count -= len(self._outer_frames)
            self._thread = None
            cause = headers.read_occasion(text)
            if cause and dump.kind == "exception":
                dump.kind, dump.subject = cause.kind, cause.subject
        elif dump and headers.is_cause(text) and not dump.is_bare:
            self._thread = None
        elif occasion := headers.read_occasion(text):
            # A line may announce what the next one names again.
            if not (dump and dump.kind == occasion.kind == "violation" and not dump.threads()):
                self._begin(occasion)
        else:
            return False
        return True

    def _begin_process(self, process: Process) -> None:
        dump = self._of_threads()
        dump.is_bare, self._thread, self._art_tids, self._has_main = False, None, set(), False
        if dump.processes[-1].pid or dump.processes[-1].threads:
            dump.processes.append(process)
        else:
            dump.processes[-1] = process

    def _add_header(self, thread: Thread) -> None:
        dump, last = self._dump, self._thread
        is_like_art = thread.art_tid or thread.system_tid or thread.state
        if dump and dump.kind == "exception" and not is_like_art:
            dump.processes[-1].threads.append(thread)  # one of the threads of a crash report
            self._thread, self._gap = thread, _Gap()
            return
        dump = self._of_threads()
        threads = dump.processes[-1].threads
        if last and threads and not last.frames and last.name == thread.name:
            threads.pop()  # The consoles print a title above the real header.
        elif thread.name == "main" and len(threads) == 1 and dump.subject and not threads[0].name:
            # An ANR's exception has the main thread's stack, which the list of threads has again.
            self._art_tids, self._has_main = set(), False
            if threads[0].is_main is not False:
                threads.pop()
        elif thread.art_tid in self._art_tids or (thread.name == "main" and self._has_main):
            dump = self._begin(Dump())  # Several reports were pasted into one file.
        dump.is_bare = False
        self._art_tids |= {thread.art_tid} if thread.art_tid else set()
        self._has_main |= thread.name == "main"
        self._thread, self._gap = thread, _Gap()
        dump.processes[-1].threads.append(thread)

    def _add_frame(self, frame: Frame, *, is_first: bool) -> None:
        thread = self._thread
        if not thread or (thread.frames and self._has_ended(thread, frame, is_first=is_first)):
            thread = self._begin_stack()
        thread.frames.append(frame)
        self._reader.frame_count += 1
        self._gap = _Gap()
        if ends.is_main_root(frame):
            if self._has_main and not (thread.name or thread.is_main):
                self._move_to_new_dump(thread)
            thread.is_main = self._has_main = True
        elif ends.is_worker_root(frame) and not thread.is_main:
            thread.is_main = False

    def _has_ended(self, thread: Thread, following: Frame, *, is_first: bool) -> bool:
        if is_first or self._gap.parts_stacks or self._title().state:
            return True
        return ends.is_another_stack(
            thread.frames[-1],
            following,
            has_header=bool(thread.state or thread.art_tid),
            line_between=self._gap.last_line,
        )

    def _title(self, *, may_be_name: bool = False) -> Thread:
        return headers.read_title(self._gap.last_line, may_be_name=may_be_name)

    def _begin_stack(self) -> Thread:
        """For frames that no header announced."""
        dump = self._dump
        is_first = not (dump and dump.processes[-1].threads)
        thread = self._title(may_be_name=not dump or dump.is_bare or not is_first)
        if thread.state:
            self._add_header(thread)
            return thread
        if dump is None or (dump.kind != "dump" and not is_first and not thread.name):
            dump = self._begin(Dump())
        if dump.kind != "dump" and is_first:
            thread.is_main = self._is_written_by_main()
        self._has_main |= thread.name == "main"
        dump.processes[-1].threads.append(thread)
        self._thread = thread
        return thread

    def _move_to_new_dump(self, thread: Thread) -> None:
        """A second stack of the main thread is of another moment."""
        if self._dump and self._dump.kind == "dump":
            self._dump.processes[-1].threads.pop()
            self._begin(Dump()).processes[0].threads.append(thread)
            self._thread = thread

    def _continues(self, thread: Thread, text: str) -> bool:
        if thread.frames and (whole := frames.with_brackets(thread.frames[-1], text)):
            thread.frames[-1] = whole
        elif found := re.match(r"(?:\.\.\.|…) ?(\d{1,4}) (?:more|common frames)", text):
            shared = self._outer_frames[-int(found[1]) :]
            thread.frames += shared
            self._reader.frame_count += len(shared)
            thread.is_main = any(map(ends.is_main_root, shared)) or thread.is_main
        else:
            return headers.add_detail(thread, text)
        return True

    def _pass_over(self, text: str) -> None:
        if frames.looks_like_frame(text) or "Long monitor contention" in text:
            report = self._reader.report
            report.unread_count += 1
            report.first_unread = report.first_unread or text
        elif text.startswith("----- end "):
            self._thread = None
        else:
            gap = self._gap
            gap.line_count += 1
            # A header may stand outside the block that has its frames.
            gap.last_line = gap.last_line if text == lines.FENCE else text
            gap.parts_stacks |= gap.line_count > _MAX_LINES_IN_A_GAP or bool(_PARTING.search(text))
