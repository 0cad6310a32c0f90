"""Which declarations of one file a frame's name can mean.

A short name proves nothing: the package, the namespaces and every class around it must agree.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tracepin.linking.facts.files import File
from tracepin.linking.resolve.classes import Classes
from tracepin.linking.resolve.spelling import CONSTRUCTOR, STATIC_INITIALIZER, FrameName
from tracepin.syntax.outline import Call, Declaration, Variable, bare

_ACCESSOR = re.compile(r"[gs]et([A-Z]\w*)")


@dataclass(frozen=True)
class Meaning:
    """The code that a frame may have been running."""

    # What a reader would call it: a function; the class or file, for code outside any.
    declaration: Declaration
    # Those whose own statements it is. For a lambda's frame, each lambda that it may be.
    bodies: tuple[Declaration, ...]
    line: int

    def covers(self, line: int) -> bool:
        return any(_is_own_line(body, line) for body in self.bodies)

    @property
    def calls(self) -> list[Call]:
        return [call for body in self.bodies for call in body.calls]


def _is_own_line(body: Declaration, line: int) -> bool:
    # A class's own code is its initializers, which lie between its members.
    others = [each for each in body.members if each.name] if body.kind in ("class", "file") else []
    return body.start_line <= line <= body.end_line and not any(
        each.start_line <= line <= each.end_line for each in others
    )


def meanings(name: FrameName, file: File) -> list[Meaning]:
    if not name.is_jvm:
        found = [each for each in file.outline.declarations if _is_native(name, each, file)]
        return [_meaning(each, name.in_lambda, inlines=True) for each in found]
    if file.outline.package != name.package:
        return []
    inlines = file.language == "kotlin"
    holders = _classes(name.path[0], file)
    *between, last = name.path[1:] or [""]
    if name.in_lambda:
        return _lambdas(_descend(holders, name.path[1:]))
    if not name.in_anonymous_class:
        # Kotlin moves a companion's static functions, and its initializer, to the outer class.
        for part in between:
            holders = [each for holder in holders for each in _inside(holder, part)]
        found = [each for holder in holders for each in _members(holder, last)]
        if not inlines:
            found = [each for each in found if each.kind != "class"] or found
        return [_meaning(each, False, inlines) for each in _by_signature(found, name.parameters)]
    scopes = _descend(holders, tuple(between))
    methods = [
        _meaning(member, False, inlines)
        for holder, _ in scopes
        for inner in _unnamed(holder)
        if inner.kind == "class"
        for member in inner.members
        if member.name == last
    ]
    # Kotlin compiles a lambda for a one-method interface to a class with that method.
    return methods or (_lambdas(scopes) if inlines and last[0] != "<" else [])


def declared_as(name: FrameName, file: File) -> list[Declaration]:
    """The class of this name. For a numbered one, each lambda and object that it may be."""
    holders = _classes(name.path[0], file) if file.outline.package == name.package else []
    if name.in_anonymous_class:
        scopes = _descend(holders, name.path[1:])
        found = [each for holder, _ in scopes for each in _unnamed(holder)]
        # javac numbers only the classes. Lambdas get theirs from D8, behind `$$`.
        objects = [each for each in found if each.kind == "class"]
        if name.in_lambda:
            return [each for each in found if each not in objects]
        return found if file.language == "kotlin" else objects
    for part in name.path[1:]:
        holders = [each for holder in holders for each in _inside(holder, part)]
    return holders


def _classes(name: str, file: File) -> list[Declaration]:
    """A top-level class, or the file itself under the name that Kotlin gives it."""
    found = [
        each for each in file.outline.root.members if each.kind == "class" and each.name == name
    ]
    return found or ([file.outline.root] if name == facade_of(file) else [])


def facade_of(file: File) -> str | None:
    if file.language != "kotlin":
        return None
    stem = re.sub(r"\W", "_", PurePosixPath(file.path).stem)
    return file.outline.jvm_name or f"{stem[:1].upper()}{stem[1:]}Kt"


def files_of_class(classes: Classes, name: FrameName) -> list[File]:
    """Those that declare the outermost class, which Kotlin may have made of a file."""
    facts, outermost = classes.facts, name.path[0]
    if found := classes.qualified(f"{name.package}.{outermost}".lstrip(".")):
        return [place.file for place in found]
    stem = outermost.removesuffix("Kt")
    paths = [*facts.named(stem), *facts.named(stem[:1].lower() + stem[1:])] * (stem != outermost)
    chosen = rf'JvmName\("{re.escape(outermost)}"'
    paths += facts.matching(facts.in_folder(name.package.replace(".", "/")), chosen)
    files = facts.open(paths, ["kotlin"])
    return [f for f in files if (f.outline.package, facade_of(f)) == (name.package, outermost)]


def _meaning(declaration: Declaration, in_lambda: bool, inlines: bool) -> Meaning:
    # Only the compiler knows which of Kotlin's lambdas it copied into their function.
    lambdas = tuple(_own_lambdas(declaration)) if inlines or in_lambda else ()
    bodies = lambdas if in_lambda else (declaration, *lambdas)
    if declaration.kind == "constructor" and declaration.owner and not inlines:
        bodies += (declaration.owner,)  # Java copies the initializers into each constructor.
    return Meaning(declaration, bodies, declaration.line)


def _own_lambdas(holder: Declaration) -> Iterator[Declaration]:
    for member in holder.members:
        if member.kind == "lambda":
            yield member
            yield from _own_lambdas(member)


def _unnamed(holder: Declaration) -> Iterator[Declaration]:
    """Lambdas and anonymous classes at any depth, except those of a named class inside."""
    for member in holder.members:
        if not member.name:
            yield member
        if not (member.name and member.kind == "class"):
            yield from _unnamed(member)


def _inside(holder: Declaration, name: str) -> list[Declaration]:
    """Classes by name, including those declared inside a function."""
    direct = [each for each in holder.members if each.name == name]
    return direct or [
        each for each in holder.inward() if each.name == name and each.owner is not None
    ]


def _descend(
    holders: list[Declaration], path: tuple[str, ...]
) -> list[tuple[Declaration, Variable | None]]:
    """Follows the names around a lambda. Kotlin also names one after the variable that gets it."""
    scopes: list[tuple[Declaration, Variable | None]] = [(holder, None) for holder in holders]
    for part in path:
        inner: list[tuple[Declaration, Variable | None]] = []
        for holder, _ in scopes:
            around = [holder, *holder.companions, *_unnamed(holder)]
            named = [each for outer in around for each in _members(outer, part)]
            variables = [(o, v) for o in around for v in o.variables if v.name == part]
            # A property comes before a local of its name.
            properties = [(o, v) for o, v in variables if o.kind in ("class", "file")]
            inner += [(each, None) for each in dict.fromkeys(named)] or properties or variables
        # Past the first function come names that the compiler made up.
        if inner or all(holder.kind in ("class", "file") for holder, _ in scopes):
            scopes = inner
    return scopes


def _lambdas(scopes: list[tuple[Declaration, Variable | None]]) -> list[Meaning]:
    found = []
    for holder, variable in scopes:
        bodies = tuple(each for each in _unnamed(holder) if each.kind == "lambda")
        if variable:
            first = next((each for each in bodies if each.start_line >= variable.line), None)
            bodies = (first, *_own_lambdas(first)) if first else ()
        if bodies:
            found.append(Meaning(holder, bodies, variable.line if variable else holder.line))
    return found


def _members(holder: Declaration, name: str) -> list[Declaration]:
    if name == CONSTRUCTOR:
        return [*(each for each in holder.members if each.kind == "constructor"), holder]
    if name == STATIC_INITIALIZER:
        return [holder, *holder.companions]
    found = [each for each in holder.members if each.name == name]
    if not found and (accessor := _ACCESSOR.fullmatch(name)):
        names = {accessor[1], accessor[1][0].lower() + accessor[1][1:]}
        found = [each for each in holder.members if each.kind == "accessor" and each.name in names]
    return found or [each for inner in holder.companions for each in _members(inner, name)]


def _by_signature(found: list[Declaration], types: tuple[str, ...] | None) -> list[Declaration]:
    """Narrows overloads, where exactly the written types fit. Generics and Kotlin may hide them."""

    def written(declaration: Declaration) -> list[str]:
        return [bare(each.type or "").rpartition(".")[2].lower() for each in declaration.parameters]

    wanted = [each.lower() for each in types or ()]
    return [each for each in found if types is not None and written(each) == wanted] or found


def _is_native(name: FrameName, declaration: Declaration, file: File) -> bool:
    is_written = declaration.has_body and "macro" not in declaration.modifiers
    if declaration.name != name.function or declaration.kind == "class" or not is_written:
        return False
    written = tuple(declaration.symbol.split("."))
    if name.path[-len(written) :] != written:
        return False
    around = name.path[: -len(written)]
    if file.language == "rust":
        return _is_in_module(around, file)
    spaces = re.findall(r"\bnamespace\s+([\w:]+)", file.source.text)
    return set(around) <= {part for space in spaces for part in space.split("::")}


def _is_in_module(modules: tuple[str, ...], file: File) -> bool:
    """The first is the crate, which no source file names."""
    path = PurePosixPath(file.path.replace("-", "_"))
    known = {*path.parent.parts, path.stem, *re.findall(r"\bmod (\w+)\s*\{", file.source.text)}
    is_root = path.stem in ("lib", "main")
    return set(modules[1:]) <= known and (len(modules) != 1 or is_root)
