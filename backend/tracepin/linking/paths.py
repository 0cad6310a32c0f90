"""The way from a site down to one step: how often it is taken, and why it may not be."""

import math
from collections.abc import Iterator

from tracepin.linking.names import Names
from tracepin.linking.program import Place
from tracepin.linking.step import Step
from tracepin.linking.tables import is_listed
from tracepin.linking.values import numbers, sizes
from tracepin.syntax.outline import Block, Call, Expression, Name, Operation, parts_of


def call_of(step: Step) -> Call | None:
    calls = step.place.declaration.calls
    return next((c for c in calls if (c.line, c.name) == (step.line, step.name)), None)


def around(step: Step) -> list[tuple[Block | Call, Place]]:
    """The blocks that it lies in, and the calls in whose lambdas it does, innermost first."""
    found: list[tuple[Block | Call, Place]] = []
    writes = (each for each in step.place.declaration.writes if each.line == step.line)
    own = step.block or call_of(step) or next(writes, None)
    found += [(block, step.place) for block in reversed(own.blocks)] if own else []
    for place, line in [(step.place, None), *reversed(step.route.hops)]:
        call = next((each for each in place.declaration.calls if each.line == line), None)
        found += [(block, place) for block in reversed(call.blocks)] if call else []
        while place.declaration.kind == "lambda" and (taker := place.declaration.passed_to):
            place = place.outside
            found += [(taker, place), *((block, place) for block in reversed(taker.blocks))]
    return list(dict.fromkeys(found))


def rounds(names: Names, step: Step) -> list[float | None]:
    """Of each loop that it lies in, inside the section. None where the source does not say."""
    if not step.loops:
        return []
    loops = [
        rounds_of(names, each, place)
        for each, place in around(step)
        if (each.kind == "loop" if isinstance(each, Block) else is_listed(each.name, "repeating"))
    ]
    return [*loops, *[None] * step.loops][: step.loops]


def times(names: Names, step: Step) -> float | None:
    """How often its loops run it at most, where all of them are counted."""
    counts = rounds(names, step)
    return None if None in counts else math.prod(each or 0 for each in counts)


def always_runs(step: Step) -> bool:
    """Nothing on the way to it chooses or returns, so it runs as often as its loops say."""
    places = [step.place, *(place for _, place in around(step)), *dict(step.route.hops)]
    blocks = (block for place in places for block in place.declaration.blocks)
    is_plain = not step.route.doubt and not step.route.is_once
    return is_plain and not any(block.kind == "branch" or block.returns for block in blocks)


def rounds_of(names: Names, loop: Block | Call, place: Place) -> float | None:
    def span(first: Expression, last: Expression, more: int = 0) -> float | None:
        ends = numbers(names, first, place), numbers(names, last, place)
        return max(max(ends[1]) - min(ends[0]) + more, 0) if all(ends) else None

    match loop.subject if isinstance(loop, Block) else loop.receiver or loop:
        case Call(name="repeat", arguments=[count, _]):
            return span(0.0, count)
        case Call(name="until", receiver=first, arguments=[last]):
            return span(first, last)
        case Operation(operator=".." | "..<" as operator, operands=[first, last]):
            return span(first, last, operator == "..")
        case Operation(operator="<" | "<=" as operator, operands=[Name(name=name), last]):
            counters = (v for v in place.declaration.variables if v.name == name and v.values)
            if counter := next((each for each in counters if each.line == loop.line), None):
                return span(counter.values[0], last, operator == "<=")
        case Name(name="indices", receiver=array) | (Name() as array):
            return max(sizes(names, array, place), default=None)
    return None


def obstacles(names: Names, step: Step) -> Iterator[str]:
    """Why the thread may not have been held at this step, though the section reaches it."""
    for each, place in around(step):
        if isinstance(each, Block):
            if each.kind == "branch" and _is_never_set(names, each.subject, place):
                yield f"It runs only under a flag at {place.location(each.line)}, which is off."
        elif is_listed(each.name, "recovering"):
            yield "It runs only after an exception."
        elif is_listed(each.name, "repeating") and _is_lazy(names, each, place):
            yield f"{each.name} may run it later, or on another thread."
    if times(names, step) == 0:
        yield "It lies in a loop that runs no round."
    if gives_later(names, step):
        yield f"{step.name} does its work on another thread."


def _is_never_set(names: Names, condition: Expression, place: Place) -> bool:
    found = names.variable(condition, place) if isinstance(condition, Name) else None
    if not found or found[0] in found[1].declaration.parameters:
        return False
    return "private" in found[0].modifiers and found[0].values == [False]


def _is_lazy(names: Names, call: Call, place: Place) -> bool:
    """An operator of a reactive stream, or of a sequence that nothing here consumes."""
    words = set(names.type_of(call.receiver, place).words)
    link = call.receiver
    while isinstance(link, Call | Name):
        words |= {link.name} | (names.type_of(link, place).words if not link.receiver else set())
        link = link.receiver
    calls = place.declaration.calls
    is_consumed = any(call in parts_of(each.receiver) for each in calls)
    is_pending = call.name.startswith(("map", "flatMap", "filter", "onEach")) and not is_consumed
    return any(is_listed(w, "reactive") or (is_pending and is_listed(w, "lazy")) for w in words)


def gives_later(names: Names, step: Step) -> bool:
    """Room runs a DAO's function on its own threads if it suspends or returns a stream."""
    if not (step.cost and step.cost.on and (call := call_of(step))):
        return False
    return any(
        "suspend" in each.declaration.modifiers
        or is_listed((each.declaration.type or "").partition("<")[0], "reactive")
        for each in names.members(call, step.place)[0]
    )
