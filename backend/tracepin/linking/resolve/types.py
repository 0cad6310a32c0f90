"""What is known of a value's type, and how sure that is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tracepin.linking.facts.files import JVM, Place, Value
from tracepin.linking.resolve.classes import PLATFORM, Classes
from tracepin.linking.tables import ancestry, known_types, table
from tracepin.syntax.outline import Operation, Written, bare, type_arguments

NUMBER, TEXT, OBJECT = "java.lang.Number", "java.lang.String", "java.lang.Object"
_VARIANCE = re.compile(r"^(?:\? extends|\? super|out|in|mut|suspend)\s+")


@dataclass(slots=True)
class Type:
    classes: list[Place] = field(default_factory=list)  # of the source, that it may be
    outside: frozenset[str] = frozenset()  # the qualified names of others
    # For each of the types that it may be, the type arguments.
    arguments: tuple[tuple[Value, ...], ...] = ()
    # What else describes it, such as the call that gave it. These only suggest effects.
    words: frozenset[str] = frozenset()
    is_sure: bool = False  # it is nothing but `classes` or `outside`
    is_exact: bool = False  # and not a subclass

    @property
    def is_library(self) -> bool:
        return any("." in each and not PLATFORM.match(each) for each in self.outside)

    @property
    def is_one_object(self) -> bool:
        """Made at one place, so that all the arguments of its constructor are known."""
        return self.is_exact and all(
            parameter in each.bindings
            for each in self.classes
            for parameter in each.declaration.parameters
        )

    @property
    def any_other(self) -> "Type":
        """The same type, for an object that may have been made with other arguments."""
        classes = [
            each.plain.given({k: v for k, v in each.bindings.items() if isinstance(v[0], Written)})
            for each in self.classes
        ]
        return replace(self, classes=classes, is_exact=False)

    def is_a(self, qualified: str) -> bool:
        return any(qualified in ancestry(each) for each in self.outside)


@dataclass(slots=True, eq=False)
class Elsewhere(Operation):
    """Carries a value into an expression of another place."""

    place: Place


def carried(value: Value) -> Elsewhere:
    return Elsewhere("elsewhere", [value[0]], value[1])


def outside_type(qualified: str, *arguments: Value) -> Type:
    words = frozenset({qualified.rpartition(".")[2]})
    return Type([], frozenset({qualified}), (arguments,), words, True, qualified in (NUMBER, TEXT))


def either(types: Iterable[Type]) -> Type:
    if len(types := list(types)) == 1:
        return types[0]
    # Two objects of one class share only the arguments that both were made with.
    classes: dict[Place, Place] = {}
    for each in (each for type_ in types for each in type_.classes):
        other = classes.get(each, each).bindings
        shared = {key: value for key, value in each.bindings.items() if other.get(key) == value}
        classes[each] = each if each.bindings is other else each.plain.given(shared)
    return Type(
        list(classes.values()),
        frozenset().union(*(type_.outside for type_ in types)),
        tuple(each for type_ in types for each in type_.arguments),
        frozenset().union(*(type_.words for type_ in types)),
        is_sure=bool(types) and all(type_.is_sure for type_ in types),
        is_exact=bool(types) and all(type_.is_exact for type_ in types),
    )


def written(classes: Classes, text: str, place: Place) -> Type:
    """A type as the source spells it, other than a type parameter."""
    text = _VARIANCE.sub("", text.strip())
    if text.endswith("]"):
        return outside_type("kotlin.Array", (Written(text.rpartition("[")[0]), place))
    if text.startswith("(") or "->" in text.partition("<")[0] or "=>" in text or ".(" in text:
        return Type(words=frozenset({"function"}))
    given: list[Value] = [(Written(each), place) for each in type_arguments(text)]
    own, meant, home = classes.resolved(text, place)
    if home is not place:
        return written(classes, meant, with_arguments(home, given)) if meant != text else Type()
    name = bare(text)
    if name.endswith("_ptr") and given:
        return written(classes, type_arguments(text)[0], place)
    if own:
        owners = [with_arguments(each, given) for each in own]
        return Type(owners, words=frozenset({name.rpartition(".")[2]}), is_sure=True)
    found = outside_type(qualify(name, place), *given)
    words = found.words | {name.rpartition(".")[2]}
    is_open = found.outside == {OBJECT} or name in ("?", "*", "")
    return replace(found, words=words, is_sure=not is_open)


def with_arguments(owner: Place, arguments: list[Value]) -> Place:
    return owner.given(dict(zip(owner.declaration.type_parameters, arguments, strict=False)))


def qualify(name: str, place: Place) -> str:
    """The whole name of a class that is not in the source; or its short one, if that is unknown."""
    first, dot, rest = name.partition(".")
    outline, known = place.file.outline, known_types().get(first)
    if first in outline.imports:
        return outline.imports[first] + dot + rest
    if not known or place.file.family != JVM:
        return known_types().get(rest, name) if first == "java" and "." not in rest else name
    is_alias = first != known.rpartition(".")[2] or known in table("members")["aliases"]
    is_default = known in table("members")["defaults"].get(outline.language, "").split()
    is_imported = known.rpartition(".")[0] in ("java.lang", *outline.wildcard_imports)
    # Otherwise a library's package could bring a class of the same name.
    is_alone = all(map(PLATFORM.match, outline.wildcard_imports))
    return known + dot + rest if is_alias or is_default or is_imported or is_alone else name


def supertypes_outside(classes: Classes, owner: Place) -> list[Type]:
    """Those of a class's supertypes, at any depth, that are not in the source."""
    found = [
        written(classes, text, each)
        for each in (owner, *classes.lineage(owner)[1:])
        for text in each.declaration.written_supertypes or each.declaration.supertypes
        if not classes.named(text, each.outside)
    ]
    is_enum = any("enum" in each.declaration.modifiers for each in classes.lineage(owner))
    return found + [outside_type("java.lang.Enum")] * is_enum
