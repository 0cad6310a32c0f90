"""From a lambda, a reference or an object to the uses that may run it.

It is reached from where it is handed over, and from calls on what holds it: a variable, a
parameter, a collection or a result. It is not reached from every call of its interface.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from tracepin.linking.facts.files import Place
from tracepin.linking.resolve.calls import callees
from tracepin.linking.resolve.listed import listed
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.users import callers, mentions
from tracepin.linking.tables import is_listed
from tracepin.linking.walk.callbacks import not_kept, runs_given
from tracepin.syntax.outline import (
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    Written,
)

# How many variables, parameters and results it is followed through.
_MAX_HOLDERS = 8

_TAKING = re.compile(r"(?:remove|poll|peek|values|getValue|getOr)\w*|get|pop|take|next|iterator")

Uses = Iterator[tuple[Call | Name, Place]]


class Holders:
    def __init__(
        self,
        resolver: Resolver,
        code: Place | None,
        lent: set[Call | Name],
        *,
        is_object: bool = False,
    ) -> None:
        """`is_object`: the values are objects, of which a library may call the method `code`."""
        self._resolver, self._code = resolver, code
        self._followed: set[object] = set()
        self._is_object = is_object
        self._running: set[Variable] = set()  # parameters that their own function runs
        # Gets the uses that run it only when their function was given it, whoever else calls that.
        self._lent = lent

    def runners(self, value: Expression, place: Place, depth: int = 0) -> Uses:
        resolver, body = self._resolver, place.declaration
        if depth > _MAX_HOLDERS or id(value) in self._followed:
            return
        self._followed.add(id(value))
        resolver.spend()
        for call in (*body.calls, *body.implied):
            if _gives(call.receiver, value):
                yield from self._called_on(call, place, depth)
            elif any(_gives(each, value) for each in call.arguments):
                yield from self._handed(value, call, place, depth)
        for holder in place.around:
            for variable in (*holder.declaration.variables, *holder.declaration.parameters):
                if any(_gives(each, value) for each in variable.values):
                    yield from self.users(variable, holder, depth)
        for target, given in body.assignments:
            if _gives(given, value) and (held := resolver.variable(target, place)):
                yield from self.users(*held, depth)
        if any(_gives(each, value) for each in body.returns):
            yield from self._returned(place, depth)

    def users(self, variable: Variable, holder: Place, depth: int = 0) -> Uses:
        if variable in self._followed:
            return
        self._followed.add(variable)
        if self._is_object and depth and self._hides(variable, holder):
            return
        for node, place in mentions(self._resolver, variable, holder) or ():
            is_called = isinstance(node, Call) and node.name == variable.name
            if is_called or "delegated" in variable.modifiers:
                yield node, place
            if not is_called:
                yield from self.runners(node, place, depth + 1)

    def _hides(self, variable: Variable, holder: Place) -> bool:
        """Under one of the app's own types, calls of the method are found by its name."""
        declared = self._resolver.type_of(Written(variable.type or "*"), holder.plain)
        return declared.is_sure and bool(declared.classes)

    def _called_on(self, call: Call, place: Place, depth: int) -> Uses:
        resolver = self._resolver
        if is_listed(call.name, "scheduling"):
            return
        members = resolver.members(call, place)[0]
        if members and all(each.declaration.receiver_type for each in members):
            for each in members:  # An extension gets it as `this`.
                calls = (c for c in each.declaration.calls if _is_on_this(c))
                yield from ((c, each.plain) for c in calls if self._may_run(c, each.plain))
        if self._may_run(call, place):
            yield call, place
        is_scope = is_listed(call.name, "inline") or is_listed(call.name, "repeating")
        # It may give the same back, or a view of it, or lend it to a lambda.
        if not members and (is_scope or not self._is_object or _TAKING.fullmatch(call.name)):
            yield from self.runners(call, place, depth + 1)
            for code in (each for each in call.arguments if isinstance(each, Declaration)):
                for parameter in code.parameters:
                    yield from self.users(parameter, place.at(code), depth)

    def _may_run(self, call: Call, place: Place) -> bool:
        """A method of another name runs the code only if it is an unlisted library's."""
        if self._code and call.name == self._code.declaration.name:
            return True
        if self._code and is_listed(self._code.declaration.name, "background_callbacks"):
            return False
        if members := self._resolver.members(call, place)[0]:
            # A lambda or a reference can stand for the method of any interface.
            is_override = self._code and self._code.declaration.is_override
            return not is_override and not any(each.declaration.has_body for each in members)
        row = listed(self._resolver, call, place)
        return not row or bool(row.calls) or is_listed(call.name, "implicit")

    def _handed(self, value: Expression, call: Call, place: Place, depth: int) -> Uses:
        resolver = self._resolver
        found = callees(resolver, call, place)
        for callee in found.places:
            for parameter in callee.declaration.parameters:
                if parameter in callee.bindings and _gives(callee.bindings[parameter][0], value):
                    runners = list(self.users(parameter, callee.plain, depth + 1))
                    own = [each for each in runners if _is_lent(*each, parameter, callee)]
                    self._lent.update(node for node, _ in own)
                    if own or parameter in self._running:
                        self._running.add(parameter)
                        yield call, place
                    yield from runners
        if not found.is_outside or not any(_gives(e, value) for e in not_kept(call, place)):
            return
        row = listed(resolver, call, place)
        if runs_given(resolver, call, place, row)[0] or (row and row.calls):
            yield call, place
        if isinstance(call.receiver, Name) and is_listed(call.name, "storing"):
            if held := resolver.variable(call.receiver, place):
                yield from self.users(*held, depth)
        elif not is_listed(call.name, "inline") and not is_listed(call.name, "background"):
            # `lazy { }`, `listOf(task)`, `Runnable { }`
            yield from self.runners(call, place, depth + 1)

    def _returned(self, place: Place, depth: int) -> Uses:
        resolver, body = self._resolver, place.declaration
        if body.kind == "accessor" and (held := resolver.variable(Name(body.name), place)):
            yield from self.users(*held, depth)
        elif body.name:
            for call, at, _ in callers(resolver, place) or ():
                yield from self.runners(call, at, depth + 1)
        elif body.passed_to:
            yield from self.runners(body.passed_to, place.outside, depth + 1)


def _is_lent(node: Call | Name, place: Place, parameter: Variable, function: Place) -> bool:
    """Whether it uses the parameter itself, before the function returns."""
    between = takewhile(lambda each: each != function, place.around)
    takers = [each.declaration.passed_to for each in between]
    used = [node, node.receiver, *getattr(node, "arguments", ())]
    is_inline = all(call and is_listed(call.name, "inline") for call in takers)
    return is_inline and any(getattr(each, "name", "") == parameter.name for each in used)


def _is_on_this(call: Call) -> bool:
    return call.receiver is None or getattr(call.receiver, "name", "") == "this"


def _gives(expression: Expression, value: Expression) -> bool:
    """Whether it may be the value, hold it, or be an element of it."""
    if isinstance(expression, Operation):
        is_passing = expression.operator in ("|", "as", "list", "[]", "+=", "+")
        return is_passing and any(_gives(each, value) for each in expression.operands)
    return expression is value
