"""What else may have held the thread, beside the calls that `costly.toml` describes."""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor, Waker
from tracepin.linking.classes import PLATFORM
from tracepin.linking.lookup import SELF
from tracepin.linking.names import Names, is_free
from tracepin.linking.program import JVM, Place
from tracepin.linking.reach import Reach
from tracepin.linking.step import Step
from tracepin.linking.tables import CostlyCall, is_listed
from tracepin.syntax.outline import Call, Declaration, Expression, Name, spelled

_CLASS = re.compile(r"(?:[a-z]\w*\.)*[A-Z]\w*")
_OF_ANY_OBJECT = re.compile(r"to[A-Z]\w*|equals|hashCode|getClass|copy|values|valueOf|name|ordinal")
_MAX_LINKS = 8
_MOST = 0.5


def unlisted(anchor: Anchor, reached: Reach) -> list[Step]:
    """Calls of a library, and of the platform's classes that are not known to be quick."""
    return [step for step in reached.steps if step.is_opaque or _may_hold(anchor, reached, step)]


def _may_hold(anchor: Anchor, reached: Reach, step: Step) -> bool:
    if step.cost or step.is_followed or step.block or step.place.file.family != JVM:
        return False
    imports = step.place.file.outline.imports
    for call in step.place.declaration.calls:
        if (call.line, call.name) != (step.line, step.name) or _only_hands_on(call):
            continue
        is_made = call.is_new or call.name[0].isupper()
        if not is_made and _is_mystery(reached.names, call, step.place):
            return True
        subject = Name(call.name, call.receiver) if is_made else call.receiver
        inherited = [] if is_made else _inherited_from(reached.names, call, step.place)
        for each in (*_outside_classes(reached.names, subject, step.place), *inherited):
            package, _, name = imports.get(each, each).rpartition(".")
            spellings = [name, f"{package}.{name}"]
            is_quick = any(is_listed(e, "harmless") or is_listed(e, "quick") for e in spellings)
            is_local = any(is_listed(each, "local") for each in spellings)
            if not is_quick and not (is_local and anchor.activity == "binder"):
                return True
    return False


def _is_mystery(names: Names, call: Call, place: Place) -> bool:
    """Neither its object's type nor its name tells whose code it runs."""
    is_usual = any(
        is_listed(call.name, each) for each in ("usual", "inline", "repeating", "deferred")
    )
    return (
        call.receiver is not None
        and not is_usual
        and names.type_of(call.receiver, place).is_unknown
    )


def _only_hands_on(call: Call) -> bool:
    """`player.apply { }` or `Manager.from(context)`: the calls that matter are other steps."""
    has_code = any(isinstance(each, Declaration) for each in call.arguments)
    return call.name == "from" or (has_code and is_listed(call.name, "inline"))


def _inherited_from(names: Names, call: Call, place: Place) -> list[str]:
    """The imported supertypes of an object of the app, whose own class lacks the method.

    A component calls its platform base all the time, so on itself only a library's base counts.
    """
    if _OF_ANY_OBJECT.fullmatch(call.name) or is_free(call, place):
        return []
    members, receiver = names.members(call, place)
    owners = [] if members or receiver.held else receiver.classes
    supertypes = [
        each.file.outline.imports[name]
        for owner in owners
        for each in names.classes.lineage(owner)
        for name in each.declaration.supertypes
        if name in each.file.outline.imports and not names.classes.named(name, each.outside)
    ]
    is_own = call.receiver is None or spelled(call.receiver) in SELF
    return [each for each in supertypes if not (is_own and PLATFORM.match(each))]


def _outside_classes(
    names: Names, expression: Expression, place: Place, depth: int = 0
) -> Iterator[str]:
    """Its class, if that is not in the source; or else the class from which it was got."""
    type_ = names.type_of(expression, place)
    if not isinstance(expression, Name | Call) or type_.classes or depth > _MAX_LINKS:
        return
    written = _CLASS.match(spelled(expression))
    if written and not names.variable(Name(written[0], line=expression.line), place):
        if not names.classes.named(written[0], place):
            yield written[0]
    elif known := [word for word in type_.words if _CLASS.fullmatch(word)]:
        yield from known
    else:
        for origin, home in names.origins(expression, place):
            if isinstance(origin, Name | Call):
                yield from _outside_classes(names, origin.receiver, home, depth + 1)


def chief_waker(anchor: Anchor) -> Waker | None:
    """The likeliest of the threads that ended most of the waiting, if they are all of one side."""
    waited_ms = sum(anchor.states.get(each, 0) for each in ("wait", "binder", "lock", "io"))
    sides = {each.in_same_process for each in anchor.wakers if each.wait_ms > waited_ms / 10}
    is_most = sum(each.wait_ms for each in anchor.wakers) > _MOST * waited_ms
    return anchor.wakers[0] if is_most and len(sides) == 1 else None


def can_end(waker: Waker, cost: CostlyCall) -> bool:
    """Whether this thread can be the one that ends a wait in such a call."""
    if not waker.in_same_process:
        # Only a thread of the same process can release a latch or a lock.
        return not set(cost.fits) <= {"wait", "lock"}
    if is_listed(waker.thread, "platform_threads"):
        return is_woken_by(waker, cost)
    # A service may also answer by calling back, on one of the app's binder threads.
    return "wait" in cost.fits or waker.thread.lower().startswith("binder:")


def is_woken_by(waker: Waker | None, cost: CostlyCall) -> bool:
    return bool(waker and cost.woken_by and re.match(cost.woken_by, waker.thread))
