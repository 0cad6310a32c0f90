"""Name resolution: what a name holds, and what a call may run.

It goes by declared types and imports, and says when it is only guessing. Nothing here is particular
to traces, so a code graph can use it over a whole tree: `Names(Program(scopes)).callees(...)`.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from tracepin.linking.lambdas import takes_lambdas
from tracepin.linking.lookup import SELF, Lookup
from tracepin.linking.program import Place, Value
from tracepin.linking.signatures import bound, can_be_overridden, fitting
from tracepin.linking.types import Type
from tracepin.syntax.outline import Call, Declaration, Expression, Name, Operation

# How far to search for what a call runs. Each takes in those before it:
#   declared         what the receiver's type declares
#   implementations  of an abstract method; and methods of that name, if the type is unknown
#   overrides        of a method that has a body
Effort = Literal["declared", "implementations", "overrides"]

_MAX_ORIGINS = 48
_FIXED_LIST = re.compile(r"listOf|setOf|(?:[a-z]+A|a)rrayOf|asList")
# The one method of the platform's functional interfaces, and those interfaces.
_INVOKE = {"invoke", "run", "call", "get", "accept", "apply", "test"}
_CALLBACK = re.compile(r"Runnable|Callable|(Bi)?(Consumer|Function\d?|Predicate)|Supplier|function")
# Every object or collection has these, so the name says nothing about an unknown receiver.
_UNIVERSAL = re.compile(
    r"to[A-Z]\w+|equals|hashCode|let|also|apply|run|use|forEach|map|filter|add|put|get|size|length"
    r"|is(Not)?Empty|contains|append|name|invoke"
)
# Constructors, and Kotlin's functions that need neither a receiver nor an import.
_BUILT_IN = re.compile(
    r"[A-Z]\w*|\w+Of\w*|(print|require|check|empty|run)\w*|error|with|lazy|repeat"
)


@dataclass
class Callees:
    # Each with its parameters bound. A class stands for its initializers.
    places: list[Place] = field(default_factory=list)
    receiver: Type = field(default_factory=Type)
    is_certain: bool = True  # false if they are alternatives, or were matched by name alone
    is_lost: bool = False  # it runs code of the app that could not be found


class Names(Lookup):
    def callees(self, call: Call, place: Place, effort: Effort = "overrides") -> Callees:
        def work() -> Callees:
            found = self._callees(call, place, effort)
            found.places = [bound(each, call, place) for each in found.places]
            return found

        if not self.program.can_afford():
            return Callees()
        return self.program.remember(("callees", call, effort, *place.as_called), work)

    def origins(self, expression: Expression, place: Place) -> list[Value]:
        """What an expression may stand for, once names are replaced by what they were given."""
        found: list[Value] = []
        waiting, seen = [(expression, place)], set()
        while waiting:
            each, home = value = waiting.pop()
            if (key := (id(each), id(home.bindings))) in seen and each is not None:
                continue  # `a = b; b = a` leads back to itself
            seen.add(key)
            if len(seen) > _MAX_ORIGINS or not self.program.can_afford():
                return [(None, place)]
            given: list[Value] = []
            if isinstance(each, Operation) and each.operator in ("|", "as"):
                given = [(e, home) for e in each.operands[: 1 if each.operator == "as" else None]]
            elif isinstance(each, Name) and not each.is_reference:
                given = self._given(each, home)
            elif isinstance(each, Operation) and each.operator == "[]":
                given = self._elements(each.operands[0], home)
            waiting += reversed(given)
            found += [] if given else [value]
        return found or [(None, place)]

    def bodies(self, expression: Expression, place: Place, method: str = "") -> list[Place]:
        """The code of a lambda, a function reference, or an object's `method`, if known."""
        found: list[Place] = []
        for origin, home in self.origins(expression, place):
            if isinstance(origin, Declaration) and origin.kind == "class":
                found += [home.at(m) for m in origin.members if method in ("", m.name)]
            elif isinstance(origin, Declaration):
                found.append(home.at(origin))
            elif isinstance(origin, Name) and origin.is_reference:
                found += self._referenced(origin, home)
            elif isinstance(origin, Call) and re.fullmatch(r"(?!Thread)[A-Z]\w+", origin.name):
                inner = origin.arguments[0] if len(origin.arguments) == 1 else None  # Runnable { }
                found += self.bodies(inner, home) if isinstance(inner, Declaration) else []
        return [each for each in found if each.declaration.kind != "class"]

    def calls_by_reference(self, reference: Name, place: Place, line: int) -> list[Call]:
        """`Task::run` as a call, one for each number of arguments. Empty for a constructor."""
        if not reference.name[:1].islower() or reference.name in ("new", "class"):
            return []
        receiver = reference.receiver
        if isinstance(receiver, Name) and receiver.name[:1].isupper():
            is_type = not self.variable(receiver, place)  # so any object of it
            receiver = Operation("as", [None, receiver]) if is_type else receiver
        members = self.members(Name(reference.name, receiver), place)[0]
        counts = sorted({len(each.declaration.parameters) for each in members}) or [0]
        return [Call(reference.name, receiver, [None] * n, line, line, 0, 0) for n in counts]

    def _referenced(self, reference: Name, place: Place) -> list[Place]:
        """With its overrides. Nothing, if there is a crowd of them."""
        found = []
        for member in self.members(reference, place)[0]:
            is_open = can_be_overridden(member) and member.declaration.kind == "function"
            subtypes = self.classes.overriding(member.outside, reference.name) if is_open else []
            if subtypes is None:
                return []
            found += [
                member,
                *(m for s in subtypes for m in self.classes.members(s, reference.name)),
            ]
        return [each for each in found if each.declaration.has_body]

    def methods(self, receiver: Expression, name: str, place: Place) -> list[Place]:
        """What the receiver's own class has by that name, if that class is in the source."""
        found = [
            next(filter(None, (self.classes.members(c, name) for c in self._lineage(owner))), [])
            for owner in self.type_of(receiver, place).own
        ]
        return [each for members in found for each in members if each.declaration.kind != "class"]

    def accessors(self, name: Name, place: Place, *, is_write: bool = False) -> list[Place]:
        """The code that using a property runs: its accessor, `lazy` block or delegate."""
        if not (found := self.variable(name, place)):
            return []
        variable, holder = found
        if "delegated" in variable.modifiers and variable.values:
            method = "setValue" if is_write else "getValue"
            if delegates := self._delegate_methods(variable.values[0], method, holder):
                return delegates
        own = [m for m in holder.declaration.members if m.kind == "accessor"]
        own = [m for m in own if ("setter" in m.modifiers) == is_write]
        lazy = [v for v in variable.values if isinstance(v, Call) and v.name == "lazy"]
        blocks = [each for call in lazy for each in call.arguments if isinstance(each, Declaration)]
        return [holder.at(each) for each in own + blocks if each.name in ("", variable.name)]

    def _delegate_methods(self, delegate: Expression, name: str, place: Place) -> list[Place]:
        """Of its class, or of the object that a function of the app returns; or its observer."""
        if (own := self.methods(delegate, name, place)) or not isinstance(delegate, Call):
            return own
        if delegate.name in ("observable", "vetoable") and delegate.arguments:
            return self.bodies(delegate.arguments[-1], place) if name == "setValue" else []
        return [
            method
            for maker in self.members(delegate, place)[0]
            for result in maker.declaration.returns
            for method in self.methods(result, name, maker)
        ]

    def _elements(self, container: Expression, place: Place) -> list[Value]:
        """Of an array or a list that is written out, in place or in one variable."""
        found = (
            self._given(container, place) if isinstance(container, Name) else [(container, place)]
        )
        match found:
            case [(Operation(operator="list", operands=elements), home)]:
                return [(each, home) for each in elements]
            case [(Call(name=name, arguments=elements), home)] if _FIXED_LIST.fullmatch(name):
                return [(each, home) for each in elements]
        return []

    def _given(self, name: Name, place: Place) -> list[Value]:
        if not (found := self.variable(name, place)):
            return []
        variable, holder = found
        if variable in holder.bindings:
            return [holder.bindings[variable], *([(None, place)] * len(variable.values[1:]))]
        if variable in holder.declaration.parameters:
            return []

        def home(value: Expression) -> Place:
            """Where it was assigned: `this.name = name` means the constructor's `name`."""
            return holder.at(_innermost(holder.declaration, getattr(value, "line", 0)))

        return [(value, home(value)) for value in variable.values]

    def _callees(self, call: Call, place: Place, effort: Effort) -> Callees:
        if call.name in SELF:
            return self._construction(self.type_of(Name(call.name), place).classes, call)
        members, receiver = self.members(call, place)
        if made := [each for each in members if each.declaration.kind == "class"]:
            return self._construction(made, call)
        is_abstract = bool(members) and not any(each.declaration.has_body for each in members)
        if not members and (called := self._called_variable(call, place)):
            invoke = replace(call, name="invoke", receiver=called)
            return self._callees(invoke, place, effort)
        is_callback = call.name in _INVOKE and any(map(_CALLBACK.fullmatch, receiver.words))
        if is_abstract or (not members and (is_callback or call.name == "invoke")):
            if bodies := self.bodies(call.receiver, place, call.name):
                is_one = len(bodies) == len(self.origins(call.receiver, place)) == 1
                return Callees(bodies, receiver, is_one)
            if not is_abstract:
                return Callees([], receiver, is_lost=True)
        is_searching = effort != "declared"
        if not members and self._is_on_unknown(call, place, receiver):
            is_telling = is_searching and not call.is_new and not _UNIVERSAL.fullmatch(call.name)
            return self._guessed(call, place, receiver) if is_telling else Callees([], receiver)
        families = [
            self.classes.overriding(owner, call.name)
            for member in members
            if effort == "overrides" or (is_abstract and is_searching)
            if not receiver.is_exact and can_be_overridden(member)
            for owner in receiver.classes
            if member.outside in self.classes.lineage(owner)
        ]
        if is_abstract and is_searching and any(map(self._delegates, receiver.classes)):
            families += [self.classes.overriding(each.outside, call.name) for each in members]
        if None in families:
            return Callees([], receiver, is_lost=True)
        overrides = [
            override
            for family in families
            for subtype in family or ()
            for override in fitting(self.classes.members(subtype, call.name), call)
        ]
        places = [each for each in dict.fromkeys(members + overrides) if each.declaration.has_body]
        if is_abstract and not places:
            # What has no body is written by a tool (a Room DAO), or in C: its marks tell which.
            marks = {a.name for each in members for a in each.declaration.annotations}
            marks |= {word for each in members for word in each.declaration.modifiers}
            return Callees([], replace(receiver, words=receiver.words | marks), is_lost=True)
        if is_abstract and takes_lambdas(self.program, members[0].outside):
            return Callees(places, receiver, is_certain=False, is_lost=True)
        return Callees(places, receiver, len(places) <= 1)

    def _guessed(self, call: Call, place: Place, receiver: Type) -> Callees:
        """By name. In a `Presenter<Feed>`, an inherited object is likeliest to be the `Feed`."""
        likely = [
            method
            for holder in place.declaration.outward()
            for name in re.findall(r"[A-Z][\w.]*", holder.supertype_arguments)
            for given in self.classes.named(name, place)
            for owner in self.classes.lineage(given)
            for method in self.classes.members(owner, call.name)
        ]
        others = self.classes.functions(call.name, place.file)
        guesses = list(dict.fromkeys(likely + (others or [])))
        return Callees(fitting(guesses, call), receiver, not guesses, is_lost=others is None)

    def _delegates(self, owner: Place) -> bool:
        return any("delegating" in e.declaration.modifiers for e in self.classes.lineage(owner))

    def _called_variable(self, call: Call, place: Place) -> Name | None:
        """The `block` of `block()`, and of `page.block()`, which lends it a receiver."""
        if place.file.outline.language == "java" or call.name == "invoke":
            return None
        member, local = (
            Name(call.name, call.receiver, line=call.line),
            Name(call.name, line=call.line),
        )
        if self.variable(member, place):
            return member
        is_lent = self.variable(local, place) and "function" in self.type_of(local, place).words
        return local if is_lent else None

    def _is_on_unknown(self, call: Call, place: Place, receiver: Type) -> bool:
        """Also a sealed class or an interface that lacks the method: Kotlin has cast it."""
        if call.receiver is None:
            return not is_free(call, place) and self.has_unknown_this(place)
        kinds = {word for each in receiver.classes for word in each.declaration.modifiers}
        is_cast = bool(kinds & {"sealed", "interface"}) and not receiver.held
        return receiver.is_unknown or receiver.is_guess or (is_cast and not receiver.is_exact)

    def _construction(self, made: list[Place], call: Call) -> Callees:
        places = []
        is_certain = len(made) <= 1
        for owner in made:
            own = self.classes.members(owner, owner.declaration.name)
            constructors = fitting([c for c in own if c.declaration.kind == "constructor"], call)
            is_certain &= len(constructors) <= 1
            places += [owner] * (call.name != "this") + constructors
            calls = [c for each in (owner, *constructors) for c in each.declaration.calls]
            if owner.file.outline.language == "java" and not any(c.name in SELF for c in calls):
                parents = [
                    p
                    for p in self.classes.lineage(owner)[1:2]
                    if owner not in self.classes.lineage(p)
                ]
                implicit = replace(call, name="super", arguments=[])
                places += self._construction(parents, implicit).places
        return Callees(places, Type(made), is_certain)


def is_free(call: Call, place: Place) -> bool:
    """Whether it needs no object: it is imported, or built into the language."""
    is_known = call.name in place.file.outline.imports or bool(_BUILT_IN.fullmatch(call.name))
    return call.receiver is None and is_known


def _innermost(holder: Declaration, line: int) -> Declaration:
    inner = (m for m in holder.members if m.kind != "lambda" and m.start_line <= line <= m.end_line)
    return next(inner, holder)
