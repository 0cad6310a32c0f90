"""Gives each instant of a root to one branch of a tree, and follows each wait to its cause."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tracepin.analysis.breakdown.tracks import (
    Moment,
    Name,
    Reader,
    Slice,
    Span,
    Thread,
    Track,
)
from tracepin.domain.anchor import Activity

OUTSIDE = Name("unnamed", "Outside any section")
IDLE = Name("unnamed", "Idle")

# A chain is followed this far, and at each step only its longest waits are.
_MOST_HOPS = 4
_MOST_WAITS = 100
_SHORTEST_WAIT_NS = 500_000
_ON_A_CPU = ("cpu", "runnable")
# By whether it is the main thread. A binder thread with nothing to do waits for another process.
_BUSY = {True: (*_ON_A_CPU, "io", "binder"), False: (*_ON_A_CPU, "io")}


@dataclass(eq=False, slots=True)
class Branch:
    """All instances of one name under one parent."""

    name: Name
    thread: Thread | None
    parent: "Branch | None" = None
    is_owner: bool = False
    # Its time is that of its parent's wait.
    is_awaited: bool = False
    is_estimate: bool = False
    is_render_stage: bool = False
    is_blocked_stack: bool = False
    count: int = 0
    # The longest instance, as (dur, ts).
    longest: tuple[int, int] = (0, 0)
    # Nanoseconds in no child; and those of its waits, which awaited children account for.
    own: Counter[Activity] = field(default_factory=Counter)
    waited: Counter[Activity] = field(default_factory=Counter)
    # Of its own time, that in frames which another stage made late.
    excused: int = 0
    # When the rest of its own time and its waits were. An awaited thread has the waiter's.
    spans: list[Span] = field(default_factory=list)
    waits: list[Span] = field(default_factory=list)
    # Of a function's own time, how much each callsite or call has.
    stacks: Counter[int] = field(default_factory=Counter)
    children: dict[object, "Branch"] = field(default_factory=dict)
    # These two are known once the account is closed.
    total: int = 0
    states: Counter[Activity] = field(default_factory=Counter)
    last_id: int | None = None

    def child(self, name: Name, *, is_owner: bool = False) -> "Branch":
        key = (name, is_owner)
        if key not in self.children:
            self.children[key] = Branch(name, self.thread, self, is_owner)
        return self.children[key]

    def thread_child(self, thread: Thread, *, is_awaited: bool) -> "Branch":
        """The threads of a pool are one."""
        text = "Another process" if thread.is_merged else thread.name
        key = (thread.pool, thread.process)
        if key not in self.children:
            self.children[key] = Branch(Name("thread", text), thread, self, is_awaited=is_awaited)
        child = self.children[key]
        if child.name.text != text:
            child.name = Name("thread", key[0])
        return child

    def seen(self, ts: int, end: int) -> None:
        self.count += 1
        self.longest = max(self.longest, (end - ts, ts))

    def walk(self) -> Iterator["Branch"]:
        """Each before its children. Call stacks are too deep for recursion."""
        pending = [self]
        while pending:
            yield (branch := pending.pop())
            pending += branch.children.values()


class Job(NamedTuple):
    """An interval of one thread, which is to be accounted for under a branch."""

    branch: Branch
    span: Span
    # all: every instant counts. busy: not those in which the thread had nothing to do.
    # idle: those too, as `Idle`. awaiting: and they go on to what the next work came from.
    counts: str = "all"
    # The threads that wait for it.
    waiters: tuple[int, ...] = ()
    # It is part of a frame that another stage made late.
    is_excused: bool = False


class _Wait(NamedTuple):
    branch: Branch
    activity: Activity
    span: Span
    waker: int | None
    waiters: tuple[int, ...]


class Accountant:
    def __init__(self, reader: Reader, async_sections: Sequence[Slice]) -> None:
        self._reader = reader
        self._async_sections = async_sections
        self._samples: dict[Branch, list[tuple[int, int, int]]] = defaultdict(list)
        self._waits: list[_Wait] = []

    def account(self, jobs: Sequence[Job], hops: int = _MOST_HOPS) -> None:
        while jobs:
            tracks, is_estimate = self._reader.tracks(
                (job.span for job in jobs), is_whole=jobs[0].counts == "busy"
            )
            self._waits = []
            for job in jobs:
                self._enter(job, tracks[job.span.utid], is_estimate)
            jobs, hops = self._followed() if hops else [], hops - 1

    def close(self, roots: Sequence[Branch]) -> None:
        for branch, samples in self._samples.items():
            self._share_out(branch, samples)
        self._samples.clear()
        for root in roots:
            for branch in reversed(list(root.walk())):
                states = branch.states
                inside = (each.states for each in branch.children.values() if not each.is_awaited)
                for times in (branch.own, branch.waited, *inside):
                    for activity, ns in times.items():
                        states[activity] = states.get(activity, 0) + ns
                branch.total = states.total()

    def _enter(self, job: Job, track: Track, is_estimate: bool) -> None:
        utid, top = job.span.utid, job.branch
        top.is_estimate |= is_estimate
        is_main = bool(top.thread and top.thread.role == "main")
        placed: dict[Slice, tuple[Branch, Activity | None]] = {}
        idle: list[Moment] = []
        for moment in track.moments(job.span.ts, job.span.end):
            ts, end, inside, activity, waker = moment
            samples = track.samples_in(ts, end) if track.samples else []
            if inside:
                branch, waiting = placed.get(inside) or self._place(inside, job, placed)
                branch.is_estimate |= is_estimate
                if waiting and activity not in (("runnable",) if waiting == "gc" else _ON_A_CPU):
                    activity = waiting
                # A method trace shows a thread with nothing to do as a call that blocks.
                # One that outlasts the trace is a thread's own native loop, which may be idle.
                is_resting = inside.name.is_idle or (
                    not is_main and (waiting or end - ts > 0.9 * (job.span.end - job.span.ts))
                )
                if job.counts == "busy" and inside.name.kind == "function" and is_resting:
                    continue
            elif job.counts == "busy" and activity not in _BUSY[is_main]:
                for _, callsite, dur in samples:
                    self._sampled(top, callsite, dur, "cpu")
                continue
            elif job.counts in ("idle", "awaiting") and activity in ("sleep", "wait"):
                idle.append(moment)
                continue
            else:
                # Below a thread that has no sections, that name would say nothing.
                is_bare = top.name.kind == "thread" and not track.borders
                branch = top if is_bare else top.child(OUTSIDE)
                if not is_bare:
                    branch.seen(ts, end)
            if samples:
                self._samples[branch] += samples
            is_blocked = activity not in (*_ON_A_CPU, "unknown")
            if is_blocked and track.blocked and (stack := track.blocked_at(ts)) is not None:
                branch = self._sampled(branch, stack, end - ts, activity, is_estimate=False)
                branch.is_blocked_stack = True
            else:
                branch.own[activity] += end - ts
                if inside and inside.name.kind == "function":
                    branch.stacks[inside.call] += end - ts
            if job.is_excused:
                branch.excused += end - ts
                continue
            branch.spans.append(span := Span(utid, ts, end))
            if end - ts >= _SHORTEST_WAIT_NS and (waker is not None or activity == "runnable"):
                self._waits.append(_Wait(branch, activity, span, waker, (*job.waiters, utid)))
        if idle:
            self._idle(job, idle)

    def _place(
        self, inside: Slice, job: Job, placed: dict[Slice, tuple[Branch, Activity | None]]
    ) -> tuple[Branch, Activity | None]:
        """A slice's branch, and the wait that it or a slice around it marks."""
        unplaced = []
        around: Slice | None = inside
        while around and around not in placed:
            unplaced.append(around)
            around = around.parent
        branch, waiting = placed[around] if around else (job.branch, None)
        for each in reversed(unplaced):
            name = each.name
            if name.origin != "runtime" or not each.parent:
                branch = branch.child(name, is_owner=each.is_owner)
                # A frame's stages may cut one instance in two.
                branch.count += branch.last_id != each.id
                branch.last_id = each.id
                branch.longest = max(branch.longest, (each.end - each.ts, each.ts))
            waiting = None if name.origin == "app" else waiting or name.waiting
            placed[each] = (branch, waiting)
        return branch, waiting

    def _idle(self, job: Job, moments: list[Moment]) -> None:
        """Idle time before a full display goes to the async section that was open, and to the
        app's thread that next handed the main thread work."""
        utid = job.span.utid
        threads = self._reader.threads(each.waker for each in moments if each.waker is not None)
        handed = [each for each in moments if _is_apps_worker(threads.get(each.waker or -1))]
        # One that outlasts the display did not hold it up. The last to end did.
        opened = [each for each in self._async_sections if job.span.ts < each.end <= job.span.end]
        opened.sort(key=lambda each: (-each.end, -each.ts))
        if job.counts != "awaiting":
            handed, opened = [], []
        for ts, end, _, activity, _ in moments:
            branch = job.branch.child(IDLE)
            branch.seen(ts, end)
            for each in opened:
                if min(end, each.end) - max(ts, each.ts) > (end - ts) / 2:
                    branch = branch.child(each.name)
                    branch.count += branch.last_id != each.id
                    branch.last_id = each.id
                    branch.longest = max(branch.longest, (each.end - each.ts, each.ts))
                    break
            branch.own[activity] += end - ts
            branch.spans.append(span := Span(utid, ts, end))
            if (at := bisect_left(handed, end, key=lambda each: each.end)) < len(handed):
                self._waits.append(_Wait(branch, activity, span, handed[at].waker, (utid,)))

    def _followed(self) -> list[Job]:
        waits = sorted(self._waits, key=lambda wait: wait.span.ts - wait.span.end)
        woken = [w for w in waits if w.waker is not None and w.waker not in w.waiters][:_MOST_WAITS]
        queued = [wait for wait in waits if wait.activity == "runnable"][:_MOST_WAITS]
        rivals = self._reader.rivals([wait.span for wait in queued]) if queued else []
        utids = [*(wait.waker or 0 for wait in woken), *(utid for _, utid, _ in rivals)]
        threads = self._reader.threads(utids)
        for at, utid, dur in rivals:
            child = _handed_over(queued[at], threads[utid], dur)
            child.own["cpu"] += dur
        jobs = []
        for wait in woken:
            thread, (_, ts, end) = threads[wait.waker or 0], wait.span
            child = _handed_over(wait, thread, end - ts)
            if thread.is_merged:
                child.own["unknown"] += end - ts
            else:
                jobs.append(Job(child, Span(thread.utid, ts, end), "all", wait.waiters))
        return jobs

    def _share_out(self, branch: Branch, samples: list[tuple[int, int, int]]) -> None:
        """Samples divide the time that the branch ran, and never add to it."""
        activity: Activity = "cpu" if branch.own["cpu"] else "unknown"
        weights: Counter[int] = Counter()
        counts: Counter[int] = Counter()
        for _, callsite, dur in samples:
            weights[callsite] += dur
            counts[callsite] += 1
        scale = min(1, branch.own[activity] / max(1, weights.total()))
        excused_share = branch.excused / max(1, branch.own.total())
        for callsite, weight in weights.items():
            dur = int(weight * scale)
            leaf = self._sampled(branch, callsite, dur, activity, counts[callsite])
            branch.own[activity] -= dur
            branch.excused -= int(dur * excused_share)
            leaf.excused += int(dur * excused_share)

    def _sampled(
        self,
        branch: Branch,
        callsite: int,
        dur: int,
        activity: Activity,
        count: int = 1,
        *,
        is_estimate: bool = True,
    ) -> Branch:
        names = []
        at: int | None = callsite
        while at is not None:
            at, name = self._reader.calls[at]
            if name.origin != "runtime":
                names.append(name)
        for name in reversed(names):
            branch = branch.child(name)
            branch.count += count
            branch.is_estimate |= is_estimate
        branch.own[activity] += dur
        branch.stacks[callsite] += dur
        return branch


def _handed_over(wait: _Wait, thread: Thread, dur: int) -> Branch:
    wait.branch.own[wait.activity] -= dur
    wait.branch.waited[wait.activity] += dur
    child = wait.branch.thread_child(thread, is_awaited=True)
    child.seen(wait.span.ts, wait.span.ts + dur)
    if wait.activity != "runnable":
        child.waits.append(wait.span)
    return child


def _is_apps_worker(thread: Thread | None) -> bool:
    """A binder thread only passes on what the system sent."""
    return bool(thread and thread.role == "worker" and not thread.name.lower().startswith("binder"))
