"""Finds declarations by name across files: classes, their relatives, and top-level members."""

import re
from functools import partial

from tracepin.domain.languages import language_of
from tracepin.linking.program import JVM, NATIVE, File, Path, Place, Program, nearest
from tracepin.linking.signatures import is_final
from tracepin.syntax.outline import Declaration, bare

# Packages that are in a tree only if its folders say so, which saves searching for them.
PLATFORM = re.compile(r"(?:java|javax|android|androidx|dalvik|kotlin|kotlinx|org\.json|std)\b")

_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.`]+)", re.MULTILINE)
# Each starts with a literal, which is many times faster to scan for than a choice.
_TOP_NAMES = [
    *(rf"{kind}\s+(?!class )(\w+)" for kind in ("class", "interface", "object", "enum", "record")),
    r"typealias (\w+)",
    r"\n(?:[\w@][^\n={]*? )?(?:fun|val|var)\s(?!interface )(?:<[^\n(=]*?> )?(?:[^\n(=:]*\.)?(\w+)",
]
# The build writes these, and nearly every file uses them.
_GENERATED = ("R", "BR", "BuildConfig")
_RARE_NAME_CHARS = 8
_MAX_ALIASES = 4
# A call that may run the code of more files than this tells nothing, so they are not parsed.
_CROWD_FILES = 12
_DEFINITION = (
    r"\b(?:class|struct|enum|mixin|impl|implementation|fn|func|function|define)\s[^\n(=;]*?\b{0}\b"
    r"|^(?:\w[^\n(]*)?\b{0}(?:\[\w*\])?\s*(?::[^\n=]*)?="
    r"|^[^\n(=.]*\b{0}\s*\([^;{{}}]*\)[\w\s]*(?::[^;{{}}]*)?(?:\{{|=>)"
)
# How Java and Kotlin name a superclass. An interface can stand anywhere in a list.
_EXTENDING = ("extends {}", " {}(", " {}<", ".{}(", ".{}<", ".{} ", ": {} {{")
_OPEN = ("open ", "abstract ", "sealed ")
# What comes before the `class that` of a comment, and not before a declaration.
_PROSE = re.compile(r"//|\*\s(?!.*\*/)")
_SUBTYPE = (
    r"\A[^\n]*?(?:\b(?:extends|implements|with|impl)\s+(?:[\w.<>,\s]*[\s.,])?{0}\b(?![.>])"
    r"|\bnew (?:\w+\.)*{0}(?:<.*>)?\([^;{{]*\)\s*\{{"
    r"|(?:^\s*(?:\(.*)?\)|\b(?:class|struct|object|interface|constructor)\b[^\n]*?)\s*:[^\n={{:]*\b{0}\b"
    r"|^\s*(?:[\w.<>]+(?:\([^()\n]*\))?, )*(?:\w+\.)*{0}(?:<.*>)?(?:\(.*\))?(?: by .*)?\s*[,{{]"
    r"|^\s*(?:\w+\.)*{0}(?:<.*>)?\(?$)"
)


class Classes:
    def __init__(self, program: Program) -> None:
        self._program = program

    def qualified(self, name: str) -> list[Place]:
        """The JVM class `a.b.Outer.Inner`. Several flavours or modules may each have one."""
        words = name.replace("$", ".").split(".")
        first = next((i for i, word in enumerate(words) if word[:1].isupper()), len(words) - 1)
        files = self._in_package(".".join(words[:first]), words[first])
        return _nested([file.places[0] for file in files], words[first:])

    def named(self, written: str, place: Place) -> list[Place]:
        """The class that this type name means here; none if it is not in the source."""
        return self.resolved(written, place)[0]

    def resolved(self, written: str, place: Place) -> tuple[list[Place], str, Place]:
        """As `named`, with the type and the place that any aliases lead to."""
        for _ in range(_MAX_ALIASES):
            key = "class", written, Place(place.file, place.declaration)
            found = self._program.remember(key, partial(self._named, written, key[2]))
            if not found or "typealias" not in found[0].declaration.modifiers:
                return found, written, place
            written, place = found[0].declaration.type or "", found[0].outside
        return [], written, place

    def top_level(self, name: str, file: File) -> list[tuple[Place, str]]:
        """Where a name that no class around it declares may come from, and its name there."""
        return self._program.remember(("top", name, file), lambda: self._top_level(name, file))

    def lineage(self, owner: Place) -> list[Place]:
        """The class, then its supertypes in the source, nearest first."""

        def work() -> list[Place]:
            found = [own]
            for each in found:
                for name in each.declaration.supertypes:
                    found += [p for p in self.named(name, each.outside) if p not in found]
            return found

        own = Place(owner.file, owner.declaration)
        return self._program.remember(("lineage", own), work)

    def type_names(self, owner: Place) -> set[str]:
        """The short names of the class and all its supertypes, those of libraries too."""
        declarations = [each.declaration for each in self.lineage(owner)]
        return {n.rpartition(".")[2] for d in declarations for n in (d.name, *d.supertypes) if n}

    def subtypes(self, owner: Place) -> list[Place]:
        """At any depth, anonymous ones included."""
        return self.overriding(owner, "") or []

    def overriding(self, owner: Place, declaring: str) -> list[Place] | None:
        """The subtypes that may declare this method. None if there is a crowd of them."""
        owner = Place(owner.file, owner.declaration)
        key = "subtypes", owner, declaring
        return self._program.chain(key, lambda: self._subtypes(owner, declaring))

    def members(self, owner: Place, name: str) -> list[Place]:
        """What the class or its companion declares under this name, without what it inherits."""
        declaration = owner.declaration
        found = [owner.at(each) for each in declaration.members_named.get(name, ())]
        if found or owner.file.family != NATIVE or declaration.kind != "class":
            return found
        files = self._program.holding([f"{declaration.name}::{name}"], languages=NATIVE)
        defined = [
            place
            for file in files
            for place in file.places
            if place.declaration.name == name
            and (place.declaration.receiver_type or "").rpartition(".")[2] == declaration.name
        ]
        return nearest(defined, owner.file)

    def functions(self, name: str, file: File) -> list[Place] | None:
        """Every method of this name, for a receiver of unknown type. None if there is a crowd."""
        near = (
            rf"(?:\bfun\s[^\n(]*|^[ \t]*(?!return|else|new)[\w<>\[\],.:*&@ ]*\w[>\]*&]* +){name}\("
        )
        if file.family != JVM:
            near = _DEFINITION.format(re.escape(name))
        program, texts = self._program, [f"{name}("]
        paths = program.remember(
            ("functions", name, file.family),
            lambda: program.sift(program.search(texts), texts, near, file.family),
        )
        if len(paths) > _CROWD_FILES:
            return None
        return [
            place
            for each in program.open(paths)
            for place in each.places
            if place.declaration.name == name and place.declaration.kind == "function"
        ]

    def _named(self, written: str, place: Place) -> list[Place]:
        written = bare(written)
        first, *rest = words = written.replace("::", ".").split(".")
        for holder in place.declaration.outward():
            if found := _nested([Place(place.file, holder)], words):
                return found
        if place.file.family != JVM:
            return _nested([home for home, _ in self.top_level(words[-1], place.file)], words[-1:])
        if not first[:1].isupper():
            return self.qualified(written) if rest else []
        homes = self.top_level(first, place.file)
        found = [each for home, name in homes for each in _nested([home], [name, *rest])]
        if found or first in place.file.outline.imports:
            return found
        owners = [Place(place.file, d) for d in place.declaration.outward() if d.supertypes]
        return _nested([parent for owner in owners for parent in self.lineage(owner)[1:]], words)

    def _top_level(self, name: str, file: File) -> list[tuple[Place, str]]:
        outline = file.outline
        if _declares(outline.root, name):
            return [(file.places[0], name)]
        if file.family != JVM:
            name = outline.imports.get(name, name).rpartition(".")[2]
            files = self._program.holding([name], _DEFINITION.format(re.escape(name)), file.family)
            homes = [each.places[0] for each in files if _declares(each.outline.root, name)]
            return [(home, name) for home in nearest(homes, file)]
        imported = outline.imports.get(name)
        packages = [outline.package, *outline.wildcard_imports]
        for path in [imported] if imported else [f"{package}.{name}" for package in packages]:
            holder, _, own_name = path.rpartition(".")
            if re.search(r"(?:^|\.)[A-Z]", holder):
                homes = [
                    home
                    for home in self.qualified(holder.removesuffix(".Companion"))
                    if _declares(home.declaration, own_name)
                ]
            else:
                homes = [
                    each.places[0]
                    for each in self._in_package(holder, own_name, is_expected=bool(imported))
                ]
            if homes:
                return [(home, own_name) for home in nearest(homes, file)]
        return []

    def _in_package(self, package: str, name: str, *, is_expected: bool = True) -> list[File]:
        """The JVM files of a package that declare this name at their top."""
        program, wanted = self._program, name.encode(errors="replace")

        def among(paths: list[Path]) -> list[File]:
            hit = [
                path
                for path, content in zip(paths, program.contents(paths), strict=True)
                if wanted in content and (package, name) in self._top_names(path)
            ]
            return [file for file in program.open(hit) if _declares(file.outline.root, name)]

        def work() -> list[File]:
            folder = program.in_folder(package.replace(".", "/"))
            found = among(program.named(name))
            if found or name in _GENERATED:
                return found
            found = among(folder)
            if found or PLATFORM.match(package) or (folder and not is_expected):
                return found
            # Neither Kotlin nor every build insists that folders follow packages.
            # `package a.b` is also in every file of the packages below it.
            is_by_name = not package or (folder and len(name) >= _RARE_NAME_CHARS)
            return among(program.search([name if is_by_name else f"package {package}"]))

        return program.remember(("package", package, name, is_expected), work)

    def _top_names(self, path: Path) -> set[tuple[str, str]]:
        """(package, name) for all that a file may declare at its top, without parsing it."""

        def work() -> set[tuple[str, str]]:
            is_jvm = language_of(path[1]) in JVM
            text = self._program.bytes_of(path).decode("utf-8-sig", "replace") * is_jvm
            package = found[1].replace("`", "") if (found := _PACKAGE.search(text)) else ""
            return {(package, n) for each in _TOP_NAMES for n in re.findall(each, f"\n{text}")}

        return self._program.remember(("top names", path), work)

    def _subtypes(self, owner: Place, declaring: str) -> list[Place] | None:
        declaration, program = owner.declaration, self._program
        if not declaration.name or is_final(owner):
            return []
        is_local = declaration.modifiers & {"private", "enum"}
        family = [] if is_local else [(declaration.name, "interface" in declaration.modifiers)]
        paths: list[Path] = []
        for name, is_interface in family:
            work = partial(self._extending, name, is_interface, owner.file.family)
            own_paths, children = program.remember(("extending", name, is_interface), work)
            paths += own_paths
            family += [each for each in children if each not in family]
        # A file that only calls the method on something has no override of it.
        is_narrow = bool(declaring) and owner.file.family == JVM
        near = rf"\A[^\n]*?(?:(?<![.\w])|\bfun\b.*){re.escape(declaring)}(?!\w)" * is_narrow
        paths = program.sift(dict.fromkeys(paths), [declaring or "\n"], near)
        if is_narrow and len(paths) > _CROWD_FILES:
            return None
        files = program.open(paths)
        return [
            place
            for file in dict.fromkeys([owner.file, *files])
            for place in file.places
            if not is_narrow or self.members(place, declaring)
            if place.declaration.supertypes and owner in self.lineage(place)[1:]
        ]

    def _extending(
        self, name: str, is_interface: bool, languages: frozenset[str]
    ) -> tuple[list[Path], list[tuple[str, bool]]]:
        """By text alone: the files that may extend the type, and their types that are open."""
        program, word = self._program, re.escape(name)
        texts = (
            [f.format(name) for f in _EXTENDING]
            if languages == JVM and not is_interface
            else [name]
        )
        paths = program.sift(program.search(texts), texts, _SUBTYPE.format(word), languages)
        children = [
            (child, is_interface)
            for path in paths
            for child, is_interface, header in self._open_types(path)
            if child != name and name in header and re.search(rf"\b{word}\b", header)
        ]
        return paths, children

    def _open_types(self, path: Path) -> list[tuple[str, bool, str]]:
        """By text alone: each one's name, whether it is an interface, and its header."""

        def work() -> list[tuple[str, bool, str]]:
            text = self._program.bytes_of(path).decode(errors="replace")
            is_closed = path[1].endswith(".kt")
            return [
                (found[1], kind == "interface", found[2])
                for kind in ("class", "interface")
                for found in re.finditer(rf"{kind} (\w+)(?=([^{{;]{{0,3000}}))", text)
                if not text.endswith("final ", 0, found.start())
                if not _PROSE.search(text, text.rfind("\n", 0, found.start()) + 1, found.start())
                if kind == "interface" or not is_closed or text.endswith(_OPEN, 0, found.start())
            ]

        return self._program.remember(("open types", path), work)


def _declares(holder: Declaration, name: str) -> bool:
    return any(each.name == name for each in holder.variables) or any(
        (each.name == name and (holder.kind != "file" or each.kind != "constructor"))
        or ("companion" in each.modifiers and _declares(each, name))
        for each in holder.members
    )


def _nested(holders: list[Place], names: list[str]) -> list[Place]:
    for name in names:
        holders = [
            holder.at(member)
            for holder in holders
            for member in holder.declaration.members
            if member.kind == "class" and member.name == name
        ]
    return holders
