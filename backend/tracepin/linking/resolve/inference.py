"""The type of an expression. What follows from no declaration or table row is never sure."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from tracepin.linking.facts.files import Place, Value
from tracepin.linking.resolve.listed import as_getter, as_property, listed
from tracepin.linking.resolve.signatures import bound
from tracepin.linking.resolve.types import (
    NUMBER,
    TEXT,
    Elsewhere,
    Type,
    either,
    outside_type,
    qualify,
    supertypes_outside,
    written,
)
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import (
    NULL,
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    Written,
    bare,
    spelled,
    type_arguments,
)

if TYPE_CHECKING:
    from tracepin.linking.resolve.resolver import Resolver

SELF = ("this", "self", "super")
# Bound like a parameter, to the object that a method was called on.
THIS = Variable("this", None, 0)
PACKAGE = Type(words=frozenset({"<package>"}))

_ROOT_PACKAGE = re.compile("javax?|androidx?|kotlinx?|dalvik|com|org|io|net")
_RESOURCE = re.compile(r"(?:[a-z_.]+\.)?R\.[a-z]+(?:\.\w+)?")
_FUNCTION_TYPE = re.compile(r"[^(]*\(+([^()]*)\)\s*->.*", re.DOTALL)
_TESTS = {"==", "!=", "<", "<=", ">", ">=", "&&", "||", "!", "is"}
# Methods whose result is still described by their receiver, such as those of builders.
_FLUENT = re.compile(
    r"put[A-Z]\w*|remove|clear|getInstance|reader|byteInputStream|get(In|Out)putStream"
)
_MAX_VALUES = 4


def type_of(resolver: Resolver, expression: Expression, place: Place) -> Type:
    match expression:
        case Name():
            return _of_name(resolver, expression, place)
        case Call():
            return _of_call(resolver, expression, place)
        case str():
            return outside_type(TEXT)
        case float() | bool():
            return outside_type(NUMBER)
        case Written():
            return _of_written(resolver, expression, place)
        case Declaration(kind="class"):
            return Type([place.at(expression)], is_sure=True, is_exact=True)
        case Declaration():
            return Type(words=frozenset({"function"}))
        case Elsewhere():
            return resolver.type_of(expression.operands[0], expression.place)
        case Operation("[]", [_, Call() as get]):
            return resolver.type_of(get, place)
        case Operation("[]", [container]):
            return element_of(resolver, resolver.type_of(container, place))
        case Operation("as", [_, type_]):
            return resolver.type_of(type_, place)
        case Operation("|", operands):
            return either(resolver.type_of(each, place) for each in operands)
        case Operation("list", operands):
            return outside_type("kotlin.Array", (Operation("|", operands), place))
        case Operation(operator, operands):
            if operator == "+" and any(isinstance(each, str) for each in operands[:2]):
                return outside_type(TEXT)
            first = None if operator in _TESTS else resolver.type_of(operands[0], place)
            if first and operator.startswith(".."):
                return outside_type("kotlin.NumberArray") if first.is_a(NUMBER) else Type()
            if not first:
                return outside_type(NUMBER)
            if first.is_a(NUMBER) or first.is_a(TEXT) or place.file.language == "java":
                return first
    return Type()


def is_resource(name: Name) -> bool:
    """`R.layout.feed`, or a part of it."""
    return bool(_RESOURCE.fullmatch(spelled(name)))


def element_of(resolver: Resolver, container: Type, position: int | None = None) -> Type:
    """What a loop over it gives; or else one of its type arguments."""
    if container.is_a("kotlin.NumberArray"):
        return outside_type(NUMBER)
    bases = [
        t for c in container.classes for t in supertypes_outside(resolver, c) if any(t.arguments)
    ]
    outside = either([replace(container, classes=[]), *bases])
    if position is None and outside.is_a("java.util.Map"):
        return replace(outside_type("java.util.Map.Entry"), arguments=outside.arguments)
    at = -1 if position is None else position
    found = either(resolver.type_of(*each[at]) if each else Type() for each in outside.arguments)
    return found if container.is_sure else replace(found, is_sure=False, is_exact=False)


def this_of(resolver: Resolver, place: Place) -> Type | None:
    """The receiver that this one declaration brings, if any."""
    body, call = place.declaration, place.declaration.passed_to
    if body.kind == "class":
        given = resolver.type_of(*place.bindings[THIS]) if THIS in place.bindings else Type()
        below = [e.given(place.bindings) for e in given.classes if place in resolver.lineage(e)]
        return Type(below or [place], is_sure=True, is_exact=bool(below) and given.is_exact)
    if body.receiver_type:
        declared = resolver.type_of(Written(body.receiver_type), place)
        if THIS in place.bindings and not (declared.classes or declared.is_sure):
            return resolver.type_of(*place.bindings[THIS])
        return declared
    if not call or place.file.language != "kotlin":
        return None
    members, outside = resolver.members(call, place.outside)[0], place.outside
    for callee in members:  # The `Page` of `fun page(block: Page.() -> Unit)`.
        last = callee.declaration.parameters[-1:]
        if last and (found := re.search(r"([\w.]+)(?:<.*>)?\.\(", last[0].type or "")):
            return resolver.type_of(Written(found[1]), callee)
    row = None if members else listed(resolver, call, outside)
    subject = call.arguments[0] if call.arguments[1:] else call.receiver
    if row and row.lends == "this" and subject is not None:
        return resolver.type_of(subject, outside)
    return outside_type(row.gives) if row and row.lends == "gives" else None


def _of_written(resolver: Resolver, text: Written, place: Place) -> Type:
    if text == NULL:
        return Type(is_sure=True, is_exact=True)
    name = bare(text.type).rpartition(" ")[2]
    for holder in place.declaration.outward():
        for parameter in (each for each in holder.type_parameters if each.name == name):

            def work(parameter: Variable = parameter) -> Type:
                bounds = either(resolver.type_of(each, place) for each in parameter.values)
                given = parameter in place.bindings and resolver.type_of(*place.bindings[parameter])
                return given if given and given.is_sure else bounds

            return replace(
                resolver.ask((parameter, id(place.bindings)), place, work, Type()), is_exact=False
            )
    return resolver.ask(text, place, lambda: written(resolver, text.type, place), Type())


def _of_name(resolver: Resolver, name: Name, place: Place) -> Type:
    if name.is_reference:
        return (
            outside_type("java.lang.Class")
            if name.name == "class"
            else Type(words=frozenset({"function"}))
        )
    if name.name in SELF:
        return _of_self(resolver, name, place)
    if found := resolver.variable(name, place):
        return _of_variable(resolver, *found)
    if is_resource(name):
        return outside_type(NUMBER)
    path = spelled(name)
    if name.name[:1].isupper() and path and (own := resolver.named(path, place)):
        return Type(own, words=frozenset({name.name}), is_sure=True, is_exact=True)
    receiver = resolver.type_of(name.receiver, place)
    if name.name in ("INSTANCE", "Companion") and receiver.classes:
        return receiver
    if name.name.islower() and (receiver is PACKAGE or _ROOT_PACKAGE.fullmatch(path)):
        return PACKAGE
    if name.name.isupper() and len(name.name) > 1 and name.name not in ("URL", "URI", "UUID"):
        # A constant of the platform is a number, a text, or an object of its own class.
        is_plain = receiver.is_sure and not receiver.is_library and not receiver.classes
        return replace(receiver, is_sure=is_plain, words=receiver.words | {name.name})
    if name.name[:1].isupper() and path:
        return replace(written(resolver, path, place), is_exact=True)
    if path == "System.out" or path == "System.err":
        return outside_type("java.io.PrintStream")
    if place.file.language == "kotlin" and name.name not in ("it", "field"):
        if getters := [
            e for e in resolver.in_scope(name.name, place) if e.declaration.kind == "accessor"
        ]:
            return _results(resolver, getters)
        found_type = resolver.type_of(as_getter(resolver, name), place)
        return replace(found_type, words=found_type.words | {name.name})
    return outside_type(NUMBER) if name.name == "length" else Type(words=frozenset({name.name}))


def _of_self(resolver: Resolver, name: Name, place: Place) -> Type:
    around, label = place.around, spelled(name.receiver)  # `Outer.this`, `this@Outer`
    if name.name == "super":
        owner = next((each for each in around if each.declaration.kind == "class"), place)
        parents = [
            p
            for p in resolver.inherited(owner)
            if p.declaration.name in map(_last, owner.declaration.supertypes)
        ]
        bases = supertypes_outside(resolver, owner) if not parents else []
        found = either(bases or [outside_type("java.lang.Object")] * (not parents))
        words = frozenset(resolver.type_names(owner))
        return replace(found, classes=parents, words=words, is_sure=True, is_exact=True)
    meant = [
        e for e in around if label and label == (e.declaration.passed_to or e.declaration).name
    ]
    return next(filter(None, (this_of(resolver, each) for each in meant or around)), Type())


def _last(path: str) -> str:
    return path.rpartition(".")[2]


def _of_variable(resolver: Resolver, variable: Variable, holder: Place) -> Type:
    body, modifiers = holder.declaration, variable.modifiers
    declared = resolver.type_of(Written(variable.type), holder) if variable.type else None
    if declared and "vararg" in modifiers:
        return outside_type("kotlin.Array", (Written(variable.type or ""), holder))
    values = [
        (each, holder.at(variable.homes.get(at, body))) for at, each in enumerate(variable.values)
    ]
    if variable in holder.bindings:
        values = [holder.bindings[variable], *(values[at] for at in variable.homes)]
    elif variable in body.parameters:
        return declared or _of_argument(resolver, variable, holder)
    if "delegated" in modifiers and values:
        call = resolver.remember(
            ("getValue", variable), lambda: Call("getValue", values[0][0], [None, None], 0, 0, 0, 0)
        )
        maker = values[0][0]
        is_told = isinstance(maker, Call) and is_listed(maker.name, "providing")
        told = type_arguments(maker.type_arguments) if isinstance(maker, Call) and is_told else []
        return declared or resolver.type_of(Written(told[0]) if told else call, holder)
    if not values:
        getters = [
            e for e in resolver.declared(holder, variable.name) if e.declaration.kind == "accessor"
        ]
        return declared or _results(resolver, getters)
    # Another file may assign to a field that is neither final nor private, or override it.
    is_own = body.kind not in ("class", "file") or modifiers & {"final", "private"}
    is_open = modifiers & {"open", "override", "lateinit"} or len(values) > _MAX_VALUES
    is_closed = is_own and not is_open
    if declared and (not is_closed or declared.is_exact):
        return declared
    given = either(resolver.type_of(*each) for each in (values if is_closed else values[:1]))
    if not declared:
        given = given if given.is_sure else resolver.type_of(*values[0])
        return given if is_closed and (given.is_exact or not values[1:]) else given.any_other
    is_apps = given.is_sure and given.classes and not given.outside
    if is_apps and (given.is_exact or not declared.classes):
        # `new Rack<>()` takes its type arguments from the declaration.
        typed = {each: each.bindings for each in declared.classes}
        return replace(given, classes=[each.given(typed.get(each, {})) for each in given.classes])
    if given.is_sure and given.is_exact and given.outside and not given.classes:
        return replace(given, arguments=declared.arguments, words=declared.words | given.words)
    return (
        replace(declared, words=declared.words | given.words)
        if declared.is_sure or not given.is_sure
        else given
    )


def _of_argument(resolver: Resolver, parameter: Variable, function: Place) -> Type:
    """Of a lambda's parameter: what the call that takes the lambda lends it."""
    call, outside = function.declaration.passed_to, function.outside
    if not call:
        return Type()
    parameters = function.declaration.parameters
    members, receiver = resolver.members(call, outside)
    for callee in members[:1]:
        taker = bound(callee, call, outside)
        slot = next((k for k, v in taker.bindings.items() if v[0] is function.declaration), None)
        if lent := _FUNCTION_TYPE.fullmatch((slot and slot.type) or ""):
            types = type_arguments(f"<{lent[1]}>")[parameters.index(parameter) :]
            return (
                resolver.type_of(Written(types[0].rpartition(":")[2]), callee) if types else Type()
            )
    row = None if members else listed(resolver, call, outside)
    lends = row.lends if row else ""
    if lends == "element" and parameters[1:] and receiver.is_a("java.util.Map"):
        return element_of(resolver, receiver, parameters.index(parameter) - 2)
    if lends == "index" or (parameter is parameters[0] and call.name.endswith("Indexed")):
        return outside_type(NUMBER)
    if lends in ("receiver", "text"):
        return receiver if lends == "receiver" else outside_type(TEXT)
    element = element_of(resolver, receiver) if call.receiver is not None else Type()
    return element if lends == "element" else replace(element, is_sure=False, is_exact=False)


def _results(resolver: Resolver, functions: list[Place]) -> Type:
    return either(
        resolver.type_of(Written(each.declaration.type), each)
        if each.declaration.type
        else either(resolver.type_of(value, each) for value in each.declaration.returns)
        for each in functions
    )


def _of_call(resolver: Resolver, call: Call, place: Place) -> Type:
    members, receiver = resolver.members(call, place)
    if made := [each for each in members if each.declaration.kind == "class"]:
        classes = [resolver.constructed(each, call, place) for each in made]
        return Type(classes, words=frozenset({call.name}), is_sure=True, is_exact=made == members)
    named: list[Value] = [(Written(each), place) for each in type_arguments(call.type_arguments)]
    # `viewModels<Feed>()`, `get(Feed::class.java)`. But not `Intent(this, Feed::class.java)`.
    literals = [p[0] for each in call.arguments if (p := spelled(each).partition(".class"))[1]]
    told = named or [(Written(each), place) for each in literals if call.name[:1].islower()]
    if members:
        generic = [
            dict(zip(each.declaration.type_parameters, told, strict=False)) for each in members
        ]
        found = _results(resolver, [m.given(g) for m, g in zip(members, generic, strict=True)])
        is_open = not receiver.is_exact and any(
            m.declaration.modifiers & {"open", "override"} for m in members
        )
        return replace(
            found,
            is_exact=found.is_exact and not is_open,
            is_sure=found.is_sure and (receiver.is_sure or call.receiver is None),
            words=found.words if found.is_sure else found.words | {call.name},
        )
    if held := as_property(resolver, call, place):
        return _of_variable(resolver, *held)
    if called := called_variable(resolver, call, place):
        return _of_call(resolver, replace(call, name="invoke", receiver=called), place)
    path, is_java = spelled(Name(call.name, call.receiver)), place.file.language == "java"
    is_class = call.name[:1].isupper() and (not is_java or call.name.endswith("Array"))
    if path and (call.is_new or is_class):
        made_type = outside_type(qualify(path, place), *named)
        is_known = call.is_new or bool(listed(resolver, call, place))
        return replace(
            made_type,
            words=made_type.words | {call.name},
            is_exact=is_known and not is_listed(call.name, "functional"),
        )
    words = frozenset({call.name}) | (
        receiver.words if _FLUENT.fullmatch(call.name) else frozenset()
    )
    if (row := listed(resolver, call, place)) and row.gives:
        found = _given(resolver, row.gives, call, place, receiver, told)
        return replace(found, words=found.words | words)
    if call.name in ("copy", "valueOf") and receiver.classes and receiver.is_sure:
        return receiver.any_other
    # A guess: what it was told, what its receiver holds, or what its lambda or its arguments give.
    guesses = [resolver.type_of(*each) for each in told]
    if not told and call.receiver is not None:
        guesses = [element_of(resolver, receiver)]
    if not told and is_listed(call.name, "passing_on"):
        guesses += [resolver.type_of(*_result(each, place)) for each in call.arguments]
    guess = either(guesses)
    held_too = ((told[0],),) if told else receiver.arguments * (call.receiver is not None)
    named_words = (
        frozenset(w for w in guess.words if not is_listed(w, "in_memory")) if told else frozenset()
    )
    return Type(
        guess.classes,
        receiver.outside if receiver.is_library and call.receiver is not None else frozenset(),
        held_too,
        words | named_words,
    )


def _given(
    resolver: Resolver, gives: str, call: Call, place: Place, receiver: Type, named: list[Value]
) -> Type:
    """A row's `gives`."""
    if gives == "self":
        return receiver
    if gives == "told":
        return resolver.type_of(*named[0]) if named else Type()
    if gives in ("element", "key"):
        return element_of(resolver, receiver, -1 if gives == "element" else 0)
    held = bare(gives.partition("<")[2].rstrip(">")) or gives
    subject = Name("this") if call.receiver is None else call.receiver
    values: dict[str, Value] = {
        "result": _result(call.arguments[-1], place) if call.arguments else (None, place),
        "arguments": (Operation("|", call.arguments[: 1 if "<" not in gives else None]), place),
        "entry": (Operation("[]", [subject]), place),
    }
    if "<" not in gives:
        return resolver.type_of(*values[gives]) if gives in values else outside_type(gives)
    if held in ("element", "key"):
        kept = tuple(each[-1:] if held == "element" else each[:1] for each in receiver.arguments)
        kept = (((Written(NUMBER), place),),) if receiver.is_a("kotlin.NumberArray") else kept
        return replace(outside_type(bare(gives)), arguments=kept)
    return outside_type(bare(gives), *named or [values.get(held, (Written(held), place))])


def _result(argument: Expression, place: Place) -> Value:
    if isinstance(argument, Declaration) and argument.kind == "lambda":
        return Operation("|", argument.returns), place.at(argument)
    return (None if getattr(argument, "is_reference", False) else argument), place


def called_variable(resolver: Resolver, call: Call, place: Place) -> Name | None:
    """The `block` of `block()`, and of `page.block()`, which lends it a receiver."""
    if place.file.language == "java" or call.name == "invoke":
        return None
    member, local = Name(call.name, call.receiver, end=call.end), Name(call.name, end=call.end)
    if resolver.variable(member, place):
        return member
    is_lent = resolver.variable(local, place) and "function" in resolver.type_of(local, place).words
    return local if is_lent else None
