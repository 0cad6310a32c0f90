"""The built-in analyst's sentences, made only of trace values and our own words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tracepin.domain.anchor import Activity, Anchor
from tracepin.domain.evidence import Evidence
from tracepin.domain.units import amount, counted, ms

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

_OPTIONAL = re.compile(r"\[([^]]*{[^]]*)]")
_PACKAGE = re.compile(r"^(?:[a-z]\w*\.)+(?=[A-Z])")
_PLURAL = re.compile(r"{(\w+)} (\w+)\(s\)")
_DISPATCHER = re.compile(
    r"(?:^|[.:_])(?:main|run\w*|invoke\w*|call|loop\w*|poll\w*|(?:native|thread)(?:PollOnce|Loop)"
    r"|trampoline|pthread_start|process|execute|resumeWith|doFrame|doCallbacks"
    r"|(?:super)?[dD]ispatch\w*|handle(?:Callback|Message|Event))(?:\(.*)?$"
)


def is_dispatcher(function: str) -> bool:
    """By its name it only hands work on, so in other people's code it tells nothing."""
    return bool(_DISPATCHER.search(function))


def kind_of(anchor: Anchor) -> str:
    return "slow_section" if anchor.activity == "unknown" else anchor.activity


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
    if _has_sections_inside(anchor):
        sentences.append(f"With the sections inside it, it took {ms(anchor.whole_ms)}.")
    if anchor.is_open:
        sentences.append("It had not ended when the recording stopped.")
    return " ".join(filter(None, sentences))


def describe_calls(
    anchor: Anchor,
    row: Mapping[str, Any],
    callers: Sequence[str],
    *,
    in_startup: bool,
    has_findings: bool,
) -> str:
    """`row` is that of the skill `function_reading`, and `callers` are the app's."""
    took, where = (
        f"{'about ' * anchor.is_estimate}{ms(anchor.total_ms)}",
        _where(anchor, in_startup),
    )
    if anchor.is_estimate:
        samples = f"{row['count']:,} of {counted(row['all_samples'], 'sample')}"
        extent = f": {samples}, or {amount(row['share_percent'], 'percent')}"
    else:
        extent = ""
        took += f" in {counted(anchor.count, 'call')}" if row["function"] else ""
    has_findings &= anchor.whole_ms > 1.1 * anchor.total_ms
    if not row["function"]:
        who = "The main thread" if anchor.on_main_thread else quoted(anchor.name)
        besides = " besides the other findings" * has_findings
        said = [f"{who} worked for {took}{besides}{extent}."]
        return " ".join(filter(None, [*said, _path(anchor) or "No one function stands out."]))
    said = [f"{quoted(anchor.name)} took {took} {where}, counting what it calls{extent}."]
    if has_findings:
        said.append(f"With the other findings inside it, it took {ms(anchor.whole_ms)}.")
    if anchor.activity not in ("cpu", "unknown"):
        said.append(f"It was mostly {DOING[anchor.activity]}.")
    if callers[1:]:
        named = " and ".join(quoted(_short(each)) for each in callers[:2])
        said.append(f"It is called from {named}{', among others' * bool(callers[2:])}.")
    return " ".join(filter(None, [*said, _path(anchor)]))


def describe_idle(anchor: Anchor, worker: str | None) -> str:
    idle = (
        f"Between the first and the full display the main thread was idle for {ms(anchor.total_ms)}"
    )
    if anchor.is_async:
        idle += f", while the async section {quoted(anchor.name)} was open"
    if worker:
        return f"{idle}. Its next work came from {quoted(worker)}."
    if anchor.states.get("sleep", 0) > anchor.total_ms / 2:
        return f"{idle}. No thread is seen to wake it, as when a message is posted with a delay."
    return f"{idle}."


def describe_system(anchor: Anchor) -> str:
    return f"The app waited {ms(anchor.total_ms)} of the launch for the system's next step."


def describe_busy(anchor: Anchor) -> str:
    others = f" and its like, {anchor.thread_count} threads," * (anchor.thread_count > 1)
    ran = ms(anchor.states.get("cpu", 0))
    return f"{quoted(anchor.thread)}{others} ran for {ran}, with no section to name the code."


def _where(anchor: Anchor, in_startup: bool) -> str:
    thread = (
        "the main thread"
        if anchor.on_main_thread
        else f"{anchor.thread_count} background threads"
        if anchor.thread_count > 1
        else quoted(anchor.thread)
    )
    return f"on {thread}{' during startup' * in_startup}"


def _what(anchor: Anchor, in_startup: bool) -> str:
    where, took = _where(anchor, in_startup), ms(anchor.total_ms)
    spread = f"(median {ms(anchor.median_ms)}, worst {ms(anchor.worst_ms)})"
    if anchor.type != "slices":
        who = "The main thread" if anchor.on_main_thread else quoted(anchor.thread)
        stretches = f", in {anchor.count:,} stretches {spread}" * (anchor.count > 1)
        outside = " outside any section" * (anchor.on_main_thread or not anchor.children)
        return f"{who} spent {took}{outside}{' during startup' * in_startup}{stretches}"
    name = anchor.label if anchor.other_names else anchor.name
    if not anchor.is_app_label and name.startswith("Choreographer#doFrame"):
        name = "Choreographer#doFrame"
    subject = quoted(name)
    if name.startswith("monitor contention"):
        subject = "A lock wait outside any section"
    is_own = _has_sections_inside(anchor)
    if anchor.all_count:
        runs, own = f"The {anchor.count:,} runs", " of their own" * is_own + f" {spread}"
        if anchor.count == 1:
            runs, own = "The one run", " of its own" * is_own
        which = "during startup" if in_startup else "that the user waited for"
        ran = f"{subject} ran {anchor.all_count:,} times {_where(anchor, False)}"
        return f"{ran}. {runs} {which} took {took}{own}"
    if anchor.count > 1:
        own = "of its own" if is_own else "in all"
        return f"{subject} ran {anchor.count:,} times {where}, {took} {own} {spread}"
    if is_own:
        took += " of its own"
    elif anchor.dur / 1e6 > anchor.total_ms * 1.2:
        took += " of this range"
    return f"{subject} took {took} {where}"


def _has_sections_inside(anchor: Anchor) -> bool:
    return anchor.whole_ms > 1.2 * anchor.total_ms and any(c.is_apart for c in anchor.children)


def _path(anchor: Anchor) -> str | None:
    """Of the steps below it: where the app's code ends, and where most of the time does."""
    below = [each for each in anchor.below if each.name != anchor.name]
    below = [each for each in below if each.is_app_label or not is_dispatcher(each.name)]
    most = [each for each in below if 2 * each.total_ms > anchor.total_ms]
    if not (steps := most or below):
        return None
    ours = [each for each in steps if each.is_app_label]
    is_called = anchor.is_app_label or (anchor.type == "stack" and anchor.name != anchor.thread)
    first = ours[-1:] or steps[: bool(is_called)]
    ends = dict.fromkeys(quoted(_short(each.name)) for each in (*first, steps[-1]))
    return f"{'Most' if most else 'Much'} of that is in {', down to '.join(ends)}."


def _short(function: str) -> str:
    """Without its package, or its arguments."""
    return _PACKAGE.sub("", function).partition("(" if "::" in function else "\n")[0] or function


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
        waker = anchor.wakers[0]
        is_unnamed = waker.thread == "another process"  # as in a redacted trace
        return f"It was woken by {waker.thread if is_unnamed else quoted(waker.thread)}."
    if anchor.activity == "io" and anchor.blocked_calls:
        return f"The kernel held it in {quoted(anchor.blocked_calls[0].function)}."
    if anchor.stacks and anchor.below:
        return _path(anchor)
    # The innermost slice that still holds much of the time.
    inside = [
        child
        for child in anchor.children
        if not child.is_apart and 0.4 * anchor.total_ms <= child.total_ms <= anchor.total_ms
    ]
    if not inside:
        return None
    # The slices under `inflate` are only the names of views.
    inner = next((child for child in inside if child.name == "inflate"), inside[-1])
    return f"Of that, {ms(inner.total_ms)} is in {quoted(inner.name)}."
