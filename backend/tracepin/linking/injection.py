"""What runs when an injector is first asked for an object: its makers, and those of its needs."""

import re
from collections.abc import Iterator

from tracepin.linking.names import Names
from tracepin.linking.program import JVM, Place
from tracepin.linking.tables import is_listed
from tracepin.linking.types import written
from tracepin.syntax.outline import Call, Name, Variable

_MAX_CLASSES = 12
_DEFINITIONS = ("single", "factory", "scoped", "viewModel")  # Koin's


def provided_by(names: Names, call: Call, place: Place, words: set[str]) -> list[Place]:
    """The class behind `provider.get()` or `viewModel<Feed>()`."""
    return names.type_of(call, place).classes if _provides(call, words) else []


def injected_as(names: Names, use: Name, place: Place, variable: Variable) -> list[Place]:
    """The class behind `val model: Feed by viewModels()`, or `by inject()`."""
    delegate = variable.values[0] if "delegated" in variable.modifiers and variable.values else None
    if isinstance(delegate, Call) and is_listed(delegate.name, "providing"):
        return names.type_of(use, place).classes
    return []


def initializers(names: Names, classes: list[Place]) -> list[Place]:
    return [
        maker
        for made in classes
        for each in names.classes.lineage(made)
        for maker in (each, *map(each.at, each.declaration.constructors))
    ]


def graph_makers(names: Names, classes: list[Place]) -> list[Place] | None:
    """Of the classes, their implementations and all that those are given. None for a crowd."""
    roots = tuple(dict.fromkeys(Place(each.file, each.declaration) for each in classes))
    return names.program.remember(("graph", roots), lambda: _graph_makers(names, list(roots)))


def _graph_makers(names: Names, graph: list[Place]) -> list[Place] | None:
    for owner in graph:
        graph += [each for each in dict.fromkeys(_needs(names, owner)) if each not in graph]
        if len(graph) > _MAX_CLASSES:
            return None
    return initializers(names, graph) + [e for owner in graph for e in _recipes(names, owner)]


def _provides(call: Call, words: set[str]) -> bool:
    """`get` does if it is told a class, or is that of Dagger's `Lazy` or `Provider`."""
    if call.name != "get":
        return is_listed(call.name, "providing")
    has_class = any(isinstance(e, Name) and e.name in ("java", "class") for e in call.arguments)
    return has_class or bool(call.type_arguments or words & {"Lazy", "Provider"})


def _needs(names: Names, owner: Place) -> Iterator[Place]:
    declaration = owner.declaration
    if declaration.modifiers & {"interface", "abstract"}:
        yield from names.classes.subtypes(owner)
    for maker in (declaration, *declaration.constructors):
        for parameter in maker.parameters:
            yield from written(names.classes, parameter.type or "", owner).classes


def _recipes(names: Names, owner: Place) -> Iterator[Place]:
    """Dagger's functions that provide the class, and Koin's definitions that make it."""
    name, program = owner.declaration.name, names.program
    modules = program.sift(program.search(["@Provides", "org.koin.dsl"], JVM), [name or "\0"])
    for place in (each for file in program.open(modules) for each in file.places):
        body = place.declaration
        is_recipe = any(each.name == "Provides" for each in body.annotations) or (
            body.passed_to is not None and body.passed_to.name in _DEFINITIONS
        )
        stated = body.type or (body.passed_to.type_arguments if body.passed_to else "")
        made = re.findall(r"\w+", stated) + [each.name for each in body.calls]
        if is_recipe and name in made:
            yield place
