"""Parses thread dumps: from ART, a bugreport, dropbox, Play Console or Crashlytics."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from tracepin.inputs.profile import Frame
from tracepin.inputs.stream import Reading

JAVA_MODULE = "/java"


@dataclass
class Lock:
    address: str | None
    class_name: str | None
    frame: int  # the index of the frame that takes it, innermost first


@dataclass
class Thread:
    name: str
    state: str | None
    art_tid: int | None  # ART's own numbering, which "held by thread 21" uses
    system_tid: int | None
    kernel_state: str | None = None
    frames: list[Frame] = field(default_factory=list)
    locked: list[Lock] = field(default_factory=list)
    wait_kind: str | None = None
    waits_for: Lock | None = None
    holder_art_tid: int | None = None


@dataclass
class Process:
    pid: int | None = None
    name: str | None = None
    announced_threads: int = 0
    threads: list[Thread] = field(default_factory=list)


@dataclass
class Dump:
    """The processes that were dumped together."""

    subject: str | None = None
    is_anr: bool = False
    # False for a bugreport's survey of the whole device, whose first process is a bystander.
    is_about_first: bool = True
    processes: list[Process] = field(default_factory=list)


_ID = r"\d{1,9}\b"
_THREAD_HEADERS = [
    # ART, debuggerd and Play Console: "main" prio=5 tid=1 Blocked
    re.compile(
        rf'"(?P<name>.*)"(?: daemon)?(?: prio=-?\d+)? (?:tid=(?P<art>{_ID}) *(?P<state>\w*)'
        rf"|sysTid=(?P<system>{_ID})|\(not attached\))"
    ),
    # Crashlytics: main (timed waiting):tid=1 systid=8413
    re.compile(
        rf"(?P<name>.*) \((?P<state>[a-z ]+)\): ?tid=(?P<art>{_ID})(?: systid=(?P<system>{_ID}))?"
    ),
]
_JAVA_FRAME = re.compile(r"at ([^\s(]+?)!? ?\((.*?)(?::(-?\d{1,9}))?\)$")
_NATIVE_FRAME = re.compile(r"(?:native: )?#\d+ +pc (?:0x)?([0-9a-f]{1,16}) +(\S+)(.*)")
_LOCK = re.compile(
    r"[-|] (?P<verb>locked|waiting to lock|waiting on|sleeping on) "
    r"(?:<(?:@addr=)?(?P<address>\w*)> \((?:an? )?(?P<class>[^)]*)\)|an unknown object)"
    rf"(?: held by (?:thread |tid=|threadid=)(?P<holder>{_ID}))?"
)
_WAIT_KINDS = {"waiting to lock": "lock", "waiting on": "wait", "sleeping on": "sleep"}
_PROCESS_NAME = re.compile(r"(?:Cmd line|# Application): (\S+)")
_MAX_LINES = 500_000  # since a dump is held in memory


def parse(lines: Iterable[str], reading: Reading) -> list[Dump]:
    parser = _Parser()
    wanted = _outside_other_sections(lines)
    for line in islice(wanted, _MAX_LINES):
        parser.feed(line.replace("\xa0", " ").strip())  # as copied from a browser
    if next(wanted, None) is not None:
        reading.lose(f"Only the first {_MAX_LINES:,} lines of thread dumps were read.")
    return [dump for dump in parser.dumps if any(each.threads for each in dump.processes)]


def _outside_other_sections(lines: Iterable[str]) -> Iterator[str]:
    """A bugreport's logs are full of Java frames that belong to no dump."""
    wanted = True
    for line in lines:
        if line.startswith(("------ ", "== dumpstate")):
            wanted = line.startswith("------ VM TRACES")
        if wanted:
            yield line


class _Parser:
    def __init__(self) -> None:
        self.dumps = [Dump()]
        self._thread: Thread | None = None
        self._art_tids: set[int] = set()

    def feed(self, line: str) -> None:
        if self._thread and _add_to_thread(self._thread, line):
            return
        if header := next(filter(None, (each.match(line) for each in _THREAD_HEADERS)), None):
            self._start_thread(header.groupdict())
            _add_lock(self._process().threads[-1], line[header.end() :].strip())
        elif line.startswith("------ VM TRACES"):
            dump = self._start_dump()
            dump.is_anr = dump.is_about_first = "LAST ANR" in line
        elif line.startswith("Subject: "):
            dump = self._start_dump()
            dump.subject, dump.is_anr = line.removeprefix("Subject: "), True
        elif found := re.match(rf"----- (?:Waiting Channels: )?pid ({_ID})", line):
            self._start_process(int(found[1]))
        elif line.startswith("----- "):
            self._thread = None
        elif found := _PROCESS_NAME.match(line):
            self._process().name = self._process().name or found[1]
        elif found := re.match(rf"DALVIK THREADS \(({_ID})\)", line):
            self._process().announced_threads = int(found[1])

    def _start_dump(self) -> Dump:
        self._thread, self._art_tids = None, set()
        if self.dumps[-1].processes:
            self.dumps.append(Dump())
        return self.dumps[-1]

    def _start_process(self, pid: int) -> None:
        self._thread, self._art_tids = None, set()
        last = self._process()
        if last.pid or last.threads:
            self.dumps[-1].processes.append(Process(pid))
        else:
            last.pid = pid

    def _process(self) -> Process:
        processes = self.dumps[-1].processes
        if not processes:
            processes.append(Process())
        return processes[-1]

    def _start_thread(self, header: dict[str, str | None]) -> None:
        name = header["name"] or ""
        art_tid, system_tid = _number(header["art"]), _number(header["system"])
        if self._thread and not self._thread.frames and self._thread.name == name:
            self._process().threads.pop()  # The consoles print a title above the real header.
        elif art_tid in self._art_tids:
            self._start_dump()  # Several reports were pasted into one file.
        if art_tid:
            self._art_tids.add(art_tid)
        # "timed waiting" and Dalvik's "RUNNABLE" are spelled as ART does: "TimedWaiting".
        state = header["state"]
        if state and (state.islower() or state.isupper()):
            state = state.title().replace(" ", "")
        self._thread = Thread(name, state or None, art_tid, system_tid)
        self._process().threads.append(self._thread)


def _add_to_thread(thread: Thread, line: str) -> bool:
    if found := _JAVA_FRAME.match(line):
        number = _number(found[3])
        thread.frames.append(
            Frame(
                found[1],
                JAVA_MODULE,
                file=found[2] or "Unknown Source",
                line=None if number is None or number < 0 else number,
            )
        )
    elif found := _NATIVE_FRAME.match(line):
        thread.frames.append(_native_frame(int(found[1], 16), found[2], found[3]))
    elif found := re.match(rf"\| sysTid=({_ID})", line):
        thread.system_tid = int(found[1])
    elif found := re.match(r"\| state=(\w)", line):
        thread.kernel_state = found[1]
    else:
        return _add_lock(thread, line)
    return True


def _native_frame(address: int, module: str, rest: str) -> Frame:
    """`rest` is like ` (offset 1000) (art::Thread::Run(int)+44) (BuildId: b229f9d1)`."""
    build_id = re.search(r" \(BuildId: ((?:[0-9a-f]{2})+)\)", rest)
    rest = re.sub(r" \((?:offset \w+|deleted|BuildId: \w*|\?\?\?)\)", "", rest).strip()
    function = re.fullmatch(r"\((.*?)(?: ?\+ ?\d+)?\)", rest)
    return Frame(
        function[1] if function else "",
        module,
        address,
        bytes.fromhex(build_id[1]) if build_id else b"",
    )


def _add_lock(thread: Thread, line: str) -> bool:
    if not (found := _LOCK.match(line)):
        return False
    lock = Lock(found["address"] or None, found["class"], max(0, len(thread.frames) - 1))
    if found["verb"] == "locked":
        thread.locked.append(lock)
    else:
        thread.wait_kind, thread.waits_for = _WAIT_KINDS[found["verb"]], lock
        thread.holder_art_tid = _number(found["holder"])
    return True


def _number(text: str | None) -> int | None:
    return int(text) if text else None
