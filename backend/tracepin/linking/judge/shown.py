"""What a trace shows of a wait, beyond its kind: its length, its method, who ended it."""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor, Child, Waker
from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.judge.verdict import MOST
from tracepin.linking.tables import Effect, is_listed
from tracepin.linking.walk.step import Step

# A sleep starts a little before its thread leaves the CPU, and a timer fires a little late.
_EARLY_MS, _LATE_MS = 0.5, 2
_MANY_THREADS = 4
_SUFFIX = r"(As|For|With)[A-Z]\w+"


def waits_ms(anchor: Anchor) -> list[float]:
    """How long single waits took: the longest, the usual, and an instance's in all."""
    # A selected range may hold only a part of one wait.
    all_ms = max(anchor.states.get(anchor.activity, anchor.total_ms), anchor.longest_wait_ms)
    each_ms = all_ms / max(anchor.count, 1)
    return [ms for ms in (anchor.longest_wait_ms, anchor.median_wait_ms, each_ms) if ms]


def latest_ms(written_ms: float) -> float:
    """On a busy or emulated device."""
    return written_ms * 1.05 + 3


def lasts(anchor: Anchor, durations_ms: list[float] | None) -> bool:
    """Whether one of them may be a length that the trace shows."""
    return any(
        written * 0.95 - _EARLY_MS <= seen <= latest_ms(written)
        or (anchor.is_open and seen < written)
        for written in durations_ms or ()
        for seen in waits_ms(anchor)
    )


def lasts_exactly(anchor: Anchor, durations_ms: list[float] | None) -> bool:
    singles = [ms for ms in (anchor.longest_wait_ms, anchor.median_wait_ms) if ms] or waits_ms(
        anchor
    )
    return any(
        -_EARLY_MS <= seen - each <= _LATE_MS for each in durations_ms or () for seen in singles
    )


def transaction(anchor: Anchor) -> tuple[str, list[str]] | None:
    """The one that takes most of the time, and the names of the calls that make it."""
    total_ms = max(
        sum(each.wait_ms for each in anchor.binder_calls), anchor.states.get("binder", 0)
    )
    for each in anchor.binder_calls if anchor.activity == "binder" else ():
        if each.method and each.wait_ms > MOST * total_ms:
            method = re.split(r"::|[.#]", re.sub(r"::(client|server)$", "", each.method))[-1]
            return each.method, list(dict.fromkeys([method, re.sub(f"{_SUFFIX}$", "", method)]))
    return None


def long_children(anchor: Anchor) -> list[Child]:
    """The platform's slices that take most of the anchor's time."""
    return [
        c for c in anchor.children if not c.is_app_label and c.total_ms > MOST * anchor.total_ms > 0
    ]


def writes(step: Step, children: list[Child]) -> list[Child]:
    pattern = step.effect and step.effect.slices
    return [each for each in children if pattern and re.fullmatch(pattern, each.name)]


def is_blocked_in(anchor: Anchor, functions: str) -> bool:
    """`functions` is a list of `names.toml`."""
    ours = sum(each.wait_ms for each in anchor.blocked_calls if is_listed(each.function, functions))
    return anchor.activity == "io" and ours > MOST * anchor.states.get("io", anchor.total_ms) > 0


def runtime_doubts(anchor: Anchor) -> Iterator[Doubt]:
    """Time in the runtime's and the kernel's own work belongs to no statement."""
    yield from (
        doubt(each) for each in ("page_faults", "kernel_lock") if is_blocked_in(anchor, each)
    )
    own = [c for c in anchor.children if not c.is_app_label and is_listed(c.name, "runtime_slices")]
    if sum(each.total_ms for each in own) > MOST * anchor.states.get(
        anchor.activity, anchor.total_ms
    ):
        yield doubt("runtime", name=own[0].name)


def has_spawned(anchor: Anchor) -> bool:
    return anchor.threads_created >= max(anchor.count / 2, _MANY_THREADS)


def chief_waker(anchor: Anchor) -> Waker | None:
    """The likeliest of the threads that ended most of the waiting, if they are all of one side."""
    waited_ms = sum(anchor.states.get(each, 0) for each in ("wait", "binder", "lock", "io"))
    sides = {each.in_same_process for each in anchor.wakers if each.wait_ms > waited_ms / 10}
    is_most = sum(each.wait_ms for each in anchor.wakers) > MOST * waited_ms
    return anchor.wakers[0] if is_most and len(sides) == 1 else None


def can_end(waker: Waker, effect: Effect) -> bool:
    """Whether this thread can be the one that ends a wait in such a call."""
    if not waker.in_same_process:
        # Only a thread of the same process can release a latch or a lock.
        return not set(effect.fits) <= {"wait", "lock"}
    if is_listed(waker.thread, "platform_threads"):
        return is_woken_by(waker, effect)
    # A service may also answer by calling back, on one of the app's binder threads.
    return "wait" in effect.fits or waker.thread.lower().startswith("binder:")


def is_woken_by(waker: Waker | None, effect: Effect | None) -> bool:
    return bool(waker and effect and effect.woken_by and re.match(effect.woken_by, waker.thread))
