"""The code behind a use of a property, beyond the accessors of the variable that it names."""

import re

from tracepin.linking.classes import PLATFORM
from tracepin.linking.costs import dispatches
from tracepin.linking.names import Names
from tracepin.linking.program import Place
from tracepin.linking.tables import costly_calls, hooks, row_for
from tracepin.syntax.outline import Call, Name, Variable


def other_accessors(names: Names, use: Name, place: Place, *, is_write: bool) -> list[Place] | None:
    """Those of an extension property, and of overrides. None if there is a crowd of them."""
    if place.file.outline.language != "kotlin" or not use.name[:1].islower():
        return []
    if not (found := names.variable(use, place)):
        bare = names.accessors(Name(use.name), place, is_write=is_write) if use.receiver else []
        return [each for each in bare if each.declaration.receiver_type]
    variable, holder = found
    is_open = variable.modifiers & {"open", "abstract"}
    if not is_open and "interface" not in holder.declaration.modifiers:
        return []
    if (subtypes := names.classes.overriding(holder, use.name)) is None:
        return None
    return [
        each
        for subtype in subtypes
        for each in names.classes.members(subtype, use.name)
        if each.declaration.kind == "accessor"
        and ("setter" in each.declaration.modifiers) == is_write
    ]


def as_java_call(names: Names, use: Name, place: Place, *, is_write: bool) -> Call | None:
    """Kotlin reads Java's `getItems()` as `items`, and assigns to it for `setItems()`."""
    is_property = use.name[:1].islower() and use.name != "java"
    if not is_property or place.file.outline.language != "kotlin":
        return None
    is_bare = use.receiver is None and not is_write
    if is_bare and (use.name in ("it", "field") or PLATFORM.match(use.name)):
        return None
    name = f"{'set' if is_write else 'get'}{use.name[0].upper()}{use.name[1:]}"
    if re.match("is[A-Z]", use.name):
        name = f"set{use.name[2:]}" if is_write else use.name
    call = Call(name, use.receiver, [None] * is_write, use.line, use.line, use.end, use.end)
    receiver = names.type_of(use.receiver or Name("this"), place)
    words = receiver.words.union(*map(names.classes.type_names, receiver.classes))
    is_java = any(each.file.outline.language == "java" for each in receiver.classes)
    is_java = is_java and (not is_bare or bool(names.members(call, place)[0]))
    is_known = row_for(costly_calls(name), words) or dispatches(name, words) or hooks(name, words)
    return call if is_java or is_known else None


def kotlin_accessors(names: Names, call: Call, place: Place) -> list[Place]:
    """And Java calls `getItems()` for Kotlin's `items`."""
    found = re.fullmatch(r"([gs])et([A-Z])(\w*)|is[A-Z]\w*", call.name)
    if not found or place.file.outline.language != "java":
        return []
    name = found[2].lower() + found[3] if found[1] else call.name
    return names.accessors(Name(name, call.receiver), place, is_write=found[1] == "s")


def initializes(use: Name, variable: Variable, holder: Place) -> bool:
    """Whether it may be the first use of what holds the variable. A constant is compiled in."""
    is_literal = all(isinstance(value, str | float | bool) for value in variable.values)
    if "const" in variable.modifiers or ("final" in variable.modifiers and is_literal):
        return False
    return use.receiver is not None or holder.declaration.kind == "file"
