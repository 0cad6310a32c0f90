"""Whether the source runs a site on the thread on which the trace shows it.

Moving work to the background is the usual fix, and it keeps the label and the slow statement. So
this is what tells an old trace from the source that has been fixed since.
"""

import re
from collections.abc import Iterator
from typing import Literal

from tracepin.domain.anchor import Anchor
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, Place
from tracepin.linking.signatures import fitting
from tracepin.linking.tables import is_listed, tracing_calls
from tracepin.linking.unused import abandoned, unused
from tracepin.linking.values import is_switched_off
from tracepin.syntax.outline import Call, Declaration, Expression, Name, parts_of

Thread = Literal["main", "background", "posted", "never"] | None

_MAX_CALLERS_UP = 8
_MAX_FILES = 12
# The framework calls these directly: nothing that is posted runs inside them.
_LIFECYCLE = re.compile(r"bindApplication|activity(Start|Resume)|perform(Create|Start|Resume):.*")
_SCHEDULING = ("subscribeOn", "flowOn")
_TASKS = ("Runnable", "Callable")


def thread_doubt(names: Names, anchor: Anchor, place: Place) -> str | None:
    if place.file.family != JVM:
        return None
    if name := unused(names.program, place):
        return f"It lies in {name}, which is private, and which nothing in this source uses."
    if anchor.thread is None:
        return None
    written = _thread_of(names, Place(place.file, place.declaration), ())
    if written == "background" and anchor.on_main_thread:
        return "The trace shows it on the main thread, but this source runs it in the background."
    phase = next(filter(_LIFECYCLE.fullmatch, anchor.parents), None)
    if written == "posted" and phase:
        return f"The trace shows it inside {phase}, but this source puts it off until later."
    if phase and not written and (name := abandoned(names.program, place)):
        return f"The trace shows it inside {phase}, but nothing in this source uses {name}."
    if written == "never":
        return "In this source a constant switches off every call of it."
    if written == "main" and not anchor.on_main_thread:
        return f"The trace shows it on {anchor.thread}, but this source runs it on the main thread."
    return None


def _thread_of(names: Names, place: Place, below: tuple[Place, ...]) -> Thread:
    """The one that all known callers agree on."""
    declaration = place.declaration
    if place in below or len(below) > _MAX_CALLERS_UP:
        return None
    if unused(names.program, place):
        return "never"
    if is_listed(declaration.name, "main_callbacks") and place.outside.declaration.supertypes:
        return "main"
    if is_listed(declaration.name, "background_callbacks"):
        return "background"
    if declaration.name == "run" and "Thread" in names.classes.type_names(place.outside):
        return "background"
    found = set(_of_uses(names, place, (*below, place)))
    found = found - {"never"} or found
    return found.pop() if len(found) == 1 else None


def _of_uses(names: Names, body: Place, below: tuple[Place, ...]) -> Iterator[Thread]:
    """For each call of a function or a lambda, and each call that is handed it or its object."""
    declaration, owner = body.declaration, body.outside.declaration
    is_task = declaration.name in ("run", "call") and bool(owner.supertypes)
    name = owner.name if is_task else declaration.name
    files = [body.file]
    if name and "private" not in declaration.modifiers:
        program, uses = names.program, [f"{name}(", f"::{name}"]
        paths = program.sift(program.search([owner.name or name]), uses, languages=JVM)
        files += program.open(paths) if len(paths) <= _MAX_FILES else []

    def means_it(argument: Expression, place: Place) -> bool:
        is_local = isinstance(argument, Name) and argument.receiver is None
        origins = names.origins(argument, place) if is_local and not name else [(argument, place)]
        return any(
            origin in (declaration, owner if is_task else declaration)
            or (isinstance(origin, Call) and is_task and origin.name == name)
            or (
                isinstance(origin, Call)
                and origin.name in _TASKS
                and declaration in origin.arguments
            )
            or (isinstance(origin, Name) and origin.is_reference and is_it(origin, home))
            for origin, home in origins
        )

    def is_it(use: Call | Name, place: Place) -> bool:
        # Counting arguments is much cheaper than finding the receiver's type.
        may_be = use.name == name and (declaration.kind == "class" or fitting([body], use))
        return bool(may_be) and body in names.members(use, place)[0]

    if name:
        calls = [each for file in dict.fromkeys(files) for each in file.calls_naming.get(name, [])]
    else:
        calls = [(call, body.at(holder)) for holder in owner.outward() for call in holder.calls]
    for call, place in calls:
        if is_it(call, place):
            is_off = is_switched_off(names, call, place)
            yield "never" if is_off else _thread_of(names, place, below)
        elif call.name not in _TASKS and any(means_it(each, place) for each in call.arguments):
            yield _given_to(names, call, place, below)


def _given_to(names: Names, call: Call, place: Place, below: tuple[Place, ...]) -> Thread:
    """Where a call runs the code that it is given."""
    if callees := names.callees(call, place).places:
        found = {
            _given_to(names, inner, callee, (*below, callee))
            for callee in callees
            if callee not in below and len(below) <= _MAX_CALLERS_UP
            for inner in callee.declaration.calls
            if is_listed(inner.name, "deferred")
        }
        return found.pop() if len(found) == 1 else None
    # A stream is told its thread further down its chain.
    chain = [c for c in place.declaration.calls if c.name in _SCHEDULING]
    told = [each for c in chain if call in parts_of(c.receiver) for each in c.arguments]
    given = [e for e in (call.receiver, *call.arguments, *told) if not isinstance(e, Declaration)]
    words = {word for each in given for word in _made_of(names, each, place)}
    is_posted = is_listed(call.name, "posting")
    if any(re.search(r"(?i:main)|[uU]i(?![a-z])|[dD]irect", word) for word in words):
        return "posted" if is_posted else None
    is_worker = any(is_listed(word, "background") for word in (call.name, *words))
    if is_worker and is_listed(call.name, "deferred"):
        return "background"
    if is_posted:
        return "posted"
    is_inline = is_listed(call.name, "inline") or is_listed(call.name, "repeating")
    return _thread_of(names, place, below) if is_inline or tracing_calls(call.name) else None


def _made_of(names: Names, expression: Expression, place: Place, depth: int = 3) -> Iterator[str]:
    """The names in it, and in the values of those: `handler` may give `HandlerThread`."""
    for part in parts_of(expression):
        if isinstance(part, Call) or (isinstance(part, Name) and not part.is_reference):
            yield part.name
        if depth and isinstance(part, Name) and (found := names.variable(part, place)):
            yield found[0].type or ""
            for value in found[0].values:
                yield from _made_of(names, value, found[1], depth - 1)
