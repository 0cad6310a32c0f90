"""What one use of a name does: the app's code that it runs, and what it leaves to code not read.

Every kind of edge reaches the walks through `use_of`, whether a call is written or not.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tracepin.linking.facts.files import JVM, Place, Value
from tracepin.linking.resolve.calls import Callees, accessors, callees, run_on
from tracepin.linking.resolve.classes import PLATFORM
from tracepin.linking.resolve.flow import origins
from tracepin.linking.resolve.inference import PACKAGE, SELF, is_resource
from tracepin.linking.resolve.listed import as_getter, as_property, listed
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.types import Type, carried, supertypes_outside
from tracepin.linking.tables import Effect, Member, is_listed, listed_members
from tracepin.linking.walk import callbacks, injection
from tracepin.linking.walk.effects import durations_ms, effect_of, words_of
from tracepin.syntax.outline import (
    NULL,
    Block,
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
)

# `first` is only the first time, and `static` when its class is first used.
Runs = Literal["once", "maybe", "often", "first", "static"]

_MAX_DEPTH = 4
_BY_FIELDS = ("equals", "hashCode", "toString")
_GENERATED = re.compile(r"copy|component\d+|values|valueOf|getEntries|equals|hashCode|toString")


@dataclass(frozen=True)
class Edge:
    body: Place
    runs: Runs = "once"
    doubt: str | None = None  # why it may not be taken at all, as a reason of `doubts.toml`
    has_other: bool = False  # the call may run another body in its place
    end: int = sys.maxsize  # of the part that runs


@dataclass
class Use:
    call: Call | None = None  # also for a property that stands for Java's getter
    edges: list[Edge] = field(default_factory=list)
    effect: Effect | None = None
    durations_ms: list[float] | None = None  # see `effects.durations_ms`
    words: set[str] = field(default_factory=set)  # that describe its receiver
    may: set[str] = field(default_factory=set)  # the waits that `members.toml` allows it
    is_unread: bool = False  # it runs code that is neither in the source nor in that table
    is_library: bool = False  # and that is not the platform's
    is_lost: bool = False  # or that may be the app's


def use_of(resolver: Resolver, node: Call | Name, place: Place, *, is_thorough: bool = True) -> Use:
    """Only a thorough reading looks for all that libraries may call back."""

    def work() -> Use:
        reading = _Reading(resolver, is_thorough, Use(node if isinstance(node, Call) else None))
        if isinstance(node, Call):
            reading.call(node, place)
        else:
            reading.property(node, place, is_write=node in place.declaration.writes)
        reading.use.edges = list(dict.fromkeys(reading.use.edges))
        return reading.use

    return resolver.ask(("use", node, is_thorough), place, work, Use(is_unread=True))


def is_static(owner: Declaration, blocks: Sequence[Block]) -> bool:
    """Whether code of a class, in these blocks, runs when the class is first used."""
    is_object = bool(owner.modifiers & {"object", "constant"} and owner.name)
    return is_object or any(block.kind == "static" for block in blocks)


@dataclass(frozen=True)
class _Reading:
    resolver: Resolver
    is_thorough: bool
    use: Use
    # What holds for all that is found from here on.
    runs: Runs = "once"
    doubt: str | None = None
    has_other: bool = False
    depth: int = 0

    def below(
        self, runs: Runs = "once", doubt: str | None = None, *, has_other: bool = False
    ) -> "_Reading":
        runs = self.runs if runs == "once" else runs
        has_other |= self.has_other
        return replace(
            self, runs=runs, doubt=self.doubt or doubt, has_other=has_other, depth=self.depth + 1
        )

    def enter(self, bodies: list[Place], end: int = sys.maxsize) -> None:
        self.use.edges += [
            Edge(each, self.runs, self.doubt, self.has_other, end) for each in bodies
        ]

    def follow(self, found: Callees) -> None:
        is_guess = not found.is_certain and found.is_outside and not found.receiver.is_sure
        inner = self.below(doubt="by_name" if is_guess else None, has_other=not found.is_certain)
        inner.enter(found.places)
        for each in found.places:
            self.initialize(each)
        for call, home in found.calls:
            inner.call(call, home)

    def call(self, call: Call, place: Place) -> None:
        resolver, use = self.resolver, self.use
        if self.depth > 2 * _MAX_DEPTH:
            use.is_unread = True
            return
        found = callees(resolver, call, place)
        self.follow(found)
        if call.name == "iterator" and found.places:
            for name in ("hasNext", "next"):
                self.below("often").call(_synthetic(name, (call, place)), place)
        if not found.is_outside:
            return
        if held := as_property(resolver, call, place):
            self.variable(*held, is_write=bool(call.arguments))
        elif not self.generated(call, found.receiver, place):
            self.outside(call, place, found)

    def outside(self, call: Call, place: Place, found: Callees) -> None:
        resolver, use = self.resolver, self.use
        row, words = listed(resolver, call, place), words_of(resolver, found.receiver)
        if not use.effect and (effect := effect_of(resolver, call, place, found.receiver, words)):
            use.effect, use.call = effect, use.call or call
            use.durations_ms = durations_ms(resolver, call, place, effect)
        use.words |= words
        if call.name == "getValue" and (kept := callbacks.lazy_blocks(resolver, call, place)):
            self.below("first").enter(kept)
        elif not row or "Lazy" in row.of:
            use.is_unread, use.is_lost = True, use.is_lost or found.is_lost
            use.is_library |= _is_library(call, place, found.receiver, words)
        if row:
            use.may.update(row.may)
            if self.is_thorough and call.receiver is not None and not found.receiver.is_exact:
                self.stand_ins(call, place)
            for name, value in _called_by(row, call, place) if self.is_thorough else ():
                self.below("maybe").call(_synthetic(name, value), place)
        self.hand_over(call, place, row)
        if place.file.family == JVM:
            back = callbacks.called_back(
                resolver, call, place, words, is_known=bool(row), is_thorough=self.is_thorough
            )
            self.below(doubt="called_back").enter(list(back))
            self.inject(injection.provided_by(resolver, call, place, words))

    def stand_ins(self, call: Call, place: Place) -> None:
        """A row is about the platform's class. A library or the app may have made another."""
        resolver = self.resolver
        for origin, home in origins(resolver, call.receiver, place, far=True):
            for owner in resolver.type_of(origin, home).classes:
                own = [m for e in resolver.lineage(owner) for m in resolver.declared(e, call.name)]
                self.below(doubt="called_back").enter(own)
                is_host = any(is_listed(each, "hosts") for each in resolver.type_names(owner))
                self.use.is_unread |= not is_host and not resolver.receiver(call, place).classes
            is_property = isinstance(origin, Name) and origin.name not in (*SELF, "it")
            if isinstance(origin, Name) and is_property and not resolver.variable(origin, home):
                origin = as_getter(resolver, origin)
            if isinstance(origin, Call):
                found = callees(resolver, origin, home)
                is_known = not found.is_outside or listed(resolver, origin, home)
                is_foreign = found.is_lost or _is_library(origin, home, found.receiver, set())
                self.use.is_unread |= is_foreign and not is_known

    def hand_over(self, call: Call, place: Place, row: Member | None) -> None:
        """The lambdas and references that code outside the source is given."""
        runs, doubt = callbacks.runs_given(self.resolver, call, place, row)
        for given in callbacks.not_kept(call, place) if runs else ():
            if _may_be_code(self.resolver, given, place):
                found = run_on(self.resolver, (given, place), _synthetic("invoke", (given, place)))
                if doubt == "until_suspended":
                    for body in found.places:
                        self.below(doubt=doubt).enter([body], callbacks.first_suspension(body))
                else:
                    self.below(runs or "once", doubt).follow(
                        replace(found, receiver=Type(is_sure=True))
                    )
                self.use.is_unread |= found.is_outside
                self.use.is_lost |= found.is_lost

    def generated(self, call: Call, receiver: Type, place: Place) -> bool:
        """Whether it is a member that the compiler writes, or that every object has."""
        resolver, owners = self.resolver, receiver.classes
        if call.name in SELF or call.name == "<init>":
            owner = next(e for e in place.around if e.declaration.kind in ("class", "file"))
            return all(map(_has_constructor, supertypes_outside(resolver, owner)))
        if (
            not (_GENERATED.fullmatch(call.name) and owners and receiver.is_sure)
            or receiver.outside
        ):
            return False
        bases = [each for owner in owners for each in supertypes_outside(resolver, owner)]
        if not all(is_listed(word, "marking") for each in bases for word in each.words):
            return False
        for owner in owners:  # `values()` may be the first use of an enum.
            self.initialize(owner)
        kinds = [e for owner in owners for e in (owner, *resolver.subtypes(owner))]
        for owner in kinds if call.name in _BY_FIELDS and self.is_thorough else ():
            is_data = owner.declaration.modifiers & {"data", "record", "value"}
            for each in (
                owner.declaration.parameters
                if is_data and call.name not in owner.declaration.members_named
                else ()
            ):
                self.below("maybe").below().call(
                    _synthetic(call.name, (Name(each.name), owner)), place
                )
        return True

    def property(self, name: Name, place: Place, *, is_write: bool) -> None:
        resolver = self.resolver
        if held := resolver.variable(name, place):
            self.variable(*held, is_write=is_write)
            if _initializes(name, *held):
                self.initialize(held[1])
            self.inject(injection.injected_as(resolver, name, place, held[0]))
            self.use.is_unread |= (
                name.receiver is not None and not resolver.receiver(name, place).is_sure
            )
            return
        is_plain = name.name in (*SELF, "it", "field", "java") or name.name[:1].isupper()
        if is_plain or is_resource(name) or resolver.type_of(name, place) is PACKAGE:
            owners = resolver.type_of(name, place).classes if name.name[:1].isupper() else []
            for owner in (each for each in owners if is_static(each.declaration, ())):
                self.initialize(owner)
        elif place.file.language != "kotlin":
            self.use.is_unread |= (
                place.file.family != JVM or resolver.receiver(name, place).is_library
            )
        else:
            kind = "setter" if is_write else "getter"
            own = [
                e for e in resolver.in_scope(name.name, place) if kind in e.declaration.modifiers
            ]
            own = resolver.extending(own, resolver.receiver(name, place))
            self.below(has_other=bool(own[1:])).enter(own)
            if not own:
                self.call(as_getter(resolver, name, is_write=is_write), place)

    def variable(self, variable: Variable, holder: Place, *, is_write: bool) -> None:
        found = accessors(self.resolver, variable, holder, is_write=is_write)
        self.follow(replace(found, receiver=Type(is_sure=True)))
        self.use.is_unread |= found.is_outside

    def inject(self, classes: list[Place]) -> None:
        if classes:
            makers = injection.makers(self.resolver, classes, is_thorough=self.is_thorough)
            self.below("first", "injected").enter(makers)

    def initialize(self, used: Place) -> None:
        """The first use of a class runs its static part; that of a Kotlin file, its top level."""
        owner = next(e for e in used.around if e.declaration.kind in ("class", "file"))

        def work() -> list[Place]:
            parts = [
                c.at(d)
                for c in self.resolver.lineage(owner)
                for d in (c.declaration, *c.declaration.members)
                if d is c.declaration or d.modifiers & {"companion", "constant"}
            ]
            return [each for each in parts if _has_static_code(each)]

        self.below("static").enter(self.resolver.remember(("static", owner.declaration), work))


def _has_static_code(part: Place) -> bool:
    body = part.declaration
    if body.kind == "file":
        return part.file.language == "kotlin" and bool(body.calls or body.reads)
    return any(is_static(body, each.blocks) for each in body.running)


def _has_constructor(base: Type) -> bool:
    return all(
        listed_members(each, "<init>") or is_listed(each.rpartition(".")[2], "marking")
        for each in base.outside
    )


def _initializes(use: Name, variable: Variable, holder: Place) -> bool:
    """A constant is compiled in."""
    is_literal = all(isinstance(value, str | float | bool) for value in variable.values)
    if "const" in variable.modifiers or ("final" in variable.modifiers and is_literal):
        return False
    return use.receiver is not None or holder.declaration.kind == "file"


def _is_library(call: Call, place: Place, receiver: Type, words: set[str]) -> bool:
    imported = place.file.outline.imports.get(call.name)
    is_native = bool(words & {"native", "external"})
    return is_native or (not PLATFORM.match(imported) if imported else receiver.is_library)


def _synthetic(name: str, receiver: Value) -> Call:
    count = {"equals": 1, "compareTo": 1, "compare": 2}.get(name, 0)
    return Call(name, carried(receiver), [None] * count, 0, 0, 0, 0)


def _may_be_code(resolver: Resolver, given: Expression, place: Place) -> bool:
    if isinstance(given, Declaration):
        return given.kind != "class"
    words = (
        resolver.type_of(given, place).words if isinstance(given, Name | Call | Operation) else ()
    )
    return any(is_listed(word, "functional") for word in words)


def _called_by(row: Member, call: Call, place: Place) -> Iterator[tuple[str, Value]]:
    """What a listed member calls on the objects that it has or is given."""
    plain = [e for e in call.arguments if not isinstance(e, float | str | bool) and e != NULL]
    code = [e for e in plain if isinstance(e, Declaration) and e.kind == "lambda"]
    plain = [each for each in plain if each not in code]
    subject = Name("this") if call.receiver is None else call.receiver
    first = [each for each in plain if each is call.arguments[0]]
    objects: dict[str, list[Value]] = {
        "arguments": [(each, place) for each in plain],
        "first": [(each, place) for each in first],
        "given": [(Operation("[]", [each]), place) for each in first],
        "element": [] if code else [(Operation("[]", [subject]), place)],
        "receiver": [(subject, place)],
        "result": [(r, place.at(each)) for each in code for r in each.returns],
    }
    for role, names in row.calls.items():
        yield from ((name, value) for value in objects[role] for name in names.split())
