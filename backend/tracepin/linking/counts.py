"""Holds how often the trace shows a statement against how often the source would run it.

Caching, throttling and batching are usual fixes, and each leaves the slow statement in its place.
"""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor
from tracepin.linking.naming import waits_for_syncs
from tracepin.linking.paths import around, call_of
from tracepin.linking.program import Place
from tracepin.linking.reach import Reach, Step
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import Block, Call, Declaration, Expression, Name, Operation, parts_of

# More than one call makes by itself.
_MANY_SYNCS = 20
_MANY_TRANSACTIONS = 6
_MANY_INSTANCES = 5
_NEARLY_ALL = 0.8
_TRANSACTION = re.compile(r"beginTransaction\w*|(runIn|with)Transaction|transaction")
_STORES = re.compile(r"put\w*|add|set|compareAndSet|getAndSet")
_IS_READY = re.compile(r"is(Done|Completed?|Held)")


def count_doubts(anchor: Anchor, step: Step, reached: Reach) -> Iterator[str]:
    if not step.cost:
        return
    visits = [s for s in reached.steps if (s.statement, s.name) == (step.statement, step.name)]
    pattern = step.cost.slices
    slices = [c.count for c in anchor.children if pattern and re.fullmatch(pattern, c.name)]
    each = (sum(slices) or anchor.wait_count) / max(anchor.count, 1)
    if anchor.count >= _MANY_INSTANCES and each >= _NEARLY_ALL and all(map(_is_skipped, visits)):
        yield "The trace shows it every time, but this source skips it once it has been done."
    if any(_asks_if_ready(step, block) for block, _ in around(step) if isinstance(block, Block)):
        yield f"This source first asks whether {step.name} has anything left to wait for."

    each = anchor.wait_count / max(anchor.count, 1)
    is_single = len(visits) == 1 and not step.loops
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
    for place, line in [(step.place, step.line), *step.route.hops]:
        for body in place.declaration.outward():
            if any(_is_guard(each, place.at(body)) for each in _conditions(body, line)):
                return True
            if body.kind != "lambda":
                break
    return False


def _conditions(body: Declaration, line: int) -> Iterator[Expression]:
    """What must hold for the body to come to this line."""
    starts = [call.start for call in body.calls if call.line <= line]
    last = max([0, *starts, *(read.end - 1 for read in body.reads if read.line == line)])
    for block in body.blocks:
        if block.kind == "branch" and block.end <= last and block.returns:
            yield Operation("!", [block.subject])
        elif block.kind == "branch" and block.start <= last < block.end:
            yield block.subject
    for call in body.calls:
        # `kept?.let { return it }`
        exits = any(isinstance(each, Declaration) and each.dead for each in call.arguments)
        if call.name == "let" and call.end_line < line and exits:
            yield Operation("==", [call.receiver, None])
    values = [value for each in body.variables for value in each.values]
    for part in (part for root in (*values, *body.returns, *body.calls) for part in parts_of(root)):
        # `kept ?: load()`. The arms of an `if` have this shape too, but lie in blocks.
        if isinstance(part, Operation) and part.operator == "|":
            later = [e for each in part.operands[1:] for e in parts_of(each) if isinstance(e, Call)]
            if any(call.line == line and not call.blocks for call in later):
                yield Operation("==", [part.operands[0], None])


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
