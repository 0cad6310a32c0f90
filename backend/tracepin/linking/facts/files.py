"""A parsed file, and a place in it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.source import LineRange, Location
from tracepin.syntax.outline import Call, Declaration, Expression, Name, Outline, Variable
from tracepin.syntax.record import Record

JVM = frozenset({"java", "kotlin"})
NATIVE = frozenset({"c", "cpp", "objc"})
SCRIPT = frozenset({"typescript", "javascript"})


@dataclass(eq=False, repr=False)
class File:
    scope: Scope
    path: str
    language: str
    content_hash: str
    record: Record

    @cached_property
    def outline(self) -> Outline:
        return self.record.outline()

    @cached_property
    def source(self) -> SourceFile:
        """Its text, which is dear, and seldom needed."""
        return self.scope.load(self.path)

    @cached_property
    def family(self) -> frozenset[str]:
        """The languages whose declarations this file can name."""
        families = (each for each in (JVM, NATIVE, SCRIPT) if self.language in each)
        return next(families, frozenset({self.language}))

    @cached_property
    def places(self) -> list["Place"]:
        """The file itself, then every declaration in it."""
        return [Place(self, each) for each in self.outline.root.inward()]

    @cached_property
    def uses(self) -> dict[str, list[tuple[Call | Name, "Place"]]]:
        found = defaultdict(list)
        for place in self.places:
            for use in place.declaration.uses:
                found[use.name].append((use, place))
        for alias in self.outline.imports.keys() & found.keys():
            if (name := self.unaliased(alias)) != alias:
                found[name] += found[alias]
        return dict(found)

    def unaliased(self, name: str) -> str:
        """Kotlin can import a function under another name."""
        return self.outline.imports.get(name, name).rpartition(".")[2]


@dataclass(slots=True, unsafe_hash=True)  # a frozen one takes three times as long to make
class Place:
    """A declaration in its file, with what is known of the arguments that it was called with."""

    file: File
    declaration: Declaration
    bindings: Mapping[Variable, "Value"] = field(default_factory=dict, compare=False)
    caller: "Place | None" = field(default=None, compare=False)

    def at(self, declaration: Declaration) -> "Place":
        return Place(self.file, declaration, self.bindings, self.caller)

    def given(self, bindings: Mapping[Variable, "Value"]) -> "Place":
        if not bindings:
            return self
        return Place(self.file, self.declaration, {**self.bindings, **bindings}, self.caller)

    @property
    def plain(self) -> "Place":
        """Whoever calls it."""
        return Place(self.file, self.declaration)

    @property
    def outside(self) -> "Place":
        return self.at(self.declaration.owner or self.declaration)

    @property
    def around(self) -> list["Place"]:
        """This one, then those that hold it."""
        return [self.at(each) for each in self.declaration.outward()]

    def location(self, line: int | None = None, end_line: int | None = None) -> Location:
        start = line or self.declaration.line
        return Location(
            codebase_id=self.file.scope.codebase_id,
            file_path=self.file.path,
            line_range=LineRange(start=start, end=max(end_line or start, start)),
            symbol=self.declaration.symbol or None,
            content_hash=self.file.content_hash,
            revision=self.file.scope.revision,
        )

    def holds(self, location: Location) -> bool:
        """Whether the location overlaps the declaration."""
        ours, lines = (self.file.scope.codebase_id, self.file.path), location.line_range
        overlaps = (
            lines.start <= self.declaration.end_line and self.declaration.start_line <= lines.end
        )
        return overlaps and ours == (location.codebase_id, location.file_path)


# An expression, and the place whose names it uses.
Value = tuple[Expression, Place]


def nearest(places: list[Place], file: File) -> list[Place]:
    """Of equal names in several modules, those whose folder shares most with this file's."""

    def shared(place: Place) -> int:
        if place.file.scope is not file.scope:
            return -1
        # Source sets of one module, such as two flavours, are equally near.
        ours, theirs = (f"/{f.path}".partition("/src/")[0].split("/") for f in (file, place.file))
        pairs = [*zip(ours, theirs, strict=False)]
        return next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))

    best = max(map(shared, places), default=0) if places[1:] else None
    return [place for place in places if best is None or shared(place) == best]
