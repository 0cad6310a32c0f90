"""Name resolution: what a name holds, what type an expression has, and what a call may run.

It goes by declared types and imports, and says when it is only guessing. Nothing here is particular
to traces, so a code graph can use it over a whole tree: `Names(Program(scopes)).callees(...)`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracepin.linking.classes import PLATFORM, Classes
from tracepin.linking.program import JVM, Place, Program, Value
from tracepin.syntax.outline import (
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    bare,
)

_MAX_DEPTH = 12
_SELF = ("this", "self", "super")
# Kotlin functions that hand their receiver, or else their first argument, to a lambda as `this`.
_GIVE_THIS = {"apply", "run", "with"}
# Functions of the platform whose result is, or holds, their arguments or what their lambda gives.
_PASS_ON = re.compile(
    r"\w*Of|of|asList|lazy|remember|let|run|with|map|\w*[nN]otNull|requireNonNull"
)
_RETURN_RECEIVER = {"apply", "also", "takeIf"}
# The one method of the platform's functional interfaces, and those interfaces.
_INVOKE = {"invoke", "run", "call", "get", "accept", "apply", "test"}
_CALLBACK = re.compile(r"Runnable|Callable|(Bi)?(Consumer|Function\d?|Predicate)|Supplier|function")
# Every object has these, so the name says nothing about an unknown receiver.
_UNIVERSAL = {"toString", "equals", "hashCode", "let", "also", "apply", "run", "use", "forEach"}


@dataclass
class Type:
    """With neither classes nor words, nothing is known."""

    classes: list[Place] = field(default_factory=list)  # of the source, that it may be
    # What else describes it: names of library types, or of the call or property that gave it.
    words: set[str] = field(default_factory=set)
    held: list[Place] = field(default_factory=list)  # the `Task` of `List<Task>`
    is_exact: bool = False  # not a subclass
    is_library: bool = False  # from neither the source nor the platform


@dataclass
class Callees:
    # Each with its parameters bound. A class stands for its initializers.
    places: list[Place] = field(default_factory=list)
    receiver: Type = field(default_factory=Type)
    is_certain: bool = True  # false if they are alternatives, or were matched by name alone
    is_lost: bool = False  # it runs code of the app that could not be found


class Names:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.classes = Classes(program)
        self._depth = 0

    def variable(self, name: Name, place: Place) -> tuple[Variable, Place] | None:
        """The local, parameter, field or constant that the name means, and what holds it."""
        for holder, own_name in self._holders(name, place):
            for each in (holder.declaration, *_companions(holder.declaration)):
                same = [v for v in (*each.parameters, *each.variables) if v.name == own_name]
                if each.kind not in ("class", "file") and name.line:
                    same = [v for v in same if v.line <= name.line]
                if same:
                    return same[-1], holder.at(each)
        return None

    def origins(self, expression: Expression, place: Place, depth: int = 0) -> list[Value]:
        """What an expression may stand for, once names are replaced by what they were given."""
        values: list[Value] = []
        if depth > _MAX_DEPTH:
            return [(None, place)]
        if isinstance(expression, Operation) and expression.operator in ("|", "as"):
            operands = expression.operands[: 1 if expression.operator == "as" else None]
            values = [(each, place) for each in operands]
        elif isinstance(expression, Name) and not expression.is_reference:
            values = self._given(expression, place)
        found = [each for value in values for each in self.origins(*value, depth + 1)]
        return found[:32] or [(expression, place)]

    def type_of(self, expression: Expression, place: Place) -> Type:
        if self._depth > _MAX_DEPTH * 4:
            return Type()
        self._depth += 1
        try:
            key = "type", expression, place, *(id(each[0]) for each in place.bindings.values())
            return self.program.remember(key, lambda: self._type_of(expression, place))
        finally:
            self._depth -= 1

    def callees(self, call: Call, place: Place) -> Callees:
        found = self._callees(call, place)
        return replace(found, places=[_bound(each, call, place) for each in found.places])

    def bodies(self, expression: Expression, place: Place, method: str = "") -> list[Place]:
        """The code of a lambda, a function reference, or an object's `method`, if known."""
        found: list[Place] = []
        for origin, home in self.origins(expression, place):
            if isinstance(origin, Declaration) and origin.kind == "class":
                found += [home.at(m) for m in origin.members if method in ("", m.name)]
            elif isinstance(origin, Declaration):
                found.append(home.at(origin))
            elif isinstance(origin, Name) and origin.is_reference:
                found += self._members(origin, home)[0]
            elif isinstance(origin, Call) and origin.name[:1].isupper() and origin.arguments:
                inner = origin.arguments[-1]  # `Runnable { }`
                is_sam = isinstance(inner, Declaration) and not self._members(origin, home)[0][1:]
                found += self.bodies(inner, home) if is_sam and origin.name != "Thread" else []
        return [each for each in found if each.declaration.kind != "class"]

    def accessors(self, name: Name, place: Place) -> list[Place]:
        """The code that using a property runs: its getter or setter, or its `lazy` block."""
        if not (found := self.variable(name, place)):
            return []
        variable, holder = found
        own = [m for m in holder.declaration.members if m.kind == "accessor"]
        lazy = [
            v.arguments[-1:] for v in variable.values if isinstance(v, Call) and v.name == "lazy"
        ]
        blocks = [each for arguments in lazy for each in arguments if isinstance(each, Declaration)]
        return [holder.at(each) for each in own + blocks if each.name in ("", variable.name)]

    def _given(self, name: Name, place: Place) -> list[Value]:
        if not (found := self.variable(name, place)):
            return []
        variable, holder = found
        if variable in holder.bindings:
            return [holder.bindings[variable], *([(None, place)] * len(variable.values[1:]))]
        if variable in holder.declaration.parameters:
            return []
        return [(value, holder) for value in variable.values]

    def _holders(self, name: Name | Call, place: Place) -> Iterator[tuple[Place, str]]:
        """Where to look for a name, nearest first, and what it is called there."""
        if name.receiver is not None:
            owners = self.type_of(name.receiver, place).classes
            yield from ((p, name.name) for o in owners for p in self._lineage(o))
            return
        for holder in map(place.at, place.declaration.outward()):
            yield holder, name.name
            for owner in self._this(holder).classes:
                yield from ((p, name.name) for p in self._lineage(owner) if p != holder)
        yield from self.classes.top_level(name.name, place.file)

    def _lineage(self, owner: Place) -> list[Place]:
        return [owner, *self.classes.lineage(owner)[1:]]

    def _this(self, place: Place) -> Type:
        """The receiver that this one declaration brings, if any."""
        declaration, call = place.declaration, place.declaration.passed_to
        outside = place.at(declaration.owner or declaration)
        if declaration.kind == "class":
            return Type([place])
        if declaration.receiver_type:
            return self._written(declaration.receiver_type, outside)
        if call and call.name in _GIVE_THIS and place.file.outline.language == "kotlin":
            return self.type_of(call.arguments[0] if call.arguments[1:] else call.receiver, outside)
        return Type()

    def _written(self, written: str, place: Place) -> Type:
        if "->" in written or "=>" in written:
            return Type(words={"function"})
        name = bare(written).removeprefix("mut ")
        inner = re.findall(r"[A-Z][\w.]+", written.partition("<")[2])
        held = [each for argument in inner for each in self.classes.named(argument, place)]
        classes = self.classes.named(name.removesuffix("[]"), place)
        if name.endswith("[]"):
            return Type(words={"Array"}, held=classes)
        if name.endswith("_ptr"):
            return Type(held, {name})
        imported = place.file.outline.imports.get(name.partition(".")[0])
        is_library = not classes and bool(imported and not PLATFORM.match(imported))
        return Type(classes, {name.rpartition(".")[2]}, held, is_library=is_library)

    def _type_of(self, expression: Expression, place: Place) -> Type:
        match expression:
            case str():
                return Type(words={"String"})
            case float() | bool():
                return Type(words={"Number"})
            case Declaration(kind="class"):
                return Type([place.at(expression)], is_exact=True)
            case Declaration():
                return Type(words={"function"})
            case Operation(operator="[]", operands=[container]):
                return _part_of(self.type_of(container, place), "get")
            case Operation(operator="as", operands=[_, Name() as written]):
                return self._written(spelled(written), place)
            case Operation(operator="|"):
                return _either([self.type_of(each, place) for each in expression.operands])
            case Operation():
                return Type(words={"Number"})
            case Name():
                return self._type_of_name(expression, place)
            case Call():
                return self._type_of_call(expression, place)
        return Type()

    def _type_of_name(self, name: Name, place: Place) -> Type:
        if name.name in _SELF:
            types = (self._this(place.at(each)) for each in place.declaration.outward())
            own = next((each for each in types if each.classes or each.words), Type())
            if name.name != "super":
                return own
            words = {word for each in own.classes for word in self.classes.type_names(each)}
            parents = [p for each in own.classes for p in self.classes.lineage(each)[1:2]]
            return Type(parents, words, is_exact=True)
        if name.name in ("INSTANCE", "Companion", "class") and name.receiver:
            return self.type_of(name.receiver, place)
        if found := self.variable(name, place):
            return self._type_of_variable(*found)
        lambdas = [
            d for d in place.declaration.outward() if d.kind == "lambda" and not d.parameters
        ]
        if name.name == "it" and name.receiver is None and lambdas:
            return self._type_of_argument(place.at(lambdas[0]))
        if name.name[:1].isupper() and (path := spelled(name)):
            return replace(self._written(path, place), is_exact=True)
        if name.receiver is not None:
            return _part_of(self.type_of(name.receiver, place), name.name)
        return Type(words={name.name})

    def _type_of_variable(self, variable: Variable, holder: Place) -> Type:
        declared = self._written(variable.type, holder) if variable.type else None
        is_parameter = variable in holder.declaration.parameters
        values = [] if is_parameter else [(value, holder) for value in variable.values]
        values = [holder.bindings[variable]] if variable in holder.bindings else values
        given = _either([self.type_of(*value) for value in values])
        if declared is None:
            return self._type_of_argument(holder) if is_parameter and not values else given
        # Another file may assign to a field that is neither final nor private.
        is_closed = holder.declaration.kind != "class" or variable.modifiers & {"final", "private"}
        if given.classes and given.is_exact and is_closed:
            return given
        return replace(declared, words=declared.words | given.words)

    def _type_of_argument(self, function: Place) -> Type:
        """Of a lambda's parameter: the receiver of the call that takes it, or what that holds."""
        call, owner = function.declaration.passed_to, function.declaration.owner
        if not call or not owner or call.receiver is None:
            return Type()
        receiver = self.type_of(call.receiver, function.at(owner))
        if call.name in ("let", "also", "use", "takeIf"):
            return receiver
        return Type() if receiver.classes else _part_of(receiver, call.name)

    def _type_of_call(self, call: Call, place: Place) -> Type:
        if call.name in _RETURN_RECEIVER and call.arguments:
            return self.type_of(call.receiver, place)
        members, receiver = self._members(call, place)
        if made := [each for each in members if each.declaration.kind == "class"]:
            return Type([_bound(each, call, place) for each in made], {call.name}, is_exact=True)
        types = [
            self._written(each.declaration.type, each)
            if each.declaration.type
            else _either([self.type_of(value, each) for value in each.declaration.returns])
            for each in members
            if not re.fullmatch(r"[A-Z]\??", each.declaration.type or "")
        ]
        if types:
            return _either(types)
        found = _part_of(receiver, call.name) if not members else Type()
        # `viewModels<Feed>()`, `get(Feed::class.java)`, `lazy { Feed() }`, `listOf(Feed())`
        named = self._written(f"_{call.type_arguments}", place).held if call.type_arguments else []
        for each in call.arguments:
            if isinstance(each, Name) and re.search(r"\.class\b", spelled(each)):
                named += self.classes.named(spelled(each).partition(".class")[0], place)
                found.words.add(spelled(each).partition(".class")[0])
        found.words.update(re.findall(r"\w+", call.type_arguments))
        if _PASS_ON.fullmatch(call.name) and not named:
            values = [v for each in call.arguments for v in _results(each, place)]
            given = _either([self.type_of(*value) for value in values])
            if call.name in ("lazy", "remember"):
                return given
            named, found.words = given.classes, found.words | given.words
        return replace(found, classes=found.classes + named, held=found.held + named)

    def _members(self, call: Call | Name, place: Place) -> tuple[list[Place], Type]:
        """The declarations that the name means, before overriding, and the receiver's type."""
        if call.receiver is not None:
            receiver = self.type_of(call.receiver, place)
        else:
            types = [self._this(place.at(each)) for each in place.declaration.outward()]
            imported = place.file.outline.imports.get(call.name, "")
            receiver = replace(_either([t for t in types if t.classes or t.words]), held=[])
            receiver.words.update(imported.split(".")[-2:-1])
            receiver.is_library = bool(imported) and not PLATFORM.match(imported)
        is_new = isinstance(call, Call) and call.is_new
        if call.name[:1].isupper() and (is_new or place.file.outline.language != "java"):
            written = spelled(Name(call.name, call.receiver))
            if made := self.classes.named(written, place) if written else []:
                return made, receiver
        found: list[Place] = []
        for holder, name in () if is_new else self._holders(call, place):
            if found and not _is_twin(holder, found[0]) and not receiver.classes[1:]:
                break
            members = [m for m in self.classes.members(holder, name) if m not in found]
            found += _fitting(members, call)
            if found and call.receiver is None and holder.declaration.kind != "file":
                break
        if not found and not is_new and call.receiver is not None:
            found = self._extensions(call, receiver, place)
        return found, receiver

    def _extensions(self, call: Call | Name, receiver: Type, place: Place) -> list[Place]:
        """Kotlin's extension functions; elsewhere, functions behind a namespace."""
        is_namespace = place.file.family != JVM and spelled(call.receiver) and not receiver.classes
        is_namespace = is_namespace and not PLATFORM.match(spelled(call.receiver))
        if is_namespace and isinstance(call.receiver, Name):
            is_namespace = not self.variable(call.receiver, place)
        if not is_namespace and place.file.outline.language != "kotlin":
            return []
        holders = self._holders(Name(call.name), place)
        members = [m for holder, name in holders for m in self.classes.members(holder, name)]
        members = [m for m in dict.fromkeys(members) if is_namespace or m.declaration.receiver_type]
        return _fitting(members, call)

    def _callees(self, call: Call, place: Place) -> Callees:
        if call.name in _SELF:
            return self._construction(self.type_of(Name(call.name), place).classes, call)
        members, receiver = self._members(call, place)
        if made := [each for each in members if each.declaration.kind == "class"]:
            return self._construction(made, call)
        is_abstract = bool(members) and not any(each.declaration.has_body for each in members)
        if not members or is_abstract:
            own = Name(call.name, call.receiver, line=call.line)
            is_variable = not members and place.file.outline.language != "java"
            is_variable = is_variable and self.variable(own, place) is not None
            is_callback = call.name in _INVOKE and any(map(_CALLBACK.fullmatch, receiver.words))
            if is_variable or is_callback or is_abstract:
                target, method = (own, "") if is_variable else (call.receiver, call.name)
                if bodies := self.bodies(target, place, method):
                    return Callees(bodies, receiver, len(self.origins(target, place)) == 1)
                if not is_abstract:
                    return Callees([], receiver, is_lost=True)
        if not members and call.receiver is not None and not (receiver.classes or receiver.words):
            guesses = (
                [] if call.name in _UNIVERSAL else self.classes.functions(call.name, place.file)
            )
            return Callees(_fitting(guesses, call), receiver, is_certain=False)
        overrides = [
            override
            for member in members
            if not receiver.is_exact and _can_be_overridden(member)
            for subtype in self._subtypes(member, receiver)
            for override in _fitting(self.classes.members(subtype, call.name), call)
        ]
        places = [each for each in dict.fromkeys(members + overrides) if each.declaration.has_body]
        if is_abstract and not places:
            # What has no body is written by a tool (a Room DAO), or in C: its marks tell which.
            marks = {a.name for each in members for a in each.declaration.annotations}
            marks |= {word for each in members for word in each.declaration.modifiers}
            return Callees([], replace(receiver, words=receiver.words | marks), is_lost=True)
        return Callees(places, receiver, len(places) <= 1)

    def _subtypes(self, member: Place, receiver: Type) -> list[Place]:
        owner = member.at(member.declaration.owner or member.declaration)
        narrower = [each for each in receiver.classes if owner in self.classes.lineage(each)]
        return [subtype for each in narrower for subtype in self.classes.subtypes(each)]

    def _construction(self, made: list[Place], call: Call) -> Callees:
        places = []
        is_certain = len(made) <= 1
        for owner in made:
            own = self.classes.members(owner, owner.declaration.name)
            constructors = _fitting([c for c in own if c.declaration.kind == "constructor"], call)
            is_certain &= len(constructors) <= 1
            places += [owner] * (call.name != "this") + constructors
        return Callees(places, Type(made), is_certain)


def spelled(expression: Expression) -> str:
    """`a.b.C`, or nothing if it is more than names."""
    if not isinstance(expression, Name):
        return ""
    if expression.receiver is None:
        return expression.name
    return (left := spelled(expression.receiver)) and f"{left}.{expression.name}"


def _companions(owner: Declaration) -> list[Declaration]:
    return [member for member in owner.members if "companion" in member.modifiers]


def _is_twin(holder: Place, found: Place) -> bool:
    """The same class or package, in another flavour or file."""
    owner = found.declaration.owner
    return owner is not None and holder.declaration.name == owner.name


def _can_be_overridden(member: Place) -> bool:
    declaration = member.declaration
    if not declaration.owner or declaration.owner.kind != "class":
        return False
    if member.file.outline.language == "kotlin" and "interface" not in declaration.owner.modifiers:
        return bool(declaration.modifiers & {"open", "abstract", "override"})
    return not declaration.modifiers & {"private", "static", "final"}


def _either(types: list[Type]) -> Type:
    return Type(
        list(dict.fromkeys(each for type_ in types for each in type_.classes)),
        {word for type_ in types for word in type_.words},
        list(dict.fromkeys(each for type_ in types for each in type_.held)),
        bool(types) and all(type_.is_exact for type_ in types),
        any(type_.is_library for type_ in types),
    )


def _part_of(whole: Type, name: str) -> Type:
    """What a member that is not in the source gives."""
    if not whole.classes and not whole.words:
        return Type()
    return Type(list(whole.held), {name}, list(whole.held), is_library=whole.is_library)


def _results(argument: Expression, place: Place) -> list[Value]:
    if isinstance(argument, Declaration) and argument.kind == "lambda":
        return [(each, place.at(argument)) for each in argument.returns]
    return [(argument, place)]


def _fitting(members: list[Place], call: Call | Name) -> list[Place]:
    """The overloads that take this many arguments, and these literals."""
    members = [each for each in members if each.declaration.kind in ("function", "constructor")]
    if isinstance(call, Name):
        return members

    def takes(member: Place) -> bool:
        parameters, given = member.declaration.parameters, len(call.arguments)
        if member.file.family != JVM or any("vararg" in p.modifiers for p in parameters):
            return True
        return sum(not each.values for each in parameters) <= given <= len(parameters)

    def misfits(member: Place) -> int:
        parameters = member.declaration.parameters
        pairs = zip(call.arguments, parameters, strict=False)
        return abs(len(parameters) - len(call.arguments)) + 10 * sum(
            isinstance(given, str) != bool(re.search("(?i)string|char", parameter.type))
            for given, parameter in pairs
            if isinstance(given, str | float) and parameter.type and not call.keywords
        )

    members = [each for each in members if takes(each)]
    # Only overloads compete: those of one class.
    return [
        each
        for each in members
        if not any(
            other.declaration.owner is each.declaration.owner and misfits(other) < misfits(each)
            for other in members
        )
    ]


def _bound(callee: Place, call: Call, caller: Place) -> Place:
    parameters = callee.declaration.parameters
    given = dict(zip(parameters, call.arguments, strict=False))
    by_name = {each.name: each for each in parameters}
    is_trailing = call.arguments and isinstance(call.arguments[-1], Declaration)
    if call.keywords or (is_trailing and len(call.arguments) < len(parameters)):
        in_order = min(call.keywords.values(), default=len(call.arguments) - 1)
        given = dict(zip(parameters, call.arguments[:in_order], strict=False))
        if parameters and len(call.arguments) - 1 not in call.keywords.values():
            given[parameters[-1]] = call.arguments[-1]
        given |= {by_name[k]: call.arguments[i] for k, i in call.keywords.items() if k in by_name}
    bindings: dict[Variable, Value] = {p: (p.values[0], callee) for p in parameters if p.values}
    bindings |= {parameter: (value, caller) for parameter, value in given.items()}
    return Place(callee.file, callee.declaration, {**callee.bindings, **bindings}, caller)
