"""Works out the texts and numbers that an expression can give, as far as the source fixes them.

A template is a text in which `ANY` stands for a part that only the running app knew, and `NUMBER`
for such a part that is a number.
"""

import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, product
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from tracepin.linking.facts.files import NATIVE, Place
from tracepin.linking.resolve.calls import accessors, callees
from tracepin.linking.resolve.flow import origins
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.signatures import can_be_overridden
from tracepin.syntax.outline import (
    ANY,
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    spelled,
)

NUMBER = "\1"
_MAX_TEMPLATES = 64
_MAX_DEPTH = 10

_NUMERIC = re.compile(r"(?i)u?(int(eger|\d+_t)?|long|short|size_t|[iu]\d+|usize|number)\??")
_PLACEHOLDER = re.compile(r"%%|%(?:(\d+)\$)?[-+ #0,]*[\d*]*(?:\.[\d*]+)?(?:ll|[lzh])?([a-zA-Z@])")
_BRACES = re.compile(r"\{[\w:?.]*\}")
_FORMATS = {"format", "formatted", "StringPrintf", "StrFormat", "formatSimple", "stringWithFormat"}
# Functions that give their receiver, or else their argument, whole or cut to the platform's limit.
_UNCHANGED = {
    *("toString", "valueOf", "trim", "intern", "take", "substring", "c_str", "data", "string"),
    *("String", "StringBuilder", "to_string", "as_str", "to_owned", "truncatedTraceSectionLabel"),
}
_RECASED: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("lowercase", "toLowerCase"), str.lower),
    **dict.fromkeys(("uppercase", "toUpperCase"), str.upper),
}
_BOUNDED = re.compile("next(Int|Long)|random|min(Of)?|coerceAtMost")
_NEW_ARRAY = re.compile("(Byte|Char|Short|Int|Long|Float|Double|Boolean)?Array")
_FUNCTION_NAMES = {"__func__", "__FUNCTION__"}

MS_PER_UNIT = {
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-6),
    **dict.fromkeys(("us", "micros", "microseconds"), 1e-3),
    **dict.fromkeys(("ms", "millis", "milliseconds"), 1.0),
    **dict.fromkeys(("s", "secs", "seconds"), 1e3),
    **dict.fromkeys(("min", "minutes"), 6e4),
}
_ARITHMETIC: dict[str, Callable[[list[float]], float | None]] = {
    "+": sum,
    "*": math.prod,
    "<<": lambda n: n[0] * 2 ** min(n[-1], 64),
    "-": lambda n: n[0] - sum(n[1:]) if n[1:] else -n[0],
    "/": lambda n: n[0] / math.prod(n[1:]) if all(n[1:]) else None,
}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge
}  # fmt: skip


def templates(
    resolver: Resolver, expression: Expression, place: Place, depth: int = 0
) -> list[str]:
    if depth > _MAX_DEPTH:
        return [ANY]
    if isinstance(expression, Name) and (written := _printed_into(expression, place)):
        return _formatted(resolver, written, place, depth)
    given = origins(resolver, expression, place)
    if given[1:] and any(isinstance(origin, float) for origin, _ in given):
        return [NUMBER]
    found = (each for origin in given for each in _templates(resolver, *origin, depth + 1))
    known = list(dict.fromkeys(islice(found, _MAX_TEMPLATES)))
    is_open = len(known) == _MAX_TEMPLATES or _can_be_replaced(resolver, expression, place)
    return known + [ANY] * (not known or (is_open and not {ANY, NUMBER} & {*known}))


def _can_be_replaced(resolver: Resolver, expression: Expression, place: Place) -> bool:
    """Whether code elsewhere can override the method or property, or assign to the field."""
    if isinstance(expression, Call):
        members, receiver = resolver.members(expression, place)
        return not receiver.is_exact and any(map(can_be_overridden, members))
    if not isinstance(expression, Name) or not (found := resolver.variable(expression, place)):
        return False
    modifiers, holder = found[0].modifiers, found[1].declaration
    if holder.kind != "class" or resolver.members(expression, place)[1].is_exact:
        return False
    is_open = modifiers & {"open", "override", "abstract"} or "interface" in holder.modifiers
    return bool(is_open and "static" not in modifiers) or not modifiers & {"final", "private"}


def _templates(resolver: Resolver, expression: Expression, place: Place, depth: int) -> list[str]:
    match expression:
        case str():
            return [expression]
        case float():
            return [f"{expression:.0f}" if expression.is_integer() else str(expression)]
        case Operation(operator="+", operands=operands):
            pieces = [templates(resolver, each, place, depth) for each in operands]
            is_sum = all(p == [NUMBER] or p[0].isdigit() for p in pieces) and NUMBER in pieces[0]
            return [NUMBER] if is_sum else _joined(pieces)
        case Declaration(kind="lambda"):
            inner = place.at(expression)
            return [
                t for each in expression.returns for t in templates(resolver, each, inner, depth)
            ]
        case Name() | Call() if found := _own_name(resolver, expression, place):
            return found
        case Call():
            return _result(resolver, expression, place, depth)
        case Name():
            held = resolver.variable(expression, place)
            getters = accessors(resolver, *held, is_write=False).places if held else []
            given = [(each, getter) for getter in getters for each in getter.declaration.returns]
            if given:
                return [t for value in given for t in templates(resolver, *value, depth)]
            if expression.name in ("size", "length", "ordinal"):
                return [NUMBER]
            if any(map(_NUMERIC.fullmatch, resolver.type_of(expression, place).words)):
                return [NUMBER]
    return [ANY]


def _own_name(resolver: Resolver, expression: Name | Call, place: Place) -> list[str]:
    """Where code spells out the name of a function, a class or an enum's constant."""
    if expression.name in _FUNCTION_NAMES:
        return [enclosing_function(place).name]
    if expression.name == "__PRETTY_FUNCTION__":
        return [f"{ANY}{enclosing_function(place).symbol.replace('.', '::')}({ANY}"]
    if expression.name in ("simpleName", "getSimpleName"):
        written = spelled(expression.receiver).partition(".class")[0].rpartition(".")[2]
        if written[:1].isupper():
            return [written]
        receiver = expression.receiver
        while isinstance(receiver, Name | Call) and re.search("(?i)class|java", receiver.name):
            receiver = receiver.receiver
        type_ = resolver.type_of(receiver or Name("this"), place)
        parents = [] if type_.is_exact else type_.classes
        owners = type_.classes + [each for p in parents for each in resolver.subtypes(p)]
        # Subclasses may be generated, or lie outside this tree.
        return [each.declaration.name or ANY for each in owners] + [ANY] * bool(parents)
    if expression.name == "name":
        owners = resolver.type_of(expression.receiver or Name("this"), place).classes
        declarations = [each for owner in owners for each in owner.declaration.inward()]
        if owners and owners[0].declaration.modifiers & {"enum", "constant"}:
            return [each.name for each in declarations if "constant" in each.modifiers]
    return []


def enclosing_function(place: Place) -> Declaration:
    """In a macro, the function that uses it."""
    while "macro" in place.declaration.modifiers and place.caller:
        place = place.caller
    return next((each for each in place.declaration.outward() if each.name), place.declaration)


def _result(resolver: Resolver, call: Call, place: Place, depth: int) -> list[str]:
    if found_in := callees(resolver, call, place).places:
        is_few = len(found_in) <= _MAX_TEMPLATES and depth < _MAX_DEPTH - 4
        given = [(v, callee) for callee in found_in if is_few for v in callee.declaration.returns]
        return [t for value in given for t in templates(resolver, *value, depth)] or [ANY]
    is_static = call.receiver is None or spelled(call.receiver) in ("String", "std", "NSString")
    if call.name in _FORMATS:
        is_template = not is_static and templates(resolver, call.receiver, place, depth) != [ANY]
        given_ = [a for a in call.arguments if not spelled(a).startswith("Locale.")]
        return _formatted(resolver, [call.receiver] * is_template + given_, place, depth)
    if call.name in ("append", "plus", "concat"):
        return _joined(
            [templates(resolver, e, place, depth) for e in (call.receiver, *call.arguments)]
        )
    keeps_start = call.name != "substring" or call.arguments[:1] == [0]
    if (call.name in _UNCHANGED and keeps_start) or call.name in _RECASED:
        subject = next(iter(call.arguments), "") if is_static else call.receiver
        found = templates(resolver, "" if isinstance(subject, float) else subject, place, depth)
        # A builder in a variable is appended to by other statements.
        is_open = (
            isinstance(subject, Name) and "StringBuilder" in resolver.type_of(subject, place).words
        )
        return [_RECASED.get(call.name, str)(each) + ANY * is_open for each in found]
    return [ANY]


def _printed_into(buffer: Name, place: Place) -> list[Expression]:
    """The format and arguments of C's `snprintf(buffer, size, ...)`."""
    calls = place.declaration.calls if place.file.family == NATIVE else []
    for call in reversed(calls):
        is_ours = call.arguments and spelled(call.arguments[0]) == buffer.name
        if is_ours and re.fullmatch("v?sn?printf", call.name) and call.end < buffer.end:
            return call.arguments[1 + ("sn" in call.name) :]
    return []


def _formatted(
    resolver: Resolver, arguments: list[Expression], place: Place, depth: int
) -> list[str]:
    formats, *values = [templates(resolver, each, place, depth + 1) for each in arguments] or [
        [ANY]
    ]
    return [each for format_ in formats for each in filled(format_, values)]


def filled(format_: str, values: list[list[str]]) -> list[str]:
    """A format string's templates, given those of its arguments."""
    pieces, at, unused = [], 0, iter(values)
    for found in (_PLACEHOLDER if "%" in format_ else _BRACES).finditer(format_):
        position, conversion = found.groups() or (None, "s")
        value = ["%"] if found[0] == "%%" else next(unused, [ANY])
        value = values[int(position) - 1] if position and int(position) <= len(values) else value
        if conversion and conversion not in "s@":
            value = [NUMBER if conversion in "diu" else ANY]
        pieces += [[format_[at : found.start()]], value]
        at = found.end()
    return _joined([*pieces, [format_[at:]]])


def _joined(pieces: list[list[str]]) -> list[str]:
    while math.prod(map(len, pieces)) > _MAX_TEMPLATES:
        pieces[pieces.index(max(pieces, key=len))] = [ANY]
    return ["".join(each) for each in product(*pieces)]


def numbers(
    resolver: Resolver, expression: Expression, place: Place, depth: int = 0, *, far: bool = False
) -> list[float]:
    """Every value that it can have, or none if one is unknown. A duration is in milliseconds.

    With `far`, what callers pass and what other files assign counts too.
    """

    def of(inner: Expression, home: Place) -> list[float]:
        return numbers(resolver, inner, home, depth + 1, far=far)

    def of_origin(origin: Expression, home: Place) -> list[float]:
        match origin:
            case float():
                return [origin]
            case Operation(operator=operator, operands=operands) if operator in _ARITHMETIC:
                choices = [*islice(product(*(of(each, home) for each in operands)), _MAX_TEMPLATES)]
                results = [_ARITHMETIC[operator](list(each)) for each in choices]
                return [each for each in results if each is not None]
            case Name(name="inWholeMilliseconds") | Call(name="toLong" | "toInt" | "toMillis"):
                unit = unit_ms(origin.receiver)
                amount = origin.arguments[0] if unit and isinstance(origin, Call) else None
                return [each * (unit or 1) for each in of(amount or origin.receiver, home)]
            case Name(name="length" | "size"):
                return sizes(resolver, origin.receiver, home, depth + 1)
            case Name() if unit := unit_ms(origin):
                return [each * unit for each in of(origin.receiver, home)]
            case Call(arguments=[amount]) if unit := unit_ms(
                Name([*origin.keywords, origin.name][0])
            ):
                return [each * unit for each in of(amount, home)]
            case Call():
                found = callees(resolver, origin, home)
                given = (of(each, f) for f in found.places for each in f.declaration.returns)
                return [] if found.is_outside else _all_or_none(given)
        return []

    if depth > _MAX_DEPTH:
        return []
    given = origins(resolver, expression, place, far=far, truth=partial(truth, resolver))
    return _all_or_none(of_origin(*each) for each in given)


def _all_or_none(parts: Iterable[list[float]]) -> list[float]:
    found = []
    for each in parts:
        if not each:
            return []
        found += each
    return found


def sizes(resolver: Resolver, array: Expression, place: Place, depth: int = 0) -> list[float]:
    """As `numbers`, for the length of an array that is made with one."""
    found = [
        numbers(resolver, made.arguments[0], home, depth)
        if isinstance(made, Call) and _NEW_ARRAY.fullmatch(made.name) and made.arguments
        else []
        for made, home in origins(resolver, array, place)
    ]
    return _all_or_none(found)


def unit_ms(expression: Expression) -> float | None:
    """Of `TimeUnit.SECONDS`, `ofMillis`, `from_secs` or `.seconds`."""
    name = expression.name.lower() if isinstance(expression, Name) else ""
    is_variable = isinstance(expression, Name) and len(name) < 4 and expression.receiver is None
    return None if is_variable else MS_PER_UNIT.get(name.removeprefix("of").removeprefix("from_"))


def is_switched_off(resolver: Resolver, call: Call, place: Place) -> bool:
    return any(truth(resolver, block.subject, place) is False for block in call.blocks)


def truth(resolver: Resolver, condition: Expression, place: Place, depth: int = 0) -> bool | None:
    """A condition's value, where a literal, a constant or an argument fixes it."""
    match condition:
        case bool():
            return condition
        case Operation(operator="!", operands=[inner]):
            value = truth(resolver, inner, place, depth)
            return None if value is None else not value
        case Operation(operator="&&", operands=operands):
            return (
                False if any(truth(resolver, e, place, depth) is False for e in operands) else None
            )
        case Operation(operator="||", operands=operands):
            values = {truth(resolver, each, place, depth) for each in operands}
            return True if True in values else None if None in values else False
        case Operation(operator=operator, operands=[left, right]) if operator in _COMPARISONS:
            a = _constant(resolver, left, place)
            b = None if a is None else _constant(resolver, right, place)
            return _COMPARISONS[operator](a, b) if b is not None and type(a) is type(b) else None
        case Name() if depth < _MAX_DEPTH and (found := resolver.variable(condition, place)):
            variable, holder = found
            if variable in holder.bindings and not variable.values[1:]:
                return truth(resolver, *holder.bindings[variable], depth + 1)
            is_constant = "final" in variable.modifiers and len(variable.values) == 1
            if is_constant and _is_fixed(variable, holder):
                return truth(resolver, variable.values[0], holder, depth + 1)
    return None


def _is_fixed(variable: Variable, holder: Place) -> bool:
    is_open = variable.modifiers & {"open", "override", "delegated"}
    return not is_open and variable not in holder.declaration.parameters


def _constant(
    resolver: Resolver, expression: Expression, place: Place
) -> str | float | bool | None:
    if isinstance(expression, Name) and (found := resolver.variable(expression, place)):
        variable, holder = found
        is_fixed = "final" in variable.modifiers and _is_fixed(variable, holder)
        expression = variable.values[0] if is_fixed and len(variable.values) == 1 else None
    return expression if isinstance(expression, str | float | bool) else None


def ceiling(resolver: Resolver, expression: Expression, place: Place) -> float:
    """The most that a random or capped number can be."""
    most = []
    for origin, home in origins(resolver, expression, place):
        if not isinstance(origin, Call) or not _BOUNDED.fullmatch(origin.name):
            return math.inf
        given = origin.arguments or getattr(origin.receiver, "operands", [])
        limits = [max(numbers(resolver, each, home), default=math.inf) for each in given]
        most.append((min if "min" in origin.name else max)(limits, default=math.inf))
    return max(most)
