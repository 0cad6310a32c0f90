"""One statement that a walk came to, and the way that it came."""

import math
from dataclasses import dataclass, field

from tracepin.domain.source import Doubt, Location
from tracepin.linking.facts.files import Place
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.resolve.values import numbers, sizes
from tracepin.linking.tables import Effect
from tracepin.linking.walk.edges import Use
from tracepin.syntax.outline import Block, Call, Expression, Name, Operation


@dataclass(frozen=True)
class Guard:
    """What decides whether the way goes on, or how often."""

    place: Place
    line: int
    depth: int  # the calls between the site and it
    condition: Expression = None  # that must hold, if one is written
    loop: Block | Call | None = None
    is_once: bool = False  # it lets only the first use through

    @property
    def location(self) -> Location:
        return self.place.location(self.line)

    def rounds(self, resolver: Resolver) -> float | None:
        """Of a loop, if the source counts them."""
        loop, place = self.loop, self.place

        def span(first: Expression, last: Expression, more: int = 0) -> float | None:
            ends = numbers(resolver, first, place), numbers(resolver, last, place)
            return max(max(ends[1]) - min(ends[0]) + more, 0) if all(ends) else None

        match loop and (loop.subject if isinstance(loop, Block) else loop.receiver or loop):
            case Call(name="repeat", arguments=[count, _]):
                return span(0.0, count)
            case Call(name="until", receiver=first, arguments=[last]):
                return span(first, last)
            case Operation(operator=".." | "..<" as operator, operands=[first, last]):
                return span(first, last, operator == "..")
            case Operation(operator="<" | "<=" as operator, operands=[Name(name=name), last]):
                counters = (v for v in place.declaration.variables if v.name == name and v.values)
                if counter := next((each for each in counters if each.line == self.line), None):
                    return span(counter.values[0], last, operator == "<=")
            case Name(name="indices", receiver=array) | (Name() as array):
                return max(sizes(resolver, array, place), default=None)
        return None


@dataclass(frozen=True)
class Route:
    hops: tuple[tuple[Place, int], ...] = ()  # each call's function and line
    guards: tuple[Guard, ...] = ()
    doubt: Doubt | None = None  # the first reason why it may not be a way at all
    other_body: Doubt | None = None  # the first call on it that may run something else
    is_static: bool = False  # to the part of a class that runs when it is first used

    @property
    def loops(self) -> list[Guard]:
        return [each for each in self.guards if each.loop]

    @property
    def is_once(self) -> bool:
        """Then it has usually run long before."""
        return any(each.is_once for each in self.guards)

    def times(self, resolver: Resolver) -> float | None:
        """How often its loops run it at most, where all of them are counted."""
        counts = [each.rounds(resolver) for each in self.loops]
        return None if None in counts else math.prod(each or 0 for each in counts)


@dataclass(eq=False)
class Step:
    """A use of a name, a lock or a loop."""

    place: Place
    line: int
    name: str  # of what it uses; `synchronized` or `loop` for a block
    route: Route
    use: Use = field(default_factory=Use)
    node: Call | Name | Block | None = None
    is_recursive: bool = False

    @property
    def effect(self) -> Effect | None:
        return self.use.effect

    @property
    def location(self) -> Location:
        return self.place.location(self.line)

    @property
    def statement(self) -> tuple[object, int]:
        return self.place.file, self.line

    @property
    def own_guards(self) -> list[Guard]:
        """Those in its own function."""
        return [each for each in self.route.guards if each.depth == len(self.route.hops)]

    def fits(self, activity: str) -> bool:
        return bool(self.effect and activity in self.effect.fits)

    def may(self, activity: str) -> bool:
        """Whether nothing rules out that it does so."""
        return self.use.is_unread or activity in self.use.may or self.fits(activity)
