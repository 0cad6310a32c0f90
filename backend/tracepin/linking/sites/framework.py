"""The sites of a slice that the framework writes: the app's callbacks that run inside it."""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor
from tracepin.linking.facts.files import JVM, Place
from tracepin.linking.resolve.inference import THIS
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import of_class
from tracepin.linking.sites import overrides
from tracepin.linking.sites.site import Site
from tracepin.linking.tables import Phase, phases
from tracepin.linking.walk.forward import Bounds, Inner, Walk
from tracepin.linking.walk.layouts import layout_of
from tracepin.linking.walk.sections import Extent

_MAX_HOSTS = 12
_ACTIVITY = re.compile(r"perform[A-Z]\w+:(.+)")
_INFLATED_IN = re.compile(r"perform[A-Z]\w+:.+|RV (?:CreateView|onCreateViewHolder.*)|obtainView")


def framework_sites(resolver: Resolver, anchor: Anchor) -> list[Site]:
    sites: dict[object, Site] = {}
    for phase, told in phases_of(anchor) if anchor.type == "slices" else ():
        for site in _sites(resolver, anchor, phase, told):
            sites.setdefault(site.location, site)
    return list(sites.values())


def phases_of(anchor: Anchor) -> Iterator[tuple[Phase, dict[str, str]]]:
    """Each row that fits, with what the slice's name tells."""
    # `activityStart` holds `onCreate` only where there is no `performCreate:` to own it.
    inner = [c.name for c in anchor.children if not c.is_app_label and c.name != anchor.name]
    for phase in phases():
        found = re.fullmatch(phase.slice, anchor.name)
        is_inside = not phase.inside or any(re.fullmatch(phase.inside, p) for p in anchor.parents)
        if found and is_inside and not any(re.fullmatch(phase.slice, name) for name in inner):
            yield phase, {group: text for group, text in found.groupdict().items() if text}


def is_phase(anchor: Anchor) -> bool:
    """Then the callbacks of the slice around it are not what ran."""
    parent = next(iter(anchor.parents), "")
    return any(
        not anchor.is_app_label or (phase.inside and re.fullmatch(phase.inside, parent))
        for phase in phases()
        if re.fullmatch(phase.slice, anchor.name)
    )


def _sites(
    resolver: Resolver, anchor: Anchor, phase: Phase, told: dict[str, str]
) -> Iterator[Site]:
    if phase.calls:
        yield from _calls(resolver, anchor, phase)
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
        owners = overrides.classes_with(resolver, methods, [f"{told['stub']}.Stub"])
    elif class_name:
        owners = overrides.named_classes(resolver, class_name)
        if phase.hosted:
            owners = [
                e for host in owners for e in overrides.hosted_classes(resolver, host, phase.hosted)
            ]
        elif of_class(class_name).in_anonymous_class:
            # Its number does not say which of them it is.
            is_named, lambdas = False, overrides.handed_over(resolver, phase, owners)
            owners = [each for each in owners if each.declaration.kind == "class"]
        if phase.bases:
            owners = [each for each in owners if overrides.extends(resolver, each, phase.bases)]
        # A library's class may have the same short name.
        is_named = is_named and bool(of_class(class_name).package or phase.inside)
    elif phase.manifest:
        owners = overrides.declared_classes(resolver, anchor, phase.manifest, told.get("action"))
        reason = f"The manifest declares its class, and the {reason[4:]}"
    else:
        reason = f"{reason[:-1]}, though the trace does not show that its class was in use."
        owners = overrides.classes_with(resolver, methods, phase.bases) if phase.bases else []
        lambdas = overrides.handed_over(resolver, phase, None) if phase.passed_to else []
    if is_named:
        reason = "The slice names its class, and the framework calls it there."
    places = [each for owner in owners for each in overrides.methods_of(resolver, owner, methods)]
    # An AIDL call names only an interface, so its object may be of a subclass.
    is_exact = (is_named and class_name) or (phase.manifest and not phase.hosted)
    if is_exact and len(owners) == 1 and resolver.lineage(owners[0])[1:]:
        # What a base class calls is this class's override, and not a sibling's.
        places = [each.given({THIS: (owners[0].declaration, owners[0])}) for each in places]
    for place in [*places, *lambdas]:
        yield Site(place.location(), [Extent(place)], is_named, reason, "callback")


def _calls(resolver: Resolver, anchor: Anchor, phase: Phase) -> Iterator[Site]:
    """The calls that inflate a layout: in the callback around the slice, if that is known."""
    around = next(filter(_INFLATED_IN.fullmatch, anchor.parents), None)
    places: list[Place] = []
    if around:
        outer = anchor.model_copy(update={"name": around, "other_names": [], "children": []})
        hosts = framework_sites(resolver, outer)[:_MAX_HOSTS]
        for site in hosts:
            if places and any(each.is_named for each in hosts) and not site.is_named:
                break  # Fragments count only if their activity inflates nothing itself.
            steps = (
                Walk(resolver, Bounds(150, is_thorough=False), Inner()).through(site.extents).steps
            )
            places += [step.place for step in steps if step.name in phase.calls]
    if not around:
        facts, texts = resolver.facts, [f"{name}(" for name in phase.calls]
        paths = facts.holding(texts)
        # So many files would be too many places to list, and are not worth parsing.
        files = facts.open(paths, JVM) if len(paths) <= 2 * _MAX_HOSTS else []
        places = [p for file in files if file.scope.kind == "app_source" for p in file.places]
    reason = "It inflates a layout" + (f" inside {around}." if around else ".")
    for place in dict.fromkeys(places):
        for call in place.declaration.calls:
            if call.name in phase.calls and (layout_of(call) or call.name != "inflate"):
                extent = Extent(place, call.end - 1, call.end)
                yield Site(place.location(call.line), [extent], False, reason, "callback")
