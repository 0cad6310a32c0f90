"""Overrides, listeners and lambdas of the app that a call of the platform may run at once.

Beside what `hooks.toml` lists, any call may run the overrides of its own object and of those that
it is handed, and the code that its object was made with.
"""

import re
from collections.abc import Iterator

from tracepin.linking.injection import initializers
from tracepin.linking.layouts import views_of
from tracepin.linking.lookup import SELF
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, File, Place, Value
from tracepin.linking.tables import Hook, hooks, is_listed
from tracepin.syntax.outline import Call, Declaration, Expression, Name, parts_of, spelled

_MAX_SOURCES = 12


def called_back(
    names: Names, call: Call, place: Place, words: set[str], *, is_thorough: bool
) -> Iterator[Place]:
    """`words` describe the receiver. Only a thorough walk needs all that may run."""
    yield from _by_table(names, call, place, words, is_thorough=is_thorough)
    yield from _by_rule(names, call, place, words) if is_thorough else ()
    for view in views_of(names, call):
        yield from initializers(names, [view]) + _methods(names, [view], "onFinishInflate")


def _by_table(
    names: Names, call: Call, place: Place, words: set[str], *, is_thorough: bool
) -> Iterator[Place]:
    for hook in hooks(call.name, words):
        chain = _chain(names, call, place) if hook.chained else []
        if any(giver.name == hook.unless for giver, _ in chain):
            continue
        yield from _methods(names, names.members(call, place)[1].own, hook.runs)
        if hook.base and is_thorough:
            yield from _methods(names, _extending(names, hook.base), call.name)
        givers = [(call, place), *chain] if hook.given else chain
        values = [(each, home) for giver, home in givers for each in giver.arguments]
        if hook.heard_by:
            far = _files_far(names, hook, place) if is_thorough else []
            values += _listeners(names, hook, call, place, _files_near(names, place) + far)
        for value in values:
            owners = names.type_of(*value).classes
            yield from _methods(names, owners, hook.runs) if owners else names.bodies(*value)


def _by_rule(names: Names, call: Call, place: Place, words: set[str]) -> Iterator[Place]:
    if is_listed(call.name, "inline") or any(is_listed(word, "harmless") for word in words):
        return
    if call.receiver is not None and spelled(call.receiver) not in SELF:
        yield from _overrides(names, names.members(call, place)[1].own)
        yield from _made_with(names, call, place)
    if not is_listed(call.name, "deferred"):
        for argument in call.arguments:
            if not isinstance(argument, Declaration):
                yield from _overrides(names, _objects(names, (argument, place)))
    elif _takes_at_once(names, call, place):
        for argument in call.arguments:
            owners = _objects(names, (argument, place))
            yield from _methods(names, owners, "run|onChanged") or names.bodies(argument, place)
    if is_listed(call.name, "comparing"):
        types = [names.type_of(each, place) for each in (call.receiver, *call.arguments)]
        yield from _methods(names, [each for t in types for each in t.held], "compareTo")


def _extending(names: Names, base: str) -> list[Place]:
    files = names.program.holding([f"extends {base}", f" {base}("], languages=JVM)
    return [each for file in files for each in file.places if base in each.declaration.supertypes]


def _objects(names: Names, value: Value) -> list[Place]:
    """The app's classes that it may be an object of. A class literal is no such object."""
    return [] if ".class" in spelled(value[0]) else names.type_of(*value).own


def _made_with(names: Names, call: Call, place: Place) -> Iterator[Place]:
    """Of a receiver that was built elsewhere, such as a sequence or a map with a comparator."""
    chain = [each for each in _chain(names, call, place) if each[0] not in parts_of(call.receiver)]
    is_lazy = any(is_listed(giver.name, "lazy") for giver, _ in chain)
    for giver, home in chain:
        has_run = is_listed(giver.name, "inline") or (
            is_listed(giver.name, "repeating") and not is_lazy
        )
        if not has_run and not any(is_listed(giver.name, each) for each in ("deferred", "keeping")):
            for argument in giver.arguments:
                owners = _objects(names, (argument, home))
                yield from _overrides(names, owners) if owners else names.bodies(argument, home)


def _chain(names: Names, call: Call, place: Place) -> list[tuple[Call, Place]]:
    """The calls outside the source that gave its receiver, last first."""
    chain = [(call, place)]
    for link, home in chain:
        for origin, at in _sources(names, link.receiver, home) if len(chain) < _MAX_SOURCES else ():
            if isinstance(origin, Call) and (origin, at) not in chain:
                chain += [] if names.members(origin, at)[0] else [(origin, at)]
    return chain[1:]


def _sources(names: Names, expression: Expression, place: Place) -> list[Value]:
    """Its origins, and through the app's own functions what those return."""
    found = names.origins(expression, place)
    for origin, home in found:
        if isinstance(origin, Call) and len(found) < _MAX_SOURCES:
            for callee in names.members(origin, home)[0]:
                found += (e for r in callee.declaration.returns for e in names.origins(r, callee))
    return found


def _takes_at_once(names: Names, call: Call, place: Place) -> bool:
    """An executor that has no thread; or a `LiveData` whose observer's owner may have started."""
    if call.name == "observe":
        return not any(is_listed(e.declaration.name, "before_start") for e in _around(place))
    executors = [call.receiver] if call.name in ("execute", "submit") else []
    executors += call.arguments[-1:] if call.name in ("addListener", "addCallback") else []
    return any(_is_direct(e) for each in executors for e, _ in _sources(names, each, place))


def _is_direct(executor: Expression) -> bool:
    if any(getattr(part, "name", "") == "CallerRunsPolicy" for part in parts_of(executor)):
        return True
    if isinstance(executor, Call) and executor.name == "Executor" and executor.arguments:
        executor = executor.arguments[0]
    if isinstance(executor, Declaration):
        return any(call.name == "run" for body in executor.inward() for call in body.calls)
    return isinstance(executor, Name | Call) and executor.name in ("run", "directExecutor")


def _around(place: Place | None) -> Iterator[Place]:
    """What holds it, and what holds each of its callers."""
    while place:
        yield from map(place.at, place.declaration.outward())
        place = place.caller


def _files_near(names: Names, place: Place) -> list[File]:
    return [each.file for owner in _around(place) for each in names.classes.lineage(owner)]


def _files_far(names: Names, hook: Hook, place: Place) -> list[File]:
    """Unless the row says `anywhere`, only those that know a class around the call."""
    program, paths = names.program, names.program.search(hook.heard_by, JVM)
    owners = [d.name for d in place.declaration.outward() if d.kind == "class" and d.name]
    return program.open(paths if hook.anywhere else program.sift(paths, owners))


def _listeners(
    names: Names, hook: Hook, call: Call, place: Place, files: list[File]
) -> Iterator[Value]:
    for file in dict.fromkeys(files):
        for giver, home in (e for name in hook.heard_by for e in file.calls_naming.get(name, ())):
            fields = {_field(names, call.receiver, place), _field(names, giver.receiver, home)}
            if hook.anywhere or file is not place.file or len(fields - {None}) < 2:
                yield from ((each, home) for each in giver.arguments)


def _field(names: Names, receiver: Expression, place: Place) -> str | None:
    """The name that an object is kept under. None for a local, which may be any of those."""
    if not isinstance(receiver, Name) or receiver.name in (*SELF, "it"):
        return None
    found = names.variable(receiver, place)
    return None if found and found[1].declaration.kind != "class" else receiver.name.lstrip("_")


def _methods(names: Names, owners: list[Place], pattern: str) -> list[Place]:
    return [
        holder.at(member)
        for owner in owners
        for holder in names.classes.lineage(owner)
        for member in holder.declaration.members
        if member.kind == "function" and re.fullmatch(pattern, member.name)
    ]


def _overrides(names: Names, owners: list[Place]) -> Iterator[Place]:
    """Of methods that the source does not declare first, which are for a library to call."""
    for owner in owners:
        if not any(is_listed(each, "hosts") for each in names.classes.type_names(owner)):
            methods = _methods(names, [owner], r"\w+")
            own = {each.declaration.name for each in methods if not _is_override(each.declaration)}
            for each in methods:
                name = each.declaration.name
                if name not in own and not is_listed(name, "run_later"):
                    yield each


def _is_override(method: Declaration) -> bool:
    is_marked = any(each.name == "Override" for each in method.annotations)
    return is_marked or "override" in method.modifiers
