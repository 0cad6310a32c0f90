"""What is accounted for: each wait that was felt, and then the app's busiest threads."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tracepin.analysis.breakdown.account import Accountant, Branch, Job
from tracepin.analysis.breakdown.tracks import (
    Load,
    Name,
    Reader,
    Slice,
    Span,
    Thread,
    joined,
)
from tracepin.analysis.investigation import Investigation
from tracepin.analysis.wording import DOING, quoted
from tracepin.domain.breakdown import NodeKind
from tracepin.domain.units import counted
from tracepin.skills.recording import Record

# An instant in two kinds of wait goes to the first.
_FELT: list[NodeKind] = ["selection", "startup", "freeze", "frames", "input", "tasks"]
_NOUNS = {"freeze": "freeze", "frames": "janky frame", "input": "slow input", "tasks": "long task"}
SYSTEM = Name("unnamed", "Before the app's first step")
FULL_DISPLAY = Name("unnamed", "From first to full display")
GPU = Name("unnamed", "GPU")
COMPOSITOR = Name("unnamed", "SurfaceFlinger")
_STAGES = {"system": SYSTEM, "full display": FULL_DISPLAY, "gpu": GPU, "compositor": COMPOSITOR}
_COUNTS = {"system": "idle", "main": "idle", "full display": "awaiting"}
_AT_FAULT: dict[str, tuple[str | None, ...]] = {
    "app": ("delay", "ui"),
    "RenderThread": ("render",),
    "GPU": ("render", "gpu"),
    "SurfaceFlinger": ("compositor",),
}
_MOST_POOLS = 4
_MOST_THREADS = 32


@dataclass
class Account:
    # The felt ones first. A root of the kind `frame` repeats a part of the one of `frames`.
    roots: list[Branch]
    reader: Reader
    frame_count: int
    sample_ns: float
    is_emulator: bool
    # The median and the worst instance of each of the main thread's sections.
    repeats: dict[str, Record]
    # The waits that were felt, on the threads that were to blame for them.
    felt: list[Span] = field(default_factory=list)
    # The threads of each root that is a thread or a pool.
    pools: dict[Branch, list[int]] = field(default_factory=dict)


def account_for(investigation: Investigation) -> Account:
    recording = investigation.recording
    waits, late_frames, loads, [packed], opened, repeats, [setting] = recording.look_up(
        "felt_waits"
    )
    stretches = defaultdict(list)
    for at, (utid, ts, dur, section, activity) in enumerate(json.loads(packed["stretches"])):
        name = Name("unnamed", f"Outside any section, mostly {DOING[activity]}", None, section)
        stretches[utid].append(Slice(-1 - at, ts, ts + dur, name))
    sizes = {row["utid"]: Load(row["calls"], round(row["busy_ms"] * 1e6)) for row in loads}
    reader = Reader(recording, stretches, {} if recording.focus.is_narrowed else sizes)
    async_sections = [
        Slice(at, ts := int(row["ts"]), ts + int(row["dur"]), Name("async", row["name"], "app"))
        for at, row in enumerate(opened)
    ]
    accountant = Accountant(reader, async_sections)
    account = Account(
        roots=[],
        reader=reader,
        frame_count=setting["frames"],
        sample_ns=setting["sample_ms"] * 1e6,
        is_emulator=setting["is_emulator"],
        repeats={row["section"]: row for row in repeats},
    )

    taken: list[Span] = []
    jobs: list[Job] = []
    for row in sorted(waits, key=lambda row: _FELT.index(row["kind"])):
        found = list(_felt(account, row, taken, late_frames))
        spans = [job.span for job in found]
        if row["kind"] == "startup" and found:
            # While the first frame is drawn, the main thread only waits for it.
            spans += [Span(found[0].span.utid, ts, end) for _, ts, end in spans]
        taken = sorted(joined([*taken, *spans]))
        jobs += found
    with investigation.carrying_on("Accounting for the waits"):
        accountant.account(jobs)
    account.felt = joined(job.span for job in jobs if not job.is_excused)

    focus = recording.focus
    for threads in [] if "selection" in [row["kind"] for row in waits] else _pools(reader, loads):
        first = threads[0]
        root = Branch(Name("thread", _pool_name(threads, is_rest=bool(taken))), first)
        root.count, account.pools[root] = len(threads), [thread.utid for thread in threads]
        account.roots.append(root)
        whole = [Span(thread.utid, focus.start_ts, focus.end_ts + 1) for thread in threads]
        # What the main thread waited for there is in a felt root already; a worker's is not.
        free = [rest for span in whole for rest in _without(span, taken)]
        with investigation.carrying_on(f"Accounting for {quoted(first.name)}"):
            # Waits that nobody felt are followed only if there are no others.
            hops = int(first.role == "main" and not taken)
            accountant.account([Job(root, span, "busy") for span in free], hops)
    accountant.close(account.roots)
    account.roots = [root for root in account.roots if root.total]
    return account


def _felt(
    account: Account, row: Record, taken: list[Span], late_frames: list[Record]
) -> Iterator[Job]:
    kind, by_wait = row["kind"], defaultdict(list)
    at_fault: dict[int, str | None] = {}
    for wait, stage, utid, ts, dur, at_fault[wait] in json.loads(row["parts"]):
        by_wait[wait].append((stage, Span(-1 if utid is None else utid, ts, ts + dur)))
    parts = [part for each in by_wait.values() for part in each]
    threads = account.reader.threads(span.utid for _, span in parts)
    first = next((span for stage, span in parts if stage in (None, "main", "ui")), parts[0][1])
    root = Branch(Name(kind, ""), threads.get(first.utid))

    def enter(root: Branch, wait: int, parts: list[tuple[str | None, Span]]) -> Iterator[Job]:
        root.seen(min(span.ts for _, span in parts), max(span.end for _, span in parts))
        for stage, span in parts:
            branch, thread = root, threads.get(span.utid)
            if stage in _STAGES:
                branch = root.child(_STAGES[stage])
            elif thread and stage == "render":
                branch = root.thread_child(thread, is_awaited=False)
                branch.is_render_stage = True
            elif thread and root.thread and thread.name != root.thread.name:
                branch = root.thread_child(thread, is_awaited=False)
            if branch is not root:
                branch.seen(span.ts, span.end)
            is_excused = stage not in _AT_FAULT.get(at_fault[wait] or "", (stage,))
            if thread:
                yield Job(branch, span, _COUNTS.get(stage or "", "all"), (), is_excused)
            else:
                branch.own["unknown"] += span.end - span.ts
                branch.excused += (span.end - span.ts) * is_excused

    free = {
        wait: [(stage, rest) for stage, span in whole for rest in _without(span, taken)]
        for wait, whole in by_wait.items()
    }
    for wait, rest in free.items():
        # What a greater wait leaves of one is too little to have been felt by itself.
        if 2 * _length(rest) > _length(by_wait[wait]) or (rest and kind == "frames"):
            yield from enter(root, wait, rest)
    stages = {stage for stage, _ in parts}
    root.name = Name(kind, _root_name(row, root.count, is_to_full="full display" in stages))
    account.roots.append(root)
    for place, frame in enumerate(late_frames if kind == "frames" else []):
        text = ["The worst frame", "The second worst frame", "The third worst frame"][place]
        account.roots.append(alone := Branch(Name("frame", text), root.thread))
        yield from enter(alone, frame["id"], by_wait[frame["id"]])
        alone.longest = (sum(alone.longest) - int(frame["ts"]), int(frame["ts"]))


def _root_name(row: Record, count: int, *, is_to_full: bool) -> str:
    if row["kind"] == "selection":
        return "The selection"
    noun = _NOUNS.get(row["kind"]) or f"{row['type'] or 'app'} start"
    name = noun.capitalize() if count == 1 else counted(count, noun)
    return f"{name}, to full display" if is_to_full else name


def _pools(reader: Reader, loads: list[Record]) -> list[list[Thread]]:
    """The main thread, then the busiest others. Threads that differ only in a number are one."""
    threads = reader.threads(row["utid"] for row in loads)
    pools: dict[str, list[Thread]] = defaultdict(list)
    busy: dict[str, float] = defaultdict(float)
    for row in loads:
        thread = threads[row["utid"]]
        key = "" if thread.role == "main" else thread.pool
        pools[key].append(thread)
        busy[key] += row["busy_ms"] or row["calls"]
    least = sum(busy.values()) / 50
    others = sorted((key for key in pools if key and busy[key] >= least), key=lambda k: -busy[k])
    return [pools[key][:_MOST_THREADS] for key in ["", *others[:_MOST_POOLS]] if pools[key]]


def _pool_name(threads: list[Thread], *, is_rest: bool) -> str:
    first = threads[0]
    name = first.pool if threads[1:] else first.name
    name = "Main thread" if first.role == "main" else name
    return f"{name}, at other times" if is_rest and first.role in ("main", "render") else name


def _length(parts: list[tuple[str | None, Span]]) -> int:
    return sum(span.end - span.ts for _, span in parts)


def _without(span: Span, taken: list[Span]) -> Iterator[Span]:
    """`taken` is sorted, and holds no overlaps."""
    utid, ts, end = span
    for at in range(max(0, bisect_left(taken, span) - 1), len(taken)):
        other = taken[at]
        if (other.utid, other.ts) >= (utid, end):
            break
        if other.utid == utid and other.end > ts:
            if other.ts > ts:
                yield Span(utid, ts, other.ts)
            ts = other.end
    if ts < end:
        yield Span(utid, ts, end)
