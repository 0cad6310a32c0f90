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
    without_numbers,
)
from tracepin.domain.anchor import Activity

OUTSIDE = Name("unnamed", "Outside any section")
IDLE = Name("unnamed", "Idle")

# A chain is followed this far, and at each step only its longest waits are.
_MOST_HOPS = 4
_MOST_WAITS = 300
_SHORTEST_WAIT_NS = 500_000
_ON_A_CPU = ("cpu", "runnable")


@dataclass(eq=False)
class Branch:
    """All instances of one name under one parent."""

    name: Name
    thread: Thread | None
    parent: "Branch | None" = None
    is_owner: bool = False
    # Its time is that of its parent's wait.
    is_awaited: bool = False
    is_estimate: bool = False
    count: int = 0
    # The longest instance, as (dur, ts).
    longest: tuple[int, int] = (0, 0)
    # Nanoseconds in no child; and those of its waits, which awaited children account for.
    own: Counter[Activity] = field(default_factory=Counter)
    waited: Counter[Activity] = field(default_factory=Counter)
    # When its own time and its waits were. For an awaited thread, `waits` are the waiter's.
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
        key = (without_numbers(text), thread.process)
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
            tracks, is_estimate = self._reader.tracks(job.span for job in jobs)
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
                branch.states = branch.own + branch.waited
                for child in branch.children.values():
                    if not child.is_awaited:
                        branch.states.update(child.states)
                branch.total = branch.states.total()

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
                is_resting = inside.name.is_idle or (waiting and not is_main)
                if job.counts == "busy" and inside.name.kind == "function" and is_resting:
                    continue
            elif job.counts == "busy" and activity in ("sleep", "wait", "unknown"):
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
            if is_blocked and track.blocked and (callsite := track.blocked_at(ts)) is not None:
                branch = self._sampled(branch, callsite, end - ts, activity, is_estimate=False)
            else:
                branch.own[activity] += end - ts
                if inside and inside.name.kind == "function":
                    branch.stacks[inside.id] += end - ts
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
        for callsite, weight in weights.items():
            branch.own[activity] -= int(weight * scale)
            self._sampled(branch, callsite, int(weight * scale), activity, counts[callsite])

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
