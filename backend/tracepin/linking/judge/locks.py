"""The Named proof for locks: where a thread waited, and where the lock's holder was."""

from collections import Counter
from collections.abc import Sequence

from tracepin.domain.anchor import Anchor, Frame, LockWait, Stack
from tracepin.domain.source import Doubt, Link, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.judge import revision
from tracepin.linking.judge.named import fix_for
from tracepin.linking.judge.sections import judge
from tracepin.linking.judge.verdict import MAX_CAUSES, MOST, WAITED, fewest
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.site import Site
from tracepin.linking.stacks.callers import Placed, placed
from tracepin.linking.stacks.frames import spots
from tracepin.linking.stacks.locks import locks_in, only_takes_lock
from tracepin.linking.tables import effect_named

_DID = WAITED | {
    "cpu": "ran",
    "runnable": "waited for a CPU",
    "gc": "waited for the garbage collector",
}
_HOLDER_FIX = "Do this outside the lock, and hold the lock only while shared state changes."
_WAITER_FIX = (
    "Find the holder in a dump of all threads, such as a bug report's. "
    "Meanwhile, do not take this lock on the main thread."
)
_NO_HOLDER = {"missing": "holder_missing", "unknown": "holder_unknown"}
_NO_HOLDER |= dict.fromkeys(("named", "inferred"), "holder_elsewhere")


def contention_link(resolver: Resolver, anchor: Anchor) -> Link | None:
    """A contention slice proves the lock's line. None unless that method is of this source."""
    waits = _worst_waits(anchor)
    found = spots(resolver, waits[0].blocked) if waits and waits[0].blocked else []
    if not found:
        return None
    spot, doubts = found[0], list(revision.of_spot(found[0]))
    monitors = [each for each in locks_in(spot) if each.is_monitor]
    lines = [e.line for e in monitors if not spot.lines or spot.lines[0] in e.waits_at]
    if not lines:
        # The function's other locks are the best guess at where this one has moved.
        lines = [each.line for each in locks_in(spot)]
        doubts.append(doubt("no_lock", spot.location))
    elif len(set(lines)) > 1:
        doubts.append(doubt("several_locks", symbol=spot.meaning.declaration.symbol))
    total_ms = max(sum(wait.wait_ms for wait in anchor.locks), anchor.states.get("lock", 0))
    if total_ms and sum(wait.wait_ms for wait in waits) <= MOST * total_ms:
        doubts.append(doubt("minor_lock"))
    causes = [spot.place.location(line) for line in dict.fromkeys(lines)] or [spot.location]
    return Link(
        sites=[each.location for each in found] if found[1:] or causes[1:] else causes,
        causes=causes[:MAX_CAUSES],
        site_is_named=True,
        proof="named",
        cause_basis="named",
        doubts=doubts,
        reason="The trace names the method that waited for the lock.",
        fix=effect_named("synchronized").fix,
    )


def dumped_link(resolver: Resolver, anchor: Anchor) -> Link | None:
    """In a dump or a log, the waiter is the site and the holder's statement the cause."""
    if not (wait := _worst_owned(anchor)):
        return None
    is_logged = anchor.stack_unit == "ms" or not anchor.stacks
    frames = [*filter(None, [wait.blocked])] if is_logged else anchor.stacks[0].frames
    waiter = _deepest(resolver, frames)
    waited = _waited_at(resolver, anchor, waiter) if waiter else Link()
    # The end of a chain of holders is the one that holds everyone up.
    stacks = [(each.name, each.frames) for each in reversed(wait.owners)]
    stacks += [(wait.owner_thread or "Another thread", [wait.owner])] if wait.owner else []
    for thread, frames in stacks:
        if holder := _deepest(resolver, frames):
            return _held_at(resolver, anchor, wait, waited, thread, holder)
    if not waiter:
        return None
    why = _NO_HOLDER[wait.owner_basis if wait.owner_thread else "unknown"]
    return waited.model_copy(
        update={
            "doubts": fewest([*waited.doubts, doubt(why, thread=wait.owner_thread)]),
            "fix": (stacks and fix_for(anchor, waiter, [waiter.spot.place])) or _WAITER_FIX,
        }
    )


def _deepest(resolver: Resolver, frames: list[Frame]) -> Placed | None:
    return next(iter(placed(resolver, [Stack(frames=frames, weight=1)])), None)


def _waited_at(resolver: Resolver, anchor: Anchor, waiter: Placed) -> Link:
    spot, doubts = waiter.spot, list(revision.of_stack(resolver, anchor, waiter))
    way = [spot, *waiter.callers(resolver)]
    taker = next((each for each in way if not only_takes_lock(each)), way[-1])
    sites = [each.location for each in (waiter.spots if taker is spot else [taker])]
    own = [spot.place.location(each.line) for each in locks_in(spot)]
    causes = sites[:1]
    # Inside a library's call it is the library's lock, of which the source shows nothing.
    if spot.lines and not waiter.depth:
        if not any(spot.lines[0] in each.waits_at for each in locks_in(spot)):
            doubts.append(doubt("no_lock", spot.location))
            sites = causes = own[:1] or causes
    elif not spot.lines and len(own) == len(sites) == 1:
        sites = causes = own
    reason = "The thread waited for a lock here."
    return Link(
        sites=sites,
        causes=causes,
        site_is_named=True,
        cause_basis="named",
        doubts=doubts,
        reason=reason,
    )


def _held_at(
    resolver: Resolver, anchor: Anchor, wait: LockWait, waited: Link, thread: str, holder: Placed
) -> Link:
    doubts = [*waited.doubts, *revision.of_stack(resolver, Anchor(name=anchor.name), holder)]
    if wait.owner_basis != "named":
        doubts.append(doubt("holder_inferred", thread=thread))
    if not (holder.spot.is_exact or holder.spot.misfit) or holder.spots[1:]:
        doubts.append(doubt("no_line", symbol=holder.spot.meaning.declaration.symbol))
    if not waited.sites:
        doubts.append(doubt("inferred_site"))
    causes = [holder.spot.place.location(line) for line in holder.likely_lines[:MAX_CAUSES]]
    related = _taken_at(resolver, anchor, wait)[0][:1]
    related += [each.location for each in holder.callers(resolver)][:2]
    who = "The thread waited for a lock here" if waited.sites else "A library waited for a lock"
    return Link(
        sites=waited.sites or causes[:1],
        causes=causes,
        related=[each for each in dict.fromkeys(related) if each not in causes],
        site_is_named=bool(waited.sites),
        proof="named",
        cause_basis="named",
        doubts=fewest(doubts),
        reason=f"{who}, while {thread} was at {_short(causes[0])}.",
        fix=_HOLDER_FIX,
    )


def with_owner(resolver: Resolver, anchor: Anchor, link: Link) -> Link:
    """Adds where the owner of a contended monitor took it, and what it likeliest did there."""
    wait = _worst_owned(anchor)
    if not wait or not wait.owner:
        return link
    related, is_one, moved = _taken_at(resolver, anchor, wait)
    did = _DID.get(wait.owner_activity or "")
    said = f"{wait.owner_thread or 'Another thread'} held the lock"
    said += f" from {_short(related[0])}" if is_one else ""
    said += f", and mostly {did} meanwhile" if did else ""
    said += f", likeliest at {_short(related[1])}." if did and is_one and related[1:] else "."
    if not link.sites and related:
        doubts = [doubt("inferred_site"), *moved]
        return Link(
            sites=related[:1],
            related=related[1:],
            doubts=doubts,
            reason=f"A library waited. {said}",
        )
    related = [each for each in related if each not in (*link.sites, *link.causes[:1])]
    changes = {
        "related": [*link.related, *related],
        "reason": f"{link.reason} {said}",
        "doubts": link.doubts + moved,
    }
    return link.model_copy(update=changes)


def _taken_at(
    resolver: Resolver, anchor: Anchor, wait: LockWait
) -> tuple[list[Location], bool, list[Doubt]]:
    found = spots(resolver, wait.owner) if wait.owner else []
    if len(found) != 1:
        return [each.location for each in found], False, []
    spot = found[0]
    # If the owner's line is of another revision, so may the waiter's be.
    moved = [
        each for each in revision.of_spot(spot) if spot.misfit in ("line_outside", "line_blank")
    ]
    # ART gives the line at which the owner took the lock, or the one that it had reached.
    held = [
        e for e in locks_in(spot) if e.guarded and (not spot.lines or spot.lines[0] in e.held_at)
    ]
    if not held or not held[-1].guarded or (held[1:] and not spot.lines):
        return [spot.location], True, moved
    site = Site(spot.place.location(held[-1].line), [held[-1].guarded], True, "")
    inside = Anchor(name=anchor.name, activity=wait.owner_activity or "unknown")
    work: Sequence[Location] = (
        [s.location for s in judge(resolver, inside, site)[0].steps[:2]]
        if anchor.type != "stack"
        else []
    )
    return [site.location, *[each for each in work if each != site.location][:1]], True, moved


def _worst_owned(anchor: Anchor) -> LockWait | None:
    return max(
        _worst_waits(anchor), key=lambda each: (bool(each.owner), each.wait_ms), default=None
    )


def _worst_waits(anchor: Anchor) -> list[LockWait]:
    """Those of the one place that waited longest, whoever the owner was."""

    def key(frame: Frame | None) -> tuple[str, int | None] | None:
        return (frame.function, frame.line) if frame else None

    waited: Counter[object] = Counter()
    for wait in anchor.locks:
        waited[key(wait.blocked)] += round(wait.wait_ms * 1000)
    worst = [place for place, _ in waited.most_common(1)]
    return [wait for wait in anchor.locks if key(wait.blocked) in worst]


def _short(location: Location) -> str:
    return str(location).rpartition("/")[2]
