"""Finds declarations by name across files: classes, their relatives, and top-level members."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from tracepin.linking.facts.facts import Facts
from tracepin.linking.facts.files import JVM, NATIVE, File, Place, nearest
from tracepin.linking.facts.tree import Path
from tracepin.linking.resolve.signatures import is_final
from tracepin.syntax.outline import Declaration, bare

# Packages that are in a tree only if its folders say so, which saves searching for them.
PLATFORM = re.compile(r"(?:java|javax|android|androidx|dalvik|kotlin|kotlinx|org\.json|std)\b")
# The build writes these, and nearly every file uses them.
GENERATED = ("R", "BR", "BuildConfig")
_MAX_ALIASES = 4

Result = TypeVar("Result")


class Classes:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._answers: dict[Any, Any] = {}

    def remember(self, key: Any, work: Callable[[], Result]) -> Result:
        if key not in self._answers:
            self._answers[key] = work()
        return cast(Result, self._answers[key])

    def qualified(self, name: str) -> list[Place]:
        """The JVM class `a.b.Outer.Inner`. Several flavours or modules may each have one."""
        words = name.replace("$", ".").split(".")
        # A package may have capitals too, against the custom.
        capitals = [i for i, word in enumerate(words) if word[:1].isupper()]
        for first in capitals or [len(words) - 1]:
            if files := self._in_package(".".join(words[:first]), words[first]):
                return self._nested([file.places[0] for file in files], words[first:])
        return []

    def named(self, written: str, place: Place) -> list[Place]:
        """The class that this type name means here; none if it is not in the source."""
        return self.resolved(written, place)[0]

    def resolved(self, written: str, place: Place) -> tuple[list[Place], str, Place]:
        """As `named`, with the type and the place that any aliases lead to."""
        for _ in range(_MAX_ALIASES):
            key = "class", bare(written), place.declaration
            found = self.remember(key, partial(self._named, key[1], place))
            if not found or "typealias" not in found[0].declaration.modifiers:
                return found, written, place
            written, place = found[0].declaration.type or "", found[0]
        return [], written, place

    def top_level(self, name: str, file: File) -> list[tuple[Place, str]]:
        """Where a name that no class around it declares may come from, and its name there."""
        return self.remember(("top", name, file), lambda: self._top_level(name, file))

    def lineage(self, owner: Place) -> list[Place]:
        """The class, then its supertypes in the source, nearest first."""
        key = "lineage", owner.declaration
        if key not in self._answers:
            # Known before it is whole, since a supertype's name may lead back here.
            found = self._answers[key] = [owner.plain]
            for each in found:
                for name in each.declaration.supertypes:
                    found += [p for p in self.named(name, each.outside) if p not in found]
        return cast(list[Place], self._answers[key])

    def are_related(self, one: Place, other: Place) -> bool:
        return one in self.lineage(other) or other in self.lineage(one)

    def type_names(self, owner: Place) -> set[str]:
        """The short names of the class and all its supertypes, those of libraries too."""
        declarations = [each.declaration for each in self.lineage(owner)]
        return {n.rpartition(".")[2] for d in declarations for n in (d.name, *d.supertypes) if n}

    def subtypes(self, owner: Place) -> list[Place]:
        """At any depth, anonymous ones included."""

        def work() -> list[Place]:
            found = [owner.plain]
            for parent in (p for p in found if p.declaration.name and not is_final(p)):
                is_local = parent.declaration.modifiers & {"private", "enum"}
                named = parent.file.places
                if not is_local:
                    named = self.facts.extending(parent.declaration.name, parent.file.family)
                found += [p for p in named if p not in found and parent in self.lineage(p)]
            return found[1:]

        return self.remember(("subtypes", owner.declaration), work)

    def overriding(self, owner: Place, name: str) -> list[Place]:
        """The subtypes that declare this name. It starts from whichever of the two is rarer."""
        facts = self.facts

        def work() -> list[Place]:
            if is_final(owner) or not owner.declaration.name:
                return []
            paths = facts.may_declare(name)
            if owner.file.family == JVM and len(paths) <= len(
                facts.mentioning(owner.declaration.name)
            ):
                files = (f for f in facts.open(paths, JVM) if f" {name} " in f.record.declared)
                below = [p for file in files for p in file.places if p.declaration.supertypes]
            else:
                below = self.subtypes(owner)
            below = [p for p in below if _declares(p.declaration, name)]
            return [each for each in below if owner in self.lineage(each)[1:]]

        return self.remember(("overriding", owner.declaration, name), work)

    def declared(self, owner: Place, name: str) -> list[Place]:
        """What the class or its companion declares under this name, without what it inherits."""
        declaration = owner.declaration
        found = [owner.at(each) for each in declaration.members_named.get(name, ())]
        if found or owner.file.family != NATIVE or declaration.kind != "class":
            return found
        defined = [
            place
            for place in self.facts.declaring(name, NATIVE)
            if (place.declaration.receiver_type or "").rpartition(".")[2] == declaration.name
        ]
        return nearest(defined, owner.file)

    def _named(self, written: str, place: Place) -> list[Place]:
        first, *rest = words = written.replace("::", ".").split(".")
        around = place.plain.around
        for holder in around:
            if found := self._nested([holder], words):
                return found
        if place.file.family != JVM:
            homes = [home for home, _ in self.top_level(words[-1], place.file)]
            return self._nested(homes, words[-1:])
        if not first[:1].isupper():
            return self.qualified(written) if rest else []
        if first not in place.file.outline.imports:
            parents = [p for e in around if e.declaration.supertypes for p in self.lineage(e)[1:]]
            if found := self._nested(parents, words):
                return found
        tops = self.top_level(first, place.file)
        return [each for home, name in tops for each in self._nested([home], [name, *rest])]

    def _nested(self, holders: list[Place], names: list[str]) -> list[Place]:
        for at, name in enumerate(names):
            holders = [
                each.at(member)
                for holder in holders
                for each in (self.lineage(holder) if at else [holder])
                for member in each.declaration.members_named.get(name, ())
                if member.kind == "class"
            ]
        return holders

    def _top_level(self, name: str, file: File) -> list[tuple[Place, str]]:
        outline = file.outline
        own = [(file.places[0], name)] if _declares(outline.root, name) else []
        # Kotlin's functions of one name may be overloads in several files.
        if own and (file.language != "kotlin" or not name[:1].islower()):
            return own
        if file.family != JVM:
            name = outline.imports.get(name, name).rpartition(".")[2]
            files = self._declaring(self.facts.mentioning(name), name)
            homes = [each.places[0] for each in files if each.family == file.family]
            return [(home, name) for home in nearest(homes, file)]
        imported = outline.imports.get(name)
        packages = [outline.package, *outline.wildcard_imports]
        for path in [imported] if imported else [f"{package}.{name}" for package in packages]:
            holder, _, own_name = path.rpartition(".")
            if re.search(r"(?:^|\.)[A-Z]", holder):
                owners = self.qualified(holder.removesuffix(".Companion"))
                homes = [e for owner in owners for e in self.lineage(owner)]
                homes = [home for home in homes if _declares(home.declaration, own_name)]
            elif file.language == "java" and not own_name[:1].isupper():
                continue
            else:
                homes = [each.places[0] for each in self._in_package(holder, own_name)]
            if homes:
                return [*dict.fromkeys(own + [(home, own_name) for home in nearest(homes, file)])]
        return own

    def _in_package(self, package: str, name: str) -> list[File]:
        """The JVM files of a package that declare this name at their top."""
        facts = self.facts

        def among(paths: list[Path]) -> list[File]:
            files = self._declaring(paths, name)
            return [f for f in files if f.family == JVM and f.outline.package == package]

        def work() -> list[File]:
            folder = facts.in_folder(package.replace(".", "/"))
            if name in GENERATED or (PLATFORM.match(package) and not folder):
                return []
            if found := among([path for path in facts.named(name) if path in folder]):
                return found
            paths = facts.mentioning(name)
            if package and paths:
                paths = list(filter(set(facts.in_package(package)).__contains__, paths))
            return among(facts.matching(paths, _AFTER_A_KEYWORD.format(name)))

        return self.remember(("package", package, name), work) if name.isidentifier() else []

    def _declaring(self, paths: list[Path], name: str) -> list[File]:
        files = (file for file in self.facts.open(paths) if f" {name} " in file.record.declared)
        return [file for file in files if _declares(file.outline.root, name)]


# Spares parsing the many files that only use a name.
_AFTER_A_KEYWORD = (
    r"\b(?:class|interface|object|enum|record|typealias|fun|val|var)\s[^\n={{]*?\b{}\b"
)


def _declares(holder: Declaration, name: str) -> bool:
    return (
        name in holder.variables_named
        or any(name in each.variables_named for each in holder.companions)
        or any(
            holder.kind != "file" or each.kind != "constructor"
            for each in holder.members_named.get(name, ())
        )
    )
