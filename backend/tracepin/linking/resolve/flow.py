"""Where a value comes from: through variables, parameters, setters, collections and results."""

import re
from collections.abc import Callable, Iterator

from tracepin.linking.facts.files import Place, Value
from tracepin.linking.resolve.inference import SELF, THIS
from tracepin.linking.resolve.listed import as_property, listed
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.signatures import bound, can_be_overridden
from tracepin.linking.resolve.types import Elsewhere
from tracepin.linking.resolve.users import callers, files_naming, mentions
from tracepin.linking.tables import is_listed
from tracepin.syntax.outline import (
    NULL,
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    spelled,
)

_MAX_VALUES = 96
_MAX_NESTING = 2  # of collections that are copied or taken from others
# A name in more files than this is not followed to its users.
_MAX_FILES = 24
_FIXED_LIST = re.compile(r"\w*(?:[lL]ist|[sS]et|[aA]rray)Of\w*|asList|of|singletonList")
_NEW_COLLECTION = re.compile(r"(?!get)\w*(?:List|Set|Map|Queue|Deque|Array|MapOf)")
_COPYING = re.compile(
    r"to\w*(?:List|Set|Array)|(?:get)?[vV]alues|iterator|filter\w*|sorted\w*|\w*[rR]eversed"
)
_LENDING = re.compile("apply|also|let|run")
_TAKING = re.compile(
    r"get(?:Value|Or\w+|First|Last)?|(?:remove|poll|peek|first|last)\w*|pop|take|next"
)


def origins(
    resolver: Resolver,
    expression: Expression,
    place: Place,
    *,
    far: bool = False,
    truth: Callable[[Expression, Place], bool | None] | None = None,
    nesting: int = 0,
    through: list[Value] | None = None,
) -> list[Value]:
    """What an expression may stand for. One that is None stands for anything.

    Without `far`, it keeps to the arguments of this call and what the variable's file assigns.
    `through` gets all that lies between.
    """
    found: list[Value] = []
    waiting, seen = [(expression, place)], dict[object, Value]()
    while waiting:
        each, home = value = waiting.pop()
        held = isinstance(each, Name) and not each.is_reference and resolver.variable(each, home)
        is_plain = held and held[0] not in held[1].bindings
        key = held[0] if held and is_plain else (id(each), id(home.bindings))
        if each is NULL or each == NULL or (key in seen and each is not None):
            continue  # `a = b; b = a` leads back to itself
        seen[key] = value
        resolver.spend()
        if len(seen) > _MAX_VALUES:
            return [*found, (None, place)]
        given = (
            _stored(resolver, *held, far) if held else _behind(resolver, each, home, far, nesting)
        )
        if truth and given and isinstance(each, Operation) and each.conditions:
            arms = zip(given, each.conditions, strict=True)
            given = [arm for arm, condition in arms if truth(condition, home) is not False]
        waiting += reversed(given or [])
        found += [value] if given is None else []
        if through is not None and given is not None:
            through.append(value)
    return found if found or far else [(None, place)]


def bodies(resolver: Resolver, value: Value, method: str = "") -> list[Place]:
    """The code of a lambda, a function reference, or an anonymous object's `method`."""
    return [b for each in origins(resolver, *value) for b in code_of(resolver, each, method)]


def code_of(resolver: Resolver, origin: Value, method: str = "") -> list[Place]:
    match origin:
        case Declaration(kind="class") as made, home:
            functions = (each for each in made.members if each.kind == "function")
            return [home.at(each) for each in functions if method in ("", each.name)]
        case Declaration() as body, home:
            return [home.at(body)]
        case Name(is_reference=True) as reference, home:
            members = resolver.members(reference, home)[0]
            return [
                each
                for each in members
                if each.declaration.kind != "class" and each.declaration.has_body
            ]
    return []


def _behind(
    resolver: Resolver, expression: Expression, place: Place, far: bool, nesting: int
) -> list[Value] | None:
    """None if it is an origin itself."""
    match expression:
        case Elsewhere():
            return [(expression.operands[0], expression.place)]
        case Operation("|", [_, *_] as operands):
            return [(each, place) for each in operands]
        case Operation("as", [value, _]):
            return [(value, place)]
        case Operation("[]", [container, *_]):
            return _elements(resolver, container, place, far, nesting)
        case Name(name="this", receiver=None) if (
            far and THIS in place.bindings and place.declaration.receiver_type
        ):
            return [place.bindings[THIS]]
        case Call(name=name, arguments=[Declaration(kind="lambda") as code]) if re.fullmatch(
            r"(?!Thread)[A-Z]\w+", name
        ):
            made = resolver.members(expression, place)[0]  # `Runnable { }`
            is_interface = all("interface" in each.declaration.modifiers for each in made)
            return (
                [(code, place)]
                if is_interface
                and (made or expression.receiver or re.search("able$|er$|back$|or$", name))
                else None
            )
        case Call() if far and not expression.is_new:
            members, receiver = resolver.members(expression, place)
            is_open = not receiver.is_exact and any(map(can_be_overridden, members))
            if is_open and any(resolver.overriding(m.outside, expression.name) for m in members):
                return None
            if members and all(
                m.declaration.kind == "function" and m.declaration.has_body for m in members
            ):
                callees = [bound(each, expression, place) for each in members]
                return [
                    (value, callee) for callee in callees for value in callee.declaration.returns
                ]
            if not members and (held := as_property(resolver, expression, place)):
                return _stored(resolver, *held, far)
            if not members and _is_taken(expression):
                return _elements(resolver, expression.receiver, place, far, nesting)
    return None


def _stored(resolver: Resolver, variable: Variable, holder: Place, far: bool) -> list[Value] | None:
    body = holder.declaration
    found = [(v, holder.at(variable.homes.get(at, body))) for at, v in enumerate(variable.values)]
    if variable in holder.bindings:
        found = [holder.bindings[variable], *(found[at] for at in variable.homes)]
    elif variable in body.parameters:
        if not far:
            return None
        found += _passed(resolver, variable, holder)
    if "delegated" in variable.modifiers:
        lazy = [
            v.arguments[-1]
            for v in variable.values
            if isinstance(v, Call) and v.name == "lazy" and v.arguments
        ]
        given = [(r, holder.at(e)) for e in lazy if isinstance(e, Declaration) for r in e.returns]
        return given if far and given else None
    if far and body.kind in ("class", "file"):
        getters = [
            e
            for e in resolver.declared(holder, variable.name)
            if "getter" in e.declaration.modifiers
        ]
        found += [(value, each) for each in getters for value in each.declaration.returns]
        if not variable.modifiers & {"final", "private"}:
            uses = mentions(resolver, variable, holder, _MAX_FILES)
            found += [(None, holder)] if uses is None else _assigned(uses)
        if variable.modifiers & {"open", "abstract", "lateinit"} or "interface" in body.modifiers:
            found.append((None, holder))  # Overridden, or injected.
    return found or None


def _assigned(uses: list[tuple[Call | Name, Place]]) -> Iterator[Value]:
    for use, place in uses:
        if isinstance(use, Call) and use.name.startswith("set"):
            yield from ((each, place) for each in use.arguments)
        else:
            yield from (
                (value, place) for name, value in place.declaration.assignments if name is use
            )


def _passed(resolver: Resolver, parameter: Variable, function: Place) -> list[Value]:
    body = function.declaration
    if body.kind == "lambda":
        call = body.passed_to
        row = listed(resolver, call, function.outside) if call else None
        if not call or not row or row.lends not in ("element", "receiver"):
            return [(None, function)]
        lent = Operation("[]", [call.receiver]) if row.lends == "element" else call.receiver
        return [(lent, function.outside)]
    found = callers(resolver, function, _MAX_FILES) or []
    given = [
        bound(function.plain, use, place).bindings.get(parameter) if isinstance(use, Call) else None
        for use, place, _ in found
    ]
    if "data" in body.modifiers:
        files = files_naming(resolver, parameter.name, function, is_private=False, most=_MAX_FILES)
        given += [None] * (files is None) + [
            (use.arguments[use.keywords[parameter.name]], place)
            for use, place in resolver.facts.using("copy", files or [])
            if isinstance(use, Call) and parameter.name in use.keywords
        ]
    if "vararg" in parameter.modifiers:
        given = [
            (Operation("list", use.arguments), at) for use, at, _ in found if isinstance(use, Call)
        ]
    # What nothing calls, or a library does too, can be given anything.
    return [each or (None, function) for each in given] + [(None, function)] * (
        not found or (body.is_override and not resolver.overrides_own(function))
    )


def _elements(
    resolver: Resolver, container: Expression, place: Place, far: bool, nesting: int
) -> list[Value] | None:
    """Of an array or a list that is written out; if `far`, also what is put into it."""

    def work() -> list[Value] | None:
        found: list[Value] = []
        through: list[Value] = []
        made = origins(resolver, container, place, far=far, nesting=nesting + 1, through=through)
        through = through or [(container, place)]
        for origin, home in made:
            match origin:
                case Operation("list", elements) | Call(arguments=elements) if not isinstance(
                    origin, Call
                ) or _FIXED_LIST.fullmatch(origin.name):
                    found += [(each, home) for each in elements]
                case Call(name=name) if far and (_is_new(origin) or _COPYING.fullmatch(name)):
                    copied = [origin.receiver] if _COPYING.fullmatch(name) else origin.arguments
                    found += [
                        (Operation("[]", [e]), home) for e in copied if not isinstance(e, float)
                    ]
                case Call(name="to", arguments=[value]):
                    found.append((value, home))
                case _ if far:
                    found.append((None, home))
                case _:
                    return None
        for each, home in through if far else ():
            named = each if isinstance(each, Name) and each.name not in SELF else None
            if held := named and resolver.variable(named, home):
                uses = mentions(resolver, *held, _MAX_FILES)
                found += [(None, place)] if uses is None else _put_into(uses, through)
            elif _is_taken(each):
                found.append((None, place))  # Whoever else takes it out can put anything in.
        return found

    if nesting >= _MAX_NESTING:
        return None
    key = "elements", container, far, nesting
    return resolver.ask(key, place, work, None)


def _is_new(collection: Call) -> bool:
    """It holds only what it is given, unlike the `entrySet()` or `getList()` of some object."""
    owner = spelled(collection.receiver).rpartition(".")[2]
    is_static = collection.is_new or collection.receiver is None or owner[:1].isupper()
    return is_static and bool(_NEW_COLLECTION.fullmatch(collection.name))


def _is_taken(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return expression.receiver is not None and bool(_TAKING.fullmatch(expression.name))
    return isinstance(expression, Operation) and expression.operator == "[]"


def _put_into(uses: list[tuple[Call | Name, Place]], through: list[Value]) -> Iterator[Value]:
    """None for each use that lets other code put anything in. Those `through` are followed."""
    for use, place in uses:
        body = place.declaration
        for call in body.calls:
            if call.receiver is use and is_listed(call.name, "storing") and call.arguments:
                last = call.arguments[-1]
                yield (Operation("[]", [last]) if call.name.endswith("All") else last), place
            elif (call.receiver is use and _LENDING.fullmatch(call.name)) or (
                use in call.arguments and not _NEW_COLLECTION.fullmatch(call.name)
            ):
                yield None, place
        for name, value in body.assignments:
            if name is use and isinstance(value, Operation) and value.operator in ("list", "+="):
                yield value.operands[0], place
        given = [value for _, value in body.assignments]
        given += [value for variable in body.variables for value in variable.values]
        if use in body.returns or (use in given and all(use is not e for e, _ in through)):
            yield None, place
