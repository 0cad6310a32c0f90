"""What speaks against a stack having come from this source, though its frames are all there.

Most frames have no line, so that only names tie them to a statement, and a fix often keeps those.
"""

import re
from collections.abc import Iterator

from tracepin.domain.anchor import Anchor
from tracepin.linking.names import Names
from tracepin.linking.program import JVM, Place
from tracepin.linking.stacks.frames import ANOTHER_REVISION, Spot
from tracepin.linking.stacks.spelling import CONSTRUCTOR, FrameName
from tracepin.linking.threads import thread_doubt
from tracepin.linking.values import is_switched_off
from tracepin.syntax.outline import Call, spelled


def statement_doubts(
    names: Names, anchor: Anchor, spot: Spot, callee: FrameName | None
) -> Iterator[str]:
    if not (spot.is_exact and spot.is_app):
        return
    for body in spot.meaning.bodies:
        place = spot.place.at(body)
        for call in (each for each in body.calls if each.line == spot.lines[0]):
            if is_switched_off(names, call, place):
                yield "In this source a constant switches the statement off."
            elif callee and callee.is_jvm and _means_another(names, call, place, callee):
                yield f"The {call.name} here is not {callee}: {ANOTHER_REVISION}."
    if anchor.type == "stack":
        yield from filter(None, [thread_doubt(names, anchor, spot.place)])


def caller_doubts(spot: Spot, caller: Spot) -> Iterator[str]:
    """A function between the two may have been inlined, so the whole of its file counts."""
    function = spot.meaning.declaration
    is_plain = function.kind == "function" and "operator" not in function.modifiers
    if not is_plain or caller.lines or caller.file.family != JVM or spot.file.family != JVM:
        return
    if not any(c.name == function.name for p in caller.file.places for c in p.declaration.calls):
        yield (
            f"The stack has {caller.meaning.declaration.symbol} call {function.name}, "
            f"which it does not: {ANOTHER_REVISION}."
        )


def _means_another(names: Names, call: Call, place: Place, callee: FrameName) -> bool:
    if callee.function == CONSTRUCTOR:
        imported = place.file.outline.imports.get(call.name, f"{callee.package}.")
        return call.name == callee.path[-2] and not imported.startswith(f"{callee.package}.")
    if call.name != callee.function:
        return False
    # The callee is not in the source, since the statement's frame is the deepest that is.
    members, receiver = names.members(call, place)
    if any(each.declaration.has_body for each in members):
        return True
    owner = spelled(call.receiver)
    is_static = re.fullmatch(r"[A-Z]\w*[a-z]", owner) and place.file.outline.language == "java"
    return bool(is_static) and not receiver.classes and owner not in callee.path
