"""All that speaks for the source being another revision than what ran.

The usual fixes keep the label and the slow statement: they move it to another thread, switch it
off, or do it less often. So an old trace fits the fixed source in all but these ways.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tracepin.domain.anchor import Anchor, Frame
from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import JVM, Place
from tracepin.linking.judge.shown import lasts, latest_ms, waits_ms
from tracepin.linking.resolve.flow import origins
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import CONSTRUCTOR, FrameName, parse
from tracepin.linking.resolve.values import ceiling, is_switched_off, unit_ms
from tracepin.linking.sites.site import Site
from tracepin.linking.stacks.callers import Placed, is_generated, spots_at
from tracepin.linking.stacks.frames import Spot, files_of, has_own_lines
from tracepin.linking.walk.step import Guard, Step
from tracepin.linking.walk.threads import abandoned, thread_of, unused
from tracepin.syntax.outline import Call, Expression, Name, Operation, parts_of, spelled

# The framework calls these directly: nothing that is posted runs inside them.
_LIFECYCLE = re.compile(r"bindApplication|activity(Start|Resume)|perform(Create|Start|Resume):.*")
_IS_MAIN = re.compile(r"is(?:On)?(?:Main|U[iI])Thread")
# An inlined function, or R8, gives such lines to the very source that ran.
_NO_SIGN = (None, "line_past_end", "line_renumbered", "name_alone", "merged")


@dataclass(frozen=True)
class Fit:
    """How the frames that have a line fit one revision."""

    files: frozenset[tuple[str, str]]  # each a codebase's id and a path
    fitting: int
    misfitting: int


def fit_of(resolver: Resolver, anchor: Anchor) -> Fit:
    stacks = [stack.frames for stack in anchor.stacks]
    stacks += [each.frames for lock in anchor.locks for each in lock.owners]
    stacks += [[frame] for lock in anchor.locks for frame in (lock.blocked, lock.owner) if frame]
    files, fits = set(), dict[object, bool]()
    with_line = [
        (each, at) for each in stacks for at, f in enumerate(each) if f.line and has_own_lines(f)
    ]
    for frames, depth in with_line:
        frame, found = frames[depth], spots_at(resolver, frames, depth)
        homes = [
            f
            for f in files_of(resolver, frame, parse(frame.function))
            if f.scope.kind == "app_source"
        ]
        if homes and (found or not (is_generated(frame) or "native" in (frame.file or "").lower())):
            files |= {(file.scope.codebase_id, file.path) for file in homes}
            if not any(each.misfit == "line_calls_nothing" for each in found):
                is_fit = any(each.misfit in _NO_SIGN for each in found)
                fits.setdefault((frame.function, frame.line), is_fit)
    return Fit(frozenset(files), sum(fits.values()), len(fits) - sum(fits.values()))


def of_no_site(resolver: Resolver, anchor: Anchor) -> str:
    """Where no frame's function was found, though its class was."""
    fit = fit_of(resolver, anchor)
    if not fit.misfitting:
        return ""
    path = min(fit.files)[1]
    return f"{path} has a frame's class but not its function, so it looks like another revision."


def of_site(resolver: Resolver, anchor: Anchor, site: Site) -> Iterator[Doubt]:
    if site.misfit_line and site.kind == "probe":
        yield doubt("statement_changed", site.location)
    elif site.misfit_line:
        yield doubt("line_outside", symbol=site.location.symbol, line=site.misfit_line)
    if site.home:
        yield from _of_thread(resolver, anchor, site.home)


def of_spot(spot: Spot) -> Iterator[Doubt]:
    frame: Frame = spot.frame
    if spot.misfit:
        symbol, name = spot.meaning.declaration.symbol or spot.file.path, parse(frame.function)
        yield doubt(
            spot.misfit,
            symbol=symbol,
            line=frame.line,
            file=frame.file,
            callee=spot.callee,
            name=name,
        )
    if frame.alternatives:
        yield doubt("one_short_name", count=len(frame.alternatives) + 1)


def of_stack(resolver: Resolver, anchor: Anchor, deepest: Placed) -> Iterator[Doubt]:
    """Most frames have no line, so that only names tie them to a statement. A fix keeps those."""
    spot, frames = deepest.spot, deepest.stack.frames
    yield from of_spot(spot)
    for caller in deepest.callers(resolver):
        if caller.misfit in ("line_outside", "line_blank", "line_calls_other"):
            yield from of_spot(caller)
    function = spot.meaning.declaration
    is_plain = function.kind == "function" and "operator" not in function.modifiers
    for caller in (
        spots_at(resolver, frames, deepest.depth + 1)[:1] if frames[deepest.depth + 1 :] else ()
    ):
        # A function between the two may have been inlined, so the whole of its file counts.
        is_jvm = caller.file.family == spot.file.family == JVM
        if is_plain and is_jvm and not caller.lines and function.name not in caller.file.uses:
            yield doubt("not_called", symbol=caller.meaning.declaration.symbol, name=function.name)
    if not (spot.is_exact and spot.is_app):
        return
    for place in map(spot.place.at, spot.meaning.bodies):
        for call in (each for each in place.declaration.calls if each.line == spot.lines[0]):
            if is_switched_off(resolver, call, place):
                yield doubt("switched_off")
            elif spot.callee and _means_another(resolver, call, place, spot.callee):
                yield doubt("other_callee", spot.location, name=call.name, callee=spot.callee)
    if anchor.type == "stack" and not spot.frame.line:
        yield from _of_thread(resolver, anchor, spot.place)
    if anchor.stack_unit == "bytes" and (freed := _freed_at(spot)):
        yield doubt("freed", spot.place.location(freed))


def of_durations(resolver: Resolver, anchor: Anchor, visits: list[Step]) -> Iterator[Doubt]:
    """Holds the durations written at one statement, on every way to it, against the trace."""
    seen_ms, call = waits_ms(anchor), visits[0].use.call
    written_ms = [ms for each in visits for ms in each.use.durations_ms or ()]
    if not (seen_ms and call and call.arguments):
        return
    if not all(each.use.durations_ms for each in visits):
        most = max(ceiling(resolver, call.arguments[0], each.place) for each in visits)
        if call.name == "sleep" and not unit_ms(call.receiver) and seen_ms[0] > latest_ms(most):
            yield doubt("other_length", ms=seen_ms[0])
    elif anchor.activity != "sleep":
        yield from [doubt("past_timeout", ms=seen_ms[0])] * (
            seen_ms[0] > latest_ms(max(written_ms))
        )
    elif not lasts(anchor, written_ms):
        yield doubt("other_length", ms=seen_ms[0])


def closed_guard(resolver: Resolver, anchor: Anchor, step: Step) -> Doubt | None:
    """A condition that the thread, a caller's constant or a flag that nothing sets rules out."""
    is_main = anchor.on_main_thread if anchor.thread else None

    def truth(condition: Expression, guard: Guard) -> bool | None:
        names = {each.name for each in parts_of(condition) if isinstance(each, Call | Name)}
        has_looper = bool(names & {"getMainLooper", "mainLooper"})
        match condition:
            case Operation("!", [inner]):
                return None if (value := truth(inner, guard)) is None else not value
            case Operation("!=", operands):
                return truth(Operation("!", [Operation("==", operands)]), guard)
            case Operation("&&" | "||" as operator, operands):
                values, decisive = {truth(each, guard) for each in operands}, operator == "||"
                return decisive if decisive in values else None if None in values else not decisive
            case Operation("==") if has_looper and names & {"myLooper", "currentThread"}:
                return is_main
            case Operation("==", [Name() as left, Name(name=constant)]) if constant.isupper():
                held = resolver.variable(left, guard.place)
                given = (
                    origins(resolver, left, guard.place)
                    if held and held[0] in held[1].bindings
                    else []
                )
                name = getattr(given[0][0], "name", "") if len(given) == 1 else ""
                return name == constant if name.isupper() else None
            case Call(name=name) | Name(name=name) if _IS_MAIN.fullmatch(name) or (
                has_looper and name == "isCurrentThread"
            ):
                return is_main
            case Name() if held := resolver.variable(condition, guard.place):
                is_flag = (
                    "private" in held[0].modifiers and held[0] not in held[1].declaration.parameters
                )
                return False if is_flag and held[0].values == [False] else None
        return None

    closed = (
        g
        for g in step.route.guards
        if truth(g.condition, g) is False or (g.loop and g.rounds(resolver) == 0)
    )
    return next((doubt("guard_closed", each.location) for each in closed), None)


def _of_thread(resolver: Resolver, anchor: Anchor, place: Place) -> Iterator[Doubt]:
    if place.file.family != JVM:
        return
    phase = next(filter(_LIFECYCLE.fullmatch, anchor.parents), None)
    written = thread_of(resolver, place) if anchor.thread is not None else None
    if name := unused(resolver, place) or (phase and not written and abandoned(resolver, place)):
        yield doubt("unused", name=name)
    elif written == "background" and anchor.on_main_thread:
        yield doubt("on_background")
    elif written == "posted" and phase:
        yield doubt("posted", phase=phase)
    elif written == "never":
        yield doubt("switched_off")
    elif written == "main" and not anchor.on_main_thread:
        yield doubt("on_main", thread=anchor.thread)


def _means_another(resolver: Resolver, call: Call, place: Place, callee: FrameName) -> bool:
    if callee.function == CONSTRUCTOR:
        imported = place.file.outline.imports.get(call.name, f"{callee.package}.")
        return call.name == callee.path[-2] and not imported.startswith(f"{callee.package}.")
    if call.name != callee.function or not callee.is_jvm:
        return False
    # The callee is not in the source, since the statement's frame is the deepest that is.
    members, receiver = resolver.members(call, place)
    if any(each.declaration.has_body for each in members):
        return True
    owner = spelled(call.receiver)
    is_static = re.fullmatch(r"[A-Z]\w*[a-z]", owner) and place.file.language == "java"
    return bool(is_static) and not receiver.classes and owner not in callee.path


def _freed_at(spot: Spot) -> int | None:
    """The line that frees what the statement allocates, whichever way its function goes on."""
    body, line = spot.meaning.declaration, spot.lines[0]
    held = [each.name for each in body.variables if each.line == line]
    held += [each.name for each in body.writes if each.line == line]
    later = [b for b in body.blocks if b.kind in ("branch", "catch") and b.line > line]
    for call in body.calls:
        is_it = call.name in ("free", "delete") and [*map(spelled, call.arguments)] == held[:1]
        is_avoidable = any(b.start < call.end and (b.returns or b in call.blocks) for b in later)
        if is_it and held and call.line > line and not is_avoidable:
            return call.line
    return None
