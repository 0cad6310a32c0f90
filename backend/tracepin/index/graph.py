"""Definitions with their callers, callees, overrides, tests and trace labels.

No edge is stored. One file's change can move the edges of any other, so the linker's name
resolution works them out when asked, from the files as they are now.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from pydantic import Field

from tracepin.codebases.scope import Scope
from tracepin.domain.languages import is_test
from tracepin.domain.model import Model
from tracepin.domain.source import Location
from tracepin.index.code import name_order, readings, spellings, symbol_in, weight_of
from tracepin.linking.facts.facts import Facts
from tracepin.linking.facts.files import File, Place
from tracepin.linking.resolve.calls import callees
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.signatures import can_be_overridden
from tracepin.linking.resolve.users import callers
from tracepin.linking.resolve.values import NUMBER
from tracepin.linking.tables import tracing_calls
from tracepin.linking.walk.sections import Sections
from tracepin.syntax.outline import ANY, Call, Name, spelled

# A name in more files than this would take too long to follow.
_MAX_FILES = 1500
_TRACING = re.compile(r"(?i)trac(?:e|ing)|section")


class Edge(Model):
    # A caller's is the line of the call; any other's is that of a declaration.
    location: Location
    # False where it was matched by name alone, or is one of several that the call may run.
    is_resolved: bool = True


class Label(Model):
    line: int
    # Source text. `*` stands for a part that only the running app knows.
    text: str


class Definition(Model):
    location: Location
    kind: str
    is_test: bool
    callers: list[Edge] = Field(default_factory=list)
    callees: list[Edge] = Field(default_factory=list)
    overrides: list[Edge] = Field(default_factory=list)
    overridden_by: list[Edge] = Field(default_factory=list)
    # The callers that are tests.
    tests: list[Edge] = Field(default_factory=list)
    labels: list[Label] = Field(default_factory=list)


class Symbols(Model):
    # Production code first.
    definitions: list[Definition]
    # With those that were past the limit.
    definition_count: int
    # Why something may be missing, each as a sentence.
    gaps: list[str]
    # Reflection, injection and generated code make edges that no text shows.
    verification_required: bool = True


class Graph:
    """For one question: it keeps the files that it has read."""

    def __init__(self, scopes: Sequence[Scope]) -> None:
        self._facts = Facts(scopes, with_tests=True)
        self._resolver = Resolver(self._facts)
        self._sections = Sections(self._resolver)
        self._deadline = time.monotonic() + scopes[0].limits.search_timeout_s

    def named(self, written: str, limit: int) -> Symbols:
        """Classes and functions called `warm`, `Cache.warm` or `com.example.Cache#warm`."""
        return self._symbols(self._declared(symbol_in(written)), limit)

    def at(self, locations: Sequence[Location]) -> Symbols:
        """The declarations of these chunks."""
        scopes = {scope.codebase_id: scope for scope in self._facts.scopes}
        places = [
            place
            for at in locations
            for file in self._facts.open([(scopes[at.codebase_id], at.file_path)])
            for place in _declarations(file)
            if place.declaration.symbol == at.symbol and place.holds(at)
        ]
        return self._symbols(list(dict.fromkeys(places)), len(places))

    def _symbols(self, places: list[Place], limit: int) -> Symbols:
        definitions, gaps = [], set()
        for place in places[:limit]:
            self._resolver.start_over()
            definitions.append(definition := self._without_callers(place))
            is_late = time.monotonic() > self._deadline
            users = None if is_late else callers(self._resolver, place, _MAX_FILES)
            if users is None:
                gaps.add("Time ran out before every caller was found. Name the class too.")
            edges = _ordered(
                Edge(location=at.location(use.line), is_resolved=is_sure or self._is_only(use, at))
                for use, at, is_sure in users or ()
            )
            definition.tests = [e for e in edges if is_test(e.location.file_path)]
            definition.callers = [e for e in edges if not is_test(e.location.file_path)]
        gaps |= {each.text for each in self._facts.gaps()}
        return Symbols(definitions=definitions, definition_count=len(places), gaps=sorted(gaps))

    def _is_only(self, use: Call | Name, place: Place) -> bool:
        """Whether a call of a supertype's method has just one body to run."""
        found = callees(self._resolver, use, place) if isinstance(use, Call) else None
        return bool(found and found.places and found.is_certain)

    def _declared(self, symbol: str) -> list[Place]:
        *before, name = symbol.split(".")
        if not (name and name.isprintable()):
            return []
        paths = self._facts.may_declare(name)
        if before and before[-1][:1].isupper():
            paths = self._facts.matching(paths, re.escape(before[-1]))
        files = (file for file in self._facts.open(paths) if f" {name} " in file.record.declared)
        places = [place for file in files for place in _declarations(file)]
        for spelling in readings(symbol):
            if found := [p for p in places if spelling in spellings(p.declaration.symbol)]:
                return sorted(found, key=partial(_order, symbol, spelling))
        return []

    def _without_callers(self, place: Place) -> Definition:
        resolver, declaration = self._resolver, place.declaration
        calls = [(call, part) for part in _body(place) for call in part.declaration.calls]
        called = [
            Edge(location=each.location(), is_resolved=found.is_certain)
            for call, part in calls
            for found in [callees(resolver, call, part)]
            # A name that many classes have says nothing about an unknown receiver.
            if found.is_certain or len(found.places) <= 3 or found.receiver.classes
            for each in found.places or resolver.members(call, part)[0]
            if each.declaration.name
        ]
        labels = {
            (call.line, text.replace(ANY, "*").replace(NUMBER, "*")): None
            for call, part in calls
            if tracing_calls(call.name) or _TRACING.search(f"{spelled(call.receiver)} {call.name}")
            for opening in self._sections.opened_by(call, part)
            for text in self._sections.labels(opening)
        }
        return Definition(
            location=place.location(declaration.line, declaration.end_line),
            kind=declaration.kind,
            is_test=is_test(place.file.path),
            callees=_ordered(called),
            overrides=self._relatives(place, lambda owner: resolver.lineage(owner)[1:]),
            overridden_by=self._relatives(place, resolver.subtypes)
            if declaration.kind == "class" or can_be_overridden(place)
            else [],
            labels=[Label(line=line, text=text) for line, text in labels],
        )

    def _relatives(self, place: Place, of: Callable[[Place], list[Place]]) -> list[Edge]:
        """For a class, the classes that `of` gives; for a method, its like in those."""
        declaration = place.declaration
        found = of(place) if declaration.kind == "class" else []
        if declaration.kind == "function" and place.outside.declaration.kind == "class":
            found = [
                member
                for relative in of(place.outside)
                for member in self._resolver.declared(relative, declaration.name)
                if len(member.declaration.parameters) == len(declaration.parameters)
            ]
        return _ordered(Edge(location=each.location()) for each in found)


def _declarations(file: File) -> list[Place]:
    return [
        p for p in file.places if p.declaration.name and "companion" not in p.declaration.modifiers
    ]


def _body(place: Place) -> Iterator[Place]:
    """It, and the lambdas and anonymous classes in it."""
    yield place
    for member in place.declaration.members:
        if not member.name or not place.declaration.name:
            yield from _body(place.at(member))


def _order(symbol: str, spelling: str, place: Place) -> tuple[object, ...]:
    path, declaration = place.file.path, place.declaration
    weight = weight_of(path, declaration)
    return *name_order(symbol, spelling, declaration.symbol, path, weight), path, declaration.line


def _ordered(edges: Iterable[Edge]) -> list[Edge]:
    def order(edge: Edge) -> tuple[object, ...]:
        at = edge.location
        return is_test(at.file_path), not edge.is_resolved, at.file_path, at.line_range.start

    first: dict[Location, Edge] = {}
    for edge in sorted(edges, key=order):
        first.setdefault(edge.location, edge)
    return list(first.values())
