"""Overrides, listeners and lambdas of the app that a call of the platform may run at once."""

import re
from collections.abc import Iterator

from tracepin.linking.lookup import SELF
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, Place, Value
from tracepin.linking.tables import Hook, hooks, is_listed
from tracepin.linking.types import Type
from tracepin.syntax.outline import Call, Declaration, Expression, Name, spelled


def called_back(
    names: Names, call: Call, place: Place, receiver: Type, words: set[str]
) -> Iterator[Place]:
    """`words` describe the receiver."""
    if place.file.family != JVM:
        return
    owners = [each for each in receiver.classes if each not in receiver.held]
    for hook in hooks(call.name, words):
        yield from (each for owner in owners for each in _overrides(names, owner, hook.runs))
        given = [(each, place) for each in call.arguments if hook.given]
        for value in [*given, *_listeners(names, hook, call, place)]:
            yield from _code_of(names, value, hook.runs)
    if call.receiver is None or spelled(call.receiver) in SELF or is_listed(call.name, "inline"):
        return
    # Any method that such an object inherits may be a template around its overrides.
    for owner in owners:
        if not any(is_listed(each, "hosts") for each in names.classes.type_names(owner)):
            overrides = _overrides(names, owner, r"\w+")
            yield from (e for e in overrides if not is_listed(e.declaration.name, "run_later"))
    if any(is_listed(word, "made_with_code") for word in words):
        for origin, home in names.origins(call.receiver, place):
            for argument in origin.arguments if isinstance(origin, Call) else ():
                yield from _code_of(names, (argument, home), r"\w+")
    if _takes_at_once(names, call, place):
        yield from (e for a in call.arguments for e in _code_of(names, (a, place), "run|onChanged"))


def texts_of(names: Names, call: Call, place: Place) -> Iterator[Place]:
    """The `toString` of each object that its arguments join into a text."""
    for argument in call.arguments:
        for part in getattr(argument, "operands", ()):
            if isinstance(part, Name):
                yield from names.methods(part, "toString", place)


def _takes_at_once(names: Names, call: Call, place: Place) -> bool:
    """An executor that has no thread; or a `LiveData` whose observer's owner may have started."""
    if call.name == "observe":
        holders = [e for p in _callers(place) for e in p.declaration.outward()]
        return not any(is_listed(each.name, "before_start") for each in holders)
    executor = call.receiver if call.name == "execute" else next(reversed(call.arguments), None)
    return call.name in ("execute", "addListener", "addCallback") and any(
        _is_direct(origin) for origin, _ in names.origins(executor, place)
    )


def _is_direct(executor: Expression) -> bool:
    if isinstance(executor, Call) and executor.name == "Executor" and executor.arguments:
        executor = executor.arguments[0]
    if isinstance(executor, Declaration):
        return any(call.name == "run" for body in executor.inward() for call in body.calls)
    return isinstance(executor, Name | Call) and executor.name in ("run", "directExecutor")


def _listeners(names: Names, hook: Hook, call: Call, place: Place) -> Iterator[Value]:
    """Unless the row says `anywhere`, those given in the classes on the way here."""
    if hook.anywhere:
        files = names.program.holding(hook.heard_by, languages=JVM)
    else:
        around = [p.at(each) for p in _callers(place) for each in p.declaration.outward()]
        files = [each.file for owner in around for each in names.classes.lineage(owner)]
    for file in dict.fromkeys(files):
        for giver, home in (e for name in hook.heard_by for e in file.calls_naming.get(name, ())):
            fields = {_field(names, call.receiver, place), _field(names, giver.receiver, home)}
            if hook.anywhere or len(fields - {None}) < 2:
                yield from ((each, home) for each in giver.arguments)


def _field(names: Names, receiver: Expression, place: Place) -> str | None:
    """The name that an object is kept under. None for a local, which may be any of those."""
    if not isinstance(receiver, Name) or receiver.name in (*SELF, "it"):
        return None
    found = names.variable(receiver, place)
    return None if found and found[1].declaration.kind != "class" else receiver.name


def _callers(place: Place | None) -> Iterator[Place]:
    while place:
        yield place
        place = place.caller


def _code_of(names: Names, value: Value, methods: str) -> list[Place]:
    """Those overrides of an object; or else the body of a lambda or a reference."""
    if owners := names.type_of(*value).classes:
        return [each for owner in owners for each in _overrides(names, owner, methods)]
    return names.bodies(*value)


def _overrides(names: Names, owner: Place, methods: str) -> list[Place]:
    """Of methods that the source does not declare first."""
    members = [
        holder.at(member)
        for holder in names.classes.lineage(owner)
        for member in holder.declaration.members
        if member.kind == "function" and re.fullmatch(methods, member.name)
    ]
    if methods != r"\w+":
        return members
    own = {each.declaration.name for each in members if not _is_override(each.declaration)}
    return [each for each in members if each.declaration.name not in own]


def _is_override(method: Declaration) -> bool:
    is_marked = any(each.name == "Override" for each in method.annotations)
    return method.has_body and (is_marked or bool(method.modifiers & {"override", "protected"}))
