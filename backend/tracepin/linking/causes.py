"""From a site to its cause: holds each reachable statement against what the thread did."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from tracepin.domain.anchor import Anchor
from tracepin.linking.costs import dispatches
from tracepin.linking.counts import count_doubts
from tracepin.linking.durations import duration_doubts, lasts
from tracepin.linking.found import Link
from tracepin.linking.guards import closed_guards
from tracepin.linking.leads import leads_to
from tracepin.linking.names import Names
from tracepin.linking.naming import chief_transaction, long_children, named_steps
from tracepin.linking.paths import always_runs, around, call_of, gives_later, obstacles
from tracepin.linking.ranking import has_spawned, ranked
from tracepin.linking.reach import Bounds, Reach
from tracepin.linking.rivals import can_end, chief_waker, is_woken_by, unlisted
from tracepin.linking.site import Site
from tracepin.linking.step import Step
from tracepin.linking.tables import cues_of
from tracepin.linking.wakelocks import wakelock_link

_MAX_CAUSES = 3
_MAX_GAPS_SHOWN = 3
# The activities that only some statements fit.
_WAITED = {
    "sleep": "slept",
    "wait": "waited for another thread",
    "lock": "waited for a lock",
    "binder": "waited for another process",
    "io": "waited for the disk",
}
# What else may lie behind an activity, when the trace lacks the data that tells them apart.
_MISTAKEN_FOR = {"sleep": {"wait", "binder"}, "wait": {"binder"}, "lock": {"wait"}}
_RAN = {
    "cpu": "The thread was running, which fits any statement",
    "runnable": "The thread was mostly waiting for a CPU, which no statement causes",
    "gc": "The thread was held up by the garbage collector, which any allocation can cause",
    "unknown": "The trace does not show what the thread did",
}
# Where every statement fits, one that is far away is no better a guess than any other.
_NEARBY = Bounds(depth=5, functions=25, is_thorough=False)
_BLOCKING_AWAIT = re.compile("(?i)latch|barrier|condition|tasks|executor")
_RECURSION_FIX = "Keep the results of this recursion, or turn it into a loop off the main thread."
_LOOP_FIX = "Do less in this loop, keep its result, or move it to a background thread."


@dataclass
class Verdict:
    """The steps that may be the cause, likeliest first."""

    steps: list[Step]
    reason: str
    is_singled_out: bool = False
    doubts: list[str] = field(default_factory=list)


def explain(names: Names, anchor: Anchor, sites: Sequence[Site]) -> Link:
    """The link from an anchor through its sites to a cause. The site that fits best is first."""
    if anchor.is_async and (held := wakelock_link(names, sites)):
        return held
    walks = reach_each(names, anchor, sites[:8])
    verdicts = [(site, judge(anchor, walk)) for site, walk in zip(sites, walks, strict=False)]
    site, verdict = max(verdicts, key=lambda each: (each[1].is_singled_out, bool(each[1].steps)))
    return link_of([site, *(each for each in sites if each is not site)], verdict)


def reach(names: Names, anchor: Anchor, site: Site, bounds: Bounds | None = None) -> Reach:
    children = [child.name for child in anchor.children if child.is_app_label]
    bounds = bounds or _bounds_for(anchor)
    extents = [(each, each.place.as_called) for each in site.extents]
    key = "reach", tuple(extents), tuple(children), bounds
    return names.program.remember(key, lambda: Reach(names, site.extents, children, bounds))


def reach_each(
    names: Names, anchor: Anchor, sites: Sequence[Site], bounds: Bounds | None = None
) -> list[Reach]:
    """If no walk meets a statement that explains the trace, they go again with leads to some."""
    walks = [reach(names, anchor, site, bounds) for site in sites]
    steps = [step for walk in walks for step in walk.steps]
    is_partial = any(walk.gaps for walk in walks) or any(step.is_opaque for step in steps)
    if not is_partial or names.program.is_waiting or not (cues := _sought(anchor, steps)):
        return walks
    languages = frozenset().union(*(e.place.file.family for site in sites for e in site.extents))
    leads = leads_to(names.program, cues, languages)
    if names.program.is_waiting or not leads.paths:
        return walks
    bounds = replace(bounds or _bounds_for(anchor), leads=leads)
    return [reach(names, anchor, site, bounds) for site in sites]


def _bounds_for(anchor: Anchor) -> Bounds:
    is_vague = anchor.activity not in _WAITED and not anchor.stacks and not long_children(anchor)
    return _NEARBY if is_vague else Bounds()


def _sought(anchor: Anchor, steps: list[Step]) -> list[str]:
    """Texts of the statements that would explain the trace, unless one is among the steps."""
    if anchor.activity == "binder" and (chief := chief_transaction(anchor)):
        if named_steps(anchor, steps).steps or not chief[1].isidentifier():
            return []
        return [f"{each}(" for each in (chief[1], re.sub(r"(As|For|With)[A-Z]\w+$", "", chief[1]))]
    fitting = [s for s in steps if s.cost and anchor.activity in s.cost.fits and not s.cost.weak]
    is_met = any(anchor.activity != "sleep" or lasts(anchor, step) for step in fitting)
    return [] if is_met else cues_of(anchor.activity)


def link_of(sites: Sequence[Site], verdict: Verdict) -> Link:
    site, first = sites[0], next(iter(verdict.steps), None)
    hops = [place.location(line) for place, line in first.route.hops] if first else []
    reason = f"{len(sites)} places fit equally well." if sites[1:] else site.reason
    return Link(
        sites=[each.location for each in sites],
        calls=hops,
        causes=list(dict.fromkeys(step.location for step in verdict.steps))[:_MAX_CAUSES],
        site_is_named=site.is_named,
        cause_is_singled_out=verdict.is_singled_out,
        doubts=list(dict.fromkeys([*site.doubts, *verdict.doubts])),
        reason=f"{reason} {verdict.reason}",
        fix=first and _fix(first),
    )


def _fix(step: Step) -> str | None:
    if step.cost:
        return step.cost.fix
    return _RECURSION_FIX if step.is_recursive else _LOOP_FIX if step.name == "loop" else None


def judge(anchor: Anchor, reached: Reach) -> Verdict:
    naming = named_steps(anchor, reached.steps)
    verdict = (_waiting if anchor.activity in _WAITED else _running)(anchor, reached)
    if naming.steps:
        naming.steps.sort(key=lambda step: (step.route.doubt is not None, -step.loops))
        is_one = len({step.statement for step in naming.steps}) == 1
        reason = f"{naming.by} names {'the statement' if is_one else 'several statements'}."
        # A frame says where the thread was. A slice or a method says only what kind of call it
        # was in, and code that was not followed could make the same.
        has_frame = anchor.activity == "lock" or "samples" in naming.by
        doubts = [] if has_frame else _doubts(anchor, naming.steps[0], reached)
        if "kernel" in naming.by and (unknown := unlisted(anchor, reached)):
            doubts.append(f"The call of {unknown[0].name} at {unknown[0].location} may also sync.")
        is_repeated = any(child.count > anchor.count for child in long_children(anchor))
        libraries = [step for step in reached.steps if step.is_opaque]
        if naming.by.startswith("The slice") and is_repeated and libraries:
            doubts.append(f"The call of {libraries[0].name} may write that slice too.")
        others = [] if is_one and not naming.doubt else verdict.steps
        verdict = Verdict(naming.steps + others, reason, is_one, doubts)
    verdict.doubts += [naming.doubt] if naming.doubt else []
    if has_spawned(anchor) and not naming.steps and (naming.doubt or not verdict.steps):
        # Starting a thread waits for locks of the runtime and of the kernel.
        starts = [step for step in reached.steps if step.cost and step.cost.spawns]
        verdict.steps = [*starts, *verdict.steps]
        verdict.is_singled_out &= not starts
    return verdict


def _doubts(anchor: Anchor, step: Step, reached: Reach) -> list[str]:
    """What speaks against this being the only such statement that ran."""
    routes = [
        each.route.doubt
        or next(obstacles(reached.names, each), None)
        or next(closed_guards(anchor, each, reached), None)
        for each in reached.visits_of(step)
    ]
    gaps = list(dict.fromkeys(reached.gaps))[:_MAX_GAPS_SHOWN]
    blocked = [str(routes[0])] if all(routes) else []
    return [*blocked, *count_doubts(anchor, step, reached), *gaps]


def _waiting(anchor: Anchor, reached: Reach) -> Verdict:
    did = _WAITED[anchor.activity]
    fitting = _fitting(reached, {anchor.activity})
    # An uncontended lock costs nothing, and a contended one leaves a slice or a waker.
    perhaps = _fitting(reached, _MISTAKEN_FOR.get(anchor.activity, set()))
    perhaps = [s for s in perhaps if s not in fitting and s.cost and "lock" not in s.cost.fits]
    opaque = unlisted(anchor, reached)
    waker = chief_waker(anchor) if anchor.activity == "wait" else None
    if anchor.activity == "sleep":
        # A wait that timed out is a sleep.
        fitting += [step for step in perhaps if lasts(anchor, step)]
        perhaps = [step for step in perhaps if step not in fitting]
    if anchor.activity == "io":
        fitting = [step for step in fitting if not gives_later(reached.names, step)] or fitting
    if anchor.activity == "wait":
        fitting = _without_idle_monitors(fitting)
    unfit = [s for s in fitting + perhaps if waker and s.cost and not can_end(waker, s.cost)]
    fitting, perhaps = ([s for s in steps if s not in unfit] for steps in (fitting, perhaps))
    fitting.sort(key=_likelihood(anchor))
    strong = [step for step in fitting if step.cost and not step.cost.weak]
    if not fitting:
        timed = [s for s in _fitting(reached, {"sleep"}) if lasts(anchor, s)]
        did += f" ({waker.thread})" if waker and unfit else ""
        reason = f"The thread {did}, but no statement that the section reaches is known to do so."
        advice = "Record call stacks with the trace, or put sections around the calls in this one."
        suspects = [*timed, *sorted(perhaps + opaque, key=lambda s: s.route.is_once), *unfit]
        return Verdict(suspects, f"{reason} {advice}", False, reached.gaps[:1])
    first = fitting[0]
    assert first.cost
    is_timed = anchor.activity == "sleep" and any(
        lasts(anchor, step) for step in fitting if step.statement == first.statement
    )
    # Opening a file is part of reading it, and `runBlocking` is part of the `delay` in it.
    rivals = [step for step in strong or fitting if step.statement != first.statement]
    rivals += [s for s in fitting if s not in strong and not _belongs(s, first)]
    others = perhaps + opaque
    if is_timed:
        # A listener of the app may sleep as long, where this sleep need not have run.
        others = [s for s in opaque if dispatches(s.name, s.words) and not always_runs(first)]
    rivals += [s for s in others if not _belongs(s, first)]
    doubts = _doubts(anchor, first, reached) + duration_doubts(
        reached.names, anchor, [s for s in fitting if s.statement == first.statement]
    )
    if anchor.activity == "wait" and first.name == "synchronized":
        doubts.append(
            "A contended monitor leaves a slice, if `dalvik` is recorded, and there is none."
        )
    if _only_suspends(first, reached):
        doubts.append(f"{first.name} only puts work off, and does not hold its thread.")
    if rivals or first not in strong:
        count = len({step.statement for step in [first, *rivals]})
        reason = f"The thread {did}, and {count} statements can do that. " if rivals else ""
        reason += (
            "Put a section around each, or record call stacks, to tell them apart."
            if rivals
            else (f"The thread {did}; {first.name} can do that, though it is usually quick.")
        )
        return Verdict([first, *rivals], reason, False, doubts)
    reason = (
        f"The thread {did}, and of all that can run in it only this statement {first.cost.what}"
    )
    return Verdict([first], f"{reason}{', for just that long' * is_timed}.", True, doubts)


def _only_suspends(step: Step, reached: Reach) -> bool:
    if step.name == "delay" and (call := call_of(step)) and call.receiver is not None:
        return True  # a stream's operator
    may_suspend = any("suspend" in each.modifiers for each in step.place.declaration.outward())
    is_latch = any(map(_BLOCKING_AWAIT.search, step.words))
    awaits = step.name.startswith("await") and may_suspend and not is_latch
    is_job = bool({"async", "Deferred", "Job", "launch"} & set(step.words))
    if step.name != "delay" and not awaits and not is_job:
        return False
    takers = [each.passed_to for each in step.place.declaration.outward() if each.passed_to]
    is_blocking = "runBlocking" in [c.name for c in takers] + [s.name for s in reached.steps]
    return step.place.file.outline.language == "kotlin" and not is_blocking


def _fitting(reached: Reach, activities: set[str]) -> list[Step]:
    return [step for step in reached.steps if step.cost and activities & set(step.cost.fits)]


def _without_idle_monitors(steps: list[Step]) -> list[Step]:
    """`wait()` needs the `synchronized` around it."""
    waiting = {step.place for step in steps if step.name == "wait"}
    waiting |= {
        step.place.at(d)
        for step in steps
        if step.name == "wait"
        for d in step.place.declaration.outward()
    }
    return [step for step in steps if step.name != "synchronized" or step.place not in waiting]


def _belongs(step: Step, first: Step) -> bool:
    """Whether a lesser step is only the setting of the first, or a part of it."""
    if step.cost and step.cost.completes and not re.fullmatch(step.cost.completes, first.name):
        return step.statement == first.statement
    is_setting = step.name == "runBlocking" or bool(step.cost and step.cost.weak)
    holders = {first.place.at(each) for each in first.place.declaration.outward()}
    is_around = step.place in holders or (
        step.name == "runBlocking" and step.place in dict(first.route.hops)
    )
    is_inside = first.name == "runBlocking" and call_of(first) in dict(around(step))
    return step.statement == first.statement or (is_setting and is_around) or is_inside


def _likelihood(anchor: Anchor) -> Callable[[Step], tuple[object, ...]]:
    waker = chief_waker(anchor)

    def key(step: Step) -> tuple[object, ...]:
        assert step.cost
        is_timed = anchor.activity == "sleep"
        return (
            not is_woken_by(waker, step.cost),
            step.cost.weak,
            step.route.is_once and not lasts(anchor, step),
            is_timed and not lasts(anchor, step, longest_only=True),
            is_timed and not lasts(anchor, step),
            is_timed and bool(step.durations_ms),
            step.route.doubt is not None,
            step.cost.fits[0] != anchor.activity,
            -step.loops,
            "disk" not in step.cost.what,
            -step.cost.usual_ms,
        )

    return key


def _running(anchor: Anchor, reached: Reach) -> Verdict:
    """Nothing names the code, so this is only the order in which to look."""
    suspects = ranked(reached.names, anchor, reached.steps)
    blocking = _fitting(reached, {"sleep", "wait", "lock"})
    blocking = [step for step in blocking if step not in suspects]
    if anchor.activity == "unknown":
        suspects = [*(step for step in blocking if lasts(anchor, step)), *suspects, *blocking]
        suspects.sort(key=lambda step: (step.route.doubt is not None, step.route.is_once))
    record = "scheduling data" if anchor.activity == "unknown" else "CPU samples"
    advice = f"Record {record}, or put sections around the calls in this one, to single one out."
    doubts = []
    if blocking and not suspects:
        doubts.append(f"The only costly statement, {blocking[0].name}, waits; the thread did not.")
    if suspects and (cost := suspects[0].cost):
        advice = f"The likeliest one {cost.what}{' in a loop' * bool(suspects[0].loops)}. {advice}"
    return Verdict(suspects, f"{_RAN[anchor.activity]}. {advice}", False, doubts)
