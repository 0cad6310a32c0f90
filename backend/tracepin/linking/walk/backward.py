"""From every statement that has an effect, back to all the code that may lead to one.

A large app has too much code below a section to walk it all, but few statements that sleep, or that
call the service which the trace names. What this finds is more than can run. A walk forward keeps
to it, and checks each edge as it does any other.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import File, Place, Value
from tracepin.linking.facts.tree import word_pattern
from tracepin.linking.resolve.resolver import Resolver, TooMuchCode
from tracepin.linking.resolve.users import callers
from tracepin.linking.tables import all_callbacks, calling_members, is_listed
from tracepin.linking.walk.edges import Use, use_of
from tracepin.linking.walk.holders import Holders
from tracepin.linking.walk.layouts import layouts_with
from tracepin.syntax.outline import Call, Declaration, Expression, Name

_MAX_BODIES = 2500


@dataclass(eq=False)
class Ways:
    bodies: set[Declaration] = field(default_factory=set)
    # For a use that could not be resolved: those of the bodies that it may run.
    guessed: dict[Call | Name, list[Place]] = field(default_factory=lambda: defaultdict(list))
    gaps: list[Doubt] = field(default_factory=list)


def ways_to(
    resolver: Resolver,
    cues: Collection[str],
    is_sought: Callable[[Use], bool],
    languages: frozenset[str],
) -> Ways:
    """`cues` are the names of such calls. After a `+` stands a word that the file must hold too."""
    search, facts = _Search(resolver), resolver.facts
    try:
        for name, _, word in (cue.partition("+") for cue in cues):
            paths = [p for p in facts.mentioning(name) if not word or p in facts.mentioning(word)]
            files = facts.open(paths, languages)
            search.ways.gaps += facts.misparsed(name, files)
            for node, place in facts.using(name, files):
                if getattr(node, "is_reference", False):
                    search.follow(node, place, None)
                elif is_sought(use_of(resolver, node, place, is_thorough=False)):
                    search.add(place)
        search.go_back()
    except TooMuchCode:
        search.ways.gaps.append(doubt("too_many_ways"))
    resolver.start_over()
    return search.ways


class _Search:
    def __init__(self, resolver: Resolver) -> None:
        self.ways, self._resolver, self._facts = Ways(), resolver, resolver.facts
        self._found: list[Place] = []

    def add(self, place: Place) -> None:
        if place.declaration not in self.ways.bodies:
            self.ways.bodies.add(place.declaration)
            self._found.append(place.plain)

    def follow(self, value: Expression, place: Place, code: Place | None) -> None:
        """To the calls that may run a lambda, a reference or an object's method: the `code`."""
        self._note(Holders(self._resolver, code).runners(value, place), code)

    def go_back(self) -> None:
        for count, place in enumerate(self._found):
            if count > _MAX_BODIES:
                raise TooMuchCode
            body = place.declaration
            if body.kind == "lambda":
                self.follow(body, place.outside, place)
                self._called_back(place)
            elif body.kind == "accessor":
                self._accessor(body.name, place)
            elif body.kind == "function":
                self._function(place)
            else:
                self._initializer(place if body.kind != "constructor" else place.outside, place)

    def _note(self, runners: Iterable[tuple[Call | Name, Place]], code: Place | None) -> None:
        for node, place in runners:
            self.add(place)
            if code and code not in self.ways.guessed[node]:
                self.ways.guessed[node].append(code)

    def _function(self, function: Place) -> None:
        resolver, body, owner = self._resolver, function.declaration, function.outside
        for node, place, is_sure in callers(resolver, function) or ():
            if isinstance(node, Name):
                self.follow(node, place, function)
            else:
                is_guess = not is_sure and not is_listed(body.name, "universal")
                self._note([(node, place)], function if is_guess else None)
        self._note_misparsed(body.name, function)
        above = resolver.lineage(owner)[1:]
        declared = (each for parent in above for each in resolver.declared(parent, body.name))
        is_apps = any(not each.declaration.is_override for each in declared)
        has_parent = owner.declaration.supertypes and "private" not in body.modifiers
        # Java needs no @Override.
        may_override = body.is_override or (function.file.language == "java" and has_parent)
        is_for_others = (may_override and not is_apps) or is_listed(body.name, "implicit")
        if owner.declaration.kind == "class" and is_for_others and "static" not in body.modifiers:
            self._called_back(function)
            if not any(is_listed(each, "hosts") for each in resolver.type_names(owner)):
                self._object(owner, function)

    def _object(self, owner: Place, method: Place) -> None:
        """From where it is made, and from the fields and parameters that are of its type."""
        holders = Holders(self._resolver, method)
        for each in (owner, *self._resolver.subtypes(owner)):
            if not (name := each.declaration.name):
                self._note(holders.runners(each.declaration, each.outside), method)
                continue
            files, is_typed = self._files_knowing(each), re.compile(word_pattern(name)).search
            values: list[Value] = [*self._facts.using(name, files)]
            for place in map(each.at, each.declaration.inward()):
                values += [(use, place) for use in _selves(place.declaration)]
            for value in values:
                self._note(holders.runners(*value), method)
            for place in (place for file in files for place in file.places):
                for variable in (*place.declaration.variables, *place.declaration.parameters):
                    if is_typed(variable.type or ""):
                        self._note(holders.users(variable, place), method)

    def _initializer(self, owner: Place, code: Place) -> None:
        resolver, body = self._resolver, owner.declaration
        if body.kind == "class" and not body.name:
            self.add(owner.outside)
            return
        if "companion" in body.modifiers or "constant" in body.modifiers:
            owner = owner.outside
        is_static = "object" in body.modifiers or any(b.kind == "static" for b in body.blocks)
        if body.kind == "file" or (code.declaration is body and is_static):
            parts = (owner.declaration, *owner.declaration.companions)
            names = {n for e in parts for n in (e.name, *e.members_named, *e.variables_named)}
            for name in sorted(names - {""}):
                self._confirm(code, self._files_knowing(owner, name), name.__eq__)
        if body.kind == "class":
            for _, place, _ in callers(resolver, code) or ():
                self.add(place)
            for each in resolver.subtypes(owner):
                for maker in (each.declaration, *each.declaration.constructors):
                    self.add(each.at(maker))
            self._note_misparsed(body.name, owner)
            self._injected(owner, code)

    def _injected(self, owner: Place, code: Place) -> None:
        resolver, facts, body = self._resolver, self._facts, owner.declaration
        layouts = layouts_with(facts, owner) if body.supertypes else []
        inflating = facts.open(path for name in layouts for path in facts.mentioning(name))
        self._confirm(code, inflating, lambda name: name in ("inflate", "setContentView"))
        marks = {mark.name for each in (body, *body.constructors) for mark in each.annotations}
        is_view_model = any(name.endswith("ViewModel") for name in resolver.type_names(owner))
        for above in resolver.lineage(owner) if "Inject" in marks or is_view_model else ():
            files = self._files_knowing(above)
            for place in (place for file in files for place in file.places):
                user = place.declaration
                needs = any(above.declaration.name == each.type for each in user.parameters)
                if user.kind in ("class", "constructor") and needs:
                    self.add(place)  # What needs it is made with it.
                for variable in (v for v in user.variables if "delegated" in v.modifiers):
                    self._confirm(code, [place.file], variable.name.__eq__)
            self._confirm(code, files, lambda name: name == "get" or is_listed(name, "providing"))

    def _called_back(self, code: Place) -> None:
        """The calls that `callbacks.toml` and `members.toml` give as ways to it."""
        facts, body = self._facts, code.declaration
        taker = body.passed_to.name if body.passed_to else None
        named = (e for e in code.around if e.declaration.kind == "class" and e.declaration.name)
        owner, type_names = next(named, code), self._resolver.type_names(code.outside)
        for row in all_callbacks():
            is_base = bool(body.name and type_names & {*(row.base or "").split()})
            is_run = body.name and re.fullmatch(row.runs, body.name)
            if is_base or is_run or taker in row.heard_by:
                files = self._files_knowing(owner)
                # A listener of that kind is heard anywhere only if some file sets one.
                if is_base or (row.anywhere and any(map(facts.mentioning, row.heard_by))):
                    files = facts.open(facts.matching(facts.code_paths, rf"\.(?:{row.names})\b"))
                self._confirm(code, files, re.compile(row.names).fullmatch)
        if names := calling_members(body.name):
            self._confirm(code, self._files_knowing(owner), names.__contains__)

    def _confirm(self, code: Place, files: list[File], is_named: Callable[[str], object]) -> None:
        """Adds the users of such names that have an edge to the code."""
        for file in files:
            names = file.record.used.split()
            for name in (n for n in names if is_named(n) or is_named(f"set{n[:1].upper()}{n[1:]}")):
                for node, place in file.uses.get(name, ()):
                    is_new = place.declaration not in self.ways.bodies
                    edges = use_of(self._resolver, node, place).edges if is_new else []
                    if any(edge.body == code for edge in edges):
                        self.add(place)

    def _accessor(self, name: str, accessor: Place) -> None:
        """A property's users, whichever of its overrides they name."""
        for each in (name, *(f"{verb}{name[:1].upper()}{name[1:]}" for verb in ("get", "set"))):
            files = self._facts.open(self._facts.mentioning(each), accessor.file.family)
            self._confirm(accessor, files, each.__eq__)
        self._note_misparsed(name, accessor)

    def _files_knowing(self, owner: Place, name: str = "") -> list[File]:
        """Its own, and those that name it; or else, for a file's top level, the member."""
        word = owner.declaration.name or name
        is_shared = word and "private" not in owner.declaration.modifiers
        paths = self._facts.mentioning(word) if is_shared else []
        return list(dict.fromkeys([owner.file, *self._facts.open(paths, owner.file.family)]))

    def _note_misparsed(self, name: str, code: Place) -> None:
        facts, is_private = self._facts, "private" in code.declaration.modifiers
        files = [code.file] if is_private else facts.open(facts.mentioning(name), code.file.family)
        self.ways.gaps += facts.misparsed(name, files)


def _selves(body: Declaration) -> Iterator[Name]:
    """Each `this` that it hands over."""
    given = (each for call in body.calls for each in call.arguments)
    return (each for each in given if isinstance(each, Name) and each.name == "this")
