"""What is known of a value's type. It is loose: enough to tell whose method a call means."""

import re
from dataclasses import dataclass, field, replace

from tracepin.linking.classes import PLATFORM, Classes
from tracepin.linking.program import Place
from tracepin.syntax.outline import bare

# Methods whose result is still described by their receiver, such as those of builders.
_FLUENT = re.compile(r"put[A-Z]\w*|remove|clear|getInstance|reader|byteInputStream")
# Of a generic class: `T`, `StateT`, `STATE_TYPE`.
_TYPE_PARAMETER = re.compile(r"[A-Z]\d?|\w+[a-z]T|[A-Z]+(?:_[A-Z]+)+")


@dataclass
class Type:
    classes: list[Place] = field(default_factory=list)  # of the source, that it may be
    # What else describes it: names of library types, or of the call or property that gave it.
    words: set[str] = field(default_factory=set)
    held: list[Place] = field(default_factory=list)  # the `Task` of `List<Task>`
    is_exact: bool = False  # not a subclass
    is_library: bool = False  # from neither the source nor the platform
    is_guess: bool = False  # its words are only what it was called

    @property
    def is_unknown(self) -> bool:
        return not self.classes and (self.is_guess or self.words <= {"Any", "Object"})

    @property
    def own(self) -> list[Place]:
        """The classes that it may be itself, without those that it only holds."""
        return [each for each in self.classes if each not in self.held]

    def part(self, name: str) -> "Type":
        """What a member that is not in the source gives."""
        words = {name} | (self.words if _FLUENT.fullmatch(name) else set())
        # The views of a layout, which may be the app's own, are in a class that the build writes.
        is_guess = self.is_unknown or any(word.endswith("Binding") for word in self.words)
        return Type(list(self.held), words, list(self.held), False, self.is_library, is_guess)


def either(types: list[Type]) -> Type:
    return Type(
        list(dict.fromkeys(each for type_ in types for each in type_.classes)),
        {word for type_ in types for word in type_.words},
        list(dict.fromkeys(each for type_ in types for each in type_.held)),
        is_exact=bool(types) and all(type_.is_exact for type_ in types),
        is_library=any(type_.is_library for type_ in types),
        is_guess=all(type_.is_guess for type_ in types),
    )


def written(classes: Classes, text: str, place: Place) -> Type:
    """A type as the source spells it."""
    if place.file.outline.language == "kotlin" and "->" not in text:
        _, meant, home = classes.resolved(text, place)
        if meant != text:
            # The arguments that the alias is given are written here, and not where it is declared.
            given = _held(classes, text, place)
            found = _unaliased(classes, meant, home)
            return replace(found, held=found.held + given)
    return _unaliased(classes, text, place)


def _held(classes: Classes, text: str, place: Place) -> list[Place]:
    arguments = re.findall(r"[A-Z][\w.]+", text.partition("<")[2])
    return [each for argument in arguments for each in classes.named(argument, place)]


def _unaliased(classes: Classes, text: str, place: Place) -> Type:
    if "->" in text or "=>" in text:
        return Type(words={"function"})
    name = bare(text).removeprefix("mut ")
    held = _held(classes, text, place)
    own = classes.named(name.removesuffix("[]"), place)
    if name.endswith("[]"):
        return Type(words={"Array"}, held=own)
    if name.endswith("_ptr"):
        return Type(held, {name})
    is_qualified = bool(re.match(r"(?:[a-z]\w*\.){2}", name))
    imported = name if is_qualified else place.file.outline.imports.get(name.partition(".")[0])
    is_library = not own and bool(imported and not PLATFORM.match(imported))
    is_parameter = not own and not imported and bool(_TYPE_PARAMETER.fullmatch(name))
    return Type(own, {name.rpartition(".")[2]}, held, False, is_library, is_parameter)
