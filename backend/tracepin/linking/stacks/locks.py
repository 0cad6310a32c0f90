"""The statements at which a frame may have waited for a lock, or have taken one."""

from dataclasses import dataclass

from tracepin.linking.facts.files import Place
from tracepin.linking.stacks.frames import Spot
from tracepin.linking.walk.sections import Extent
from tracepin.syntax.outline import Declaration

_MONITOR = ("synchronized", "wait")
_TAKING = ("lock", "lockInterruptibly", "acquire", "acquireUninterruptibly", "tryLock")
_RELEASING = ("unlock", "release", "use", "close")
_MAX_WRAPPER_CALLS = 4


@dataclass(frozen=True)
class Lock:
    line: int
    waits_at: range  # the lines that ART may give for a wait for it
    held_at: range
    guarded: Extent | None
    is_monitor: bool = True


def locks_in(spot: Spot) -> list[Lock]:
    found = []
    for body in spot.meaning.bodies:
        place = Place(spot.file, body)
        for block in (each for each in body.blocks if each.kind == "lock"):
            # A synchronized method waits at its first statement.
            held = range(block.line, block.end_line + 1)
            waits = held if block.start == body.start else held[:1]
            found.append(Lock(block.line, waits, held, Extent(place, block.start, block.end)))
        # `wait` takes the monitor again before it returns.
        for call in (c for c in body.calls if c.name in (*_MONITOR, "withLock", *_TAKING)):
            code = [each for each in call.arguments if isinstance(each, Declaration)]
            held = range(call.line, call.end_line + 1)
            guarded = Extent(place.at(code[-1])) if code else None
            found.append(Lock(call.line, held[:1], held, guarded, call.name in _MONITOR))
    # A block inside a synchronized method is the nearer answer for its own line.
    exact = [each for each in found if spot.lines == (each.line,)]
    return exact or sorted(found, key=lambda each: each.line)


def only_takes_lock(spot: Spot) -> bool:
    """Whether its function wraps a lock: it leaves it held, or runs its caller's code under it."""
    body, names = spot.meaning.declaration, {call.name for call in spot.meaning.calls}
    is_left_held = not names.isdisjoint(_TAKING) and names.isdisjoint(_RELEASING)
    given = {each.name for each in body.parameters}
    runs = (c for c in spot.meaning.calls if c.name in ("run", "call", "get", "invoke", *given))
    is_lent = any(c.name in given or getattr(c.receiver, "name", "") in given for c in runs)
    # One that does more may release the lock by try-with-resources.
    return len(names) <= _MAX_WRAPPER_CALLS and (is_left_held or (is_lent and bool(locks_in(spot))))
