"""Checks a call path that someone else proposes, by the rules that the linker holds itself to."""

from collections.abc import Sequence
from dataclasses import replace

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import Link, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import File, Place
from tracepin.linking.judge import revision
from tracepin.linking.judge.sections import judge
from tracepin.linking.judge.verdict import Verdict, link_of
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.site import Site
from tracepin.linking.walk.step import Step
from tracepin.syntax.outline import Call, Name

_SETTER_LINES = 4
_UNRELATED = "The cited code is not the site of {}, and is not reached from it on the same thread."


def check_sites(
    resolver: Resolver, anchor: Anchor, sites: Sequence[Site], cited: Sequence[Location]
) -> Link:
    paths = {(each.codebase_id, each.file_path) for each in cited}
    facts = resolver.facts
    files = facts.open(each for each in facts.paths if (each[0].codebase_id, each[1]) in paths)
    for site in sites:
        verdict, walk = judge(resolver, anchor, site, guide=cited)
        if narrowed := _narrowed(verdict, walk.steps, site, cited, files):
            site.doubts += revision.of_site(resolver, anchor, site)
            link = link_of(anchor, [site, *(each for each in sites if each is not site)], narrowed)
            handed = [each for step in narrowed.steps[:1] for each in _handing_over(step, files)]
            related = [each for each in handed if is_cited(each, cited) and each not in link.calls]
            return link.model_copy(update={"related": related})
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


def _callees(step: Step) -> list[Place]:
    return [place for place, _ in step.route.hops[1:]] + [step.place] * bool(step.route.hops)


def _handing_over(step: Step, files: Sequence[File]) -> list[Location]:
    """The lines that pass a function of its way as a reference, and those that store it."""
    passing = [
        place.location(use.line)
        for file in files
        for callee in _callees(step)
        for use, place in file.uses.get(callee.declaration.name, ())
        if isinstance(use, Name) and use.is_reference
    ]
    takers = {
        name
        for file in files
        for name, uses in file.uses.items()
        if any(isinstance(use, Call) and at.location(use.line) in passing for use, at in uses)
    }
    storing = [
        place.location(line)
        for file in files
        for place in file.places
        if place.declaration.name in takers and place.declaration.kind != "class"
        for line in range(place.declaration.line, place.declaration.end_line + 1)[:_SETTER_LINES]
    ]
    return list(dict.fromkeys([*passing, *storing]))


def _narrowed(
    verdict: Verdict, steps: list[Step], site: Site, cited: Sequence[Location], files: list[File]
) -> Verdict | None:
    def is_on_the_way(location: Location, step: Step) -> bool:
        callees = _callees(step)
        lines = [site.location, step.location, *(p.location(line) for p, line in step.route.hops)]
        lines += [*(each.location() for each in callees), *_handing_over(step, files)]
        is_stretch = location.line_range.start != location.line_range.end
        return any(is_cited(e, [location]) for e in lines) or (
            is_stretch and any(e.holds(location) for e in callees)
        )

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
