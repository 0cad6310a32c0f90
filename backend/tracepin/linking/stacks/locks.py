"""Links both sides of a contended monitor: where a thread waited, and where the owner was."""

from collections import Counter

from tracepin.domain.anchor import Anchor, Frame, LockWait
from tracepin.domain.source import Location
from tracepin.linking.causes import explain
from tracepin.linking.found import Link
from tracepin.linking.names import Names
from tracepin.linking.program import Place
from tracepin.linking.sections import Extent
from tracepin.linking.site import Site
from tracepin.linking.stacks.frames import ANOTHER_REVISION, Spot, spots
from tracepin.linking.tables import costly_calls
from tracepin.syntax.outline import Declaration

_MOST = 0.5
_OWNER_DID = {
    "cpu": "ran",
    "runnable": "waited for a CPU",
    "sleep": "slept",
    "wait": "waited for another thread",
    "lock": "waited for another lock",
    "binder": "waited for another process",
    "io": "waited for the disk",
    "gc": "waited for the garbage collector",
}


def lock_link(names: Names, anchor: Anchor) -> Link | None:
    """None unless the method that waited is of this source."""
    waits = _worst_waits(anchor)
    frame = waits[0].blocked if waits else None
    found = spots(names, frame) if frame else []
    if not frame or not found:
        return None
    spot = found[0]
    locks = [line for line, lines, _ in _locks_in(spot) if not spot.lines or spot.lines[0] in lines]
    doubts = list(spot.doubts)
    if not locks:
        # The function's other locks are the best guess at where this one has moved.
        locks = [line for line, _, _ in _locks_in(spot)]
        doubts.append(
            f"The trace puts the wait at {spot.location}, where this source takes no lock."
        )
    total_ms = max(sum(wait.wait_ms for wait in anchor.locks), anchor.states.get("lock", 0))
    is_most = sum(wait.wait_ms for wait in waits) > _MOST * total_ms or not total_ms
    causes = [spot.place.location(line) for line in locks] or [spot.location]
    return Link(
        sites=[each.location for each in found] if found[1:] or locks[1:] else causes,
        causes=causes[:3],
        site_is_named=True,
        cause_is_singled_out=len(locks) == len(found) == 1 and is_most,
        doubts=doubts,
        reason="The trace names the method that waited for the lock."
        + " No one lock accounts for most of the wait." * (not is_most),
        fix=costly_calls("synchronized")[0].fix,
    )


def owner_side(names: Names, anchor: Anchor) -> tuple[list[Location], str]:
    """Where the owner took the lock, then what it likeliest did there; and a sentence on it."""
    wait = _worst_owned(anchor)
    if not wait or not wait.owner:
        return [], ""
    who = wait.owner_thread or "Another thread"
    did = _OWNER_DID.get(wait.owner_activity or "")
    meanwhile = f", and mostly {did} meanwhile" if did else ""
    found = spots(names, wait.owner)
    if len(found) != 1:
        return [each.location for each in found], f"{who} held the lock{meanwhile}."
    spot = found[0]
    # ART gives the line at which the owner took the lock, or the one that it had reached.
    held = [
        (line, extent)
        for line, _, extent in _locks_in(spot)
        if extent and (not spot.lines or spot.lines[0] in _lines_held(spot, line))
    ]
    related = [spot.location]
    if held and (spot.lines or not held[1:]):
        line, extent = held[-1]
        related = [spot.place.location(line)]
        inside = Anchor(name=anchor.name, activity=wait.owner_activity or "unknown")
        work = explain(names, inside, [Site(related[0], [extent], True, "")]).causes
        related += [each for each in work if each != related[0]][:1]
    at = f", likeliest at {_short(related[1])}" if did and related[1:] else ""
    return related, f"{who} held the lock from {_short(related[0])}{meanwhile}{at}."


def owner_doubts(names: Names, anchor: Anchor) -> list[str]:
    """If the owner's line is of another revision, so may the waiter's be."""
    wait = _worst_owned(anchor)
    found = spots(names, wait.owner) if wait and wait.owner else []
    return [doubt for spot in found[:1] for doubt in spot.doubts if ANOTHER_REVISION in doubt]


def _worst_owned(anchor: Anchor) -> LockWait | None:
    waits = _worst_waits(anchor)
    return max(waits, key=lambda each: (bool(each.owner), each.wait_ms), default=None)


def _short(location: Location) -> str:
    return str(location).rpartition("/")[2]


def _worst_waits(anchor: Anchor) -> list[LockWait]:
    """Those of the one place that waited longest, whoever the owner was."""

    def key(frame: Frame | None) -> tuple[str, int | None] | None:
        return (frame.function, frame.line) if frame else None

    waited: Counter[object] = Counter()
    for wait in anchor.locks:
        waited[key(wait.blocked)] += round(wait.wait_ms * 1000)
    worst = [place for place, _ in waited.most_common(1)]
    return [wait for wait in anchor.locks if key(wait.blocked) in worst]


def _locks_in(spot: Spot) -> list[tuple[int, range, Extent | None]]:
    """Each statement that takes a monitor, the lines ART may give for it, and what it guards."""
    found: list[tuple[int, range, Extent | None]] = []
    for body in spot.meaning.bodies:
        place = Place(spot.file, body)
        for block in body.blocks:
            if block.kind == "lock":
                # A synchronized method waits at its first statement.
                last = block.end_line if block.start == body.start else block.line
                extent = Extent(place, block.start, block.end)
                found.append((block.line, range(block.line, last + 1), extent))
        for call in body.calls:
            guarded = [each for each in call.arguments if isinstance(each, Declaration)]
            # `wait` takes the monitor again before it returns.
            if call.name in ("synchronized", "wait"):
                inner = Extent(place.at(guarded[-1])) if guarded else None
                found.append((call.line, range(call.line, call.line + 1), inner))
    # A block inside a synchronized method is the nearer answer for its own line.
    exact = [each for each in found if spot.lines == (each[0],)]
    return exact or sorted(found, key=lambda each: each[0])


def _lines_held(spot: Spot, line: int) -> range:
    blocks = [block for body in spot.meaning.bodies for block in body.blocks]
    ends = [block.end_line for block in blocks if block.line == line]
    ends += [call.end_line for call in spot.meaning.calls if call.line == line]
    return range(line, max(ends, default=line) + 1)
