"""Turns a thread dump into a small trace, all of it at one instant.

`process` has each dumped process; its name is NULL where the dump gives none. `thread` has each
thread, and the main thread's tid is the pid. Ids that the dump lacks are made up, from 5,000,000.

`perf_sample` has one row a thread, whose callsite is the stack (NULL where none was dumped). A
frame's `name` is its function. A Java frame is in the mapping `/java`, and has one row of
`stack_profile_symbol`, by `symbol_set_id`, with `source_file` and `line_number` as dumped. The
samples are not CPU time: their counter track is named `thread-dump`.

`slice` has instants of the category `thread_dump`. Read an arg as
`extract_arg(arg_set_id, 'debug.state')`; one that the dump lacks is NULL.

One named `dumped process`, on each process's main thread (or else its first):

    is_subject           1 for the process that hung; for none in a bugreport without an ANR
    subject              why the system declared an ANR, on that process only

One named `dumped thread`, on each thread:

    state                as in ART: Blocked, Waiting, TimedWaiting, Sleeping, Native, Runnable...
    kernel_state         R, S or D
    art_tid              the dump's own `tid=`
    frame_count          frame 0 is the innermost; frame i has callsite depth frame_count - 1 - i
    wait_kind            `lock` (to enter a monitor), `wait` (Object.wait) or `sleep`
    wait_address, wait_class, wait_frame    that object, and the frame that waits for it
    holder_tid           the `thread.tid` of the lock's holder, if it was dumped
    holder_art_tid       the holder as the dump names it
    locks[i].address, locks[i].class, locks[i].frame    the monitors that it holds, innermost first

A monitor that a thread has given up by waiting on it is not among its `locks`.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any

from tracepin.inputs.profile import Profile
from tracepin.inputs.stream import Chunks, Reading, text_lines
from tracepin.inputs.thread_dump_text import Dump, Lock, Process, Thread, parse

_TS = 1_000_000_000
_FIRST_MADE_UP_ID = 5_000_000  # above any real one: Linux stops at 2**22


def read(chunks: Chunks, reading: Reading) -> Chunks:
    dump = _choose(parse(text_lines(chunks, reading), reading), reading)
    processes = _dumped_once(dump, reading)
    subject = dump.processes[0] if dump.is_about_first else None
    profile = Profile("thread-dump", app=subject.name if subject else None)
    made_up = count(_FIRST_MADE_UP_ID)
    used: set[int] = set()
    for process in processes:
        pid, tids = _ids(process, used, made_up)
        if process.name:
            profile.name_process(_TS, pid, process.name)
        for thread, tid in zip(process.threads, tids, strict=True):
            profile.name_thread(_TS, pid, tid, thread.name)
            profile.packet(_TS, track_descriptor={"uuid": tid, "thread": {"pid": pid, "tid": tid}})
            profile.sample(_TS, pid, tid, thread.frames)
            holder = _holder(thread, process)
            holder_tid = None if holder is None else tids[holder]
            _instant(profile, tid, "dumped thread", _thread_args(thread, holder_tid))
        is_subject = subject is not None and process.pid == subject.pid
        args = {"is_subject": int(is_subject), "subject": dump.subject if is_subject else None}
        _instant(profile, pid if pid in tids else tids[0], "dumped process", args)
        yield profile.take()
    yield profile.finish(reading)


def _choose(dumps: list[Dump], reading: Reading) -> Dump:
    if not dumps:
        raise reading.empty("a report with no thread stacks")
    anrs = [dump for dump in dumps if dump.is_anr]
    if len(dumps) > 1:
        which = "the last ANR" if anrs else "the first"
        reading.lose(f"The file holds {len(dumps)} thread dumps; only {which} was read.")
    return anrs[-1] if anrs else dumps[0]


def _dumped_once(dump: Dump, reading: Reading) -> list[Process]:
    """A process whose Java dump fails is dumped again natively: the first with threads counts."""
    first = dump.processes[0]
    kept: dict[int | None, Process] = {}
    for process in dump.processes:
        if process.threads:
            kept.setdefault(process.pid, process)
    if first.pid not in kept and dump.is_about_first:
        reading.lose(f"The dump has no stacks for {first.name or first.pid}, its first process.")
    for process in kept.values():
        if len(process.threads) < process.announced_threads:
            reading.lose(
                f"The dump is cut short: it has {len(process.threads)} of the "
                f"{process.announced_threads} threads of {process.name or 'the process'}."
            )
    return list(kept.values())


def _ids(process: Process, used: set[int], made_up: Iterator[int]) -> tuple[int, list[int]]:
    def unique(wanted: int | None) -> int:
        while not wanted or wanted in used:
            wanted = next(made_up)
        used.add(wanted)
        return wanted

    def is_main(thread: Thread) -> bool:
        if process.pid and thread.system_tid:
            return thread.system_tid == process.pid
        return thread.art_tid == 1 or thread.name == "main"

    main = next(filter(is_main, process.threads), None)
    pid = unique(process.pid or (main.system_tid if main else None))
    return pid, [pid if each is main else unique(each.system_tid) for each in process.threads]


def _held(thread: Thread) -> list[Lock]:
    given_up = thread.waits_for.address if thread.waits_for else None
    return [lock for lock in thread.locked if lock.address is None or lock.address != given_up]


def _holder(waiter: Thread, process: Process) -> int | None:
    """The index of the thread that holds what `waiter` wants to lock."""
    if waiter.wait_kind != "lock" or not waiter.waits_for:
        return None
    address = waiter.waits_for.address
    for index, thread in enumerate(process.threads):
        if waiter.holder_art_tid:
            if thread.art_tid == waiter.holder_art_tid:
                return index
        elif address and any(lock.address == address for lock in _held(thread)):
            return index
    return None


def _thread_args(thread: Thread, holder_tid: int | None) -> dict[str, object]:
    def described(lock: Lock, prefix: str = "") -> dict[str, object]:
        parts = {"address": lock.address, "class": lock.class_name, "frame": lock.frame}
        return {prefix + key: value for key, value in parts.items()}

    return {
        "state": thread.state,
        "kernel_state": thread.kernel_state,
        "art_tid": thread.art_tid,
        "frame_count": len(thread.frames),
        "wait_kind": thread.wait_kind,
        **(described(thread.waits_for, "wait_") if thread.waits_for else {}),
        "holder_tid": holder_tid,
        "holder_art_tid": thread.holder_art_tid,
        "locks": [described(lock) for lock in _held(thread)] or None,
    }


def _instant(profile: Profile, tid: int, name: str, args: dict[str, Any]) -> None:
    event = {"type": "TYPE_INSTANT", "track_uuid": tid, "categories": ["thread_dump"], "name": name}
    profile.packet(_TS, track_event={**event, "debug_annotations": _annotations(args)})


def _annotations(args: dict[str, Any]) -> list[dict[str, Any]]:
    def typed(value: Any) -> dict[str, Any]:
        if isinstance(value, list):
            return {"array_values": [{"dict_entries": _annotations(each)} for each in value]}
        return {"int_value" if isinstance(value, int) else "string_value": value}

    return [{"name": name, **typed(value)} for name, value in args.items() if value is not None]
