"""Checks a call path that someone else proposes, by the rules that the linker holds itself to."""

from collections.abc import Sequence
from dataclasses import replace

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Location
from tracepin.linking.causes import Verdict, judge, link_of, reach
from tracepin.linking.found import Link
from tracepin.linking.names import Names
from tracepin.linking.reach import Bounds, holds
from tracepin.linking.site import Site
from tracepin.linking.step import Step

# One path is worth more patience than every anchor of a trace.
_BOUNDS = Bounds(depth=24, functions=1500)
_UNRELATED = "The cited code is not the site of {}, and is not reached from it on the same thread."


def check_sites(
    names: Names, anchor: Anchor, sites: Sequence[Site], locations: Sequence[Location]
) -> Link:
    for site in sites:
        reached = reach(names, anchor, site, replace(_BOUNDS, guide=tuple(locations)))
        verdict = _narrowed(judge(anchor, reached), reached.steps, site, locations)
        if verdict:
            return link_of([site, *(each for each in sites if each is not site)], verdict)
    return Link(reason=_UNRELATED.format(anchor.name))


def check_link(anchor: Anchor, link: Link, locations: Sequence[Location]) -> Link:
    """For a link that the trace gives whole, such as a stack's."""
    known = [*link.sites, *link.calls, *link.causes, *link.related]
    if not any(_overlap(ours, theirs) for ours in known for theirs in locations):
        return Link(reason=_UNRELATED.format(anchor.name) if known else link.reason)
    if any(_overlap(ours, theirs) for ours in link.causes[:1] for theirs in locations):
        return link
    return link.model_copy(update={"doubts": [*link.doubts, "The likeliest cause is not cited."]})


def _narrowed(
    verdict: Verdict, steps: list[Step], site: Site, locations: Sequence[Location]
) -> Verdict | None:
    def is_cited(location: Location) -> bool:
        return any(_overlap(location, each) for each in locations)

    def is_on_the_way(location: Location, step: Step) -> bool:
        callees = [place for place, _ in step.route.hops[1:]] + [step.place] * bool(step.route.hops)
        lines = [site.location, step.location, *(p.location(line) for p, line in step.route.hops)]
        headers = [each.location() for each in callees]
        return any(_overlap(location, each) for each in lines + headers) or any(
            holds(place, location) and location.line_range.start != location.line_range.end
            for place in callees
        )

    cited = [step for step in verdict.steps if is_cited(step.location)]
    if cited:
        is_ours = cited[0] is verdict.steps[0]
        result = replace(verdict, steps=cited, is_singled_out=verdict.is_singled_out and is_ours)
    elif others := [step for step in steps if is_cited(step.location)]:
        doubt = "The cited statement is reached, but nothing shows that it took the time."
        result = Verdict(others[-1:], "The section reaches the cited code.", False, [doubt])
    elif is_cited(site.location) and len(locations) == 1:
        return Verdict([], "No statement in the section was cited.")
    else:
        return None
    strays = [each for each in locations if not any(is_on_the_way(each, s) for s in result.steps)]
    if strays and not cited:
        return None
    doubts = [f"{each} is not on the path from the site to the cause." for each in strays]
    return replace(result, doubts=[*result.doubts, *doubts])


def _overlap(ours: Location, theirs: Location) -> bool:
    is_same_file = (ours.codebase_id, ours.file_path) == (theirs.codebase_id, theirs.file_path)
    return is_same_file and theirs.line_range.covers(ours.line_range.start)
