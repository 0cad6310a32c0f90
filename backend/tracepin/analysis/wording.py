"""The built-in analyst's sentences, made only of trace values and our own words."""

import re

from tracepin.domain.anchor import Activity, Anchor
from tracepin.domain.evidence import Evidence
from tracepin.domain.units import amount, ms

DOING: dict[Activity, str] = {
    "cpu": "running",
    "runnable": "waiting for a CPU",
    "sleep": "asleep",
    "wait": "waiting for another thread",
    "lock": "waiting for a lock",
    "binder": "waiting for binder replies",
    "io": "waiting for I/O or the kernel",
    "gc": "held up by garbage collection",
    "unknown": "in an unrecorded state",
}

_ADVICE: dict[Activity, str] = {
    "cpu": "Do less here, cache the result, or move the work off the main thread.",
    "runnable": "Other threads took the CPUs. If they are the app's, run fewer or lower their "
    "priority; if not, record again on a quiet device.",
    "sleep": "Do not sleep or poll here. Move the wait to a worker, or use a callback.",
    "wait": "Do not block on the other thread. Start its work earlier, or take a callback.",
    "lock": "Hold the lock only while shared state changes, and do the slow work outside it.",
    "binder": "Cache the reply, or make the call on a worker.",
    "io": "Move the file or database access to a worker, or read it ahead of time.",
    "gc": "Allocate less here: reuse objects and buffers.",
    "unknown": "Record scheduling too (tracepin record --scene threads) to see what it did.",
}
_OPTIONAL = re.compile(r"\[([^]]*{[^]]*)]")
_PLURAL = re.compile(r"{(\w+)} (\w+)\(s\)")
_WORKER_ADVICE = "Do less here, or do it less often. It costs battery, and CPUs that others need."
_PLATFORM_CALLS_ADVICE = (
    "The platform makes calls of its own in this phase, and those cannot be avoided. "
    "If your code calls a system service here, put that call off or make it on a worker."
)
_PROFILE_ADVICE = "A CPU profile (tracepin record --scene cpu) shows which code runs."
_LABEL_ADVICE = "Wrap the suspects in Trace.beginSection(), so that the next trace names the code."


def kind_of(anchor: Anchor) -> str:
    return "slow_section" if anchor.activity == "unknown" else anchor.activity


def advice_for(anchor: Anchor, *, is_profiled: bool = False) -> str:
    """What to change, and then what to record if the trace cannot name the code."""
    activity, is_unnamed = anchor.activity, anchor.type == "interval"
    if activity == "cpu" and not anchor.on_main_thread:
        return _WORKER_ADVICE
    is_phase = not (is_unnamed or anchor.is_app_label or anchor.name == "binder transaction")
    if activity == "binder" and is_phase:
        return _PLATFORM_CALLS_ADVICE
    advice = [_ADVICE[activity]]
    if is_unnamed and activity != "runnable" and not anchor.stacks:
        advice.append(_LABEL_ADVICE)
    if activity == "cpu" and not (is_profiled or anchor.stacks):
        advice.append(_PROFILE_ADVICE)
    return " ".join(advice)


def quoted(name: str | None) -> str:
    return "`" + (name or "unnamed").replace("`", "'") + "`"


def fill(template: str, evidence: Evidence, index: int) -> str:
    """A skill's own sentence: each {column} becomes its cell, with its unit."""
    cells = {
        column.name: amount(cell, column.type)
        if isinstance(cell, int | float)
        else "unknown"
        if cell is None
        else cell.replace("`", "'")
        for column, cell in zip(evidence.columns, evidence.rows[index], strict=True)
    }
    for activity, doing in DOING.items():
        if cells.get("activity") == activity:
            cells["activity"] = doing
    row = evidence.records()[index]
    # As in "{runs} run(s)".
    template = _PLURAL.sub(lambda at: f"{{{at[1]}}} {at[2]}{'s' * (row[at[1]] != 1)}", template)

    def if_known(part: re.Match[str]) -> str:
        return "" if any(row[name] is None for name in re.findall(r"{(\w+)}", part[1])) else part[1]

    return _OPTIONAL.sub(if_known, template).format_map(cells)


def describe(anchor: Anchor, *, in_startup: bool, awaited: Anchor | None = None) -> str:
    sentences = [f"{_what(anchor, in_startup)}{_doing(anchor)}.", _detail(anchor, awaited)]
    if anchor.is_open:
        sentences.append("It had not ended when the recording stopped.")
    return " ".join(filter(None, sentences))


def _what(anchor: Anchor, in_startup: bool) -> str:
    thread = (
        "the main thread"
        if anchor.on_main_thread
        else f"{anchor.thread_count} background threads"
        if anchor.thread_count > 1
        else quoted(anchor.thread)
    )
    when = " during startup" if in_startup else ""
    name = anchor.label if anchor.other_names else anchor.name
    subject = quoted(name) if anchor.type == "slices" else "Work outside any section"
    if name.startswith("monitor contention"):
        subject = "A lock wait outside any section"
    if anchor.count > 1:
        return (
            f"{subject} ran {anchor.count:,} times on {thread}{when}, {ms(anchor.total_ms)} "
            f"in all (median {ms(anchor.median_ms)}, worst {ms(anchor.worst_ms)})"
        )
    took = ms(anchor.total_ms)
    # The rest is in the sections under it, or outside the range that was asked about.
    if anchor.dur / 1e6 > anchor.total_ms * 1.2:
        took += " of its own" if anchor.children else " of this range"
    return f"{subject} took {took} on {thread}{when}"


def _doing(anchor: Anchor) -> str:
    if anchor.activity == "unknown":
        return ""
    if anchor.states[anchor.activity] >= 0.97 * anchor.total_ms:
        return f", {DOING[anchor.activity]} throughout"
    large = [(doing, t) for doing, t in anchor.states.items() if t >= 0.1 * anchor.total_ms]
    return ": " + ", ".join(f"{ms(t)} {DOING[doing]}" for doing, t in large[:3])


def _detail(anchor: Anchor, awaited: Anchor | None) -> str | None:
    """The one thing more that says most."""
    meanwhile = (
        f"{quoted(awaited.thread)} was in {quoted(awaited.name)}, {DOING[awaited.activity]}"
        if awaited
        else None
    )
    if anchor.activity == "lock" and anchor.locks and anchor.locks[0].owner_thread:
        lock = anchor.locks[0]
        held = f"The lock was held by {quoted(lock.owner_thread)}"
        if meanwhile:
            return f"{held}. Meanwhile {meanwhile}."
        state = lock.owner_activity or "unknown"
        return f"{held}." if state == "unknown" else f"{held}, which was {DOING[state]}."
    if meanwhile:
        return f"Meanwhile {meanwhile}."
    if anchor.activity == "binder" and anchor.binder_calls:
        call = anchor.binder_calls[0]
        target = " in ".join(quoted(name) for name in (call.method, call.server) if name)
        calls = "one call" if call.count == 1 else f"{call.count:,} calls"
        return f"It made {calls}{f' to {target}' if target else ''} ({ms(call.wait_ms)})."
    if anchor.activity == "binder" and anchor.wakers and anchor.wakers[0].process:
        return f"It waited longest for {quoted(anchor.wakers[0].process)}."
    if anchor.activity == "wait" and anchor.wakers:
        return f"It was woken by {quoted(anchor.wakers[0].thread)}."
    if anchor.activity == "io" and anchor.blocked_calls:
        return f"The kernel held it in {quoted(anchor.blocked_calls[0].function)}."
    # The innermost slice that still holds much of the time. A longer one may be a section apart.
    inside = [
        child
        for child in anchor.children
        if not child.is_app_label and 0.4 * anchor.total_ms <= child.total_ms <= anchor.total_ms
    ]
    if not inside:
        return None
    # The slices under `inflate` are only the names of views.
    inner = next((child for child in inside if child.name == "inflate"), inside[-1])
    return f"Of that, {ms(inner.total_ms)} is in {quoted(inner.name)}."
