"""From a declaration to its uses. The facts give those of its name, and each is resolved."""

from collections.abc import Iterator

from tracepin.linking.facts.files import File, Place
from tracepin.linking.resolve.inference import SELF
from tracepin.linking.resolve.listed import as_getter, as_property, property_name
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.signatures import can_take
from tracepin.syntax.outline import Call, Name, Variable

# A use, its place, and whether it can mean nothing else.
User = tuple[Call | Name, Place, bool]


def files_naming(
    resolver: Resolver, name: str, home: Place, *, is_private: bool, most: int | None = None
) -> list[File] | None:
    """None if there are more than `most`."""
    if is_private:
        return [home.file]
    paths = resolver.facts.mentioning(name.lstrip("~"))
    return None if most and len(paths) > most else resolver.facts.open(paths, home.file.family)


def callers(
    resolver: Resolver, function: Place, most_files: int | None = None
) -> list[User] | None:
    """The calls and references that may run a function or make a class. None for too many files."""
    body, is_made = function.declaration, function.declaration.kind in ("class", "constructor")
    is_local = function.outside.declaration.kind not in ("class", "file")
    is_private = is_local or ("private" in body.modifiers)
    as_field = property_name(body.name) if function.file.language == "java" else None
    names = [body.name, as_field] if as_field else [body.name]
    files = [
        files_naming(resolver, name, function, is_private=is_private, most=most_files)
        for name in names
    ]
    if files[0] is None:
        return None

    def work() -> list[User]:
        uses = list(resolver.facts.using(body.name, files[0] or []))
        if body.name == "invoke" and "object" in function.outside.declaration.modifiers:
            owner = function.outside.declaration.symbol.rpartition(".")[2]
            named = files_naming(resolver, owner, function, is_private=False)
            uses += resolver.facts.using(owner, named or [])
        if names[1:]:
            kotlin = [each for each in files[1] or [] if each.language == "kotlin"]
            uses += [
                (as_getter(resolver, use, is_write=bool(body.parameters)), place)
                for use, place in resolver.facts.using(names[1], kotlin)
                if isinstance(use, Name) and not resolver.variable(use, place)
            ]
        if is_made:
            return list(_makers(resolver, function, uses))
        fitting = (
            e
            for e in uses
            if (can_take(function, e[0]) if isinstance(e[0], Call) else e[0].is_reference)
        )
        return [
            user
            for use, place in fitting
            for user in _if_meant(resolver, function.plain, use, place)
        ]

    return resolver.remember(("callers", body), work)


def mentions(
    resolver: Resolver, variable: Variable, holder: Place, most_files: int | None = None
) -> list[tuple[Call | Name, Place]] | None:
    """Where it is read, written or called, also as Java's `getX()`. None for too many files."""
    is_private = holder.declaration.kind not in ("class", "file") or "private" in variable.modifiers
    names = [variable.name]
    if holder.file.language == "kotlin" and not is_private:
        names += [
            f"{verb}{variable.name[:1].upper()}{variable.name[1:]}" for verb in ("get", "set")
        ]
    files = [
        files_naming(resolver, n, holder, is_private=is_private, most=most_files) for n in names
    ]
    if None in files:
        return None

    def is_meant(use: Call | Name, place: Place) -> bool:
        name = use if isinstance(use, Name) else Name(use.name, use.receiver, end=use.end)
        if use.name != variable.name and isinstance(use, Call):
            found = as_property(resolver, use, place)
        elif not (found := resolver.variable(name, place)):
            return use.receiver is not None and not resolver.receiver(use, place).is_sure
        if found and found[0] is not variable and "override" in variable.modifiers:
            return found[1] in resolver.lineage(holder)
        return bool(found and found[0] is variable)

    def work() -> list[tuple[Call | Name, Place]]:
        uses = (
            resolver.facts.using(name, each or []) for name, each in zip(names, files, strict=True)
        )
        return [each for found in uses for each in found if is_meant(*each)]

    return resolver.remember(("mentions", variable), work)


def _if_meant(
    resolver: Resolver, function: Place, use: Call | Name, place: Place
) -> Iterator[User]:
    members, receiver = resolver.members(use, place)
    owner, above = function.outside, resolver.lineage(function.outside)[1:]
    if function in members:
        yield use, place, not members[1:]
    elif members:
        # Through a supertype, on an object that may be of this class.
        is_inherited = any(each.outside in above for each in members)
        may_be = not receiver.is_exact and any(each in above for each in receiver.classes)
        if is_inherited and (may_be or not receiver.is_sure):
            yield use, place, False
    elif owner.declaration.kind == "class":
        is_unknown = not receiver.is_sure and (
            use.receiver is not None or bool(resolver.receivers(place))
        )
        if is_unknown or _may_be_lent(use, place):
            yield use, place, False


def _may_be_lent(use: Call | Name, place: Place) -> bool:
    """A Kotlin lambda that is assigned can get a receiver from its variable's type."""
    is_assigned = place.declaration.kind == "lambda" and not place.declaration.passed_to
    return is_assigned and use.receiver is None and place.file.language == "kotlin"


def _makers(
    resolver: Resolver, maker: Place, uses: list[tuple[Call | Name, Place]]
) -> Iterator[User]:
    is_class = maker.declaration.kind == "class"
    owner = maker.plain if is_class else maker.outside.plain
    for use, place in uses:
        if isinstance(use, Call) and owner in resolver.members(use, place)[0]:
            yield from [(use, place, True)] if is_class or can_take(maker, use) else ()
    for each in (owner, *resolver.subtypes(owner)):
        is_child = owner.declaration.name in (
            s.rpartition(".")[2] for s in each.declaration.supertypes
        )
        for body in (each.declaration, *each.declaration.constructors):
            for call in (call for call in body.calls if call.name in SELF):
                is_ours = each == owner if call.name == "this" else is_child
                if is_ours and (is_class or can_take(maker, call)):
                    yield call, each.at(body), True
