"""Works out the texts and numbers that an expression can give, as far as the source fixes them.

A template is a text in which `ANY` stands for a part that only the running app knew, and `NUMBER`
for such a part that is a number.
"""

import math
import re
from collections.abc import Callable
from itertools import islice, product
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from tracepin.linking.names import Names
from tracepin.linking.program import NATIVE, Place
from tracepin.linking.signatures import can_be_overridden
from tracepin.syntax.outline import Call, Declaration, Expression, Name, Operation, spelled

ANY, NUMBER = "\0", "\1"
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


def templates(names: Names, expression: Expression, place: Place, depth: int = 0) -> list[str]:
    if depth > _MAX_DEPTH or not names.program.can_afford():
        return [ANY]
    if isinstance(expression, Name) and (written := _printed_into(expression, place)):
        return _formatted(names, written, place, depth)
    origins = names.origins(expression, place)
    if origins[1:] and any(isinstance(origin, float) for origin, _ in origins):
        return [NUMBER]
    found = (each for origin in origins for each in _templates(names, *origin, depth + 1))
    known = list(dict.fromkeys(islice(found, _MAX_TEMPLATES)))
    is_open = len(known) == _MAX_TEMPLATES or _can_be_replaced(names, expression, place)
    return known + [ANY] * (not known or (is_open and not {ANY, NUMBER} & {*known}))


def _can_be_replaced(names: Names, expression: Expression, place: Place) -> bool:
    """Whether code elsewhere can override the method or property, or assign to the field."""
    if isinstance(expression, Call):
        members, receiver = names.members(expression, place)
        return not receiver.is_exact and any(map(can_be_overridden, members))
    if not isinstance(expression, Name) or not (found := names.variable(expression, place)):
        return False
    modifiers, holder = found[0].modifiers, found[1].declaration
    if holder.kind != "class" or names.members(expression, place)[1].is_exact:
        return False
    is_open = modifiers & {"open", "override", "abstract"} or "interface" in holder.modifiers
    return bool(is_open and "static" not in modifiers) or not modifiers & {"final", "private"}


def _templates(names: Names, expression: Expression, place: Place, depth: int) -> list[str]:
    match expression:
        case str():
            return [expression]
        case float():
            return [f"{expression:.0f}" if expression.is_integer() else str(expression)]
        case Operation(operator="+", operands=operands):
            pieces = [templates(names, each, place, depth) for each in operands]
            is_sum = all(p == [NUMBER] or p[0].isdigit() for p in pieces) and NUMBER in pieces[0]
            return [NUMBER] if is_sum else _joined(pieces)
        case Declaration(kind="lambda"):
            inner = place.at(expression)
            return [t for each in expression.returns for t in templates(names, each, inner, depth)]
        case Name() | Call() if found := _own_name(names, expression, place):
            return found
        case Call():
            return _result(names, expression, place, depth)
        case Name():
            getters = names.accessors(expression, place)
            given = [(each, getter) for getter in getters for each in getter.declaration.returns]
            if given:
                return [t for value in given for t in templates(names, *value, depth)]
            if expression.name in ("size", "length", "ordinal"):
                return [NUMBER]
            if any(map(_NUMERIC.fullmatch, names.type_of(expression, place).words)):
                return [NUMBER]
    return [ANY]


def _own_name(names: Names, expression: Name | Call, place: Place) -> list[str]:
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
        type_ = names.type_of(receiver or Name("this"), place)
        parents = [] if type_.is_exact else type_.classes
        owners = type_.classes + [each for p in parents for each in names.classes.subtypes(p)]
        # Subclasses may be generated, or lie outside this tree.
        return [each.declaration.name or ANY for each in owners] + [ANY] * bool(parents)
    if expression.name == "name":
        owners = names.type_of(expression.receiver or Name("this"), place).classes
        declarations = [each for owner in owners for each in owner.declaration.inward()]
        if owners and owners[0].declaration.modifiers & {"enum", "constant"}:
            return [each.name for each in declarations if "constant" in each.modifiers]
    return []


def enclosing_function(place: Place) -> Declaration:
    """In a macro, the function that uses it."""
    while "macro" in place.declaration.modifiers and place.caller:
        place = place.caller
    return next((each for each in place.declaration.outward() if each.name), place.declaration)


def _result(names: Names, call: Call, place: Place, depth: int) -> list[str]:
    if callees := names.callees(call, place).places:
        is_few = len(callees) <= _MAX_TEMPLATES and depth < _MAX_DEPTH - 4
        given = [(v, callee) for callee in callees if is_few for v in callee.declaration.returns]
        return [t for value in given for t in templates(names, *value, depth)] or [ANY]
    is_static = call.receiver is None or spelled(call.receiver) in ("String", "std", "NSString")
    if call.name in _FORMATS:
        is_template = not is_static and templates(names, call.receiver, place, depth) != [ANY]
        given_ = [a for a in call.arguments if not spelled(a).startswith("Locale.")]
        return _formatted(names, [call.receiver] * is_template + given_, place, depth)
    if call.name in ("append", "plus", "concat"):
        return _joined(
            [templates(names, e, place, depth) for e in (call.receiver, *call.arguments)]
        )
    keeps_start = call.name != "substring" or call.arguments[:1] == [0]
    if (call.name in _UNCHANGED and keeps_start) or call.name in _RECASED:
        subject = next(iter(call.arguments), "") if is_static else call.receiver
        found = templates(names, "" if isinstance(subject, float) else subject, place, depth)
        # A builder in a variable is appended to by other statements.
        is_open = (
            isinstance(subject, Name) and "StringBuilder" in names.type_of(subject, place).words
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


def _formatted(names: Names, arguments: list[Expression], place: Place, depth: int) -> list[str]:
    formats, *values = [templates(names, each, place, depth + 1) for each in arguments] or [[ANY]]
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


def numbers(names: Names, expression: Expression, place: Place, depth: int = 0) -> list[float]:
    """Every value that it can have, or none if one is unknown. A duration is in milliseconds."""
    if depth > _MAX_DEPTH:
        return []
    found = [_numbers(names, *origin, depth + 1) for origin in names.origins(expression, place)]
    return [number for each in found for number in each] if all(found) else []


def _numbers(names: Names, expression: Expression, place: Place, depth: int) -> list[float]:
    match expression:
        case float():
            return [expression]
        case Operation(operator=operator, operands=operands) if operator in _ARITHMETIC:
            choices = product(*(numbers(names, each, place, depth) for each in operands))
            results = [_ARITHMETIC[operator](list(each)) for each in islice(choices, 16)]
            return [each for each in results if each is not None]
        case Name(name="inWholeMilliseconds") | Call(name="toLong" | "toInt" | "toMillis"):
            unit = unit_ms(expression.receiver)
            amount = expression.arguments[0] if unit and isinstance(expression, Call) else None
            found = numbers(names, amount or expression.receiver, place, depth)
            return [each * (unit or 1) for each in found]
        case Name(name="length" | "size"):
            return sizes(names, expression.receiver, place, depth)
        case Name() if unit := unit_ms(expression):
            return [each * unit for each in numbers(names, expression.receiver, place, depth)]
        case Call(arguments=[amount]) if unit := unit_ms(
            Name([*expression.keywords, expression.name][0])
        ):
            return [each * unit for each in numbers(names, amount, place, depth)]
        case Call():
            callees = names.callees(expression, place).places
            given = [(each, callee) for callee in callees for each in callee.declaration.returns]
            found_ = [numbers(names, *value, depth) for value in given]
            return [number for each in found_ for number in each] if all(found_) else []
    return []


def sizes(names: Names, array: Expression, place: Place, depth: int = 0) -> list[float]:
    """As `numbers`, for the length of an array that is made with one."""
    found = [
        numbers(names, made.arguments[0], home, depth)
        if isinstance(made, Call) and _NEW_ARRAY.fullmatch(made.name) and made.arguments
        else []
        for made, home in names.origins(array, place)
    ]
    return [size for each in found for size in each] if all(found) else []


def unit_ms(expression: Expression) -> float | None:
    """Of `TimeUnit.SECONDS`, `ofMillis`, `from_secs` or `.seconds`."""
    name = expression.name.lower() if isinstance(expression, Name) else ""
    is_variable = isinstance(expression, Name) and len(name) < 4 and expression.receiver is None
    return None if is_variable else MS_PER_UNIT.get(name.removeprefix("of").removeprefix("from_"))


def is_switched_off(names: Names, call: Call, place: Place) -> bool:
    return any(truth(names, block.subject, place) is False for block in call.blocks)


def truth(names: Names, condition: Expression, place: Place, depth: int = 0) -> bool | None:
    """A condition's value, where a literal, a constant or an argument fixes it."""
    match condition:
        case bool():
            return condition
        case Operation(operator="!", operands=[inner]):
            value = truth(names, inner, place, depth)
            return None if value is None else not value
        case Operation(operator="&&", operands=operands):
            return False if any(truth(names, e, place, depth) is False for e in operands) else None
        case Operation(operator="||", operands=operands):
            values = {truth(names, each, place, depth) for each in operands}
            return True if True in values else None if None in values else False
        case Operation(operator=operator, operands=[left, right]) if operator in _COMPARISONS:
            a = _constant(names, left, place)
            b = None if a is None else _constant(names, right, place)
            return _COMPARISONS[operator](a, b) if b is not None and type(a) is type(b) else None
        case Name() if depth < _MAX_DEPTH and (found := names.variable(condition, place)):
            variable, holder = found
            if variable in holder.bindings and not variable.values[1:]:
                return truth(names, *holder.bindings[variable], depth + 1)
            is_constant = "final" in variable.modifiers and len(variable.values) == 1
            if is_constant and variable not in holder.declaration.parameters:
                return truth(names, variable.values[0], holder, depth + 1)
    return None


def _constant(names: Names, expression: Expression, place: Place) -> str | float | bool | None:
    """An argument is none: a function that calls itself is walked only with its first ones."""
    if isinstance(expression, Name) and (found := names.variable(expression, place)):
        variable, holder = found
        is_fixed = "final" in variable.modifiers and variable not in holder.declaration.parameters
        expression = variable.values[0] if is_fixed and len(variable.values) == 1 else None
    return expression if isinstance(expression, str | float | bool) else None


def ceiling(names: Names, expression: Expression, place: Place) -> float | None:
    """The most that a random or capped number can be."""
    most = []
    for origin, home in names.origins(expression, place):
        if not isinstance(origin, Call) or not _BOUNDED.fullmatch(origin.name):
            return None
        given = origin.arguments or getattr(origin.receiver, "operands", [])
        known = [max(found) for each in given if (found := numbers(names, each, home))]
        if not known or (len(known) < len(given) and "min" not in origin.name):
            return None
        most.append(min(known) if "min" in origin.name else max(known))
    return max(most)
