"""Checks a call path that someone else proposes, by the rules that the linker holds itself to."""

from collections.abc import Sequence
from dataclasses import replace

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Link, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.judge import revision
from tracepin.linking.judge.sections import judge
from tracepin.linking.judge.verdict import Verdict, link_of
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.site import Site
from tracepin.linking.walk.step import Step

_UNRELATED = "The cited code is not the site of {}, and is not reached from it on the same thread."


def check_sites(
    resolver: Resolver, anchor: Anchor, sites: Sequence[Site], cited: Sequence[Location]
) -> Link:
    for site in sites:
        verdict, walk = judge(resolver, anchor, site, guide=cited)
        if narrowed := _narrowed(verdict, walk.steps, site, cited):
            site.doubts += revision.of_site(resolver, anchor, site)
            return link_of(anchor, [site, *(each for each in sites if each is not site)], narrowed)
    return Link(reason=_UNRELATED.format(anchor.name))


def check_link(anchor: Anchor, link: Link, cited: Sequence[Location]) -> Link:
    """For a link that the linker has found by itself."""
    known = [*link.sites, *link.calls, *link.causes, *link.related]
    if not any(is_cited(each, cited) for each in known):
        return Link(reason=_UNRELATED.format(anchor.name)) if known else link
    if any(is_cited(each, cited) for each in link.causes[:1]):
        return link
    return link.model_copy(update={"doubts": [*link.doubts, doubt("not_cited")]})


def is_cited(ours: Location, cited: Sequence[Location]) -> bool:
    same = (e for e in cited if (e.codebase_id, e.file_path) == (ours.codebase_id, ours.file_path))
    return any(each.line_range.covers(ours.line_range.start) for each in same)


def _narrowed(
    verdict: Verdict, steps: list[Step], site: Site, cited: Sequence[Location]
) -> Verdict | None:
    def is_on_the_way(location: Location, step: Step) -> bool:
        callees = [place for place, _ in step.route.hops[1:]] + [step.place] * bool(step.route.hops)
        lines = [site.location, step.location, *(p.location(line) for p, line in step.route.hops)]
        lines += [each.location() for each in callees]
        # Where a callee was handed over or stored is a part of how it is reached.
        names = {each.declaration.name for each in callees}
        lines += [
            p.location(use.line)
            for file in files
            for n in names
            for use, p in file.uses.get(n, ())
            if getattr(use, "is_reference", False)
        ]
        is_stretch = location.line_range.start != location.line_range.end
        return any(is_cited(e, [location]) for e in lines) or (
            is_stretch and any(e.holds(location) for e in callees)
        )

    files = {step.place.file for step in steps}
    if ours := [step for step in verdict.steps if is_cited(step.location, cited)]:
        is_first = ours[0] is verdict.steps[0]
        result = replace(
            verdict, steps=ours, doubts=verdict.doubts + [doubt("not_cited")] * (not is_first)
        )
    elif others := [step for step in steps if is_cited(step.location, cited)]:
        result = Verdict(
            others[-1:], "The section reaches the cited code.", doubts=[doubt("not_shown")]
        )
    elif is_cited(site.location, cited) and len(cited) == 1:
        return Verdict([], "No statement in the section was cited.", doubts=[doubt("not_cited")])
    else:
        return None
    strays = [each for each in cited if not any(is_on_the_way(each, s) for s in result.steps)]
    if strays and not ours:
        return None
    return replace(result, doubts=[*result.doubts, *(doubt("stray", each) for each in strays)])
