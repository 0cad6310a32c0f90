"""Turns a pasted report into a small trace, all of it at one instant.

`process` has each app or dumped process once, however often it was dumped; its name is NULL where
the report gives none. `thread` has a row for each stack. Ids that the report lacks, or that it
uses twice, are made up, from 5,000,000.

`perf_sample` has one row a thread, whose callsite is the stack (NULL where none was dumped). A
frame's `name` is its function. A Java frame is in the mapping `/java`, and has one row of
`stack_profile_symbol`, by `symbol_set_id`, with `source_file` and `line_number` as dumped. The
samples are not CPU time: their counter track is named `thread-dump`.

`slice` has instants of the category `thread_dump`. Read an arg as
`extract_arg(arg_set_id, 'debug.state')`; one that the report lacks is NULL.

One named `dumped process` for each process of each dump, on its main thread (or else its first):

    dump                 counts the dumps of the report, from 1
    kind                 `dump`, `violation`, `contention` or `exception`; see report.py
    is_subject           1 for the process that hung; for none in a bugreport without an ANR
    subject              why the system declared an ANR, or the class that was thrown
    waited_ms            how long the system had waited, or the sum of the logged durations
    worst_ms, times      the longest logged duration, and how often the same was logged
    free_bytes           how much more the Java heap could take
    app_version

One named `dumped thread`, on each thread:

    dump
    is_main              NULL where the report does not tell
    state                as in ART: Blocked, Waiting, TimedWaiting, Sleeping, Native, Runnable...
    kernel_state         R, S or D
    art_tid              the dump's own `tid=`
    frame_count          frame 0 is the innermost; frame i has callsite depth frame_count - 1 - i
    wait_kind            `lock` (to enter a monitor), `wait` (Object.wait) or `sleep`
    wait_address, wait_class, wait_frame    that object, and the frame that waits for it
    holder_tid           the `thread.tid` of the lock's holder, if it was dumped
    holder_art_tid, holder_name             the holder as the dump names it
    locks[i].address, locks[i].class, locks[i].frame    the monitors that it holds, innermost first

A leak is an instant named `leak` on the track `leak traces`, with `class`, `retained_bytes`, and
`path` and `suspects`, which have a field on each line. Its path is also a sample's stack.
"""

import re
from itertools import count
from typing import Any

from tracepin.inputs.profile import Frame, Profile
from tracepin.inputs.reports.frames import JAVA_MODULE, without_doubles
from tracepin.inputs.reports.reader import read_report
from tracepin.inputs.reports.report import Dump, Leak, Lock, Process, Thread
from tracepin.inputs.reports.selection import select
from tracepin.inputs.stream import Chunks, Reading

_TS = 1_000_000_000
_FIRST_MADE_UP_ID = 5_000_000  # above any real one: Linux stops at 2**22
_WAITED = re.compile(r"(?:[Ww]aited|at least) (\d{1,9}) ?ms")


def read(chunks: Chunks, reading: Reading) -> Chunks:
    report = read_report(chunks, reading)
    dumps = select(report, reading)
    subjects = [
        each.processes[0].name for each in dumps if each.is_about_first and each.kind == "dump"
    ]
    app = subjects[0] if subjects else report.facts.get("app")
    trace = _Trace(Profile("thread-dump" if dumps else "leak-trace", app=app))
    for number, dump in enumerate(dumps, 1):
        for process in dump.processes:
            trace.add(process, dump, number, report.facts.get("version"))
            yield trace.profile.take()
    for leak in report.leaks:
        trace.add_leak(leak, app, report.facts.get("version"))
    yield trace.profile.finish(reading)


class _Trace:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._made_up = count(_FIRST_MADE_UP_ID)
        self._used: set[int] = set()
        self._pids: dict[str | int | None, int] = {}

    def add(self, process: Process, dump: Dump, number: int, version: str | None) -> None:
        is_subject = dump.is_about_first and process is dump.processes[0]
        # The other threads of a crash report had no part in it.
        threads = process.threads[:1] if dump.kind == "exception" else process.threads
        main = next((each for each in threads if each.is_main is not False), None)
        key = process.name or (None if is_subject else process.pid)
        is_new = key not in self._pids
        pid = self._pid(key, process.pid or (main.system_tid if main else None))
        tids = [pid if is_new and t is main else self._unique(t.system_tid) for t in threads]
        holders = _Holders(threads, tids)
        for thread, tid in zip(threads, tids, strict=True):
            frames = without_doubles(thread.frames)
            self._thread(pid, tid, thread.name or ("main" if thread is main else "unnamed"))
            self.profile.sample(_TS, pid, tid, frames)
            args = _thread_args(thread, len(thread.frames) - len(frames))
            more = {"dump": number, "frame_count": len(frames), "holder_tid": holders.of(thread)}
            self._instant(tid, "dumped thread", args | more)
        args = {"dump": number, "kind": dump.kind, "is_subject": int(is_subject)}
        if is_subject:
            args |= _subject_args(dump) | {"app_version": version, "free_bytes": process.free_bytes}
        self._instant(pid if pid in tids else tids[0], "dumped process", args)

    def add_leak(self, leak: Leak, app: str | None, version: str | None) -> None:
        pid, tid, track = self._pid(app, None), self._unique(None), self._unique(None)
        self._thread(pid, tid, "leak")
        self.profile.sample(_TS, pid, tid, [Frame(each, JAVA_MODULE) for each in leak.path[::-1]])
        self.profile.packet(_TS, track_descriptor={"uuid": track, "name": "leak traces"})
        args = {
            "class": leak.class_name or None,
            "retained_bytes": leak.retained_bytes,
            "path": "\n".join(leak.path),
            "suspects": "\n".join(leak.suspects),
            "app_version": version,
        }
        self._instant(track, "leak", args)

    def _pid(self, key: str | int | None, wanted: int | None) -> int:
        if key not in self._pids:
            self._pids[key] = self._unique(wanted)
            if isinstance(key, str):
                self.profile.name_process(_TS, self._pids[key], key)
        return self._pids[key]

    def _unique(self, wanted: int | None) -> int:
        while not wanted or wanted in self._used:
            wanted = next(self._made_up)
        self._used.add(wanted)
        return wanted

    def _thread(self, pid: int, tid: int, name: str) -> None:
        self.profile.name_thread(_TS, pid, tid, name)
        self.profile.packet(_TS, track_descriptor={"uuid": tid, "thread": {"pid": pid, "tid": tid}})

    def _instant(self, track: int, name: str, args: dict[str, Any]) -> None:
        event = {"type": "TYPE_INSTANT", "track_uuid": track, "categories": ["thread_dump"]}
        event |= {"name": name, "debug_annotations": _annotations(args)}
        self.profile.packet(_TS, track_event=event)


class _Holders:
    """The threads of one dumped process, by each way in which a waiter can name one."""

    def __init__(self, threads: list[Thread], tids: list[int]) -> None:
        pairs = list(zip(threads, tids, strict=True))
        self._by_number = {thread.art_tid: tid for thread, tid in pairs}
        self._by_name = {thread.name: tid for thread, tid in pairs}
        self._by_lock = {lock.address: tid for thread, tid in pairs for lock in thread.held()}

    def of(self, waiter: Thread) -> int | None:
        if waiter.wait_kind != "lock":
            return None
        address = waiter.waits_for.address if waiter.waits_for else None
        return (
            (waiter.holder_art_tid and self._by_number.get(waiter.holder_art_tid))
            or (address and self._by_lock.get(address))
            or (waiter.holder_name and self._by_name.get(waiter.holder_name))
            or None
        )


def _subject_args(dump: Dump) -> dict[str, Any]:
    waited = _WAITED.search(dump.subject or "")
    return {
        "subject": dump.subject,
        "waited_ms": float(waited[1]) if waited else sum(dump.durations_ms) or None,
        "worst_ms": max(dump.durations_ms, default=0) or None,
        "times": len(dump.durations_ms) or None,
    }


def _thread_args(thread: Thread, dropped_frames: int) -> dict[str, Any]:
    def described(lock: Lock, prefix: str = "") -> dict[str, object]:
        frame = max(0, lock.frame - dropped_frames)
        parts = {"address": lock.address, "class": lock.class_name, "frame": frame}
        return {prefix + key: value for key, value in parts.items()}

    return {
        "is_main": None if thread.is_main is None else int(thread.is_main),
        "state": thread.state,
        "kernel_state": thread.kernel_state,
        "art_tid": thread.art_tid,
        "wait_kind": thread.wait_kind,
        **(described(thread.waits_for, "wait_") if thread.waits_for else {}),
        "holder_art_tid": thread.holder_art_tid,
        "holder_name": thread.holder_name,
        "locks": [described(lock) for lock in thread.held()] or None,
    }


def _annotations(args: dict[str, Any]) -> list[dict[str, Any]]:
    def typed(value: Any) -> dict[str, Any]:
        if isinstance(value, list):
            return {"array_values": [{"dict_entries": _annotations(each)} for each in value]}
        return {{int: "int_value", float: "double_value", str: "string_value"}[type(value)]: value}

    return [{"name": name, **typed(value)} for name, value in args.items() if value is not None]
