"""The order in which to suspect statements when the thread ran, and nothing names the code.

Each gets a rough time: what such a call usually takes, times the rounds of its loops. What the
trace did record (child slices, binder calls, disk waits, new threads) takes the place of the guess.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from tracepin.domain.anchor import Activity, Anchor
from tracepin.linking.doubts import doubt
from tracepin.linking.judge import shown
from tracepin.linking.judge.verdict import WAITED, Verdict
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.tables import effect_named
from tracepin.linking.walk.edges import Use
from tracepin.linking.walk.forward import Walk
from tracepin.linking.walk.step import Guard, Step
from tracepin.syntax.outline import Block, Call, Name, Operation, parts_of

_ROUNDS = 100  # of a loop that the source does not count
_ROUND_MS = 0.01  # of a loop with no known call in it
_LIBRARY_MS = 0.001
# Above every guess.
_MEASURED_MS = 1e12
# A call is no suspect for more than so many times what it usually takes.
_SLOWEST = 50
# An activity with this share of the time points at the statements that fit it.
_TELLING_SHARE = 0.15
_HELD_UP: tuple[Activity, ...] = ("io", "gc")
_WAITS = ("sleep", "wait", "lock")


def suspected(anchor: Anchor, walk: Walk) -> Verdict:
    ranked = _ranked(walk.resolver, anchor, walk.steps)
    suspects = [step for step, _ in ranked]
    blocking = [
        s
        for s in walk.steps
        if s.effect and set(s.effect.fits[:1]) & {*_WAITS} and not s.effect.weak
    ]
    doubts = [doubt(anchor.activity if anchor.activity not in WAITED else "no_fit")]
    if anchor.activity == "unknown":
        timed = [step for step in blocking if shown.lasts(anchor, step.use.durations_ms)]
        suspects = [*timed, *suspects, *blocking]
        suspects.sort(key=lambda step: (step.route.doubt is not None, step.route.is_once))
        doubts = [doubts[0].model_copy(update={"remedy": "record_scheduling"})]
    elif blocking and not suspects:
        doubts.append(doubt("only_waits", name=blocking[0].name))
    effect = suspects[0].effect if suspects else None
    reason = (
        f"The likeliest statement {effect.what}{' in a loop' * bool(suspects[0].route.loops)}."
        if effect
        else ""
    )
    is_measured = bool(ranked) and ranked[0][0] is suspects[0] and ranked[0][1] >= _MEASURED_MS
    is_measured = is_measured and not (effect and effect.spins)
    return Verdict(suspects, reason, "fits" if is_measured else "guess", None, doubts)


def _ranked(resolver: Resolver, anchor: Anchor, steps: list[Step]) -> list[tuple[Step, float]]:
    """Those that can keep a thread running for so long, likeliest first."""
    loops = [step for step in steps if step.name == "loop"]
    headers = {step.statement for step in loops}
    steps = [*steps, *(each for loop in loops for each in _concatenations(resolver, loop))]
    guess_ms = {
        step: _guess_ms(resolver, anchor, step) for step in steps if _can_run_long(step, headers)
    }
    for loop in loops:
        # The outermost of nested loops stands for them all.
        inner = [e for e in loops if isinstance(e.node, Block) and loop.node in e.node.blocks]
        guess_ms[loop] = max(guess_ms[each] for each in [loop, *inner])
    each_ms = anchor.total_ms / max(anchor.count, 1)
    found = [
        s for s, ms in guess_ms.items() if not _is_bounded(resolver, s) or ms * _SLOWEST >= each_ms
    ]
    found.sort(
        key=lambda s: (s.route.doubt is not None, s.route.is_once, -guess_ms[s], len(s.route.loops))
    )
    # A line's known call has the better advice than the loop that it also is.
    known = {step.statement: step for step in reversed(found) if step.effect}
    return [(known.get(s.statement, s) if s.name == "loop" else s, guess_ms[s]) for s in found]


def _can_run_long(step: Step, headers: set[tuple[object, int]]) -> bool:
    if not (effect := step.effect):
        return step.name == "loop" or step.is_recursive or step.use.is_library
    return not set(effect.fits[:1]) & {*_WAITS} and (not effect.spins or step.statement in headers)


def _is_bounded(resolver: Resolver, step: Step) -> bool:
    """Whether its time is about fixed, as opposed to growing with data that only the app knew."""
    effect = step.effect
    is_fixed = bool(effect and effect.weak and not effect.grows)
    return is_fixed and step.route.times(resolver) is not None


def _guess_ms(resolver: Resolver, anchor: Anchor, step: Step) -> float:
    counts = [each.rounds(resolver) for each in step.route.loops]
    repeats = math.prod(_ROUNDS if each is None else each for each in counts)
    if step.name == "loop" and isinstance(step.node, Block | Call):
        own = Guard(step.place, step.line, 0, loop=step.node).rounds(resolver)
        calls = sum(step.node in call.blocks for call in step.place.declaration.calls)
        return _ROUND_MS * repeats * (own or _ROUNDS) * (1 + min(calls, 10) / 10)
    if not (effect := step.effect):
        return _ROUND_MS * _ROUNDS * repeats if step.is_recursive else _LIBRARY_MS
    guess_ms, slices = effect.usual_ms * repeats, shown.writes(step, anchor.children)
    is_measured = sum(child.total_ms for child in slices) > _TELLING_SHARE * anchor.total_ms
    if effect.spins or (effect.spawns and shown.has_spawned(anchor)) or is_measured:
        return _MEASURED_MS * (1 + guess_ms)
    if step.name.startswith("JSON") and step.use.call and not step.use.call.arguments:
        return 0  # an empty one parses nothing

    def share(activity: Activity) -> float:
        return anchor.states.get(activity, 0) / (anchor.total_ms or 1)

    if "binder" in effect.fits[:1]:
        is_own = (waker := shown.chief_waker(anchor)) and waker.in_same_process
        if share("binder") + (0 if is_own else share("wait")) > _TELLING_SHARE:
            return _MEASURED_MS * (1 + guess_ms)
        return 0 if share("cpu") > 0.98 else guess_ms
    if any(each in effect.fits and share(each) > _TELLING_SHARE for each in _HELD_UP):
        return guess_ms * _ROUNDS
    # Its slice shows that it was quick.
    return _ROUND_MS if slices else guess_ms


def _concatenations(resolver: Resolver, loop: Step) -> Iterator[Step]:
    """`text += more` in the loop, which copies all that came before in each round."""
    node = loop.node
    lambdas = [loop.place.at(m) for m in loop.place.declaration.members if m.passed_to is node]
    guard = Guard(loop.place, loop.line, 0, loop=node if isinstance(node, Block | Call) else None)
    route = replace(loop.route, guards=(*loop.route.guards, guard))
    for place in lambdas or [loop.place] * isinstance(node, Block):
        for write, value in place.declaration.assignments:
            held = (lambdas or node in write.blocks) and resolver.variable(write, place)
            is_again = any(isinstance(e, Name) and e.name == write.name for e in parts_of(value))
            grows = value is None or (
                isinstance(value, Operation) and (value.operator == "+=" or is_again)
            )
            is_kept = held and not loop.line < held[0].line <= write.line
            if is_kept and grows and "String" in resolver.type_of(write, place).words:
                yield Step(place, write.line, "+=", route, Use(effect=effect_named("+=")))
