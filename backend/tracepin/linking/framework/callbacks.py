"""Finds the app's callbacks for one row of `phases.toml`."""

import re
from collections.abc import Iterator, Sequence

from tracepin.domain.anchor import Anchor
from tracepin.linking.framework.manifest import components
from tracepin.linking.framework.phases import Phase
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, File, Place
from tracepin.linking.stacks.declarations import declared_as
from tracepin.linking.stacks.frames import files_of_class
from tracepin.linking.stacks.spelling import CONSTRUCTOR, of_class
from tracepin.syntax.outline import Declaration


def named_classes(names: Names, class_name: str) -> list[Place]:
    """By a whole name; or by its end, as manifests, intents and a few libraries give it."""
    name = of_class(class_name)
    if name.package[:1] not in ("", "."):
        found = [
            Place(file, declaration)
            for file in files_of_class(names, name)
            for declaration in declared_as(name, file.source, file.outline)
        ]
    else:
        program, short = names.program, name.path[-1]
        declaring = rf"\b(?:class|object)\s+{re.escape(short)}\b"
        paths = program.sift(program.named(name.path[0]), [short], declaring, JVM)
        found = [
            place
            for file in program.open(paths) or program.holding([short], declaring, JVM)
            for place in file.places
            if place.declaration.kind == "class"
            and f".{file.outline.package}.{place.declaration.symbol}".endswith(
                "." + class_name.lstrip(".").replace("$", ".")
            )
        ]
    return [place for place in found if _is_app(place.file)]


def declared_classes(names: Names, anchor: Anchor, element: str, action: str | None) -> list[Place]:
    """Those that the manifests name, and that run in the anchor's process."""
    program = names.program

    def work() -> list[Place]:
        listed = [
            component
            for path in program.named("AndroidManifest")
            if path[0].kind == "app_source"
            for component in components(program.bytes_of(path).decode("utf-8-sig", "replace"))
            if component.element == element and component.runs_in(anchor.process)
        ]
        # An explicit intent needs no filter, so an action only narrows.
        listed = [each for each in listed if action in each.actions] or listed
        listed.sort(key=lambda each: "android.intent.action.MAIN" not in each.actions)
        found = [place for each in listed for place in named_classes(names, each.class_name)]
        return list(dict.fromkeys(found))

    return program.remember(("manifest", element, action, anchor.process), work)


def classes_with(names: Names, methods: Sequence[str], bases: Sequence[str]) -> list[Place]:
    """Those that declare one of the methods, and extend one of the bases."""
    declaring = rf"(?:\bfun|\b(?:public|protected)\b[^\n(=]*)\s(?:{'|'.join(methods)})\s*\("
    program = names.program
    # `create` and `draw` are anyone's words. Such a class names its base in the same file.
    texts = bases if any(len(method) < 7 for method in methods) else methods
    paths = program.sift(program.search(texts), methods, declaring, JVM)
    return [
        place
        for file in program.open(paths)
        for place in file.places
        if _is_app(file)
        and any(member.name in methods for member in place.declaration.members)
        and extends(names, place, bases)
    ]


def extends(names: Names, owner: Place, bases: Sequence[str]) -> bool:
    """Only a base outside the source counts: an app may have an `Adapter` of its own."""
    lineage = names.classes.lineage(owner)
    own = {place.declaration.name for place in lineage if _is_app(place.file)}
    return any(
        written.endswith(tuple(bases)) and written not in own
        for place in lineage
        for written in place.declaration.supertypes
    )


def methods_of(names: Names, owner: Place, methods: Sequence[str]) -> Iterator[Place]:
    """The nearest override of each. It calls those above it itself."""
    if owner.declaration.kind == "lambda":
        yield owner
        return
    lineage = names.classes.lineage(owner)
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


def handed_over(names: Names, phase: Phase, within: list[Place] | None) -> list[Place]:
    """The lambdas given to the row's calls. `within` holds those that the trace leaves open."""
    if within is None:
        files = names.program.holding(phase.passed_to, languages=JVM)
        within = [place for file in files if _is_app(file) for place in file.places]
    found = []
    for place in within:
        body = place.declaration
        if body.kind == "lambda" and body.passed_to and body.passed_to.name in phase.passed_to:
            found.append(place)
    return found


def hosted_classes(names: Names, host: Place, bases: Sequence[str]) -> list[Place]:
    words = re.findall(rf"\b[A-Z]\w*(?:{'|'.join(bases)})\b", host.file.source.text)
    found = [place for word in dict.fromkeys(words) for place in names.classes.named(word, host)]
    return [place for place in found if _is_app(place.file)]


def _does_work(body: Declaration) -> bool:
    return any(call.name not in ("super", "this") for call in body.calls)


def _is_override(method: Declaration, file: File) -> bool:
    if file.outline.language == "kotlin":
        return "override" in method.modifiers
    return method.modifiers.isdisjoint({"private", "static"})


def _is_app(file: File) -> bool:
    return file.scope.kind == "app_source"
