"""From a lambda, a reference or an object to the uses that may run it.

It is reached from where it is handed over, and from calls on what holds it: a variable, a
parameter, a collection or a result. It is not reached from every call of its interface.
Where it is put into something that cannot be followed, it is loose, and may be run from anywhere.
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
    NULL,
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
        self.is_loose = False

    def runners(self, value: Expression, place: Place, depth: int = 0) -> Uses:
        if depth > _MAX_HOLDERS or id(value) in self._followed:
            return
        self._followed.add(id(value))
        self._resolver.spend()
        ways = list(self._ways_on(value, place, depth))
        self.is_loose |= not ways and isinstance(value, Declaration)
        for way in ways:
            yield from way

    def _ways_on(self, value: Expression, place: Place, depth: int) -> Iterator[Uses]:
        """One for each thing that its own body does with the value."""
        resolver, body = self._resolver, place.declaration
        for call in (*body.calls, *body.implied):
            if _gives(call.receiver, value):
                yield self._called_on(call, place, depth)
            elif any(_gives(each, value) for each in call.arguments):
                yield self._handed(value, call, place, depth)
        for use in () if self._is_object else body.uses:
            if _gives(use.receiver, value) and _is_read_outside(resolver, use, place):
                yield self.runners(use, place, depth + 1)
        for holder in place.around:
            for variable in (*holder.declaration.variables, *holder.declaration.parameters):
                if any(_gives(each, value) for each in variable.values):
                    yield self.users(variable, holder, depth)
        for target in (target for target, given in body.assignments if _gives(given, value)):
            held = resolver.variable(target, place)
            self.is_loose |= not held or _has_setter(*held)
            yield self.users(*held, depth) if held else iter(())
        if any(_gives(each, value) for each in body.returns):
            yield self._returned(place, depth)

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
        # `tasks.forEach(Runnable::run)`
        takes_reference = any(getattr(each, "is_reference", False) for each in call.arguments)
        if takes_reference or self._may_run(call, place):
            yield call, place
        is_scope = is_listed(call.name, "inline") or is_listed(call.name, "repeating")
        # It may give the same back, or a view of it, or lend it to a lambda.
        if not members and (is_scope or not self._is_object or _TAKING.fullmatch(call.name)):
            yield from self.runners(call, place, depth + 1)
            for code in (each for each in call.arguments if isinstance(each, Declaration)):
                parts = [each for each in code.variables if _is_component(each)]
                for variable in (*code.parameters, *parts):
                    yield from self.users(variable, place.at(code), depth)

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
        self.is_loose |= any(each.name != "super" for each, _ in found.calls)  # to a reference
        for callee in found.places:
            self.is_loose |= not callee.declaration.parameters  # Kotlin's `it`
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
        held = isinstance(call.receiver, Name) and resolver.variable(call.receiver, place)
        is_collected = is_listed(call.name, "collecting")
        self.is_loose |= is_collected and not (held and _is_only_holder(held[0]))
        if isinstance(call.receiver, Name) and (is_collected or is_listed(call.name, "storing")):
            if held:
                yield from self.users(*held, depth)
        elif not any(is_listed(call.name, each) for each in ("inline", "background", "starting")):
            # `lazy { }`, `listOf(task)`, `Runnable { }`
            yield from self.runners(call, place, depth + 1)

    def _returned(self, place: Place, depth: int) -> Uses:
        resolver, body = self._resolver, place.declaration
        if body.kind == "accessor" and (held := resolver.variable(Name(body.name), place)):
            yield from self.users(*held, depth)
        elif body.name:
            found = callers(resolver, place) or []
            self.is_loose |= not found and body.is_marked("Provides")
            for call, at, _ in found:
                yield from self.runners(call, at, depth + 1)
        elif body.passed_to:
            yield from self.runners(body.passed_to, place.outside, depth + 1)
        else:
            self.is_loose = True


def _is_lent(node: Call | Name, place: Place, parameter: Variable, function: Place) -> bool:
    """Whether it uses the parameter itself, before the function returns."""
    between = takewhile(lambda each: each != function, place.around)
    takers = [each.declaration.passed_to for each in between]
    used = [node, node.receiver, *getattr(node, "arguments", ())]
    is_inline = all(call and is_listed(call.name, "inline") for call in takers)
    return is_inline and any(getattr(each, "name", "") == parameter.name for each in used)


def _is_read_outside(resolver: Resolver, use: Call | Name, place: Place) -> bool:
    """Such as `entry.value`."""
    return isinstance(use, Name) and not resolver.variable(use, place)


def _has_setter(variable: Variable, holder: Place) -> bool:
    own = holder.declaration.members_named.get(variable.name, ())
    return any("setter" in each.modifiers for each in own)


def _is_only_holder(container: Variable) -> bool:
    """It was made for this variable, and is no other name of one that is kept elsewhere."""
    made = [each for each in container.values if each != NULL]
    return bool(made) and all(
        isinstance(each, Call) and (each.is_new or re.match(r"[A-Z]|\w+Of", each.name))
        for each in made
    )


def _is_component(variable: Variable) -> bool:
    return any(isinstance(e, Call) and e.name.startswith("component") for e in variable.values)


def _is_on_this(call: Call) -> bool:
    return call.receiver is None or getattr(call.receiver, "name", "") == "this"


def _gives(expression: Expression, value: Expression) -> bool:
    """Whether it may be the value, hold it, or be an element of it."""
    if isinstance(expression, Operation):
        is_passing = expression.operator in ("|", "as", "list", "[]", "+=", "+")
        return is_passing and any(_gives(each, value) for each in expression.operands)
    if isinstance(expression, Call) and expression.name == "<next>":
        return _gives(expression.receiver, value)
    return expression is value
