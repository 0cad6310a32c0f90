"""What a name means where it is written.

Names and types need each other: `feed.load()` is looked up in the type of `feed`, which may be that
of a call. `inference.py` is the other half. Nothing here is particular to traces.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from tracepin.linking.facts.facts import Facts
from tracepin.linking.facts.files import JVM, Place, Value
from tracepin.linking.resolve import inference
from tracepin.linking.resolve.classes import PLATFORM, Classes, Result
from tracepin.linking.resolve.inference import THIS
from tracepin.linking.resolve.signatures import bound, fitting
from tracepin.linking.resolve.types import NUMBER, TEXT, Type, either, with_arguments
from tracepin.linking.tables import listed_members
from tracepin.syntax.outline import (
    Call,
    Declaration,
    Expression,
    Name,
    Variable,
    Written,
    spelled,
    type_arguments,
)

_MAX_DEPTH = 40
_MAX_STEPS = 400_000


class TooMuchCode(Exception):
    """No tangle of code can make one question take more than so many steps."""


class Resolver(Classes):
    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self._asking: set[object] = set()
        self._steps = 0

    def start_over(self) -> None:
        """Gives the next question its full number of steps."""
        self._steps = 0

    def spend(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooMuchCode

    def ask(
        self, about: object, place: Place, work: Callable[[], Result], if_circular: Result
    ) -> Result:
        """Keeps the answer to a question about a place as it was called."""
        key = about, place.declaration, id(place.bindings) if place.bindings else None
        if kept := self._answers.get(key):
            return kept[0]  # type: ignore[no-any-return]
        if about in self._asking or len(self._asking) > _MAX_DEPTH:
            return if_circular
        self.spend()
        self._asking.add(about)
        try:
            # With the place, whose bindings would else be freed and their id used again.
            self._answers[key] = (answer := work()), place
        finally:
            self._asking.remove(about)
        return answer

    def type_of(self, expression: Expression, place: Place) -> Type:
        if not isinstance(expression, Name | Call):
            return inference.type_of(self, expression, place)
        return self.ask(
            expression, place, lambda: inference.type_of(self, expression, place), Type()
        )

    def variable(self, name: Name, place: Place) -> tuple[Variable, Place] | None:
        """The local, parameter, field or constant that the name means, and what holds it."""

        def work() -> tuple[Variable, Place] | None:
            for holder, own_name in self._holders(name, place):
                for each in (holder.declaration, *holder.declaration.companions):
                    same = each.variables_named.get(own_name)
                    if same and each.kind not in ("class", "file") and name.end:
                        same = [v for v in same if v.start < name.end <= v.end]
                    if same and "extension" not in same[-1].modifiers:
                        return same[-1], holder.at(each)
            return None

        return self.ask(("variable", name), place, work, None)

    def members(self, use: Call | Name, place: Place) -> tuple[list[Place], Type]:
        """The declarations that the name means, before overriding, and the receiver's type."""
        nothing = list[Place](), Type()
        return self.ask(("members", use), place, lambda: self._members(use, place), nothing)

    def receivers(self, place: Place) -> list[Type]:
        """What `this` can be here, innermost first."""

        def work() -> list[Type]:
            return list(filter(None, (inference.this_of(self, each) for each in place.around)))

        return self.ask(("receivers", place.declaration), place, work, [])

    def receiver(self, use: Name | Call, place: Place) -> Type:
        """Its own type; or, if that lacks the member, those that the code has checked it for."""

        def has_it(type_: Type) -> bool:
            owners = (e.declaration for c in type_.classes for e in self.lineage(c))
            return any(use.name in d.members_named or use.name in d.variables_named for d in owners)

        if use.receiver is None:
            return either(self.receivers(place))
        own = self.type_of(use.receiver, place)
        casts = [cast for holder in place.declaration.outward() for cast in holder.casts]
        if not casts or not isinstance(use.receiver, Name) or has_it(own):
            return own
        held = self.variable(use.receiver, place)
        names = {spelled(each) for each in [use.receiver, *(held[0].values if held else ())]} - {""}
        casts = [cast for cast in casts if spelled(cast.operands[0]) in names]
        narrower = [each for cast in casts if has_it(each := self.type_of(cast, place))]
        return either(narrower) if narrower else own

    def constructed(self, owner: Place, call: Call, caller: Place) -> Place:
        """The class, with the arguments of its constructor."""
        constructors = fitting(self.declared(owner, owner.declaration.name), call)
        given = [bound(each, call, caller).bindings for each in constructors[:1]]
        types: list[Value] = [(Written(e), caller) for e in type_arguments(call.type_arguments)]
        return with_arguments(bound(owner, call, caller).given(given[0] if given else {}), types)

    def inherited(self, owner: Place) -> Iterator[Place]:
        """The class, then each supertype with the arguments and types that it is handed."""
        found = [owner]
        for child in found:
            yield child
            body = child.declaration
            for text in body.written_supertypes or body.supertypes:
                for parent in (p for p in self.named(text, child.outside) if p not in found):
                    types: list[Value] = [(Written(each), child) for each in type_arguments(text)]
                    parent = with_arguments(parent.given(child.bindings), types)
                    calls = [
                        (call, child.at(maker))
                        for maker in (body, *body.constructors)
                        for call in maker.calls[:8]
                        if call.name in ("super", parent.declaration.name)
                    ]
                    is_given = len(calls) == 1 and "interface" not in parent.declaration.modifiers
                    found.append(self.constructed(parent, *calls[0]) if is_given else parent)

    def _members(self, use: Call | Name, place: Place) -> tuple[list[Place], Type]:
        receiver, is_new = self.receiver(use, place), isinstance(use, Call) and use.is_new
        if is_new or (use.name[:1].isupper() and place.file.language != "java"):
            path = spelled(Name(use.name, use.receiver))
            if (made := self.named(path, place) if path else []) or is_new:
                return made if is_new else self._with_factories(made, use, place), receiver
        found: list[Place] = []
        for holder, name in self._holders(use, place):
            own = [m for m in self.declared(holder, name) if m not in found]
            if use.receiver is not None and place.file.family == JVM:
                own = [m for m in own if not m.declaration.receiver_type]
            if own := self._taking(own, use, place):
                # The same class or package, in another flavour or file.
                is_twin = found and holder.declaration.name == found[0].outside.declaration.name
                if found and not is_twin:
                    own = [m for m in own if not any(self._hides(each, m, use) for each in found)]
                found += own
                if use.receiver is None and holder.declaration.kind not in ("file", "class"):
                    break
            elif found and use.receiver is None and _is_top(holder) > _is_top(found[0].outside):
                break
        if not found and use.receiver is not None:
            found = self._extensions(use, receiver, place)
        if found and use.receiver is None and self._is_lent_member(use, found[0], place):
            return [], receiver
        return found, receiver

    def _is_lent_member(self, use: Call | Name, own: Place, place: Place) -> bool:
        """In `list.apply { clear() }`, the list's goes before that of the class around it."""
        if place.declaration.kind != "lambda" or own.outside.declaration.kind != "class":
            return False
        lent = inference.this_of(self, place)
        rows = [listed_members(each, use.name) for each in lent.outside] if lent else []
        return bool(lent and not lent.classes and rows and all(rows))

    def _with_factories(self, made: list[Place], use: Call | Name, place: Place) -> list[Place]:
        """In Kotlin, `Feed()` may also be a function of that name, or an object's `invoke`."""
        if place.file.language != "kotlin" or not isinstance(use, Call):
            return made
        others = [each for owner in made for each in self.declared(owner, "invoke")]
        others = [e for e in others if "object" in e.outside.declaration.modifiers]
        others += [e for owner in made for e in self.declared(owner.outside, use.name)]
        others = [e for e in fitting(others, use) if e.declaration.kind == "function"]
        unmade = {"object", "interface", "abstract", "sealed"} if others else set()
        return [each for each in made if not each.declaration.modifiers & unmade] + others

    def _hides(self, nearer: Place, other: Place, use: Call | Name) -> bool:
        """Not an overload in a supertype, nor a member of another class that the object may be."""
        if other.outside not in self.lineage(nearer.outside):
            return use.receiver is None or not other.declaration.has_body
        return self.overrides(nearer, other)

    def overrides(self, method: Place, other: Place) -> bool:
        """For two methods of one name in related classes: whether they take the same types."""
        if method.file.language != "java" or other.file.language != "java":
            return len(method.declaration.parameters) == len(other.declaration.parameters)
        generic = {
            each.name for body in other.declaration.outward() for each in body.type_parameters
        }
        ours, theirs = ([_short(p.type) for p in e.declaration.parameters] for e in (method, other))
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(a == b or b in generic for a, b in pairs)

    def overrides_own(self, method: Place) -> bool:
        """Whether the source declares it first, so that no library knows of it."""
        above = self.lineage(method.outside)[1:]
        declared = (e for parent in above for e in self.declared(parent, method.declaration.name))
        return any(not each.declaration.is_override for each in declared)

    def _taking(self, members: list[Place], use: Call | Name, place: Place) -> list[Place]:
        """The overloads that can take its arguments, as far as their types are sure."""
        members = fitting(members, use)
        if not isinstance(use, Call) or use.keywords or place.file.family != JVM:
            return members
        has_rivals = members[1:] or any(m.outside.declaration.supertypes for m in members)
        return [
            member
            for member in members
            if not has_rivals
            or not any(
                self._cannot_take(member, parameter, (given, place))
                for parameter, given in zip(
                    member.declaration.parameters, use.arguments, strict=False
                )
            )
        ]

    def _cannot_take(self, member: Place, parameter: Variable, given: Value) -> bool:
        if (
            "vararg" in parameter.modifiers
            or isinstance(given[0], Declaration)
            or not parameter.type
        ):
            return False
        ours, wanted = self.type_of(*given), self.type_of(Written(parameter.type), member.plain)
        if not (ours.is_sure and wanted.is_sure and (ours.classes or ours.outside)):
            return False
        if wanted.classes and ours.classes:
            # Kotlin may have cast it to a subclass.
            pairs = [(a, b) for a in ours.classes for b in wanted.classes]
            is_cast = given[1].file.language == "kotlin"
            return not any(
                b in self.lineage(a) or (is_cast and a in self.lineage(b)) for a, b in pairs
            )
        if wanted.outside <= {NUMBER, TEXT}:
            is_other = bool(ours.outside) and ours.outside <= {NUMBER, TEXT} - wanted.outside
            is_java = given[1].file.language == "java"
            return is_other or (is_java and not ours.outside & wanted.outside)
        return ours.outside == {NUMBER} and not wanted.words & {"Comparable", "Serializable"}

    def _holders(self, name: Name | Call, place: Place) -> Iterator[tuple[Place, str]]:
        """Where to look for a name, nearest first, and what it is called there."""
        if name.receiver is not None:
            owners = self.receiver(name, place).classes
            # What it inherits then calls its own overrides, and not those of a sibling.
            this = Name("this") if spelled(name.receiver) == "super" else name.receiver
            for owner in owners:
                yield from (
                    (e, name.name) for e in self.inherited(owner.given({THIS: (this, place)}))
                )
            # To Java, the top of `Feed.kt` is the class `FeedKt`.
            if not owners and place.file.language == "java" and (path := spelled(name.receiver)):
                facade = path.rpartition(".")[2]
                files = self.facts.open(self.facts.named(facade.removesuffix("Kt")), ["kotlin"])
                named = (f for f in files if facade.endswith("Kt") or f.outline.jvm_name == facade)
                yield from ((file.places[0], name.name) for file in named)
            return
        # A local goes before a member of any `this`, even of one that `apply` brings in between.
        around = place.around
        bodies = [*takewhile(lambda each: each.declaration.kind not in ("class", "file"), around)]
        yield from ((each, name.name) for each in bodies)
        for at, holder in enumerate(around):
            kind = holder.declaration.kind
            if kind not in ("class", "file") and at >= len(bodies):
                yield holder, name.name
            own = inference.this_of(self, holder)
            if own and own.classes != [holder] and _is_private(holder, name.name):
                above = (each for owner in own.classes for each in self.inherited(owner))
                yield next((each for each in above if each == holder), holder), name.name
            for owner in own.classes if own else ():
                if THIS not in owner.bindings and owner.declaration.supertypes:
                    owner = owner.given({THIS: (Name("this"), owner)})
                yield from ((each, name.name) for each in self.inherited(owner))
        yield from self.top_level(name.name, place.file)

    def _extensions(self, use: Call | Name, receiver: Type, place: Place) -> list[Place]:
        """Kotlin's extension functions; elsewhere, functions behind a namespace."""
        path = "" if place.file.family == JVM or receiver.classes else spelled(use.receiver)
        is_namespace = bool(path) and receiver.words == {path.rpartition(".")[2]}
        is_namespace = is_namespace and not PLATFORM.match(path)
        if not is_namespace and place.file.language != "kotlin":
            return []
        members = [
            m for m in self.in_scope(use.name, place) if is_namespace or m.declaration.receiver_type
        ]
        members = self.extending(fitting(members, use), receiver)
        return [each.given({THIS: (use.receiver, place)}) for each in members]

    def in_scope(self, name: str, place: Place) -> list[Place]:
        """All that a bare name can declare here."""
        holders = self._holders(Name(name), place)
        return [*{m: None for holder, own in holders for m in self.declared(holder, own)}]

    def extending(self, extensions: list[Place], receiver: Type) -> list[Place]:
        """Those that may extend the receiver. A subclass counts, since Kotlin may have cast it."""

        def fit(extension: Place) -> int:
            wanted = self.type_of(
                Written(extension.declaration.receiver_type or ""), extension.plain
            )
            if wanted.outside & receiver.outside or set(wanted.classes) & set(receiver.classes):
                return 2
            if wanted.classes and receiver.is_sure:
                return any(self.are_related(a, b) for a in wanted.classes for b in receiver.classes)
            return 1

        fits = {each: fit(each) for each in extensions}
        best = max(fits.values(), default=0) if receiver.is_sure else 1
        return [each for each in extensions if fits[each] >= max(best, 1)]


def _is_top(holder: Place) -> bool:
    return holder.declaration.kind == "file"


def _is_private(owner: Place, name: str) -> bool:
    """A subclass overrides neither these nor any Java field, whatever it declares."""
    body = owner.declaration
    fields, methods = body.variables_named.get(name, []), body.members_named.get(name, [])
    is_hidden = any("private" in e.modifiers for e in fields) or any(
        "private" in each.modifiers for each in methods
    )
    return body.kind == "class" and (is_hidden or bool(fields and owner.file.language == "java"))


def _short(type_name: str | None) -> str:
    return re.sub(r"<.*|.*\.|\?", "", (type_name or "").partition("<")[0])
