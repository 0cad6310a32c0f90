"""Reads the call stacks of anchors: sampled, traced or dumped."""

from collections import defaultdict
from typing import Literal

from tracepin.domain.anchor import Anchor, Frame, LockWait, Stack
from tracepin.domain.errors import NotFound
from tracepin.skills.recording import Record, Recording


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
    thread, anchor = _dumped(recording, blank, utid)
    if thread["holder_utid"] is None:
        return anchor, None
    _, holder = _dumped(recording, blank, thread["holder_utid"])
    anchor.locks = [
        LockWait(
            blocked=_frame_at(anchor, thread["wait_frame"]),
            owner=_frame_at(holder, thread["owner_frame"]),
            owner_thread=holder.thread,
            owner_activity=holder.activity,
            count=1,
            wait_ms=anchor.total_ms,
        )
    ]
    return anchor, _dumped(recording, blank, thread["last_utid"])[1]


def _dumped(recording: Recording, blank: Anchor, utid: int) -> tuple[Record, Anchor]:
    found = recording.rows(
        "SELECT * FROM app_dumped_threads LEFT JOIN app_dumped_chains USING (utid) "
        "WHERE utid = $utid",
        {"utid": utid},
    )
    if not found.rows:
        raise NotFound(f"The thread dump of {blank.process} has no thread {utid}.")
    thread: Record = dict(zip(found.columns, found.rows[0], strict=True))
    callsite = thread["callsite_id"]
    return thread, blank.model_copy(
        update={
            "name": thread["function"],
            "label": thread["function"],
            "thread": thread["thread"],
            "tid": thread["tid"],
            "on_main_thread": bool(thread["is_main"]),
            "activity": "wait" if thread["activity"] == "idle" else thread["activity"],
            "stacks": read_stacks(recording, {} if callsite is None else {callsite: 1}),
            "stack_unit": "threads",
        }
    )


def _frame_at(anchor: Anchor, index: int | None) -> Frame | None:
    frames = anchor.stacks[0].frames if anchor.stacks else []
    return frames[index] if index is not None and index < len(frames) else None
