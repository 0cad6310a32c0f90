"""Holds a call against declarations: which overloads take it, and which parameter gets what."""

import re

from tracepin.linking.facts.files import JVM, Place, Value
from tracepin.syntax.outline import Call, Declaration, Name, Operation, Variable


def fitting(members: list[Place], call: Call | Name) -> list[Place]:
    """The overloads that take this many arguments, and these literals."""
    members = [each for each in members if each.declaration.kind in ("function", "constructor")]
    if isinstance(call, Name):
        return members

    def misfits(member: Place) -> int:
        parameters = member.declaration.parameters
        pairs = zip(call.arguments, parameters, strict=False)
        return (
            len(parameters) != len(call.arguments) and member.file.language != "kotlin"
        ) + 10 * sum(
            isinstance(given, str) != bool(re.search("(?i)string|char", parameter.type))
            for given, parameter in pairs
            if isinstance(given, str | float) and parameter.type and not call.keywords
        )

    members = [each for each in members if can_take(each, call)]
    # Only overloads compete: those of one class.
    return [
        each
        for each in members
        if not any(
            other.declaration.owner is each.declaration.owner and misfits(other) < misfits(each)
            for other in members
        )
    ]


def can_take(member: Place, call: Call) -> bool:
    parameters, given = member.declaration.parameters, len(call.arguments)
    if member.file.family != JVM or any("vararg" in p.modifiers for p in parameters):
        return True
    # An override has the defaults of what it overrides. Java passes an extension its receiver.
    needed = sum(not each.values or 0 in each.homes for each in parameters)
    needed *= "override" not in member.declaration.modifiers
    return needed <= given <= len(parameters) + bool(member.declaration.receiver_type)


def bound(callee: Place, call: Call, caller: Place) -> Place:
    parameters = callee.declaration.parameters
    given = dict(zip(parameters, call.arguments, strict=False))
    by_name = {each.name: each for each in parameters}
    is_trailing = call.arguments and isinstance(call.arguments[-1], Declaration)
    if call.keywords or (is_trailing and len(call.arguments) < len(parameters)):
        in_order = min(call.keywords.values(), default=len(call.arguments) - 1)
        given = dict(zip(parameters, call.arguments[:in_order], strict=False))
        if parameters and len(call.arguments) - 1 not in call.keywords.values():
            given[parameters[-1]] = call.arguments[-1]
        given |= {by_name[k]: call.arguments[i] for k, i in call.keywords.items() if k in by_name}
    bindings: dict[Variable, Value] = {
        p: (p.values[0], callee) for p in parameters if p.values and 0 not in p.homes
    }
    bindings = {p: value for p, value in bindings.items() if p not in given}
    bindings |= {p: (value, caller) for p, value in given.items() if value is not None}
    for at, each in enumerate(parameters):
        if "vararg" in each.modifiers:
            bindings[each] = Operation("list", call.arguments[at:]), caller
    return Place(callee.file, callee.declaration, {**callee.bindings, **bindings}, caller)


def is_final(owner: Place) -> bool:
    modifiers = owner.declaration.modifiers
    is_open = modifiers & {"open", "abstract", "sealed", "interface", "enum"}
    is_closed = owner.file.outline.language == "kotlin" and not is_open
    return is_closed or bool(modifiers & {"final", "constant"})


def can_be_overridden(member: Place) -> bool:
    declaration = member.declaration
    if not declaration.owner or declaration.owner.kind != "class":
        return False
    if member.file.outline.language == "kotlin" and "interface" not in declaration.owner.modifiers:
        return bool(declaration.modifiers & {"open", "abstract", "override"})
    return not declaration.modifiers & {"private", "static", "final"}
