"""From an anchor's sites to its cause: walks each, and holds what it reaches against the trace."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import DoubtKind, LineRange, Link, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.judge import revision, shown
from tracepin.linking.judge.suspects import suspected
from tracepin.linking.judge.verdict import MAX_CAUSES, WAITED, Verdict, link_of
from tracepin.linking.judge.waits import Waits, is_enough, is_identifying, ways_for
from tracepin.linking.judge.wakelocks import wakelock_link
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.framework import phases_of
from tracepin.linking.sites.probes import probe_sites
from tracepin.linking.sites.site import Site
from tracepin.linking.tables import effect_named
from tracepin.linking.walk.backward import FAR_BODIES
from tracepin.linking.walk.forward import Bounds, Inner, Walk
from tracepin.linking.walk.layouts import layout_files, layout_of
from tracepin.linking.walk.step import Step
from tracepin.syntax.outline import Call, Name, parts_of

# Of uses. Where the search goes backward, or every statement fits, the nearest ones will do.
_FAR, _NEAR, _GLANCE = 600, 300, 60
_MAX_LABELS, _MAX_CALLBACKS = 8, 48
# Each takes one of the run's CodeRefs, which other findings need too.
_MAX_LISTED = 20


def explain(resolver: Resolver, anchor: Anchor, sites: Sequence[Site]) -> Link:
    """The site that fits best is first."""
    for site in sites[:_MAX_LABELS]:
        site.doubts += revision.of_site(resolver, anchor, site)
    if anchor.is_async and (held := wakelock_link(resolver, sites)):
        return held
    if all(site.kind == "callback" for site in sites):
        return _among_callbacks(resolver, anchor, list(sites))
    judged = [(site, judge(resolver, anchor, site)[0]) for site in sites[:_MAX_LABELS]]
    site, verdict = max(judged, key=lambda each: _fit(each[1]))
    return link_of(anchor, [site, *(each for each in sites if each is not site)], verdict)


def judge(
    resolver: Resolver, anchor: Anchor, site: Site, among: int = 1, guide: Sequence[Location] = ()
) -> tuple[Verdict, Walk]:
    """`among` so many sites, which share the bounds of one."""
    labels = [child.name for child in anchor.children if child.is_app_label]
    probed = [
        e for label in labels for e in probe_sites(resolver, label) if e.location != site.location
    ]
    inner = Inner(tuple(labels), tuple(each.location for each in probed))
    is_wait = anchor.activity in WAITED or bool(shown.long_children(anchor))

    def walked(bounds: Bounds) -> tuple[Verdict, Walk]:
        uses = max(bounds.uses // among, _GLANCE)
        walk = Walk(resolver, replace(bounds, uses=uses, guide=tuple(guide)), inner)
        walk.through(site.extents)
        verdict = Waits(anchor, walk).verdict() if is_wait else None
        # Starting a thread waits for locks of the runtime and of the kernel.
        starts = [
            s for s in walk.steps if s.effect and s.effect.spawns and shown.has_spawned(anchor)
        ]
        if not verdict or (anchor.activity not in WAITED and not verdict.is_borne_out):
            verdict = suspected(anchor, walk)
        elif starts and (not verdict.proof or any(shown.runtime_doubts(anchor))):
            verdict = replace(verdict, steps=starts + verdict.steps, basis="fits", proof=None)
        return _probed(anchor, site, walk, verdict) if site.kind == "probe" else verdict, walk

    family = site.extents[0].place.file.family if site.extents else frozenset()
    if anchor.activity not in WAITED:
        return walked(Bounds(_NEAR, is_thorough=is_wait or site.kind == "probe"))
    if not is_identifying(anchor):
        for uses in (_NEAR // 2, _FAR):
            verdict, walk = walked(Bounds(uses))
            is_met = verdict.basis != "guess" and "usually_quick" not in _kinds(verdict)
            if is_met or not walk.is_cut:
                return verdict, walk
        ways = ways_for(resolver, anchor, family)
        return walked(Bounds(_NEAR, ways=ways)) if ways.leading else (verdict, walk)
    enough, ways = partial(is_enough, anchor), ways_for(resolver, anchor, family)
    verdict, walk = walked(Bounds(_GLANCE, ways=ways, is_enough=enough))
    is_bounded = verdict.proof == "identified" and _kinds(verdict) == {"bound"}
    if among == 1 and (is_bounded or verdict.basis == "guess") and any(map(ways.is_cut, ways.gaps)):
        node = verdict.steps[0].node if is_bounded else None
        reached = node if isinstance(node, Call | Name) else None
        ways = ways_for(resolver, anchor, family, FAR_BODIES, reached)
        verdict, walk = walked(Bounds(_GLANCE, ways=ways, is_enough=enough))
    # The nearest code will not do for a guess.
    is_guess = verdict.basis == "guess" and walk.far_gaps and among == 1
    return walked(Bounds(_NEAR, ways=ways)) if is_guess else (verdict, walk)


def _kinds(verdict: Verdict) -> set[DoubtKind]:
    return {each.kind for each in verdict.doubts}


def _probed(anchor: Anchor, site: Site, walk: Walk, otherwise: Verdict) -> Verdict:
    """A probe's label names its statement, unless that is only the way to code further down."""

    def takes_time(step: Step) -> bool:
        if anchor.activity in WAITED:
            return step.may(anchor.activity)
        return step.name == "loop" or step.is_recursive or step.use.is_unread or bool(step.effect)

    own = [step for step in walk.steps if not step.route.hops]
    heavy = [step for step in own if takes_time(step)]
    below = [step for step in walk.steps if step.route.hops and takes_time(step)]
    loop = next((step for step in heavy if step.name == "loop" and not step.route.loops), None)
    if loop and anchor.activity not in WAITED:
        # What a loop calls in each round is the loop's time, unless that has work of its own.
        heavy = [loop, *(step for step in heavy if not step.route.loops and step.line != loop.line)]
        below = [
            s
            for s in below
            if s.name == "loop" or s.is_recursive or (s.effect and not s.effect.weak)
        ]
    if below or walk.gaps:
        return otherwise
    if not heavy or anchor.activity in ("runnable", "gc"):
        only_calls = [doubt("only_calls")] * any(step.use.edges for step in own)
        return replace(otherwise, doubts=otherwise.doubts + only_calls)
    heavy.sort(key=lambda step: (step is not loop, not step.effect or step.effect.weak))
    first = heavy[0]
    chained = [
        part for each in heavy if isinstance(each.node, Call) for part in parts_of(each.node)
    ]
    others = [
        s
        for s in heavy
        if s.line != first.line
        and not (s.node in chained and first.node in chained and not s.route.guards)
    ]
    doubts = [doubt("rival", each.location, name=each.name, more="") for each in others[:1]]
    return Verdict(
        [first, *others], "", "named", "named", [*doubts, *shown.runtime_doubts(anchor)], True
    )


def _fit(verdict: Verdict) -> int:
    """From 2 on, the trace speaks for its site."""
    is_sure = bool(verdict.proof) and not verdict.doubts
    if verdict.is_borne_out or is_sure:
        return 2 + 2 * verdict.is_borne_out + is_sure
    is_usual = not any(each.kind == "usually_quick" for each in verdict.doubts)
    return 2 if verdict.proof and is_usual else bool(verdict.steps)


def _among_callbacks(resolver: Resolver, anchor: Anchor, sites: list[Site]) -> Link:
    """Chooses among those that can run in a slice by what the thread did."""
    phase, _ = next(phases_of(anchor))
    is_crowd = len(sites) > _MAX_LISTED and not phase.together and not sites[0].is_named
    if is_crowd and (phase.calls or anchor.activity not in WAITED):
        return _crowd(anchor, sites)
    if phase.calls:
        return _inflation(resolver, sites)
    if sites[1:] and is_identifying(anchor) and (link := _through_all(resolver, anchor, sites)):
        return link
    judged = [(s, *judge(resolver, anchor, s, len(sites))) for s in sites[:_MAX_CALLBACKS]]
    best = max(_fit(verdict) for _, verdict, _ in judged)
    fitting = [(site, verdict) for site, verdict, _ in judged if _fit(verdict) == best]
    (site, verdict), is_telling = fitting[0], best >= 2
    if is_crowd and (not is_telling or len(fitting) > _MAX_LISTED):
        return _crowd(anchor, [each for each, _ in fitting] if is_telling else sites)
    if len(sites) == 1 or (is_telling and len(fitting) == 1):
        others = [(other, walk) for each, other, walk in judged if each is not site]
        is_rival = any(
            o.is_borne_out if verdict.proof == "identified" else _fit(o) >= 2 for o, _ in others
        )
        verdict.doubts += [doubt("rival_callback")] * is_rival
        # They ran in the same slice, so one walk through them all has to bear the proof out.
        if others and not verdict.doubts:
            verdict.doubts += judge(resolver, anchor, _joined(sites))[0].doubts
        return link_of(anchor, [site], verdict)
    owners = {
        s.extents[0].place.around[s.extents[0].place.declaration.kind != "class"] for s in sites
    }
    is_one_class = len(owners) == 1 and all(
        s.extents[0].place.declaration.kind != "lambda" for s in sites
    )
    if phase.together or any(each.is_named for each in sites) or is_one_class:
        # All of them ran, so the slice is not ambiguous: only its cause is open.
        steps = [step for _, each in fitting for step in each.steps[:1]] + verdict.steps
        doubts = [*verdict.doubts, doubt("callbacks_together", count=len(sites))]
        return link_of(anchor, [site], replace(verdict, steps=steps, doubts=doubts))
    ranked = [each for each, _ in fitting]
    return link_of(
        anchor, ranked + [s for s in sites if s not in ranked and not is_telling], verdict
    )


def _joined(sites: list[Site]) -> Site:
    return replace(sites[0], extents=[extent for each in sites for extent in each.extents])


def _through_all(resolver: Resolver, anchor: Anchor, sites: list[Site]) -> Link | None:
    """Where the trace identifies a statement, the site is a named callback that reaches it."""
    named = [site for site in sites if site.is_named]
    if not named:
        return None
    verdict, walk = judge(
        resolver, anchor, _joined([*named, *(s for s in sites if s not in named)])
    )
    visits = walk.visits_of(verdict.steps[0]) if verdict.is_borne_out else []
    for step in sorted(visits, key=lambda each: each.route.doubt is not None):
        root = step.route.hops[0][0] if step.route.hops else step.place
        for site in (each for each in named if each.extents[0].place in root.around):
            doubts = [*filter(None, [step.route.doubt]), *verdict.doubts]
            steps = [step, *verdict.steps[1:]]
            return link_of(anchor, [site], replace(verdict, steps=steps, doubts=doubts))
    return None


def _crowd(anchor: Anchor, sites: list[Site]) -> Link:
    return Link(
        sites=[site.location for site in sites[:_MAX_LISTED]],
        reason=f"Any of {len(sites)} places in the app may have run in {anchor.name}; the first "
        f"{_MAX_LISTED} are listed. Record CPU samples, which name the code.",
    )


def _inflation(resolver: Resolver, sites: list[Site]) -> Link:
    extent = sites[0].extents[0]
    layouts = [layout_of(c) for c in extent.place.declaration.calls if extent.covers(c.end)]
    paths = [p for e in layouts if e and len(sites) == 1 for p in layout_files(resolver.facts, e)]
    return Link(
        sites=[site.location for site in sites],
        causes=[site.location for site in sites[:MAX_CAUSES]],
        related=[scope.load(path).location(LineRange.at(1)) for scope, path in paths[:3]],
        cause_basis="fits",
        doubts=[doubt("inferred_site")],
        reason=f"{len(sites)} statements inflate a layout." if sites[1:] else sites[0].reason,
        fix=effect_named("inflate").fix,
    )
