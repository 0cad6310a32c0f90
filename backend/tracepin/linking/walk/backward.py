"""From every statement that has an effect, back to all the code that may lead to one.

A large app has too much code below a section to walk it all, but few statements that sleep, or that
call the service which the trace names. What this finds is more than can run. A walk forward keeps
to it, and checks each edge as it does any other.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from tracepin.domain.source import Doubt
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import File, Place, Value
from tracepin.linking.facts.tree import word_pattern
from tracepin.linking.resolve.resolver import Resolver, TooMuchCode
from tracepin.linking.resolve.types import supertypes_outside
from tracepin.linking.resolve.users import callers
from tracepin.linking.tables import all_callbacks, calling_members, is_listed, matches
from tracepin.linking.walk.edges import Use, is_static, use_of
from tracepin.linking.walk.holders import Holders
from tracepin.linking.walk.layouts import layouts_with
from tracepin.syntax.outline import Call, Declaration, Name

# That are searched back from one statement: at first, at most, and however many there are.
NEAR_BODIES, FAR_BODIES, _FEWEST_BODIES = 40, 500, 10
# Beyond so many statements, they share the bound.
_SHARING = 4
_RARE_FILES = 6

Node = Call | Name


@dataclass(eq=False)
class Ways:
    # The bodies and the uses that may lead to such statements, each with those statements.
    leading: dict[Declaration | Node, set[Node]] = field(default_factory=lambda: defaultdict(set))
    # For a use that could not be resolved: those of the bodies that it may run.
    guessed: dict[Node, list[Place]] = field(default_factory=lambda: defaultdict(list))
    # Why there may be more ways: to one of the statements, or under None to others.
    gaps: dict[Node | None, list[Doubt]] = field(default_factory=lambda: defaultdict(list))
    # For a statement: code on the way to it that was put where it could not be followed.
    loose: dict[Node, Place] = field(default_factory=dict)
    # The statements whose sleep or timeout is written as a constant.
    timed: set[Node] = field(default_factory=set)

    def is_cut(self, end: Node | None) -> bool:
        return any(each.kind == "bound" for each in self.gaps[end])


def ways_to(
    resolver: Resolver,
    cues: Collection[str],
    is_sought: Callable[[Use], bool],
    languages: frozenset[str],
    most_bodies: int,
    reached: Node | None,
    *,
    is_thorough: bool,
) -> Ways:
    """`cues` are the names of such calls. After a `+` stands a word that the file must hold too.

    It goes back `most_bodies` from each statement. With one that is known to be `reached`, all that
    matters is whether the section reaches no other. Unless it `is_thorough`, as a proof requires,
    it keeps to plain calls of rare names.
    """
    ways, facts = Ways(), resolver.facts
    ends: list[tuple[Node, Place]] = []
    try:
        for name, _, word in (cue.partition("+") for cue in cues):
            paths = [p for p in facts.mentioning(name) if not word or p in facts.mentioning(word)]
            files = facts.open(paths, languages)
            ways.gaps[None] += facts.misparsed(name, files)
            ends += [
                (node, place)
                for node, place in facts.using(name, files)
                if getattr(node, "is_reference", False)
                or is_sought(use_of(resolver, node, place, is_thorough=False))
            ]
        most = min(most_bodies, max(_SHARING * most_bodies // (len(ends) or 1), _FEWEST_BODIES))
        for node, place in sorted(ends, key=lambda end: end[0] is not reached):
            bodies = NEAR_BODIES if node is reached else most
            _go_back(resolver, ways, (node, place), bodies, is_thorough=is_thorough)
            if reached and node is not reached and ways.is_cut(node):
                break
    except TooMuchCode:
        ways.gaps[None].append(doubt("too_much_code"))
    resolver.start_over()
    return ways


def _go_back(
    resolver: Resolver, ways: Ways, start: tuple[Node, Place], most: int, *, is_thorough: bool
) -> None:
    """Breadth first, and by plain calls first, so that the bound cuts off the unlikeliest code."""
    end, home = start
    plain, others, seen = deque[Place](), deque[Place](), set[Declaration]()

    # A coroutine's wait holds a thread only below a `runBlocking`, or the app's wrapper of one.
    is_coroutine = home.file.language == "kotlin" and is_listed(end.name, "timed_suspending")
    suspended = set[Declaration]()
    current: Declaration | None = None

    def lead(node: Node | None, place: Place, waiting: deque[Place]) -> None:
        body = place.declaration
        is_blocking = node and node.name == "runBlocking"
        if is_coroutine and (current is None or current in suspended) and not is_blocking:
            if body.kind == "lambda" or "suspend" in body.modifiers:
                suspended.add(body)
            elif not (node and resolver.members(node, place)[0]):
                return
        for each in (body, node) if node in body.uses and node else (body, *body.uses):
            ways.leading[each].add(end)
        if body not in seen:
            seen.add(body)
            waiting.append(place.plain)

    is_reference = isinstance(end, Name) and end.is_reference
    if not is_reference and use_of(resolver, end, home, is_thorough=False).durations_ms:
        ways.timed.add(end)
    uses = Holders(resolver, None, set()).runners(end, home) if is_reference else [(end, home)]
    for node, user in uses:
        lead(node, user, plain)
    for _ in range(most):
        if not (waiting := plain or others):
            return
        place = waiting.popleft()
        current = place.declaration
        work = partial(_Before, resolver, place, is_thorough=is_thorough)
        before = resolver.remember(("before", place.declaration, is_thorough), work)
        ways.gaps[end] += before.gaps
        if any(each.is_loose for each in before.holders):
            ways.loose.setdefault(end, place)
        for node, user in before.calls:
            lead(node, user, waiting)
        for other in before.others:
            lead(*other, others)
        for node, user in before.guesses:
            ways.guessed[node] += [place] * (place not in ways.guessed[node])
            if node not in before.lent:
                lead(node, user, others)
            for body in user.declaration.outward() if node in before.lent else ():
                for part in (body, node, body.passed_to or node):
                    ways.leading[part].add(end)
    if plain or others:
        ways.gaps[end].append(doubt("too_many_ways", home.location(end.line), name=end.name))


class _Before:
    """The code that may run one body directly."""

    def __init__(self, resolver: Resolver, place: Place, *, is_thorough: bool) -> None:
        self._resolver, self._facts = resolver, resolver.facts
        self.calls: list[tuple[Node, Place]] = []
        # Through a library or an initializer. Without a node, any use in that place.
        self.others: list[tuple[Node | None, Place]] = []
        # Those that a walk forward may not resolve to it.
        self.guesses: list[tuple[Node, Place]] = []
        self.lent: set[Node] = set()  # those of them that lead no further back
        self.gaps: list[Doubt] = []
        self.holders: list[Holders] = []
        body = place.declaration
        if not is_thorough:
            found = callers(resolver, place, _RARE_FILES) if body.name else None
            self.calls += [(node, user) for node, user, is_sure in found or () if is_sure]
            self.calls += [(body.passed_to, place.outside)] if body.passed_to else []
        elif body.kind == "lambda":
            self.guesses += self._holders(place).runners(body, place.outside)
            self._called_back(place)
        elif body.kind == "accessor":
            self._accessor(body.name, place)
        elif body.kind == "function":
            self._function(place)
        else:
            self._initializer(place if body.kind != "constructor" else place.outside, place)

    def _holders(self, code: Place, *, is_object: bool = False) -> Holders:
        self.holders.append(Holders(self._resolver, code, self.lent, is_object=is_object))
        return self.holders[-1]

    def _function(self, function: Place) -> None:
        resolver, body, owner = self._resolver, function.declaration, function.outside
        for node, place, is_sure in callers(resolver, function) or ():
            if isinstance(node, Name):
                self.guesses += self._holders(function).runners(node, place)
            elif not is_sure and not is_listed(body.name, "universal"):
                self.guesses += [(node, place)]
            else:
                self.calls.append((node, place))
        self._note_misparsed(body.name, function)
        for mark in (each for each in body.annotations if each.name == "JvmName"):
            for name in (each for each in mark.arguments if isinstance(each, str)):
                files = self._facts.open(self._facts.mentioning(name), ["java"])
                self.guesses += self._facts.using(name, files)
        is_unseen = owner.declaration.kind == "class" and self._is_called_unseen(function)
        if is_unseen or any(body.is_marked(row.marked) for row in all_callbacks()):
            self._called_back(function)
        if is_unseen and not any(is_listed(e, "hosts") for e in resolver.type_names(owner)):
            self._object(owner, function)

    def _is_called_unseen(self, method: Place) -> bool:
        """By the language, or by a library whose method it overrides."""
        resolver, body, owner = self._resolver, method.declaration, method.outside
        if "operator" in body.modifiers or is_listed(body.name, "implicit"):
            return "static" not in body.modifiers
        if resolver.overrides_own(method):
            return False
        # Java needs no @Override, but whoever writes one writes them all.
        is_unmarked = not any(each.is_override for each in owner.declaration.members)
        may_override = is_unmarked and body.modifiers & {"public", "protected"}
        is_java = method.file.language == "java" and "static" not in body.modifiers
        is_meant = body.is_override or (is_java and may_override) or not owner.declaration.name
        return bool(is_meant and supertypes_outside(resolver, owner))

    def _object(self, owner: Place, method: Place) -> None:
        """From where it is made, and from the fields and parameters that are of its type."""
        holders = self._holders(method, is_object=True)
        for each in (owner, *self._resolver.subtypes(owner)):
            if not (name := each.declaration.name):
                self.guesses += holders.runners(each.declaration, each.outside)
                continue
            files, is_typed = self._files_knowing(each), re.compile(word_pattern(name)).search
            values: list[Value] = [*self._facts.using(name, files)]
            for place in map(each.at, each.declaration.inward()):
                values += [(use, place) for use in _selves(place.declaration)]
            for value in values:
                self.guesses += holders.runners(*value)
            for place in (place for file in files for place in file.places):
                for variable in (*place.declaration.variables, *place.declaration.parameters):
                    if is_typed(variable.type or ""):
                        self.guesses += holders.users(variable, place)

    def _initializer(self, owner: Place, code: Place) -> None:
        resolver, body = self._resolver, owner.declaration
        if body.kind == "class" and not body.name:
            self.others.append((None, owner.outside))
            return
        if "companion" in body.modifiers or "constant" in body.modifiers:
            owner = owner.outside
        if body.kind == "file" or (code.declaration is body and is_static(body, body.blocks)):
            parts = (owner.declaration, *owner.declaration.companions)
            names = {n for e in parts for n in (e.name, *e.members_named, *e.variables_named)}
            for name in sorted(names - {""}):
                self._confirm(code, self._files_knowing(owner, name), name.__eq__)
        if body.kind == "class":
            self.calls += [(node, place) for node, place, _ in callers(resolver, code) or ()]
            for each in resolver.subtypes(owner):
                for maker in (each.declaration, *each.declaration.constructors):
                    self.others.append((None, each.at(maker)))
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
                    self.others.append((None, place))  # What needs it is made with it.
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
            is_global = is_base or body.is_marked(row.marked)
            is_run = body.name and matches(row.runs, body.name)
            if is_global or is_run or taker in row.heard_by:
                files = self._files_knowing(owner)
                # A listener of that kind is heard anywhere only if some file sets one.
                if is_global or (row.anywhere and any(map(facts.mentioning, row.heard_by))):
                    files = facts.open(facts.matching(facts.code_paths, rf"\.(?:{row.names})\b"))
                self._confirm(code, files, partial(matches, row.names))
        if names := calling_members(body.name):
            self._confirm(code, self._files_knowing(owner), names.__contains__)

    def _confirm(self, code: Place, files: list[File], is_named: Callable[[str], object]) -> None:
        """Adds the users of such names that have an edge to the code."""
        for node, place in _uses_named(files, is_named):
            if any(edge.body == code for edge in use_of(self._resolver, node, place).edges):
                self.others.append((node, place))

    def _accessor(self, name: str, accessor: Place) -> None:
        """A property's users, whichever of its overrides they name."""
        for each in (name, *(f"{verb}{name[:1].upper()}{name[1:]}" for verb in ("get", "set"))):
            files = self._facts.open(self._facts.mentioning(each), accessor.file.family)
            self._confirm(accessor, files, each.__eq__)
            for node, place in self._facts.using(each, files):
                if isinstance(node, Name) and node.is_reference:
                    self.guesses += self._holders(accessor).runners(node, place)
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
        self.gaps += facts.misparsed(name, files)


def _uses_named(files: list[File], is_named: Callable[[str], object]) -> list[tuple[Node, Place]]:
    """Kotlin's `text = ...` goes by `setText` too."""
    return [
        each
        for file in files
        for name in file.record.used.split()
        if is_named(name) or is_named(f"set{name[:1].upper()}{name[1:]}")
        for each in file.uses.get(name, ())
    ]


def _selves(body: Declaration) -> Iterator[Name]:
    """Each `this` that it hands over."""
    given = (each for call in body.calls for each in call.arguments)
    return (each for each in given if isinstance(each, Name) and each.name == "this")
