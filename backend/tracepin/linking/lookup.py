"""What a name means where it is written, and what type an expression has.

The two need each other: `feed.load()` is looked up in the type of `feed`, whose type may be that of
a call. `names.Names` builds on this, and is what other modules use.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product, takewhile

from tracepin.linking.classes import PLATFORM, Classes
from tracepin.linking.program import JVM, Place, Program, Value
from tracepin.linking.signatures import bound, fitting
from tracepin.linking.tables import is_listed
from tracepin.linking.types import Type, either, written
from tracepin.syntax.outline import (
    Call,
    Declaration,
    Expression,
    Name,
    Operation,
    Variable,
    bare,
    spelled,
)

SELF = ("this", "self", "super")
# Bound like a parameter, in a method that is known to run on one object, or on those of one class.
THIS = Variable("this", None, 0)

_OWN = Name("this")
_MAX_DEPTH = 40
# Kotlin functions that hand their receiver, or else their first argument, to a lambda as `this`.
_GIVE_THIS = {"apply", "run", "runCatching", "with"}
_RETURN_RECEIVER = {"apply", "also", "takeIf"}
_GIVE_RESULT = {"lazy", "remember", "runBlocking", "withContext", "synchronized"}  # of their lambda
# Functions of the platform whose result is, or holds, their arguments or what their lambda gives.
_PASS_ON = re.compile(r"\w*Of|of|asList|let|run|with|map|\w*[nN]o[tn]Null")


class Lookup:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.classes = Classes(program)
        self._typing: set[Expression] = set()

    def variable(self, name: Name, place: Place) -> tuple[Variable, Place] | None:
        """The local, parameter, field or constant that the name means, and what holds it."""
        for holder, own_name in self._holders(name, place):
            for each in (holder.declaration, *holder.declaration.companions):
                same = each.variables_named.get(own_name)
                if same and each.kind not in ("class", "file") and name.line:
                    same = [v for v in same if v.line <= name.line]
                if same:
                    return same[-1], holder.at(each)
        return None

    def members(self, call: Call | Name, place: Place) -> tuple[list[Place], Type]:
        """The declarations that the name means, before overriding, and the receiver's type."""
        if call.receiver is not None:
            receiver = self._receiver(call, place)
        else:
            types = [self._this(place.at(each)) for each in place.declaration.outward()]
            imported = place.file.outline.imports.get(call.name, "")
            receiver = replace(either([t for t in types if t.classes or t.words]), held=[])
            receiver.words.update(imported.split(".")[-2:-1])
            receiver.is_library = bool(imported) and not PLATFORM.match(imported)
        is_new = isinstance(call, Call) and call.is_new
        if call.name[:1].isupper() and (is_new or place.file.outline.language != "java"):
            path = spelled(Name(call.name, call.receiver))
            if made := self.classes.named(path, place) if path else []:
                return made, receiver
        found: list[Place] = []
        for holder, name in () if is_new else self._holders(call, place):
            if found and not _is_twin(holder, found[0]) and not receiver.classes[1:]:
                break
            found += fitting(
                [m for m in self.classes.members(holder, name) if m not in found], call
            )
            if found and call.receiver is None and holder.declaration.kind != "file":
                break
        if not found and not is_new and call.receiver is not None:
            found = self._extensions(call, receiver, place)
        return found, receiver

    def type_of(self, expression: Expression, place: Place) -> Type:
        def work() -> Type:
            is_circular = expression in self._typing or len(self._typing) > _MAX_DEPTH
            if is_circular or not self.program.can_afford():
                return Type()
            self._typing.add(expression)
            try:
                return self._type_of(expression, place)
            finally:
                self._typing.remove(expression)

        given = tuple(value for value, _ in place.bindings.values())
        return self.program.remember(("type", expression, place, given), work)

    def has_unknown_this(self, place: Place) -> bool:
        """Whether it lies in an `apply` or the like, on an object of unknown type."""
        return place.file.outline.language == "kotlin" and any(
            self._this(place.at(each)).is_unknown
            for each in place.declaration.outward()
            if each.passed_to and each.passed_to.name in _GIVE_THIS
            if each.passed_to.receiver is not None or each.passed_to.arguments[1:]
        )

    def constructed(self, owner: Place, call: Call, caller: Place) -> Place:
        """The class, with the arguments of its constructor."""
        constructors = fitting(self.classes.members(owner, owner.declaration.name), call)
        given = [bound(each, call, caller).bindings for each in constructors[:1]]
        return bound(owner, call, caller).given(given[0] if given else {})

    def _receiver(self, use: Name | Call, place: Place) -> Type:
        """Its own type; or, if that lacks the member, those that the code has checked it for."""

        def has_it(type_: Type) -> bool:
            owners = (e.declaration for c in type_.classes for e in self.classes.lineage(c))
            return any(use.name in d.members_named or use.name in d.variables_named for d in owners)

        own = self.type_of(use.receiver, place)
        casts = [cast for holder in place.declaration.outward() for cast in holder.casts]
        if not casts or not isinstance(use.receiver, Name) or has_it(own):
            return own
        held = self.variable(use.receiver, place)
        names = {spelled(each) for each in [use.receiver, *(held[0].values if held else ())]} - {""}
        casts = [cast for cast in casts if spelled(cast.operands[0]) in names]
        narrower = [each for cast in casts if has_it(each := self.type_of(cast, place))]
        return either(narrower) if narrower else own

    def _holders(self, name: Name | Call, place: Place) -> Iterator[tuple[Place, str]]:
        """Where to look for a name, nearest first, and what it is called there."""
        if name.receiver is not None:
            type_ = self._receiver(name, place)
            this = {THIS: (name.receiver, place)} if type_.is_exact else self._at_least(type_)
            if spelled(name.receiver) == "super":
                this = {**place.bindings, **self._at_least(self.type_of(_OWN, place))}
            for owner in type_.classes:
                owner = owner.given(this)
                yield from ((each, name.name) for each in self._lineage(owner))
            # To Java, the top of `Feed.kt` is the class `FeedKt`.
            if (facade := spelled(name.receiver)).endswith("Kt") and not type_.classes:
                files = self.program.open(self.program.named(facade[:-2].rpartition(".")[2]))
                yield from ((file.places[0], name.name) for file in files)
            return
        around = [place.at(each) for each in place.declaration.outward()]
        # A local goes before a member of any `this`, even of one that `apply` brings in between.
        bodies = [*takewhile(lambda each: each.declaration.kind not in ("class", "file"), around)]
        yield from ((each, name.name) for each in bodies)
        for at, holder in enumerate(around):
            if holder.declaration.kind != "class" and at >= len(bodies):
                yield holder, name.name
            own = self._this(holder)
            for owner in own.classes:
                yield owner, name.name
                if this := self._at_least(own):
                    owner = owner.given(this)
                yield from ((each, name.name) for each in islice(self._lineage(owner), 1, None))
        yield from self.classes.top_level(name.name, place.file)

    def _at_least(self, type_: Type) -> dict[Variable, Value]:
        """Binds `this` to the class, so that what it inherits calls no sibling's override."""
        if len(type_.classes) != 1 or type_.held or type_.is_exact:
            return {}
        own, *parents = self.classes.lineage(type_.classes[0])
        if all("interface" in each.declaration.modifiers for each in parents):
            return {}
        # Types are remembered by expression, so each class has a `this` of its own.
        return {THIS: (self.program.remember(("own", own), lambda: Name("this")), own)}

    def _lineage(self, owner: Place) -> Iterator[Place]:
        """Each supertype gets the arguments that the class hands it."""
        yield owner
        for parent in self.classes.lineage(owner)[1:]:
            parent = parent.given(owner.bindings)
            makers = [owner.declaration, *owner.declaration.constructors]
            calls = [
                (c, m)
                for m in makers
                for c in m.calls[:8]
                if c.name in ("super", parent.declaration.name)
            ]
            if len(calls) == 1:
                owner = parent = self.constructed(parent, calls[0][0], owner.at(calls[0][1]))
            yield parent

    def _this(self, place: Place) -> Type:
        """The receiver that this one declaration brings, if any."""
        declaration, call = place.declaration, place.declaration.passed_to
        if declaration.kind == "class":
            given = self.type_of(*place.bindings[THIS]) if THIS in place.bindings else Type()
            below = [
                e.given(place.bindings) for e in given.classes if place in self.classes.lineage(e)
            ]
            return Type(below or [place], is_exact=bool(below) and given.is_exact)
        if declaration.receiver_type:
            return written(self.classes, declaration.receiver_type, place.outside)
        if not call or place.file.outline.language != "kotlin":
            return Type()
        if call.name in _GIVE_THIS:
            subject = call.arguments[0] if call.arguments[1:] else call.receiver
            return self.type_of(subject, place.outside)
        outside = Place(place.file, place.outside.declaration)
        return self.program.remember(("this", call, outside), lambda: self._lent(call, outside))

    def _lent(self, call: Call, place: Place) -> Type:
        """The `Page` of `fun page(block: Page.() -> Unit)`."""
        for callee in self.members(call, place)[0]:
            for parameter in callee.declaration.parameters[-1:]:
                if found := re.search(r"(\w+)\.\(", parameter.type or ""):
                    return written(self.classes, found[1], callee)
        return Type()

    def _extensions(self, call: Call | Name, receiver: Type, place: Place) -> list[Place]:
        """Kotlin's extension functions; elsewhere, functions behind a namespace."""
        path = "" if place.file.family == JVM or receiver.classes else spelled(call.receiver)
        is_namespace = bool(path) and receiver.words == {path.rpartition(".")[2]}
        is_namespace = is_namespace and not PLATFORM.match(path)
        if not is_namespace and place.file.outline.language != "kotlin":
            return []
        holders = self._holders(Name(call.name), place)
        members = [m for holder, name in holders for m in self.classes.members(holder, name)]
        members = [m for m in dict.fromkeys(members) if is_namespace or m.declaration.receiver_type]
        members = fitting(members, call)
        if not members[1:]:
            return members
        if not receiver.classes:
            if receiver.is_guess or len(receiver.words) != 1:
                return members
            (word,) = receiver.words
            return [
                m for m in members if bare(m.declaration.receiver_type or "") == word
            ] or members
        own = [each for each in members if self._may_extend(each, receiver)]
        # What was taken out of a collection may have been mapped to another type on the way.
        others = [each for each in members if each not in own]
        return own + others if receiver.held or not own else own

    def _may_extend(self, extension: Place, receiver: Type) -> bool:
        """A subclass counts as well, since Kotlin may have cast the receiver."""
        lineage = self.classes.lineage
        extended = self.classes.named(extension.declaration.receiver_type or "", extension.outside)
        pairs = product(extended, receiver.classes)
        return not extended or any(a in lineage(b) or b in lineage(a) for a, b in pairs)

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
                return self.type_of(container, place).part("get")
            case Operation(operator="as", operands=[_, name]):
                return written(self.classes, spelled(name), place)
            case Operation(operator="|"):
                return either([self.type_of(each, place) for each in expression.operands])
            case Operation():
                return Type(words={"Result"})
            case Name():
                return self._type_of_name(expression, place)
            case Call():
                return self._type_of_call(expression, place)
        return Type()

    def _type_of_name(self, name: Name, place: Place) -> Type:
        around = [place.at(each) for each in place.declaration.outward()]
        if name.name in SELF:
            # `Outer.this`, `this@Outer`
            label = spelled(name.receiver)
            meant = [each for each in around if label and label == _label_of(each.declaration)]
            types = map(self._this, meant or around)
            own = next((t for t in types if t.classes or t.words), Type())
            if name.name != "super":
                return own
            owners = [each for each in around if each.declaration.kind == "class"][:1]
            words = {word for each in owners for word in self.classes.type_names(each)}
            parents = [p for each in owners for p in self.classes.lineage(each)[1:2]]
            return Type(parents, words, is_exact=True)
        if name.name in ("INSTANCE", "Companion", "class") and name.receiver:
            if found := self.variable(name, place):
                return self._type_of_variable(*found)
            return self.type_of(name.receiver, place)
        if found := self.variable(name, place):
            return self._type_of_variable(*found)
        if getter := self._java_getter(name, place):
            return written(self.classes, getter.declaration.type or "", getter)
        if name.name[:1].isupper() and (path := spelled(name)):
            return replace(written(self.classes, path, place), is_exact=True, is_guess=False)
        if name.receiver is not None:
            return self.type_of(name.receiver, place).part(name.name)
        # A property that a library's class hands down, or the first word of a package.
        is_inherited = any(each.declaration.supertypes for each in around) and name.name != "it"
        return Type(words={name.name}, is_guess=not is_inherited and not PLATFORM.match(name.name))

    def _java_getter(self, name: Name, place: Place) -> Place | None:
        """Kotlin reads Java's `getItems()` as `items`."""
        if place.file.outline.language != "kotlin" or not name.name[:1].islower():
            return None
        getters = (
            member
            for owner in self._receiver(Name(name.name, name.receiver or _OWN), place).classes
            for each in self.classes.lineage(owner)
            if each.file.outline.language == "java"
            for member in self.classes.members(each, f"get{name.name[0].upper()}{name.name[1:]}")
        )
        return next((each for each in getters if not each.declaration.parameters), None)

    def _kotlin_property(self, call: Call, place: Place) -> tuple[Variable, Place] | None:
        """And Java calls `getItems()` for Kotlin's `items`."""
        if place.file.outline.language != "java" or not re.match("get[A-Z]", call.name):
            return None
        found = self.variable(Name(call.name[3].lower() + call.name[4:], call.receiver), place)
        return found if found and found[1].file.outline.language == "kotlin" else None

    def _type_of_variable(self, variable: Variable, holder: Place) -> Type:
        is_parameter = variable in holder.declaration.parameters
        values = [] if is_parameter else [(value, holder) for value in variable.values]
        values = [holder.bindings[variable]] if variable in holder.bindings else values
        given = either([self.type_of(*value) for value in values])
        if "delegated" in variable.modifiers and any(
            self.classes.members(each, "getValue") for each in given.classes
        ):
            given = Type()  # It only hands the value out.
        if not variable.type:
            return self._type_of_argument(holder) if is_parameter and not values else given
        # Another file may assign to a field that is neither final nor private.
        is_closed = holder.declaration.kind != "class" or variable.modifiers & {"final", "private"}
        declared = written(self.classes, variable.type, holder)
        if given.classes and given.is_exact and is_closed:
            return replace(given, held=declared.held)
        return replace(declared, words=declared.words | given.words)

    def _type_of_argument(self, function: Place) -> Type:
        """Of a lambda's parameter: the receiver of the call that takes it, or what that holds."""
        call = function.declaration.passed_to
        if not call or call.receiver is None:
            return Type()
        receiver = self.type_of(call.receiver, function.outside)
        if call.name in ("let", "also", "use", "takeIf"):
            return receiver
        if receiver.classes and not receiver.held:
            return Type()
        # Further down a chain, the elements may have been mapped to anything.
        is_sure = receiver.held and isinstance(call.receiver, Name)
        return replace(receiver.part(call.name), is_guess=not is_sure)

    def _type_of_call(self, call: Call, place: Place) -> Type:
        if call.name in _RETURN_RECEIVER and call.arguments:
            return self.type_of(call.receiver, place)
        members, receiver = self.members(call, place)
        if made := [each for each in members if each.declaration.kind == "class"]:
            return Type(
                [self.constructed(m, call, place) for m in made], {call.name}, is_exact=True
            )
        types = [
            written(self.classes, each.declaration.type, each)
            if each.declaration.type
            else either([self.type_of(value, each) for value in each.declaration.returns])
            for each in members
        ]
        result = either(types)
        if types and not result.is_guess and (result.classes or not call.type_arguments):
            return result
        if not members and (held := self._kotlin_property(call, place)):
            return self._type_of_variable(*held)
        found = receiver.part(call.name)
        found.is_guess = bool(members) or (found.is_guess and call.receiver is not None)
        # `viewModels<Feed>()`, `get(Feed::class.java)`, `lazy { Feed() }`, `listOf(Feed())`
        literals = [p[0] for each in call.arguments if (p := spelled(each).partition(".class"))[1]]
        # `Intent(this, Feed::class.java)` is no `Feed`.
        names = literals * call.name[:1].islower() + re.findall(r"[\w.]+", call.type_arguments)
        named = [each for name in names for each in self.classes.named(name, place)]
        # A `Future<String>` can block, though a text cannot.
        found.words.update((e for e in names if not is_listed(e, "in_memory")), result.words)
        if call.name in _GIVE_RESULT and call.arguments and not named:
            return either([self.type_of(*each) for each in _results(call.arguments[-1], place)])
        if _PASS_ON.fullmatch(call.name) and not named:
            given = either(
                [self.type_of(*v) for each in call.arguments for v in _results(each, place)]
            )
            named, found.words = given.classes, found.words | given.words
        named = [Place(each.file, each.declaration) for each in named]
        return replace(found, classes=found.classes + named, held=found.held + named)


def _label_of(body: Declaration) -> str:
    return body.passed_to.name if body.passed_to else body.name


def _is_twin(holder: Place, found: Place) -> bool:
    """The same class or package, in another flavour or file."""
    return holder.declaration.name == found.outside.declaration.name


def _results(argument: Expression, place: Place) -> list[Value]:
    if isinstance(argument, Declaration) and argument.kind == "lambda":
        return [(each, place.at(argument)) for each in argument.returns]
    return [(argument, place)]
