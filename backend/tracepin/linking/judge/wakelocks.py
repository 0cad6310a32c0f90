"""A wakelock's site is where it gets its tag. Its cause is the statement that acquires it."""

from collections.abc import Sequence

from tracepin.domain.source import Link
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import Place
from tracepin.linking.judge.verdict import MAX_CAUSES
from tracepin.linking.resolve.flow import origins
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.site import Site
from tracepin.syntax.outline import Call, Declaration, parts_of


def wakelock_link(resolver: Resolver, sites: Sequence[Site]) -> Link | None:
    """None unless the first site makes a wakelock."""
    line = sites[0].location.line_range.start
    homes = [extent.place for extent in sites[0].extents[:1]]
    calls = (call for home in homes for call in home.declaration.calls)
    made = next((c for c in calls if (c.name, c.line) == ("newWakeLock", line)), None)
    if not made:
        return None
    acquiring = [
        (call, place)
        for place in homes[0].file.places
        for call in place.declaration.calls
        if call.name == "acquire" and _is_on(resolver, call, place, made)
    ]
    # With a timeout it lets go by itself.
    acquiring.sort(key=lambda each: bool(each[0].arguments))
    found = f"{len(sites)} places fit equally well." if sites[1:] else "Its tag is written here."
    return Link(
        sites=[site.location for site in sites],
        causes=[place.location(call.line) for call, place in acquiring[:MAX_CAUSES]],
        site_is_named=sites[0].is_named,
        cause_basis="fits",
        doubts=[doubt("wakelock")],
        reason=found,
    )


def _is_on(resolver: Resolver, call: Call, place: Place, made: Call) -> bool:
    """Also through `lazy { made }`, and inside `made.apply { ... }`."""
    taker = place.declaration.passed_to
    receiver = call.receiver or (taker.receiver if taker else None)
    parts = [
        p for origin, _ in origins(resolver, receiver, place, far=True) for p in parts_of(origin)
    ]
    blocks = [
        e for p in parts if isinstance(p, Call) for e in p.arguments if isinstance(e, Declaration)
    ]
    return made in parts or any(made in block.calls for block in blocks)
