"""What to do about a finding, by what its thread did. It names only what the trace showed."""

import re

from tracepin.domain.anchor import Activity, Anchor

_BY_ACTIVITY: dict[Activity, str] = {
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
# Work that a toolkit does on the main thread, and that cannot be moved off it. Each pattern is
# for a slice or a function; the innermost that fits says most.
_BY_WORK = {
    r"^inflate$|LayoutInflater\.(r?[iI]nflate|createView)|\.setContentView$|onCreateViewHolder"
    r"|^RV CreateView": "Inflate fewer views: flatten the layout, and put what is not yet shown "
    "behind a ViewStub.",
    r"^RV (OnBindView|onBindViewHolder)|^obtainView$": "Only assign values when a row is bound. "
    "Format, decode and query beforehand.",
    r"^RV FullInvalidate": "Tell the adapter which rows changed, as ListAdapter does, instead of "
    "calling notifyDataSetChanged().",
    r"constraintlayout\.(solver|core)\.": "The time is in ConstraintLayout's solver. Do not nest "
    "ConstraintLayouts, give them exact sizes, and request layout less often.",
    r"^(measure|layout)$|View\.(measure|layout)$": "Flatten the layout, avoid nested weights, "
    "and request layout less often.",
    r"^(Recomposer|Compose):recompose$|^compose:lazy|^Recomposer:animation": "Recompose less: read "
    "changing state as late as possible, and give lazy items keys and stable parameters.",
    r"^AndroidOwner:(onMeasure|onLayout|measureAndLayout)": "Lazy lists compose their new items "
    "while they measure. Make each item cheaper, and avoid nested lazy layouts.",
    r"^ImageDecoder|^[Dd]ecod(e|ing) ?.*[bB]itmap$|BitmapFactory\.": "Decode the image on a "
    "worker, at the size shown.",
    r"^Record View#draw|View\.(draw|updateDisplayListIfDirty)$": "Draw less, and invalidate only "
    "the views that changed.",
    r"^(BUILD|LAYOUT|PAINT)": "Rebuild fewer widgets, and move heavy work to an isolate.",
    r"GrGLProgramBuilder|[sS]hader_?[cC]ompile|CompileAndAttachShader|linkProgram": "The time goes "
    "into compiling shaders. Draw each new effect once before the animation that needs it.",
}
_BY_PART = {
    "idle": "Look at what reportFullyDrawn() waits for: a timer, a request or a load that could "
    "start earlier. An async section around each of them shows which.",
    "async": "Start this work earlier, or show the screen without it.",
    "system": "None of the app's code ran in that time. Look for load on the device, and for the "
    "activity that was in front, which must pause first.",
    "render_thread": "Draw less: cut overdraw, shadows, clipping, large paths and large images.",
}
_WORKER = "Do less here, or do it less often. It costs battery, and CPUs that others need."
_AWAITED = "Start this work earlier, or let the screen show without it."
_CALLS = "Do less here, call it less often, or cache what it computes."
_PLATFORM_CALLS = (
    "The platform makes calls of its own in this phase, and those cannot be avoided. "
    "If your code calls a system service here, put that call off or make it on a worker."
)
_PROFILE = "A CPU profile (tracepin record --scene cpu) shows which code runs."
_LABELS = "Wrap the suspects in Trace.beginSection(), so that the next trace names the code."


def for_part(kind: str, anchor: Anchor, *, is_awaited: bool, is_profiled: bool) -> str:
    """`kind` is that of a part of the breakdown."""
    if kind in _BY_PART:
        return _for_work(anchor) or _BY_PART[kind]
    if is_awaited and not anchor.on_main_thread and anchor.activity != "lock":
        return _for_work(anchor) or _AWAITED
    return advice_for(anchor, is_profiled=is_profiled)


def advice_for(anchor: Anchor, *, is_profiled: bool = False) -> str:
    """What to change, and then what to record if the trace cannot name the code."""
    activity, is_unnamed = anchor.activity, anchor.type == "interval"
    is_working = activity in ("cpu", "unknown")
    if is_working and (known := _for_work(anchor)):
        return known
    if is_working and anchor.type == "stack":
        return _CALLS
    if activity == "cpu" and not anchor.on_main_thread:
        return _WORKER if anchor.is_app_label or is_profiled else f"{_WORKER} {_PROFILE}"
    is_phase = anchor.type == "slices" and not anchor.is_app_label
    if activity == "binder" and is_phase and anchor.name != "binder transaction":
        return _PLATFORM_CALLS
    said = [_BY_ACTIVITY[activity]]
    if is_unnamed and activity != "runnable" and not anchor.stacks:
        said.append(_LABELS)
    if activity == "cpu" and not (is_profiled or anchor.stacks):
        said.append(_PROFILE)
    return " ".join(said)


def _for_work(anchor: Anchor) -> str | None:
    below = [each.name for each in anchor.below if 2 * each.total_ms >= anchor.total_ms]
    for name in [*reversed(below), *([] if anchor.is_app_label else [anchor.name])]:
        for pattern, said in _BY_WORK.items():
            if re.search(pattern, name):
                return said
    return None
