"""The statements that can run inside a section, on its thread."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from tracepin.domain.source import Doubt, Location
from tracepin.linking.doubts import doubt
from tracepin.linking.facts.files import Place
from tracepin.linking.resolve.resolver import Resolver, TooMuchCode
from tracepin.linking.resolve.templates import matches
from tracepin.linking.resolve.values import truth
from tracepin.linking.tables import effect_named, tracing_calls
from tracepin.linking.walk.backward import Ways
from tracepin.linking.walk.edges import Edge, Use, is_static, use_of
from tracepin.linking.walk.sections import Extent, Sections
from tracepin.linking.walk.step import Guard, Route, Step
from tracepin.syntax.outline import Block, Call, Declaration, Name, Operation, parts_of

# After so many, a function is walked once more, as if it could be given anything.
_MAX_VISITS = 8
# Of uses: while a proof is within reach; whose every callback is looked for; and on ways back.
_MAX_USES, _THOROUGH_USES, _MAX_LED_USES = 4000, 40, 6000
_SELDOM_SLOW = {"toString", "equals", "compareTo", "plus", "minus", "times", "div", "inc", "dec"}
_UNCOUNTED = Block("loop", 0, 0, 0, 0, ())


@dataclass(frozen=True)
class Bounds:
    uses: int
    # It looks for all that may run, and goes on to the end, until it meets code that was not read.
    is_thorough: bool = True
    # These are followed whatever the bound: the ways back from an effect, and a proposed path.
    ways: Ways | None = None
    guide: tuple[Location, ...] = ()
    # Whether other ways to this step's statement would tell nothing more.
    is_enough: Callable[[Step], bool] = lambda step: False


@dataclass(frozen=True)
class Inner:
    """The sections inside this one that the trace shows. Their time is not this one's."""

    labels: tuple[str, ...] = ()
    probed: tuple[Location, ...] = ()


@dataclass
class Walk:
    """It goes breadth first, so that what a bound cuts off is the farthest code."""

    resolver: Resolver
    bounds: Bounds
    inner: Inner
    steps: list[Step] = field(default_factory=list)
    # Why there may be more statements than these, even of the kind that `ways` lead to.
    gaps: list[Doubt] = field(default_factory=list)
    # Why there may be more of other kinds.
    far_gaps: list[Doubt] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._sections = Sections(self.resolver)
        self._visits = Counter[Place]()
        self._spent, self._is_hopeful = 0, self.bounds.is_thorough
        self._settled = set[Call | Name]()
        self._initialized = set[Place]()
        self._waiting = deque[tuple[Extent, Route]]()
        self._doubtful = deque[tuple[Edge, Step]]()

    def through(self, extents: Sequence[Extent]) -> "Walk":
        self.gaps += [extent.doubt for extent in extents if extent.doubt]
        self._waiting += ((extent, Route()) for extent in extents)
        self._initialized |= {each for extent in extents for each in extent.place.around}
        try:
            # What may not run comes last, so that it takes no budget from what does.
            while self._waiting or self._doubtful:
                if self._waiting:
                    self._walk(*self._waiting.popleft())
                else:
                    self._enter(*self._doubtful.popleft())
        except TooMuchCode:
            self.gaps.append(doubt("too_much_code"))
            self.resolver.start_over()
        return self

    @property
    def is_cut(self) -> bool:
        return _cut_short() in self.gaps

    def visits_of(self, step: Step) -> list[Step]:
        """The same use by every route that comes to it, this one included."""
        return [each for each in self.steps if each.node is step.node and each.name == step.name]

    def _walk(self, extent: Extent, route: Route) -> None:
        place, body = extent.place, extent.place.declaration
        is_guided = any(map(place.holds, self.bounds.guide))
        if route.hops and not self._can_afford(is_guided or self._leads(body)):
            return
        if body.has_error and body.kind != "class":
            gaps = self.far_gaps if self.bounds.ways and route.hops else self.gaps
            gaps.append(
                doubt("body_misparsed", place.location(), symbol=body.symbol or place.file.path)
            )
        part = _Part(self, extent, route)
        for node in _nodes(place, is_thorough=self.bounds.is_thorough):
            if not (here := part.route_to(node)):
                continue
            if isinstance(node, Block):
                use = Use(effect=effect_named("synchronized")) if node.kind == "lock" else Use()
                name = "loop" if node.kind == "loop" else "synchronized"
                self.steps.append(Step(place, node.line, name, here, use, node))
            elif isinstance(node, Call) and self._is_tracing(node, part, here):
                continue
            elif self._can_afford(is_led := is_guided or self._leads(node)):
                self._step(node, place, here, is_led=is_led)

    def _leads(self, code: Declaration | Call | Name) -> bool:
        ends = self.bounds.ways.leading.get(code) if self.bounds.ways else None
        return bool(ends and not ends <= self._settled)

    def _can_afford(self, is_led: bool) -> bool:
        most = _MAX_USES if self._is_hopeful else self.bounds.uses
        if self._spent < most + _MAX_LED_USES * is_led:
            return True
        self._note_cut(self.gaps if is_led or not self.bounds.ways else self.far_gaps)
        return False

    def _note_cut(self, gaps: list[Doubt]) -> None:
        gaps += [_cut_short()] * (not gaps or gaps[-1] is not _cut_short())

    def _is_tracing(self, call: Call, part: "_Part", route: Route) -> bool:
        place = part.extent.place
        openings = self._sections.left_open_by(call, place)
        for opening in openings:
            labels = self._sections.labels(opening)
            is_shown = any(matches(each, name) for each in labels for name in self.inner.labels)
            extents = [each for each in self._sections.extent(opening) if not each.doubt]
            (part.shown if is_shown else part.unseen).extend(e for e in extents if e.place == place)
            if opening.row.role == "around" and not is_shown:
                step = Step(place, call.line, call.name, route)
                self._doubtful += ((Edge(e.place, doubt="unseen_section"), step) for e in extents)
        return bool(openings) or any(r.role == "end" and not r.on for r in tracing_calls(call.name))

    def _step(self, node: Call | Name, place: Place, route: Route, *, is_led: bool) -> None:
        self._spent += 1
        is_near = self._is_hopeful or self._spent <= _THOROUGH_USES
        if self.bounds.is_thorough and not is_near:
            self._note_cut(self.far_gaps)
        is_thorough = self.bounds.is_thorough and (is_near or is_led)
        use = use_of(self.resolver, node, place, is_thorough=is_thorough)
        self._is_hopeful &= not use.is_unread or use.effect is not None
        edges = use.edges
        if use.is_unread and self.bounds.ways:
            guessed = self.bounds.ways.guessed.get(node, ())
            new = [each for each in guessed if all(edge.body != each for edge in edges)]
            edges = edges + [Edge(each, doubt="called_back") for each in new]
        if isinstance(node, Name) and not (edges or use.effect or use.may or use.is_unread):
            return
        name = node.name if isinstance(node, Name) or node.name != "<init>" else "an object"
        self.steps.append(step := Step(place, node.line, name, route, use, node))
        if is_led and self.bounds.is_enough(step):
            self._settled.add(node)
        if any(edge.runs == "often" for edge in edges):
            self.steps.append(Step(place, node.line, "loop", route, node=node))
        for edge in edges:
            self._doubtful.append((edge, step)) if edge.doubt else self._enter(edge, step)

    def _enter(self, edge: Edge, step: Step) -> None:
        body, code, route = edge.body, edge.body.declaration, step.route
        if not (code.uses or code.blocks or code.has_error):
            return
        is_again = body == step.place or any(body == each for each, _ in route.hops)
        step.is_recursive |= is_again and not edge.doubt and edge.runs == "once"
        if edge.runs == "static":
            if body in self._initialized:
                return
            self._initialized.add(body)
        elif self._visits[body] > _MAX_VISITS:
            return
        # A lambda written in the caller is part of it, to a reader.
        is_part = code.kind == "lambda" and code.owner is step.place.declaration
        self._visits[body] += 1
        guard = Guard(step.place, step.line, len(route.hops))
        guards = {
            "maybe": [guard],
            "often": [
                replace(guard, loop=step.node if isinstance(step.node, Call) else _UNCOUNTED)
            ],
            "first": [replace(guard, is_once=True, depth=-1)],
            "static": [replace(guard, is_once=True, depth=-1)],
        }.get(edge.runs, [])
        if self._visits[body] > _MAX_VISITS or (is_again and not _is_given_code(body)):
            self._visits[body] = _MAX_VISITS + 1
            body, guards = body.plain, [*guards, replace(guard, loop=_UNCOUNTED, depth=-1)]
        route = Route(
            route.hops if is_part else (*route.hops, (step.place, step.line)),
            (*route.guards, *guards),
            route.doubt
            or (doubt(edge.doubt, step.location, name=step.name) if edge.doubt else None),
            route.other_body
            or (doubt("other_body", step.location, name=step.name) if edge.has_other else None),
            is_static=edge.runs == "static",
        )
        self._waiting.append((Extent(body, end=edge.end), route))


class _Part:
    """The part of one body that is being walked."""

    def __init__(self, walk: Walk, extent: Extent, route: Route) -> None:
        place, self._route = extent.place, route
        self._truth = cache(lambda block: truth(walk.resolver, block.subject, place))
        # `if (FIXED) return;` ends the body.
        exits = (
            b for b in place.declaration.blocks if b.kind == "branch" and b.returns and not b.blocks
        )
        self.extent = replace(
            extent, end=min([extent.end, *(b.end for b in exits if self._truth(b))])
        )
        # Inner sections that the trace shows, and that it does not.
        self.shown: list[Extent] = []
        self.unseen: list[Extent] = []
        self._probed = [each.line_range for each in walk.inner.probed if place.holds(each)]

    def route_to(self, node: Call | Name | Block) -> Route | None:
        """None if it does not run in this part."""
        extent, route, place = self.extent, self._route, self.extent.place
        body, offset = place.declaration, node.start if isinstance(node, Block) else node.end
        if not extent.covers(offset) or any(each.covers(offset) for each in self.shown):
            return None
        if any(offset in each for each in body.dead) or any(
            e.covers(node.line) for e in self._probed
        ):
            return None
        if body.kind == "class" and is_static(body, node.blocks) != route.is_static:
            return None
        if any(self._truth(b) is False for b in node.blocks if b.kind in ("branch", "loop")):
            return None
        inside = [block for block in node.blocks if extent.covers(block.start)]
        why = route.doubt
        if not why and any(each.covers(offset) for each in self.unseen):
            why = doubt("unseen_section")
        elif not why and any(block.kind == "catch" for block in inside):
            why = doubt("after_exception")
        guards = tuple(self._guards(node, offset, inside))
        return replace(route, guards=route.guards + guards, doubt=why) if guards or why else route

    def _guards(
        self, node: Call | Name | Block, offset: int, inside: list[Block]
    ) -> Iterator[Guard]:
        place, depth = self.extent.place, len(self._route.hops)
        for block in inside:
            if block.kind == "loop":
                yield Guard(place, block.line, depth, loop=block)
            if (
                block.has_jump
                if block.kind == "loop"
                else block.kind == "branch" and not self._truth(block)
            ):
                yield Guard(
                    place, block.line, depth, block.subject if block.kind == "branch" else None
                )
        for at in place.declaration.exits:
            if at < offset and self.extent.covers(at) and "finally" not in (b.kind for b in inside):
                around = [
                    b
                    for b in place.declaration.blocks
                    if b.start < at <= b.end and b not in node.blocks
                ]
                if any(self._truth(b) is False for b in around if b.kind == "branch"):
                    continue
                is_plain = len(around) == 1 and around[0].kind == "branch"
                condition = Operation("!", [around[0].subject]) if is_plain else None
                yield Guard(place, around[0].line if around else node.line, depth, condition)


def _nodes(place: Place, *, is_thorough: bool) -> Iterator[Call | Name | Block]:
    body = place.declaration
    # Kotlin's default arguments run only if the caller gave none.
    given = (p for p in body.parameters if p.values and p in place.bindings and 0 not in p.homes)
    replaced = [p.values[0] for p in given if place.bindings[p][0] is not p.values[0]]
    skipped = {id(part) for each in replaced for part in parts_of(each)}
    yield from (each for each in body.calls if id(each) not in skipped)
    yield from (each for each in body.blocks if each.kind in ("lock", "loop"))
    yield from (each for each in body.implied if is_thorough or each.name not in _SELDOM_SLOW)
    yield from (each for each in body.reads if id(each) not in skipped)


def _is_given_code(body: Place) -> bool:
    """A helper that calls itself through a lambda runs other code each time."""
    given = (body.bindings.get(each, (None,))[0] for each in body.declaration.parameters)
    return any(
        isinstance(each, Declaration) or getattr(each, "is_reference", False) for each in given
    )


@cache
def _cut_short() -> Doubt:
    return doubt("cut_short")
