"""Reads the call stacks of anchors: sampled, traced or dumped."""

from collections import defaultdict
from typing import Literal

from tracepin.domain.anchor import Anchor, Frame, LockWait, OtherThread, Stack
from tracepin.domain.errors import NotFound
from tracepin.skills.recording import Record, Recording

_MAX_OTHER_THREADS = 8
_THREADS = """
SELECT t.*, c.seen, d.worst_ms, d.app_version
FROM app_dumped_threads t JOIN app_dump d USING (dump) LEFT JOIN app_dumped_chains c USING (utid)
WHERE utid IN ($utids)"""
_AT_WORK = f"""
SELECT utid FROM app_dumped_workers WHERE dump = $dump AND origin >= 2 AND utid != $utid
ORDER BY place LIMIT {_MAX_OTHER_THREADS}"""


def read_stacks(
    recording: Recording, weights: dict[int, float], of: Literal["callsites", "calls"] = "callsites"
) -> list[Stack]:
    """Heaviest first."""
    if not weights:
        return []
    frames = defaultdict(list)
    for row in recording.look_up("stack_frames", {of: sorted(weights)})[0]:
        frames[row.pop("stack_id")].append(Frame(**row))
    stacks = [
        Stack(frames=frames[id], weight=weight) for id, weight in weights.items() if frames[id]
    ]
    return sorted(stacks, key=lambda stack: -stack.weight)


def weights_in(cell: str) -> dict[int, float]:
    """`id:weight` pairs, joined by commas."""
    pairs = (pair.partition(":") for pair in cell.split(",") if pair)
    return {int(id): float(weight or 1) for id, _, weight in pairs}


def read_dumped(recording: Recording, blank: Anchor, utid: int) -> tuple[Anchor, Anchor | None]:
    """A dumped thread, and the thread at the end of its chain of lock holders."""
    [(thread, anchor)] = _threads(recording, blank, [utid])
    chain = [int(each) for each in (thread["seen"] or "").split(",") if each]
    holders = [holder for _, holder in _threads(recording, blank, chain[1:])]
    if thread["holder_basis"]:
        anchor.locks = [_lock_wait(thread, anchor, holders)]
    if anchor.activity == "wait" or thread["holder_basis"] == "unknown":
        rows = recording.rows(_AT_WORK, {"dump": thread["dump"], "utid": utid}).rows
        others = _threads(recording, blank, [int(row[0] or 0) for row in rows])
        anchor.other_threads = [_as_other(each) for _, each in others]
    if thread["worst_ms"]:
        # The log timed this very stack. An ANR's wait is the system's, not the stack's.
        anchor.stack_unit = "ms"
        anchor.stacks = anchor.stacks or holders[0].stacks if holders else anchor.stacks
        anchor.stacks = [
            each.model_copy(update={"weight": blank.total_ms}) for each in anchor.stacks
        ]
        return anchor, None
    return anchor, holders[-1] if holders and holders[-1].stacks else None


def _threads(recording: Recording, blank: Anchor, utids: list[int]) -> list[tuple[Record, Anchor]]:
    if not utids:
        return []
    found = recording.rows(_THREADS, {"utids": utids})
    records: list[Record] = [dict(zip(found.columns, row, strict=True)) for row in found.rows]
    by_utid = {each["utid"]: each for each in records}
    if missing := [utid for utid in utids if utid not in by_utid]:
        raise NotFound(f"The thread dump of {blank.process} has no thread {missing[0]}.")
    return [(by_utid[utid], _anchor(recording, blank, by_utid[utid])) for utid in utids]


def _anchor(recording: Recording, blank: Anchor, thread: Record) -> Anchor:
    callsite = thread["callsite_id"]
    activity = "wait" if thread["activity"] == "idle" else thread["activity"]
    return blank.model_copy(
        update={
            "name": thread["function"],
            "label": thread["function"],
            "thread": thread["thread"],
            "tid": thread["tid"],
            "on_main_thread": bool(thread["is_main"]),
            "activity": "unknown" if thread["kind"] == "exception" else activity,
            "stacks": read_stacks(recording, {} if callsite is None else {callsite: 1}),
            "stack_unit": "threads",
            "app_version": thread["app_version"],
        }
    )


def _lock_wait(thread: Record, waiter: Anchor, holders: list[Anchor]) -> LockWait:
    is_logged = thread["kind"] == "contention"  # with one frame a side
    owner_frame = 0 if is_logged else thread["owner_frame"]
    has_stack = bool(holders and holders[0].stacks)
    return LockWait(
        blocked=_frame_at(waiter, 0 if is_logged else thread["wait_frame"]),
        owner=_frame_at(holders[0], owner_frame) if holders else None,
        owner_thread=thread["holder"],
        owner_activity=holders[0].activity if has_stack and not is_logged else None,
        owner_basis="missing" if holders and not has_stack else thread["holder_basis"],
        owners=[_as_other(each) for each in holders if each.stacks and not is_logged],
        count=waiter.count,
        wait_ms=waiter.total_ms,
    )


def _as_other(anchor: Anchor) -> OtherThread:
    frames = anchor.stacks[0].frames if anchor.stacks else []
    return OtherThread(name=anchor.thread or "", activity=anchor.activity, frames=frames)


def _frame_at(anchor: Anchor, index: int | None) -> Frame | None:
    frames = anchor.stacks[0].frames if anchor.stacks else []
    return frames[index] if index is not None and index < len(frames) else None
