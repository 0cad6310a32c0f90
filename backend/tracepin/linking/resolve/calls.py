"""What a call, or the use of a property, may run."""

from dataclasses import dataclass, field, replace

from tracepin.linking.facts.files import Place, Value
from tracepin.linking.resolve.flow import code_of, origins
from tracepin.linking.resolve.inference import SELF, called_variable
from tracepin.linking.resolve.listed import listed
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.signatures import bound, can_be_overridden, can_take, fitting
from tracepin.linking.resolve.types import Type, carried
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import (
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    Written,
    spelled,
)

# A name that more files may declare says nothing about an unknown receiver.
_MAX_GUESSED_FILES = 12


@dataclass
class Callees:
    # Each with its parameters bound. A class stands for its initializers.
    places: list[Place] = field(default_factory=list)
    receiver: Type = field(default_factory=Type)
    is_certain: bool = True  # false if they are alternatives, or were matched by name alone
    is_outside: bool = False  # it may run code that is not in the source
    is_lost: bool = False  # or code of the app that could not be found
    # Calls that it stands for: a method reference that is run.
    calls: list[tuple[Call, Place]] = field(default_factory=list)


def callees(resolver: Resolver, call: Call, place: Place) -> Callees:
    def work() -> Callees:
        found = _callees(resolver, call, place)
        return replace(found, places=[bound(each, call, place) for each in found.places])

    return resolver.ask(("callees", call), place, work, Callees(is_outside=True, is_lost=True))


def run_on(resolver: Resolver, value: Value, call: Call, *, far: bool = True) -> Callees:
    """What a call runs on whichever lambdas, references and objects a value comes from."""
    found = Callees()
    for origin, home in origins(resolver, *value, far=far):
        type_ = resolver.type_of(origin, home)
        if isinstance(origin, Name) and origin.is_reference:
            found.calls += [(each, home) for each in _as_calls(resolver, origin, home, call.line)]
        elif isinstance(origin, Declaration) and origin.kind != "class":
            found.places += code_of(resolver, (origin, home))
        elif type_.is_sure and type_.classes and (type_.is_exact or spelled(origin) == "this"):
            own = callees(resolver, replace(call, receiver=carried((origin, home))), home)
            found.places += own.places
            found.is_outside |= own.is_outside
        else:
            found.is_lost = found.is_outside = True
    found.places = list(dict.fromkeys(found.places))
    is_one = len(found.places) + len(found.calls) <= 1
    found.is_certain = not found.is_outside and (is_one or _is_each(resolver, *value))
    return found


def _is_each(resolver: Resolver, value: Expression, place: Place) -> bool:
    """Whether it takes on every element of a collection in turn."""
    if not (held := isinstance(value, Name) and resolver.variable(value, place)):
        return False
    variable, body = held[0], held[1].declaration
    if variable in body.parameters:
        return bool(body.passed_to and body.passed_to.name in ("forEach", "onEach"))
    is_element = [getattr(each, "operator", "") for each in variable.values] == ["[]"]
    return is_element and any(b.kind == "loop" and b.line == variable.line for b in body.blocks)


def accessors(resolver: Resolver, variable: Variable, holder: Place, *, is_write: bool) -> Callees:
    """Those of a property, and of its overrides. One with no code of its own has none."""
    body = holder.declaration
    is_abstract = "abstract" in variable.modifiers or "interface" in body.modifiers
    is_open = holder.file.language == "kotlin" and (
        is_abstract or variable.modifiers & {"open", "override"}
    )
    owners = [holder, *(resolver.overriding(holder, variable.name) if is_open else ())]
    kind = "setter" if is_write else "getter"
    found = Callees(is_certain=len(owners) <= 1 + is_abstract)
    for owner in owners:
        own = owner.declaration.members_named.get(variable.name, ())
        found.places += [owner.at(each) for each in own if kind in each.modifiers]
        for each in owner.declaration.variables_named.get(variable.name, ()):
            if "delegated" in each.modifiers and each.values:
                name, given = ("setValue", 3) if is_write else ("getValue", 2)
                found.calls.append((Call(name, each.values[0], [None] * given, 0, 0, 0, 0), owner))
    found.is_outside = bool(is_open) and is_abstract and not owners[1:] and not found.places
    return found


def constructors(resolver: Resolver, made: list[Place], call: Call) -> Callees:
    found = Callees(receiver=Type(made, is_sure=True, is_exact=True), is_certain=len(made) <= 1)
    for owner in made:
        own = fitting([owner.at(each) for each in owner.declaration.constructors], call)
        has_primary = owner.file.language == "kotlin" and owner.declaration.parameters
        found.is_certain &= len(own) + bool(has_primary and can_take(owner, call)) <= 1
        found.places += [owner] * (call.name != "this") + own
        calls = [c for each in (owner, *own) for c in each.declaration.calls]
        if owner.file.language == "java" and not any(c.name in SELF for c in calls):
            is_extended = (
                owner.declaration.supertypes and "interface" not in owner.declaration.modifiers
            )
            found.calls += [(Call("super", None, [], 0, 0, 0, 0), owner)] * bool(is_extended)
    return found


def _callees(resolver: Resolver, call: Call, place: Place) -> Callees:
    if call.name == "<init>" and isinstance(call.receiver, Declaration):
        return Callees([place.at(call.receiver)])
    if call.name in SELF:
        own = resolver.type_of(Name(call.name), place.plain)
        made = [each for each in own.classes if "interface" not in each.declaration.modifiers]
        return constructors(resolver, made, call) if made else Callees([], own, is_outside=True)
    members, receiver = resolver.members(call, place)
    if made := [each for each in members if each.declaration.kind == "class"]:
        new, factories = constructors(resolver, made, call), [e for e in members if e not in made]
        is_certain = new.is_certain and not factories
        return replace(new, places=new.places + factories, is_certain=is_certain)
    if not members and (called := called_variable(resolver, call, place)):
        return _callees(resolver, replace(call, name="invoke", receiver=called), place)
    if members:
        return _dispatched(resolver, call, place, members, receiver)
    is_functional = any(is_listed(word, "functional") for word in receiver.words)
    is_run = is_functional and not receiver.classes and is_listed(call.name, "invoking")
    if call.receiver is not None and (is_run or call.name == "invoke"):
        return replace(run_on(resolver, (call.receiver, place), call), receiver=receiver)
    if listed(resolver, call, place):
        return Callees([], receiver, is_outside=True)
    # A method that only a library's class declares, which subclasses in the source may override.
    below = [
        s
        for c in receiver.classes
        if not receiver.is_exact
        for s in resolver.overriding(c, call.name)
    ]
    found = [m for each in below for m in fitting(resolver.declared(each, call.name), call)]
    is_unknown = not receiver.is_sure and (
        call.receiver is not None or bool(resolver.receivers(place))
    )
    if not is_unknown or receiver.is_library or call.is_new:
        return Callees(found, receiver, not found, is_outside=True)
    paths = [] if is_listed(call.name, "universal") else resolver.facts.may_declare(call.name)
    if not 0 < len(paths) <= _MAX_GUESSED_FILES:
        return Callees(found, receiver, not found, is_outside=True, is_lost=True)
    files = resolver.facts.open(paths, place.file.family)
    named = (p for file in files if f" {call.name} " in file.record.declared for p in file.places)
    found += fitting(
        [p for p in named if p.declaration.name == call.name and p.declaration.has_body], call
    )
    return Callees(found, receiver, not found, is_outside=True)


def _dispatched(
    resolver: Resolver, call: Call, place: Place, members: list[Place], receiver: Type
) -> Callees:
    """The members, and their overrides in what the receiver may be."""
    is_sure = (
        receiver.is_sure
        or call.receiver is None
        or all(m.declaration.receiver_type for m in members)
    )
    is_abstract = not any(each.declaration.has_body for each in members)
    owners = [c for c in receiver.classes if any(m.outside in resolver.lineage(c) for m in members)]
    is_exact = (
        receiver.is_exact
        if call.receiver is not None
        else any(t.is_exact and set(t.classes) & set(owners) for t in resolver.receivers(place))
    )
    if (
        any("delegating" in e.declaration.modifiers for c in owners for e in resolver.lineage(c))
        and is_abstract
    ):
        owners, is_exact = [each.outside for each in members], False
    is_open = not is_exact and any(map(can_be_overridden, members))
    counts = {len(each.declaration.parameters) for each in members}
    overrides = [
        override
        for owner in (owners if is_open else ())
        for subtype in _implementing(resolver, owner, call.name, is_abstract)
        for override in resolver.declared(subtype, call.name)
        if override.declaration.kind == "function"
        and len(override.declaration.parameters) in counts
    ]
    overrides = [e for e in overrides if any(resolver.overrides(e, m) for m in members)]
    places = [each for each in dict.fromkeys(members + overrides) if each.declaration.has_body]
    found = Callees(places, receiver, is_sure and len(places) <= 1, is_outside=not is_sure)
    takes_lambdas = is_abstract and _takes_lambdas(members[0].outside)
    is_anonymous = any(not each.outside.declaration.name for each in overrides)
    if call.receiver is not None and is_open and (takes_lambdas or is_anonymous):
        # A lambda or an object is reached through what holds it, and not from every such call.
        held = run_on(resolver, (call.receiver, place), call)
        if not held.is_lost:
            return replace(held, receiver=receiver)
        found.places, found.calls = list(dict.fromkeys(held.places + places)), held.calls
        is_meant = takes_lambdas and (
            held.calls or held.places or _is_meant_for_lambdas(members[0].outside)
        )
        found.is_lost, found.is_outside = takes_lambdas, found.is_outside or takes_lambdas
        found.is_certain &= len(found.places) <= 1 and not is_meant
    if is_abstract and not found.places and not found.calls:
        # What has no body is written by a tool (a Room DAO), or in C: its marks tell which.
        marks = {a.name for each in members for a in each.declaration.annotations}
        marks |= {word for each in members for word in each.declaration.modifiers}
        found.receiver, found.is_outside = replace(receiver, words=receiver.words | marks), True
    elif is_abstract:
        # So may be an implementation that a class inherits from a library, or leaves to a delegate.
        below = [s for owner in owners for s in (owner, *resolver.subtypes(owner))]
        found.is_outside |= any("delegating" in each.declaration.modifiers for each in below)
    return found


def _implementing(resolver: Resolver, owner: Place, name: str, is_abstract: bool) -> list[Place]:
    """A class may implement an interface with a method that it inherits from another."""
    if not is_abstract or "interface" not in owner.declaration.modifiers:
        return resolver.overriding(owner, name)
    below = resolver.subtypes(owner)
    nearest = (
        [p for p in resolver.lineage(each) if name in p.declaration.members_named][:1]
        for each in below
    )
    return list(dict.fromkeys(each for found in nearest for each in found))


def _takes_lambdas(owner: Place) -> bool:
    body = owner.declaration
    if owner.file.language != "java":
        return "fun" in body.modifiers
    return "interface" in body.modifiers and sum(not each.has_body for each in body.members) == 1


def _is_meant_for_lambdas(owner: Place) -> bool:
    body = owner.declaration
    is_marked = "fun" in body.modifiers or body.is_marked("FunctionalInterface")
    return is_marked or body.name.endswith(("Listener", "Callback", "Observer"))


def _as_calls(resolver: Resolver, reference: Name, place: Place, line: int) -> list[Call]:
    """`Task::run` as a call, one for each number of arguments."""
    receiver, name = reference.receiver, reference.name
    if name == "new" and isinstance(receiver, Name):
        return [Call(receiver.name, receiver.receiver, [], line, line, 0, 0, is_new=True)]
    if isinstance(receiver, Name) and receiver.name[:1].isupper():
        owners = resolver.named(spelled(receiver), place)
        is_object = any("object" in each.declaration.modifiers for each in owners)
        if not is_object and not resolver.variable(receiver, place):  # so any object of it
            receiver = Operation("as", [None, Written(spelled(receiver))])
    members = resolver.members(Name(name, receiver), place)[0]
    counts = sorted({len(each.declaration.parameters) for each in members}) or [0]
    return [Call(name, receiver, [None] * n, line, line, 0, 0) for n in counts]
