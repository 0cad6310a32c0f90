"""Holds how often the trace shows a statement against how often the source would run it."""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.judge.shown import is_blocked_in, latest_ms, waits_ms, writes
from tracepin.linking.judge.verdict import is_used
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.walk.step import Guard, Step
from tracepin.syntax.outline import NULL, Block, Call, Expression, Name, Operation, parts_of

# More than one call makes by itself.
_MANY_SYNCS = _MANY_SLICES = 20
_MANY_TRANSACTIONS = 6
_MANY_INSTANCES = 5
_NEARLY_ALL = 0.8
_STORES = re.compile(r"put\w*|add|set|compareAndSet|getAnd\w+|\w+AndGet")
_IS_READY = re.compile(r"is(Done|Completed?|Held)")


def first_condition(resolver: Resolver, anchor: Anchor, step: Step) -> Guard | None:
    """None if it always runs. A loop is a condition, unless it is counted or the trace shows it."""
    is_repeated = anchor.wait_count > anchor.count
    for guard in step.route.guards:
        is_header = isinstance(guard.loop, Block) and guard.line == step.line
        if not guard.loop or not (is_repeated or is_header or guard.rounds(resolver)):
            return guard
    return None


def most_times(resolver: Resolver, visits: list[Step]) -> float | None:
    counts = [each.route.times(resolver) for each in visits]
    return None if None in counts else sum(each or 0 for each in counts)


def count_doubts(resolver: Resolver, anchor: Anchor, visits: list[Step]) -> Iterator[Doubt]:
    """Caching, throttling and batching are usual fixes, and each leaves the statement in place."""
    step, instances = visits[0], max(anchor.count, 1)
    slices = [child.count for child in writes(step, anchor.children)]
    is_every_time = (sum(slices) or anchor.wait_count) >= _NEARLY_ALL * (
        anchor.all_count or instances
    )
    skipping = [next(filter(_remembers, each.route.guards), None) for each in visits]
    if instances >= _MANY_INSTANCES and is_every_time and all(skipping):
        yield doubt("every_time", skipping[0].location if skipping[0] else None)
    subject = getattr(step.use.call and step.use.call.receiver, "name", None)
    asked = (
        p
        for guard in step.own_guards
        for p in parts_of(guard.condition)
        if isinstance(p, Call | Name)
    )
    if any(
        _IS_READY.fullmatch(p.name) and getattr(p.receiver, "name", "") == subject for p in asked
    ):
        yield doubt("asks_if_ready", name=step.name)

    is_single, each = len(visits) == 1 and not step.route.loops, anchor.wait_count / instances
    if is_single and max(slices, default=0) / instances > _MANY_SLICES:
        yield doubt("more_slices")
    if is_single and anchor.activity == "binder" and each > _MANY_TRANSACTIONS:
        yield doubt("more_calls", count=each)
    if step.effect and is_blocked_in(anchor, "disk_syncs") and each > _MANY_SYNCS:
        way = [step.place, *(place for place, _ in step.route.hops)]
        is_batched = step.effect.followed and is_used(step.effect.followed["by"], way)
        if is_batched or (is_single and not step.use.edges):
            yield doubt("more_syncs", count=each)
    if anchor.activity == "sleep" and all(each.use.durations_ms for each in visits):
        yield from _of_sleeps(resolver, anchor, visits)


def _of_sleeps(resolver: Resolver, anchor: Anchor, visits: list[Step]) -> Iterator[Doubt]:
    counts = [(each, each.use.durations_ms or [0], each.route.times(resolver)) for each in visits]
    if not waits_ms(anchor) or any(times is None for _, _, times in counts):
        return
    seen_ms = waits_ms(anchor)[-1]
    sure = [(ms, n) for each, ms, n in counts if all(guard.loop for guard in each.route.guards)]
    if seen_ms > 1.1 * sum(latest_ms(max(ms)) * (n or 0) for _, ms, n in counts):
        yield doubt("more_sleep", ms=seen_ms)
    elif seen_ms < 0.6 * sum(min(ms) * (n or 0) for ms, n in sure) and not anchor.is_open:
        yield doubt("less_sleep", ms=seen_ms)


def _remembers(guard: Guard) -> bool:
    """Whether it tests what its function keeps: a result, a count, or a note that it has run."""
    outer = next(each for each in guard.place.declaration.outward() if each.kind != "lambda")
    bodies = list(outer.inward())
    calls = (call for body in bodies for call in body.calls if _STORES.fullmatch(call.name))
    stored = {write.name for body in bodies for write in body.writes}
    stored |= {call.receiver.name for call in calls if isinstance(call.receiver, Name)}
    # A local's value ends with the call, so it spares a later one only by what it was given.
    given = {each.name: each.values[:1] for body in bodies for each in body.variables}

    def tests(condition: Expression, depth: int = 0) -> bool:
        match condition:
            case Operation("!=", [_, other]) | Operation("!", [Operation("==", [_, other])]) if (
                other == NULL
            ):
                return False
        names = {each.name for each in parts_of(condition) if isinstance(each, Name)}
        sources = (value for name in names for value in given.get(name, ()) if depth < 2)
        return bool(names & (stored - given.keys())) or any(tests(e, depth + 1) for e in sources)

    return guard.is_once or tests(guard.condition)
