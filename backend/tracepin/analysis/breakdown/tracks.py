"""What threads did in given intervals: their slices, states and samples."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast, get_args

from tracepin.domain.anchor import Activity, Origin
from tracepin.domain.breakdown import NodeKind
from tracepin.skills.recording import Recording

# Past this many slices or states, one reading samples them on a grid instead.
_MOST = 40_000
# It does so from the start for a method trace or a platform thread with more slices than this.
_FEW_CALLS = 5_000
_GRID_POINTS = 2_000
# What the platform puts after a name: ids, sizes and times.
_IDS = re.compile(r"(?: +-?<n>(?:\.<n>)?)+$| type=<n>x.*| - resynced to .*| \(owner tid: <n>\)$")
_ORIGINS: Sequence[Origin] = get_args(Origin)[::-1]


class Span(NamedTuple):
    utid: int
    ts: int
    end: int


class Load(NamedTuple):
    """A thread over the whole trace, as `felt_waits` gives it."""

    calls: int = 0
    busy: int = 0


@dataclass(frozen=True)
class Thread:
    utid: int
    name: str
    tid: int | None = None
    # None for the app's own.
    process: str | None = None
    # As in `app_threads`; None in another process.
    role: str | None = None
    # A redacted trace's stand-in for all other processes.
    is_merged: bool = False

    @property
    def pool(self) -> str:
        """What it has in common with its like. Two threads with no name have nothing."""
        if self.is_merged:
            return "Another process"
        return self.name if self.name == f"thread {self.tid}" else without_numbers(self.name)


class Name(NamedTuple):
    """What a slice or a frame stands for."""

    kind: NodeKind
    text: str
    origin: Origin | None = None
    # Its group in `app_sections` or `app_stretches`.
    section: str | None = None
    # What its thread does whenever it is not running.
    waiting: Activity | None = None
    is_idle: bool = False


@dataclass(eq=False, slots=True)
class Slice:
    id: int
    ts: int
    end: int
    name: Name
    # Its time is not that of the section around it; see sections.sql.
    is_owner: bool = False
    parent: "Slice | None" = None
    # For a traced method: the first call with the same stack, which stands for all of them.
    call: int = -1


class Moment(NamedTuple):
    ts: int
    end: int
    inside: Slice | None
    activity: Activity
    waker: int | None


@dataclass
class Track:
    """One thread. Each list is by time."""

    # From each time on, the innermost slice.
    borders: list[tuple[int, Slice | None]] = field(default_factory=list)
    states: list[tuple[int, int, Activity, int | None]] = field(default_factory=list)
    # The time, the callsite, and how long it stands for.
    samples: list[tuple[int, int, int]] = field(default_factory=list)
    blocked: list[tuple[int, int]] = field(default_factory=list)

    def moments(self, ts: int, end: int) -> Iterator[Moment]:
        """They cover the interval exactly, each with one slice and one activity."""
        borders, states = self.borders, self.states
        border = bisect_right(borders, ts, key=_first)
        state = max(0, bisect_right(states, ts, key=_first) - 1)
        while ts < end:
            while border < len(borders) and borders[border][0] <= ts:
                border += 1
            while state < len(states) and states[state][1] <= ts:
                state += 1
            inside = borders[border - 1][1] if border else None
            until = min(end, borders[border][0]) if border < len(borders) else end
            begins, ends, activity, waker = states[state] if state < len(states) else _NEVER
            if begins > ts:
                ends, activity, waker = begins, "unknown", None
            until = min(until, ends)
            yield Moment(ts, until, inside, activity, waker)
            ts = until

    def samples_in(self, ts: int, end: int) -> list[tuple[int, int, int]]:
        first = bisect_left(self.samples, ts, key=_first)
        return self.samples[first : bisect_left(self.samples, end, first, key=_first)]

    def blocked_at(self, ts: int) -> int | None:
        """The callsite of the wait that covers this time."""
        state = bisect_right(self.states, ts, key=_first) - 1
        if state < 0:
            return None
        began = self.states[state][0]
        at = bisect_right(self.blocked, began, key=_first) - 1
        return self.blocked[at][1] if at >= 0 and began - self.blocked[at][0] <= 1e6 else None


_NEVER: tuple[int, int, Activity, None] = (2**63, 2**63, "unknown", None)


def _first(row: tuple[Any, ...]) -> int:
    return cast(int, row[0])


class Reader:
    def __init__(
        self, recording: Recording, stretches: dict[int, list[Slice]], loads: dict[int, Load]
    ) -> None:
        """Both are by thread."""
        self._loads = loads
        self._recording = recording
        self._stretches = stretches
        self._threads: dict[int, Thread] = {}
        # Each frame of a sampled stack or call of a method trace, by id: its caller's, and itself.
        self.calls: dict[int, tuple[int | None, Name]] = {}
        self._first_calls: dict[tuple[int | None, Name], int] = {}

    def threads(self, utids: Iterable[int]) -> dict[int, Thread]:
        if unknown := sorted(set(utids) - self._threads.keys()):
            found = self._recording.rows(
                """SELECT t.utid, coalesce(a.name, t.name, 'thread ' || t.tid), t.tid,
                     iif(a.role IS NULL, coalesce(p.name, 'an unknown process'), NULL),
                     a.role, t.is_merged
                   FROM named_threads t LEFT JOIN app_threads a USING (utid)
                   LEFT JOIN named_processes p ON p.upid = t.upid
                   WHERE t.utid IN ($utids)""",
                {"utids": unknown},
            )
            rows: list[Any] = found.rows
            self._threads |= {row[0]: Thread(*row) for row in rows}
        return self._threads

    def rivals(self, spans: Sequence[Span]) -> list[tuple[int, int, int]]:
        """Who ran while a thread could have: the span's place, their utid, and for how long."""
        [rows] = self._recording.look_up("cpu_rivals", {"spans": as_json(spans)})
        return [(row["span"], row["utid"], row["dur"]) for row in rows]

    def _contents(self, spans: list[Span], is_whole: bool) -> tuple[dict[str, Any], int]:
        """And the grid on which they were sampled."""
        length = sum(span.end - span.ts for span in spans)
        grid, most = 1, _MOST
        loads = [self._loads.get(utid, Load()) for utid in {span.utid for span in spans}]
        calls, busy = sum(each.calls for each in loads), sum(each.busy for each in loads)
        # Where the thread's time is known only from its calls, they are worth more.
        if calls > (_FEW_CALLS if busy else 3 * _FEW_CALLS) and is_whole:
            # Each point of the grid brings a whole stack, and a larger trace can afford more.
            most = min(_MOST, max(_FEW_CALLS, calls // 100))
            grid = max(1, (busy or length) // (most // 10))
        while True:
            given = {"spans": as_json(spans), "grid": grid, "most": most}
            tables = self._recording.look_up("thread_contents", given)
            cells = {key: cell for [row] in tables for key, cell in row.items()}
            count = cells.pop("count")
            found = {key: json.loads(cell) for key, cell in cells.items()}
            if max(count, len(found["states"])) < most:
                return found, grid
            coarser = 1.2 * count / most if count > most else 4
            grid = max(int(grid * coarser), length // _GRID_POINTS)

    def tracks(self, spans: Iterable[Span], *, is_whole: bool) -> tuple[dict[int, Track], bool]:
        """And whether there was so much in them that they had to be sampled. `is_whole` says
        that the spans are most of their threads' lives."""
        merged = joined(spans)
        found, grid = self._contents(merged, is_whole)

        def snapped(ts: int) -> int:
            return ts - ts % grid

        tracks: dict[int, Track] = defaultdict(Track)
        names = {row[0]: _name(*row[1:]) for row in found["names"]}
        slices = defaultdict(list)
        for id, utid, ts, dur, name, is_owner in found["slices"]:
            slices[utid].append(Slice(id, snapped(ts), snapped(ts + dur), names[name], is_owner))
        for utid in {span.utid for span in merged}:
            stretches = [
                Slice(each.id, snapped(each.ts), snapped(each.end), each.name)
                for each in self._stretches.get(utid, [])
            ]
            tracks[utid].borders = _nested([*stretches, *slices[utid]])
            for _, each in tracks[utid].borders:
                if each and each.call < 0 and each.name.kind == "function":
                    stack = (each.parent.call if each.parent else None, each.name)
                    each.call = self._first_calls.setdefault(stack, each.id)
                    self.calls[each.call] = stack
        for utid, ts, dur, activity, waker in sorted(found["states"], key=lambda row: row[1]):
            tracks[utid].states.append((snapped(ts), snapped(ts + dur), activity, waker))
        frames = {id: Name("function", text, _ORIGINS[of]) for id, text, of in found["frames"]}
        self.calls |= {id: (parent, frames[frame]) for id, parent, frame in found["callsites"]}
        for utid, ts, callsite, dur in found["samples"]:
            if dur is None:
                tracks[utid].blocked.append((ts, callsite))
            else:
                tracks[utid].samples.append((ts, callsite, dur))
        return tracks, grid > 1


def joined(spans: Iterable[Span]) -> list[Span]:
    """Those of one thread that touch become one. By time."""
    found: list[Span] = []
    for span in sorted(spans):
        if found and found[-1].utid == span.utid and span.ts <= found[-1].end:
            found[-1] = Span(span.utid, found[-1].ts, max(span.end, found[-1].end))
        else:
            found.append(span)
    return sorted(found, key=lambda span: span.ts)


def as_json(spans: Iterable[Span]) -> str:
    return json.dumps([(utid, ts, end - ts) for utid, ts, end in spans], separators=(",", ":"))


def without_numbers(name: str) -> str:
    return re.sub(r"\d+", "<n>", name)


def _name(
    text: str,
    section: str | None,
    role: str | None,
    origin: int | None,
    waiting: Activity | None,
    is_idle: bool | None,
) -> Name:
    if origin is not None:
        return Name("function", text, _ORIGINS[origin], None, waiting, bool(is_idle))
    if text == "binder transaction":
        waiting = "binder"
    shown = section or without_numbers(text)
    if role == "app":
        return Name("section", shown, "app", section, waiting)
    if waiting == "lock" and (blocked := text.partition(" blocking from ")[2]):
        return Name("section", f"monitor contention in {blocked}", "platform", section, waiting)
    return Name("section", _IDS.sub("", shown) or shown, "platform", section, waiting)


def _nested(slices: list[Slice]) -> list[tuple[int, Slice | None]]:
    """A slice that outlasts the one around it, as after a lost marker, is cut to that one."""
    borders: list[tuple[int, Slice | None]] = []
    inside: Slice | None = None
    for each in sorted(slices, key=lambda each: (each.ts, -each.end, each.id)):
        while inside and inside.end <= each.ts:
            borders.append((inside.end, inside.parent))
            inside = inside.parent
        each.parent, each.end = inside, min(each.end, inside.end) if inside else each.end
        borders.append((each.ts, each))
        inside = each
    while inside:
        borders.append((inside.end, inside.parent))
        inside = inside.parent
    return borders
