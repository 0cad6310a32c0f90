"""The conditions on the way to a step, and whether the trace or a caller rules one of them out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

from tracepin.domain.anchor import Anchor
from tracepin.linking.names import Names
from tracepin.linking.program import Place
from tracepin.linking.reach import Reach
from tracepin.linking.step import Step
from tracepin.syntax.outline import Call, Declaration, Expression, Name, Operation, parts_of

_MAIN_LOOPER = re.compile(r"(?:getM|m)ainLooper")
_MINE = re.compile(r"myLooper|currentThread")
_IS_MAIN = re.compile(r"is(?:On)?(?:Main|U[iI])Thread")


def conditions(step: Step) -> Iterator[tuple[Expression, Place]]:
    """What must hold for the section to come to this step."""
    for place, line in [(step.place, step.line), *step.route.hops]:
        for body in place.declaration.outward():
            yield from ((each, place.at(body)) for each in _conditions(body, line))
            if body.kind != "lambda":
                break


def closed_guards(anchor: Anchor, step: Step, reached: Reach) -> Iterator[str]:
    # A function that calls itself is walked only with its first arguments.
    is_recursive = any(each.is_recursive for each in reached.steps)
    for condition, place in conditions(step):
        facts = _Facts(reached.names, anchor, place, knows_arguments=not is_recursive)
        if facts.truth(condition) is False:
            yield (
                f"A condition in {place.declaration.symbol} keeps it from running "
                "on this thread, or with these arguments."
            )


def _conditions(body: Declaration, line: int) -> Iterator[Expression]:
    starts = [call.start for call in body.calls if call.line <= line]
    here = max([0, *starts, *(read.end - 1 for read in body.reads if read.line == line)])
    for block in (each for each in body.blocks if each.kind == "branch"):
        if block.start <= here < block.end:
            yield block.subject
        elif block.returns and block.end <= here and all(here < b.end for b in block.blocks):
            yield Operation("!", [block.subject])
    for call in body.calls:
        # `kept?.let { return it }`
        exits = any(isinstance(each, Declaration) and each.dead for each in call.arguments)
        if call.name == "let" and call.end_line < line and exits:
            yield Operation("==", [call.receiver, None])
    values = [value for each in body.variables for value in each.values]
    for part in (part for root in (*values, *body.returns, *body.calls) for part in parts_of(root)):
        # `kept ?: load()`. The arms of an `if` have this shape too, but lie in blocks.
        if isinstance(part, Operation) and part.operator == "|":
            later = [e for each in part.operands[1:] for e in parts_of(each) if isinstance(e, Call)]
            if any(call.line == line and not call.blocks for call in later):
                yield Operation("==", [part.operands[0], None])


@dataclass
class _Facts:
    """The thread that the trace shows, and the enum constants that callers pass."""

    names: Names
    anchor: Anchor
    place: Place
    knows_arguments: bool

    def truth(self, condition: Expression) -> bool | None:
        is_main = self.anchor.on_main_thread if self.anchor.thread else None
        match condition:
            case Operation("!", [inner]):
                return None if (value := self.truth(inner)) is None else not value
            case Operation("!=", operands):
                return self.truth(Operation("!", [Operation("==", operands)]))
            case Operation("&&" | "||" as operator, operands):
                values, decisive = set(map(self.truth, operands)), operator == "||"
                return decisive if decisive in values else None if None in values else not decisive
            case Operation("==") if _has(condition, _MAIN_LOOPER) and _has(condition, _MINE):
                return is_main
            case Operation("==", [left, right]) if self.knows_arguments:
                given = self._passed(left)
                return given == right.name if given and _is_constant(right) else None
            case Call(name="isCurrentThread") | Name(name="isCurrentThread"):
                return is_main if _has(condition, _MAIN_LOOPER) else None
            case Call(name=name) | Name(name=name) if _IS_MAIN.fullmatch(name):
                return is_main
        return None

    def _passed(self, expression: Expression) -> str | None:
        found = isinstance(expression, Name) and self.names.variable(expression, self.place)
        if not found or found[0] not in found[1].bindings:
            return None
        match self.names.origins(expression, self.place):
            case [(origin, _)] if _is_constant(origin):
                return origin.name
        return None


def _is_constant(expression: Expression) -> TypeGuard[Name]:
    return isinstance(expression, Name) and expression.name.isupper()


def _has(expression: Expression, word: re.Pattern[str]) -> bool:
    return any(isinstance(e, Call | Name) and word.fullmatch(e.name) for e in parts_of(expression))
