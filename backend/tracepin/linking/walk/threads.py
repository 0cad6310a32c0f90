"""On which thread the source runs a body, if on any, judged by the callers that can be found."""

import re
from collections.abc import Iterator
from typing import Literal

from tracepin.linking.facts.files import Place
from tracepin.linking.resolve.calls import callees
from tracepin.linking.resolve.flow import origins
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.users import callers
from tracepin.linking.resolve.values import is_switched_off
from tracepin.linking.tables import is_listed, tracing_calls
from tracepin.syntax.outline import Call, Declaration, Expression, Name, parts_of

Thread = Literal["main", "background", "posted", "never"] | None

_MAX_CALLERS_UP = 8
_MAX_CALLERS = _MAX_FILES = 12
_TASKS = ("Runnable", "Callable", "lazy")
# Any other annotation may have a library call it.
_PLAIN_MARK = re.compile(r"Suppress\w*|\w+Thread|Composable|Nullable|NonNull|Synchronized")


def thread_of(resolver: Resolver, place: Place, below: tuple[Place, ...] = ()) -> Thread:
    """The one that all known callers agree on."""
    name = place.declaration.name
    if place in below or len(below) > _MAX_CALLERS_UP:
        return None
    if unused(resolver, place):
        return "never"
    if is_listed(name, "main_callbacks") and place.outside.declaration.supertypes:
        return "main"
    if is_listed(name, "background_callbacks"):
        return "background"
    found: set[Thread] = set()
    for thread in _of_uses(resolver, place.plain, (*below, place)):
        found.add(thread)
        if None in found or len(found - {"never"}) > 1:
            return None
    return next(iter(found - {"never"} or found), None)


def unused(resolver: Resolver, place: Place, below: tuple[str, ...] = ()) -> str | None:
    """The name of a private function, class or field around it, if only unused code mentions it."""
    file = place.file
    for name in (name for each in place.declaration.outward() for name in _private_names(each)):
        if name in below:
            return name
        # Reflection names it in a text, and a supertype is no use.
        is_named = f'"{name}"' in resolver.facts.text((file.scope, file.path))
        if is_named or f" {name} " in file.record.extended or file.record.has_error:
            continue
        users = (user for _, user in file.uses.get(name, ()))
        if len(below) < _MAX_CALLERS_UP and all(unused(resolver, u, (*below, name)) for u in users):
            return name
    return None


def abandoned(resolver: Resolver, place: Place) -> str | None:
    """The name of a plain class around it that a whole app neither mentions nor enters itself."""
    held = [each for each in place.declaration.outward() if each.kind not in ("lambda", "file")]
    if len(held) != 2 or not resolver.facts.named("AndroidManifest"):
        return None
    function, owner = held
    marks = (*function.annotations, *owner.annotations)
    if owner.kind != "class" or owner.supertypes or marks or function.kind != "function":
        return None
    is_alone = len(resolver.facts.mentioning(owner.name)) == 1
    return owner.name if is_alone and not any(e.name in place.file.uses for e in held) else None


def _private_names(code: Declaration) -> list[str]:
    if not code.name:
        # A field that only holds the code, as opposed to registering or running it.
        taker = code.passed_to if code.passed_to and code.passed_to.name in _TASKS else code
        fields = code.owner.variables if code.owner else []
        return [e.name for e in fields if "private" in e.modifiers and taker in e.values]
    is_called_by_name = code.kind in ("function", "class") and "operator" not in code.modifiers
    is_plain = all(_PLAIN_MARK.fullmatch(each.name) for each in code.annotations)
    return [code.name] if "private" in code.modifiers and is_called_by_name and is_plain else []


def _of_uses(resolver: Resolver, body: Place, below: tuple[Place, ...]) -> Iterator[Thread]:
    """For each call of a function, and each call that is handed a lambda, a reference or a task."""
    code, owner = body.declaration, body.outside
    is_task = code.name in ("run", "call") and bool(owner.declaration.supertypes)
    meant = owner if is_task else body
    users: list[tuple[Expression, Place]] = [(meant.declaration, meant.outside)]
    if meant.declaration.name:
        found = callers(resolver, meant, _MAX_FILES)
        if found is None or len(found) > _MAX_CALLERS or (code.is_override and not is_task):
            yield None
            return
        users = [(node, place) for node, place, _ in found]
    for node, place in users:
        if isinstance(node, Call) and not is_task:
            is_off = is_switched_off(resolver, node, place)
            yield "never" if is_off else thread_of(resolver, place, below)
        else:
            is_thread = is_task and "Thread" in resolver.type_names(owner)
            yield from list(_handed(resolver, node, place, below, is_thread)) or [None]


def _handed(
    resolver: Resolver, task: Expression, home: Place, below: tuple[Place, ...], is_thread: bool
) -> Iterator[Thread]:
    def is_it(given: Expression, place: Place) -> bool:
        return given is task or any(each is task for each, _ in origins(resolver, given, place))

    for place in (home.at(each) for each in home.declaration.inward()):
        for call in place.declaration.calls:
            if is_thread and call.name in ("start", "run") and is_it(call.receiver, place):
                yield "background" if call.name == "start" else thread_of(resolver, place, below)
            elif call.name not in _TASKS and any(is_it(each, place) for each in call.arguments):
                if call.name == "Thread":  # It is only a task, until it is started.
                    yield from _handed(resolver, call, place, below, True)
                else:
                    yield _given_to(resolver, call, place, below)


def _given_to(resolver: Resolver, call: Call, place: Place, below: tuple[Place, ...]) -> Thread:
    """Where a call runs the code that it is given."""
    if own := callees(resolver, call, place).places:
        found = {
            _given_to(resolver, inner, callee, (*below, callee))
            for callee in own
            if callee not in below and len(below) <= _MAX_CALLERS_UP
            for inner in callee.declaration.calls
            if is_listed(inner.name, "deferred") or inner.name in ("run", "invoke")
        }
        return found.pop() if len(found) == 1 else None
    # A stream is told its thread further down its chain.
    chain = [c for c in place.declaration.calls if is_listed(c.name, "scheduling")]
    told = [each for c in chain if call in parts_of(c.receiver) for each in c.arguments]
    given = [e for e in (call.receiver, *call.arguments, *told) if not isinstance(e, Declaration)]
    words = {word for each in given for word in _made_of(resolver, each, place)}
    is_posted = is_listed(call.name, "posting")
    if any(re.search(r"(?i:main)|[uU]i(?![a-z])|[dD]irect", word) for word in words):
        return "posted" if is_posted else None
    words -= {"Thread"} if is_posted else set()  # A Thread that is posted is only a task.
    is_worker = any(is_listed(word, "background") for word in (call.name, *words))
    if is_worker and is_listed(call.name, "deferred"):
        return "background"
    if is_posted:
        return "posted"
    is_inline = is_listed(call.name, "inline") or is_listed(call.name, "repeating")
    return thread_of(resolver, place, below) if is_inline or tracing_calls(call.name) else None


def _made_of(
    resolver: Resolver, expression: Expression, place: Place, depth: int = 3
) -> Iterator[str]:
    """The names in it, and in the values of those: `handler` may give `HandlerThread`."""
    for part in parts_of(expression):
        if isinstance(part, Call) or (isinstance(part, Name) and not part.is_reference):
            yield part.name
        if depth and isinstance(part, Name) and (found := resolver.variable(part, place)):
            yield found[0].type or ""
            for value in found[0].values:
                yield from _made_of(resolver, value, found[1], depth - 1)
