"""Reads a part again with our own queries, so that a claim's figures have evidence."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from tracepin.analysis.breakdown.parts import Division, Key, Part, path_below
from tracepin.analysis.breakdown.roots import Account
from tracepin.analysis.breakdown.tracks import Reader, Span, as_json
from tracepin.domain.anchor import Anchor, Child, Frame, Stack
from tracepin.domain.errors import NotFound
from tracepin.skills.anchors import Reading, read_as
from tracepin.skills.recording import Record, Recording
from tracepin.skills.stacks import read_stacks

# They are written into the evidence's SQL.
_MOST_SPANS = 400
_MOST_STACKS = 60
# As a build plugin labels methods.
_METHOD = re.compile(r"[a-z][\w.]*\.[A-Z][\w$]*#[\w$<>]+")


def read_part(
    recording: Recording,
    account: Account,
    division: Division,
    part: Part,
    apart: Sequence[Key],
    *,
    felt_only: bool,
) -> Reading:
    """`apart` are the parts of all findings."""
    kind, name, on_main = part.key
    if kind == "section":
        which: Record = {"group": name, "on_main": on_main}
        # A worker's instances cannot be told apart by who waited for them.
        if felt_only and (on_main or part.role == "ui"):
            which["within"] = as_json(_holding(account.felt, part))
        elif on_main:
            which["felt_only"] = not (part.is_label or recording.focus.is_narrowed)
        reading = read_as(recording, which)
        if not reading.anchor.stacks and (stacks := _labelled_calls(part, division)):
            reading.anchor.stacks, reading.anchor.stack_unit = stacks, "ms"
            reading.anchor.stack_total = reading.anchor.total_ms
    elif kind == "function" or (kind == "rest" and any(each.stacks for each in part.branches)):
        reading = _read_calls(recording, account, part, apart)
    elif kind == "rest":
        start, end = recording.focus.start_ts, recording.focus.end_ts
        whole = [Span(utid, start, end) for utid in account.pools[part.head]]
        reading = read_as(recording, {"spans": as_json(whole)})
        reading.turn_to("cpu")
    else:
        reading = _read_spans(recording, part)
    for step, ns, count in path_below(part, division):
        if 4 * ns < part.total:
            break
        is_ours = step.origin == "app"
        if step.kind != "unnamed":
            child = Child(name=step.text, count=count, total_ms=ns / 1e6, is_app_label=is_ours)
            reading.anchor.below.append(child)
    return reading


def _holding(waits: list[Span], part: Part) -> list[Span]:
    """Those that hold most of the part's time."""
    held: Counter[Span] = Counter()
    waits = sorted(waits)
    for utid, ts, end in (span for branch in part.branches for span in branch.spans):
        wait = waits[bisect_right(waits, (utid, ts, 2**63)) - 1]
        if wait.utid == utid and wait.ts <= ts < wait.end:
            held[wait] += end - ts
    return sorted(wait for wait, _ in held.most_common(_MOST_SPANS))


def _labelled_calls(part: Part, division: Division) -> list[Stack]:
    """Where every method has a label, the labels inside one are its calls."""
    calls: Counter[str] = Counter()
    for child in (child for head in part.heads for child in head.children.values()):
        if division.owners[child] is part and _METHOD.fullmatch(child.name.text):
            calls[child.name.text] += child.total
    calls.pop(part.key.name, None)
    if not _METHOD.fullmatch(part.key.name):
        return []
    caller = Frame(function=part.key.name.replace("#", "."))
    return [
        Stack(
            frames=[Frame(function=callee.replace("#", "."), origin="library"), caller],
            weight=ns / 1e6,
        )
        for callee, ns in calls.most_common(_MOST_STACKS)
        if 4 * calls.total() >= part.total
    ]


def _read_spans(recording: Recording, part: Part) -> Reading:
    longest = sorted(part.spans, key=lambda span: span.ts - span.end)[:_MOST_SPANS]
    reading = read_as(recording, {"spans": as_json(sorted(longest, key=lambda span: span.ts))})
    anchor, (kind, name, _) = reading.anchor, part.key
    if kind in ("stretch", "async"):
        anchor.name = anchor.label = name
    if kind == "async":
        anchor.type, anchor.is_async, anchor.is_app_label = "slices", True, True
    elif kind in ("idle", "system"):
        anchor.name = anchor.label = "the full display" if kind == "idle" else "the system"
        anchor.type = "fact"
    if kind in ("async", "idle"):
        anchor.activity = "unknown"  # an idle looper's sleep is written in no line of the app
    return reading


def _read_calls(
    recording: Recording, account: Account, part: Part, apart: Sequence[Key]
) -> Reading:
    kind, name, on_main = part.key
    others = {key.name for key in apart if key.kind == "function" and key.on_main == on_main}
    calls = account.reader.calls.values()
    resting = {each.text for _, each in calls if each.is_idle or (each.waiting and not on_main)}
    given = {
        "function": name if kind == "function" else None,
        "on_main": on_main,
        "utids": account.pools.get(part.head),
        "functions_apart": json.dumps(sorted((others | resting) - {name})),
        "sections_apart": json.dumps([key.name for key in apart if key.kind == "section"]),
    }
    [evidence] = recording.run("function_reading", given)
    if not evidence.rows:
        raise NotFound(f"{recording.focus.process} has no time in `{name}`.")
    row: Record = evidence.records()[0]
    is_sampled, weights = bool(row["all_samples"]), _heaviest_stacks(account.reader, part)
    unit = account.sample_ns if is_sampled else 1e6
    if kind == "rest":
        name = part.head.thread.pool if part.head.thread and row["threads"] > 1 else row["thread"]
    anchor = Anchor(
        type="stack",
        trace_sha256=recording.engine.trace.sha256,
        name=name,
        label=name,
        process=recording.focus.process,
        thread=name if kind == "rest" else row["thread"],
        tid=row["tid"],
        on_main_thread=on_main,
        thread_count=row["threads"],
        count=row["count"],
        total_ms=row["owned_ms"],
        whole_ms=row["whole_ms"],
        during={"startup": row["startup_ms"]} if row["startup_ms"] else {},
        is_estimate=is_sampled,
        stack_unit="samples" if is_sampled else "ms",
    )
    # Samples were scaled to the time that their thread ran.
    scale = row["owned_ms"] * 1e6 / max(1, sum(each.stacks.total() for each in part.branches))
    weighed = {id: round(ns * scale / max(1, unit), 3) for id, ns in weights.items()}
    anchor.stacks = read_stacks(recording, weighed, "callsites" if is_sampled else "calls")
    anchor.stack_total = row["count"] if is_sampled else row["owned_ms"]
    activity, ns = part.states.most_common(1)[0]
    anchor.activity = "cpu" if is_sampled else activity if 2 * ns > part.total else "unknown"
    if not is_sampled:
        anchor.dur, anchor.ts = max(head.longest for head in part.heads)
    return Reading(anchor, [evidence])


def _heaviest_stacks(reader: Reader, part: Part) -> dict[int, int]:
    """Of many stacks, the light ones are cut short where they are light together."""
    weights: Counter[int] = Counter()
    for branch in part.branches:
        weights.update(branch.stacks)
    if len(weights) <= _MOST_STACKS:
        return weights
    totals: Counter[int] = Counter()
    paths: dict[int, list[int]] = {}
    for call, ns in weights.items():
        at: int | None = call
        while at is not None:
            paths.setdefault(call, []).append(at)
            totals[at] += ns
            at = reader.calls[at][0]
    light = weights.total() / _MOST_STACKS * 2
    cut: Counter[int] = Counter()
    for call, ns in weights.items():
        # Not above the part itself.
        path = paths[call]
        top = next(
            (n for n, at in enumerate(path) if reader.calls[at][1].text == part.key.name), None
        )
        cut[next((at for at in path[top::-1] if totals[at] < light), call)] += ns
    return dict(cut.most_common(_MOST_STACKS))
