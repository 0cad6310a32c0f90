"""Where the trace names a statement: by a lock's frame, a binder method, a slice or samples."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tracepin.domain.anchor import Anchor, Child, Frame, Stack
from tracepin.linking.step import Step

# Evidence names a statement when it covers this much of the time in question.
_MOST = 0.5
_FEWEST_SAMPLES = 3
_DISK_SYNC = re.compile(
    r"f(data)?sync|sync_file|jbd2_log_wait_commit|f2fs_issue_(flush|checkpoint)"
)
_PAGE_FAULT = re.compile(r"fault|swap")
_KERNEL_LOCK = re.compile(r"rwsem|down_(read|write)|mutex|mmap|mprotect|clone|refrigerator")
_RUNTIME_LOCK = re.compile(r"Lock contention on (?!a monitor lock)")
_FILLER_WORDS = {"get", "set", "is", "i", "manager", "service", "as", "user", "for", "with", "info"}


@dataclass
class Naming:
    steps: list[Step] = field(default_factory=list)
    by: str = ""  # completes "... names it"
    # The evidence points at code that is not among the steps.
    doubt: str | None = None


def named_steps(anchor: Anchor, steps: list[Step]) -> Naming:
    for read in _EVIDENCE.get(anchor.activity, ()):
        if (naming := read(anchor, steps)).steps or naming.doubt:
            return naming
    return Naming()


def _by_lock_frame(anchor: Anchor, steps: list[Step]) -> Naming:
    waits: dict[tuple[str | None, int | None, str], float] = {}
    frames = {}
    for wait in anchor.locks:
        if frame := wait.blocked:
            key = frame.file, frame.line, frame.function
            waits[key], frames[key] = waits.get(key, 0) + wait.wait_ms, frame
    if not waits:
        return Naming()
    worst = max(waits, key=waits.__getitem__)
    frame = frames[worst]
    locks = [s for s in steps if s.name == "synchronized" and _is_in_file(frame, s)]
    locks = [step for step in locks if step.place.file.outline.package in frame.function]
    if frame.line and frame.line > 0:
        locks = [step for step in locks if frame.line in _lock_lines(step)]
    else:
        locks = [step for step in locks if _is_in(frame, step)]
    if not locks:
        where = f"{frame.file}:{frame.line}" if frame.file else frame.function
        callers = [step for step in steps if step.name == _method(frame)]
        doubt = (
            f"The trace puts the wait at {where}, where the section takes no lock in this source."
        )
        return Naming(callers, "The contention slice", doubt)
    is_most = waits[worst] > _MOST * max(sum(waits.values()), anchor.states.get("lock", 0))
    doubt_ = None if is_most else "No one lock accounts for most of the wait."
    return Naming(locks, "The contention slice", doubt_)


def _lock_lines(step: Step) -> range:
    """ART puts the wait for a synchronized method at its first statement."""
    function = step.place.declaration
    if step.block and step.block.start == function.start:
        return range(function.start_line, function.end_line + 1)
    return range(step.line, step.line + 1)


def chief_transaction(anchor: Anchor) -> tuple[str, str] | None:
    """The one that takes most of the time: as the trace names it, and its method alone."""
    total_ms = sum(each.wait_ms for each in anchor.binder_calls)
    for each in anchor.binder_calls:
        if each.method and each.wait_ms > _MOST * total_ms:
            spelled = re.sub(r"::(client|server)$", "", each.method)
            return each.method, re.split(r"::|[.#]", spelled)[-1]
    return None


def _by_binder_method(anchor: Anchor, steps: list[Step]) -> Naming:
    if not (chief := chief_transaction(anchor)):
        return Naming()
    transaction, method = chief
    leaving = [step for step in steps if not step.is_followed and not step.block]
    same = [
        s for s in leaving if re.fullmatch(rf"{re.escape(s.name)}((As|For|With)[A-Z]\w+)?", method)
    ]
    if same:
        return Naming(same, "The binder transaction")
    known = [step for step in steps if step.cost and "binder" in step.cost.fits]
    # A manager may call its service by another name, but then by a related one.
    if any(_words(step.name) & _words(method) for step in known):
        return Naming()
    return Naming(doubt=f"The trace shows a call of {transaction}, which no statement here makes.")


def _is_mostly_in(anchor: Anchor, functions: re.Pattern[str]) -> bool:
    ours = sum(each.wait_ms for each in anchor.blocked_calls if functions.search(each.function))
    return ours > _MOST * anchor.states.get("io", anchor.total_ms) > 0


def waits_for_syncs(anchor: Anchor) -> bool:
    return _is_mostly_in(anchor, _DISK_SYNC)


def _by_blocked_function(anchor: Anchor, steps: list[Step]) -> Naming:
    if _is_mostly_in(anchor, _PAGE_FAULT):
        return Naming(doubt="The thread waited for mapped pages, which any code can touch.")
    if _is_mostly_in(anchor, _KERNEL_LOCK):
        return Naming(doubt="The thread waited for a lock in the kernel, and not for the disk.")
    if not waits_for_syncs(anchor):
        return Naming()
    found = [step for step in steps if step.cost and step.cost.syncs]
    doubt = None if found else "The thread waited for a sync, which no statement here asks for."
    return Naming(found, "The kernel's blocked function", doubt)


def _by_runtime_lock(anchor: Anchor, steps: list[Step]) -> Naming:
    inner = [each.name for each in long_children(anchor) if _RUNTIME_LOCK.match(each.name)]
    return Naming(doubt="The lock is one of the runtime's own, not the app's." if inner else None)


def long_children(anchor: Anchor) -> list[Child]:
    """The platform's slices that take most of the anchor's time."""
    return [
        c
        for c in anchor.children
        if not c.is_app_label and c.total_ms > _MOST * anchor.total_ms > 0
    ]


def _by_child_slice(anchor: Anchor, steps: list[Step]) -> Naming:
    rows = [(step, step.cost.slices) for step in steps if step.cost]
    for child in long_children(anchor):
        if found := [s for s, slices in rows if slices and re.fullmatch(slices, child.name)]:
            return Naming(found, f"The slice {child.name}")
    return Naming()


def _by_samples(anchor: Anchor, steps: list[Step]) -> Naming:
    total = sum(stack.weight for stack in anchor.stacks)
    if anchor.stack_unit not in ("samples", "ms") or total < _FEWEST_SAMPLES:
        return Naming()
    hot = [
        step
        for step in steps
        if sum(s.weight for s in anchor.stacks if _passes(s, step)) > _MOST * total
    ]

    # The deepest function that holds most samples; in it a call, or else the outermost loop.
    def rank(step: Step) -> tuple[int, bool, int]:
        return len(step.route.hops), step.name != "loop", -step.loops * (step.name == "loop")

    best = max(map(rank, hot), default=None)
    found = [step for step in hot if rank(step) == best]
    is_vague = any(step.is_followed and not step.is_recursive for step in found)
    doubt = "The samples name a function, but no one statement in it." if is_vague else None
    return Naming(found, "Most of the samples", doubt)


def _passes(stack: Stack, step: Step) -> bool:
    """Whether the thread was at this step when the stack was taken."""
    for depth, frame in enumerate(stack.frames):
        if not _is_in(frame, step):
            continue
        last_line = step.block.end_line if step.block else step.line
        if frame.line and frame.line > 0 and not step.line <= frame.line <= last_line:
            continue
        if step.name == "loop":
            if depth == 0 or frame.line:
                return True
        elif depth and _method(stack.frames[depth - 1]) == step.name:
            return True
    return False


def _is_in(frame: Frame, step: Step) -> bool:
    words = set(re.findall(r"[A-Za-z_]\w*", frame.function.partition("(")[0]))
    symbol = step.place.declaration.symbol.split(".")
    return words.issuperset(symbol[-2:]) and (frame.file is None or _is_in_file(frame, step))


def _is_in_file(frame: Frame, step: Step) -> bool:
    if not frame.file:
        return _is_in(frame, step)
    return frame.file.rpartition("/")[2] == step.place.file.path.rpartition("/")[2]


def _method(frame: Frame) -> str:
    *_, owner, method = ["", "", *re.findall(r"[\w<>]+", frame.function.partition("(")[0])]
    return str(owner if method == "<init>" else method)


def _words(text: str) -> set[str]:
    return {each.lower() for each in re.findall(r"[A-Z]?[a-z]+", text)} - _FILLER_WORDS


_EVIDENCE: dict[str, tuple[Callable[[Anchor, list[Step]], Naming], ...]] = {
    "lock": (_by_lock_frame, _by_runtime_lock),
    "binder": (_by_binder_method,),
    "io": (_by_child_slice, _by_blocked_function),
    "cpu": (_by_samples, _by_child_slice),
    "unknown": (_by_samples, _by_child_slice),
}
