"""Holds how often the trace shows a statement against how often the source would run it.

Caching, throttling and batching are usual fixes, and each leaves the slow statement in its place.
"""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor
from tracepin.linking.guards import conditions
from tracepin.linking.naming import waits_for_syncs
from tracepin.linking.paths import around, call_of
from tracepin.linking.program import Place
from tracepin.linking.reach import Reach
from tracepin.linking.step import Step
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import Block, Call, Expression, Name, Operation, parts_of

# More than one call makes by itself.
_MANY_SYNCS = _MANY_SLICES = 20
_MANY_TRANSACTIONS = 6
_MANY_INSTANCES = 5
_NEARLY_ALL = 0.8
_TRANSACTION = re.compile(r"beginTransaction\w*|(runIn|with)Transaction|transaction")
_STORES = re.compile(r"put\w*|add|set|compareAndSet|getAndSet")
_IS_READY = re.compile(r"is(Done|Completed?|Held)")


def count_doubts(anchor: Anchor, step: Step, reached: Reach) -> Iterator[str]:
    if not step.cost:
        return
    visits = reached.visits_of(step)
    pattern = step.cost.slices
    slices = [c.count for c in anchor.children if pattern and re.fullmatch(pattern, c.name)]
    each = (sum(slices) or anchor.wait_count) / max(anchor.count, 1)
    if anchor.count >= _MANY_INSTANCES and each >= _NEARLY_ALL and all(map(_is_skipped, visits)):
        yield "The trace shows it every time, but this source skips it once it has been done."
    if any(_asks_if_ready(step, block) for block, _ in around(step) if isinstance(block, Block)):
        yield f"This source first asks whether {step.name} has anything left to wait for."

    is_single = len(visits) == 1 and not step.loops
    if slices and max(slices) / max(anchor.count, 1) > _MANY_SLICES and is_single:
        yield "The trace shows its slice many times over, and this is called once."

    each = anchor.wait_count / max(anchor.count, 1)
    if anchor.activity == "binder" and each > _MANY_TRANSACTIONS and is_single:
        yield f"The trace shows {each:.0f} binder calls at a time, and this is made once."
    if step.cost.syncs and waits_for_syncs(anchor) and each > _MANY_SYNCS:
        holders = [step.place, *(place for _, place in around(step)), *dict(step.route.hops)]
        calls = [call.name for place in holders for call in place.declaration.calls]
        is_batched = any(map(_TRANSACTION.fullmatch, calls))
        if is_batched or (is_single and not step.cost.calls_back):
            yield f"The trace shows {each:.0f} syncs at a time, and this source needs only one."


def _asks_if_ready(step: Step, block: Block) -> bool:
    """`if (future.isDone()) future.get()`, and `if (!lock.isHeld()) lock.acquire()`."""
    subject = getattr(getattr(call_of(step), "receiver", None), "name", None)
    return block.kind == "branch" and any(
        _IS_READY.fullmatch(part.name) and getattr(part.receiver, "name", "") == subject
        for part in parts_of(block.subject)
        if isinstance(part, Call | Name)
    )


def _is_skipped(step: Step) -> bool:
    """Whether the way to it keeps a result, or a note that it has run, and tests that."""
    takers = (each for each, _ in around(step) if isinstance(each, Call))
    if step.route.is_once or any(is_listed(each.name, "keeping") for each in takers):
        return True
    return any(_is_guard(condition, place) for condition, place in conditions(step))


def _is_guard(condition: Expression, place: Place) -> bool:
    match condition:
        case Operation("==", [_, None]) | Operation("!", [Operation("!=", [_, None])]):
            return True
        case Operation("!=", [_, None]) | Operation("!", [Operation("==", [_, None])]):
            return False
        case Operation("&&" | "||", operands):
            return any(_is_guard(each, place) for each in operands)
    outer = next(each for each in place.declaration.outward() if each.kind != "lambda")
    bodies = list(outer.inward())
    stored = {write.name for body in bodies for write in body.writes}
    stored |= {
        call.receiver.name
        for body in bodies
        for call in body.calls
        if isinstance(call.receiver, Name) and _STORES.fullmatch(call.name)
    }
    # A local's value ends with the call, so it cannot spare a later one.
    stored -= {variable.name for body in bodies for variable in body.variables}
    return any(
        part.name in stored if isinstance(part, Name) else getattr(part, "operator", "") == "%"
        for part in parts_of(condition)
    )
