"""Holds a use that leaves the source against `members.toml`, by its qualified name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tracepin.linking.facts.files import JVM, Place
from tracepin.linking.resolve.classes import PLATFORM
from tracepin.linking.resolve.types import OBJECT, Type, qualify, supertypes_outside
from tracepin.linking.tables import Member, listed_members
from tracepin.syntax.outline import Call, Declaration, Name, Variable, spelled

if TYPE_CHECKING:
    from tracepin.linking.resolve.resolver import Resolver

# Where a file with no package finds the functions that it does not import.
_USUAL_PACKAGES = ("kotlin.concurrent", "kotlin.math", "kotlin.system", "kotlinx.coroutines")


def listed(resolver: Resolver, call: Call, place: Place) -> Member | None:
    """For a call that means nothing in the source. None if it may run a member that has no row."""
    return resolver.ask(("listed", call), place, lambda: _listed(resolver, call, place), None)


def as_getter(resolver: Resolver, use: Name, *, is_write: bool = False) -> Call:
    """Kotlin reads Java's `getItems()` as `items`, and assigns to it for `setItems()`."""

    def work() -> Call:
        name = f"{'set' if is_write else 'get'}{use.name[:1].upper()}{use.name[1:]}"
        if re.match("is[A-Z]", use.name):
            name = f"set{use.name[2:]}" if is_write else use.name
        return Call(name, use.receiver, [None] * is_write, use.line, use.line, use.end, use.end)

    return resolver.remember(("getter", use, is_write), work)


def property_name(accessor: str) -> str | None:
    found = re.fullmatch(r"[gs]et([A-Z])(\w*)|is[A-Z]\w*", accessor)
    return found and (found[1].lower() + found[2] if found[1] else accessor)


def as_property(resolver: Resolver, call: Call, place: Place) -> tuple[Variable, Place] | None:
    """And Java calls `getItems()` for Kotlin's `items`, or `items()` for that of a record."""
    if place.file.language != "java":
        return None
    name = property_name(call.name) or call.name
    found = resolver.variable(Name(name, call.receiver), place)
    is_generated = found and (
        found[1].file.language == "kotlin" or "record" in found[1].declaration.modifiers
    )
    return found if is_generated else None


def _listed(resolver: Resolver, call: Call, place: Place) -> Member | None:
    outline, name = place.file.outline, call.name
    if place.file.family != JVM:
        return _fitting(listed_members("native", name), call)
    is_made = call.is_new or (name[:1].isupper() and name != "TODO")
    if is_made:
        is_array = outline.language == "java" and not call.is_new
        path = "Array" if is_array else spelled(Name(name, call.receiver))
        return _fitting(listed_members(qualify(path, place), "<init>"), call)
    imported = outline.imports.get(name)
    if imported and not PLATFORM.match(imported):
        return None
    if call.receiver is not None:
        receiver = resolver.receiver(call, place)
        rows = _on(resolver, receiver, name)
        # A library may have a `run` of its own.
        is_any = (
            outline.language == "kotlin"
            and call.arguments
            and not (receiver.is_library and name == "run")
        )
        rows += listed_members("kotlin.Any", name) if is_any else []
        return _fitting(rows or listed_members(OBJECT, name), call)
    packages = ["kotlin"] * (outline.language == "kotlin") + outline.wildcard_imports
    packages += _USUAL_PACKAGES if not outline.package else ()
    packages = [imported.rpartition(".")[0]] if imported else packages
    rows = [row for each in resolver.receivers(place) for row in _on(resolver, each, name)]
    rows += [row for package in packages for row in listed_members(package, name)]
    rows += (
        listed_members("kotlin.Any", name)
        if outline.language == "kotlin" and call.arguments
        else []
    )
    return _fitting(rows or listed_members(OBJECT, name), call)


def _on(resolver: Resolver, receiver: Type, name: str) -> list[Member]:
    """Each type that it may be must have a row. A library's class may override any member."""
    found = [listed_members(each, name) for each in receiver.outside]
    for owner in receiver.classes:
        bases = supertypes_outside(resolver, owner)
        rows = [
            row for base in bases for each in base.outside for row in listed_members(each, name)
        ]
        is_delegating = any(
            "delegating" in e.declaration.modifiers for e in resolver.lineage(owner)
        )
        found.append([] if is_delegating or any(base.is_library for base in bases) else rows)
    if not (receiver.is_sure and found and all(found)):
        return []
    return max(found, key=lambda rows: (len(rows[0].may), len(rows[0].calls)))


def _fitting(rows: list[Member], call: Call) -> Member | None:
    """`editor.apply()` is the editor's, and `editor.apply { }` Kotlin's."""
    has_code = any(isinstance(each, Declaration) for each in call.arguments)
    return next((row for row in rows if row.runs or not has_code), next(iter(rows), None))
