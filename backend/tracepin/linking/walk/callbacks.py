"""Lambdas, overrides and listeners of the app that code outside the source may run at once.

Beside what `callbacks.toml` lists, a call that is not known may run the overrides of its own object
and of those that it is handed, and the code that its object was made with.
"""

import re
import sys
from collections.abc import Iterator
from typing import Literal

from tracepin.linking.facts.files import JVM, File, Place, Value
from tracepin.linking.resolve.flow import bodies, origins
from tracepin.linking.resolve.inference import SELF
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.tables import Callback, Member, callbacks, is_listed, row_for
from tracepin.linking.walk.injection import initializers
from tracepin.linking.walk.layouts import views_of
from tracepin.syntax.outline import (
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    parts_of,
    spelled,
)

_MAX_SOURCES = 12
_DISPATCHER = re.compile(r"(?i:dispatcher|context|^io|^default)|IO|LAZY")
_AWAITING = ("runBlocking", "coroutineScope", "supervisorScope")
_PENDING = ("map", "flatMap", "filter", "onEach")
_POOL = re.compile(r"new\w+(Executor|Pool)|\w*ThreadPool\w*|\w*[sS]cheduled\w*|THREAD_POOL\w*")


def runs_given(
    resolver: Resolver, call: Call, place: Place, row: Member | None
) -> tuple[Literal["once", "maybe", "often", "first"] | None, str | None]:
    """How a call runs the lambdas that it is given, if before it returns; and why it may not."""
    name = call.name
    if is_listed(name, "starting"):
        if _is_awaited_child(call, place):
            return "maybe", "maybe_later"
        return ("once", "until_suspended") if _starts_at_once(call) else (None, None)
    if _takes_at_once(resolver, call, place):
        return "maybe", "called_back"
    if name == "runBlocking" and call.arguments[1:]:  # with a dispatcher
        return "maybe", "maybe_later"
    if is_listed(name, "recovering"):
        return "maybe", "after_exception"
    if is_listed(name, "keeping") and name != "lazy":
        return "first", None
    if row:
        return (None if row.runs == "later" else row.runs), None
    if is_listed(name, "repeating"):
        return "often", "maybe_later" if _is_lazy(resolver, call, place) else None
    if is_listed(name, "inline"):
        return "maybe", None
    return (None if is_listed(name, "deferred") else "maybe"), "maybe_later"


def not_kept(call: Call, place: Place) -> list[Expression]:
    """Its arguments, but for the likes of a composable's `onClick`."""
    is_composable = call.name[:1].isupper() and place.file.language == "kotlin"
    kept = {at for key, at in call.keywords.items() if is_composable and re.match("on[A-Z]", key)}
    return [each for at, each in enumerate(call.arguments) if at not in kept]


def first_suspension(body: Place) -> int:
    calls = (each for each in body.declaration.calls if not each.blocks)
    return next((c.end - 1 for c in calls if is_listed(c.name, "suspending")), sys.maxsize)


def lazy_blocks(resolver: Resolver, call: Call, place: Place) -> list[Place]:
    """Those behind `value`, if every object that it may be asked of is a `lazy { }`."""
    made = origins(resolver, call.receiver, place, far=True)
    blocks = [
        bodies(resolver, (each.arguments[-1], home))
        if isinstance(each, Call) and each.name == "lazy" and each.arguments
        else []
        for each, home in made
    ]
    return [each for found in blocks for each in found] if all(blocks) else []


def called_back(
    resolver: Resolver,
    call: Call,
    place: Place,
    words: set[str],
    *,
    is_known: bool,
    is_thorough: bool,
) -> Iterator[Place]:
    """`words` describe the receiver. `is_known`: the call has a row in `members.toml`."""
    for row in (each for each in callbacks(call.name) if row_for([each], words)):
        yield from _by_row(resolver, row, call, place, is_thorough)
    for view in views_of(resolver, call):
        yield from initializers(resolver, [view]) + _methods(resolver, [view], "onFinishInflate")
    if not is_thorough:
        return
    objects = [_objects(resolver, (each, place)) for each in call.arguments]
    if _takes_at_once(resolver, call, place):
        yield from _methods(resolver, [c for each in objects for c in each], r"run|call|on[A-Z]\w+")
    if is_known or is_listed(call.name, "inline"):
        return
    if call.receiver is not None and spelled(call.receiver) not in SELF:
        yield from _overrides(resolver, resolver.receiver(call, place).classes)
        yield from _made_with(resolver, call, place)
        # It may be known only by a library's interface, which the app implements.
        made = [_objects(resolver, e) for e in origins(resolver, call.receiver, place, far=True)]
        yield from _methods(resolver, [c for each in made for c in each], re.escape(call.name))
    if not is_listed(call.name, "deferred"):
        yield from _overrides(resolver, [c for each in objects for c in each])
    if is_listed(call.name, "comparing"):
        held = [Operation("[]", [each]) for each in (call.receiver, *call.arguments[:1])]
        yield from _methods(
            resolver, [c for e in held for c in _objects(resolver, (e, place))], "compareTo"
        )


def chain_of(resolver: Resolver, call: Call, place: Place) -> list[tuple[Call, Place]]:
    """The calls outside the source that gave its receiver, last first."""
    chain = [(call, place)]
    for link, home in chain:
        if len(chain) < _MAX_SOURCES and link.receiver is not None:
            for origin, at in origins(resolver, link.receiver, home, far=True):
                if isinstance(origin, Call) and (origin, at) not in chain:
                    chain += [] if resolver.members(origin, at)[0] else [(origin, at)]
    return chain[1:]


def _by_row(
    resolver: Resolver, row: Callback, call: Call, place: Place, is_thorough: bool
) -> Iterator[Place]:
    chain = chain_of(resolver, call, place) if row.chained else []
    if any(giver.name == row.unless for giver, _ in chain):
        return
    yield from _methods(resolver, resolver.receiver(call, place).classes, row.runs)
    for base in (row.base or "").split() if is_thorough else ():
        yield from _methods(resolver, resolver.facts.extending(base, JVM), row.runs or call.name)
    if row.marked and is_thorough:
        files = resolver.facts.open(resolver.facts.mentioning(row.marked), JVM)
        yield from (e for file in files for e in file.places if e.declaration.is_marked(row.marked))
    givers = [(call, place), *chain] if row.given else chain
    values = [(each, home) for giver, home in givers for each in giver.arguments]
    for value in (*values, *_listeners(resolver, row, call, place, is_thorough)):
        owners = resolver.type_of(*value).classes
        yield from _methods(resolver, owners, row.runs) if owners else bodies(resolver, value)


def _starts_at_once(call: Call) -> bool:
    """A dispatcher that the call names goes before its scope's."""
    given = [e.name for each in call.arguments[:-1] for e in parts_of(each) if isinstance(e, Name)]
    if isinstance(call.receiver, Name) and not any(map(_DISPATCHER.search, given)):
        given.append(call.receiver.name)
    return any(is_listed(each, "immediate") for each in given)


def _is_awaited_child(call: Call, place: Place) -> bool:
    """With no dispatcher of its own, it runs on the thread of the scope that waits for it."""
    takers = (each.passed_to for each in place.declaration.outward() if each.passed_to)
    is_awaited = any(each.name in _AWAITING for each in takers)
    return is_awaited and call.receiver is None and not call.arguments[1:]


def _is_lazy(resolver: Resolver, call: Call, place: Place) -> bool:
    """An operator of a reactive stream, or of a sequence that nothing here consumes."""
    words, link = set[str](), call.receiver
    while isinstance(link, Call | Name):
        words |= {link.name, *resolver.type_of(link, place).words}
        link = link.receiver
    is_consumed = any(call in parts_of(each.receiver) for each in place.declaration.calls)
    is_pending = call.name.startswith(_PENDING) and not is_consumed
    return any(is_listed(w, "reactive") or (is_pending and is_listed(w, "lazy")) for w in words)


def _objects(resolver: Resolver, value: Value) -> list[Place]:
    """The app's classes that it may be an object of. A class literal is no such object."""
    return [] if ".class" in spelled(value[0]) else resolver.type_of(*value).classes


def _made_with(resolver: Resolver, call: Call, place: Place) -> Iterator[Place]:
    """Of a receiver that was built elsewhere, such as a sequence or a map with a comparator."""
    beside = [*parts_of(call.receiver)] if call.line else []  # A delegate's call has no line.
    chain = [each for each in chain_of(resolver, call, place) if each[0] not in beside]
    is_lazy = any(is_listed(giver.name, "lazy") for giver, _ in chain)
    for giver, home in chain:
        over = ("inline", "deferred", "keeping", *(() if is_lazy else ("repeating",)))
        if not any(is_listed(giver.name, each) for each in over):
            for argument in giver.arguments:
                owners = _objects(resolver, (argument, home))
                yield from (
                    _overrides(resolver, owners) if owners else bodies(resolver, (argument, home))
                )


def _takes_at_once(resolver: Resolver, call: Call, place: Place) -> bool:
    """An executor that may have no thread; or an observer that is told the present value."""
    if call.name == "observe":
        return not any(is_listed(e.declaration.name, "before_start") for e in _around(place))
    if call.name == "withContext":
        return not any(
            is_listed(e.name, "background")
            for e in parts_of(call.arguments[0])
            if isinstance(e, Name)
        )
    executors = [call.receiver] if call.name in ("execute", "submit") else []
    executors += call.arguments[1:][-1:] if call.name in ("addListener", "addCallback") else []
    for executor in executors:
        is_any = "Executor" in resolver.type_of(executor, place).words
        for origin, _ in origins(resolver, executor, place, far=True):
            if _is_direct(origin) or (is_any and not _POOL.fullmatch(getattr(origin, "name", ""))):
                return True
    return not executors and is_listed(call.name, "at_once")


def _is_direct(executor: Expression) -> bool:
    if any(getattr(part, "name", "") == "CallerRunsPolicy" for part in parts_of(executor)):
        return True
    if isinstance(executor, Declaration):
        return any(call.name == "run" for body in executor.inward() for call in body.calls)
    return isinstance(executor, Name | Call) and bool(re.search("^run$|(?i:direct)", executor.name))


def _around(place: Place | None) -> Iterator[Place]:
    """What holds it, and what holds each of its callers."""
    while place:
        yield from place.around
        place = place.caller


def _listeners(
    resolver: Resolver, row: Callback, call: Call, place: Place, is_thorough: bool
) -> Iterator[Value]:
    """Unless the row says `anywhere`, those set in a file that knows the calling class."""
    facts = resolver.facts
    files: list[File] = [e.file for owner in _around(place) for e in resolver.lineage(owner)]
    owners = [d.name for d in place.declaration.outward() if d.kind == "class" and d.name]
    for name in row.heard_by:
        paths = facts.mentioning(name) if is_thorough else []
        paths = [p for p in paths if row.anywhere or any(p in facts.mentioning(o) for o in owners)]
        for giver, home in facts.using(name, dict.fromkeys(files + facts.open(paths, JVM))):
            fields = {
                _field(resolver, call.receiver, place),
                _field(resolver, giver.receiver, home),
            }
            if row.anywhere or home.file is not place.file or len(fields - {None}) < 2:
                yield from ((each, home) for each in getattr(giver, "arguments", ()))


def _field(resolver: Resolver, receiver: Expression, place: Place) -> str | None:
    """The name that an object is kept under. None for a local, which may be any of those."""
    if not isinstance(receiver, Name) or receiver.name in (*SELF, "it"):
        return None
    found = resolver.variable(receiver, place)
    return None if found and found[1].declaration.kind != "class" else receiver.name.lstrip("_")


def _methods(resolver: Resolver, owners: list[Place], pattern: str) -> list[Place]:
    return [
        holder.at(member)
        for owner in owners
        for holder in resolver.lineage(owner)
        for member in holder.declaration.members
        if member.kind == "function" and re.fullmatch(pattern, member.name)
    ]


def _overrides(resolver: Resolver, owners: list[Place]) -> Iterator[Place]:
    """Of methods that the source does not declare first, which are for a library to call."""
    for owner in owners:
        if not any(is_listed(each, "hosts") for each in resolver.type_names(owner)):
            methods = _methods(resolver, [owner], r"\w+")
            own = {each.declaration.name for each in methods if not each.declaration.is_override}
            own -= {each.declaration.name for each in methods if not each.outside.declaration.name}
            for each in methods:
                if each.declaration.name not in own and not is_listed(
                    each.declaration.name, "run_later"
                ):
                    yield each
