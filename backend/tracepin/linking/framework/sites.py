"""The sites of a slice that the framework writes: the app's callbacks that run inside it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tracepin.domain.anchor import Anchor
from tracepin.domain.source import LineRange
from tracepin.linking.causes import Verdict, judge, link_of, reach, reach_each
from tracepin.linking.durations import lasts
from tracepin.linking.found import Link
from tracepin.linking.framework import callbacks
from tracepin.linking.framework.phases import Phase, phases_of
from tracepin.linking.layouts import layout_files, layout_of
from tracepin.linking.lookup import THIS
from tracepin.linking.names import Names
from tracepin.linking.naming import named_steps
from tracepin.linking.program import JVM, Place
from tracepin.linking.reach import CUT_SHORT, Bounds
from tracepin.linking.sections import Extent
from tracepin.linking.site import Site
from tracepin.linking.stacks.spelling import of_class

_MAX_JUDGED = 48
# Each takes one of the run's CodeRefs, which other findings need too.
_MAX_LISTED = 20
_MAX_HOSTS = 12
_GLANCE = Bounds(depth=2, functions=12)
_TELLING = {"sleep", "wait", "lock", "binder", "io"}
_ACTIVITY = re.compile(r"perform[A-Z]\w+:(.+)")
_INFLATED_IN = re.compile(r"perform[A-Z]\w+:.+|RV (?:CreateView|onCreateViewHolder.*)|obtainView")


def framework_sites(names: Names, anchor: Anchor) -> list[Site]:
    if anchor.type != "slices":
        return []
    sites: dict[object, Site] = {}
    for phase, told in phases_of(anchor):
        for site in _sites(names, anchor, phase, told):
            sites.setdefault(site.location, site)
    return list(sites.values())


def weigh(names: Names, anchor: Anchor, sites: list[Site]) -> list[Site] | Link:
    """Chooses among a slice's callbacks by what the thread did. A label's sites pass through."""
    phases = [phase for phase, _ in phases_of(anchor)]
    if not phases or not all(isinstance(site, Callback) for site in sites):
        return sites
    is_crowd = len(sites) > _MAX_LISTED and not phases[0].together and not sites[0].is_named
    if is_crowd and (phases[0].calls or anchor.activity not in _TELLING):
        return _crowd(anchor, sites)
    if phases[0].calls:
        return _inflation(names, sites)
    if len(sites) == 1:
        return sites
    # They share one site's budget. Running fits every one of them, so a glance has to do.
    share = max(Bounds().functions // len(sites), _GLANCE.functions)
    bounds = Bounds(functions=share) if anchor.activity in _TELLING else _GLANCE
    bounds = replace(
        bounds,
        source_kib=Bounds().source_kib // len(sites),
        is_thorough=len(sites) <= _MAX_JUDGED,
    )
    reached = [*zip(sites, reach_each(names, anchor, sites[:_MAX_JUDGED], bounds), strict=False)]
    judged = [(site, judge(anchor, each)) for site, each in reached]
    best = max(_fit(anchor, verdict) for _, verdict in judged)
    fitting = [(site, verdict) for site, verdict in judged if _fit(anchor, verdict) == best]
    site, verdict = fitting[0]
    is_telling = best >= 2
    if unjudged := len(sites) - len(judged):
        for each, _ in fitting:
            each.doubts.append(f"{unjudged} more callbacks can run in it, and were not followed.")
    if is_crowd and (not is_telling or len(fitting) > _MAX_LISTED):
        return _crowd(anchor, [each for each, _ in fitting] if is_telling else sites)
    if is_telling and len(fitting) == 1:
        if any(_fit(anchor, other) >= 2 for each, other in judged if each is not site):
            site.doubts.append("Another callback in this slice can also wait like this.")
        if any(CUT_SHORT in other.gaps for each, other in reached if each is not site):
            site.doubts.append("Of another callback in this slice, only near calls were followed.")
        return [site]
    if phases[0].together or any(s.is_named for s in sites) or _are_of_one_class(sites):
        # All of them ran, so the slice is not ambiguous: only its cause is open.
        firsts = [step for _, each in fitting for step in each.steps[:1]]
        reason = (
            f"{len(sites)} of the app's callbacks run in this slice. Record call stacks, or put "
            "a section in each, to tell them apart."
        )
        return link_of([site], Verdict([*firsts, *verdict.steps], reason, False, verdict.doubts))
    ranked = [each for each, _ in fitting]
    return ranked if is_telling else ranked + [each for each in sites if each not in ranked]


def _crowd(anchor: Anchor, sites: list[Site]) -> Link:
    return Link(
        sites=[site.location for site in sites[:_MAX_LISTED]],
        reason=f"Any of {len(sites)} places in the app may have run in {anchor.name}; the first "
        f"{_MAX_LISTED} are listed. Record CPU samples, which name the code.",
    )


def _are_of_one_class(sites: list[Site]) -> bool:
    bodies = [site.extents[0].place.declaration for site in sites]
    owners = {body if body.kind == "class" else body.owner for body in bodies}
    return len(owners) == 1 and all(body.kind != "lambda" for body in bodies)


class Callback(Site):
    """A site that the framework's table gave, and no label."""


def _fit(anchor: Anchor, verdict: Verdict) -> int:
    """From 2 on, the trace speaks for this callback."""
    cost = verdict.steps[0].cost if verdict.steps else None
    is_sure = verdict.is_singled_out and not verdict.doubts
    if _is_borne_out(anchor, verdict):
        return 4 + is_sure
    if is_sure:
        return 3
    if cost and not cost.weak and anchor.activity in cost.fits:
        return 2
    return int(bool(verdict.steps))


def _is_borne_out(anchor: Anchor, verdict: Verdict) -> bool:
    """The trace names its first statement, or shows a sleep of just that length."""
    first = verdict.steps[:1]
    is_timed = anchor.activity == "sleep" and any(lasts(anchor, step) for step in first)
    return is_timed or bool(named_steps(anchor, first).steps)


def _sites(names: Names, anchor: Anchor, phase: Phase, told: dict[str, str]) -> Iterator[Site]:
    if phase.calls:
        yield from _calls(names, anchor, phase)
        return
    methods, class_name = list(phase.methods), told.get("class")
    if not class_name and phase.manifest == "activity":
        nearby = [child.name for child in anchor.children] + anchor.parents
        class_name = next((found[1] for found in map(_ACTIVITY.fullmatch, nearby) if found), None)
    # Other instances of the slice may name other classes.
    is_named = (
        "class" in told
        and not phase.hosted
        and all(told["class"] in other for other in anchor.other_names)
    )
    reason = f"The framework calls it inside {anchor.name.partition(':')[0]}."
    lambdas: list[Place] = []
    if "stub" in told:
        methods, is_named = [told["method"]], True
        owners = callbacks.classes_with(names, methods, [f"{told['stub']}.Stub"])
    elif class_name:
        owners = callbacks.named_classes(names, class_name)
        if phase.hosted:
            owners = [
                e for host in owners for e in callbacks.hosted_classes(names, host, phase.hosted)
            ]
        elif of_class(class_name).in_anonymous_class:
            # Its number does not say which of them it is.
            is_named, lambdas = False, callbacks.handed_over(names, phase, owners)
            owners = [each for each in owners if each.declaration.kind == "class"]
        if phase.bases:
            owners = [each for each in owners if callbacks.extends(names, each, phase.bases)]
        # A library's class may have the same short name.
        is_named = is_named and bool(of_class(class_name).package or phase.inside)
    elif phase.manifest:
        owners = callbacks.declared_classes(names, anchor, phase.manifest, told.get("action"))
        reason = f"The manifest declares its class, and the {reason[4:]}"
    else:
        reason = f"{reason[:-1]}, though the trace does not show that its class was in use."
        owners = callbacks.classes_with(names, methods, phase.bases) if phase.bases else []
        lambdas = callbacks.handed_over(names, phase, None) if phase.passed_to else []
    if is_named:
        reason = "The slice names its class, and the framework calls it there."
    places = [each for owner in owners for each in callbacks.methods_of(names, owner, methods)]
    # An AIDL call names only an interface, so its object may be of a subclass.
    is_exact = (is_named and class_name) or (phase.manifest and not phase.hosted)
    if is_exact and len(owners) == 1 and names.classes.lineage(owners[0])[1:]:
        # What a base class calls is this class's override, and not a sibling's.
        places = [each.given({THIS: (owners[0].declaration, owners[0])}) for each in places]
    for place in [*places, *lambdas]:
        yield Callback(place.location(), [Extent(place)], is_named, reason)


def _calls(names: Names, anchor: Anchor, phase: Phase) -> Iterator[Site]:
    """The calls that inflate a layout: in the callback around the slice, if that is known."""
    around = next(filter(_INFLATED_IN.fullmatch, anchor.parents), None)
    places: list[Place] = []
    if around:
        outer = anchor.model_copy(update={"name": around, "other_names": [], "children": []})
        hosts = framework_sites(names, outer)[:_MAX_HOSTS]
        for site in hosts:
            if places and any(each.is_named for each in hosts) and not site.is_named:
                break  # Fragments count only if their activity inflates nothing itself.
            steps = reach(names, outer, site, _GLANCE).steps
            places += [step.place for step in steps if step.name in phase.calls]
    if not around:
        program, texts = names.program, [f"{name}(" for name in phase.calls]
        paths = program.search(texts, JVM)
        # So many files would be too many places to list, and are not worth parsing.
        files = program.open(paths) if len(paths) <= 2 * _MAX_HOSTS else []
        places = [p for file in files if file.scope.kind == "app_source" for p in file.places]
    reason = "It inflates a layout" + (f" inside {around}." if around else ".")
    for place in dict.fromkeys(places):
        for call in place.declaration.calls:
            if call.name in phase.calls and (layout_of(call) or call.name != "inflate"):
                extent = Extent(place, call.end - 1, call.end)
                yield Callback(place.location(call.line), [extent], False, reason)


def _inflation(names: Names, sites: list[Site]) -> Link:
    extent = sites[0].extents[0]
    layouts = [layout_of(c) for c in extent.place.declaration.calls if extent.covers(c.end)]
    files = [
        path[0].load(path[1])
        for layout in filter(None, layouts if len(sites) == 1 else [])
        for path in layout_files(names.program, layout)
    ]
    return Link(
        sites=[site.location for site in sites],
        causes=[site.location for site in sites[:3]],
        related=[file.location(LineRange.at(1)) for file in files[:3]],
        reason=f"{len(sites)} statements inflate a layout." if sites[1:] else sites[0].reason,
        fix="Flatten the layout, put what starts hidden behind a ViewStub, or inflate it ahead.",
    )
