"""What runs when an injector is first asked for an object: its makers, and those of its needs."""

import re
from collections.abc import Iterator

from tracepin.linking.facts.files import JVM, Place
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.types import written
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import Call, Name, Variable

_MAX_CLASSES = 100
_DEFINITIONS = ("single", "factory", "scoped", "viewModel")  # Koin's


def provided_by(resolver: Resolver, call: Call, place: Place, words: set[str]) -> list[Place]:
    """The class behind `provider.get()` or `viewModel<Feed>()`."""
    return resolver.type_of(call, place).classes if _provides(call, words) else []


def injected_as(resolver: Resolver, use: Name, place: Place, variable: Variable) -> list[Place]:
    """The class behind `val model: Feed by viewModels()`, or `by inject()`."""
    delegate = variable.values[0] if "delegated" in variable.modifiers and variable.values else None
    if isinstance(delegate, Call) and is_listed(delegate.name, "providing"):
        return resolver.type_of(use, place).classes
    return []


def initializers(resolver: Resolver, classes: list[Place]) -> list[Place]:
    return [
        maker
        for made in classes
        for each in resolver.lineage(made)
        for maker in (each, *map(each.at, each.declaration.constructors))
    ]


def makers(resolver: Resolver, classes: list[Place], *, is_thorough: bool) -> list[Place]:
    """Of the classes; if `is_thorough`, also of their implementations and all that those need."""
    graph = list(dict.fromkeys(each.plain for each in classes))

    def work() -> list[Place]:
        for owner in (each for each in graph if len(graph) < _MAX_CLASSES):
            graph.extend(
                each for each in dict.fromkeys(_needs(resolver, owner)) if each not in graph
            )
        return initializers(resolver, graph) + [
            e for owner in graph for e in _recipes(resolver, owner)
        ]

    return (
        resolver.remember(("makers", *graph), work)
        if is_thorough
        else initializers(resolver, graph)
    )


def _provides(call: Call, words: set[str]) -> bool:
    """`get` does if it is told a class, or is that of Dagger's `Lazy` or `Provider`."""
    if call.name != "get":
        return is_listed(call.name, "providing")
    has_class = any(isinstance(e, Name) and e.name in ("java", "class") for e in call.arguments)
    return has_class or bool(call.type_arguments or words & {"Lazy", "Provider"})


def _needs(resolver: Resolver, owner: Place) -> Iterator[Place]:
    declaration = owner.declaration
    if declaration.modifiers & {"interface", "abstract"}:
        yield from resolver.subtypes(owner)
    for maker in (declaration, *declaration.constructors):
        for parameter in maker.parameters:
            yield from written(resolver, parameter.type or "", owner).classes


def _recipes(resolver: Resolver, owner: Place) -> Iterator[Place]:
    """Dagger's functions that provide the class, and Koin's definitions that make it."""
    name, facts = owner.declaration.name, resolver.facts
    modules = facts.matching(facts.mentioning(name) if name else [], r"@Provides|org\.koin\.dsl")
    for place in (each for file in facts.open(modules, JVM) for each in file.places):
        body = place.declaration
        is_recipe = body.is_marked("Provides") or (
            body.passed_to is not None and body.passed_to.name in _DEFINITIONS
        )
        stated = body.type or (body.passed_to.type_arguments if body.passed_to else "")
        made = re.findall(r"\w+", stated) + [each.name for each in body.calls]
        if is_recipe and name in made:
            yield place
