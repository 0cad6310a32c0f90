"""The order in which to suspect statements when the thread ran, and nothing names the code.

Each gets a rough time: what such a call usually takes, times the rounds of its loops. What the
trace did record (child slices, binder calls, disk waits, new threads) takes the place of the guess.
"""

import math
import re
from collections.abc import Iterator

from tracepin.domain.anchor import Activity, Anchor
from tracepin.linking.names import Names
from tracepin.linking.paths import call_of, rounds, rounds_of
from tracepin.linking.rivals import chief_waker
from tracepin.linking.step import Step
from tracepin.linking.tables import costly_calls
from tracepin.syntax.outline import Name, Operation

_ROUNDS = 100  # of a loop that the source does not count
_ROUND_MS = 0.01  # of a loop with no known call in it
_OPAQUE_MS = 0.001
# An activity with this share of the time points at the statements that fit it.
_TELLING_SHARE = 0.15
_MANY_THREADS = 4
_HELD_UP: tuple[Activity, ...] = ("io", "gc")
_WAITS = ("sleep", "wait", "lock")


def ranked(names: Names, anchor: Anchor, steps: list[Step]) -> list[Step]:
    """Those that can keep a thread running, likeliest first."""
    loops = [step for step in steps if step.name == "loop"]
    headers = {step.statement for step in loops}
    steps = [*steps, *(each for loop in loops for each in _concatenations(names, loop))]
    suspects = [
        step
        for step in steps
        if (step.cost and (step.cost.fits or ["cpu"])[0] not in _WAITS)
        or step.name == "loop"
        or step.is_recursive
        or step.is_opaque
        if not (step.cost and step.cost.spins) or step.statement in headers
    ]
    guess_ms = {step: _guess_ms(names, anchor, step) for step in suspects}
    for loop in loops:
        # The outermost of nested loops stands for them all.
        inner = [each for each in loops if _lies_in(each, loop)]
        guess_ms[loop] = max(guess_ms[each] for each in [loop, *inner])
    suspects.sort(key=lambda s: (s.route.doubt is not None, s.route.is_once, -guess_ms[s], s.loops))
    # A line's known call has the better advice than the loop that it also is.
    known = {step.statement: step for step in reversed(suspects) if step.cost}
    return [known.get(s.statement, s) if s.name == "loop" else s for s in suspects]


def has_spawned(anchor: Anchor) -> bool:
    return anchor.threads_created >= max(anchor.count / 2, _MANY_THREADS)


def _guess_ms(names: Names, anchor: Anchor, step: Step) -> float:
    repeats = math.prod(_ROUNDS if each is None else each for each in rounds(names, step))
    if not (cost := step.cost):
        if step.is_recursive:
            return _ROUND_MS * _ROUNDS * repeats
        if step.is_opaque:
            return _OPAQUE_MS
        own = step.block and rounds_of(names, step.block, step.place)
        calls = sum(step.block in call.blocks for call in step.place.declaration.calls)
        return _ROUND_MS * repeats * (own or _ROUNDS) * (1 + min(calls, 10) / 10)
    guess_ms = cost.usual_ms * repeats
    slices = [c for c in anchor.children if cost.slices and re.fullmatch(cost.slices, c.name)]
    slices_ms = sum(child.total_ms for child in slices)
    is_measured = slices_ms > _TELLING_SHARE * anchor.total_ms
    if cost.spins or (cost.spawns and has_spawned(anchor)) or is_measured:
        return _above_guesses(guess_ms)
    if step.name.startswith("JSON") and (call := call_of(step)) and not call.arguments:
        return 0  # an empty one parses nothing
    if "binder" in cost.fits[:1]:
        is_absent = anchor.activity == "cpu" and _share(anchor, "cpu") > 0.98
        is_own = (waker := chief_waker(anchor)) and waker.in_same_process
        waited = _share(anchor, "binder") + (0 if is_own else _share(anchor, "wait"))
        is_telling = waited > _TELLING_SHARE
        return _above_guesses(guess_ms) if is_telling else 0 if is_absent else guess_ms
    if any(each in cost.fits and _share(anchor, each) > _TELLING_SHARE for each in _HELD_UP):
        return guess_ms * _ROUNDS
    # Its slice shows that it was quick.
    return _ROUND_MS if slices else guess_ms


def _above_guesses(guess_ms: float) -> float:
    return 1e12 * (1 + guess_ms)


def _share(anchor: Anchor, activity: Activity) -> float:
    return anchor.states.get(activity, 0) / (anchor.total_ms or 1)


def _lies_in(step: Step, loop: Step) -> bool:
    return step.block is not None and loop.block in step.block.blocks


def _concatenations(names: Names, loop: Step) -> Iterator[Step]:
    """`text += more` in the loop, which copies all that came before in each round."""
    lambdas = [m for m in loop.place.declaration.members if m.passed_to and m.line == loop.line]
    for place in [loop.place] if loop.block else map(loop.place.at, lambdas):
        for write in place.declaration.writes:
            is_inside = loop.block in write.blocks if loop.block else True
            if not is_inside or not (found := names.variable(write, place)):
                continue
            variable = found[0]
            is_text = variable.type == "String" or any(isinstance(v, str) for v in variable.values)
            grows = any(
                value is None
                or (
                    isinstance(value, Operation)
                    and value.operator == "+"
                    and any(
                        isinstance(e, Name) and (e.name, e.line) == (write.name, write.line)
                        for e in value.operands
                    )
                )
                for value in variable.values[1:]
            )
            if is_text and grows and not loop.line < variable.line <= write.line:
                cost, loops = costly_calls("+=")[0], loop.loops + 1
                yield Step(place, write.line, "+=", loop.route, loops, cost=cost)
