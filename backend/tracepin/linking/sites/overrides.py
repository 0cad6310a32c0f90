"""Finds the app's callbacks for one row of `phases.toml`."""

import re
from collections.abc import Iterator, Sequence

from tracepin.domain.anchor import Anchor
from tracepin.linking.facts.files import JVM, File, Place
from tracepin.linking.resolve.declarations import declared_as, files_of_class
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.spelling import CONSTRUCTOR, of_class
from tracepin.linking.sites.manifest import components
from tracepin.linking.tables import Phase
from tracepin.syntax.outline import Declaration


def named_classes(resolver: Resolver, class_name: str) -> list[Place]:
    """By a whole name; or by its end, as manifests, intents and a few libraries give it."""
    name = of_class(class_name)
    if name.package[:1] not in ("", "."):
        found = [
            Place(file, declaration)
            for file in files_of_class(resolver, name)
            for declaration in declared_as(name, file)
        ]
    else:
        facts, short = resolver.facts, name.path[-1]
        declaring = rf"\b(?:class|object)\s+{re.escape(short)}\b"
        paths = facts.matching(facts.named(name.path[0]), declaring)
        found = [
            place
            for file in facts.open(paths or facts.matching(facts.mentioning(short), declaring), JVM)
            for place in file.places
            if place.declaration.kind == "class"
            and f".{file.outline.package}.{place.declaration.symbol}".endswith(
                "." + class_name.lstrip(".").replace("$", ".")
            )
        ]
    return [place for place in found if _is_app(place.file)]


def declared_classes(
    resolver: Resolver, anchor: Anchor, element: str, action: str | None
) -> list[Place]:
    """Those that the manifests name, and that run in the anchor's process."""
    facts = resolver.facts

    def work() -> list[Place]:
        listed = [
            component
            for path in facts.named("AndroidManifest")
            if path[0].kind == "app_source"
            for component in components(facts.text(path))
            if component.element == element and component.runs_in(anchor.process)
        ]
        # An explicit intent needs no filter, so an action only narrows.
        listed = [each for each in listed if action in each.actions] or listed
        listed.sort(key=lambda each: "android.intent.action.MAIN" not in each.actions)
        found = [place for each in listed for place in named_classes(resolver, each.class_name)]
        return list(dict.fromkeys(found))

    return resolver.remember(("manifest", element, action, anchor.process), work)


def classes_with(resolver: Resolver, methods: Sequence[str], bases: Sequence[str]) -> list[Place]:
    """Those that declare one of the methods, and extend one of the bases."""
    declaring = rf"(?:\bfun|\b(?:public|protected)\b[^\n(=]*)\s(?:{'|'.join(methods)})\s*\("
    facts = resolver.facts
    # `create` and `draw` are anyone's words. Such a class names its base in the same file.
    texts = bases if any(len(method) < 7 for method in methods) else methods
    paths = facts.matching(facts.holding(texts), declaring)
    return [
        place
        for file in facts.open(paths, JVM)
        for place in file.places
        if _is_app(file)
        and any(member.name in methods for member in place.declaration.members)
        and extends(resolver, place, bases)
    ]


def extends(resolver: Resolver, owner: Place, bases: Sequence[str]) -> bool:
    """Only a base outside the source counts: an app may have an `Adapter` of its own."""
    lineage = resolver.lineage(owner)
    own = {place.declaration.name for place in lineage if _is_app(place.file)}
    return any(
        written.endswith(tuple(bases)) and written not in own
        for place in lineage
        for written in place.declaration.supertypes
    )


def methods_of(resolver: Resolver, owner: Place, methods: Sequence[str]) -> Iterator[Place]:
    """The nearest override of each. It calls those above it itself."""
    if owner.declaration.kind == "lambda":
        yield owner
        return
    lineage = resolver.lineage(owner)
    for method in methods:
        if method == CONSTRUCTOR:
            bodies = filter(_does_work, [*owner.declaration.constructors, owner.declaration])
            yield from map(owner.at, bodies)
            continue
        overrides = (
            [
                place.at(member)
                for member in place.declaration.members
                if member.name == method and member.has_body and _is_override(member, place.file)
            ]
            for place in lineage
            if _is_app(place.file)
        )
        yield from next(filter(None, overrides), [])


def handed_over(resolver: Resolver, phase: Phase, within: list[Place] | None) -> list[Place]:
    """The lambdas given to the row's calls. `within` holds those that the trace leaves open."""
    if within is None:
        files = resolver.facts.open(resolver.facts.holding(phase.passed_to), JVM)
        within = [place for file in files if _is_app(file) for place in file.places]
    found = []
    for place in within:
        body = place.declaration
        if body.kind == "lambda" and body.passed_to and body.passed_to.name in phase.passed_to:
            found.append(place)
    return found


def hosted_classes(resolver: Resolver, host: Place, bases: Sequence[str]) -> list[Place]:
    words = re.findall(rf"\b[A-Z]\w*(?:{'|'.join(bases)})\b", host.file.source.text)
    found = [place for word in dict.fromkeys(words) for place in resolver.named(word, host)]
    return [place for place in found if _is_app(place.file)]


def _does_work(body: Declaration) -> bool:
    return any(call.name not in ("super", "this") for call in body.calls)


def _is_override(method: Declaration, file: File) -> bool:
    if file.outline.language == "kotlin":
        return "override" in method.modifiers
    return method.modifiers.isdisjoint({"private", "static"})


def _is_app(file: File) -> bool:
    return file.scope.kind == "app_source"
