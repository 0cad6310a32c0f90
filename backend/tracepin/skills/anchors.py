"""Reads anchors from the trace, with our own queries."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from tracepin.domain.anchor import (
    Activity,
    Anchor,
    BinderCall,
    BlockedCall,
    Child,
    Frame,
    LockWait,
    Waker,
)
from tracepin.domain.errors import BadInput, NotFound
from tracepin.domain.evidence import Evidence
from tracepin.skills.recording import Record, Recording
from tracepin.skills.stacks import read_dumped, read_stacks, weights_in

# monitor contention with owner T (tid) at METHOD(File:1) waiters=0 blocking from METHOD(File:2)
_CONTENTION = re.compile(
    r"monitor contention with owner (?P<thread>.*?) \(\d+\)(?: at (?P<owner>.*?))?"
    r"(?: waiters=\d+)?(?: blocking from (?P<blocked>.*))?$"
)
_METHOD = re.compile(r"(?P<function>.*\))\((?P<file>[^():]*):(?P<line>-?\d+)\)$")
_AIDL = re.compile(r"AIDL::\w+::(.*?)(?:::(?:\w*[cC]lient|\w*[sS]erver))?$")


@dataclass
class Reading:
    anchor: Anchor
    # The rows that it was read from, beyond the row that named it.
    evidence: list[Evidence] = field(default_factory=list)
    # The section on another thread for which it waited.
    awaited: Anchor | None = None

    def turn_to(self, activity: Activity | None) -> None:
        """Makes the anchor about one thing that its thread did, even if not what it mostly did."""
        rows: list[Record] = self.evidence[0].records() if self.evidence else []
        for row in rows:
            if row.get("part") == "activity" and row["name"] == activity:
                _set_activity(self.anchor, row)


def read_row(recording: Recording, evidence: Evidence, index: int) -> Reading:
    """The anchor that a skill's row forms."""
    skill = recording.catalog.get(evidence.skill) if evidence.skill else None
    table = skill.table(evidence.table) if skill else None
    if not table or not table.anchor:
        raise BadInput(f"The rows of {evidence.id} form no anchor. Name a slice instead.")
    if not 0 <= index < len(evidence.rows):
        raise NotFound(f"{evidence.id} has {len(evidence.rows)} rows, counted from 0.")
    row: Record = evidence.records()[index]
    columns = table.anchor.model_dump(exclude={"type", "unit"}, exclude_none=True)
    cells = {role: row[column] for role, column in columns.items() if row[column] is not None}

    if "main_section" in cells:
        cells = _main_section(recording, cells["main_section"])
    is_interval = table.anchor.type in ("slices", "interval") and "utid" in cells
    # A fact is about a section in those rows that name one.
    if is_interval or cells.keys() & {"group", "slice_id"}:
        roles = ("group", "on_main", "felt_only", "slice_id")
        wanted = ("utid", "ts", "dur") if is_interval else roles
        reading = read_as(recording, {role: cells.get(role) for role in wanted})
        if is_interval and "name" in cells:
            reading.anchor.name = reading.anchor.label = cells["name"]
        return reading

    anchor = _blank(recording, type=table.anchor.type, name=str(cells.get("name", "")))
    anchor.label, anchor.count = anchor.name, cells.get("count", 1)
    anchor.ts, anchor.dur = int(cells.get("ts", 0)), int(cells.get("dur", 0))
    anchor.is_async, anchor.is_app_label = anchor.type == "slices", bool(cells.get("is_app_label"))
    anchor.held_by = cells.get("held_by", "").splitlines()
    if table.claim and table.columns[table.claim.cost][0] == "bytes":
        anchor.size_bytes = row[table.claim.cost]
    elif table.claim:
        anchor.total_ms = row[table.claim.cost] or 0
    if "utid" in cells:
        threads = "SELECT name, tid, is_main FROM app_threads WHERE utid = $utid"
        for name, tid, is_main in recording.rows(threads, {"utid": cells["utid"]}).rows:
            anchor.thread, anchor.tid, anchor.on_main_thread = (
                str(name),
                int(tid or 0),
                bool(is_main),
            )
    if "dumped" in cells:
        anchor, last_holder = read_dumped(recording, anchor, cells["dumped"])
        return Reading(anchor, awaited=last_holder)
    anchor.stacks = [
        *read_stacks(recording, weights_in(cells.get("stacks", ""))),
        *read_stacks(recording, weights_in(cells.get("calls", "")), "calls"),
    ]
    anchor.stack_unit = table.anchor.unit
    return Reading(anchor)


def _main_section(recording: Recording, name: str) -> Record:
    found = recording.rows(
        """SELECT section AS "group", section AS name, felt_only, utid, ts, dur
           FROM app_main_totals WHERE section = $name""",
        {"name": name},
    )
    if not found.rows:
        raise NotFound(f"The main thread of {recording.focus.process} has no section `{name}`.")
    cells = zip(found.columns, found.rows[0], strict=True)
    return {role: cell for role, cell in cells if cell is not None}


def read_slices(recording: Recording, name: str, ts: int | None = None) -> Reading:
    """The app's section of this name or label: the instance that starts at `ts`, or all of them.

    For a platform slice that owns no time, it is the section around it.
    """
    found = recording.rows(
        """SELECT t.id, t.id = t.owner_id, t.section, r.is_main
           FROM app_tree t CROSS JOIN app_threads r USING (utid)
           WHERE $name IN (t.name, t.section) AND ($ts IS NULL OR t.ts = $ts)
           ORDER BY r.is_main DESC, t.dur DESC LIMIT 1""",
        {"name": name, "ts": ts},
    )
    if not found.rows:
        when = "" if ts is None else f" that starts at {ts}"
        raise NotFound(f"{recording.focus.process} has no slice `{name}`{when} on its own threads.")
    slice_id, is_owner, group, is_main = found.rows[0]
    if ts is None and is_owner:
        return read_as(recording, {"group": group, "on_main": is_main})
    return read_as(recording, {"slice_id": slice_id})


def read_interval(recording: Recording, utid: int, ts: int, dur: int) -> Reading:
    return read_as(recording, {"utid": utid, "ts": ts, "dur": dur})


def _blank(recording: Recording, **fields: Any) -> Anchor:
    trace = recording.engine.trace
    return Anchor(trace_sha256=trace.sha256, process=recording.focus.process, **fields)


def read_as(recording: Recording, which: Record, *, follow: bool = True) -> Reading:
    """`which` holds the parameters of the skill `anchor_reading`."""
    [evidence] = recording.run("anchor_reading", which)
    parts: dict[Any, list[Record]] = defaultdict(list)
    for row in evidence.records():
        parts[row["part"]].append(row)
    if not parts["anchor"] or not parts["thread"]:
        raise NotFound(f"The anchor is not on a thread of {recording.focus.process} in this trace.")
    whole, thread = parts["anchor"][0], parts["thread"][0]
    doing = parts["activity"][0] if parts["activity"] else None
    name = whole["name"] or f"{thread['name'] if thread['detail'] is None else 'main'} thread"
    anchor = _blank(
        recording,
        type="slices" if whole["name"] else "interval",
        name=name,
        ts=whole["ts"],
        dur=whole["dur"],
        label=whole["detail"] or name,
        other_names=[row["name"] for row in parts["other name"]],
        is_app_label=parts["role"][0]["name"] == "app",
        is_open=whole["ref"],
        thread=thread["name"],
        tid=thread["ref"],
        on_main_thread=thread["detail"] == "main",
        thread_count=thread["count"],
        **{key: whole[key] for key in ("count", "total_ms", "median_ms", "worst_ms")},
        states={row["name"]: row["total_ms"] for row in parts["activity"]},
        parents=[row["name"] or "" for row in parts["parent"]],
        children=[_child(row) for row in parts["child"]],
        wakers=[_waker(row) for row in parts["waker"]],
        blocked_calls=[
            BlockedCall(function=r["name"], wait_ms=r["total_ms"]) for r in parts["blocked"]
        ],
        binder_calls=[_binder_call(row) for row in parts["binder"]],
        locks=[_lock_wait(row) for row in parts["lock"]],
        threads_created=sum(row["count"] for row in parts["threads created"]),
        whole_ms=parts["whole"][0]["total_ms"],
        during={row["name"]: row["total_ms"] for row in parts["during"]},
    )
    if (parts["whole"][0]["count"] or 0) > anchor.count:
        anchor.all_count = parts["whole"][0]["count"]
    for stacks in parts["stacks"]:
        weight = "total_ms" if stacks["name"] == "ms" else "count"
        anchor.stacks = read_stacks(recording, {row["ref"]: row[weight] for row in parts["stack"]})
        anchor.stack_unit, anchor.stack_total = stacks["name"], stacks[weight]
    if doing:
        _set_activity(anchor, doing)
    reading = Reading(anchor, [evidence])
    for awaited in parts["awaited"]:
        if follow and anchor.on_main_thread and awaited["total_ms"] > anchor.total_ms / 3:
            other = read_as(recording, {"slice_id": awaited["ref"]}, follow=False)
            reading.awaited = other.anchor
            reading.evidence += other.evidence
    return reading


def _set_activity(anchor: Anchor, row: Record) -> None:
    anchor.activity = row["name"]
    waits = (row["count"], row["median_ms"], row["worst_ms"])
    anchor.wait_count, anchor.median_wait_ms, anchor.longest_wait_ms = (
        (0, 0.0, 0.0) if anchor.activity in ("cpu", "unknown") else waits
    )


def _child(row: Record) -> Child:
    return Child(
        name=row["name"] or "",
        count=row["count"],
        total_ms=row["total_ms"],
        is_app_label=row["detail"] == "app",
        is_apart=bool(row["ref"]),
    )


def _waker(row: Record) -> Waker:
    return Waker(
        thread=row["name"] or "unnamed",
        process=row["detail"],
        in_same_process=row["ref"],
        count=row["count"],
        wait_ms=row["total_ms"],
    )


def _binder_call(row: Record) -> BinderCall:
    found = _AIDL.match(row["name"] or "")
    method = found[1] if found else None
    return BinderCall(
        method=method, server=row["detail"], count=row["count"], wait_ms=row["total_ms"]
    )


def _lock_wait(row: Record) -> LockWait:
    found = _CONTENTION.match(row["name"])
    sides = found.groupdict() if found else {}
    return LockWait(
        blocked=_method_frame(sides.get("blocked")),
        owner=_method_frame(sides.get("owner")),
        owner_thread=sides.get("thread"),
        owner_activity=row["detail"],
        count=row["count"],
        wait_ms=row["total_ms"],
    )


def _method_frame(text: str | None) -> Frame | None:
    """None for a method that the kernel's limit on a name's length has cut off."""
    found = _METHOD.match(text or "")
    if not found:
        return None
    line = int(found["line"])
    return Frame(
        function=found["function"], file=found["file"] or None, line=line if line > 0 else None
    )
