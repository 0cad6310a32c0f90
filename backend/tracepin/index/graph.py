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
from tracepin.linking.names import Names
from tracepin.linking.program import File, Place, Program
from tracepin.linking.sections import Sections
from tracepin.linking.signatures import can_be_overridden
from tracepin.linking.tables import tracing_calls
from tracepin.linking.values import ANY, NUMBER
from tracepin.syntax.outline import Call, Name, spelled

# Most lines that only use a name fail this, which spares parsing their files.
_MAY_DECLARE = (
    r"\b(?:class|interface|object|enum|record|struct|trait|mixin|fun|fn|func|function|define)\b"
    r"[^\n=]*?\b{0}\b|^(?:[ \t]*@\w+\(.*\))?[^\n(=]*(?<![.\w]){0}\s*[(<]|\b{0}\s*[:=][^\n]*=>"
)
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
        self._program = Program(scopes, with_tests=True)
        self._names = Names(self._program)
        self._sections = Sections(self._names)
        self._deadline = time.monotonic() + scopes[0].limits.search_timeout_s

    def named(self, written: str, limit: int) -> Symbols:
        """Classes and functions called `warm`, `Cache.warm` or `com.example.Cache#warm`."""
        symbol = symbol_in(written)
        ((places, gaps),) = self._program.settle([symbol], self._declared)
        return self._symbols(places, limit, gaps)

    def at(self, locations: Sequence[Location]) -> Symbols:
        """The declarations of these chunks."""
        scopes = {scope.codebase_id: scope for scope in self._program.scopes}
        places = [
            place
            for at in locations
            for file in self._program.open([(scopes[at.codebase_id], at.file_path)])
            for place in _declarations(file)
            if place.declaration.symbol == at.symbol
            and place.declaration.start_line <= at.line_range.end
            and place.declaration.end_line >= at.line_range.start
        ]
        return self._symbols(list(dict.fromkeys(places)), len(places), [])

    def _symbols(self, places: list[Place], limit: int, gaps: list[str]) -> Symbols:
        described = self._program.settle(places[:limit], self._without_callers)
        gaps = gaps + [gap for _, more in described for gap in more]
        for place, (definition, _) in zip(places, described, strict=False):
            ((files, more),) = self._program.settle([place], self._files_naming)
            # A job for each file, since each job may take only so many steps.
            found = self._program.settle(files, partial(self._calls_to, place))
            edges = _ordered(edge for each, _ in found for edge in each)
            definition.tests = [e for e in edges if is_test(e.location.file_path)]
            definition.callers = [e for e in edges if not is_test(e.location.file_path)]
            gaps += more + [gap for _, each in found for gap in each]
        definitions = [definition for definition, _ in described]
        return Symbols(definitions=definitions, definition_count=len(places), gaps=sorted({*gaps}))

    def _declared(self, symbol: str) -> list[Place]:
        *before, name = symbol.split(".")
        if not (name and name.isprintable()):
            return []
        paths = self._program.search([name])
        if before and before[-1][:1].isupper():
            paths = self._program.sift(paths, before[-1:])
        paths = self._program.sift(paths, [name], _MAY_DECLARE.format(re.escape(name)))
        files = self._program.open(sorted(paths, key=lambda path: is_test(path[1])))
        places = [place for file in files for place in _declarations(file)]
        for spelling in readings(symbol):
            if found := [p for p in places if spelling in spellings(p.declaration.symbol)]:
                return sorted(found, key=partial(_order, symbol, spelling))
        return []

    def _files_naming(self, target: Place) -> list[File]:
        name, family = target.declaration.name, target.file.family
        if self._is_late():
            return []
        if "private" in target.declaration.modifiers:
            return [target.file]
        near = rf"\b{re.escape(name)}\s*[({{<]|::{re.escape(name)}\b"
        paths = self._program.sift(self._program.search([name]), [name], near, family)
        # A common name is in more files than are read, so those that know its class go first.
        owner = target.declaration.symbol.partition(".")[0]
        knowing = set(self._program.sift(paths, [owner]))
        return self._program.open(sorted(paths, key=lambda p: (p not in knowing, is_test(p[1]))))

    def _calls_to(self, target: Place, file: File) -> list[Edge]:
        names, edges = self._names, []
        above = names.classes.lineage(target.outside)
        for place in [] if self._is_late() else file.places:
            for use in _uses(place, target.declaration.name):
                members = names.members(use, place)[0]
                # Through a supertype, or a receiver whose type is not known.
                may_reach = not members or any(m in above or m.outside in above for m in members)
                if target in members:
                    is_resolved = not members[1:]
                elif may_reach and isinstance(use, Call):
                    if target not in (found := names.callees(use, place)).places:
                        continue
                    is_resolved = found.is_certain
                else:
                    continue
                edges.append(Edge(location=place.location(use.line), is_resolved=is_resolved))
        return edges

    def _is_late(self) -> bool:
        if is_late := time.monotonic() > self._deadline:
            self._program.gaps.add(
                "Time ran out before every caller was found. Name the class too."
            )
        return is_late

    def _without_callers(self, place: Place) -> Definition:
        names, declaration = self._names, place.declaration
        calls = [(call, part) for part in _body(place) for call in part.declaration.calls]
        callees = [
            Edge(location=each.location(), is_resolved=found.is_certain)
            for call, part in calls
            for found in [names.callees(call, part, "implementations")]
            # A name that many classes have says nothing about an unknown receiver.
            if found.is_certain or len(found.places) <= 3 or found.receiver.classes
            for each in found.places or names.members(call, part)[0]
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
            callees=_ordered(callees),
            overrides=self._relatives(place, lambda owner: names.classes.lineage(owner)[1:]),
            overridden_by=self._relatives(place, names.classes.subtypes)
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
                for member in self._names.classes.members(relative, declaration.name)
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


def _uses(place: Place, name: str) -> Iterator[Call | Name]:
    for call in place.declaration.calls:
        given = (each for each in call.arguments if isinstance(each, Name))
        yield from (each for each in given if each.is_reference and each.name == name)
        if call.name == name:
            yield call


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
